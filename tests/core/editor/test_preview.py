"""Tests of core/editor/preview.py."""

import csv

import pytest

from splitwright.core import split_files
from splitwright.core.editor.preview import iter_outputs, iter_table_cells, run_preview
from support.editor import encode_lines, make_config

FLAT_ROWS = {"type": "rows", "single_as_list": True, "item_prefix": None, "flatten_nested": True}


def read_header(file):
    return next(csv.reader(file.read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([{"id": 1, "ref": None}, {"id": 2, "ref": {"no": 7}}], ["id", "ref.no"]),
        ([{"id": 1, "ref": None}], ["id", "ref"]),
        ([{"id": 1}, {"id": 2, "note": "\ud83d"}, {"\ud83d": 3}], ["id"]),
    ],
)
def test_columns_are_those_of_the_csv_output(tmp_path, records, expected):
    config, source = make_config(FLAT_ROWS), tmp_path / "in.jsonl"
    source.write_bytes(encode_lines(*records))
    split_files(config, [source], tmp_path / "out.csv")
    assert [column.name for column in run_preview(config, source).columns] == expected
    assert read_header(tmp_path / "out.csv") == expected


def test_named_columns_are_those_of_the_csv_files(tmp_path):
    config, source = make_config({"type": "tables", "name": "orders", "lists": ["lines", "tags"]}), tmp_path / "in.json"
    source.write_bytes(encode_lines([{"id": 1, "lines": [{"n": 1}], "tags": []}, {"id": 2, "lines": None}]))
    split_files(config, [source], out_dir=tmp_path / "out", format="csv")
    named = run_preview(config, source).named
    assert len(named) == 3
    assert {name: [column.name for column in table.columns] for name, table in named.items()} == {
        file.stem: read_header(file) for file in (tmp_path / "out").glob("*.csv")
    }


@pytest.mark.parametrize("block_size", [32, 1 << 20])
def test_sizes_cover_the_outputs_that_are_not_kept(block_size):
    texts = [b'{"a":[%b],"b":{"c":[%b]}}' % ((b",".join([b"123"] * count),) * 2) for count in (1, 300, 90)]
    sample = b"\n".join(texts).replace(b",", b", ")
    config = make_config({"type": "remove", "path": "absent", "optional": True})
    preview = run_preview(config, sample, limit=1, block_size=block_size)
    assert [output.data for output in preview.outputs] == texts[:1]
    assert preview.output_bytes == sum(map(len, texts))
    batches = run_preview(make_config({"type": "batch", "batch_size": 1}), sample, limit=1, block_size=block_size)
    assert batches.size_counts == {len(text) + 2: 1 for text in texts}


def test_iter_outputs_counts_only_the_requested_name():
    sample = encode_lines(*({"kind": "ab"[number % 2]} for number in range(6)))
    outputs = iter_outputs(make_config({"type": "route", "by": "kind"}), sample, "b", 1)
    assert [(output.position, output.record) for output in outputs] == [(3, 4), (5, 6)]


def test_table_cells_have_a_row_for_each_element():
    rows = [*iter_table_cells([b'{"a":1.10}', b"[]", b'[{"b":[1]},"x"]'])]
    assert rows == [(0, {"a": b"1.10"}), (2, {"b": b"[1]"}), (2, {"value": b'"x"'})]
