"""The interface between the pipeline and the operator that executes a step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence, Set

from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import wrap_in_arrays
from splitwright.core.data.derived_keys import DerivedKeys
from splitwright.core.data.duplicate_keys import deduplicate_keys
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import find_field
from splitwright.core.engine.metrics import StepMetrics
from splitwright.core.engine.rejects import Fault as Fault
from splitwright.core.engine.rejects import RejectBuffer, iter_reject_data
from splitwright.core.engine.report import Cause
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import (
    KIND_ANY,
    KIND_ARRAY,
    KIND_MISSING,
    KIND_NULL,
    KIND_OBJECT,
    MAY_REPEAT_KEYS,
)

_MAX_REMEMBERED_DUPLICATES = 5000


Faults = dict[int, Fault]
"""By row."""


class StepContext:
    """What an operator needs besides its spec: where to count, where to reject, and facts about the run."""

    def __init__(self, step_number: int, rejects: RejectBuffer, file_names: Sequence[str | None]) -> None:
        self.metrics = StepMetrics(step_number)
        self.file_names = file_names
        self.writes_all_fields = True
        """False if a later step selects fields."""
        self.selected_columns: Sequence[frozenset[str]] | None = None
        """The `columns_read` of the next operator."""
        self.writes_table_format = False
        self.hashes_records = False
        """A later step generates ids, which must depend on the record that each item was split from."""
        self.single_as_list = False
        """The current records are from XML, so where the step expects a list, any other value is a list of one."""
        self.derived_keys = DerivedKeys()
        """Shared by the steps of a pipeline."""
        self.get_repeated_paths: Callable[[], Set[tuple[str, ...]]] = frozenset
        """Returns the paths at which the current XML document repeats an element. It scans the document once."""
        self._rejects = rejects
        self._reported_duplicates: set[tuple[int, int]] = set()

    @property
    def reports_all_duplicates(self) -> bool:
        """False if only the `selected_columns` are read, for which the step calls `check_selected_columns`."""
        return self.selected_columns is None

    def reject_text(self, origin: int, fault: Fault, data: bytes) -> None:
        self.metrics.reject_count += 1
        self._rejects.extend(self.metrics.step_number, [(0, origin, ())], [fault], [data])

    def reject(self, faults: Mapping[int, Fault], values: Column, locations: Locations) -> None:
        """Reject the rows of `faults`, with `values` as their data."""
        if not faults:
            return
        rows = sorted(faults)
        resolved = locations.resolve(IntArray(rows))
        data = values.take(IntArray([rows[position] for position, _, _ in resolved]))
        self._rejects.extend(self.metrics.step_number, resolved, [faults[row] for row in rows], iter_reject_data(data))
        self.metrics.reject_count += len(resolved)

    def wrap_single_values(self, values: Column) -> Column:
        """Call this where a list is expected. With `single_as_list`, any other value but null becomes `[value]`."""
        if not self.single_as_list:
            return values
        rows = values.find_rows(KIND_ANY & ~(KIND_ARRAY | KIND_MISSING | KIND_NULL))
        return values.put(rows, wrap_in_arrays(values.take(rows)))

    def deduplicate(self, objects: Column, locations: Locations, *, reports: bool = True) -> Column:
        """Keep the last value of each repeated key. If `reports`, reject the objects that lose a different value."""
        if not objects.has(MAY_REPEAT_KEYS):
            return objects
        result, lost_names = deduplicate_keys(objects)
        if reports and lost_names:
            self._reject_duplicates({row: names[0] for row, names in lost_names.items()}, objects, locations)
        return result

    def get_field(self, objects: Column, name: str, locations: Locations) -> Column:
        """Return the field `name`, and reject the objects in which it has several different values."""
        values, repeated_in, rows = find_field(objects, name)
        if rows:
            lost_rows = (
                rows[index] for index, names in deduplicate_keys(repeated_in).lost_names.items() if name in names
            )
            self._reject_duplicates(dict.fromkeys(lost_rows, name), objects, locations)
        return values

    def check_selected_columns(
        self, objects: Column, locations: Locations, prefix: str, separator: str, *, is_flattened: bool = False
    ) -> None:
        """Reject the objects that repeat a key which gives one of the `selected_columns` that start with `prefix`."""
        if not is_flattened and not objects.has(MAY_REPEAT_KEYS):
            return
        for name in sorted(frozenset[str]().union(*self.selected_columns or ())):
            if name.startswith(prefix):
                path = name.removeprefix(prefix)
                self._check_column(objects, locations, path.split(separator) if is_flattened else [path], separator)

    def _check_column(self, objects: Column, locations: Locations, keys: Sequence[str], separator: str) -> None:
        """A field's name may contain `separator`, and so stand for several of `keys`."""
        for count in range(1, len(keys) + 1):
            values = self.get_field(objects, separator.join(keys[:count]), locations)
            if count < len(keys) and values.has(KIND_OBJECT):
                self._check_column(values, locations, keys[count:], separator)

    def _reject_duplicates(self, names: Mapping[int, str], objects: Column, locations: Locations) -> None:
        """An object is rejected once, however many times the step opens it."""
        if not names:
            return
        rows = sorted(names)
        resolved = locations.resolve(IntArray(rows))
        data = objects.take(IntArray([rows[position] for position, _, _ in resolved]))
        for (position, origin, address), text in zip(resolved, iter_reject_data(data), strict=True):
            # The address of a flattened object lacks its last keys, so only the list indices identify it.
            indices = (part for part in address if isinstance(part, int))
            if (identity := (origin, hash((text, *indices)))) not in self._reported_duplicates:
                if len(self._reported_duplicates) > _MAX_REMEMBERED_DUPLICATES:
                    self._reported_duplicates.clear()
                self._reported_duplicates.add(identity)
                name = names[rows[position]]
                message = f'The key "{name}" occurs more than once, with different values. The last was used.'
                self.reject_text(origin, Fault(message, Cause.DUPLICATE_KEY, address), text)


class Operator(ABC):
    """Executes one step. It yields a batch, even an empty one, after each bounded amount of work."""

    unnests_records = False
    """A record that is an array stands for its elements."""
    selects_fields = False
    """The outputs have only the fields that the step names."""
    columns_read: Sequence[frozenset[str]] | None = None
    """If it reads only named top-level keys: for each of its paths, the keys at which that path can start."""

    @abstractmethod
    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]: ...

    def flush_expired(self) -> Iterator[RecordBatch]:
        """Yield buffered outputs whose timeout has passed. This is called periodically while a pipe is read."""
        return iter(())

    def finish(self) -> Iterator[RecordBatch]:
        """Yield the remaining buffered outputs, at the end of the input."""
        return iter(())
