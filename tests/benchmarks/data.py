"""Synthetic benchmark inputs. Each file is generated once per size and cached in the data directory."""

import base64
import gzip
import json
import random
import shutil
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import orjson
from tweets import generate_tweet, serialize_tweet

WORDS = ["oak", "linen", "brass", "matte", "large", "spare", "crème", "größer", "kit", "cable", "shade", "hinge"]
DISTINCT_RECORD_COUNT = 20_000


def generate_phrase(rng, max_word_count):
    return " ".join(rng.choices(WORDS, k=rng.randint(2, max_word_count)))


def generate_order(rng, index):
    """Return an order of about 800 bytes with 1 to 7 line items."""
    items = [
        {
            "id": index * 8 + position,
            "sku": f"P-{rng.randrange(10**6):06}",
            "title": generate_phrase(rng, 4),
            "quantity": rng.randint(1, 9),
            "price": rng.randrange(100, 30_000) / 100,
            "taxable": rng.random() < 0.8,
            "tax_lines": [{"title": "Sales", "rate": rng.choice([0.07, 0.19])}],
        }
        for position in range(rng.randint(1, 7))
    ]
    return {
        "id": 7_000_000_000 + index,
        "email": f"buyer{index}@example.com",
        "created_at": f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}T08:30:00+02:00",
        "currency": rng.choice(["EUR", "USD"]),
        "total": rng.randrange(100, 100_000) / 100,
        "paid": rng.random() < 0.85,
        "note": generate_phrase(rng, 6) if rng.random() < 0.25 else None,
        "customer": {
            "id": rng.randrange(10**6),
            "name": generate_phrase(rng, 2),
            "country": rng.choice(["AT", "CA", "NL"]),
        },
        "tags": rng.sample(WORDS, rng.randint(0, 3)),
        "line_items": items,
    }


def generate_varying_keys_record(rng, index):
    """Return a record whose line items each have a random subset of 12 keys."""

    def generate_item():
        return {f"field_{key}": rng.randrange(1000) for key in range(12) if rng.random() < 0.6}

    return {"id": index, "line_items": [generate_item() for _ in range(rng.randint(0, 8))]}


def generate_wide_record(rng, index):
    """Return a record with 300 string fields and two line items of 200 numbers each."""
    items = [{f"metric_{key}": rng.randrange(10**4) for key in range(200)} for _ in range(2)]
    return {**{f"label_{key}": rng.choice(WORDS) for key in range(300)}, "id": index, "line_items": items}


def generate_nested_record(rng, index):
    """Return a record with line items and ten nested objects of 14 fields each."""
    groups = {f"group_{group}": {f"field_{key}": rng.choice(WORDS) for key in range(14)} for group in range(10)}
    return {"id": index, **groups, "line_items": generate_order(rng, index)["line_items"]}


def generate_optional_keys_order(rng, index):
    """Return an order in which `note`, `tags`, `title` and `taxable` are each absent 30 % of the time."""
    record = generate_order(rng, index)
    for parent, keys in [(record, ["note", "tags"]), *((item, ["title", "taxable"]) for item in record["line_items"])]:
        for key in keys:
            if rng.random() < 0.3:
                del parent[key]
    return record


def generate_tiny_items_record(rng, index):
    return {"id": index, "line_items": [rng.randrange(100) for _ in range(50)]}


def generate_escaped_record(rng, index):
    text = f'said "{generate_phrase(rng, 5)}",\n\tthen C:\\{generate_phrase(rng, 3)}\\ [{{'
    return {"id": index, "note": text, "line_items": [{"id": position, "title": text} for position in range(4)]}


def generate_queue_message(rng, index):
    """Return a message whose `body` is a JSON string, with two arrays of equal length."""
    record = generate_order(rng, index)
    items = record.pop("line_items")
    return {"body": json.dumps(record), "line_items": items, "counts": [item["quantity"] for item in items]}


def encode_base64(data):
    return base64.b64encode(data).decode()


def encode_json_lines(order):
    return "\n".join(map(json.dumps, order["line_items"]))


def encode_pairs(order):
    return [{"key": key, "value": value} for key, value in order.items()]


def encode_rows(order):
    return [list(item.values()) for item in order["line_items"]]


def encode_dynamodb(value):
    """Return a DynamoDB attribute value: {"n": 1} gives {"M": {"n": {"N": "1"}}}."""
    if isinstance(value, dict):
        return {"M": {key: encode_dynamodb(member) for key, member in value.items()}}
    if isinstance(value, list):
        return {"L": list(map(encode_dynamodb, value))}
    if value is None:
        return {"NULL": True}
    if isinstance(value, bool):
        return {"BOOL": value}
    return {"S": value} if isinstance(value, str) else {"N": str(value)}


