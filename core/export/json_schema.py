"""Exports a JSON Schema that every output of a config satisfies."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from splitwright.core.config import Config
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.scalars import escape_lone_surrogates
from splitwright.core.engine.report import Reject
from splitwright.core.export.declarations import (
    Declaration,
    check_output_count,
    declare_output,
    review_sample_run,
)
from splitwright.core.export.portable import Export
from splitwright.core.export.shapes import Shape
from splitwright.core.readers import InputFormat, Source
from splitwright.core.runtime.run import Run
from splitwright.core.runtime.tasks import Job, get_file_names

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_FORMATS = {"timestamp": "date-time", "date": "date"}
"""`date-time` requires a UTC offset, so a local timestamp has no format."""


class _GroupingEncoder:
    is_tabular = False

    def encode(self, batch: RecordBatch, column_ranks: Mapping[str, object]) -> Iterator[tuple[str, Column]]:
        if batch.output_names:
            yield from ((name, batch.values.take(rows)) for name, rows in batch.output_names.group_rows())
        elif batch:
            yield "", batch.values


def export_json_schema(config: Config, sample: Sequence[Source], input_format: InputFormat | None) -> Export:
    """Named outputs each get a schema in `$defs`, and the root accepts any of them."""
    shapes = defaultdict(Shape, {name: Shape() for name in config.named_outputs or ()})
    run = Run(Job(config, get_file_names(sample), input_format), _GroupingEncoder())
    for result in run.process_sources(sample):
        if not isinstance(result, Reject):
            shapes[result[0]].add(result[1])
            check_output_count(len(shapes))
    default_type = "array" if config.outputs_batches else "object"
    schemas = {
        name: _describe_records(shape, declare_output(config, name), default_type)
        for name, shape in (shapes or {"": Shape()}).items()
    }
    if config.named_outputs is None or not shapes:
        root = schemas[""]
    else:
        pointers = (quote(name.replace("~", "~0").replace("/", "~1"), errors="surrogatepass") for name in schemas)
        root = {"anyOf": [{"$ref": f"#/$defs/{pointer}"} for pointer in pointers], "$defs": schemas}
    header = {"$schema": _DIALECT, "title": config.name, "description": config.description}
    text = json.dumps({key: value for key, value in header.items() if value} | root, indent=2, ensure_ascii=False)
    return Export(escape_lone_surrogates(text) + "\n", review_sample_run(config, sample, run.build_report()))


def _describe_records(shape: Shape, declaration: Declaration, default_type: str = "object") -> dict[str, Any]:
    """`declaration` applies to each object in `shape`, also inside batches. `default_type` is for an empty sample."""
    types = shape.types or ({default_type} if declaration.fields else set())
    schema = _describe_types(types)
    if "object" in types:
        schema |= _describe_object(shape, declaration)
    if "array" in types:
        schema["items"] = _describe_records(shape.items or Shape(), declaration)
    return schema


def _describe_value(shape: Shape, declaration: Declaration | None) -> dict[str, Any]:
    """`declaration` is None for a value that only the sample shows."""
    types = declaration.add_default_type(shape.types) if declaration else shape.types
    if declaration and declaration.type:
        types.add("string" if declaration.type == "text" else declaration.type)
    if declaration and declaration.is_nullable:
        types.add("null")
    declaration = declaration or Declaration()
    schema = _describe_types(types)
    if "object" in types:
        schema |= _describe_object(shape, declaration)
    if "array" in types and (items := _describe_records(shape.items or Shape(), declaration.items or Declaration())):
        schema["items"] = items
    return schema


def _describe_types(types: set[str]) -> dict[str, Any]:
    """If the sample has only null, or no value at all, any type is allowed."""
    names = sorted(types - {"integer"} if "number" in types else types, key=lambda name: (name == "null", name))
    return {"type": names if names[1:] else names[0]} if types - {"null"} else {}


def _describe_object(shape: Shape, declaration: Declaration) -> dict[str, Any]:
    if shape.entry and not declaration.fields:
        return {"additionalProperties": _describe_value(shape.entry, None)}
    names = {**declaration.fields, **shape.fields} if declaration.is_closed else {**shape.fields, **declaration.fields}
    schema: dict[str, Any] = {}
    for name in names:
        field = shape.fields.get(name, Shape())
        schema.setdefault("properties", {})[name] = field_schema = _describe_value(field, declaration.fields.get(name))
        if (time_type := declaration.get_time_type(name, field.time_types)) in _FORMATS:
            field_schema["format"] = _FORMATS[time_type]
    if required := [name for name in names if _is_required(name, shape, declaration)]:
        schema["required"] = required
    return schema | {"additionalProperties": False} if declaration.is_closed else schema


def _is_required(name: str, shape: Shape, declaration: Declaration) -> bool:
    is_always_present = shape.entry or shape.fields.get(name, Shape()).value_count >= shape.object_count
    return bool(is_always_present) and (name not in declaration.fields or declaration.fields[name].is_required)
