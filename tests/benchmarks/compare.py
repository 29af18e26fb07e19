"""Time `splitwright run` beside ClickHouse, DuckDB, Polars, jaq, jq and an orjson loop; the outputs must agree."""

import argparse
import csv
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import orjson
from data import get_input_file
from measure import (
    DATA_DIRECTORY,
    SPLITWRIGHT,
    combine_measurements,
    measure_command,
    print_header,
    print_row,
    write_config,
)
from peers import JQ_ARGUMENTS
from queries import DATABASES, Column, build_column_commands, build_order_commands

ROWS = [{"type": "rows", "path": "line_items", "parent_prefix": "order"}]
THREE_COLUMNS = [{"from": "order.id"}, {"from": "line.sku", "to": "sku"}, {"from": "line.price", "to": "price"}]
COUNTRY_IS_CANADA = [{"field": "customer.country", "value": "CA"}]
MAP_FIELDS = [
    {"from": "id"},
    {"to": "buyer", "fields": [{"from": "email"}, {"from": "customer.country", "to": "country"}]},
    {"from": "line_items[].sku", "to": "skus"},
    {"from": "note", "default": ""},
    {"to": "shop", "value": "north"},
]
TWEET_COLUMNS = [
    Column(("id",), int),
    Column(("text",), str),
    Column(("retweeted_status", "user", "screen_name"), str),
]
JQ_PEERS = ["jaq", "jq"]
PEERS = [*DATABASES, "polars", "orjson", *JQ_PEERS]
ORDER_CSV_HEADERS = ("order.id,", '"order.id",')
SAMPLED_ORDER = re.compile(r"7\d{7}37\b")
MAX_REPEATED_TIME_RATIO = 1.4
"""A peer's command runs only once if it takes more than this many times as long as the fastest one."""


class Job(NamedTuple):
    label: str
    steps: list
    extension: str = "jsonl"
    layout: str = "lines"
    shape: str = "order"
    columns: list[Column] | None = None
    """For a job that only selects columns: those columns, from which the databases' queries are derived."""


def make_column_job(label, columns, **options):
    return Job(
        label,
        [{"type": "map", "fields": [{"from": column.name} for column in columns]}],
        "csv",
        columns=columns,
        **options,
    )


JOBS = {
    "payloads": Job(
        "One document → payloads", [{"type": "payloads", "path": "orders", "unwrap_single": True}], layout="wrapped"
    ),
    "messages": Job("JSON Lines → messages", [{"type": "messages", "path": "line_items"}]),
    "rows": Job("JSON Lines → rows", ROWS),
    "csv": Job("JSON Lines → CSV", ROWS, "csv"),
    "three": Job("JSON Lines → rows → three columns → CSV", [*ROWS, {"type": "map", "fields": THREE_COLUMNS}], "csv"),
    "filter": Job("JSON Lines → filter", [{"type": "filter", "where": COUNTRY_IS_CANADA}]),
    "unpack": Job("JSON Lines → unpack", [{"type": "unpack", "path": "body", "as": "json"}], shape="queued"),
    "map": Job("JSON Lines → map", [{"type": "map", "fields": MAP_FIELDS}]),
    "tweets": make_column_job(
        "Three columns of wide, nested records with optional keys and escapes", TWEET_COLUMNS, shape="tweet"
    ),
}


class Contender(NamedTuple):
    """One implementation of a job. A database has several, which differ in `variant`."""

    tool: str
    command: list
    variant: str = ""
    writes_to_stdout: bool = False


def build_splitwright_contender(job, source, output):
    # The peers do not prefix formula-like text with an apostrophe, and a selected column may contain such text.
    options = ["--csv-verbatim"] if job.columns else []
    config = write_config(output.parent, job.steps)
    return Contender("splitwright", [SPLITWRIGHT, "run", config, source, "-o", output, *options])


def build_peer_contenders(peer, job_name, job, source, output):
    if peer in JQ_PEERS:
        return [Contender(peer, [peer, *JQ_ARGUMENTS[job_name], source], writes_to_stdout=True)]
    if peer not in DATABASES:
        return [Contender(peer, [sys.executable, Path(__file__).with_name("peers.py"), peer, job_name, source, output])]
    if job.columns:
        commands = build_column_commands(peer, job.columns, source, output)
    else:
        commands = build_order_commands(peer, job_name, source, output)
    return [Contender(peer, command, variant) for variant, command in commands.items()]


def parse_cell(text):
    try:
        return orjson.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text


def to_hashable(value):
    if isinstance(value, dict):
        return frozenset((key, to_hashable(member)) for key, member in value.items())
    return tuple(map(to_hashable, value)) if isinstance(value, list) else value


def parse_row(cells):
    return to_hashable(list(map(parse_cell, cells)))


