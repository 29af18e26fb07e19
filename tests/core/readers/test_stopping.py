"""The first stop signal ends piped input, and no record that was read is lost."""

import gzip
import io
import json
import os
import signal
import zlib

import pytest

from splitwright.core import split_files
from splitwright.core.errors import InputError, OutputError
from splitwright.core.readers import InputOptions, read_blocks
from splitwright.core.readers.stopping import StopSignal
from support.command import ITEMS, LINUX_ONLY, TIMEOUT_SECONDS, wait_until
from support.pipes import FakePipe
from support.running import make_config

pytestmark = LINUX_ONLY
BATCH = {"type": "batch", "batch_size": 1_000_000}
BAD = b'{"xs":0}\n'


def run_and_stop(shell, data, arguments="", signal_number=signal.SIGTERM):
    """`data` has something to reject, which shows that the run is under way. The pipe stays open throughout."""
    with (shell.directory / "out").open("wb") as out:
        process = shell.start(f"run config.json {arguments}", stdout=out, start_new_session=True, bufsize=0)
    process.stdin.write(data)
    first = process.stderr.readline().decode()
    os.killpg(process.pid, signal_number)
    assert process.wait(TIMEOUT_SECONDS) == 2
    stderr = (first + shell.finish(process).err).splitlines()
    assert stderr[-1].startswith("Stopped. All")
    rejects = [json.loads(line) for line in stderr if line.startswith("{")]
    return [*map(json.loads, shell.read("out").splitlines())], rejects, stderr


def stop_after_input(shell, arguments, data):
    process = shell.start(f"run config.json {arguments}", bufsize=0)
    process.stdin.write(data)
    # The temporary output is created after the signal handlers are installed.
    wait_until(lambda: [*shell.directory.rglob(".*.tmp")])
    process.terminate()
    assert process.wait(TIMEOUT_SECONDS) == 2
    return shell.finish(process).err


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "terminated"])
@pytest.mark.parametrize(("jobs", "count"), [(1, 3), (2, 12_000)])
def test_open_batch_is_written(shell, signal_number, jobs, count):
    shell.configure(ITEMS, BATCH)
    data = b'{"pad":"%b","xs":[1]}\n' % (b"x" * 1000) * count + BAD
    outputs, rejects, stderr = run_and_stop(shell, data, f"--jobs {jobs} --report report", signal_number)
    assert (outputs, len(rejects)) == ([[1] * count], 1)
    assert any(line.startswith("Split ") for line in stderr)
    assert json.loads(shell.read("report"))["outputs"] == 1


def test_incomplete_groups_are_rejected(shell):
    shell.configure({"type": "messages", "path": "xs", "parts": True})
    part = shell.run("run config.json in.jsonl").out.splitlines()[0]
    shell.configure({"type": "join"})
    _, rejects, _ = run_and_stop(shell, f"{part}\n{{broken\n".encode())
    assert [reject["cause"] for reject in rejects] == ["Not JSON", "Incomplete group"]


@pytest.mark.parametrize("input_format", ["auto", "json"])
@pytest.mark.parametrize("rest", ['{"xs":[2', '{\n  "xs": [\n    2'])
def test_record_truncated_by_the_stop_is_rejected(shell, input_format, rest):
    shell.configure(ITEMS, BATCH)
    outputs, rejects, _ = run_and_stop(shell, b'{"xs":[1]}\n' + BAD + rest.encode(), f"--input-format {input_format}")
    assert (outputs, [reject["data"] for reject in rejects[1:]]) == ([[1]], [rest])


@pytest.mark.parametrize("input_format", ["auto", "text"])
def test_truncated_number_or_text_is_rejected(shell, input_format):
    shell.configure(BATCH)
    outputs, rejects, _ = run_and_stop(shell, b"100\n\xff\n12", f"--input-format {input_format}")
    assert ([*map(int, outputs[0])], rejects[-1]["data"]) == ([100], "12")


