"""Tests of core/editor/suggestions/amplification.py."""

import json

from splitwright.core.editor.suggestions.amplification import measure_amplification
from support.editor import (
    make_config,
)


def test_largest_field_is_measured_over_all_its_copies():
    orders = [{"once": "x" * 900, "n": [1]}, {"often": "x" * 500, "n": [1] * 99}]
    record = json.dumps({"orders": orders}).encode()
    step = make_config({"type": "rows", "path": "orders[].n"}).steps[0]
    assert measure_amplification(step, [record], 50_000, 2000) == ("orders[].often", 25)
    assert measure_amplification(step, [record], 20_000, 2000) is None