def summarize_orders(output, _contender):
    """Return the output count and the parsed outputs of one order in 100, ignoring row order and formatting."""
    with output.open(encoding="utf-8", newline="") as file:
        output_count, sample = 0, []
        for line in file:
            if not line.startswith(ORDER_CSV_HEADERS):
                output_count += 1
                if SAMPLED_ORDER.search(line, 0, 30):
                    sample.append(line)
    if output.suffix == ".csv":
        return output_count, Counter(map(parse_row, csv.reader(sample)))
    return output_count, Counter(to_hashable(orjson.loads(line)) for line in sample)


def summarize_columns(output, contender):
    """Return the row count and all parsed rows of a CSV file, ignoring the header, row order and formatting."""
    with output.open(encoding="utf-8", newline="") as file:
        reader = csv.reader(file)
        if contender.tool not in JQ_PEERS:
            next(reader)
        parsed_rows = Counter()
        for row, count in Counter(map(tuple, reader)).items():
            parsed_rows[parse_row(row)] += count
    return parsed_rows.total(), parsed_rows


def measure_contender(contender, output):
    output.unlink(missing_ok=True)
    return measure_command(contender.command, stdout_path=output if contender.writes_to_stdout else Path(os.devnull))


def compare_job(job_name, job, source, peers, repeats, extra_commands):
    """Return the table cells of one job: Splitwright, its lead, each of `peers`, and each of `extra_commands`.

    Every contender runs once, and its output must agree with Splitwright's. Those that could be the fastest then
    alternate with Splitwright for the remaining repeats. A tool's cell shows its fastest variant.
    """
    summarize = summarize_columns if job.columns else summarize_orders
    with tempfile.TemporaryDirectory(dir=source.parent) as directory:
        output = Path(directory, f"output.{job.extension}")
        splitwright = build_splitwright_contender(job, source, output)
        others = [
            contender for peer in peers for contender in build_peer_contenders(peer, job_name, job, source, output)
        ]
        for name, template in extra_commands.items():
            command = [word.format(job=job_name, input=source, output=output) for word in shlex.split(template)]
            others.append(Contender(name, command))

        measure_contender(splitwright, output)  # Loads the input into the page cache for every contender.
        runs = [(splitwright, [measure_contender(splitwright, output)])]
        expected = summarize(output, splitwright)
        assert expected[1], f"{job_name}: Splitwright's output has no rows to compare"
        for contender in others:
            description = f"{job_name}: {contender.tool} {contender.variant}".strip()
            try:
                runs.append((contender, [measure_contender(contender, output)]))
            except RuntimeError as error:
                print(f"{description} failed with {error}", file=sys.stderr)
                continue
            assert summarize(output, contender) == expected, f"{description} disagrees with Splitwright"

        best_seconds = min((results[0].seconds for contender, results in runs if contender.tool in peers), default=0)
        for _ in range(repeats - 1):
            for contender, results in runs:
                if contender.tool not in peers or results[0].seconds < MAX_REPEATED_TIME_RATIO * best_seconds:
                    results.append(measure_contender(contender, output))

    seconds, cells = {}, {}
    for result, tool, variant in sorted(
        (combine_measurements(results), contender.tool, contender.variant) for contender, results in runs
    ):
        seconds.setdefault(tool, result.seconds)
        cells.setdefault(tool, f"{result.seconds:.2f} s, {result.megabytes:,.0f} MB" + (variant and f" ({variant})"))
    peer_seconds = [seconds[peer] for peer in peers if peer in seconds]
    lead = f"**{min(peer_seconds) / seconds['splitwright']:.2f}×**" if peer_seconds else ""
    return [cells["splitwright"], lead, *(cells.get(tool, "failed") for tool in [*peers, *extra_commands])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 1000], metavar="MB")
    parser.add_argument("--jobs", nargs="+", default=list(JOBS), choices=JOBS)
    parser.add_argument("--peers", nargs="+", default=PEERS, choices=PEERS)
    parser.add_argument("--quick", action="store_true", help="the JSON Lines jobs at 200 MB, with only the databases")
    parser.add_argument(
        "--extra",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "COMMAND"),
        help="also time this command, but not as a peer; {job}, {input} and {output} are substituted",
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--data", type=Path, default=DATA_DIRECTORY, help="the directory of cached inputs")
    if parser.parse_args().quick:
        line_jobs = [name for name, job in JOBS.items() if job.layout == "lines"]
        parser.set_defaults(sizes=[200], jobs=line_jobs, peers=list(DATABASES))
    options = parser.parse_args()
    extra_commands = dict(options.extra)
    missing_peers = [peer for peer in options.peers if peer in JQ_PEERS and not shutil.which(peer)]
    if missing_peers:
        print(f"Skipping peers that are not on PATH: {', '.join(missing_peers)}", file=sys.stderr)
    peers = [peer for peer in options.peers if peer not in missing_peers]
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    print_header("Job", "Input", "Splitwright", "Lead", *peers, *extra_commands)
    for size in options.sizes:
        for name in options.jobs:
            job = JOBS[name]
            source = get_input_file(options.data, job.layout, size, job.shape)
            print_row(
                job.label, f"{size:,} MB", *compare_job(name, job, source, peers, options.repeats, extra_commands)
            )


if __name__ == "__main__":
    main()
