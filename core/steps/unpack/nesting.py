"""Building blocks for converting a nested value one level at a time. A fault at any depth fails the whole value."""

from collections.abc import Callable

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, count_children, map_chunks, wrap_in_arrays
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import build_key_table, load_objects
from splitwright.core.data.scalars import describe_kind
from splitwright.core.engine.operator import Fault, Faults
from splitwright.core.engine.path_resolver import map_fault_rows
from splitwright.core.engine.rewriting import Transform, Transformed
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_MISSING, KIND_NULL, KIND_OBJECT


def transform_children(kind: int, transform: Transform, containers: Column, locations: Locations) -> Transformed:
    """Apply `transform` to the children of each container of `kind`. Any other kind of value is a fault."""
    faults = find_kind_faults(containers, kind, "a list" if kind == KIND_ARRAY else "an object")

    def transform_chunk(chunk: Chunk) -> Column:
        children = chunk.explode(kind)
        results, child_faults = transform(children.values, locations.enter_children(children))
        add_child_faults(faults, child_faults, children.get_source_rows())
        return children.build_arrays(results) if kind == KIND_ARRAY else children.build_objects(results)

    return Transformed(map_chunks(containers, kind, transform_chunk), faults)


def add_child_faults(faults: Faults, child_faults: Faults, parent_rows: IntArray) -> None:
    """Give each parent that has no fault yet the fault of its first child that has one."""
    for row, fault in map_fault_rows(child_faults, parent_rows).items():
        faults.setdefault(row, fault)


def find_kind_faults(values: Column, kind: int, expected: str) -> Faults:
    """Return a fault for each value that is present and is not of `kind`. `expected` describes that kind."""
    return {
        row: Fault(f"has {describe_kind(values.get_kind(row))} where {expected} belongs.")
        for row in values.find_rows(KIND_ANY & ~(kind | KIND_MISSING))
    }


def convert_to_lists(values: Column) -> Column:
    """A lone value gives a list of one, and null gives missing."""
    lists = values.keep_where(values.match(KIND_ARRAY))
    rows = values.find_rows(KIND_ANY & ~(KIND_ARRAY | KIND_NULL | KIND_MISSING))
    return lists.put(rows, wrap_in_arrays(values.take(rows)))


def get_only_members(objects: Column) -> Column:
    """Return the member of each object that has exactly one, and missing for any other row."""
    is_selected = objects.match(KIND_OBJECT) & count_children(objects).is_equal(1)
    singletons = load_objects(objects.keep_where(is_selected))
    members, _ = kernel.explode(singletons.tape, singletons.nodes, KIND_OBJECT, kernel.fill_array(1, len(objects)))
    return Column(singletons.tape, members)


def classify_keys(members: Column, classify: Callable[[str], int]) -> IntArray:
    """Return `classify(key)` for each object member, and 0 for any other value. It is called once per distinct key."""
    tape = members.tape
    keys = kernel.get_keys(tape, members.nodes)
    codes = {key: classify(tape.keys.get_name(key)) for key in {*keys} if key}
    return build_key_table(tape, codes).take(keys)
