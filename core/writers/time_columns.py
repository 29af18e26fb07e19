"""The Parquet type of a column that a `map` declares as a date or a timestamp."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from operator import or_

from splitwright.core import kernel
from splitwright.core.data.objects import get_field
from splitwright.core.data.thread_pool import map_ordered
from splitwright.core.errors import OutputError
from splitwright.core.kernel.constants import (
    EXCEEDS_INT64_NANOSECONDS,
    HAS_SUBMICROSECONDS,
    HAS_SUBNANOSECONDS,
    IS_DATE,
    IS_INSTANT,
    IS_LOCAL_TIME,
    KIND_ANY,
    KIND_MISSING,
    KIND_NULL,
)
from splitwright.core.steps.map.value_types import TIME_TYPES
from splitwright.core.writers.cells import parse_rows
from splitwright.core.writers.chunks import Buffer
from splitwright.core.writers.column_types import ColumnType, DataType, Scan

_SCAN_THREADS = 2
_IS_NOT_A_TIME = 1 << 16
_DATA_TYPES = {IS_DATE: DataType.DATE, IS_INSTANT: DataType.TIMESTAMP, IS_LOCAL_TIME: DataType.LOCAL_TIMESTAMP}


def add_time_types(
    types: Mapping[str, ColumnType], declared_types: Mapping[str, str], scan: Scan
) -> dict[str, ColumnType]:
    """Return `types`, with a date or timestamp type for each declared column. It holds every value exactly."""
    names = [
        name for name in types if declared_types.get(name) in TIME_TYPES and types[name].data_type is DataType.TEXT
    ]
    partitions = scan(partial(_classify_blocks, names)) if names else ()
    flags = _merge_flags(names, partitions)
    return {**types, **{name: _choose_time_type(name, flags[name], declared_types[name]) for name in names}}


def _choose_time_type(name: str, flags: int, declared_type: str) -> ColumnType:
    """Timestamps count microseconds unless one needs nanoseconds, which Spark cannot read."""
    kind = flags & (IS_DATE | IS_INSTANT | IS_LOCAL_TIME) or (IS_DATE if declared_type == "date" else IS_INSTANT)
    if flags & _IS_NOT_A_TIME:  # The column has the name of a converted field, but is another field.
        return ColumnType(DataType.TEXT)
    problem = None
    if kind not in _DATA_TYPES:
        problem = "only some of its values have a UTC offset"
    elif flags & HAS_SUBNANOSECONDS or (flags & HAS_SUBMICROSECONDS and flags & EXCEEDS_INT64_NANOSECONDS):
        problem = "its values do not all fit a 64-bit count of nanoseconds"
    if problem:
        raise OutputError(
            f'The column "{name}" cannot be a Parquet {declared_type}, because {problem}.'
            " Give it the type text in the map."
        )
    return ColumnType(_DATA_TYPES[kind], 9 if flags & HAS_SUBMICROSECONDS else 6)


def _merge_flags(names: Sequence[str], parts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    flags = dict.fromkeys(names, 0)
    for part in parts:
        flags = {name: flags[name] | part[name] for name in names}
    return flags


def _classify_blocks(names: Sequence[str], blocks: Iterable[Buffer]) -> dict[str, int]:
    return _merge_flags(names, map_ordered(partial(_classify_block, names), blocks, _SCAN_THREADS))


def _classify_block(names: Sequence[str], block: Buffer) -> dict[str, int]:
    """Return the combined flags of the non-null values of each of `names`."""
    rows = parse_rows(block)
    flags = {}
    for name in names:
        values = get_field(rows, name)
        classes = kernel.classify_times(
            rows.tape, values.nodes.take(values.find_rows(KIND_ANY & ~(KIND_MISSING | KIND_NULL)))
        )
        distinct_classes = {*classes.take(classes.mark_run_starts().find_nonzero())}
        flags[name] = reduce(or_, (one or _IS_NOT_A_TIME for one in distinct_classes), 0)
    return flags
