"""Checking that a message can be joined."""

import msgspec

from splitwright.core.data.paths import KeyPath
from splitwright.core.data.scalars import describe_kind
from splitwright.core.engine.operator import Fault
from splitwright.core.engine.tracking import PartInfo, decode_part_info, parse_part_info
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_MISSING, KIND_STRING
from splitwright.core.steps.join.layouts import Layout, get_part_path


def validate_info(text: bytes) -> PartInfo | Fault:
    """Decode a message's `_parts`. `text` is empty if that field is missing."""
    if not text:
        return Fault("It has no _parts. Set parts to true in the messages step, and keep _parts until the join.")
    try:
        info = decode_part_info(text)
    except msgspec.DecodeError as error:
        return Fault(f"Its _parts is invalid: {error}.")
    if info.index >= info.count:
        return Fault(f"Its _parts is invalid: index={info.index} must be less than count={info.count}.")
    if info.whole and info.count > 1:
        return Fault(f"Its _parts is invalid: whole=true requires count=1, but count is {info.count}.")
    if info.type == "object" and not info.whole and not bytes(info.key).startswith(b'"'):
        return Fault('Its _parts is invalid: type="object" requires a key that is text.')
    return info


def get_valid_kinds(layout: Layout) -> int:
    """Return the kinds of value that a part may have."""
    if layout.whole or not (layout.type == "string" or layout.sublists):
        return KIND_ANY & ~KIND_MISSING
    return KIND_STRING if layout.type == "string" else KIND_ARRAY


def describe_invalid_part(layout: Layout, kind: int) -> Fault:
    if kind == KIND_MISSING:
        return Fault(f"It has no {KeyPath(get_part_path(layout))}.")
    expected = 'type="string" in _parts requires text' if layout.type == "string" else "sublists requires a list"
    return Fault(f"The part is {describe_kind(kind)}, but {expected}.")


def count_levels(info: PartInfo) -> int:
    """Return the number of groups that a message with `info` is a part of."""
    level, count = info, 1
    while level.path and level.outer:
        level, count = level.outer, count + 1
    earlier = parse_part_info(info.stacked[1]) if level.path and info.stacked else None
    return count + count_levels(earlier) if earlier else count
