"""Property tests: a preview equals the start of the full run."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from splitwright.core import split_bytes
from splitwright.core.editor.preview import run_preview
from splitwright.core.readers.head import read_head
from support import strategies
from support.exact import Number, as_lines
from support.running import make_config, run
from support.strategies import block_sizes


@given(strategies.generate_jobs(), st.integers(0, 5), block_sizes)
def test_the_preview_is_the_start_of_the_run(job, limit, block_size):
    steps, records = job
    preview = run_preview(make_config(*steps), as_lines(records), limit=limit, block_size=block_size)
    result = run(steps, records, block_size=block_size)
    assert [output.data for output in preview.outputs] == result.data.splitlines()[:limit]
    assert [reject.message for reject in preview.rejects] == [reject["message"] for reject in result.rejects][:limit]
    assert preview.report == result.report


@pytest.mark.parametrize("layout", ["records", "list", "wrapped"])
@given(data=st.data(), items=st.lists(st.dictionaries(strategies.keys, strategies.values), max_size=8))
def test_the_preview_of_a_head_is_the_start_of_the_run(layout, data, items):
    path, records = {
        "records": ("xs", [{"xs": [item, item]} for item in items]),
        "list": ("", [items]),
        "wrapped": ("page.xs", [{"id": Number("1"), "page": {"xs": items}}]),
    }[layout]
    config = make_config({"type": "payloads", "path": path, "unwrap_single": True})
    sample = data.draw(strategies.serialize_records(records))
    head = read_head(sample, size=data.draw(st.integers(1, 80)))
    preview, outputs = run_preview(config, head.data), [*split_bytes(config, sample)]
    assert not preview.rejects
    start = [output.data for output in preview.outputs]
    # A head may end inside the first item, or inside a list in it; then that item is shown in part.
    whole = len(start) - (head.is_document_truncated and len(start) == 1)
    assert start[:whole] == outputs[:whole]
    assert not head.is_complete or start == outputs
