"""One numbered file per output."""

import io

import pytest

from splitwright.core import split_files
from support.running import BLOCK_SIZES, make_config
from support.table_files import TABLE_FORMATS, encode_records, read_rows


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("options", "files"),
    [
        ({"batch_size": 2}, [b"1\n[2,3]\n", b"4\n"]),
        ({"batch_size": 2, "wrap": "w"}, [b'{"w":[1,[2,3]]}\n', b'{"w":[4]}\n']),
        ({"unwrap_single": True}, [b"1\n", b"[2,3]\n", b"4\n"]),
    ],
)
def test_file_of_a_batch_has_a_line_for_each_item(tmp_path, options, files, block_size):
    config, source = make_config({"type": "payloads", "path": "xs", **options}), io.BytesIO(b'{"xs":[1,[2,3],4]}')
    split_files(config, [source], out_dir=tmp_path, format="jsonl", block_size=block_size)
    assert [file.read_bytes() for file in sorted(tmp_path.iterdir())] == files


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("extension", TABLE_FORMATS)
def test_table_file_omits_and_rejects_a_row_with_a_lone_surrogate(tmp_path, extension, block_size):
    valid, invalid = {"a": "x"}, {"a": "cut \ud83d"}
    batches = [[invalid], [valid], [valid, invalid, valid], [{"\ud83d": 1}], [invalid, invalid], [valid]]
    config = make_config({"type": "payloads", "path": "xs", "batch_size": 3})
    source, directory = encode_records([{"xs": items} for items in batches]), tmp_path / "out"
    split_files(config, [source], out_dir=directory, format=extension, block_size=block_size)
    tables = [read_rows(file)[1:] for file in sorted(directory.iterdir())]
    assert tables == [[], [["x"]], [["x"], ["x"]], [], [], [["x"]]]
    assert (tmp_path / "out.rejects.jsonl").read_text().count("lone surrogate") == 5


@pytest.mark.parametrize("extension", TABLE_FORMATS)
@pytest.mark.parametrize(
    "step",
    [
        {"type": "rows", "path": "xs", "item_prefix": None},
        {"type": "payloads", "path": "xs", "unwrap_single": True},
    ],
    ids=["rows", "payloads"],
)
def test_outputs_that_are_not_batches_form_one_table(tmp_path, extension, step):
    source = encode_records([{"xs": [{"a": "x"}, {"a": "y"}]}, {"xs": [{"a": "z"}]}])
    split_files(make_config(step), [source], out_dir=tmp_path, format=extension, block_size=8)
    files = {file.name: read_rows(file) for file in tmp_path.iterdir()}
    assert files == {f"000001.{extension}": [["a"], ["x"], ["y"], ["z"]]}


def test_json_file_keeps_a_lone_surrogate(tmp_path):
    split_files(make_config({"type": "batch"}), [encode_records([{"a": "\ud83d"}])], out_dir=tmp_path)
    assert (tmp_path / "000001.json").read_bytes() == rb'[{"a":"\ud83d"}]' + b"\n"