def test_gzipped_pipe(shell):
    shell.configure(ITEMS, BATCH)
    compressor = zlib.compressobj(0, wbits=31)
    data = compressor.compress(BAD + b'{"xs":[1]}\n' * 30_000) + compressor.flush(zlib.Z_SYNC_FLUSH)
    assert run_and_stop(shell, data)[0] == [[1] * 30_000]


def test_second_signal_ends_a_run_that_cannot_write(shell):
    process = shell.start("run config.json", bufsize=0)
    process.stdin.write(b'{"xs":[1]}\n')
    assert process.stdout.readline() == b"1\n"
    process.stdin.write(b'{"xs":["%b"]}\n' % (b"x" * 300_000))
    wait_until(lambda: process.terminate() or process.poll() is not None)
    assert process.returncode in (2, -signal.SIGTERM)


@pytest.mark.parametrize("inputs", ["", "- in.jsonl"])
def test_stopped_run_writes_partial_files_and_keeps_earlier_ones(shell, inputs):
    for name in ("out.json", "out.json.rejects.jsonl", "report"):
        shell.write(name, "earlier")
    before = shell.read_files()
    for number, suffix in enumerate([".partial", ".2.partial"]):
        stderr = stop_after_input(shell, f"{inputs} -o out.json --report report -q", b'{"xs":[%d]}\n' % number + BAD)
        assert f"out.json{suffix}\n" in stderr
        assert json.loads(shell.read(f"out.json.rejects.jsonl{suffix}"))["record"] == 2
        assert json.loads(shell.read(f"report{suffix}"))["partial"] is True
    assert [json.loads(shell.read(name)) for name in ("out.json.partial", "out.json.2.partial")] == [[0], [1]]
    assert before.items() <= shell.read_files().items()


@pytest.mark.parametrize("exists", [False, True])
def test_stopped_run_writes_a_partial_directory(shell, exists):
    if exists:
        (shell.directory / "out").mkdir()
    stop_after_input(shell, "--out-dir out", b'{"xs":[7]}\n')
    assert [name for name in shell.read_files() if name.startswith("out")] == ["out"] * exists + [
        "out.partial",
        "out.partial/000001.json",
    ]
    assert shell.read("out.partial/000001.json") == "7\n"


def test_run_stopped_before_any_input_writes_nothing(shell):
    before = shell.read_files()
    stop_after_input(shell, "-o out.csv", b"")
    assert shell.read_files() == before


@LINUX_ONLY
def test_sighup_writes_the_open_batch(shell):
    shell.configure(ITEMS, {"type": "batch", "batch_size": 100})
    process = shell.start("run config.json", "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)", bufsize=0)
    process.stdin.write(b'{"xs":[1]}\n{"xs":0}\n')
    process.stderr.readline()
    process.send_signal(signal.SIGHUP)
    assert (process.wait(TIMEOUT_SECONDS), process.stdout.read()) == (2, b"[1]\n")


class UnseekableInput(io.BytesIO):
    def seekable(self):
        return False


@pytest.fixture
def read_stopped(monkeypatch):
    """Return a function that gives the records and the rejected texts of a pipe that a signal has ended."""
    monkeypatch.setattr(StopSignal, "is_received", True)
    monkeypatch.setattr(StopSignal, "is_handled", False)

    def read_pipe(data, input_format="auto", **options):
        blocks = [
            block.parse() for block in read_blocks(UnseekableInput(data), InputOptions(format=input_format), **options)
        ]
        text = b"".join(piece for block in blocks for piece in block.batch.values.iter_json(suffix=b"\n"))
        return [*map(json.loads, text.splitlines())], [line.text for block in blocks for line in block.invalid_lines]

    return read_pipe


