"""Tests of core/editor/suggestions/packed_values.py."""

import pytest

from splitwright.core.editor.suggestions.packed_values import find_packed_values
from support.editor import (
    EditorState,
)


@pytest.mark.parametrize(
    "name", ["capture", "cloudwatch-logs", "dynamodb", "kafka", "otlp-logs", "otlp-metrics", "prometheus", "query"]
)
def test_unpacked_value_is_not_detected_again(name):
    state = EditorState(name).unpack()
    assert (
        find_packed_values(state.get_step_input(state.last_index).tree, state.get_step_records(state.last_index)) == []
    )
