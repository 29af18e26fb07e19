"""Exports a config for another machine or tool."""

from collections.abc import Sequence

from splitwright.core.config import Config
from splitwright.core.errors import SplitwrightError
from splitwright.core.export.node_red import export_flow
from splitwright.core.export.portable import Export, export_config
from splitwright.core.export.scripts import export_command, export_python
from splitwright.core.readers import InputFormat, Source

_EXPORTERS = {
    "config": ("Self-contained config", export_config),
    "command": ("Shell command", export_command),
    "python": ("Python script", export_python),
    "node-red": ("Node-RED flow", export_flow),
}
TARGETS = {name: label for name, (label, _) in _EXPORTERS.items()}
"""The menu label of each export target."""
SCHEMA_TARGETS = {"json-schema": "JSON Schema of the outputs", "postgresql": "PostgreSQL tables"}
"""The menu label of each target that describes the config's outputs."""


def export(config: Config, target: str) -> Export:
    """Export `config`, or raise a ConfigError that names the option which `target` cannot express."""
    if target not in _EXPORTERS:
        raise SplitwrightError(f"No such export target: {target}. Choose from {', '.join(TARGETS)}.")
    return _EXPORTERS[target][1](config)


def export_schema(
    config: Config, target: str, sample: Sequence[Source], input_format: InputFormat | None = None
) -> Export:
    """Describe the outputs of `config`. This runs it on all of `sample`, which is optional for fixed columns."""
    from splitwright.core.export.json_schema import export_json_schema
    from splitwright.core.export.postgresql import export_postgresql

    return {"json-schema": export_json_schema, "postgresql": export_postgresql}[target](config, sample, input_format)
