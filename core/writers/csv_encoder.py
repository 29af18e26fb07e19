"""Encoding table rows as CSV."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.large_value import RENDER_SIZE
from splitwright.core.data.objects import build_objects
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.naming import format_count
from splitwright.core.writers.base import WriterOptions, check_csv_width
from splitwright.core.writers.chunks import Chunk, OutputGroups, combine_parts
from splitwright.core.writers.output_schema import OutputSchema, infer_group_schemas

LINE_END = b"\r\n"
_UNNECESSARY_QUOTES = re.compile(rb'"[^",;\r\n\t]+"')


class _Layout(NamedTuple):
    schema: OutputSchema
    columns: tuple[str, ...]


class CsvEncoder:
    """Gives each output's rows the columns of its earlier rows, so that a file rarely needs to be rearranged."""

    is_tabular = True

    def __init__(self, options: WriterOptions) -> None:
        self.delimiter = (options.csv_delimiter or ",").encode()
        self.known_schemas = {} if options.known_schemas is None else options.known_schemas
        """The schema of the rows that have been written, by output name. The writers update it."""
        self._options = options

    def encode(self, batch: RecordBatch, column_ranks: Mapping[str, ColumnRank]) -> Iterator[Chunk]:
        groups = OutputGroups.from_batch(batch)
        schemas = infer_group_schemas(groups.values, groups.offsets, batch.output_names, column_ranks)
        layouts = self._choose_layouts(groups.names, schemas)
        rows = groups.values.load()
        parts: list[Chunk] = []
        size = guarded_count = 0
        for first_row, columns, rendered in self._render_rows(rows, groups.offsets, layouts):
            parts += [
                Chunk(data, groups.names[group], row_count, layouts[group].schema, columns)
                for group, data, row_count in groups.split_rendered(rendered.data, rendered.ends, first_row)
            ]
            size += len(rendered.data)
            guarded_count += rendered.guarded_count
            if size >= RENDER_SIZE or first_row + len(rendered.ends) == len(rows):
                yield combine_parts(parts, guarded_count)
                parts, size, guarded_count = [], 0, 0

    def _choose_layouts(self, names: Sequence[str | None], schemas: Sequence[OutputSchema]) -> list[_Layout]:
        """Merge each name's known schema with that of its new rows. Most names share both objects with others."""
        layouts = []
        # Each entry also refers to the known schema, so that its id is not reused.
        cache: dict[tuple[int, int], tuple[_Layout, OutputSchema]] = {}
        default_schema = self._options.create_schema()
        fixed_outputs = self._options.named or {}
        for name, schema in zip(names, schemas, strict=True):
            if (known := self.known_schemas.get(name)) is None:
                known = self._options.create_schema(name) if name in fixed_outputs else default_schema
            if (key := (id(known), id(schema))) not in cache:
                merged = known.merge(schema)
                cache[key] = _Layout(merged, tuple(merged.get_columns())), known
                check_csv_width(cache[key][0].columns)
            layouts.append(cache[key][0])
        return layouts

    def _render_rows(
        self, rows: Column, offsets: Sequence[int], layouts: Sequence[_Layout]
    ) -> Iterator[tuple[int, tuple[str, ...], kernel.RenderedCsv]]:
        """Render consecutive groups that have the same columns together. Yield each result's first row and columns."""
        row = group_count = 0
        for columns, similar in groupby(layouts, attrgetter("columns")):
            group_count += len([*similar])
            keys, start = IntArray(map(rows.tape.keys.get_id, columns)), row
            nodes = rows.nodes.slice(start, offsets[group_count])
            while row < offsets[group_count]:
                rendered = kernel.render_csv(
                    rows.tape, nodes, row - start, keys, self.delimiter[0], not self._options.csv_verbatim, RENDER_SIZE
                )
                yield row, columns, rendered
                row += len(rendered.ends)


@lru_cache(maxsize=64)
def encode_header(columns: tuple[str, ...], delimiter: bytes, *, guards_formulas: bool) -> Chunk:
    """A name is quoted only if it needs to be."""
    cells, guarded_count = _render_strings(columns, guards_formulas=guards_formulas)
    plain = [cell[1:-1] if _UNNECESSARY_QUOTES.fullmatch(cell) and delimiter not in cell else cell for cell in cells]
    return Chunk(delimiter.join(plain) + LINE_END if columns else b"", guarded_count=guarded_count)


def format_guard_warnings(guarded_count: int) -> list[str]:
    reason = "so that no spreadsheet runs the text. --csv-verbatim leaves it off."
    return [f"{format_count(guarded_count, 'cell')} got a leading apostrophe, {reason}"] if guarded_count else []


def _render_strings(strings: Sequence[str], *, guards_formulas: bool) -> tuple[list[bytes], int]:
    """Return a quoted cell for each string, and the number that received an apostrophe."""
    rows = build_objects([("", Column.from_strings(strings, tape := Tape()))])
    data, ends, guarded_count = kernel.render_csv(
        tape, rows.nodes, 0, IntArray([tape.keys.get_id("")]), ord(","), guards_formulas, 1 << 40
    )
    return [
        bytes(data[start : end - len(LINE_END)]) for start, end in zip([0, *ends], ends, strict=False)
    ], guarded_count


def is_formula(text: str) -> bool:
    """Return whether a spreadsheet would evaluate the text."""
    return _render_strings([text], guards_formulas=True)[1] > 0
