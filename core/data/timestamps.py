"""Comparing ISO 8601 timestamps as instants."""

import re

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.kernel.constants import IS_INSTANT

Instant = tuple[int, str]
"""Whole seconds since 1970 in UTC, and the fraction's digits without trailing zeros. Instants sort in time order."""

_FRACTION = re.compile(r"\.(\d*[1-9])")


def read_instants(values: Column) -> list[Instant | None]:
    """Return the exact instant of each timestamp that has a UTC offset, and None for any other value."""
    timestamps = values.keep_where(kernel.classify_times(values.tape, values.nodes) & IS_INSTANT)
    seconds = Column(timestamps.tape, kernel.convert_to_epochs(timestamps.tape, timestamps.nodes, 0))
    return [
        (int(count), "".join(_FRACTION.findall(text))) if text else None
        for count, text in zip(seconds.get_texts(), timestamps.get_strings(), strict=True)
    ]
