"""Results do not depend on the block size, the input's layout or the thread count."""

import gzip
import io
import re

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import strategies
from support.exact import as_lines, dumps
from support.running import normalize_ids, run

formats = st.sampled_from(["jsonl", "json", "csv"])


def run_and_normalize(steps, *inputs, **options):
    result = run(steps, *inputs, **options)
    # Which step's reject is written first depends on how many records go through the steps together.
    rejects = sorted(result.rejects, key=lambda reject: (reject["step"] or 0, reject["cause"], dumps(reject)))
    return normalize_ids(result.data), rejects, result.report


@given(strategies.generate_jobs(), formats, st.integers(1, 40), st.data())
def test_block_size_changes_nothing(job, output_format, block_size, data):
    steps, records = job
    text = data.draw(strategies.serialize_records(records))
    expected = run_and_normalize(steps, text, format=output_format)
    assert run_and_normalize(steps, text, format=output_format, block_size=block_size) == expected


@given(strategies.generate_jobs(), strategies.block_sizes, st.data())
def test_layout_changes_nothing(job, block_size, data):
    steps, records = job
    # Escapes may be kept, so they count towards a size.
    steps = [{name: value for name, value in step.items() if name != "max_bytes"} for step in steps]
    laid_out = run(steps, data.draw(strategies.serialize_records(records)), block_size=block_size)
    plain = run(steps, records)
    assert (dumps(laid_out.outputs), sorted(laid_out.causes)) == (dumps(plain.outputs), sorted(plain.causes))
    assert laid_out.report == plain.report


@settings(max_examples=settings().max_examples // 4)
@given(strategies.generate_jobs(), formats, st.integers(1, 6), st.integers(1, 3), st.integers(2, 3), st.data())
def test_threads_change_nothing(job, output_format, block_size, files, jobs, data):
    steps, records = job
    inputs = [data.draw(strategies.serialize_records(records * 6)) for _ in range(files)]
    expected = run_and_normalize(steps, *inputs, format=output_format)
    assert run_and_normalize(steps, *inputs, format=output_format, block_size=block_size, jobs=jobs) == expected


@settings(max_examples=settings().max_examples // 4)
@given(strategies.generate_jobs(max_steps=1), st.integers(1, 40), st.integers(1, 2))
def test_sources_are_the_same_in_each_run_and_ids_differ(job, block_size, jobs):
    steps, records = job
    sources = [{"to": source, "source": source} for source in ("record", "id")]
    steps = [*steps, {"type": "map", "fields": [*sources, {"from": "$"}]}]
    expected = run(steps, records * 3, records).data
    assert run(steps, records * 3, records, block_size=block_size, jobs=jobs).data == expected
    ids = re.findall(rb'"record":\d+,"id":"([-0-9]+)"', expected)
    assert len({*ids}) == len(ids) == expected.count(b'"record":')


ORDERS = [{"id": f'"]}},{{{n}\\', "lines": [{f"k{n % 7}": "=é"}, "["] if n % 5 else "none"} for n in range(40)]
LINES = b"\n".join([as_lines(ORDERS), b"{broken", as_lines(ORDERS)])


@pytest.mark.parametrize(
    ("steps", "inputs", "options"),
    [
        ([{"type": "rows", "path": "lines"}], [LINES], {"format": "csv"}),
        ([{"type": "messages", "path": "lines", "parts": True}, {"type": "join"}], [LINES], {"format": "json"}),
        (
            [{"type": "payloads", "path": "lines"}, {"type": "batch", "batch_size": 7}],
            [dumps(ORDERS, gap="\n").encode(), gzip.compress(LINES), b"", LINES],
            {"config": {"validate": True, "schema": {"properties": {"id": {"maxLength": 7}}}}},
        ),
    ],
    ids=["rows as CSV", "split and join", "many files, validated and batched"],
)
def test_threads_and_validation_processes_change_nothing(steps, inputs, options):
    shared = run_and_normalize(steps, *inputs, block_size=8, jobs=2, **options)
    assert shared == run_and_normalize(steps, *inputs, **options)


def test_block_size_and_workers_change_no_spreadsheet():
    def read_cells(**options):
        data = run([{"type": "rows", "path": "lines"}], LINES, format="xlsx", **options).data
        return [*openpyxl.load_workbook(io.BytesIO(data)).active.values]

    assert read_cells(block_size=8, jobs=2) == read_cells()


@pytest.mark.parametrize("block_size", [1, 12, 1 << 18])
def test_ids_follow_the_input_where_lists_and_objects_alternate(block_size):
    steps = [
        {"type": "payloads", "path": "xs", "unwrap_single": True},
        {"type": "map", "fields": [{"from": "n"}, {"to": "id", "source": "id"}]},
    ]
    data = b'{"xs":[[{"n":1}],{"n":2},[[{"n":3}],{"n":4}],{"n":5}]}'
    found = re.findall(rb'"n":(\d),"id":"1-1-(\d)-\d+"', run(steps, data, block_size=block_size).data)
    assert found == [(b"%d" % n, b"%d" % n) for n in range(1, 6)]
