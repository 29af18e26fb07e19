import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitwright.core.data.paths import parse_path
from splitwright.core.editor.suggestions.first_guess import guess_rows_step
from splitwright.core.editor.tree import build_tree
from splitwright.core.editor.tree_search import list_splittable_paths, look_up_path
from splitwright.core.schema.documents import SchemaError
from splitwright.core.schema.example_generator import generate_example_record
from splitwright.core.schema.keywords import APPLICATORS
from splitwright.core.schema.loading import load_schema
from splitwright.core.schema.validation import RecordValidator
from support.schemas import (
    OPENAPI_YAML,
    get_splittable_paths,
)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("s.json", '{"properties":\r\n{"é": {"type": "array"}}}'), ("s.yml", "properties:\r\n  é: {type: array}\r\n")],
)
def test_files_with_a_bom_and_crlf_are_read(write, name, text, encoding):
    assert get_splittable_paths(str(write(name, text.encode(encoding)))) == {"é": "list"}


@pytest.mark.parametrize(
    ("name", "content", "pointer", "message"),
    [
        ("s.json", '{\n"a": 1,}', "", "s.json is not valid JSON: line 2, column 7: .* trailing comma"),
        ("s.yaml", "a: [1\nb: 2", "", "s.yaml is not valid YAML: .* line 2"),
        ("s.yaml", "a: *b", "", "no anchor"),
        ("s.yaml", "", "", "not a JSON Schema"),
        ("s.json", b'{"\xe9": 1}', "", "not UTF-8"),
        ("s.json", "[]", "", "not a JSON Schema"),
        ("s.json", "{}", "#/a", "nothing at #/a"),
        (
            "s.yaml",
            OPENAPI_YAML,
            "",
            "OpenAPI file. Choose a schema in it, such as s.yaml#/paths/~1orders/get/responses/200",
        ),
        ("s.yaml", OPENAPI_YAML, "#/components/schemas/order", "Did you mean #/components/schemas/Order"),
    ],
)
def test_an_invalid_file_or_pointer_is_reported(write, name, content, pointer, message):
    with pytest.raises(SchemaError, match=message):
        load_schema(f"{write(name, content)}{pointer}")


def test_a_missing_file_is_reported(tmp_path):
    with pytest.raises(SchemaError, match=r"Cannot read gone\.json"):
        load_schema("gone.json", tmp_path)


KEYWORDS = [*sorted(APPLICATORS), "$ref", "$dynamicRef", "$id", "type", "required", "enum", "const", "pattern", "a"]
KEYWORDS += ["minItems", "maxLength", "multipleOf", "minimum", "exclusiveMinimum", "nullable", "examples", "openapi"]

SCALARS = [None, True, False, 0, -1, 2.5, 1e300, "#", "#/a", "#/items", "array", "object", "number", "(", ""]

MALFORMED_VALUES = st.recursive(
    st.sampled_from(SCALARS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.dictionaries(st.sampled_from(KEYWORDS), MALFORMED_VALUES, max_size=5))
def test_a_malformed_schema_raises_nothing_but_schema_error(tmp_path_factory, schema):
    directory = tmp_path_factory.getbasetemp()
    try:
        loaded = load_schema(schema, directory)
    except SchemaError:
        assert "openapi" in schema
        return
    tree = build_tree(schema=loaded)
    assert all(look_up_path(tree, path).node for path, _ in list_splittable_paths(tree))
    guess_rows_step(tree)
    example = generate_example_record(loaded, parse_path("a.a"))
    json.loads(example)
    try:
        validator = RecordValidator(schema, directory)
    except SchemaError:
        return
    for value in (example, b'{"a":[1.5,"x"]}', b"[{},2]", b"3", b'"x"'):
        assert "\n" not in (validator.find_problem(value) or "")
