import pytest

from splitwright.core.data.paths import parse_path
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tree import build_tree
from splitwright.core.editor.tree_search import find_node
from splitwright.core.schema.example_generator import generate_example_record
from splitwright.core.schema.loading import load_schema
from splitwright.core.schema.validation import RecordValidator
from support.schemas import (
    RECURSIVE_SCHEMA,
    STRING,
    create_array_schema,
    create_object_schema,
)


def test_an_example_record_is_valid(tmp_path):
    schema = create_object_schema(
        state={"enum": ["open", "paid"]},
        at={"type": "string", "format": "date"},
        code={"type": "string", "minLength": 10, "maxLength": 10},
        point={"type": "array", "prefixItems": [{"type": "boolean"}, {"type": "null"}], "items": False},
        stock={"additionalProperties": {"type": "integer", "exclusiveMinimum": 10, "maximum": 11}},
        pay={"oneOf": [{"type": "null"}, create_object_schema(card=STRING) | {"additionalProperties": False}, STRING]},
        lines=create_array_schema(
            create_object_schema(sku=STRING, price={"type": "number", "multipleOf": 0.05, "minimum": 1})
        ),
    )
    example = generate_example_record(load_schema(schema))
    assert example == (
        b'{"state":"open","at":"2026-01-01","code":"code 1xxxx","point":[true,null],'
        b'"stock":{"stock-1":11,"stock-2":11},'
        b'"pay":{"card":"card 1"},"lines":[{"sku":"sku 1","price":1.00},{"sku":"sku 2","price":1.05}]}'
    )
    assert RecordValidator(schema, tmp_path).find_problem(example) is None


@pytest.mark.parametrize(
    ("schema", "path"),
    [
        (RECURSIVE_SCHEMA, "parts[].parts"),
        (RECURSIVE_SCHEMA, "parts." * 20 + "tags"),
        (
            {
                "oneOf": [
                    create_object_schema(a=create_array_schema(STRING)),
                    create_object_schema(b=create_object_schema(c=create_array_schema(STRING))),
                ]
            },
            "b.c",
        ),
        (
            create_object_schema(by={"additionalProperties": create_object_schema(a=create_array_schema(STRING))}),
            "by.anything.a",
        ),
        (
            create_object_schema(body=STRING | {"contentSchema": create_object_schema(a=create_array_schema(STRING))}),
            "body.a",
        ),
        (
            create_object_schema(a=create_array_schema(STRING), b={"$ref": "#"}, c={"$ref": "#"})
            | {"required": ["b", "c"]},
            "b.a",
        ),
    ],
)
def test_an_example_record_has_items_at_the_path(schema, path):
    example = generate_example_record(load_schema(schema), parse_path(path))
    assert find_node(build_tree(Sample([example])), parse_path(path)).count >= 2
    assert len(example) < 50_000
