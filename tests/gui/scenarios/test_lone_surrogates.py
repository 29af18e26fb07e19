"""A sample may have a lone surrogate escape, which JavaScript writes for a truncated emoji."""

import pytest

from splitwright.core import parse_config
from splitwright.core.editor import editing


@pytest.mark.parametrize(
    "sample",
    [
        r'{"id": 1, "note": "cut \ud83d", "items": [{"text": "a, \udc00", "more": {"a": ["\ud83d"]}}]}',
        r'{"id": 1, "k\ud83d": 2, "items": [{"n": 1, "\udc00": 3}]}',
        r'{"id": 1, "list\ud83d": [{"n": 1}], "items": [{"json": "{\"a\": \"\ud83d\"}"}]}',
    ],
)
@pytest.mark.parametrize("step_type", ["rows", "payloads", "messages", "tables"])
def test_sample_is_previewed_in_every_tab(user, sample, step_type):
    user.open_config([{"type": "rows"}], sample)
    step_input = user.window.session.view_state.get_step_input(0)
    config = editing.suggest_config(parse_config({"version": 1, "steps": [{"type": "rows"}]}), step_input)
    user.open_config(editing.change_type(config, 0, step_type, step_input).to_dict()["steps"], sample)
    for tab_index in (1, 0):
        user.click_tab(user.preview.tabs, tab_index)
        assert not user.window.grab().isNull()
    assert user.preview.snapshot.report.outputs + user.preview.snapshot.report.skipped > 0
