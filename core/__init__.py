"""Splitwright's headless engine. The names here are its public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from splitwright.core.api import Split, split_bytes, split_files, split_values
    from splitwright.core.config import Config, load_config, parse_config, save_config
    from splitwright.core.data.constants import as_spelled
    from splitwright.core.engine.report import Cause, Reject, Report, StepReport
    from splitwright.core.errors import ConfigError, InputError, OutputError, SplitwrightError
else:

    def __getattr__(name):
        """Import each public name on first use, to keep startup fast."""
        if name in __all__:
            for module_name in ("errors", "data.constants", "engine.report", "config", "api"):
                if exported := getattr(import_module(f"{__name__}.{module_name}"), name, None):
                    return exported
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Cause",
    "Config",
    "ConfigError",
    "InputError",
    "OutputError",
    "Reject",
    "Report",
    "Split",
    "SplitwrightError",
    "StepReport",
    "as_spelled",
    "load_config",
    "parse_config",
    "save_config",
    "split_bytes",
    "split_files",
    "split_values",
]
