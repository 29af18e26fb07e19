"""The names by which a `remove` path can match a key that earlier steps have joined."""

from collections.abc import Sequence
from itertools import starmap

from splitwright.core.engine.operator import StepContext
from splitwright.core.kernel import Tape
from splitwright.core.steps import Rows, Step
from splitwright.core.steps.dotted_keys import get_source_name
from splitwright.core.steps.remove.layout_aliases import LayoutAlias, find_layout_aliases
from splitwright.core.steps.rows.layouts import list_optional_arrays


class KeyNamer:
    def __init__(self, context: StepContext, earlier_steps: Sequence[Step]) -> None:
        self._context = context
        self._earlier_steps = earlier_steps
        self.has_layouts = any(isinstance(step, Rows) and list_optional_arrays(step) for step in earlier_steps)

    def find_origins(self, tape: Tape, key: int) -> list[tuple[Tape, int]]:
        return self._context.derived_keys.find_origins(tape, key)

    def get_names(self, tape: Tape, key: int) -> frozenset[str]:
        """Return the names of `key` in its own layout."""
        return frozenset[str]().union(*starmap(_get_key_aliases, self.find_origins(tape, key)))

    def get_dotted_names(self, tape: Tape, key: int) -> frozenset[str]:
        """Return the names of `key` in its own layout, with dots in place of all separators."""
        return frozenset(get_source_name(one.keys, origin) for one, origin in self.find_origins(tape, key))

    def get_all_dotted_names(self, tape: Tape, key: int) -> frozenset[str]:
        """As `get_dotted_names`, for every layout."""
        aliases = self.find_layout_aliases(tape, key)
        return self.get_dotted_names(tape, key).union(alias.name for alias in aliases if alias.is_dotted)

    def find_layout_aliases(self, tape: Tape, key: int) -> set[LayoutAlias]:
        return {
            alias
            for origin_tape, origin in (self.find_origins(tape, key) if self.has_layouts else ())
            for alias in find_layout_aliases(origin_tape.keys, origin, self._earlier_steps)
        }


def _get_key_aliases(tape: Tape, key: int) -> frozenset[str]:
    """Return the paths that match a key. The column `order_card_no` is also `order_card.no` or `order.card.no`."""
    name = tape.keys.get_name(key)
    if (parts := tape.keys.get_parts(key)) is None:
        return frozenset([name])
    prefixes, leaves = (_get_key_aliases(tape, part) for part in parts)
    return frozenset([name, *(f"{prefix}.{leaf}" for prefix in prefixes for leaf in leaves)])
