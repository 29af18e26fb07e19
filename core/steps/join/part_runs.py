"""Runs of consecutive parts of one group, as text that can be held until the group's other parts arrive."""

from collections.abc import Iterator, Sequence
from heapq import merge
from operator import attrgetter

import msgspec

from splitwright.core import kernel
from splitwright.core.data.containers import number_runs
from splitwright.core.data.locations import Locations, Trace
from splitwright.core.data.objects import get_field, replace_fields
from splitwright.core.engine.tracking import PARTS_KEY, PartInfo, decode_part_info
from splitwright.core.steps.join.layouts import Layout, get_parents, get_part_path, iter_layouts, replace_at_path
from splitwright.core.steps.join.reading import Parts, list_varying_names, select_outer_fields
from splitwright.core.steps.join.templates import (
    Template,
    convert_to_template,
    encode_label,
    encode_labels,
    get_labels,
    read_templates,
    render_member,
    replace_member,
)

PARTS_LABEL = encode_label(PARTS_KEY)


class PartRun(msgspec.Struct, gc=False):
    """Messages with consecutive indices that differ only in their parts and added fields. It refers to no tape.

    `{"a":0,"xs":1,"_parts":...}` and `{"a":0,"xs":2,"_parts":...}` have the template `{"a":0,"xs":null,"_parts":null}`
    and the values `1` and `2`.
    """

    row: int
    """The first message's row in its batch."""
    info: PartInfo
    """The `_parts` of the first message, or of an earlier one if this run was sliced from another."""
    info_text: bytes
    first_index: int
    template: Template
    """If the message itself is the part, this has only `_parts` and the added fields, unless `info.whole` is set."""
    values: list[bytes]
    key_labels: list[bytes]
    """The key of each part of an object. Empty for the other types."""
    added_values: dict[bytes, list[bytes]]
    origins: list[int]
    traces: Sequence[Trace] | None

    def iter_single_parts(self) -> Iterator["PartRun"]:
        for offset in range(len(self.values)):
            rows = slice(offset, offset + 1)
            yield PartRun(
                self.row,
                self.info,
                self.info_text,
                self.first_index + offset,
                self.template,
                self.values[rows],
                self.key_labels[rows],
                {label: texts[rows] for label, texts in self.added_values.items()},
                self.origins[rows],
                self.traces and self.traces[rows],
            )

    def get_own_fields(self) -> Template:
        """Return a copy of the template without `_parts` and the fields that the split added."""
        fields = self.template.copy()
        del fields[PARTS_LABEL]
        for name in self.info.added:
            fields.pop(encode_label(name), None)
        return fields

    def iter_messages(self) -> Iterator[bytes]:
        """Yield each message as it arrived, for a reject."""
        labels = encode_labels(get_part_path(self.info))
        for offset, (value, info_text) in enumerate(zip(self.values, self._iter_info_texts(), strict=True)):
            added = {label: texts[offset] for label, texts in self.added_values.items() if texts[offset]}
            message: Template = {**self.template, **added, PARTS_LABEL: info_text}
            text = render_member(replace_member(message, labels, value) if labels else message)
            if labels or self.info.whole:
                yield text
                continue
            if self.info.stacked:
                value = render_member(
                    {key: one for key, one in convert_to_template(value).items() if key != PARTS_LABEL}
                )
            yield text if value == b"{}" else b"%b,%b" % (value[:-1], text[1:])

    def _iter_info_texts(self) -> Iterator[bytes]:
        fields: Template = {}
        for offset in range(len(self.values)):
            if (index := self.first_index + offset) == self.info.index:
                yield self.info_text
                continue
            fields = fields or convert_to_template(self.info_text)
            fields[encode_label("index")] = b"%d" % index
            if self.key_labels:
                fields[encode_label("key")] = self.key_labels[offset].removesuffix(b":")
            yield render_member(fields)


def iter_part_runs(parts: Parts, locations: Locations) -> Iterator[PartRun]:
    """Yield the runs in input order. `locations` are those of the batch that `parts.rows` refers to."""
    layouts = iter_layouts(parts.infos.take(parts.run_starts.find_nonzero()), number_runs(parts.run_starts))
    runs = [_iter_layout_runs(parts.take(rows), locations, layout) for layout, rows in layouts]
    return iter(merge(*runs, key=attrgetter("row")))


def _iter_layout_runs(parts: Parts, locations: Locations, layout: Layout) -> Iterator[PartRun]:
    first_rows, path, varying_names = parts.run_starts.find_nonzero(), get_part_path(layout), list_varying_names(layout)
    templates = select_outer_fields(parts.messages.take(first_rows), layout)
    nulls = templates.fill_null()
    templates = replace_fields(templates, {name: (name, nulls) for name in (*varying_names, PARTS_KEY)})
    if path:
        templates = replace_at_path(get_parents(templates, path), path, nulls)
    values, key_labels = parts.values.get_texts(), []
    if layout.type == "object" and not layout.whole:
        keys = get_field(parts.infos, "key")
        key_labels = get_labels(keys.tape, kernel.convert_strings_to_keys(keys.tape, keys.nodes))
    added = {encode_label(name): get_field(parts.messages, name).get_texts() for name in varying_names}
    locations, starts = locations.take(parts.rows), first_rows.tolist()
    origins, traces = locations.origins.tolist(), locations.traces
    for row, start, stop, info_text, template in zip(
        parts.rows.take(first_rows),
        starts,
        [*starts[1:], len(values)],
        parts.infos.take(first_rows).get_texts(),
        read_templates(templates, path[:-1]),
        strict=True,
    ):
        info = decode_part_info(info_text)
        yield PartRun(
            row,
            info,
            info_text,
            info.index,
            template,
            values[start:stop],
            key_labels[start:stop],
            {label: texts[start:stop] for label, texts in added.items()} if added else {},
            origins[start:stop],
            traces and traces[start:stop],
        )
