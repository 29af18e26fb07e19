"""Compares the engine with the reference model in `support.model`."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from support import strategies
from support.exact import as_lines
from support.model import Model
from support.running import run


@pytest.mark.parametrize("first_type", strategies.STEP_TYPES)
@given(data=st.data(), block_size=strategies.block_sizes)
def test_the_engine_matches_the_reference_model(first_type, data, block_size):
    steps, records = data.draw(strategies.generate_jobs([first_type], max_steps=2))
    model, result = Model(steps, records), run(steps, records, block_size=block_size)
    # The model does not trace a `remove` path to the source of a `lookup`, which rejects a source of the other kind.
    assume(not any("cannot be applied to the copies" in reject["message"] for reject in result.rejects))
    assert result.data == as_lines(model.outputs)
    assert sorted(result.causes) == sorted(model.causes)
    assert (result.report.outputs, result.report.skipped) == (len(model.outputs), len(model.causes))


@pytest.mark.parametrize(
    "step",
    [
        {"type": "payloads", "path": "a.b", "parent_fields": ["a.b.c"]},
        {"type": "messages", "path": "a.b", "zip_with": ["c"]},
        {"type": "messages", "path": "a.b", "parts": True},
        {"type": "rows", "path": "a[].b"},
    ],
)
@pytest.mark.parametrize(("record", "skipped"), [([], 0), ("text", 1), ({"a": True}, 1)])
def test_a_block_may_leave_no_view(step, record, skipped):
    report = run([step], [record]).report
    assert (report.outputs, report.skipped) == (0, skipped)


def test_pass_through_keeps_the_lists_that_were_zipped():
    record = {"xs": ["a", "b"], "ns": ["c", "d"]}
    step = {"type": "messages", "path": "xs", "zip_with": ["ns"], "pass_through": True}
    assert run([step], [record]).outputs == [{"xs": x, "ns": n, "_input": record} for x, n in ("ac", "bd")]
