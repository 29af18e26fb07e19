"""Compare `tables` with flatterer on three related tables, and `route` with the same run without it."""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from data import get_input_file
from measure import (
    DATA_DIRECTORY,
    SPLITWRIGHT,
    measure_command,
    measure_interleaved,
    print_header,
    print_row,
    write_config,
)

TABLES = {"type": "tables", "name": "orders", "lists": ["line_items", "line_items[].tax_lines"]}
LINES = {"type": "rows", "path": "line_items"}
ORDERS = {"type": "remove", "path": "note"}
# Name: the step before route, what it routes by, and the format.
ROUTES = {
    "orders by country, JSON Lines": (ORDERS, "customer.country", "jsonl"),
    "rows by quantity, JSON Lines": (LINES, "line.quantity", "jsonl"),
    "rows by quantity, CSV": (LINES, "line.quantity", "csv"),
    "rows by quantity, Parquet": (LINES, "line.quantity", "parquet"),
}
# With threads=0 it uses every core. It keeps a list of plain values, such as tags, in a cell, so it makes three tables.
FLATTERER_SCRIPT = """
import sys, flatterer
source, directory, output_format = sys.argv[1:]
formats = {name: name == output_format for name in ("csv", "parquet", "sqlite")}
flatterer.flatten(source, directory, ndjson=True, main_table_name="orders", threads=0, **formats)
"""


def measure_run(command, directory):
    """Measure a command that writes into `directory`/out, which is emptied first."""
    shutil.rmtree(directory / "out", ignore_errors=True)
    (directory / "out").mkdir()
    return measure_command(command)


def measure_splitwright(steps, source, directory, extension, *, one_file):
    destination = (
        ["-o", directory / "out" / f"out.{extension}"]
        if one_file
        else ["--out-dir", directory / "out", "--format", extension]
    )
    return measure_run([SPLITWRIGHT, "run", write_config(directory, steps), source, *destination], directory)


def measure_flatterer(source, directory, extension):
    return measure_run(
        [sys.executable, "-c", FLATTERER_SCRIPT, source, directory / "out" / "flat", extension], directory
    )


def compare_tables(source, directory, repeats, *, alone):
    print_header("Three tables", "Splitwright: wall, CPU, memory", *([] if alone else ["flatterer", "Times as fast"]))
    for extension in ("csv", "parquet", "sqlite"):
        run_tables = partial(
            measure_splitwright, [TABLES], source, directory, extension, one_file=extension == "sqlite"
        )
        if alone:
            print_row(extension, measure_interleaved(repeats, run_tables)[0])
        else:
            measurement, peer = measure_interleaved(
                repeats, run_tables, partial(measure_flatterer, source, directory, extension)
            )
            print_row(extension, measurement, peer, f"{peer.seconds / measurement.seconds:.1f}")


def compare_routes(source, directory, repeats):
    print_header("Route", "With it: wall, CPU, memory", "Without it", "Times as long")
    for name, (step, by, extension) in ROUTES.items():
        routed, plain = measure_interleaved(
            repeats,
            partial(
                measure_splitwright, [step, {"type": "route", "by": by}], source, directory, extension, one_file=False
            ),
            partial(measure_splitwright, [step], source, directory, extension, one_file=True),
        )
        print_row(name, routed, plain, f"{routed.seconds / plain.seconds:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["tables", "route"])
    parser.add_argument("--size", type=int, default=200, metavar="MB")
    parser.add_argument("--input", type=Path, help="JSON Lines of orders, instead of synthetic ones")
    parser.add_argument("--alone", action="store_true", help="do not run flatterer")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--data", type=Path, default=DATA_DIRECTORY, help="the directory in which generated inputs are cached"
    )
    options = parser.parse_args()
    orders = options.input or get_input_file(options.data, "lines", options.size)
    with tempfile.TemporaryDirectory() as temporary_directory:
        if options.only != "route":
            compare_tables(orders, Path(temporary_directory), options.repeats, alone=options.alone)
        if options.only != "tables":
            compare_routes(orders, Path(temporary_directory), options.repeats)
