"""The reference model of dates and timestamps, which is built on `datetime` and `decimal`."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import ROUND_FLOOR, Decimal, InvalidOperation, localcontext

UNIX_EPOCH = datetime(1970, 1, 1)
_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?"
_ISO = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)(?:(?P<separator>[Tt ])(?P<time>(?:[01]\d|2[0-3]):[0-5]\d)"
    r"(?::(?P<second>[0-5]\d|60)(?:\.(?P<fraction>\d+))?)?"
    r"(?P<offset>[Zz]|(?P<hours>[-+](?:[01]\d|2[0-3]))(?:(?P<colon>:)?(?P<minutes>[0-5]\d))?)?)?",
    re.ASCII,
)


def convert_time(text, is_date, time_format=None, unit_digits=None):
    """Convert the text of a string or a number, or return None."""
    iso = _ISO.fullmatch(text)
    try:
        iso and datetime.fromisoformat(iso["date"])
    except ValueError:
        iso = None
    result = None
    if time_format and not (iso and iso["offset"]):
        with suppress(ValueError):
            parsed = datetime.strptime(text, time_format)
            result = _normalize(_ISO.fullmatch(parsed.isoformat()))
    if result is None and iso:
        is_canonical = iso["separator"] != " " and iso["second"] and (iso["colon"] or not iso["hours"])
        result = text if is_canonical or not iso["time"] else _normalize(iso)
    if result is None and unit_digits is not None and re.fullmatch(_NUMBER, text):
        result = _convert_epoch(text, unit_digits)
    return result and (result[:10] if is_date else result if result[10:] else None)


def _normalize(iso):
    offset = f"{iso['hours']}:{iso['minutes'] or '00'}" if iso["hours"] else "Z" if iso["offset"] else ""
    fraction = f".{iso['fraction'] or ''}".rstrip("0").rstrip(".")
    return f"{iso['date']}T{iso['time']}:{iso['second'] or '00'}{fraction}{'Z' if offset[1:] == '00:00' else offset}"


def _convert_epoch(text, unit_digits):
    if not re.split("[eE]", text)[0].strip("-0."):
        text = "0"
    with suppress(OverflowError, InvalidOperation), localcontext(prec=len(text) + 50):
        if -31 <= Decimal(text).adjusted() - unit_digits < 12:
            seconds = Decimal(text).scaleb(-unit_digits)
            whole_seconds = seconds.to_integral_value(ROUND_FLOOR)
            fraction = f"{seconds - whole_seconds:f}".strip("0").rstrip(".")
            return f"{(UNIX_EPOCH + timedelta(seconds=int(whole_seconds))).isoformat()}{fraction}Z"
    return None
