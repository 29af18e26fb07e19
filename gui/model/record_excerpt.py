"""Formats the source record of an output. It imports no Qt, because it also runs in child processes."""

from pathlib import Path
from typing import NamedTuple

from splitwright.core.config import Config
from splitwright.core.editor.tracing import trace_output
from splitwright.core.editor.xml_text import find_element_lines, format_xml_lines
from splitwright.gui.model.snapshots import excerpt_lines, format_json_lines

_CONTEXT_LINES = 150


class RecordExcerpt(NamedTuple):
    """Formatted lines of a source record, and the range of them that produced an output."""

    path: str
    lines: list[str]
    highlighted_lines: range
    syntax: str


def get_record_excerpt(
    config: Config, data: Path | bytes, position: int, *, complete: bool, is_xml: bool
) -> RecordExcerpt | None:
    """Return the lines around the source of the output at `position`, or None if `data` has no such output."""
    origin = trace_output(config, data, position)
    if origin is None:
        return None
    xml_lines, item_lines = format_xml_lines(origin.record) if is_xml else [], origin.lines
    if xml_lines:
        first, last = (find_element_lines(xml_lines, address) for address in origin.addresses)
        item_lines = range(first.start, last.stop)
    start = max(item_lines.start - _CONTEXT_LINES, 0)
    shown = range(start, item_lines.start + 2 * _CONTEXT_LINES)
    if xml_lines:
        lines = excerpt_lines([line.text.encode(errors="replace") for line in xml_lines], shown)
    else:
        lines = format_json_lines(origin.record, shown)
    shift = start - 1 if start else 0  # The first line is the marker for the omitted lines.
    path = f"{origin.path}, and possibly later items" if origin.may_be_incomplete and not complete else origin.path
    highlighted_lines = range(item_lines.start - shift, min(item_lines.stop - shift, len(lines)))
    return RecordExcerpt(path, lines, highlighted_lines, "xml" if xml_lines else "json")
