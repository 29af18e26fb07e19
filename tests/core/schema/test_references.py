import json

import pytest

from splitwright.core.editor.tree import build_tree
from splitwright.core.schema.documents import SchemaError
from splitwright.core.schema.loading import load_schema
from splitwright.core.schema.references import parse_file_uri
from splitwright.core.schema.validation import RecordValidator
from support.schemas import (
    STRING,
    create_array_schema,
    create_object_schema,
    get_splittable_paths,
)


@pytest.mark.parametrize(
    "uri",
    [
        r"C:\my schemas\a.json",
        "C:/my schemas/a.json",
        "/C:/my%20schemas/a.json",
        "file:///C:/my%20schemas/a.json",
        "file://C:/my%20schemas/a.json",
        "file:/C:/my%20schemas/a.json",
        "file://localhost/C:/my%20schemas/a.json",
    ],
)
def test_a_drive_letter_is_not_a_uri_scheme(uri):
    assert parse_file_uri(uri) == ("C:/my schemas/a.json", True)


@pytest.mark.parametrize(
    "uri",
    [r"\\host\a\b", "//host/a/b", "file://host/a/b", "file:////host/a/b", "/%2Fhost/a/b", "/%3F%3F/UNC/a", "urn:a"],
)
def test_a_unc_path_is_not_local(uri):
    assert parse_file_uri(uri)[1] is False


@pytest.mark.parametrize("format_path", [str, lambda file: file.as_posix(), lambda file: file.as_uri()])
@pytest.mark.parametrize("identifier", [{}, {"$id": "https://example.com/order"}])
def test_absolute_references_and_schema_paths(write, tmp_path, format_path, identifier):
    write("my types/text.json", {"type": "string"})
    target = write("my types/é.json", {"$defs": {"a": {"$ref": "text.json"}}})
    main = write("far/away/order.json", identifier | {"properties": {"a": {"$ref": f"{format_path(target)}#/$defs/a"}}})
    for schema in (str(main), main.as_posix()):
        assert RecordValidator(schema, tmp_path / "elsewhere").find_problem(b'{"a":1}') == "a: 1 is not text."


def test_a_missing_file_on_a_drive_is_reported_as_missing(tmp_path):
    (problem,) = load_schema({"$ref": r"C:\gone\a.json"}, tmp_path).problems
    assert problem.endswith("There is no file C:/gone/a.json.")


DRAFT_4 = "http://json-schema.org/draft-04/schema#"
EMBEDDED = {"$id": "urn:a", "allOf": [{"$ref": "#/$defs/value"}], "$defs": {"value": STRING}}


@pytest.mark.parametrize(
    ("reference", "definitions"),
    [
        pytest.param("#a", {"a": {"id": "#a"} | STRING}, id="draft 4 anchor"),
        pytest.param("#a", {"enum": {"$anchor": "a"} | STRING}, id="definition named like a keyword"),
        pytest.param("#a", {"a": {"$anchor": "a"} | STRING, "b": {"const": {"$anchor": "a"}}}, id="anchor in data"),
        pytest.param("urn:a", {"a": EMBEDDED, "value": False}, id="pointer relative to an $id"),
        pytest.param("#/$defs/a/allOf/0", {"a": EMBEDDED, "value": False}, id="pointer that passes an $id"),
        pytest.param("#/$defs/a", {"a": EMBEDDED, "b": EMBEDDED.copy()}, id="duplicate $id"),
        pytest.param("#/$defs/a", {"a": {"$id": "urn:a", "$ref": "#/$defs/b"}, "b": STRING}, id="pointer from root"),
        pytest.param("#/$defs/a", {"a": STRING, "b": {"$id": "https://example.com/root"}}, id="root $id repeated"),
        pytest.param("#/$defs/a", {"a": STRING | {"$id": "http://["}}, id="malformed $id"),
        pytest.param("b/c", {"b": {"$id": "b/", "$defs": {"c": {"$id": "c"} | STRING}}}, id="nested relative $id"),
        pytest.param("urn:a", {"a": {"$schema": DRAFT_4, "id": "urn:a", "items": True} | STRING}, id="other draft"),
    ],
)
def test_identifiers_and_anchors_are_resolved(tmp_path, reference, definitions):
    schema = {"$id": "https://example.com/root", "$ref": reference, "$defs": definitions}
    validator = RecordValidator(schema, tmp_path)
    assert validator.find_problem(b'"a"') is None
    assert validator.find_problem(b"1") is not None