@pytest.mark.parametrize("input_format", ["auto", "json"])
@pytest.mark.parametrize(
    ("data", "expected_records", "expected_rejects"),
    [
        (b'[{"a":1},\n{"a":2},\n', [[{"a": 1}, {"a": 2}]], []),
        (b'[{"a":1},{"a":2}', [[{"a": 1}, {"a": 2}]], []),
        (b'[{"a":1},{"a":2,"b":"x', [[{"a": 1}]], [b'{"a":2,"b":"x']),
        (b'{"id":7,"d":{"items":[1,2,3', [{"id": 7, "d": {"items": [1, 2]}}], [b"3"]),
        (b'{"id":7,"d":{"items":[tr', [{"id": 7}], [b'"d":{"items":[tr']),
        (b'{"id":7,"n":12', [{"id": 7}], [b'"n":12']),
        (b'{"id":"x', [], [b'{"id":"x']),
    ],
)
def test_truncated_document_is_closed(read_stopped, input_format, data, expected_records, expected_rejects):
    assert read_stopped(data, input_format) == (expected_records, expected_rejects)


@pytest.mark.parametrize("indent", [None, 1])
def test_every_truncation_offset_keeps_the_complete_items(read_stopped, indent):
    items = [{"s": "é\n", "n": -1.5e-9, "b": [True, None]}] * 3
    data = json.dumps({"items": items}, indent=indent, ensure_ascii=False).encode()
    for size in range(1, len(data)):
        records, _ = read_stopped(data[:size])
        item_count = data[:size].count(b"}")
        assert records == ([{"items": items[:item_count]}] if item_count else []), data[:size]


@pytest.mark.parametrize("input_format", ["auto", "json", "jsonl"])
@pytest.mark.parametrize(
    "encode", [str.encode, lambda text: gzip.compress(text.encode())[:-8], lambda text: text.encode("utf-16") + b"x"]
)
def test_large_truncated_document_is_closed(read_stopped, input_format, encode):
    data = encode('{"items":[' + '{"a":1},' * 300_000 + '{"a"')
    assert read_stopped(data, input_format) == ([{"items": [{"a": 1}] * 300_000}], [b'{"a"'])


def test_stopped_array_is_written(shell):
    shell.configure(ITEMS)
    stop_after_input(shell, "-o out.jsonl", b"[" + b'{"xs":[1]},\n' * 200_000 + b'{"xs":[2')
    assert shell.read("out.jsonl.partial") == "1\n" * 200_000
    assert json.loads(shell.read("out.jsonl.rejects.jsonl.partial"))["data"] == '{"xs":[2'


@pytest.mark.parametrize("steps", [[ITEMS], [ITEMS, BATCH]], ids=["items", "open batch"])
def test_failed_pipe_keeps_its_output_as_partial(tmp_path, caplog, steps):
    output = tmp_path / "out.jsonl"
    output.write_bytes(b"earlier")
    pipe = FakePipe(b'{"xs":[1]}\n{"xs":0}\n{"xs":[2]}\n{broken', 100)
    with pytest.raises(InputError):
        split_files(make_config(*steps), [pipe], output, input_format="json")
    assert (tmp_path / "out.jsonl.partial").read_bytes() == (b"[1,2]\n" if steps[1:] else b"1\n2\n")
    assert (tmp_path / "out.jsonl.rejects.jsonl.partial").read_bytes().count(b"\n") == 1
    assert (output.read_bytes(), f"Wrote {output}.partial" in caplog.messages) == (b"earlier", True)


def test_pipe_keeps_its_output_if_the_target_cannot_be_replaced(tmp_path):
    def occupy_directory(*_):
        (tmp_path / "out").mkdir(exist_ok=True)
        (tmp_path / "out/other").touch()

    with pytest.raises(OutputError):
        split_files(
            make_config(ITEMS), [FakePipe(b'{"xs":[1]}\n')], out_dir=tmp_path / "out", progress=occupy_directory
        )
    assert [file.read_bytes().strip() for file in (tmp_path / "out.partial").iterdir()] == [b"1"]
