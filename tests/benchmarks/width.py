"""Measure every step, option, input layout and output format, optionally beside another installation."""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from compare import MAP_FIELDS
from data import get_input_file
from measure import (
    DATA_DIRECTORY,
    SPLITWRIGHT,
    build_piped_command,
    measure_command,
    measure_interleaved,
    print_header,
    print_row,
    write_config,
)
from peers import ITEM_KEYS
from tables import TABLES

PAYLOADS = {"type": "payloads", "path": "line_items", "unwrap_single": True}
MESSAGES = {"type": "messages", "path": "line_items"}
ROWS = {"type": "rows", "path": "line_items"}
FLAT = {**ROWS, "flatten_nested": True}
ORDERS = {**PAYLOADS, "path": "orders"}
NO_OP_REMOVE = {"type": "remove", "path": "absent", "optional": True}
MAP = {"type": "map", "fields": [{"from": "parent.id", "to": "order"}, {"from": "line.sku"}, {"from": "line.price"}]}
UNPACK = {"type": "unpack", "path": "body"}
IS_CHEAP = {"field": "price", "test": "<", "value": 100}
TYPED_FIELDS = [{"from": "id", "type": "text"}, {"from": "total", "to": "amount", "type": "number"}]
ITEM_SCHEMA = {
    "type": "object",
    "required": ["sku", "price"],
    "properties": {"sku": {"type": "string", "pattern": "^P-[0-9]+$"}, "price": {"type": "number", "minimum": 0}},
}
ORDER_SCHEMA = {
    "type": "object",
    "required": ["id", "line_items"],
    "properties": {
        "id": {"type": "integer"},
        "currency": {"enum": ["EUR", "USD"]},
        "note": {"type": ["string", "null"]},
        "line_items": {"type": "array", "items": ITEM_SCHEMA},
    },
}
API_SCRIPT = """
import sys, time, orjson
from splitwright.core import load_config, split_bytes, split_values
config, file = load_config(sys.argv[1]), open(sys.argv[2], "rb")
start = time.perf_counter()
for output in {expression}: pass
print(time.perf_counter() - start)
"""
ONE_RECORD_PER_CALL = "(output for line in file for output in split_bytes(config, line))"


class Case(NamedTuple):
    steps: list
    layout: str = "lines"
    shape: str = "order"
    extension: str = "jsonl"
    config: dict | None = None
    """Top-level config options."""
    is_piped: bool = False
    has_named_outputs: bool = False
    expected_exit_code: int = 0
    api_expression: str | None = None
    """An iterable to exhaust in API_SCRIPT instead of running the command line. Wall time excludes start-up."""
    size_divisor: int = 1
    """Reduces the input size of a slow case."""
    fixed_megabytes: float | None = None
    min_repeats: int = 1


