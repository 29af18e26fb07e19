"""Builders and sample documents for the schema tests."""

from splitwright.core.editor.tree import build_tree
from splitwright.core.editor.tree_search import list_splittable_paths
from splitwright.core.schema.loading import load_schema

STRING = {"type": "string"}


def create_object_schema(**properties):
    return {"type": "object", "properties": properties}


def create_array_schema(items):
    return {"type": "array", "items": items}


def get_splittable_paths(schema, directory="."):
    return dict(list_splittable_paths(build_tree(schema=load_schema(schema, directory))))


PART_SCHEMA = create_object_schema(
    name=STRING, tags=create_array_schema(STRING), parts=create_array_schema({"$ref": "#/$defs/part"})
)

RECURSIVE_SCHEMA = create_object_schema(parts=create_array_schema({"$ref": "#/$defs/part"})) | {
    "$defs": {"part": PART_SCHEMA}
}

OPENAPI_YAML = """
openapi: 3.0.3
paths:
  /orders:
    get:
      responses:
        200:
          content:
            application/json; charset=utf-8:
              schema: {type: array, items: {$ref: '#/components/schemas/Order'}}
        204: {description: Nothing}
        404: {$ref: '#/components/responses/Fault'}
    post:
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Order'}
  /returns/{id}:
    $ref: returns.yaml
components:
  responses:
    Fault:
      content:
        application/problem+json:
          schema: {properties: {causes: &texts {type: array, items: {type: string}}}}
  schemas:
    Order:
      required: [id, secret]
      properties:
        id: {type: integer, readOnly: true}
        secret: {type: string, writeOnly: true}
        on: {<<: *texts, nullable: true}
        no: {enum: [yes, no, 2026-01-31]}
        200: {type: number, multipleOf: 0.01, example: 19.90}
"""
