"""`rows`: a flat row per part."""

from collections.abc import Collection
from typing import Annotated, ClassVar, Literal, NamedTuple

from msgspec import UNSET, UnsetType

from splitwright.core.engine.stage import Stage
from splitwright.core.engine.tally import Tally
from splitwright.core.naming import free_name, prefix_for, singular
from splitwright.core.steps.base import Name
from splitwright.core.steps.cutting import Cutting
from splitwright.core.steps.options import option


class RowNames(NamedTuple):
    levels: list[str | None]
    """The prefix of the record, then of each crossed list. The last is the row's own."""
    item: str | None
    value: str


def _unless_records(step: "Rows") -> str | None:
    return "Plain values have no fields." if step.holds == "values" or step.mode == "string" else None


class Rows(Cutting, frozen=True, kw_only=True):
    """A flat row per part."""

    noun: ClassVar[str] = "row"

    parent_prefix: Annotated[
        Name | UnsetType | None,
        option(
            "Row prefix",
            "The row's own fields become PREFIX.field; null for none.",
            derived="the crossed list's singular, or parent",
        ),
    ] = UNSET
    item_prefix: Annotated[
        Name | UnsetType | None,
        option(
            "Item prefix",
            "Each item's fields become PREFIX.field; null for none.",
            derived="the list's singular, less _item",
            ignored=_unless_records,
        ),
    ] = UNSET
    holds: Annotated[
        Literal["records", "values"],
        option(
            "This list holds",
            "Records give their fields as columns; plain values go whole into one column.",
            choices={"records": "Records, with fields of their own", "values": "Plain values, like text or numbers"},
            ignored=lambda step: "Pieces of text are plain values." if step.mode == "string" else None,
        ),
    ] = "records"
    value_column: Annotated[
        Name | UnsetType,
        option("Column name for each value", "Where an item without fields goes.", derived="the list's singular"),
    ] = UNSET
    on_empty: Annotated[
        Literal["keep", "drop"],
        option(
            "A row whose list is empty",
            "What happens when the list is empty, null or missing.",
            choices={"keep": "Keep one row with no item fields", "drop": "Drop the row"},
        ),
    ] = "keep"
    flatten_nested: Annotated[
        bool, option("Expand nested objects", "Nested objects become dotted columns. Lists stay whole.")
    ] = False

    def names(self, crossed: Collection[int] | None = None) -> RowNames:
        """The prefixes and the value column, given which keys hold crossed lists; by default the marked ones."""
        path = self.key_path
        taken = {prefix for prefix in (self.parent_prefix, self.item_prefix) if isinstance(prefix, str)}

        def settled(given: str | UnsetType | None, derived: str) -> str | None:
            if given is not UNSET:
                return given
            taken.add(name := free_name(derived, taken))
            return name

        derived = [prefix_for(path.keys[depth]) for depth in sorted(path.marked if crossed is None else crossed)]
        outer = [None, *(settled(UNSET, prefix) for prefix in derived[:-1])] if derived else []
        own = settled(self.parent_prefix, derived[-1] if derived else "parent")
        key = path.keys[-1] if path else ""
        return RowNames(
            [*outer, own], settled(self.item_prefix, prefix_for(key)), self.value_column or singular(key) or "value"
        )

    def start(self, tally: Tally) -> Stage:
        from splitwright.core.steps.rows.stage import RowsStage

        return RowsStage(self, tally)