CASES = {
    "payloads": Case([PAYLOADS]),
    "payloads, parent fields": Case([{**PAYLOADS, "parent_fields": ["email", "customer.country"]}]),
    "payloads, batches of 3, wrapped": Case([{**PAYLOADS, "batch_size": 3, "wrap": "items"}]),
    "payloads, max_bytes": Case([{**PAYLOADS, "max_bytes": 400}]),
    "payloads, item_path": Case([{**PAYLOADS, "item_path": "sku"}]),
    "remove": Case([{"type": "remove", "path": "line_items"}]),
    "remove, crossing": Case([{"type": "remove", "path": "line_items[].tax_lines"}]),
    "messages": Case([MESSAGES]),
    "messages, some empty": Case([{**MESSAGES, "path": "tags"}]),
    "messages, map": Case([{**MESSAGES, "path": "customer", "mode": "object"}]),
    "messages, text": Case([{**MESSAGES, "path": "email", "mode": "string", "delimiter": "@"}]),
    "messages, fixed length": Case([{**MESSAGES, "fixed_length": 2}]),
    "messages, parts and index": Case([{**MESSAGES, "parts": True, "index_field": "n"}]),
    "messages, pass-through": Case([{**MESSAGES, "pass_through": True}]),
    "messages, zipped": Case([{**MESSAGES, "zip_with": ["counts"]}], shape="queued"),
    "messages, JSON in text": Case([{**MESSAGES, "path": "body.tags", "parse_json_text": True}], shape="queued"),
    "messages → join": Case([{**MESSAGES, "parts": True}, {"type": "join"}]),
    "rows": Case([ROWS]),
    "rows, flattened": Case([FLAT]),
    "rows, flattened → CSV": Case([FLAT], extension="csv"),
    "rows, flattened → map → CSV": Case([FLAT, MAP], extension="csv"),
    "rows → idle remove": Case([ROWS, NO_OP_REMOVE]),
    "rows → idle remove → CSV": Case([ROWS, NO_OP_REMOVE], extension="csv"),
    "rows, no prefixes": Case([{**ROWS, "parent_prefix": None, "item_prefix": None}]),
    "rows, crossing": Case([{**ROWS, "path": "line_items[].tax_lines"}]),
    "rows → CSV": Case([ROWS], extension="csv"),
    "rows → map → CSV": Case([ROWS, MAP], extension="csv"),
    "payloads → CSV": Case([PAYLOADS], extension="csv"),
    "payloads → batch → JSON": Case([PAYLOADS, {"type": "batch"}], extension="json"),
    "rows → XLSX": Case([ROWS], extension="xlsx", size_divisor=50),
    "rows → SQLite": Case([ROWS], extension="sqlite"),
    "rows → Parquet": Case([ROWS], extension="parquet"),
    "validate": Case([MESSAGES], config={"validate": True, "schema": ORDER_SCHEMA}, size_divisor=10),
    "filter": Case([{"type": "filter", "where": [{"field": "customer.country", "value": "CA"}]}]),
    "filter, items": Case([{"type": "filter", "path": "line_items", "where": [IS_CHEAP]}]),
    "unpack, json": Case([{**UNPACK, "as": "json"}], shape="queued"),
    "unpack, json in gzip and base64": Case([{**UNPACK, "as": "json", "base64": True}], shape="gzip_base64"),
    "unpack, jsonl": Case([{**UNPACK, "as": "jsonl"}], shape="jsonl"),
    "unpack, text": Case([{**UNPACK, "as": "text", "base64": True}], shape="base64"),
    "unpack, pairs": Case([{**UNPACK, "as": "pairs"}], shape="pairs"),
    "unpack, columns": Case([{**UNPACK, "as": "columns", "names": ITEM_KEYS}], shape="columns"),
    "unpack, dynamodb": Case([{**UNPACK, "as": "dynamodb"}], shape="dynamodb"),
    "unpack, otlp": Case([{**UNPACK, "as": "otlp"}], shape="otlp"),
    "map": Case([{"type": "map", "fields": MAP_FIELDS}]),
    "map, types and keep_others": Case([{"type": "map", "fields": TYPED_FIELDS, "keep_others": True}]),
    "route": Case([{"type": "route", "by": "customer.country"}], has_named_outputs=True),
    "rows → route → CSV": Case(
        [ROWS, {"type": "route", "by": "line.quantity"}], extension="csv", has_named_outputs=True
    ),
    "tables": Case([TABLES], has_named_outputs=True),
    "tables → CSV": Case([TABLES], extension="csv", has_named_outputs=True),
    "tables → SQLite": Case([TABLES], extension="sqlite"),
    "tables → Parquet": Case([TABLES], extension="parquet", has_named_outputs=True),
    "rejects: every record": Case([{**MESSAGES, "path": "email"}], expected_exit_code=1),
    "keys vary: rows": Case([ROWS], shape="varying"),
    "keys vary: CSV": Case([ROWS], shape="varying", extension="csv"),
    "wide: rows": Case([ROWS], shape="wide"),
    "wide: CSV": Case([ROWS], shape="wide", extension="csv"),
    "wide and nested: flattened → CSV": Case([FLAT], shape="nested", extension="csv"),
    "wide and nested: flattened → map → CSV": Case([FLAT, MAP], shape="nested", extension="csv"),
    "optional keys: messages": Case([MESSAGES], shape="optional"),
    "optional keys: rows": Case([ROWS], shape="optional"),
    "optional keys: CSV": Case([ROWS], shape="optional", extension="csv"),
    "tiny items: messages": Case([MESSAGES], shape="tiny"),
    "tiny items: rows": Case([ROWS], shape="tiny"),
    "escapes: messages": Case([MESSAGES], shape="escaped"),
    "escapes: CSV": Case([ROWS], shape="escaped", extension="csv"),
    "escapes: one document": Case([ORDERS], layout="wrapped", shape="escaped"),
    "lines with spaces": Case([MESSAGES], layout="spaced"),
    "lines, gzipped": Case([MESSAGES], layout="gzip"),
    "lines, piped": Case([MESSAGES], is_piped=True),
    "one list": Case([MESSAGES], layout="list"),
    "one document": Case([{**ORDERS, "parent_fields": ["batch_ref", "next_page"]}], layout="wrapped"),
    "one document, crossed": Case([{**ROWS, "path": "orders[].line_items"}], layout="wrapped"),
    "one document, pretty-printed": Case([ORDERS], layout="pretty"),
    "one document, piped": Case([ORDERS], layout="wrapped", is_piped=True),
    "one document of numbers": Case([{**ORDERS, "batch_size": 1000}], layout="numbers"),
    "API: split_bytes": Case([MESSAGES], api_expression="split_bytes(config, file)"),
    "API: split_values": Case([MESSAGES], api_expression="split_values(config, map(orjson.loads, file))"),
    "API: one record a call": Case([MESSAGES], api_expression=ONE_RECORD_PER_CALL, size_divisor=20),
    "start-up: a 5 KB file": Case([ROWS], fixed_megabytes=0.005, min_repeats=21),
}