def encode_otlp(value):
    """Return an OpenTelemetry AnyValue: [1] gives {"arrayValue": {"values": [{"intValue": "1"}]}}."""
    if isinstance(value, dict):
        return {"kvlistValue": {"values": encode_pairs({key: encode_otlp(member) for key, member in value.items()})}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(encode_otlp, value))}}
    if value is None:
        return {}
    if type(value) is int:
        return {"intValue": str(value)}
    return {{bool: "boolValue", float: "doubleValue", str: "stringValue"}[type(value)]: value}


def make_packed_generator(encode):
    """Return a generator function for records whose `body` is `encode(order)`."""
    return lambda rng, index: {"id": index, "body": encode(generate_order(rng, index))}


BODY_ENCODERS = {
    "base64": lambda order: encode_base64(orjson.dumps(order)),
    "gzip_base64": lambda order: encode_base64(gzip.compress(orjson.dumps(order), mtime=0)),
    "jsonl": encode_json_lines,
    "pairs": encode_pairs,
    "columns": encode_rows,
    "dynamodb": lambda order: encode_dynamodb(order)["M"],
    "otlp": lambda order: {"attributes": encode_otlp(order)["kvlistValue"]["values"]},
}
RECORD_GENERATORS = {
    "order": generate_order,
    "varying": generate_varying_keys_record,
    "wide": generate_wide_record,
    "nested": generate_nested_record,
    "optional": generate_optional_keys_order,
    "tiny": generate_tiny_items_record,
    "escaped": generate_escaped_record,
    "queued": generate_queue_message,
    "tweet": generate_tweet,
    **{shape: make_packed_generator(encode) for shape, encode in BODY_ENCODERS.items()},
}
SERIALIZERS = {"tweet": serialize_tweet}
"""The shapes whose compact form is not that of orjson."""


def repeat_to_size(texts, megabytes):
    """Yield `texts` cyclically until their total size reaches `megabytes`."""
    size = 0
    for text in cycle(texts):
        yield text
        if (size := size + len(text)) >= megabytes * 1e6:
            return


def iter_serialized_records(shape, megabytes, dumps):
    rng = random.Random(0)
    records = (RECORD_GENERATORS[shape](rng, index) for index in range(DISTINCT_RECORD_COUNT))
    return repeat_to_size(map(dumps, records), megabytes)


@contextmanager
def create_atomically(path):
    """Yield a binary file that is renamed to `path` on success, so that the cache never holds a partial input."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(".tmp")
    with temporary_path.open("wb") as file:
        yield file
    temporary_path.rename(path)


def write_joined(file, head, texts, separator, tail):
    file.write(head + next(texts))
    while batch := list(islice(texts, 1000)):
        file.write(separator + separator.join(batch))
    file.write(tail)


def get_input_file(directory: Path, layout: str, megabytes: float, shape: str = "order") -> Path:
    """Return the path of an input of about `megabytes`, generating the file if it is not cached.

    `shape` is a key of RECORD_GENERATORS. `layout` is one of:

    - lines, spaced, gzip: JSON Lines that is compact, has spaces after separators, or is compressed.
    - list: one array of records.
    - wrapped, pretty: one object with the records under `orders`, compact or indented.
    - numbers: like wrapped, with integers instead of records.
    """
    path = directory / f"{shape}-{layout}-{megabytes}.json"
    if path.exists():
        return path
    wrapper = b'{"batch_ref":"B-7","orders":[', b",", b'],"next_page":null}'
    with create_atomically(path) as file:
        if layout == "gzip":
            with (
                get_input_file(directory, "lines", megabytes, shape).open("rb") as plain,
                gzip.open(file, "wb", 1) as compressed,
            ):
                shutil.copyfileobj(plain, compressed)
        elif layout == "numbers":
            write_joined(file, wrapper[0], (b"%d" % n for n in range(int(megabytes * 1e6 / 9))), *wrapper[1:])
        else:
            dumps = {
                "spaced": lambda record: json.dumps(record).encode(),
                "pretty": lambda record: orjson.dumps(record, option=orjson.OPT_INDENT_2),
            }.get(layout, SERIALIZERS.get(shape, orjson.dumps))
            head, separator, tail = {"list": (b"[", b",", b"]"), "wrapped": wrapper, "pretty": wrapper}.get(
                layout, (b"", b"\n", b"\n")
            )
            write_joined(file, head, iter_serialized_records(shape, megabytes, dumps), separator, tail)
    return path
