"""All Parquet files of a route or of numbered outputs form one dataset."""

import io
import json

import pytest

from splitwright.core import split_files
from support.parquet import MIXED_RECORDS, assert_dataset_has_mixed_rows
from support.running import make_config

dataset = pytest.importorskip("pyarrow.dataset")

ROUTE = {"type": "route", "by": "key"}


def write_dataset(directory, steps, lines, **options):
    source = io.BytesIO("\n".join(lines).encode())
    split_files(make_config(*steps), [source], out_dir=directory, format="parquet", **options)
    return {file.name: file.read_bytes() for file in directory.iterdir()}


@pytest.mark.parametrize("step", [ROUTE, {"type": "batch", "batch_size": 1}], ids=["route", "numbered"])
def test_files_share_one_schema(tmp_path, step):
    files = write_dataset(tmp_path / "one", [step], MIXED_RECORDS * 20)
    assert_dataset_has_mixed_rows(tmp_path / "one")
    write_dataset(tmp_path / "two", [step], MIXED_RECORDS * 20, jobs=2, block_size=32)
    assert_dataset_has_mixed_rows(tmp_path / "two")
    assert {file.name: file.read_bytes() for file in (tmp_path / "two").iterdir()} == files


def test_no_file_name_is_hidden_from_a_dataset_reader(tmp_path):
    keys = [None, "_none", "_x", ".x", "-x", "CON", "/x", "_" * 300, "a" + "_." * 150, *map(str, range(30))]
    files = write_dataset(tmp_path, [ROUTE], [json.dumps({"key": key}) for key in keys])
    assert not [name for name in files if name[0] in "_."]
    assert {*dataset.dataset(tmp_path).to_table()["key"].to_pylist()} == {*keys}


def test_a_file_with_no_fields_gets_the_columns_of_the_others(tmp_path):
    write_dataset(tmp_path, [{"type": "batch", "batch_size": 1}], ["{}", '{"a":1}'])
    assert dataset.dataset(tmp_path).to_table().to_pylist() == [{"a": None}, {"a": 1}]


def test_the_type_from_a_map_applies_to_every_file(tmp_path):
    fields = [{"from": "key"}, {"from": "total", "type": "number"}]
    write_dataset(tmp_path, [{"type": "map", "fields": fields}, ROUTE], ['{"key":"a","total":1}', '{"key":"b"}'])
    assert [*map(str, dataset.dataset(tmp_path).schema.types)] == ["string", "double"]
