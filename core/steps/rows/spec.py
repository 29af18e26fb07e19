"""The options, validation and output columns of the `rows` step."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Literal, NamedTuple

from msgspec import UNSET, UnsetType

from splitwright.core.data.paths import KeyPath, Wildcard, parse_path
from splitwright.core.errors import ConfigError
from splitwright.core.naming import derive_item_prefix, make_unique_name, singularize
from splitwright.core.steps.base import NonEmptyStr, Step, parse_path_option
from splitwright.core.steps.options import option
from splitwright.core.steps.split import SplitStep


class RowNames(NamedTuple):
    levels: list[str | None]
    """The prefix of the record, then of each unnested list. The last is the row's own."""
    item: str | None
    value: str


def get_level_origin(path: KeyPath, depth: int) -> str:
    """Return the origin to report for the columns of the object at the first `depth` segments of `path`."""
    return ("record", *path.get_prefix(depth).names)[-1]


def derive_level_prefixes(path: KeyPath, unnested_indices: Collection[int]) -> Iterator[str]:
    """Yield the default prefix of each keyed object and list that `path` goes through.

    `unnested_indices` are the segments that hold lists. `shops.*.orders[].lines` gives `shop` and `order`.
    """
    for index, key in enumerate(path.keys):
        if isinstance(key, Wildcard):
            outer_key = path.get_prefix(index).last_key
            yield derive_item_prefix(outer_key) if outer_key and index - 1 not in unnested_indices else "entry"
        if index in unnested_indices:
            yield derive_item_prefix(path.get_prefix(index + 1).last_key)


def _check_items_have_fields(step: "Rows") -> str | None:
    return "Plain values have no fields." if step.holds == "values" or step.mode == "string" else None


class Rows(SplitStep, frozen=True, kw_only=True, tag="rows"):
    """Output a flat row for each item."""

    parent_prefix: Annotated[
        NonEmptyStr | UnsetType | None,
        option(
            "Row prefix",
            "The row's own fields become PREFIX.field; null for none.",
            kind="row prefix",
            renames=True,
            derived="the singular of the enclosing list's name, or parent",
        ),
    ] = UNSET
    item_prefix: Annotated[
        NonEmptyStr | UnsetType | None,
        option(
            "Item prefix",
            "Each item's fields become PREFIX.field; null for none.",
            kind="item prefix",
            renames=True,
            derived="the singular of the list's name, without _item",
            ignored=_check_items_have_fields,
        ),
    ] = UNSET
    holds: Annotated[
        Literal["records", "values"],
        option(
            "This list holds",
            "Each field of a record becomes a column. A plain value goes into a single column.",
            kind="list contents",
            brief="A column per field, or one column for the value.",
            before="parent_prefix",
            labels={"records": "Records, with fields of their own", "values": "Plain values, like text or numbers"},
            ignored=lambda step: "Substrings are always plain values." if step.mode == "string" else None,
        ),
    ] = "records"
    value_column: Annotated[
        NonEmptyStr | UnsetType,
        option(
            "Column name for each value",
            "The column for items that are not objects.",
            kind="value column",
            derived="the singular of the list's name",
        ),
    ] = UNSET
    on_empty: Annotated[
        Literal["keep", "drop"],
        option(
            "A row whose list is empty",
            "What to do when the list is empty, null or missing.",
            kind="empty row",
            brief="A null or missing list counts as empty.",
            labels={"keep": "Keep one row with no item fields", "drop": "Drop the row"},
        ),
    ] = "keep"
    flatten_nested: Annotated[
        bool,
        option(
            "Expand nested objects",
            "Nested objects become dotted columns. Lists are not expanded.",
            brief="Nested objects become dotted columns.",
            renames=True,
        ),
    ] = False
    omit_empty_objects: Annotated[
        bool,
        option(
            "Omit empty objects",
            "With flatten_nested, {} gives no column.",
            brief="Otherwise, an object with no fields is a column with {}.",
            rare=True,
            ignored=lambda step: None if step.flatten_nested else "Nested objects are not expanded.",
        ),
    ] = False
    item_columns_first: Annotated[
        bool | NonEmptyStr,
        option(
            "Item columns first",
            "Put the item's columns before the parent fields, such as those of a paging envelope. "
            "A key of the item, such as _source, also puts that field before the item's others.",
            kind="switch",
            brief="Parent fields come last.",
            rare=True,
        ),
    ] = False
    parent_fields: Annotated[
        tuple[str, ...] | UnsetType,
        option(
            "Copy parent fields",
            "Copy only the parent fields at or under these paths.",
            kind="copied fields",
            brief="To leave out only some, uncheck them in the Columns tab.",
            derived="all",
            rare=True,
            renames=True,
        ),
    ] = UNSET
    separator: Annotated[
        NonEmptyStr,
        option("Separator", "Joins prefixes and nested keys; _ suits most databases.", rare=True, renames=True),
    ] = "."

    def check(self) -> None:
        super().check()
        for path in self.parent_fields or ():
            if not parse_path_option(path, "parent_fields"):
                raise ConfigError(
                    "A parent field has an empty path. To copy all fields, omit the option.", "parent_fields"
                )

    def get_referenced_names(self) -> list[str]:
        return super().get_referenced_names() + [
            key for path in self.parent_fields or () for key in parse_path(path).names
        ]

    def get_fixed_types(self, input_types: Mapping[str, str]) -> dict[str, str]:
        """A date field keeps its type under any of the prefixes."""
        names = self.resolve_names()
        prefixes = ["", *(prefix + self.separator for prefix in (*names.levels, names.item) if prefix)]
        types = super().get_fixed_types(input_types)
        return {prefix + name: kind for prefix in prefixes for name, kind in types.items()}

    def resolve_names(self, unnested_indices: Collection[int] | None = None) -> RowNames:
        """Resolve the prefixes and the value column.

        `unnested_indices` has the indices of the path segments that hold lists. It defaults to those written with `[]`.
        """
        path = self.key_path
        used_prefixes = {prefix for prefix in (self.parent_prefix, self.item_prefix) if isinstance(prefix, str)}

        def resolve_prefix(configured: str | UnsetType | None, derived: str) -> str | None:
            if configured is not UNSET:
                return configured
            used_prefixes.add(name := make_unique_name(derived, used_prefixes))
            return name

        derived = [*derive_level_prefixes(path, path.marked if unnested_indices is None else unnested_indices)]
        outer = [None, *(resolve_prefix(UNSET, prefix) for prefix in derived[:-1])] if derived else []
        row_prefix = resolve_prefix(self.parent_prefix, derived[-1] if derived else "parent")
        key = path.last_key
        return RowNames(
            [*outer, row_prefix],
            resolve_prefix(self.item_prefix, derive_item_prefix(key)),
            self.value_column or singularize(key) or "value",
        )


def is_row_per_record(step: Step) -> bool:
    """Return whether `step` is a `rows` step that splits nothing, and makes one row of each record."""
    return isinstance(step, Rows) and not step.key_path and step.mode == "array" and step.single_as_list
