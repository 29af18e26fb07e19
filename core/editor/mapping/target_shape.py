"""Builds the steps that turn the sample into the structure of an example payload."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation

from splitwright.core import kernel
from splitwright.core.config import Config
from splitwright.core.data import syntax
from splitwright.core.data.column import Column, concatenate_columns
from splitwright.core.data.constants import Constant
from splitwright.core.data.scalars import convert_to_numbers, parse_embedded_json
from splitwright.core.editor.columns import explode_arrays, get_json_types, get_members, iter_nested_fields
from splitwright.core.editor.editing.changes import insert_step, set_options
from splitwright.core.editor.editing.literals import get_literal_type
from splitwright.core.editor.mapping import sqs
from splitwright.core.editor.mapping.automap import match_columns
from splitwright.core.editor.mapping.column_target import set_map_entries
from splitwright.core.editor.mapping.entries import rename_entry
from splitwright.core.errors import ConfigError
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_OBJECT, KIND_STRING
from splitwright.core.steps import Batch
from splitwright.core.steps.map.casts import can_cast
from splitwright.core.steps.map.spec import WHOLE_RECORD, MapField
from splitwright.core.steps.map.value_types import ValueType

_MAX_INDEXED_VALUES = 20_000
_MAX_FIELDS = 500
_MAX_DEPTH = 12
_MAX_CANDIDATES = 5
_COMMON_VALUES = (b"null", b"true", b"false", b'""', b"0", b"1", b"[]", b"{}")
"""Values that occur in too many fields to identify one."""
_VALUE_TYPES: dict[str, ValueType] = {"string": "text", "number": "number", "boolean": "boolean"}


@dataclass(eq=False)
class TargetField:
    keys: tuple[str, ...]
    value: bytes = b""
    candidates: list[MapField] = field(default_factory=list)
    """The map entries that could produce the field, best first."""
    is_certain: bool = False
    """Whether the first candidate is selected by default."""
    children: "list[TargetField] | None" = None
    """The fields of an object, or of a string that contains one."""

    def iter_leaves(self) -> "Iterator[TargetField]":
        if self.children is None:
            yield self
        for child in self.children or ():
            yield from child.iter_leaves()


FieldChoices = Mapping[TargetField, MapField]


class SampleValueIndex:
    """An index of the sample's first records, by the `from` of a map entry and by value."""

    def __init__(self, outputs: Sequence[bytes], columns: Sequence[str] = ()) -> None:
        parsed = Column.from_json(outputs)
        self.values: dict[str, list[Column]] = {column: [] for column in columns}
        self.locations: dict[object, list[tuple[int, str]]] = defaultdict(list)
        self.keys: dict[frozenset[str], str] = {}
        """For each set of keys, the path of the first object that has exactly those."""
        nodes, _ = kernel.explode(parsed.tape, parsed.nodes, KIND_ARRAY, parsed.match(KIND_ANY & ~KIND_ARRAY))
        records, value_count = Column(parsed.tape, nodes), 0
        for record_index in range(len(records)):
            record = records.slice(record_index, record_index + 1)
            self._add_keys(WHOLE_RECORD, record)
            for path, value in iter_nested_fields(record):
                if (value_count := value_count + 1) + record_index > _MAX_INDEXED_VALUES:
                    return
                self._add_keys(path, value)
                self.values.setdefault(path, []).append(value)
                self.locations[_make_comparison_key(value)].append((record_index, path))

    def _add_keys(self, path: str, value: Column) -> None:
        if value.has(KIND_OBJECT) and (members := get_members(value)):
            self.keys.setdefault(frozenset(members), path)

    def make_entry(self, path: str, example: bytes) -> MapField:
        """Return an entry that reads `path`. It casts to the type of `example` if that differs and every value allows
        it.
        """
        example_type = get_literal_type(example) if example else ""
        if (value_type := _VALUE_TYPES.get(example_type)) and self.values.get(path):
            values = concatenate_columns(self.values[path])
            if {*get_json_types(values)} - {example_type, "null"} and can_cast(values, value_type):
                return MapField(path, type=value_type)
        return MapField(path)


