"""Parsing a date or a timestamp from ISO 8601 text, from a `strptime` format or from an epoch number.

The calendar is the proleptic Gregorian one, from year 1 to 9999. A day number counts from 0001-01-01, so it is never
negative, and C's division gives the same result as Python's.
"""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.buffers import ByteBuffer, create_output_buffer
    from splitwright.core.kernel.constants import SECONDS_PER_DAY, UNIX_EPOCH_DAY
    from splitwright.core.kernel.numbers import read_digits
    from splitwright.core.kernel.tokens import scan_number

CALENDAR_NAMES = b"".join(
    [
        name.ljust(10)
        for name in (
            b"january february march april may june july august september october november december"
            b" monday tuesday wednesday thursday friday saturday sunday am pm"
        ).split()
    ]
)
"""Each name takes 10 bytes."""


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def get_month_start(year: int64, month: int64) -> int64:
    """Return the day number of the first day of `month`."""
    # In a year that starts in March, the leap day is last, and each 5 months have 153 days.
    years: int64 = year - (month <= 2)
    return years * 365 + years // 4 - years // 100 + years // 400 + (153 * ((month + 9) % 12) + 2) // 5 - 306


@cython.final
@cython.cclass
class TimeParser:
    """Each `parse_` method reads all of `text`, sets the fields, and returns whether the text is valid."""

    text: ByteBuffer
    """The caller fills it, and adds a NUL byte after `size`."""
    position: int64
    names: ByteBuffer
    is_valid: cython.bint

    year: int64
    month: int64
    day: int64
    hour: int64
    minute: int64
    second: int64
    fraction: ByteBuffer
    """The digits of the fraction of a second, without trailing zeros."""
    offset_minutes: int64
    has_time: cython.bint
    has_offset: cython.bint
    is_canonical: cython.bint
    """The text is an RFC 3339 timestamp, or is one but for its missing offset."""

    def __init__(self) -> None:
        self.text, self.fraction, self.names = create_output_buffer(64), create_output_buffer(16), ByteBuffer()
        self.names.append_bytes(CALENDAR_NAMES)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def parse_iso(self) -> cython.bint:
        """A date, optionally with a time. The seconds, the offset and the offset's colon may be omitted."""
        self.reset()
        self.year = self.read_integer(4, 4, 9999)
        self.expect(ord("-"))
        if not self.is_valid:
            return False
        self.month = self.read_integer(2, 2, 12)
        self.expect(ord("-"))
        self.day = self.read_integer(2, 2, 31)
        self.is_canonical = self.accept(ord("T")) or self.accept(ord("t"))
        self.has_time = self.is_canonical or self.accept(ord(" "))
        if self.has_time:
            self.hour = self.read_integer(2, 2, 23)
            self.expect(ord(":"))
            self.minute = self.read_integer(2, 2, 59)
            if self.accept(ord(":")):
                self.second = self.read_integer(2, 2, 60)
                if self.accept(ord(".")):
                    self.read_fraction()
            else:
                self.is_canonical = False
            if self.position < self.text.size:
                self.read_offset()
        return self.finish()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def parse_format(self, time_format: ByteBuffer) -> cython.bint:
        """As `strptime` in the C locale, with the directives `YymdjHIpMSfzZbBaA%`. Any other matches no text."""
        self.reset()
        self.has_time = True
        day_of_year: int64 = -1
        clock_hour: int64 = -1
        afternoon_hours: int64 = 0
        index: int64 = 0
        while index < time_format.size and self.is_valid:
            byte: int64 = time_format.data[index]
            index += 1
            if byte == ord(" "):
                self.is_valid = self.position > 0 and self.text.data[self.position - 1] == ord(" ")
                while self.accept(ord(" ")):
                    self.is_valid = True
                continue
            if byte != ord("%") or index == time_format.size:
                self.expect(byte)
                continue
            byte = time_format.data[index]
            index += 1
            if byte == ord("Y"):
                self.year = self.read_integer(4, 4, 9999)
            elif byte == ord("y"):
                self.year = 1969 + (self.read_integer(2, 2, 99) + 31) % 100
            elif byte == ord("m"):
                self.month = self.read_integer(1, 2, 12)
            elif byte == ord("b") or byte == ord("B"):
                self.month = self.read_name(0, 12) + 1
            elif byte == ord("d"):
                self.accept(ord(" "))
                self.day = self.read_integer(1, 2, 31)
            elif byte == ord("j"):
                day_of_year = self.read_integer(1, 3, 366)
            elif byte == ord("a") or byte == ord("A"):
                self.read_name(12, 7)
            elif byte == ord("H"):
                self.hour = self.read_integer(1, 2, 23)
            elif byte == ord("I"):
                clock_hour = self.read_integer(1, 2, 12)
            elif byte == ord("p"):
                afternoon_hours = 12 * self.read_name(19, 2)
            elif byte == ord("M"):
                self.minute = self.read_integer(1, 2, 59)
            elif byte == ord("S"):
                self.second = self.read_integer(1, 2, 60)
            elif byte == ord("f"):
                self.read_fraction()
            elif byte == ord("z"):
                self.read_offset()
            elif byte == ord("Z"):
                self.read_utc_name()
            else:
                self.expect(byte if byte == ord("%") else -1)
        if clock_hour >= 0:
            self.hour = clock_hour % 12 + afternoon_hours
        if day_of_year >= 0 and self.year:
            year = self.year
            self.set_day_number(get_month_start(year, 1) + day_of_year - 1)
            self.is_valid = self.is_valid and self.year == year
        self.is_canonical = False
        return clock_hour != 0 and self.finish()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def parse_epoch(self, unit_digits: int64) -> cython.bint:
        """A JSON number of `10 ** -unit_digits` seconds since 1970 in UTC. Every digit of it is kept."""
        self.reset()
        text = self.text.data
        if not self.text.size or scan_number(text, 0) != self.text.size:
            return False
        number = read_digits(text, 0, self.text.size)
        integer_digit_count: int64 = number.exponent - unit_digits if number.sign else 0
        if not -30 <= integer_digit_count <= 12:
            return False
        seconds: int64 = 0
        for _ in range(-integer_digit_count):
            self.fraction.append_byte(ord("0"))
        for offset in range(number.start, number.end):
            if text[offset] == ord("."):
                continue
            if integer_digit_count > 0:
                seconds = seconds * 10 + (text[offset] & 15)
                integer_digit_count -= 1
            else:
                self.fraction.append_byte(text[offset])
        for _ in range(integer_digit_count):
            seconds *= 10
        if number.sign < 0 and self.fraction.size:
            # -1.25 is -2 + 0.75.
            seconds += 1
            digits, digit_count = self.fraction.data, self.fraction.size
            for offset in range(digit_count):
                digits[offset] = ord("9") - (digits[offset] & 15) + (offset == digit_count - 1)
        epoch_day: int64 = UNIX_EPOCH_DAY
        seconds = number.sign * seconds + epoch_day * SECONDS_PER_DAY
        self.set_day_number(seconds // SECONDS_PER_DAY if seconds >= 0 else -1)
        self.hour, self.minute, self.second = seconds // 3600 % 24, seconds // 60 % 60, seconds % 60
        self.has_time = self.has_offset = True
        return self.is_valid

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_epoch_seconds(self) -> int64:
        """Return the whole seconds since 1970: in UTC, or without an offset, in local time."""
        days = get_month_start(self.year, self.month) + self.day - 1 - UNIX_EPOCH_DAY
        return ((days * 24 + self.hour) * 60 + self.minute - self.offset_minutes) * 60 + self.second

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scale_seconds(self, value: int64, digit_count: int64) -> int64:
        """Return `value` in seconds plus the fraction, in units of `10 ** -digit_count` seconds, rounded down."""
        for index in range(digit_count):
            value = value * 10 + (self.fraction.data[index] & 15 if index < self.fraction.size else 0)
        return value

    # The parts of a timestamp. A mismatch clears `is_valid`, and `position` never passes the NUL byte.

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def reset(self) -> cython.int:
        self.position = self.hour = self.minute = self.second = self.offset_minutes = self.fraction.size = 0
        self.year, self.month, self.day = 0, 1, 1
        self.is_valid, self.has_time, self.has_offset, self.is_canonical = True, False, False, False
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(self) -> cython.bint:
        if not (self.is_valid and self.position == self.text.size and self.year and self.month and self.day):
            return False
        if self.day <= 28:
            return True
        next_month_start = get_month_start(self.year + self.month // 12, self.month % 12 + 1)
        return self.day <= next_month_start - get_month_start(self.year, self.month)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def set_day_number(self, day_number: int64) -> cython.int:
        if not 0 <= day_number < get_month_start(10000, 1):
            self.is_valid = False
            return 0
        # 400 years have 146,097 days. Each estimate is exact or one too low.
        self.year = day_number * 400 // 146097 + 1
        self.year += day_number >= get_month_start(self.year + 1, 1)
        self.month = (day_number - get_month_start(self.year, 1)) // 32 + 1
        self.month += self.month < 12 and day_number >= get_month_start(self.year, self.month + 1)
        self.day = day_number - get_month_start(self.year, self.month) + 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def accept(self, byte: int64) -> cython.bint:
        is_next: cython.bint = self.position < self.text.size and self.text.data[self.position] == byte
        self.position += is_next
        return is_next

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def expect(self, byte: int64) -> cython.int:
        self.is_valid = self.accept(byte) and self.is_valid
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def read_integer(self, min_digits: int64, max_digits: int64, max_value: int64) -> int64:
        """Read as many digits as the limits allow."""
        text, start, end = self.text.data, self.position, self.position
        value: int64 = 0
        while end - start < max_digits and ord("0") <= text[end] <= ord("9"):
            if value * 10 + (text[end] & 15) > max_value:
                break
            value = value * 10 + (text[end] & 15)
            end += 1
        self.position, self.is_valid = end, self.is_valid and end - start >= min_digits
        return value

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def read_fraction(self) -> cython.int:
        start = end = self.position
        while ord("0") <= self.text.data[self.position] <= ord("9"):
            self.position += 1
            end = end if self.text.data[self.position - 1] == ord("0") else self.position
        self.is_valid = self.is_valid and self.position > start
        self.fraction.size = 0
        return self.fraction.append_slice(self.text, start, end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read_offset(self) -> cython.int:
        """Read `Z`, `+01:00`, `+0100` or `+01`."""
        self.has_offset = True
        if self.accept(ord("Z")) or self.accept(ord("z")):
            return 0
        is_negative: cython.bint = self.accept(ord("-"))
        if not is_negative:
            self.expect(ord("+"))
        minutes = 60 * self.read_integer(2, 2, 23)
        has_colon: cython.bint = self.accept(ord(":"))
        if has_colon or ord("0") <= self.text.data[self.position] <= ord("9"):
            minutes += self.read_integer(2, 2, 59)
        self.is_canonical = self.is_canonical and has_colon
        self.offset_minutes = -minutes if is_negative else minutes
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read_utc_name(self) -> cython.int:
        """Read `UTC` or `GMT`. The abbreviation of any other time zone is ambiguous."""
        self.has_offset = True
        is_utc: cython.bint = self.accept(ord("U"))
        if not is_utc:
            self.expect(ord("G"))
            self.expect(ord("M"))
        self.expect(ord("T"))
        return self.expect(ord("C")) if is_utc else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read_name(self, first_index: int64, count: int64) -> int64:
        """Read one of `count` calendar names or its first three letters, in any case. Return its index among them."""
        text, names = self.text.data, self.names.data
        for index in range(count):
            start: int64 = 10 * (first_index + index)
            length: int64 = 0
            while names[start + length] != ord(" ") and text[self.position + length] | 0x20 == names[start + length]:
                length += 1
            if length >= 3 or names[start + length] == ord(" "):
                self.position += length if names[start + length] == ord(" ") else 3
                return index
        self.is_valid = False
        return 0
