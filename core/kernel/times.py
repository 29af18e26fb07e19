"""Kernels that convert values to dates and timestamps, and those to the numbers that Parquet and XLSX store."""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array
    from splitwright.core.kernel.buffers import ByteBuffer
    from splitwright.core.kernel.constants import (
        EXCEEDS_INT64_NANOSECONDS,
        HAS_FRACTION,
        HAS_SUBMICROSECONDS,
        HAS_SUBMILLISECONDS,
        HAS_SUBNANOSECONDS,
        IS_DATE,
        IS_INSTANT,
        IS_LOCAL_TIME,
        IS_VERBATIM,
        KIND_NUMBER,
        KIND_STRING,
        MISSING_NODE,
        NO_KEY,
        SECONDS_PER_DAY,
    )
    from splitwright.core.kernel.convert import append_text
    from splitwright.core.kernel.tape import Tape
    from splitwright.core.kernel.time_parser import TimeParser


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def load_time_text(parser: TimeParser, tape: Tape, node: int64, externals: IntArray) -> cython.int:
    """Give `parser` the text of a string or a number. Any other value gives empty text."""
    parser.text.size = 0
    if tape.nodes.data[node].flags & (KIND_STRING | KIND_NUMBER):
        append_text(parser.text, tape, node, externals)
    parser.text.append_byte(0)
    parser.text.size -= 1
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def append_padded(output: ByteBuffer, prefix: cython.uchar, value: int64, min_digits: int64) -> cython.int:
    """Append `prefix` unless it is 0, and then `value`, which must not be negative, with leading zeros."""
    digit_count: int64 = min_digits
    rest: uint64 = value
    limit: uint64 = 1
    for _ in range(min_digits):
        limit *= 10
    while rest >= limit:
        limit *= 10
        digit_count += 1
    output.reserve(digit_count + 1)
    text = output.data
    end: int64 = output.size + digit_count + (prefix != 0)
    text[output.size] = prefix
    for index in range(digit_count):
        text[end - 1 - index] = ord("0") + rest % 10
        rest //= 10
    output.size = end
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def add_time_node(tape: Tape, time: TimeParser, is_date: cython.bint) -> int64:
    start = tape.text.size
    append_padded(tape.text, ord('"'), time.year, 4)
    append_padded(tape.text, ord("-"), time.month, 2)
    append_padded(tape.text, ord("-"), time.day, 2)
    if not is_date:
        append_padded(tape.text, ord("T"), time.hour, 2)
        append_padded(tape.text, ord(":"), time.minute, 2)
        append_padded(tape.text, ord(":"), time.second, 2)
        if time.fraction.size:
            tape.text.append_byte(ord("."))
            tape.text.append_slice(time.fraction, 0, time.fraction.size)
        if time.offset_minutes:
            minutes = max(time.offset_minutes, -time.offset_minutes)
            append_padded(tape.text, ord("-") if time.offset_minutes < 0 else ord("+"), minutes // 60, 2)
            append_padded(tape.text, ord(":"), minutes % 60, 2)
        elif time.has_offset:
            tape.text.append_byte(ord("Z"))
    tape.text.append_byte(ord('"'))
    return tape.nodes.append_node(NO_KEY, KIND_STRING | IS_VERBATIM, start, tape.text.size, 0, 0)


def convert_to_times(
    tape: Tape, nodes: IntArray, time_format: bytes, unit_digits: int64, is_date: cython.bint
) -> IntArray:
    """Convert each value to an RFC 3339 timestamp, or with `is_date` to its date part. Any other value gives missing.

    The first of these that matches is used: an ISO 8601 timestamp with an offset; `time_format`, unless it is empty;
    other ISO 8601 text; an epoch in `10 ** -unit_digits` seconds, unless `unit_digits` is negative. A time without an
    offset is not given one.
    """
    tape.check_nodes(nodes)
    parser, format_buffer = TimeParser(), ByteBuffer()
    format_buffer.append_bytes(time_format)
    externals, result = allocate_array(0), allocate_array(nodes.size)
    with cython.nogil:
        for row in range(nodes.size):
            node = nodes.data[row]
            load_time_text(parser, tape, node, externals)
            is_valid: cython.bint = parser.parse_iso()
            if format_buffer.size and not (is_valid and parser.has_offset):
                is_valid = parser.parse_format(format_buffer) or (is_valid and parser.parse_iso())
            if not is_valid and unit_digits >= 0:
                is_valid = parser.parse_epoch(unit_digits)
            if not (is_valid and (is_date or parser.has_time)):
                node = MISSING_NODE
            elif is_date or not parser.is_canonical:
                node = add_time_node(tape, parser, is_date)
            result.data[row] = node
    return result


def classify_times(tape: Tape, nodes: IntArray) -> IntArray:
    """Return IS_DATE, IS_LOCAL_TIME or IS_INSTANT with the flags of its precision for ISO 8601 text, or else 0."""
    tape.check_nodes(nodes)
    parser, externals, result = TimeParser(), allocate_array(0), allocate_array(nodes.size)
    max_seconds: int64 = 9_223_372_035
    with cython.nogil:
        for row in range(nodes.size):
            load_time_text(parser, tape, nodes.data[row], externals)
            flags: int64 = 0
            if parser.parse_iso():
                flags = IS_INSTANT if parser.has_offset else IS_LOCAL_TIME if parser.has_time else IS_DATE
                flags |= HAS_FRACTION * (parser.fraction.size > 0) | HAS_SUBMILLISECONDS * (parser.fraction.size > 3)
                flags |= HAS_SUBMICROSECONDS * (parser.fraction.size > 6)
                flags |= HAS_SUBNANOSECONDS * (parser.fraction.size > 9)
                flags |= 0 if -max_seconds <= parser.get_epoch_seconds() <= max_seconds else EXCEEDS_INT64_NANOSECONDS
            result.data[row] = flags
    return result


def convert_to_epochs(tape: Tape, nodes: IntArray, unit_digits: int64) -> IntArray:
    """Convert ISO 8601 text to an integer that counts from 1970, rounded down. Any other value gives missing.

    A date counts days. A timestamp counts `10 ** -unit_digits` seconds, and gives missing if that overflows 64 bits.
    """
    tape.check_nodes(nodes)
    if not 0 <= unit_digits <= 9:
        raise ValueError(f"unit_digits must be from 0 to 9, but is {unit_digits}")
    parser, externals, result = TimeParser(), allocate_array(0), allocate_array(nodes.size)
    max_seconds: int64 = 9_223_372_035
    for _ in range(9 - unit_digits):
        max_seconds *= 10
    with cython.nogil:
        for row in range(nodes.size):
            load_time_text(parser, tape, nodes.data[row], externals)
            result.data[row] = MISSING_NODE
            if not parser.parse_iso():
                continue
            value = parser.get_epoch_seconds()
            if -max_seconds <= value <= max_seconds or not parser.has_time:
                value = parser.scale_seconds(value, unit_digits) if parser.has_time else value // SECONDS_PER_DAY
                start = tape.text.size
                append_padded(tape.text, ord("-") if value < 0 else 0, max(value, -value), 1)
                result.data[row] = tape.nodes.append_node(
                    NO_KEY, KIND_NUMBER | IS_VERBATIM, start, tape.text.size, 0, 0
                )
    return result


def convert_to_serial_dates(tape: Tape, nodes: IntArray) -> IntArray:
    """Convert ISO 8601 text to a spreadsheet's date: the days since 1899-12-30, in UTC if the text has an offset.

    Any other value gives missing, and so does a date after 9999 or before 1900-03-01, on which spreadsheets disagree.
    """
    tape.check_nodes(nodes)
    parser, externals, result = TimeParser(), allocate_array(0), allocate_array(nodes.size)
    days_before_1970: int64 = 25_569
    with cython.nogil:
        for row in range(nodes.size):
            load_time_text(parser, tape, nodes.data[row], externals)
            result.data[row] = MISSING_NODE
            if not parser.parse_iso():
                continue
            seconds = parser.get_epoch_seconds() + days_before_1970 * SECONDS_PER_DAY
            if 61 <= seconds // SECONDS_PER_DAY <= 2_958_465:
                start = tape.text.size
                append_padded(tape.text, 0, seconds // SECONDS_PER_DAY, 1)
                microseconds = parser.scale_seconds(seconds % SECONDS_PER_DAY, 6)
                if microseconds:
                    # In 10 ** -12 days, rounded up so that a reader which truncates does not lose a second.
                    append_padded(tape.text, ord("."), (microseconds * 10_000 + 863) // 864, 12)
                result.data[row] = tape.nodes.append_node(
                    NO_KEY, KIND_NUMBER | IS_VERBATIM, start, tape.text.size, 0, 0
                )
    return result
