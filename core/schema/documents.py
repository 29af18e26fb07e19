"""Reads a JSON or YAML schema file as JSON data, with Decimals in place of floats."""

import re
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

import msgspec

from splitwright.core.errors import SplitwrightError
from splitwright.core.files import decode_text, parse_json

_DECODER = msgspec.json.Decoder(float_hook=Decimal)


class SchemaError(SplitwrightError):
    """A schema cannot be read or used."""


def read_document(file: Path) -> Any:
    """Parse `file`. Without a known extension, it is JSON if it starts with `{`, and YAML otherwise."""
    try:
        if file.exists() and not file.is_file():
            raise SchemaError(f"Cannot read {file.name}: it is not a regular file.")
        text = decode_text(file.read_bytes())
    except OSError as error:
        raise SchemaError(f"Cannot read {file.name}: {error.strerror}.") from None
    except ValueError:
        raise SchemaError(f"{file.name} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    is_yaml = file.suffix.lower() in (".yaml", ".yml") or (file.suffix.lower() != ".json" and "{" not in text[:1])
    return _parse_yaml_document(text, file.name) if is_yaml else _parse_json_document(text, file.name)


def get_openapi_version(document: Any) -> tuple[int, ...]:
    """Return the major and minor version: `{"openapi": "3.1.0"}` gives `(3, 1)`, and a plain JSON Schema `()`."""
    version = document.get("openapi", document.get("swagger")) if isinstance(document, dict) else None
    match = re.match(r"([0-9]{1,3})\.([0-9]{1,3})", str(version))
    return (int(match[1]), int(match[2])) if match else ()


def _parse_json_document(text: str, name: str) -> Any:
    try:
        return parse_json(text, _DECODER.decode)
    except ValueError as error:
        raise SchemaError(f"{name} is not valid JSON: {error}") from None
    except InvalidOperation:
        raise SchemaError(f"{name} has a number whose exponent is too large. The limit is 18 digits.") from None


def _parse_yaml_document(text: str, name: str) -> Any:
    from splitwright.core.schema.yaml_parser import AliasError, parse_yaml

    try:
        return parse_yaml(text)
    except AliasError as error:
        raise SchemaError(f"{name} is too large: {error} Use $ref in place of aliases.") from None
    except ValueError as error:
        raise SchemaError(f"{name} is not valid YAML: {error}") from None
