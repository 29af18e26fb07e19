"""Converting a list of key-value pairs into an object."""

from collections.abc import Callable, Set
from contextlib import closing

from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, count_children, map_chunks
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import get_field, replace_field
from splitwright.core.data.paths import Segment, parse_path
from splitwright.core.data.scalars import concatenate_strings, describe_kind
from splitwright.core.engine.operator import Fault, Faults, StepContext
from splitwright.core.engine.path_resolver import create_resolver
from splitwright.core.engine.report import Cause
from splitwright.core.engine.rewriting import Transformed
from splitwright.core.engine.value_reader import ValueReader
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_MISSING, KIND_NUMBER, KIND_OBJECT, KIND_STRING
from splitwright.core.steps.unpack.nesting import add_child_faults
from splitwright.core.steps.unpack.spec import Unpack
from splitwright.core.steps.unpack.unique_keys import NUMBER_SUFFIX, UniqueKeyBuilder

_NON_KEY_KINDS = KIND_ANY & ~(KIND_STRING | KIND_NUMBER)

PairReader = Callable[[Column, Locations], tuple[Column, Transformed]]
"""Returns the name and the value of each pair."""


def convert_pairs(read_pairs: PairReader, arrays: Column, locations: Locations) -> Transformed:
    """Convert each array into an object, with a member for each element."""
    faults: Faults = {}

    def convert_chunk(chunk: Chunk) -> Column:
        pairs = chunk.explode(KIND_ARRAY)
        names, (values, pair_faults) = read_pairs(pairs.values, locations.enter_children(pairs))
        add_child_faults(faults, pair_faults, pairs.get_source_rows())
        return builder.build_objects(pairs, names, values)

    with closing(UniqueKeyBuilder()) as builder:
        return Transformed(map_chunks(arrays, KIND_ARRAY, convert_chunk), faults)


class PairsConverter:
    """`[{"key":"a","value":1},{"key":"b","ref":2},{"key":"c"}]` gives `{"a":1,"b":{"ref":2},"c":null}`."""

    def __init__(self, step: Unpack, context: StepContext, removed_keys: Set[str]) -> None:
        self._removed_keys = removed_keys
        self._step = step
        self._context = context
        self._key_path = parse_path(step.key, allows_indices=True)
        self._key_reader = ValueReader(create_resolver(self._key_path, context, "key", step.key))
        self._value_reader = ValueReader(
            create_resolver(parse_path(step.value, allows_indices=True), context, "value", step.value)
        )

    def convert(self, values: Column, locations: Locations) -> Transformed:
        values = self._context.wrap_single_values(values)
        objects, faults = convert_pairs(self._read_pairs, values, locations)
        for row in values.find_rows(KIND_ANY & ~KIND_ARRAY):
            faults[row] = Fault(f"is {describe_kind(values.get_kind(row))}, not a list of pairs.")
        return Transformed(objects, faults)

    def _read_pairs(self, pairs: Column, locations: Locations) -> tuple[Column, Transformed]:
        keys, _, key_faults = self._key_reader.read(pairs, locations)
        values, _, value_faults = self._value_reader.read(pairs, locations)
        faults = {row: self._describe_invalid_key(keys, row) for row in keys.find_rows(_NON_KEY_KINDS)}
        for option, read_faults in (("value", value_faults), ("key", key_faults)):
            for row in read_faults:
                path = getattr(self._step, option)
                faults[row] = Fault(f'has an item in which {option}="{path}" leads into JSON text. Unpack that first.')
        if values.has(KIND_MISSING):
            rows = values.find_rows(KIND_MISSING)
            other_fields = _remove_path(pairs.take(rows), self._key_path.keys)
            other_fields = other_fields.keep_where(other_fields.match(KIND_OBJECT))
            values = values.put(rows, other_fields.coalesce(other_fields.fill_null()))
        names = self._convert_to_names(keys)
        return names, Transformed(values, self._find_numbered_keys(names) | faults)

    def _find_numbered_keys(self, names: Column) -> Faults:
        """Return a fault for each key such as `a_2` that a later `remove` step would take for a repetition of `a`."""
        if not self._removed_keys:
            return {}
        codes, distinct_names = names.factorize()
        faults_by_code = {
            code: Fault(
                f'has the key "{name}", which remove cannot tell from a repetition of "{name[: suffix.start()]}". '
                "To delete both, add its path to also. To keep it, replace remove with a filter before unpack.",
                Cause.NAME_CLASH,
            )
            for code, name in enumerate(name or "" for name in distinct_names.get_strings())
            for suffix in NUMBER_SUFFIX.finditer(name)
            if name[: suffix.start()] in self._removed_keys and name[: suffix.end()] not in self._removed_keys
        }
        return {
            row: faults_by_code[code]
            for row, code in enumerate(codes if faults_by_code else ())
            if code in faults_by_code
        }

    def _describe_invalid_key(self, keys: Column, row: int) -> Fault:
        found = describe_kind(keys.get_kind(row)) if keys.nodes[row] else "missing"
        return Fault(f"has an item whose {self._step.key} is {found}. A key must be text or a number.")

    def _convert_to_names(self, keys: Column) -> Column:
        names = keys.keep_where(keys.match(KIND_STRING))
        if rows := keys.find_rows(KIND_NUMBER):
            names = names.put(rows, concatenate_strings([keys.take(rows)]))
        if not self._step.lowercase:
            return names
        codes, distinct_names = names.factorize()
        return Column.from_strings(((name or "").lower() for name in distinct_names.get_strings()), names.tape).take(
            codes
        )


def _remove_path(objects: Column, segments: tuple[Segment, ...]) -> Column:
    """Remove the field at a path of keys, and each object that this leaves empty.

    With the path `id.name`, `{"id":{"name":"a"},"b":1}` gives `{"b":1}`, and `{"id":{"name":"a"}}` gives missing.
    """
    if not segments:
        return objects.fill_missing()
    results = objects
    for length, segment in enumerate(segments, 1):
        if not isinstance(segment, str):
            break
        name = ".".join(map(str, segments[:length]))
        results = replace_field(results, name, _remove_path(get_field(results, name), segments[length:]))
    return results.keep_where(count_children(objects).select(count_children(results), 1))
