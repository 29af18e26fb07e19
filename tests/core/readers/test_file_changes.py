"""An input that changes during a run, and inputs after a failed run."""

import os
import sys

import psutil
import pytest

from splitwright.core import InputError, split_files
from support.running import make_config

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

CONFIG = make_config({"type": "payloads", "unwrap_single": True})
COUNT = 4000
PAD = b" " * 300
LAYOUTS = {
    "lines": lambda word: b'[%b"%b"]\n' % (PAD, word) * COUNT,
    "document": lambda word: b"[\n%b0]" % (b'%b"%b",' % (PAD, word) * COUNT),
}
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
each_jobs = pytest.mark.parametrize("jobs", [1, 2])


def split(file, jobs, on_halfway):
    """Split `file`, and call `on_halfway` once, after just over half of the input is read."""
    pending_callbacks = [on_halfway]

    def report_progress(done, total):
        if done > total * 0.55 and pending_callbacks:
            pending_callbacks.pop()()

    split_files(CONFIG, [file], file.with_name("out"), jobs=jobs, block_size=2048, progress=report_progress)
    assert not pending_callbacks
    return file.with_name("out").read_bytes()


def rename_over(file, data):
    other = file.with_name("other")
    other.write_bytes(data)
    os.utime(other, ns=(0, file.stat().st_mtime_ns))
    other.replace(file)


def write_over(file, data):
    with file.open("r+b") as opened:
        opened.write(data)


CHANGES = {
    "renamed over": rename_over,
    "deleted": lambda file, data: file.unlink(),
    "written over": write_over,
    "longer": lambda file, data: write_over(file, data * 2),
    "shorter": lambda file, data: os.truncate(file, len(data) * 3 // 4),
}


@pytest.mark.sweep
@each_layout
@each_jobs
@pytest.mark.parametrize("change", CHANGES)
def test_a_run_finishes_on_the_file_it_opened_or_fails(tmp_path, layout, jobs, change):
    if sys.platform == "win32" and change in ("renamed over", "deleted"):
        pytest.skip("Windows refuses this while the file is open.")
    file = tmp_path / "input"
    file.write_bytes(layout(b"old"))
    os.utime(file, (1e9, 1e9))
    try:
        output = split(file, jobs, lambda: CHANGES[change](file, layout(b"new")))
    except InputError as error:
        assert f"{file}: The file was changed or replaced" in str(error)
        assert not file.with_name("out").exists()
    else:
        assert (output.count(b"old"), output.count(b"new")) == (COUNT, 0)


@each_jobs
def test_a_log_may_grow(tmp_path, jobs):
    def append():
        with file.open("ab") as log:
            log.write(b'["new"]\n')

    file = tmp_path / "input"
    file.write_bytes(LAYOUTS["lines"](b"old"))
    assert split(file, jobs, append) == b'"old"\n' * COUNT + b'"new"\n'


@each_layout
@each_jobs
def test_inputs_are_closed_after_a_failed_run(tmp_path, layout, jobs):
    file = tmp_path / "input"
    file.write_bytes(layout(b"old"))
    with pytest.raises(ZeroDivisionError) as failure:
        split(file, jobs, lambda: 1 / 0)
    assert failure.tb  # The traceback keeps every frame of the run alive.
    assert file not in [type(file)(opened.path) for opened in psutil.Process().open_files()]


@each_jobs
def test_inputs_are_closed_after_an_input_error(tmp_path, jobs):
    file = tmp_path / "input"
    file.write_bytes(b"[1]\n" * 500 + b"[\n  1\n]\n" + b"[1]\n" * 5000)
    with pytest.raises(InputError) as failure:
        split_files(CONFIG, [file], tmp_path / "out", jobs=jobs, block_size=64)
    assert failure.value.line == 501
    assert file not in [type(file)(opened.path) for opened in psutil.Process().open_files()]
