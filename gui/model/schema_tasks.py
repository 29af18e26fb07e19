"""Loads a schema and validates a sample against it. It imports no Qt, because it also runs in child processes."""

from pathlib import Path
from typing import Any, NamedTuple

from splitwright.core.config import Config
from splitwright.core.editor.preview import run_preview
from splitwright.core.editor.rules.row_names import derive_row_prefix
from splitwright.core.engine.report import Cause, Reject
from splitwright.core.schema.loading import Schema, load_schema
from splitwright.core.steps import Remove


class ValidationFailures(NamedTuple):
    """The number of records that fail the schema, and the first few rejects."""

    total: int
    first_rejects: list[Reject]


def read_schema(schema: str | dict[str, Any], directory: Path) -> Schema:
    loaded = load_schema(schema, directory)
    derive_row_prefix(loaded.name)  # Loads the pluralizer here, off the UI thread.
    return loaded


def validate_sample(config: Config, source: Path | bytes) -> ValidationFailures:
    """Validate the records of `source`, by running them through a step that rejects nothing."""
    result = run_preview(config.replace(validate=True, steps=(Remove(path="_", optional=True),)), source)
    failed = [reject for reject in result.rejects if reject.cause == Cause.SCHEMA]
    return ValidationFailures(result.report.skipped - (len(result.rejects) - len(failed)), failed[:3])
