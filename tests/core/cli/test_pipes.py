"""`max_wait_seconds` writes a batch while a pipe is idle."""

import threading

import pytest

from splitwright.core import ConfigError
from support.command import TIMEOUT_SECONDS
from support.running import make_config, run

TIMED_BATCH = {"type": "batch", "batch_size": 3, "max_wait_seconds": 0.1}


def send_and_read_line(process, data):
    process.stdin.write(data)
    process.stdin.flush()
    watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)
    watchdog.start()
    line = process.stdout.readline()
    watchdog.cancel()
    return line


def test_batch_is_written_while_the_pipe_is_idle(shell):
    shell.configure(TIMED_BATCH)
    process = shell.start("run config.json")
    assert send_and_read_line(process, b'{"n":1}\n') == b'[{"n":1}]\n'
    assert send_and_read_line(process, b"2\n3\n") == b"[2,3]\n"
    assert shell.finish(process, b"4\n")[:2] == (0, "[4]\n")


def test_batch_is_written_while_workers_wait_for_the_pipe(shell):
    shell.configure({"type": "filter", "where": [{"field": "n", "test": "not empty"}]}, TIMED_BATCH)
    process = shell.start("run config.json -j 2")
    # Workers start after 8 MB of input. The filter drops these records.
    process.stdin.write(b'{"padding":"%b"}\n' % (b"x" * 1000) * 10_000)
    for number in range(3):
        assert send_and_read_line(process, b'{"n":%d}\n' % number) == b'[{"n":%d}]\n' % number
    assert shell.finish(process).status == 0


def test_broken_pipe_input_fails_a_waiting_run(shell):
    shell.configure(TIMED_BATCH)
    assert shell.run("run config.json --input-format json", b'{"n":').status == 2


def test_timeout_does_not_apply_to_file_input():
    assert run([TIMED_BATCH | {"max_wait_seconds": 1e-9}], b"1\n2\n3\n4\n", block_size=1).data == b"[1,2,3]\n[4]\n"


@pytest.mark.parametrize("wait", [0, -1.5, "2", True])
def test_max_wait_seconds_must_be_positive(wait):
    with pytest.raises(ConfigError, match="max_wait_seconds"):
        make_config(TIMED_BATCH | {"max_wait_seconds": wait})
