import pytest

from splitwright.core.editor.tree import build_tree
from splitwright.core.editor.tree_search import look_up_path, search_tree
from splitwright.core.schema.loading import load_schema
from support.schemas import (
    RECURSIVE_SCHEMA,
    STRING,
    create_array_schema,
    create_object_schema,
    get_splittable_paths,
)


@pytest.mark.parametrize(
    ("schema", "description"),
    [
        (create_array_schema(create_object_schema(a=STRING)), "records"),
        ({"type": ["array", "null"], "items": {"enum": ["x"]}}, "plain values"),
        ({"items": {"properties": {"a": STRING}}}, "records"),
        ({"type": "array"}, "list"),
        ({"oneOf": [{"type": "null"}, create_array_schema(STRING)]}, "plain values"),
        ({"allOf": [{"type": "array"}, {"items": create_object_schema(a=STRING)}]}, "records"),
        ({"if": STRING, "else": create_array_schema(STRING)}, "plain values"),
        ({"type": "array", "items": [STRING, create_object_schema(a=STRING)]}, "records"),
        ({"type": "array", "prefixItems": [STRING], "items": False}, "plain values"),
        ({"type": "object", "anyOf": [{"additionalProperties": create_object_schema(a=STRING)}]}, "map of records"),
        ({"patternProperties": {"^x": create_array_schema(STRING)}}, "map of lists"),
        (STRING | {"contentSchema": create_array_schema(STRING)}, "plain values, in JSON text"),
    ],
)
def test_container_types_are_inferred_from_keywords(schema, description):
    assert get_splittable_paths(create_object_schema(x=schema)) == {"x": description} | (
        {"x.*": "plain values"} if description == "map of lists" else {}
    )


def test_properties_of_all_branches_are_merged():
    cell = {
        "oneOf": [
            create_object_schema(source=create_array_schema(STRING)),
            create_object_schema(outputs=create_array_schema(create_object_schema())),
        ]
    }
    assert [*get_splittable_paths(create_object_schema(cells=create_array_schema(cell)))] == [
        "cells",
        "cells[].source",
        "cells[].outputs",
    ]


def test_descriptions_and_examples_are_exposed(openapi_file):
    tree = build_tree(schema=load_schema(create_object_schema(a={"description": " <b>A</b> ", "examples": ["x"]})))
    assert (tree.get_child("a").description, tree.get_child("a").example) == ("<b>A</b>", '"x"')
    assert (
        build_tree(schema=load_schema(f"{openapi_file}#/components/schemas/Order")).get_child("200").example == "19.90"
    )


def test_a_recursive_schema_expands_lazily_and_lists_each_definition_once():
    assert get_splittable_paths(RECURSIVE_SCHEMA) == {
        "parts": "records",
        "parts[].tags": "plain values",
        "parts[].parts": "records · same fields as parts",
    }
    tree = build_tree(schema=load_schema(RECURSIVE_SCHEMA))
    assert look_up_path(tree, "parts." * 30 + "tags").node.kind == "plain values"
    assert [str(node.path) for node in search_tree(tree, "TAG")] == ["parts[].tags"]


def test_mutually_recursive_definitions_give_a_bounded_path_count():
    names = [f"t{number}" for number in range(30)]
    definitions = {
        name: create_object_schema(**{other: create_array_schema({"$ref": f"#/$defs/{other}"}) for other in names})
        for name in names
    }
    assert 900 <= len(get_splittable_paths({"$ref": "#/$defs/t0", "$defs": definitions})) < 20_000
