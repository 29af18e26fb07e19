"""Benchmark real payloads: repeat the records of each JSON file in a directory to make a large JSON Lines input.

Each input is reduced to three columns, beside ClickHouse and DuckDB, and flattened to CSV. Both jobs are derived from
the data.
"""

import argparse
import hashlib
import sys
import tempfile
from functools import partial
from pathlib import Path

import orjson
from compare import Job, build_splitwright_contender, compare_job, make_column_job, measure_contender
from data import create_atomically, repeat_to_size, write_joined
from growth import FLATTEN_RECORD
from measure import DATA_DIRECTORY, measure_interleaved, print_header, print_row
from queries import DATABASES, Column

FLATTEN_JOB = Job("Flattened → CSV", [FLATTEN_RECORD], "csv")


def iter_leaves(value, path=()):
    """Yield (path, value) for each scalar and array that is reached through objects only."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from iter_leaves(member, (*path, key))
    else:
        yield path, value


def is_record_list(value):
    return isinstance(value, list) and bool(value) and all(isinstance(element, dict) for element in value)


def load_records(path):
    """Return the lines of JSON Lines, or the array of objects that is over half of a document, or else the document.

    Raise ValueError if the file is not JSON, or if the records are not objects.
    """
    content = path.read_bytes()
    try:
        document = orjson.loads(content)
    except ValueError:
        document = [orjson.loads(line) for line in content.splitlines() if line.strip()]
    min_size = len(orjson.dumps(document)) / 2
    for _, value in iter_leaves(document):
        if is_record_list(value) and len(orjson.dumps(value)) > min_size:
            return value
    if not isinstance(document, dict):
        raise ValueError("expected an object or an array of objects")
    return [document]


def choose_columns(records):
    """Return the first, middle and last of the scalars that have the same type in every record.

    Integers mixed with floats count as floats. Keys that would need escaping in a path or in SQL are ignored.
    Raise ValueError if there are fewer than three.
    """
    leaves_by_record = [dict(iter_leaves(record)) for record in records]
    columns = []
    for path in leaves_by_record[0]:
        types = {type(leaves.get(path)) for leaves in leaves_by_record}
        if types in ({str}, {bool}, {int}, {float}, {int, float}) and all(key.isidentifier() for key in path):
            columns.append(Column(path, float if float in types else types.pop()))
    if len(columns) < 3:
        raise ValueError(f"3 scalar fields must be in every record, but only {len(columns)} are")
    return [columns[0], columns[len(columns) // 2], columns[-1]]


def get_repeated_input_file(directory, records, megabytes):
    """Return the path of JSON Lines that repeat `records` up to `megabytes`, writing the file if it is not cached."""
    texts = list(map(orjson.dumps, records))
    path = directory / f"sample-{hashlib.sha256(b''.join(texts)).hexdigest()[:16]}-{megabytes}.json"
    if not path.exists():
        with create_atomically(path) as file:
            write_joined(file, b"", repeat_to_size(texts, megabytes), b"\n", b"\n")
    return path


def measure_flatten_job(source, repeats):
    with tempfile.TemporaryDirectory(dir=source.parent) as directory:
        output = Path(directory, "output.csv")
        contender = build_splitwright_contender(FLATTEN_JOB, source, output)
        [result] = measure_interleaved(repeats, partial(measure_contender, contender, output))
    return f"{result.seconds:.2f} s, {result.megabytes:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the directory of payload files")
    parser.add_argument("only", nargs="*", help="use only the files whose names contain one of these strings")
    parser.add_argument("--sizes", type=int, nargs="+", default=[200], metavar="MB")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--data", type=Path, default=DATA_DIRECTORY, help="the directory of cached inputs")
    options = parser.parse_args()
    jobs = []
    for path in sorted(options.directory.iterdir()):
        if path.is_file() and (not options.only or any(text in path.name for text in options.only)):
            try:
                records = load_records(path)
                jobs.append((records, make_column_job(path.name, choose_columns(records))))
            except ValueError as error:
                print(f"Skipping {path.name}: {error}", file=sys.stderr)
    print_header("File", "Columns", "Input", "Three columns", "Lead", *DATABASES, FLATTEN_JOB.label)
    for size in options.sizes:
        for records, job in jobs:
            source = get_repeated_input_file(options.data, records, size)
            cells = compare_job(job.label, job, source, DATABASES, options.repeats, extra_commands={})
            column_names = ", ".join(column.name for column in job.columns)
            print_row(job.label, column_names, f"{size:,} MB", *cells, measure_flatten_job(source, options.repeats))


if __name__ == "__main__":
    main()
