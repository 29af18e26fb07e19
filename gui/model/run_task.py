"""Runs a config on whole files. It imports no Qt, because it runs in a child process."""

from pathlib import Path
from typing import Any

from splitwright.core.config import Config
from splitwright.core.engine.report import Report
from splitwright.core.writers import FORMATS
from splitwright.gui.background.child_process import report_progress


def needs_directory(config: Config, format_name: str) -> bool:
    """Return whether the output is a directory: a file per output if `format_name` is empty, or a file per named
    output.
    """
    container_formats = [name for name, output_format in FORMATS.items() if output_format.supports_named_outputs]
    return not format_name or (config.named_outputs is not None and format_name not in container_formats)


def run_on_files(
    config: Config, inputs: list[Path | bytes], output: Path, format_name: str, **csv_options: Any
) -> Report:
    from splitwright.core.api import split_files

    destination: dict[str, Any] = {"out_dir" if needs_directory(config, format_name) else "output": output}
    destination["format"] = format_name or None
    sources: list[Any] = inputs  # Pass bytes directly, because a stream would lose the sample's name.
    return split_files(config, sources, jobs=None, progress=report_progress, **destination, **csv_options)
