"""`map`: choose, rename and order columns."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import msgspec

from splitwright.core.engine.stage import Stage
from splitwright.core.engine.tally import Tally
from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import Name, Step, check_distinct
from splitwright.core.steps.flow import HELD, Flow, copy, moved, place_of, put
from splitwright.core.steps.options import option


class MapField(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    source: str = msgspec.field(name="from")
    to: Name | None = None

    @property
    def name(self) -> str:
        return self.to or self.source


class Map(Step, frozen=True, kw_only=True):
    """Columns chosen, renamed and ordered."""

    verb = "Mapped"
    tabular = True
    flow_options = ("fields",)

    fields: Annotated[
        tuple[MapField, ...],
        option("Fields", "The columns to keep, in order, each with its new name.", kind="map fields"),
    ]

    def check(self) -> None:
        if not self.fields:
            raise ConfigError("Choose at least one column.", "fields")
        check_distinct([(field.name, "fields") for field in self.fields])

    def names_read(self) -> list[str]:
        return [field.source for field in self.fields]

    def fixed_columns(self, given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields)

    @classmethod
    def starting_options(cls, columns: Sequence[str]) -> dict[str, Any]:
        return {"fields": [{"from": column} for column in columns if column] or [{"from": "id"}]}

    def options_following(self, renamed: Callable[[str], str]) -> dict[str, Any]:
        return {"fields": [msgspec.to_builtins(field) | {"from": renamed(field.source)} for field in self.fields]}

    def add_to_flow(self, flow: Flow) -> None:
        copies = [
            copy(place_of("payload", [field.source], "fields"), place_of(HELD, [field.name], "fields"))
            for field in self.fields
        ]
        flow.change_each([put({}, HELD), *copies, *moved(HELD, "payload")])

    def start(self, tally: Tally) -> Stage:
        from splitwright.core.steps.map.stage import MapStage

        return MapStage(self, tally)
