"""Tests of the mode that core/editor/suggestions/split_options.py suggests."""

from itertools import product

import pytest

from splitwright.core.editor.preview import run_preview
from splitwright.core.editor.suggestions.split_options import suggest_options
from support.editor import encode_lines, get_input, make_config

VALUES = [[1], [{"a": 1}], [[1]], [], {"a": 1}, {"a": [1]}, {}, "a,b", "", "[1]", 1, None]


@pytest.mark.parametrize("step_type", ["payloads", "messages", "rows", "tables"])
@pytest.mark.parametrize("path", ["", "x"])
def test_mode_is_suggested_only_if_the_current_mode_rejects_the_value(step_type, path):
    for mode, value in product(["array", "object", "string"], VALUES):
        record = {path: value} if path else value
        config = make_config({"type": step_type, "path": path, "mode": mode})
        suggestions = suggest_options(get_input(config, 0, record).tree, config.steps[0])
        if any(suggestion.label.startswith("Use the mode") for suggestion in suggestions):
            assert run_preview(config, encode_lines(record)).rejects, (mode, value)
