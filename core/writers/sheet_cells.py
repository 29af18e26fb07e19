"""Converts values to worksheet cells. Text is never a formula, and no value is rounded or truncated."""

import re
import sys
from collections.abc import Sequence
from decimal import Context, Decimal
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.floats import round_trips_as_float
from splitwright.core.data.objects import get_names
from splitwright.core.errors import OutputError
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import (
    HAS_FRACTION,
    HAS_SUBMILLISECONDS,
    IS_DATE,
    IS_INSTANT,
    IS_LOCAL_TIME,
    IS_LONG_NUMBER,
    KIND_NUMBER,
    KIND_OBJECT,
)
from splitwright.core.writers.cells import Cells

MAX_CELL_LENGTH = 32_767
"""In UTF-16 code units."""
MAX_DECIMAL_PLACES = 30
DEFAULT_STYLE = 0
BOLD_STYLE = 1
FIRST_NUMBER_STYLE = 2
"""It shows no decimal places, and each following style shows one more."""
FIRST_TIME_STYLE = FIRST_NUMBER_STYLE + MAX_DECIMAL_PLACES + 1
TIME_FORMATS = {
    IS_DATE: "yyyy-mm-dd",
    IS_LOCAL_TIME: "yyyy-mm-dd hh:mm:ss",
    IS_LOCAL_TIME | HAS_FRACTION: "yyyy-mm-dd hh:mm:ss.000",
    IS_INSTANT: 'yyyy-mm-dd hh:mm:ss" UTC"',
    IS_INSTANT | HAS_FRACTION: 'yyyy-mm-dd hh:mm:ss.000" UTC"',
}
"""The number format of each style from FIRST_TIME_STYLE on, by the class of the values that it shows."""

_TIME_CLASS_MASK = IS_DATE | IS_LOCAL_TIME | IS_INSTANT | HAS_FRACTION
_STYLES_BY_TIME_CLASS = kernel.fill_array(DEFAULT_STYLE, _TIME_CLASS_MASK + 1).put(
    IntArray(TIME_FORMATS), kernel.make_range(FIRST_TIME_STYLE, FIRST_TIME_STYLE + len(TIME_FORMATS))
)
_CELL_LIMIT = f"{MAX_CELL_LENGTH:,} characters in a cell"
_MAX_CELL_JSON_BYTES = len(r"\u0000") * MAX_CELL_LENGTH + len('""')
_SIGNIFICANT_DIGITS = 15
_SPREADSHEET_CONTEXT = Context(prec=_SIGNIFICANT_DIGITS)
_MAX_ROUNDING_ERROR = Decimal("0.000001")
_NUMBER = re.compile(r"-?(\d+)(?:\.(\d+))?([eE].*)?")


class StyledCells(NamedTuple):
    cells: Cells
    styles: IntArray
    text_number_count: int = 0
    """How many numbers became text, because a spreadsheet would change them."""
    text_time_count: int = 0
    """How many dates and timestamps stayed text, because they are out of a date cell's range or precision."""

    def render(self, first_row: int) -> bytearray:
        """Return the XML of the rows, of which the first has the number `first_row`."""
        values, row_indices, column_indices, _, _ = self.cells
        return kernel.render_sheet_rows(values.tape, values.nodes, row_indices, column_indices, self.styles, first_row)


def build_header(columns: Sequence[str]) -> StyledCells:
    count = len(columns)
    cells = Cells(
        Column.from_strings(columns, Tape()), kernel.fill_array(0, count), kernel.make_range(0, count), 1, count
    )
    return StyledCells(cells, kernel.fill_array(BOLD_STYLE, count))


def style_cells(is_time_column: IntArray, cells: Cells) -> StyledCells:
    """Style the numbers, and convert the dates and timestamps in the columns of the mask `is_time_column`."""
    styled = _style_numbers(cells.sort_within_rows())
    if not is_time_column.any():
        return styled
    values = styled.cells.values
    indices = is_time_column.take(styled.cells.column_indices).find_nonzero()
    classes = kernel.classify_times(values.tape, values.nodes.take(indices))
    serial_dates = Column(values.tape, kernel.convert_to_serial_dates(values.tape, values.nodes.take(indices)))
    converted = (classes & HAS_SUBMILLISECONDS).select(0, serial_dates.nodes).find_nonzero()
    indices, converted_classes = indices.take(converted), classes.take(converted)
    return StyledCells(
        styled.cells._replace(values=values.put(indices, serial_dates.take(converted))),
        styled.styles.put(indices, _STYLES_BY_TIME_CLASS.take(converted_classes & _TIME_CLASS_MASK)),
        styled.text_number_count,
        len(classes.find_nonzero()) - len(converted),
    )


