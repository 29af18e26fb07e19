"""The Python API: `split_values`, `split_bytes` and `split_files`."""

import io
import itertools
from array import array
from datetime import datetime
from decimal import Decimal

import pytest

from splitwright.core import (
    Cause,
    InputError,
    SplitwrightError,
    split_bytes,
    split_files,
    split_values,
)
from support.running import make_config

ITEMS = make_config({"type": "payloads", "path": "xs", "unwrap_single": True})


def test_values_round_trip():
    items = [9007199254740993, 10**30, 0.1, 1e22, -0.0, Decimal("0.30000000000000005"), "é", None, {"b": True, "a": []}]
    assert [*map(repr, split_values(ITEMS, [{"xs": items}]))] == [*map(repr, items)]


def test_values_are_split_lazily():
    endless = ({"xs": [number]} for number in itertools.count())
    assert [*itertools.islice(split_values(ITEMS, endless), 3)] == [0, 1, 2]


def test_rejects_and_report_follow_the_outputs():
    split = split_values(ITEMS, [{"xs": [1]}, {"xs": 2}, {"xs": [float("nan")]}])
    assert [*split] == [1]
    assert [(reject.cause, reject.record) for reject in split.rejects] == [(Cause.SOURCE_DATA, 2), (Cause.NOT_JSON, 3)]
    assert (split.report.outputs, split.report.skipped, split.report.exit_status) == (1, 2, 1)


def test_a_decimal_nan_is_skipped_like_a_float_one():
    split = split_values(ITEMS, [{"xs": [Decimal("NaN")]}, {"xs": [1]}])
    assert ([*split], [reject.cause for reject in split.rejects]) == ([1], [Cause.NOT_JSON])


def test_a_record_or_file_name_outside_a_list_is_a_type_error():
    with pytest.raises(TypeError, match=r"\[record\]"):
        split_values(ITEMS, {"xs": [1]})
    with pytest.raises(TypeError, match=r"\[file\]"):
        split_files(ITEMS, "input.json")


@pytest.mark.parametrize("source", [bytes, io.BytesIO])
def test_bytes_keep_their_literals(source):
    data = '{"xs": [19.90, -0, {"a": "\u2028\x85"}]}'.encode()
    assert [*split_bytes(ITEMS, source(data))] == [b"19.90", b"-0", '{"a":"\u2028\x85"}'.encode()]


def test_an_invalid_document_raises_with_its_line_and_column():
    with pytest.raises(InputError) as raised:
        [*split_bytes(ITEMS, b'{\n"xs": [1,]}')]
    assert (raised.value.line, raised.value.column) == (2, 9)


def test_progress_rises_to_the_total(tmp_path):
    file, seen = tmp_path / "input.jsonl", []
    total = file.write_bytes(b'{"xs":[1]}\n' * 100)
    split_files(ITEMS, [file, str(file)], tmp_path / "out", progress=lambda *counts: seen.append(counts), block_size=50)
    assert seen == sorted(seen)
    assert seen[-1] == (2 * total, 2 * total)


def test_an_exception_from_progress_cancels_the_run(tmp_path):
    def cancel(done, total):
        raise LookupError

    with pytest.raises(LookupError):
        split_files(ITEMS, [io.BytesIO(b'{"xs":[1]}')], tmp_path / "out.jsonl", progress=cancel)
    assert [*tmp_path.iterdir()] == []


def test_text_is_split_as_its_bytes_are():
    assert [*split_bytes(ITEMS, '{"xs": ["é"]}')] == ['"é"'.encode()]


def test_pandas_and_numpy_style_values_are_accepted():
    class Timestamp(datetime):
        pass

    split = split_values(ITEMS, [{"xs": [Timestamp(2026, 1, 2), array("i", [1])]}, {"xs": array("d", [float("nan")])}])
    assert [*split] == ["2026-01-02T00:00:00", [1]]
    assert [reject.cause for reject in split.rejects] == [Cause.NOT_JSON]


@pytest.mark.parametrize(
    ("call", "phrase"),
    [
        (lambda: split_bytes("config.json", b""), "load_config"),
        (lambda: split_bytes(ITEMS, io.StringIO("{}")), "binary"),
        (lambda: split_bytes(ITEMS, b"", input_format="ndjson"), "must be one of auto"),
        (lambda: split_files(ITEMS, [io.BytesIO()], format="avro"), "must be one of jsonl"),
        (lambda: split_values(ITEMS, [{"xs": [1j]}]), "of type complex"),
    ],
)
def test_a_wrong_argument_is_named(call, phrase):
    with pytest.raises((TypeError, SplitwrightError), match=phrase):
        list(call())


@pytest.mark.parametrize(
    ("step", "text", "hint"),
    [
        ({"path": "a"}, "[1]", "set parse_json_text to true"),
        ({"path": "a.b"}, '{"b": [1]}', "set parse_json_text to true"),
        ({"path": "a", "parse_json_text": True}, "[1,2", "The JSON in it is invalid"),
        ({"path": "a", "delimiter": ";"}, "x;y", "set mode to string"),
    ],
)
def test_a_reject_for_text_names_the_likely_remedy(step, text, hint):
    split = split_values(make_config({"type": "payloads", **step}), [{"a": text}])
    assert [*split] == [] and hint in split.rejects[0].message


def test_a_part_that_differs_names_the_field():
    messages = [
        *split_values(make_config({"type": "messages", "path": "xs", "parts": True}), [{"xs": [1, 2], "a": {}}])
    ]
    messages[1]["a"]["status"] = "late"
    split = split_values(make_config({"type": "join"}), messages)
    assert len([*split]) == 1 and split.rejects[0].message.endswith("this part's a.status.")


@pytest.mark.parametrize(
    ("key", "prefix"), [("caches", "cache"), ("sms", "sms"), ("batches", "batch"), ("SKUs", "SKU")]
)
def test_a_prefix_is_the_singular_of_its_key(key, prefix):
    assert [*split_values(make_config({"type": "rows", "path": key}), [{key: [{"a": 1}]}])] == [{f"{prefix}.a": 1}]


def test_a_decimal_is_a_float_if_that_has_the_same_value():
    literals = ["19.99", "19.90", "1E+3", "0.30000000000000005", "1E+400"]
    outputs = [*split_values(ITEMS, [{"xs": [*map(Decimal, literals)]}])]
    assert [*map(repr, outputs)] == ["19.99", "19.9", "1000.0", "Decimal('0.30000000000000005')", "Decimal('1E+400')"]


@pytest.mark.parametrize("depth", [0, 5000])
def test_a_value_that_python_cannot_write_is_skipped(depth):
    unserializable = 1 if depth else 10**5000
    for _ in range(depth):
        unserializable = [unserializable]
    split = split_values(ITEMS, [{"xs": [1]}, {"xs": [unserializable]}, {"xs": [3]}])
    assert ([*split], [reject.record for reject in split.rejects]) == ([1, 3], [2])


@pytest.mark.parametrize("extra", [{"s": "\ud83d"}, {"\ud83d": ["é"]}])
def test_lone_surrogate_does_not_change_other_values(extra):
    item = {"a": Decimal("19.90"), "at": datetime(2020, 1, 2), "bytes": b"x", "set": {1}, 1: None}
    expected = {"a": 19.9, "at": "2020-01-02T00:00:00", "bytes": "eA==", "set": [1], "1": None}
    assert [*split_values(ITEMS, [{"xs": [item]}, {"xs": [item | extra]}])] == [expected, expected | extra]
