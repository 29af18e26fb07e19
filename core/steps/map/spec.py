"""The options, validation and output columns of the `map` step."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, UnsetType

from splitwright.core.data.column import Column
from splitwright.core.data.constants import Constant
from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.errors import ConfigError, PathError
from splitwright.core.kernel.constants import KIND_MISSING
from splitwright.core.steps.base import NonEmptyStr, Step, check_distinct_names, parse_path_option
from splitwright.core.steps.map.casts import cast_values
from splitwright.core.steps.map.templates import parse_template
from splitwright.core.steps.map.time_formats import find_format_problem
from splitwright.core.steps.map.value_types import TIME_TYPES, EpochUnit, ValueType
from splitwright.core.steps.options import option

MapSource = Literal["file", "record", "id"]
WHOLE_RECORD = "$"


class MapField(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One key of the output. It has one of `from`, `value`, `template`, `fields` and `source`."""

    column: str | None = msgspec.field(default=None, name="from")
    to: NonEmptyStr | None = None
    value: Constant | UnsetType = UNSET
    fields: "tuple[MapField, ...] | None" = None
    source: MapSource | None = None
    type: ValueType | None = None
    default: Constant | UnsetType = UNSET
    required: bool = False
    pattern: str | None = None
    """A regular expression that a string value must match in full."""
    template: str | None = None
    """Text with paths in braces."""
    join: str | None = None
    """The separator that joins the elements of a list into a string."""
    unit: EpochUnit | None = None
    """For a date or a timestamp, the unit of an epoch number."""
    format: NonEmptyStr | None = None
    """For a date or a timestamp, the `strptime` format of a string."""

    @property
    def name(self) -> str:
        return self.to or self.column or ""

    @property
    def path(self) -> KeyPath | None:
        """`from` parsed as a path, which applies if no top-level key equals its text. None if it is not a path."""
        return parse_source_path(self.column or "")

    @property
    def sources(self) -> tuple[str, ...]:
        """The keys or paths that the entry itself reads: `from`, or the placeholders of `template`."""
        if self.template is not None:
            return parse_template(self.template).placeholders
        return () if self.column is None else (self.column,)

    @property
    def replaced_key(self) -> str | None:
        """The source that the entry replaces under `keep_others`: `from`, or the placeholder that reads `to`."""
        if self.template is None:
            return self.column
        return next((source for source in self.sources if self.to in (source, unquote_source(source))), None)

    def rename_sources(self, rename: Callable[[str], str]) -> "MapField":
        """Return the entry with `rename` applied to each of its sources, and to those of its nested entries."""
        template = parse_template(self.template or "")
        return msgspec.structs.replace(
            self,
            column=self.column and rename(self.column),
            template=self.template and str(template._replace(placeholders=tuple(map(rename, template.placeholders)))),
            fields=self.fields and tuple(field.rename_sources(rename) for field in self.fields),
        )


def parse_source_path(source: str) -> KeyPath | None:
    """Parse `from` or a placeholder, or return None if it can only be a key."""
    with suppress(PathError):
        if (path := parse_path(source, allows_indices=True)) or source == WHOLE_RECORD:
            return path
    return None


def unquote_source(source: str, keys: Container[str] = ()) -> str:
    """Return the top-level key that `source` names: `["a.b"]` gives `a.b`, and `$.a` gives `a`.

    A source that is in `keys`, or that is not a path of one key, is returned unchanged.
    """
    if source in keys or not source.startswith(("[", "$")) or source.endswith("[]"):
        return source
    path = parse_source_path(source)
    return path.last_key if path and len(path.keys) == 1 and path.names else source


def walk_fields(fields: Sequence[MapField]) -> Iterator[MapField]:
    for field in fields:
        yield field
        yield from walk_fields(field.fields or ())


def list_sources(fields: Sequence[MapField]) -> list[str]:
    """Return the keys or paths that `fields` and their nested entries read."""
    return [source for field in walk_fields(fields) for source in field.sources]


