import json

import pytest

from splitwright.core.schema.loading import list_schema_choices, load_schema
from splitwright.core.schema.validation import RecordValidator
from support.schemas import (
    RECURSIVE_SCHEMA,
    get_splittable_paths,
)

EVENT = {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}}
EVENT_REFERENCE = {"$ref": "#/components/schemas/Event"}
RESPONSE_POINTER = "#/paths/~1events/get/responses/200"


@pytest.mark.parametrize("keyword", ["nullable", "x-nullable"])
@pytest.mark.parametrize("is_external", [False, True])
@pytest.mark.parametrize(
    ("version", "allows_null"),
    [
        ({}, True),
        ({"swagger": "2.0"}, True),
        ({"openapi": "3.0.3"}, True),
        ({"openapi": "3.1.0"}, False),
        ({"openapi": 3.1}, False),
        ({"openapi": "3.2.0"}, False),
    ],
)
def test_nullable_applies_before_openapi_3_1(write, tmp_path, keyword, is_external, version, allows_null):
    note = {"type": "string", keyword: True}
    write("note.json", note)
    write("api.json", version | {"definitions": {"Note": {"$ref": "note.json"} if is_external else note}})
    location = "api.json#/definitions/Note"
    assert (RecordValidator(location, tmp_path).find_problem(b"null") is None) == allows_null
    assert ("null" in load_schema(location, tmp_path).shape.types) == allows_null


@pytest.fixture
def write_api(write):
    def write_content(content, version="3.2.0"):
        components = {
            "schemas": {"Event": EVENT, "Events": {"type": "array", "items": EVENT_REFERENCE}},
            "mediaTypes": {"Stream": {"itemSchema": EVENT_REFERENCE}},
        }
        paths = {"/events": {"get": {"responses": {"200": {"content": content}}}}}
        return write("api.json", {"openapi": version, "paths": paths, "components": components})

    return write_content


@pytest.mark.parametrize(
    "media_type", ["application/jsonl", "application/x-ndjson", "application/geo+json-seq", "text/event-stream"]
)
@pytest.mark.parametrize(
    "body",
    [
        {"itemSchema": EVENT_REFERENCE},
        {"itemSchema": EVENT_REFERENCE, "schema": {"type": "array", "maxItems": 100}},
        {"schema": {"$ref": "#/components/schemas/Events"}},
        {"$ref": "#/components/mediaTypes/Stream"},
    ],
)
def test_a_record_is_one_item_of_a_sequential_media_type(write_api, media_type, body):
    file = write_api({media_type: body})
    assert list_schema_choices(file)[0] == ("GET /events → 200", RESPONSE_POINTER)
    validator = RecordValidator(f"{file}{RESPONSE_POINTER}", file.parent)
    assert validator.find_problem(b'{"id":1}') is None
    assert '"id"' in validator.find_problem(b"{}")


@pytest.mark.parametrize("suffix", ["", "/itemSchema"])
def test_a_pointer_can_select_a_media_type_or_its_item_schema(write_api, suffix):
    file = write_api({"application/jsonl": {"itemSchema": EVENT}})
    schema = load_schema(f"{file}{RESPONSE_POINTER}/content/application~1jsonl{suffix}")
    assert [*schema.shape.properties] == ["id"]


@pytest.mark.parametrize(("media_type", "version"), [("application/json", "3.2.0"), ("application/jsonl", "3.1.0")])
def test_any_other_array_schema_describes_the_whole_record(write_api, media_type, version):
    file = write_api({media_type: {"schema": {"$ref": "#/components/schemas/Events"}}}, version)
    assert RecordValidator(f"{file}{RESPONSE_POINTER}", file.parent).describes_list


def test_an_event_stream_without_an_item_schema_is_not_listed(write_api):
    file = write_api({"text/event-stream": {"schema": {"type": "string"}}})
    assert [choice.label for choice in list_schema_choices(file)] == ["Event", "Events"]


def test_responses_requests_and_named_schemas_are_listed(openapi_file, write):
    paths_by_label = {
        label: [*get_splittable_paths(f"{openapi_file}{pointer}")]
        for label, pointer in list_schema_choices(openapi_file)
    }
    assert paths_by_label == {
        "GET /orders → 200": ["$", "on"],
        "GET /orders → 404": ["causes"],
        "POST /orders request": ["on"],
        "GET /returns/{id} → 200": ["$"],
        "Order": ["on"],
    }
    assert [load_schema(f"{openapi_file}{choice.pointer}").name for choice in list_schema_choices(openapi_file)][
        -2:
    ] == [
        "returns",
        "Order",
    ]
    assert list_schema_choices(write("plain.json", RECURSIVE_SCHEMA)) == []


def test_read_only_and_write_only_properties_are_exempt_from_required(openapi_file):
    response = RecordValidator("api.yaml#/paths/~1orders/get/responses/200", openapi_file.parent)
    assert response.describes_list
    assert response.find_problem(b'[{"id":1,"on":null,"no":"no","200":19.99},{"id":2,"no":"2026-01-31"}]') is None
    assert response.find_problem(b"[{}]") == '[0]: the field "id" is missing.'
    request = RecordValidator("api.yaml#/paths/~1orders/post/requestBody", openapi_file.parent)
    assert not request.describes_list
    assert request.find_problem(b"{}") == 'The record: the field "secret" is missing.'


def test_a_route_is_named_after_its_schema(tmp_path):
    pets = {"type": "array", "items": {"$ref": "#/definitions/Pet"}}
    paths = {"/pet/findByStatus": {"get": {"responses": {"200": {"schema": pets}}}}}
    file = tmp_path / "api.json"
    file.write_text(json.dumps({"swagger": "2.0", "paths": paths, "definitions": {"Pet": {"type": "object"}}}))
    assert load_schema(f"{file}{list_schema_choices(file)[0].pointer}").name == "Pets"
