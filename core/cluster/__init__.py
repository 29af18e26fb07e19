"""Runs a config on a Dask cluster.

Every machine must see the inputs and the output directory at the same paths. No records cross the network. A run has
these phases, each with one task per partition:

1. Count the lines of each divided file, so that every partition knows its record numbers (`partitions`).
2. Run the steps. JSON is written at once, and table rows are spooled (`tasks`).
3. For a table format, merge the schemas of all partitions (`schemas`), and convert the spools.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from splitwright.core.cluster.executor import connect
from splitwright.core.cluster.partitions import PARTITION_SIZE
from splitwright.core.cluster.parts_writer import PartsWriter
from splitwright.core.config import Config
from splitwright.core.engine.report import Report
from splitwright.core.errors import ConfigError, InputError, OutputError
from splitwright.core.export.portable import make_runnable_config
from splitwright.core.files import StrPath, to_optional_path
from splitwright.core.readers import InputFormat
from splitwright.core.readers.directories import list_input_files
from splitwright.core.runtime.delivery import write_results
from splitwright.core.runtime.options import build_writer_options, needs_private_rejects
from splitwright.core.runtime.run import Run
from splitwright.core.runtime.tasks import Job
from splitwright.core.writers import OutputFormat
from splitwright.core.writers.destination import Destination

if TYPE_CHECKING:
    from distributed import Client


def split_on_cluster(
    config: Config,
    inputs: Sequence[StrPath],
    out_dir: StrPath,
    *,
    address: "str | Client",
    format: OutputFormat | None = None,
    input_format: InputFormat | None = None,
    rejects: StrPath | None = None,
    report: StrPath | None = None,
    csv_verbatim: bool = False,
    csv_delimiter: str | None = None,
    csv_bom: bool = False,
    partition_size: int = PARTITION_SIZE,
) -> Report:
    """Do what `splitwright run --dask` does. `address` is a scheduler's address, or a client, which stays open.

    A JSON Lines file of more than `partition_size` bytes is divided among the workers.
    """
    if isinstance(inputs, str):
        raise TypeError("split_on_cluster takes a list of inputs. For one file, pass [file].")
    if partition_size < 1:
        raise InputError(f"partition_size must be at least 1, not {partition_size}.")
    for number, step in enumerate(config.steps, 1):
        if step.ordered:
            problem = f"{step.type} needs the whole stream in order, so it cannot run on a cluster."
            raise ConfigError(
                f"{problem} Run the steps before it with --dask, and the rest on the parts.", "type", number
            )
    listings = [list_input_files(Path(path), input_format or config.input.format) for path in inputs]
    files, directory = [file for listing in listings for file in listing.files], Path(out_dir)
    ignored_files = [file for listing in listings for file in listing.ignored]
    destination = Destination(
        out_dir=directory,
        format=format,
        rejects=to_optional_path(rejects),
        report=to_optional_path(report),
        private_rejects=needs_private_rejects(config),
    )
    job = Job(make_runnable_config(config)[0], input_format=input_format)
    try:
        if non_file := next((file for file in files if not file.is_file()), None):
            raise InputError(f"Cannot read {non_file}: a cluster reads only files. Save the stream to a file first.")
        destination.check([*files, *Job(config).list_config_files()])
        destination.check_not_in_inputs(map(Path, inputs), job.input_options.format)
        options = build_writer_options(config, csv_verbatim, csv_delimiter, csv_bom)
        writer = PartsWriter(job, format or "jsonl", options)
        with connect(address) as client, destination.open(options, writer.bind_directory) as opened:
            run = Run(job, writer.encoder)
            return write_results(run, writer.run_tasks(client, files, partition_size, run), opened, ignored_files)
    except OSError as error:
        raise OutputError(f"{error.filename or directory}: {error.strerror or error}.") from None
