"""Bounding the memory for gzip values, which can be 1,000 times as large after decompression."""

from collections.abc import Iterator

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column, concatenate_columns
from splitwright.core.data.containers import concatenate_containers, iter_slices
from splitwright.core.data.large_value import Spool
from splitwright.core.data.locations import Locations
from splitwright.core.engine.operator import Faults
from splitwright.core.engine.path_resolver import map_fault_rows
from splitwright.core.engine.rewriting import Transform, Transformed
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_CONTAINER
from splitwright.core.steps.unpack.base64_text import estimate_decompressed_sizes

MAX_DECOMPRESSED_BYTES = 3 << 20
"""For one slice, unless it has only one row."""
MAX_UNSPOOLED_BYTES = 16 << 20
"""For the values of one record together. It is higher, because spooling is slow for many small values."""


def iter_record_slices(batch: RecordBatch, decompressed_sizes: IntArray) -> Iterator[RecordBatch]:
    for start, stop, values in iter_slices(batch.values, decompressed_sizes, MAX_DECOMPRESSED_BYTES):
        yield RecordBatch(values, batch.locations.take(kernel.make_range(start, stop)))


def transform_in_slices(transform: Transform, values: Column, locations: Locations) -> Transformed:
    """Apply `transform` to one slice at a time. This bounds the memory for one record with many gzip values.

    Above MAX_UNSPOOLED_BYTES, the arrays and objects in the results are spooled. A string cannot be spooled.
    """
    # `iter_record_slices` has already bounded the values of several records.
    is_one_record = len(values) > 1 and locations.origins[0] == locations.origins[-1]
    sizes = estimate_decompressed_sizes(values) if is_one_record else IntArray()
    if sizes.sum() <= MAX_UNSPOOLED_BYTES:
        return transform(values, locations)
    results: list[Column] = []
    faults: Faults = {}
    spool = Spool()
    for start, stop, part in iter_slices(values, sizes, MAX_DECOMPRESSED_BYTES):
        rows = kernel.make_range(start, stop)
        unpacked, slice_faults = transform(part, locations.take(rows))
        faults |= map_fault_rows(slice_faults, rows)
        results.append(_spool_containers(unpacked, spool).copy_to(values.tape))
    return Transformed(concatenate_columns(results), faults)


def _spool_containers(values: Column, spool: Spool) -> Column:
    """Return the same values, with the children of each array and object stored in `spool`."""
    rows = values.find_rows(KIND_CONTAINER)
    spooled = [concatenate_containers([values.slice(row, row + 1)], spool).copy_to(values.tape) for row in rows]
    return values.put(rows, concatenate_columns(spooled)) if spooled else values
