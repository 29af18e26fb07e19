"""Measure what a date or a template adds to a run, and compare four bundled recipes with jq or DuckDB."""

import argparse
import json
import random
import sys
import tempfile
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path

from data import generate_phrase
from measure import DATA_DIRECTORY, measure_command, measure_interleaved, print_header, print_row
from tables import measure_run, measure_splitwright

RECIPES = Path(__file__).parents[2] / "resources/examples/recipes"
COPIED_FIELDS = [{"from": name} for name in ("shop", "event", "sku")]
# Name: the entry that converts, the entry that only copies, and the format.
ENTRIES = {
    "epoch to timestamp": ({"from": "at", "type": "timestamp", "unit": "ms"}, {"from": "at"}, "jsonl"),
    "the same, to Parquet": ({"from": "at", "type": "timestamp", "unit": "ms"}, {"from": "at"}, "parquet"),
    "format to timestamp": ({"from": "seen", "type": "timestamp", "format": "%d.%m.%Y %T"}, {"from": "seen"}, "jsonl"),
    "template": ({"to": "key", "template": "{shop}-{sku}-{at}"}, {"from": "at"}, "jsonl"),
    "join": ({"from": "tags", "join": ", "}, {"from": "tags"}, "jsonl"),
}
DUCKDB_SCRIPT = """
import sys, duckdb
duckdb.sql(f'''COPY (
    SELECT * REPLACE (epoch_ms("at") AS "at"), epoch_ms("at")::DATE AS day FROM read_ndjson('{sys.argv[1]}')
) TO '{sys.argv[2]}' (FORMAT parquet, PARTITION_BY (shop, day))''')
"""
# These do less than the recipes: the tree has parent ids and no node numbers, and the requests have no size limit.
JQ_PROGRAMS = {
    "category-tree": """def flat(parent; depth): del(.subcategories) + {parent: parent, depth: depth},
        (.id as $id | .subcategories[] | flat($id; depth + 1)); .categories[] | flat(null; 0)""",
    "analytics-report": """[.dimensionHeaders[].name, .metricHeaders[].name] as $names | .rows[]
        | [.dimensionValues[].value, (.metricValues[].value | tonumber)] as $cells
        | reduce range($names | length) as $index ({}; .[$names[$index]] = $cells[$index])""",
    "elasticsearch-bulk": ".products[] | {index: {_id: .sku}}, .",
}


def generate_event(rng, index):
    milliseconds = 1_777_881_600_000 + rng.randrange(7 * 86_400_000)
    return {
        "shop": rng.choice(["north", "south", "east"]),
        "at": milliseconds,
        "seen": f"{datetime.fromtimestamp(milliseconds // 1000, UTC):%d.%m.%Y %H:%M:%S}",
        "event": rng.choice(["view", "buy"]),
        "sku": f"P-{index:06}",
        "tags": generate_phrase(rng, 3).split(),
    }


def generate_category(rng, index, depth=0):
    children = [generate_category(rng, rng.randrange(10**6), depth + 1) for _ in range(rng.randrange(6 - depth))]
    return {"id": index, "name": generate_phrase(rng, 3), "subcategories": children}


def generate_report_row(rng, _):
    return {
        "dimensionValues": [{"value": generate_phrase(rng, 2)}, {"value": rng.choice(["mobile", "desktop"])}],
        "metricValues": [{"value": str(rng.randrange(1000))}, {"value": f"{rng.random() * 900:.2f}"}],
    }


def generate_product(rng, index):
    return {"sku": f"P-{index:06}", "name": generate_phrase(rng, 6), "price": rng.randrange(100, 30_000) / 100}


REPORT_HEADERS = json.dumps(json.loads((RECIPES / "samples/report.json").read_bytes()) | {"rows": []})
# Recipe: the generator of items, and the text before, between and after them.
INPUTS = {
    "shop-days": (generate_event, "", "\n", "\n"),
    "category-tree": (generate_category, '{"categories":[', ",", "]}"),
    "analytics-report": (generate_report_row, REPORT_HEADERS.removesuffix("]}"), ",", "]}"),
    "elasticsearch-bulk": (generate_product, '{"products":[', ",", "]}"),
}


def get_input_file(directory, recipe, megabytes):
    """Return the cached input, which repeats about 1 MB of distinct items."""
    path, (generate_item, start, separator, end) = directory / f"{recipe}-{megabytes}.json", INPUTS[recipe]
    if not path.exists():
        rng, items, size, indices = random.Random(1), [], 0, count()
        while size < 10**6:
            items.append(json.dumps(generate_item(rng, next(indices)), separators=(",", ":")))
            size += len(items[-1]) + 1
        directory.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".partial").open("w") as file:
            file.writelines((separator if index else start) + separator.join(items) for index in range(megabytes))
            file.write(end)
        path.with_suffix(".partial").rename(path)
    return path


def compare_entries(source, directory, repeats):
    print_header("Map entry", "With it: wall, CPU, memory", "With a plain copy", "Times the CPU")
    for name, (*entries, extension) in ENTRIES.items():
        steps = ([{"type": "map", "fields": [*COPIED_FIELDS, entry]}] for entry in entries)
        runs = (partial(measure_splitwright, one, source, directory, extension, one_file=True) for one in steps)
        converted, copied = measure_interleaved(repeats, *runs)
        print_row(name, converted, copied, f"{converted.cpu_seconds / copied.cpu_seconds:.2f}")


def compare_recipes(get_source, directory, repeats, *, alone):
    print_header("Recipe", "Splitwright: wall, CPU, memory", *([] if alone else ["jq or DuckDB", "Times as fast"]))
    for recipe in INPUTS:
        source, steps = get_source(recipe), json.loads((RECIPES / f"{recipe}.json").read_bytes())["steps"]
        steps[-1] |= {"max_bytes": 5_000_000} if "max_bytes" in steps[-1] else {}
        extension, one_file = "jsonl" if recipe in JQ_PROGRAMS else "parquet", steps[-1]["type"] in ("rows", "map")
        run_recipe = partial(measure_splitwright, steps, source, directory, extension, one_file=one_file)
        if recipe in JQ_PROGRAMS:
            run_peer = partial(measure_command, ["jq", "-c", JQ_PROGRAMS[recipe], source], stdout_path=directory / "jq")
        else:
            run_peer = partial(
                measure_run, [sys.executable, "-c", DUCKDB_SCRIPT, source, directory / "out/d"], directory
            )
        measurement, *peers = measure_interleaved(repeats, run_recipe, *([] if alone else [run_peer]))
        print_row(recipe, measurement, *peers, *(f"{peer.seconds / measurement.seconds:.1f}" for peer in peers))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["entries", "recipes"])
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 200], metavar="MB")
    parser.add_argument("--alone", action="store_true", help="do not run jq and DuckDB")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--data", type=Path, default=DATA_DIRECTORY, help="the directory in which inputs are cached")
    options = parser.parse_args()
    for megabytes in options.sizes:
        print(f"\n{megabytes} MB")
        get_sized_input = partial(get_input_file, options.data, megabytes=megabytes)
        with tempfile.TemporaryDirectory() as name:
            if options.only != "recipes":
                compare_entries(get_sized_input("shop-days"), Path(name), options.repeats)
            if options.only != "entries":
                compare_recipes(get_sized_input, Path(name), options.repeats, alone=options.alone)