def _check_fields(fields: Sequence[MapField], prefix: str = "") -> None:
    """Raise a ConfigError for an invalid entry. `prefix` locates nested entries, as in `fields[0].`."""
    for index, field in enumerate(fields):
        location = f"{prefix}fields[{index}]"
        has_source = [
            field.column is not None,
            field.value is not UNSET,
            field.template is not None,
            field.fields is not None,
            field.source is not None,
        ]
        if has_source.count(True) != 1:
            problem = (
                f'{field.name or location} requires exactly one of "from", "value", "template", "fields" and "source".'
            )
            raise ConfigError(problem, "fields")
        if field.column is None and field.to is None:
            raise ConfigError(f'{location} requires "to", because "from" is omitted.', "fields")
        _check_conversion(field)
        try:
            parse_template(field.template or "")
        except PathError as error:
            raise ConfigError(f"The template of {field.name} is invalid. {error}", "fields") from None
        if field.pattern is not None:
            try:
                re.compile(field.pattern)
            except re.error as error:
                raise ConfigError(
                    f"The pattern of {field.name} is not a valid regular expression: {error}.", "fields"
                ) from None
        _check_fields(field.fields or (), f"{location}.")
    check_distinct_names([(field.name, "fields") for field in fields])


def _check_conversion(field: MapField) -> None:
    if (field.unit or field.format) and field.type not in TIME_TYPES:
        key = "unit" if field.unit else "format"
        raise ConfigError(f'The {key} of {field.name} requires type="timestamp" or type="date".', "fields")
    if field.format and (problem := find_format_problem(field.format)):
        raise ConfigError(f"The format of {field.name} {problem}", "fields")
    if (
        field.type
        and field.default is not UNSET
        and cast_values(Column.from_json([field.default.text]), field.type, field.unit, field.format).has(KIND_MISSING)
    ):
        raise ConfigError(
            f'The default of {field.name}, {field.default}, cannot be converted to type="{field.type}".', "fields"
        )


def _require_keep_others(step: "Map") -> str | None:
    return None if step.keep_others else "This option requires keep_others=true."


class Map(Step, frozen=True, kw_only=True, tag="map"):
    """Select, rename and convert fields."""

    path: Annotated[
        str,
        option(
            "Value to map",
            "Map the object at this path, or each element of the list there, in place. If empty, map the record.",
            kind="path",
            brief="A nested object or list is mapped in place.",
        ),
    ] = ""
    fields: Annotated[
        tuple[MapField, ...],
        option(
            "Fields",
            "The output fields, in order, each with the source of its value.",
            kind="map fields",
            brief="The columns to keep, in order, each with its new name.",
        ),
    ]
    keep_others: Annotated[
        bool,
        option(
            "Include new fields",
            "Keep the fields that are not listed. A renamed field keeps its position.",
            kind="columns tab",
        ),
    ] = False
    exclude: Annotated[
        tuple[str, ...] | None,
        option(
            "Unchecked columns",
            "Top-level keys that keep_others does not keep, with the columns that were flattened from them.",
            kind="columns tab",
            refused=_require_keep_others,
        ),
    ] = None
    fields_first: Annotated[
        bool,
        option(
            "Column order",
            "With keep_others, output the listed fields first, in their order.",
            kind="columns tab",
            refused=_require_keep_others,
        ),
    ] = False

    @property
    def key_path(self) -> KeyPath:
        return parse_path(self.path)

    def check(self) -> None:
        super().check()
        parse_path_option(self.path, "path")
        if not (self.fields or self.keep_others):
            raise ConfigError("Choose at least one column.", "fields")
        _check_fields(self.fields)

    def get_referenced_names(self) -> list[str]:
        sources = list_sources(self.fields)
        names = [name for source in sources for name in (source, *(parse_source_path(source) or KeyPath()).names)]
        return [*super().get_referenced_names(), *names]

    @property
    def generates_ids(self) -> bool:
        return any(field.source == "id" for field in walk_fields(self.fields))

    def get_guaranteed_names(self, added_before: set[str]) -> set[str]:
        return added_before if self.key_path else set()

    def get_fixed_columns(self, input_columns: tuple[str, ...]) -> tuple[str, ...]:
        if self.key_path:
            return input_columns
        return tuple(field.name for field in self.fields) if self.fields_first or not self.keep_others else ()

    def get_fixed_types(self, input_types: Mapping[str, str]) -> dict[str, str]:
        sources = {field.name: unquote_source(field.column or "", input_types) for field in self.fields}
        time_types = {field.name: field.type or input_types.get(sources[field.name], "") for field in self.fields}
        time_types = {name: kind for name, kind in time_types.items() if kind in TIME_TYPES}
        if self.key_path:  # A later split may turn the mapped fields into columns.
            return time_types | dict(input_types)
        named = {*sources, *sources.values()}
        kept = {name: kind for name, kind in input_types.items() if self.keep_others and name not in named}
        return kept | time_types | {field.name: field.type for field in self.fields if field.type}
