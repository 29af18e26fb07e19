"""Templates: JSON objects that are held as the text of each member, so that they can outlive a tape and share text."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.member_texts import get_member_texts
from splitwright.core.data.objects import get_field, replace_field
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import KIND_OBJECT

Template: TypeAlias = "dict[bytes, Member]"
"""`{"a":1,"b":{"c":2}}` is `{b'"a":': b"1", b'"b":': {b'"c":': b"2"}}`. A key in that form is called a label."""
Member: TypeAlias = "bytes | Template"
"""A value's compact JSON, or a template for an object on the path that was split."""


@lru_cache(maxsize=4096)
def encode_label(name: str) -> bytes:
    return json.dumps(name, ensure_ascii=False).encode(errors="backslashreplace") + b":"


@lru_cache(maxsize=256)
def encode_labels(names: tuple[str, ...]) -> tuple[bytes, ...]:
    return tuple(map(encode_label, names))


def get_labels(tape: Tape, keys: IntArray) -> list[bytes]:
    """Return the label of each key id. That of NO_KEY is empty."""
    key_list = keys.tolist()
    labels = {key: encode_label(tape.keys.get_name(key)) if key else b"" for key in {*key_list}}
    return [*map(labels.__getitem__, key_list)]


def read_templates(objects: Column, path: Sequence[str] = ()) -> list[Template]:
    """Convert objects that are in memory. An object at `path`, or at a prefix of it, becomes a nested template."""
    nested: dict[int, Template] = {}
    if path:
        fields = get_field(objects, path[0])
        rows = fields.find_rows(KIND_OBJECT)
        nested = dict(zip(rows, read_templates(fields.take(rows), path[1:]), strict=True))
        objects = replace_field(objects, path[0], fields.replace_where(fields.match(KIND_OBJECT), fields.fill_null()))
    templates: list[Template] = get_member_texts(objects)
    for row, template in nested.items():
        templates[row][encode_label(path[0])] = template
    return templates


def convert_to_template(member: Member) -> Template:
    """A value that is not an object gives an empty template."""
    return read_templates(Column.from_json([member]))[0] if isinstance(member, bytes) else member


def render_member(member: Member) -> bytes:
    return member if isinstance(member, bytes) else kernel.join_members(member)


def measure_template(template: Template, labels: Sequence[bytes]) -> int:
    """Return the size in bytes of the texts of a template whose nested templates are at the path `labels`."""
    size = sum(map(len, template.values()))
    if labels and isinstance(nested := template.get(labels[0]), dict):
        return size + measure_template(nested, labels[1:])
    return size


def replace_member(template: Template, labels: Sequence[bytes], value: Member) -> Template:
    """Return a copy with `value` at a path that exists."""
    if len(labels) > 1:
        value = replace_member(convert_to_template(template[labels[0]]), labels[1:], value)
    return {**template, labels[0]: value}


def share_members(template: Template, earlier: Template) -> int:
    """Make `template` refer to the texts of `earlier` where they are equal. Return the size in bytes of the rest."""
    size = 0
    for label, member in template.items():
        other = earlier.get(label)
        if isinstance(member, dict):
            size += share_members(member, other if isinstance(other, dict) else {})
        elif member == other:
            template[label] = other
        else:
            size += len(member)
    return size
