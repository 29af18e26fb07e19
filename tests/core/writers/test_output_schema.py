"""A key that is only sometimes an object or a list leaves no all-null column, in any table format."""

import pytest

from splitwright.core import split_files
from support.running import make_config
from support.table_files import TABLE_FORMATS, encode_records, read_rows

FLATTEN = {"type": "rows", "path": "xs", "item_prefix": None, "flatten_nested": True}
ITEMS = [{"k": "a", "ref": None, "note": None}, {"k": "a", "ref": {"no": "7"}, "note": None}]
EXPECTED_ROWS = [["k", "note", "ref.no"], ["a", None, None], ["a", None, "7"]]

pytestmark = pytest.mark.parametrize("extension", TABLE_FORMATS)


@pytest.mark.parametrize("block_size", [16, 1 << 16])
@pytest.mark.parametrize(
    "later_steps", [[], [{"type": "route", "by": "k"}], [{"type": "batch"}]], ids=["file", "route", "numbered"]
)
def test_null_beside_a_flattened_object(tmp_path, extension, later_steps, block_size):
    source = encode_records({"xs": [item]} for item in ITEMS)
    destination = {"out_dir": tmp_path} if later_steps else {"output": tmp_path / f"out.{extension}"}
    split_files(make_config(FLATTEN, *later_steps), [source], **destination, format=extension, block_size=block_size)
    assert [*map(read_rows, tmp_path.iterdir())] == [EXPECTED_ROWS]


@pytest.mark.parametrize("block_size", [16, 1 << 16])
def test_null_beside_the_list_of_a_child_table(tmp_path, extension, block_size):
    source = encode_records([{"id": "a", "xs": None}, {"id": "b", "xs": ["x"]}])
    split_files(make_config({"type": "tables"}), [source], out_dir=tmp_path, format=extension, block_size=block_size)
    assert read_rows(tmp_path / f"records.{extension}")[0] == ["_row", "id"]


def test_column_with_any_other_value_stays(tmp_path, extension):
    source = encode_records([{"xs": [{"ref": None}, {"ref": {"no": "7"}}, {"ref": "x"}]}])
    split_files(make_config(FLATTEN), [source], file := tmp_path / f"out.{extension}")
    assert read_rows(file) == [["ref", "ref.no"], [None, None], [None, "7"], ["x", None]]
