"""Tests of core/editor/fix_trial.py."""

import pytest

from splitwright.core.editor.fix_trial import is_improvement
from support.editor import encode_lines, make_config


@pytest.mark.parametrize(("path", "expected"), [("lines", True), ("note", False), ("absent", False)])
def test_a_fix_must_reduce_the_defects_on_the_sample(path, expected):
    config, fixed = (make_config({"type": "payloads", "path": text}) for text in ("line", path))
    assert is_improvement(config, fixed, 0, encode_lines({"lines": [1], "note": "x"})) == expected