def _make_comparison_key(value: Column) -> object:
    """Return a dictionary key for the only row of `value`. `1`, `1.0` and `"1"` have the same key."""
    if number := convert_to_numbers(value).get_text(0):
        with suppress(InvalidOperation):  # The exponent is too large for a Decimal.
            return Decimal(number.decode())
    return number or value.get_text(0)


@dataclass
class TargetShape:
    record: list[TargetField]
    batch: dict[str, object] | None = None
    """The options of a batch step, where the example holds a list of records."""
    envelope_fields: list[TargetField] = field(default_factory=list)
    """The envelope's other fields."""

    @property
    def leaves(self) -> list[TargetField]:
        return [leaf for target in (*self.record, *self.envelope_fields) for leaf in target.iter_leaves()]

    def apply_to_config(self, config: Config, index: int, choices: FieldChoices) -> Config:
        """Return `config` with a map at `index`, and any `batch` and envelope steps after it, that give this shape."""
        config = set_map_entries(config, index, build_entries(self.record, choices))
        if self.batch is None:
            return config
        config = sqs.unwrap_previous_payloads(config, index)
        if self.batch == sqs.BATCH:
            config = sqs.complete_entry_map(config, index)
        if index + 1 == len(config.steps) or not isinstance(config.steps[index + 1], Batch):
            config = insert_step(config, index + 1, {"type": "batch"})
        config = set_options(config, index + 1, self.batch)
        if envelope := build_entries(self.envelope_fields, choices):
            return set_map_entries(config, index + 2, [*envelope, MapField(str(self.batch["wrap"]))])
        return config


def build_entries(targets: Sequence[TargetField], choices: FieldChoices) -> list[MapField]:
    entries = []
    for target in targets:
        if target in choices:
            entries.append(rename_entry(choices[target], target.keys[-1]))
        elif nested := tuple(build_entries(target.children or (), choices)):
            is_text = get_literal_type(target.value) == "string"
            entries.append(MapField(to=target.keys[-1], fields=nested, type="text" if is_text else None))
    return entries


