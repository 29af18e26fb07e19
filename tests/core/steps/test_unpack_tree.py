import pytest

from splitwright.core.steps.unpack import tree
from support.exact import as_lines
from support.model import Model
from support.running import BLOCK_SIZES, run

STEPS = [{"type": "unpack", "path": "t", "as": "tree"}]


def build_tree(depth):
    return {"name": "x" * depth, "children": [*map(build_tree, range(depth))]}


@pytest.mark.parametrize("block_size", BLOCK_SIZES[:2])
@pytest.mark.parametrize("max_loaded_bytes", [1, 100])
def test_a_large_tree_is_flattened_in_subtrees(monkeypatch, max_loaded_bytes, block_size):
    monkeypatch.setattr(tree, "MAX_LOADED_BYTES", max_loaded_bytes)
    clashing = {"children": [build_tree(3), {"_node": "a"}]}
    records = [{"t": [build_tree(4), "leaf", build_tree(2)]}, {"t": clashing}, {"t": []}, {"t": build_tree(3)}]
    result = run(STEPS, records, block_size=block_size)
    assert (result.data, result.causes) == (as_lines(Model(STEPS, records).outputs), ["Name clash"])


def test_a_large_tree_may_be_as_deep_as_an_input(monkeypatch):
    monkeypatch.setattr(tree, "MAX_LOADED_BYTES", 1)
    result = run(STEPS, b'{"t":' + b'{"children":' * 254 + b"{}" + b"}" * 255)
    assert result.data.endswith(b'{"_node":254,"_parent_node":253,"_depth":254}]}\n')


@pytest.mark.parametrize(("key", "exit_status"), [("children", 0), ("subcategories", 1)])
def test_a_children_key_that_no_node_has_is_reported(key, exit_status):
    assert run(STEPS, [{"t": {key: [{"name": "leaf"}]}}]).report.exit_status == exit_status
