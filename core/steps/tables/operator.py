"""The operator of the `tables` step."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from splitwright.core import kernel
from splitwright.core.data.batch import OutputNames, RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.objects import build_objects
from splitwright.core.engine.added_fields import report_name_clashes
from splitwright.core.engine.ids import IdGenerator
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.engine.operator import Faults, Operator, StepContext
from splitwright.core.engine.parent_fields import ParentFields
from splitwright.core.engine.splitting import Items, Splitter
from splitwright.core.kernel import IntArray
from splitwright.core.steps.tables.normalizer import Elements, Normalizer, TableRows
from splitwright.core.steps.tables.spec import PARENT, POSITION, ROW, Tables

_MAX_BUFFERED_TAPES = 3


class TablesOperator(Operator):
    def __init__(self, step: Tables, context: StepContext) -> None:
        self.unnests_records = bool(step.key_path)
        self._step = step
        self._context = context
        self._splitter = Splitter(
            step if step.key_path else replace(step, single_as_list=True), context, keeps_empty=False
        )
        self._parent_fields = ParentFields(
            step, [*step.get_entry_key_fields(), *step.get_parent_fields()], context, enters_items=True
        )
        self._options_by_name = {name: option for name, option in step.get_added_fields() if name != ROW}
        self._id_generator = IdGenerator()
        self._normalizer = Normalizer(step, context)
        context.metrics.column_ranks |= {
            name: ColumnRank(rank, "added") for rank, name in enumerate((ROW, PARENT, POSITION))
        }

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        if (selector := self._normalizer.list_selector).selects_all:
            selector.set_repeated_paths(self._context.get_repeated_paths())
        for items in self._splitter.iter_items(batch):
            if items:
                yield from self._iter_tables(items)
            yield batch.take(IntArray())

    def _iter_tables(self, items: Items) -> Iterator[RecordBatch]:
        """A fault in any row rejects the item with all its rows, so every row is checked before any is output."""
        main = self._get_main_elements(items)
        batches, faults = self._check_rows(main)
        is_valid = kernel.fill_array(1, len(items)).put(IntArray(faults), kernel.fill_array(0, len(faults)))
        for table, _, item_rows, _, rows, list_columns in batches:
            output = RecordBatch(
                rows, items.locations.take(item_rows), OutputNames.repeat(table, len(rows), list_columns)
            )
            yield output.filter(is_valid.take(item_rows)) if faults else output
        self._context.reject(faults, items.values, items.locations)

    def _get_main_elements(self, items: Items) -> Elements:
        added = [*(self._parent_fields.read(items) | items.get_labels(self._step)).items()]
        contents: Column = build_objects([("", items.values), *added]) if added else items.values
        ids = self._id_generator.generate_ids(contents, items.locations.origins)
        item_rows = kernel.make_range(0, len(items))
        return Elements(
            self._step.main_table, None, (), items.values, items.locations, item_rows, [(ROW, ids)], added=added
        )

    def _check_rows(self, main: Elements) -> tuple[Iterable[TableRows], Faults]:
        """Return the rows, and the faults by item. Rows that are too many to buffer are built a second time."""
        normalizer = self._normalizer
        normalizer.clashes, normalizer.reports_duplicates = {}, True
        buffered: list[TableRows] = []
        tapes: set[int] = set()
        normalizer.row_faults = {}
        for batch in normalizer.iter_rows(main):
            if len(tapes) <= _MAX_BUFFERED_TAPES:
                tapes.add(batch.rows.tape.serial_number)
                buffered.append(batch)
        faults = dict(normalizer.row_faults)
        item_rows = IntArray(faults)
        for position, _, item_address in main.locations.resolve(item_rows) if faults else ():
            fault = faults[item_rows[position]]
            faults[item_rows[position]] = fault._replace(address=fault.address[len(item_address) :])
        faults |= report_name_clashes(normalizer.clashes, self._options_by_name, self._context)
        normalizer.reports_duplicates = False
        return buffered if len(tapes) <= _MAX_BUFFERED_TAPES else normalizer.iter_rows(main), faults
