"""The operator of the `route` step."""

from collections.abc import Iterator

from splitwright.core.data.batch import OutputNames, RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.matching import encode_keys
from splitwright.core.data.paths import parse_path
from splitwright.core.data.scalars import describe_kind
from splitwright.core.engine.operator import Fault, Faults, Operator, StepContext
from splitwright.core.engine.path_resolver import create_resolver
from splitwright.core.engine.traversal import exclude_rows
from splitwright.core.engine.value_reader import ValueReader
from splitwright.core.kernel import IntArray, TextIndex
from splitwright.core.kernel.constants import HAS_LONE_SURROGATE, KIND_BOOLEAN, KIND_CONTAINER, KIND_NUMBER, KIND_STRING
from splitwright.core.steps.route.spec import NO_VALUE, Route


class RouteOperator(Operator):
    unnests_records = True

    def __init__(self, step: Route, context: StepContext) -> None:
        self._context = context
        self._readers = [
            (
                path or "The record",
                ValueReader(create_resolver(parse_path(path, allows_indices=True), context, "by", path)),
            )
            for path in step.paths
        ]

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        for records in batch.iter_unnested():
            self._context.metrics.input_count += len(records)
            yield self._assign_names(records)

    def _assign_names(self, records: RecordBatch) -> RecordBatch:
        faults: Faults = {}
        columns = [_read_scalars(reader, subject, records, faults) for subject, reader in self._readers]
        self._context.reject(faults, records.values, records.locations)
        if faults:
            rows = exclude_rows(len(records), faults)
            records, columns = records.take(rows), [column.take(rows) for column in columns]
        codes, first_rows = TextIndex().add(encode_keys(columns))
        distinct = (column.take(first_rows) for column in columns)
        parts = (map(_get_output_name, values.get_strings(), values.get_texts()) for values in distinct)
        # Different values, such as 1 and "1", can have one name.
        codes_by_name: dict[str, int] = {}
        names = map(self._join_values, zip(*parts, strict=True))
        name_codes = IntArray([codes_by_name.setdefault(name, len(codes_by_name)) for name in names])
        return RecordBatch(records.values, records.locations, OutputNames(name_codes.take(codes), [*codes_by_name]))

    def _join_values(self, values: tuple[str, ...]) -> str:
        """Raise an InputError if other values give the same name, as `("a_b", "c")` and `("a", "b_c")` do."""
        name = "_".join(values)
        if 1 < len(values) <= name.count("_"):
            self._context.metrics.record_output_values(name, values)
        return name


def _read_scalars(reader: ValueReader, subject: str, records: RecordBatch, faults: Faults) -> Column:
    """Return the strings, numbers and booleans, and add a fault for each value that cannot name an output."""
    values, _, path_faults = reader.read(records.values, records.locations)
    faults |= path_faults
    for row in values.find_rows(KIND_CONTAINER):
        faults[row] = Fault(f"{subject} is {describe_kind(values.get_kind(row))}, which cannot name an output.")
    for row in values.find_rows(HAS_LONE_SURROGATE):
        faults[row] = Fault(
            f"{subject} has a lone surrogate escape, which is not a character, so it cannot name an output."
        )
    return values.keep_where(values.match(KIND_STRING | KIND_NUMBER | KIND_BOOLEAN))


def _get_output_name(string: str | None, json_text: bytes) -> str:
    """A string that equals the name for missing values is escaped, so that the two outputs stay distinct."""
    name = json_text.decode() if string is None else string
    return f"{name}~" if name.rstrip("~") == NO_VALUE else name or NO_VALUE
