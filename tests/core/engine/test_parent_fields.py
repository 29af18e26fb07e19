import pytest

from splitwright.core import parse_config, split_files


@pytest.mark.parametrize("block_size", [1, 8, 1 << 20])
@pytest.mark.parametrize(
    "text", ['{"l":[],"c":1}\n{"l":[{}]}\n', '[{"l":[],"c":1},{"l":[{},{},{},{},{},{},{},{},{},{},{}]}]']
)
@pytest.mark.parametrize("step_type", ["payloads", "rows"])
def test_field_beside_only_empty_lists_is_not_reported_as_missing(tmp_path, step_type, text, block_size):
    config = parse_config({"version": 1, "steps": [{"type": step_type, "path": "l", "parent_fields": ["c"]}]})
    (source := tmp_path / "in.json").write_text(text)
    report = split_files(config, [source], tmp_path / "out.jsonl", block_size=block_size)
    assert (report.warnings, report.exit_status) == ([], 0)
