"""Check that time and memory grow linearly, on inputs that could cause quadratic cost. Each runs at several scales."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import orjson
from measure import SPLITWRIGHT, build_piped_command, measure_command, print_header, print_row, write_config

ITEMS = {"path": "orders[].items"}
MESSAGES = {"type": "messages", **ITEMS}
ROWS = {"type": "rows", **ITEMS}
DROP = {"on_empty": "drop"}
SPLIT = {"type": "payloads", "path": "items", "unwrap_single": True}
ONLY_ITEM = {"type": "map", "fields": [{"from": "item.n"}]}
FLATTEN_RECORD = {"type": "rows", "single_as_list": True, "flatten_nested": True, "item_prefix": None}
UNIQUE_ITEMS_CONFIG = {"validate": True, "schema": {"properties": {"items": {"uniqueItems": True}}}}


def generate_field_beside_orders(scale):
    """Scale a large field and the order count. Only 90 orders have items, since each output may copy the field."""
    orders = [{"items": [{"n": n}] if n % (100 * scale) == 0 else []} for n in range(9000 * scale)]
    return [{"note": "x" * 100_000 * scale, "orders": orders}]


def generate_field_beside_more_orders(scale):
    """Scale only the order count. Each order is written with the field, so output size is field size × orders."""
    return [generate_field_beside_orders(scale)[0] | {"note": "x" * 100_000}]


def generate_field_beside_zipped_orders(scale):
    [record] = generate_field_beside_orders(scale)
    return [record | {"orders": [order | {"counts": [1] * len(order["items"])} for order in record["orders"]]}]


def generate_field_beside_items(scale):
    """Scale only the item count. The intermediate messages total field size × items."""
    return [{"note": "x" * 100_000, "items": [*range(12_000 * scale)]}]


def generate_nested_keys(scale):
    return [{"items": [{f"key_{n}": {"value": n} for n in range(30_000 * scale)}]}]


def generate_long_string(scale):
    """Scale the number of 16 MB strings, since one string is limited to 32 MB."""
    return [{"items": ["x" * 16_000_000]}] * scale


def generate_new_keys(scale):
    return [{"items": [{f"key_{n}": n}]} for n in range(6000 * scale)]


def generate_large_object(scale):
    return [dict.fromkeys((f"key_{n}" for n in range(100_000 * scale)), "x" * 985)]


def generate_numbers(scale):
    return [{"orders": [*range(1_000_000 * scale)]}]


def generate_distinct_objects(scale):
    return [{"items": [{"n": n} for n in range(3000 * scale)]}]


def generate_sparse_events(scale):
    """Scale the event count. Each of 200 event types has 5 properties of its own, which makes 1,000 sparse columns."""
    for index in range(50_000 * scale):
        event_type = f"t{index % 200}"
        properties = {f"{event_type}_{key}": index % 97 if key % 2 else "ab" for key in range(5)}
        yield {"id": index, "type": event_type, "properties": properties}


def generate_one_key_records(scale):
    """Scale the record count. The number of distinct keys stays just under the limit of 5,000 columns."""
    return ({f"key_{index % 4900}": index} for index in range(20_000 * scale))


def generate_sibling_lists(scale):
    """Scale two lists of one record. Copying `siblings` into the message of each item would be quadratic."""
    indices = range(1700 * scale)
    return [{"items": [{"n": n} for n in indices], "siblings": [{"a": n, "b": 0} for n in indices]}]


def generate_late_duplicate_key(scale):
    """Scale the number of valid lines before one that has a duplicate key on the path of a parent field."""
    yield from ({"customer": {"country": "AT"}, "items": [{"n": n}]} for n in range(15_000 * scale))
    yield orjson.Fragment('{"customer":{"country":"AT","country":"CA"},"items":[{"n":0}]}')


class Case(NamedTuple):
    generate_records: Callable
    steps: list
    extension: str = "jsonl"
    config: dict | None = None
    is_piped: bool = False


CASES = {
    "50,000 sparse events → CSV": Case(generate_sparse_events, [FLATTEN_RECORD], "csv"),
    "50,000 sparse events → SQLite": Case(generate_sparse_events, [FLATTEN_RECORD], "sqlite"),
    "50,000 sparse events → Parquet": Case(generate_sparse_events, [FLATTEN_RECORD], "parquet"),
    "20,000 sparse records with 4,900 names → Parquet": Case(generate_one_key_records, [FLATTEN_RECORD], "parquet"),
    "messages → remove in a sibling list → map": Case(
        generate_sibling_lists,
        [
            {"type": "messages", "path": "items"},
            {"type": "remove", "path": "siblings[].b"},
            {"type": "map", "fields": [{"from": "items.n"}]},
        ],
    ),
    "A duplicate key after 15,000 lines (1 reject expected)": Case(
        generate_late_duplicate_key, [{"type": "rows", "path": "items", "parent_fields": ["customer.country"]}]
    ),
    "A 100 KB field beside 9,000 orders: messages, empty kept": Case(generate_field_beside_more_orders, [MESSAGES]),
    "A 100 KB field beside 9,000 orders: messages": Case(generate_field_beside_orders, [MESSAGES | DROP]),
    "A 100 KB field beside 9,000 orders: rows": Case(generate_field_beside_orders, [ROWS | DROP]),
    "A 100 KB field beside 9,000 orders: parent_fields": Case(
        generate_field_beside_orders, [{**SPLIT, **ITEMS, "parent_fields": ["note"]}]
    ),
    "A 100 KB field beside 9,000 orders: zip_with": Case(
        generate_field_beside_zipped_orders, [{**MESSAGES, **DROP, "zip_with": ["counts"]}]
    ),
    "A 100 KB field beside 9,000 orders: map": Case(generate_field_beside_orders, [ROWS, ONLY_ITEM]),
    "A 100 KB field and 12,000 items, split and joined": Case(
        generate_field_beside_items, [{"type": "messages", "path": "items", "parts": True}, {"type": "join"}]
    ),
    "30,000 nested keys, flattened": Case(
        generate_nested_keys, [{"type": "rows", "path": "items", "flatten_nested": True}]
    ),
    "A 16 MB string through a pipe": Case(generate_long_string, [SPLIT], is_piped=True),
    "6,000 rows to CSV, each with a new key": Case(generate_new_keys, [{"type": "rows", "path": "items"}], "csv"),
    "remove on a 100 MB map": Case(generate_large_object, [{"type": "remove", "path": "key_7"}]),
    "A 7 MB list, all rejected": Case(generate_numbers, [MESSAGES]),
    "uniqueItems on 3,000 objects": Case(generate_distinct_objects, [SPLIT], config=UNIQUE_ITEMS_CONFIG),
}


def count_lines(path):
    with path.open("rb") as file:
        return sum(1 for _ in file)


def measure_case(case, scale, timeout_seconds):
    """Return a table cell with the time, the memory of the whole run, the file sizes and the reject count."""
    with tempfile.TemporaryDirectory() as directory:
        source, output = Path(directory, "input"), Path(directory, f"output.{case.extension}")
        with source.open("wb") as file:
            file.writelines(orjson.dumps(record) + b"\n" for record in case.generate_records(scale))
        command = [SPLITWRIGHT, "run", write_config(Path(directory), case.steps, **(case.config or {})), "-o", output]
        command = build_piped_command(command, source) if case.is_piped else [*command, source]
        try:
            seconds, _, megabytes = measure_command(command, timeout_seconds=timeout_seconds, exit_codes=(0, 1))
        except TimeoutError:
            return f"over {timeout_seconds} s"
        except RuntimeError as error:
            return f"failed with {error}"
        details = " → ".join(f"{path.stat().st_size / 1e6:,.2f} MB" for path in (source, output))
        if (rejects := Path(f"{output}.rejects.jsonl")).exists():
            details += f", {count_lines(rejects):,} rejected"
        return f"{seconds:.2f} s, {megabytes:,.0f} MB ({details})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run only the cases whose names contain one of these strings")
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--limit", type=int, default=400, metavar="SECONDS", help="the timeout of each run")
    options = parser.parse_args()
    print_header("Case", *(f"{scale}×: time, memory (input → output)" for scale in options.scales))
    for name, case in CASES.items():
        if not options.only or any(text in name for text in options.only):
            print_row(name, *(measure_case(case, scale, options.limit) for scale in options.scales))
