"""Loading JSON Schema and OpenAPI documents, validating records, and describing their shape to the editor."""
