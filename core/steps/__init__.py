"""The step specs. Each step has a package with its spec and its operator, which are imported on first use."""

import operator
from collections import UserDict
from functools import reduce
from importlib import import_module
from typing import TYPE_CHECKING

from splitwright.core.steps.base import Step
from splitwright.core.steps.parents import ParentField
from splitwright.core.steps.split import SplitStep

if TYPE_CHECKING:
    from splitwright.core.steps.batch.spec import Batch
    from splitwright.core.steps.filter.spec import Filter
    from splitwright.core.steps.group.spec import Group
    from splitwright.core.steps.join.spec import Join
    from splitwright.core.steps.lookup.spec import Lookup
    from splitwright.core.steps.map.spec import Map, MapField
    from splitwright.core.steps.messages.spec import Messages
    from splitwright.core.steps.payloads.spec import Payloads
    from splitwright.core.steps.remove.spec import Remove
    from splitwright.core.steps.route.spec import Route
    from splitwright.core.steps.rows.spec import Rows
    from splitwright.core.steps.tables.spec import Tables
    from splitwright.core.steps.unpack.spec import Unpack

    AnyStep = (
        Payloads | Remove | Messages | Join | Rows | Batch | Map | Filter | Unpack | Lookup | Group | Tables | Route
    )
else:

    def __getattr__(name):
        if name == "AnyStep":
            return reduce(operator.or_, STEP_TYPES.values())
        if name == "MapField":
            return import_module(f"{__name__}.map.spec").MapField
        if name in __all__:
            return STEP_TYPES[name.lower()]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class _StepTypes(UserDict[str, "type[AnyStep]"]):
    """The specs by their `type` in a config, which is also the name of a package and, capitalized, of the class."""

    def __getitem__(self, name: str) -> "type[AnyStep]":
        if self.data[name] is None:
            self.data[name] = getattr(import_module(f"{__name__}.{name}.spec"), name.capitalize())
        return self.data[name]


_STEP_NAMES = (
    "payloads", "remove", "messages", "join", "rows", "batch", "map",
    "filter", "unpack", "lookup", "group", "tables", "route",
)  # fmt: skip
STEP_TYPES = _StepTypes(dict.fromkeys(_STEP_NAMES))  # type: ignore[arg-type]

__all__ = [
    "STEP_TYPES",
    "AnyStep",
    "Batch",
    "Filter",
    "Group",
    "Join",
    "Lookup",
    "Map",
    "MapField",
    "Messages",
    "ParentField",
    "Payloads",
    "Remove",
    "Route",
    "Rows",
    "SplitStep",
    "Step",
    "Tables",
    "Unpack",
]