@pytest.mark.parametrize("fragment", ["/allOf/first", "/allOf/9", "/minimum/a", "missing", "a/b"])
def test_an_invalid_fragment_is_reported(fragment):
    (problem,) = load_schema({"minimum": 1, "allOf": [{"$ref": f"#{fragment}"}]}).problems
    assert f"has nothing at #{fragment}." in problem


@pytest.mark.parametrize(
    ("anchor", "reference"),
    [({"$dynamicAnchor": "node"}, {"$dynamicRef": "#node"}), ({"$recursiveAnchor": True}, {"$recursiveRef": "#"})],
)
def test_the_main_document_overrides_a_dynamic_anchor(write, tmp_path, anchor, reference):
    write("tree.json", anchor | {"properties": {"child": reference}})
    validator = RecordValidator(anchor | {"$ref": "tree.json", "required": ["id"]}, tmp_path)
    assert validator.find_problem(b'{"id":1,"child":{"id":2}}') is None
    assert validator.find_problem(b'{"id":1,"child":{}}').startswith("child: ")


def test_a_dynamic_reference_that_depends_on_the_evaluation_path_is_refused(write, tmp_path):
    write(
        "list.json", {"$defs": {"item": {"$dynamicAnchor": "item"}}, "type": "array", "items": {"$dynamicRef": "#item"}}
    )
    write("strings.json", {"$defs": {"item": {"$dynamicAnchor": "item", "type": "string"}}, "$ref": "list.json"})
    assert RecordValidator({"$ref": "list.json"}, tmp_path).find_problem(b"[1]") is None
    with pytest.raises(SchemaError, match="several targets"):
        RecordValidator({"properties": {"any": {"$ref": "list.json"}, "tags": {"$ref": "strings.json"}}}, tmp_path)


def test_the_metaschema_applies_to_nested_schemas(tmp_path):
    validator = RecordValidator({"$ref": "https://json-schema.org/draft/2020-12/schema"}, tmp_path)
    assert validator.find_problem(b'{"items":{"minimum":1}}') is None
    assert validator.find_problem(b'{"items":{"minimum":"1"}}').startswith("items.minimum: ")


@pytest.mark.parametrize(
    "reference",
    [
        "line.json",
        "./line.json#",
        "common/line.json",
        "https://example.com/v1/line.json",
        "#/$defs/a~1b%20c",
        "#line",
        "urn:example:line",
        "more%20types.yaml#/line",
    ],
)
def test_references_are_resolved(write, tmp_path, reference):
    line = create_object_schema(codes=create_array_schema(STRING))
    write("push/line.json", line)
    write("common/line.json", {"$id": "common/line.json", "$ref": "other.json"})
    write("common/other.json", line)
    write("push/more types.yaml", f"line: {json.dumps(line)}")
    definitions = {"a/b c": line, "anchored": line | {"$anchor": "line"}, "named": line | {"$id": "urn:example:line"}}
    main = create_object_schema(lines=create_array_schema({"$ref": reference})) | {
        "$id": "https://example.com/v1/order",
        "$defs": definitions,
    }
    write("push/order.json", main)
    assert [*get_splittable_paths("push/order.json", tmp_path)] == ["lines", "lines[].codes"]
    problem = RecordValidator("push/order.json", tmp_path).find_problem(b'{"lines":[{"codes":[1]}]}')
    assert problem == "lines[0].codes[0]: 1 is not text."


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("#/$defs/gone", "has nothing at #/$defs/gone"),
        ("gone.json", "There is no file gone.json"),
        ("broken.json", "broken.json is not valid JSON"),
        ("https://schemas.invalid/a.json", "Nothing is fetched from the network"),
        ("//schemas.invalid/share/a.json", "Nothing is fetched from the network"),
        ("#/type", "target is not a schema"),
    ],
)
def test_a_broken_reference_is_reported_and_other_properties_still_load(write, tmp_path, reference, cause):
    write("broken.json", "{")
    schema = create_object_schema(bad={"$ref": reference}, good=create_array_schema(STRING))
    loaded = load_schema(schema, tmp_path)
    (problem,) = loaded.problems
    assert reference in problem and cause in problem
    assert build_tree(schema=loaded).get_child("bad").problem == problem
    assert [*get_splittable_paths(schema, tmp_path)] == ["good"]
    with pytest.raises(SchemaError) as raised:
        RecordValidator(schema, tmp_path)
    assert str(raised.value) == problem