def is_json_example(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").removeprefix("[").lstrip().startswith("{")


def match_names(names: Sequence[str], columns: Sequence[str]) -> TargetShape:
    matches = match_columns(columns, names)
    return TargetShape(
        [
            TargetField((name,), b"", [*map(MapField, candidates)], source is not None)
            for name, source, candidates in matches
        ]
    )


def match_example(text: str, value_index: SampleValueIndex) -> TargetShape:
    """Match the fields of the JSON example `text` to the sample, by value and then by name.

    If the sample has `{"id": 101}`, the example `{"key": 101}` gives the field `key` with a candidate from `id`. An
    array, or an envelope around one array of objects, also gives batch options.
    """
    data = text.lstrip("\ufeff").encode(errors="surrogatepass")
    if problem := syntax.find_syntax_problem(data):
        is_too_deep = problem.message == syntax.TOO_DEEP
        raise ConfigError(f"The example {'cannot be read' if is_too_deep else 'is not valid JSON'}. {problem.message}")
    example = Column.from_json([data])
    members = get_members(example)
    if first_record := _get_first_element(example):
        return TargetShape(_match_fields(first_record, value_index), {})
    lists = [key for key, value in members.items() if _get_first_element(value).has(KIND_OBJECT)]
    if len(lists) != 1 or not _is_envelope(members, lists[0], value_index):
        return TargetShape(_match_fields(example, value_index))
    (key,) = lists
    first = _get_first_element(members.pop(key))
    is_sqs = key == sqs.ENVELOPE and sqs.BODY in get_members(first)
    literals = {name: value.get_text(0) for name, value in members.items()}
    envelope = [TargetField((name,), value, [MapField(value=Constant(value))]) for name, value in literals.items()]
    return TargetShape(
        _match_fields(first, value_index, is_sqs=is_sqs), dict(sqs.BATCH) if is_sqs else {"wrap": key}, envelope
    )


def _get_first_element(value: Column) -> Column:
    """Return a column with no row unless `value` is an array that has elements."""
    elements = explode_arrays(value)
    return elements.slice(0, min(len(elements), 1))


def _is_envelope(members: Mapping[str, Column], key: str, value_index: SampleValueIndex) -> bool:
    """Return whether `members` wrap the list at `key`: neither that list nor any other member occurs in the sample."""
    in_sample = any(
        value.get_text(0) not in _COMMON_VALUES and _make_comparison_key(value) in value_index.locations
        for value in members.values()
    )
    lists = [path for path, values in value_index.values.items() if any(value.has(KIND_ARRAY) for value in values)]
    return not in_sample and not match_columns(lists, [key])[0].candidates


def _match_fields(example: Column, value_index: SampleValueIndex, *, is_sqs: bool = False) -> list[TargetField]:
    record = _build_target_fields(example, (), value_index)
    leaves = [leaf for target in record for leaf in target.iter_leaves() if not leaf.is_certain]
    if len(leaves) > _MAX_FIELDS:
        raise ConfigError(f"The example has {len(leaves):,} fields, over the limit of {_MAX_FIELDS}. Delete some.")
    locations_by_leaf = {
        leaf: value_index.locations.get(_make_comparison_key(Column.from_json([leaf.value])), []) for leaf in leaves
    }
    # The example probably came from one record. The record with the most matches resolves an ambiguous value.
    votes = Counter(
        record_index
        for locations in locations_by_leaf.values()
        for record_index in {record_index for record_index, _ in locations}
    )
    by_name = {
        match.target: match for match in match_columns([*value_index.values], [".".join(leaf.keys) for leaf in leaves])
    }
    for leaf, locations in locations_by_leaf.items():
        max_votes = max((votes[record_index] for record_index, _ in locations), default=0)
        paths = [*dict.fromkeys(path for record_index, path in locations if votes[record_index] == max_votes)]
        name = ".".join(leaf.keys)
        if name_match := match_columns(paths, [name])[0].source:
            paths, leaf.is_certain = [name_match], True
        elif paths and leaf.value not in _COMMON_VALUES:
            leaf.is_certain = len(paths) == 1
        else:
            paths, leaf.is_certain = [*(by_name[name].candidates or paths)], by_name[name].source is not None
        leaf.candidates = [value_index.make_entry(path, leaf.value) for path in paths[:_MAX_CANDIDATES]]
        if is_sqs and leaf.keys == ("Id",):  # SQS requires unique ids, and a column may have duplicates.
            leaf.candidates, leaf.is_certain = [MapField(source="id"), *leaf.candidates], True
        elif is_sqs and leaf.keys == (sqs.BODY,) and not leaf.is_certain:
            leaf.candidates, leaf.is_certain = [_make_text_entry(WHOLE_RECORD), *leaf.candidates], True
        elif not leaf.is_certain:
            leaf.candidates.append(MapField(value=Constant(leaf.value)))
    return record


def _make_text_entry(path: str) -> MapField:
    return MapField(path, type="text", required=path == WHOLE_RECORD)


def _build_target_fields(example: Column, keys: tuple[str, ...], value_index: SampleValueIndex) -> list[TargetField]:
    if "" in (members := get_members(example)):
        raise ConfigError("The example has an empty key, which a map step cannot write. Rename or delete it.")
    return [_build_target_field(value, (*keys, key), value_index) for key, value in members.items()]


def _build_target_field(value: Column, keys: tuple[str, ...], value_index: SampleValueIndex) -> TargetField:
    literal = value.get_text(0)
    contents = value if literal in value_index.locations else parse_embedded_json(value)
    members = get_members(contents)
    if not members or len(keys) > _MAX_DEPTH:
        return TargetField(keys, literal)
    if value.has(KIND_STRING):
        is_placeholder = not any(match.candidates for match in match_columns([*value_index.values], [*members]))
        is_placeholder &= not any(_make_comparison_key(member) in value_index.locations for member in members.values())
        if (path := value_index.keys.get(frozenset(members))) or is_placeholder:
            return TargetField(keys, literal, [_make_text_entry(path or WHOLE_RECORD)], is_certain=True)
    return TargetField(keys, literal, children=_build_target_fields(contents, keys, value_index))
