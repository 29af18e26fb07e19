"""Compare `group` with Miller (mlr) and DuckDB, and a run that has a `lookup` with the same run without it."""

import argparse
import csv
import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from random import Random

from measure import (
    DATA_DIRECTORY,
    SPLITWRIGHT,
    measure_command,
    measure_interleaved,
    print_header,
    print_row,
    write_config,
)

GROUP = {"type": "group", "by": ["order"], "parent_fields": ["created", "email"], "into": "lines"}
ONE_GROUP = {"type": "group", "by": ["created"], "into": "lines"}
LOOKUP = {"type": "lookup", "path": "shows", "key": "eventId", "source": "events", "value": "name", "to": "event_name"}
SHOWS = {"type": "payloads", "path": "shows", "unwrap_single": True}
PRICES = {"type": "payloads", "path": "shows[].prices", "unwrap_single": True, "parent_fields": ["shows[].eventId"]}
# Miller writes the same groups to standard output. DuckDB's are in no particular order, which is less work.
MILLER_PROGRAM = """
begin {@orders = {}}
if (!haskey(@orders, $order)) {@orders[$order] = {"order": $order, "created": $created, "email": $email, "lines": []}}
@orders[$order]["lines"][length(@orders[$order]["lines"]) + 1] = mapexcept($*, "order", "created", "email");
end {for (key, order in @orders) {emit1 order}}
"""
DUCKDB_SCRIPT = """
import sys, duckdb
duckdb.sql(f'''COPY (
    SELECT "order", any_value(created) AS created, any_value(email) AS email,
           list(struct_pack(sku, title, quantity, price)) AS lines
    FROM read_csv('{sys.argv[1]}', all_varchar = true) GROUP BY "order") TO '{sys.argv[2]}' (FORMAT json)''')
"""


def write_order_lines(file, size):
    """Write about three lines for each order, in random order."""
    random, writer, line_count = Random(1), csv.writer(file), size // 80
    writer.writerow(["order", "created", "email", "sku", "title", "quantity", "price"])
    for _ in range(line_count):
        order = random.randrange(line_count // 3)
        product = [f"SKU-{random.randrange(9999)}", random.choice(["Mug, blue", "Größe M shirt", "Desk lamp"])]
        amounts = [random.randrange(9), f"{random.random() * 99:.2f}"]
        writer.writerow([order, "2026-05-04T10:11:12Z", f"c{order}@example.com", *product, *amounts])


def write_catalogue(file, size):
    """Write one record, with five shows for each event."""
    random, event_count = Random(size), size // 1000
    file.write('{"events":{')
    for index in range(event_count):
        event = {"name": f"Concert {index}", "description": "An evening of music. " * 6, "topicIds": [3, 5, 8]}
        file.write(f'{"," * bool(index)}"{10**8 + index}":{json.dumps(event, separators=(",", ":"))}')
    file.write('},"shows":[')
    for index in range(5 * event_count):
        prices = [{"amount": random.randrange(9999), "seat": seat} for seat in ("stalls", "balcony")]
        show = {"id": index, "eventId": 10**8 + random.randrange(event_count), "start": 1777881600000, "prices": prices}
        file.write("," * bool(index) + json.dumps(show | {"venue": "PLEYEL"}, separators=(",", ":")))
    file.write("]}\n")


def write_catalogues(file, size):
    for _ in range(size // 10_000):
        write_catalogue(file, 10_000)


WRITERS = {"lines.csv": write_order_lines, "catalogue.json": write_catalogue, "catalogues.jsonl": write_catalogues}


def get_input_file(directory, name, megabytes):
    path = directory / f"{megabytes}-mb-{name}"
    if not path.exists():
        directory.mkdir(parents=True, exist_ok=True)
        with (partial_path := path.with_suffix(".partial")).open("w", encoding="utf-8", newline="") as file:
            WRITERS[name](file, megabytes * 1_000_000)
        partial_path.rename(path)
    return path


def build_command(directory, steps, source):
    return [SPLITWRIGHT, "run", write_config(Path(tempfile.mkdtemp(dir=directory)), steps), source]


def compare_commands(label, command, peers, output, repeats):
    runs = (partial(measure_command, one, stdout_path=output) for one in [command, *peers.values()])
    own, *others = measure_interleaved(repeats, *runs)
    for name, peer in zip(peers, others, strict=True):
        print_row(label, own, name, peer, f"{peer.seconds / own.seconds:.2f}")
    if not peers:
        print_row(label, own, "-", "-", "-")


def compare_groups(options, directory, megabytes):
    source, output = get_input_file(options.data, "lines.csv", megabytes), directory / "out.jsonl"
    peers = {
        "DuckDB": [sys.executable, "-c", DUCKDB_SCRIPT, source, output],
        "Miller": ["mlr", "--icsv", "--ojsonl", "--infer-none", "put", "-q", MILLER_PROGRAM, source],
    }
    peers = {name: command for name, command in peers.items() if name in options.peers and shutil.which(command[0])}
    for label, step, step_peers in [("many groups", GROUP, peers), ("one group", ONE_GROUP, {})]:
        command = build_command(directory, [step], source)
        compare_commands(f"{label}, {megabytes} MB", command, step_peers, output, options.repeats)


def compare_lookups(options, directory, megabytes):
    for label, name, split in [
        ("small records", "catalogues.jsonl", SHOWS),
        ("one record", "catalogue.json", SHOWS),
        ("one record, split into prices", "catalogue.json", PRICES),
    ]:
        source = get_input_file(options.data, name, megabytes)
        command, peers = (
            build_command(directory, [LOOKUP, split], source),
            {"No lookup": build_command(directory, [split], source)},
        )
        compare_commands(f"lookup in {label}, {megabytes} MB", command, peers, directory / "out.jsonl", options.repeats)


if __name__ == "__main__":
    comparisons = {"group": compare_groups, "lookup": compare_lookups}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=comparisons)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 200], metavar="MB")
    parser.add_argument("--peers", nargs="*", default=["DuckDB", "Miller"], help="both hold every group in memory")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--data", type=Path, default=DATA_DIRECTORY, help="the directory in which generated inputs are cached"
    )
    arguments = parser.parse_args()
    print_header("Job", "Splitwright: wall, CPU, memory", "Peer", "Wall, CPU, memory", "Times as fast")
    with tempfile.TemporaryDirectory() as temporary_directory:
        for comparison in [arguments.only] if arguments.only else comparisons:
            for size in arguments.sizes:
                comparisons[comparison](arguments, Path(temporary_directory), size)
