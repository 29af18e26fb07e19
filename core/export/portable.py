"""Makes a config self-contained: it refers to no file, and its schema is inline."""

from decimal import Decimal
from typing import Any, NamedTuple

from splitwright.core.config import Config
from splitwright.core.errors import ConfigError, SplitwrightError


class Export(NamedTuple):
    text: str
    notes: list[str]
    """Warnings about differences between the export and the config."""


def export_config(config: Config) -> Export:
    portable, notes = make_self_contained(config)
    return Export(portable.to_json(), notes)


def make_self_contained(config: Config) -> tuple[Config, list[str]]:
    """Return an equivalent config that refers to no file, and notes on what changed."""
    keeps_editor_schema = "://" in (config.editor_schema or "")
    editor_schema = config.editor_schema if keeps_editor_schema else None
    portable = config.replace(file=None, sample=None, schema=None, tests=(), editor_schema=editor_schema)
    if config.schema is None:
        return portable, []
    try:
        schema, notes = _inline_schema(config.schema, config)
    except SplitwrightError as error:
        if config.validate:
            raise ConfigError(str(error), "schema") from None
        return portable, [f"The schema is left out, which changes no run, since validate is off. {error}"]
    return portable.replace(schema=schema), notes


def make_runnable_config(config: Config) -> tuple[Config, list[str]]:
    """Like `make_self_contained`, but omit the schema unless `validate` is on."""
    return make_self_contained(config.replace(editor_schema=None, schema=config.schema if config.validate else None))


def _inline_schema(schema: str | dict[str, Any], config: Config) -> tuple[dict[str, Any], list[str]]:
    """Return the schema as inline data, and notes.

    `schema` can name any file, such as one with credentials, so only recognized schema keywords are copied.
    """
    from splitwright.core.schema.bundle import Bundle, bundle_for_validation
    from splitwright.core.schema.detection import has_only_schema_keywords, has_rule_keyword, is_self_contained
    from splitwright.core.schema.loading import load_schema

    loaded = load_schema(schema, config.directory)
    if config.validate:
        bundle_for_validation(loaded)
    root = loaded.root.schema
    try:
        if isinstance(schema, dict) and is_self_contained(schema):
            return _to_config_data(schema), []
        if isinstance(schema, str) and root is not False and not has_rule_keyword(root):
            return {}, [f"{schema} has no JSON Schema rule, so every record fits it. Nothing of it is copied."]
        bundle = Bundle(loaded)
        if isinstance(root, dict) and not loaded.pointer and is_self_contained(root) and has_only_schema_keywords(root):
            return _to_config_data(root), []
        bundled = _to_config_data(bundle.root)
    except RecursionError:
        raise SplitwrightError("The schema is nested too deeply to be inlined. Move nested parts into $defs.") from None
    return bundled, ["The rules of the schema and of all that it refers to are now inline, without descriptions."]


def _to_config_data(value: Any) -> Any:
    """Convert a loaded schema to the types of a parsed config: float for Decimal, and str for a compiled pattern."""
    if isinstance(value, dict):
        return {_to_config_data(key): _to_config_data(member) for key, member in value.items()}
    if isinstance(value, list):
        return [*map(_to_config_data, value)]
    if isinstance(value, Decimal):
        if Decimal(repr(float(value))) == value:
            return float(value)
        if value == value.to_integral_value() and value.adjusted() < 400:
            return int(value)
        raise SplitwrightError(f"The number {value} would be rounded in an inline schema. Use at most 15 digits.")
    return str(value) if isinstance(value, str) else value