def _style_numbers(cells: Cells) -> StyledCells:
    """Give each number the style that shows it as it was written, `19.90` and not `19.9`, or convert it to text."""
    values = cells.values
    styles = kernel.choose_number_styles(values.tape, values.nodes, FIRST_NUMBER_STYLE)
    long_indices = (kernel.classify_numbers(values.tape, values.nodes) & IS_LONG_NUMBER).find_nonzero()
    codes, distinct = values.take(long_indices).factorize()
    conversions = [_convert_long_number(text.decode()) for text in distinct.get_texts()]
    converted = Column.from_json([text.encode() for text, _ in conversions], values.tape).take(codes)
    return StyledCells(
        cells._replace(values=values.put(long_indices, converted)),
        styles.put(long_indices, IntArray(style for _, style in conversions).take(codes)),
        len(converted) - converted.match(KIND_NUMBER).sum(),
    )


def check_cell_lengths(rows: Column) -> None:
    """Raise an OutputError if a name or a value of these objects is too long for a cell."""
    long_rows = rows.take(rows.measure_sizes().is_greater(MAX_CELL_LENGTH).find_nonzero())
    for name in filter(_is_too_long, get_names(long_rows)):
        raise make_limit_error(_CELL_LIMIT, f'the column name "{name[:40]}…" is longer')
    values = Column(rows.tape, kernel.explode(rows.tape, long_rows.nodes, KIND_OBJECT)[0])
    for index in values.measure_sizes().is_greater(MAX_CELL_LENGTH).find_nonzero():
        value = values.slice(index, index + 1)
        text = value.get_text(0, _MAX_CELL_JSON_BYTES)
        if len(text) > _MAX_CELL_JSON_BYTES or _is_too_long(value.get_strings()[0] or text.decode()):
            name = rows.tape.keys.get_name(kernel.get_keys(rows.tape, value.nodes)[0])
            start = text[:40].decode(errors="ignore")
            raise make_limit_error(_CELL_LIMIT, f'the column "{name}" has a longer one: {start}…')


def make_limit_error(limit: str, excess: str) -> OutputError:
    return OutputError(f"XLSX holds at most {limit}, and {excess}. CSV and JSON have no such limit.")


def _convert_long_number(literal: str) -> tuple[str, int]:
    """Return the JSON value and the style for a number that has over 15 digits or an exponent.

    `1E3` gives the number `1000`, and `9007199254740993` the string `"9007199254740993"`.
    """
    integer_part, fraction, exponent = _NUMBER.findall(literal)[0]
    digits = (integer_part + fraction.rstrip("0")).lstrip("0")
    number = float(literal) if digits else 0.0
    if not exponent and not fraction.strip("0"):
        is_preserved = len(digits) <= _SIGNIFICANT_DIGITS
    else:
        is_preserved = not digits or (
            abs(number) >= sys.float_info.min  # A spreadsheet has no subnormals.
            and round_trips_as_float(literal)
            and _compute_rounding_error(literal) < _MAX_ROUNDING_ERROR
        )
    if not is_preserved:
        return f'"{literal}"', DEFAULT_STYLE
    has_style = not exponent and len(fraction) <= MAX_DECIMAL_PLACES and len(digits) <= _SIGNIFICANT_DIGITS
    return repr(number).upper().removesuffix(".0"), FIRST_NUMBER_STYLE + len(fraction) if has_style else DEFAULT_STYLE


def _compute_rounding_error(literal: str) -> Decimal:
    """Return how much a spreadsheet changes the number when it shows or saves only 15 significant digits."""
    number = Decimal(literal)
    return _SPREADSHEET_CONTEXT.subtract(_SPREADSHEET_CONTEXT.plus(number), number).copy_abs()


def _is_too_long(text: str) -> bool:
    return len(text.encode("utf-16-le")) > 2 * MAX_CELL_LENGTH