def measure_case(case, source, bin_directory, data_directory):
    """Run `case` once with the installation in `bin_directory`, writing to a temporary directory."""
    with tempfile.TemporaryDirectory(dir=data_directory) as directory_name:
        directory = Path(directory_name)
        config = write_config(directory, case.steps, **(case.config or {}))
        if case.api_expression:
            script, stdout_path = API_SCRIPT.format(expression=case.api_expression), directory / "stdout"
            command = [bin_directory / "python", "-c", script, config, source]
            measurement = measure_command(command, stdout_path=stdout_path)
            return measurement._replace(seconds=float(stdout_path.read_text()))
        command = [bin_directory / "splitwright", "run", config]
        if case.has_named_outputs:
            command += ["--out-dir", directory / "output", "--format", case.extension]
        else:
            command += ["-o", directory / f"output.{case.extension}"]
        command = build_piped_command(command, source) if case.is_piped else [*command, source]
        return measure_command(command, exit_codes=(case.expected_exit_code,))


def measure_cells(case, megabytes, options):
    """Return a table cell for this installation, then with --baseline one for the baseline and one for the ratio."""
    if case.size_divisor > 1:
        megabytes /= case.size_divisor
    source = get_input_file(options.data, case.layout, case.fixed_megabytes or megabytes, case.shape)
    bin_directories = [SPLITWRIGHT.parent, *([options.baseline] if options.baseline else [])]
    runs = [partial(measure_case, case, source, directory, options.data) for directory in bin_directories]
    try:
        measurements = measure_interleaved(max(options.repeats, case.min_repeats), *runs)
    except RuntimeError as error:
        return [f"failed with {error}", *(["", ""] if options.baseline else [])]
    cells = list(map(str, measurements))
    if case.api_expression == ONE_RECORD_PER_CALL:
        call_count = source.read_bytes().count(b"\n")
        cells = [f"{result}; {1e6 * result.seconds / call_count:.0f} µs a call" for result in measurements]
    if options.baseline:
        current, baseline = measurements
        cells.append(f"{baseline.seconds / current.seconds:.2f}×")
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run only the cases whose names contain one of these strings")
    parser.add_argument("--sizes", type=int, nargs="+", default=[200], metavar="MB")
    parser.add_argument(
        "--baseline",
        type=Path,
        metavar="PATH_TO_VENV_BIN",
        help="alternate each run with this installation, which needs orjson and pyarrow; a speedup below 1 is slower",
    )
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--data", type=Path, default=DATA_DIRECTORY, help="the directory of cached inputs")
    options = parser.parse_args()
    if options.baseline and not (options.baseline / "splitwright").is_file():
        parser.error(f"--baseline: {options.baseline} contains no splitwright executable")
    baseline_titles = ["Baseline", "Speedup"] if options.baseline else []
    titles = [title for size in options.sizes for title in (f"{size:,} MB: wall, CPU, memory", *baseline_titles)]
    print_header("Case", *titles)
    for name, case in CASES.items():
        if not options.only or any(text in name for text in options.only):
            cells = [cell for size in options.sizes for cell in measure_cells(case, size, options)]
            print_row(f"{name}, on 1/{case.size_divisor} of the size" if case.size_divisor > 1 else name, *cells)


if __name__ == "__main__":
    main()
