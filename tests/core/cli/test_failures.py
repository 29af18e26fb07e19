"""A failed run exits promptly, names the cause, leaves no process running and changes no file."""

import gzip
import json
import os
import select
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from support.command import ITEMS, LINUX_ONLY, TIMEOUT_SECONDS, has_exited, wait_until

RUN = "run config.json -o out.jsonl --report report.json"
MEGABYTE = b'{"xs":["%b"]}\n' % (b"x" * 1012) * 1024


@pytest.fixture(autouse=True)
def create_existing_files(shell):
    for name in ("out.jsonl", "out.jsonl.rejects.jsonl", "report.json"):
        shell.write(name, "earlier")


def make_limit_setup(resource, size):
    # Bytecode that is saved under a size limit is cut off, and would break every later test.
    return (
        "import sys; sys.dont_write_bytecode = True\n"
        + f"import resource; resource.setrlimit(resource.{resource}, ({size}, {size}))"
    )


def read_files_except_partial(shell):
    """A failed run on a pipe may keep its results so far under names with `.partial`."""
    return {name: content for name, content in shell.read_files().items() if ".partial" not in name}


def check_fails(shell, arguments, cause, data=b"", **options):
    before = shell.read_files()
    result = shell.run(arguments, data, **options)
    assert result.status == 2
    assert cause in result.err
    assert (read_files_except_partial(shell) if data else shell.read_files()) == before


def configure_validation(shell):
    shell.configure(ITEMS, schema={"type": "object"}, validate=True)


def start_with_workers(shell):
    """Start a run that has validation processes, has begun to write, and waits for input. Also return its children."""
    process = shell.start(f"{RUN} --jobs 2", start_new_session=True)
    process.stdin.write(MEGABYTE * 20)
    process.stdin.flush()
    wait_until(
        lambda: any(staged_file.stat().st_size > 11 << 20 for staged_file in shell.directory.glob(".out.jsonl*"))
    )
    children = psutil.Process(process.pid).children()
    assert len(children) >= 2
    return process, children


MEMORY_CAP = make_limit_setup("RLIMIT_AS", 500 << 20) if sys.platform == "linux" else ""


@pytest.mark.sweep
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "terminated"])
@LINUX_ONLY
def test_stopped_run_writes_only_partial_files(shell, sent):
    configure_validation(shell)
    before = shell.read_files()
    process, children = start_with_workers(shell)
    for target in [*children, process] if sent == signal.SIGINT else [process]:
        target.send_signal(sent)
    assert process.wait(TIMEOUT_SECONDS) == 2
    assert "Stopped" in shell.finish(process).err
    wait_until(lambda: all(map(has_exited, children)))
    after = shell.read_files()
    assert after.pop("out.jsonl.partial").count(b"\n") == 20 * 1024
    assert json.loads(after.pop("report.json.partial"))["partial"] is True
    assert after == before


@LINUX_ONLY
def test_killed_run_leaves_no_workers(shell):
    configure_validation(shell)
    before = shell.read_files()
    process, children = start_with_workers(shell)
    process.kill()
    wait_until(lambda: all(map(has_exited, children)))
    assert shell.finish(process).status == -signal.SIGKILL
    assert {name: content for name, content in shell.read_files().items() if not name.startswith(".")} == before


@LINUX_ONLY
def test_killed_worker_fails_the_run(shell):
    configure_validation(shell)
    before = shell.read_files()
    process, children = start_with_workers(shell)
    next(child for child in children if "resource_tracker" not in child.cmdline()[-1]).kill()
    result = shell.finish(process, MEGABYTE * 4)
    assert (result.status, "A validation process ended unexpectedly" in result.err) == (2, True)
    wait_until(lambda: all(map(has_exited, children)))
    assert read_files_except_partial(shell) == before


def test_worker_startup_failure_is_reported(shell):
    """A spawned worker imports the script again, which fails where the script has no guard."""
    configure_validation(shell)
    shell.write("in.jsonl", MEGABYTE * 12)
    shell.write(
        "script.py",
        "from splitwright.core import load_config, split_files\n"
        "assert __name__ == '__main__'\n"
        "split_files(load_config('config.json'), ['in.jsonl'], 'out.jsonl', jobs=2)",
    )
    before = shell.read_files()
    command = [sys.executable, "script.py"]
    done = subprocess.run(command, cwd=shell.directory, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)
    assert b'lack the guard if __name__ == "__main__"' in done.stderr
    assert shell.read_files() == before


@pytest.mark.parametrize(
    "target", ["-o /dev/full", "-o out.jsonl --report /dev/full", "-o out.jsonl --rejects /dev/full"]
)
@LINUX_ONLY
def test_full_disk_fails_the_run(shell, target):
    check_fails(shell, f"run config.json {target}", "No space left", b'{"xs":[1]}\n{"xs":2}\n')


@LINUX_ONLY
def test_full_disk_behind_standard_output(shell):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        check_fails(shell, "run config.json in.jsonl", "No space left", stdout=full)


@pytest.mark.parametrize(
    "target", ["-o out.jsonl", "-o out.json", "-o out.csv", "-o out.xlsx", "--format csv", "--out-dir parts"]
)
@LINUX_ONLY
def test_disk_that_fills_midway(shell, target):
    check_fails(shell, f"run config.json {target}", "too large", MEGABYTE, setup=make_limit_setup("RLIMIT_FSIZE", 1000))


@pytest.mark.parametrize(
    "target", ["-o out.xlsx", "-o out.sqlite", "-o out.parquet", "--format csv", "-o out.csv.gz", "--format sqlite"]
)
@LINUX_ONLY
def test_full_temporary_directory_is_named(shell, target):
    # The small input fits in the spool file, so that building the database is what fails.
    data = b'{"xs":[1]}' if target == "--format sqlite" else MEGABYTE
    expected = f"Cannot write a temporary file in {shell.temporary_directory}"
    check_fails(shell, f"run config.json {target}", expected, data, setup=make_limit_setup("RLIMIT_FSIZE", 1000))


@LINUX_ONLY
def test_full_disk_while_spooling_a_piped_document(shell):
    document = b"[%b]" % b",".join(MEGABYTE.splitlines() * 6)
    check_fails(
        shell,
        RUN,
        "File too large. Free some space there, or set TMPDIR",
        document,
        setup=make_limit_setup("RLIMIT_FSIZE", 1000),
    )


@pytest.mark.parametrize("arguments", ["run config.json in.jsonl", "run config.json in.jsonl --format csv"])
@LINUX_ONLY
def test_closed_pipe_ends_the_run_quietly(shell, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        assert shell.run(arguments, stdout=closed) == (141, "", "")


@LINUX_ONLY
def test_closed_standard_output_is_named_in_the_error(shell):
    result = shell.run("run config.json in.jsonl", preexec_fn=lambda: os.close(1))
    assert result == (2, "", "Error: Standard output is closed. Redirect it, or pass --output.\n")


@LINUX_ONLY
def test_a_run_to_a_file_needs_no_standard_error(shell):
    assert shell.run(f"{RUN} in.jsonl", preexec_fn=lambda: os.close(2)) == (0, "", "")
    assert json.loads(shell.read("report.json"))["outputs"] == 3


@LINUX_ONLY
def test_closed_pipe_for_rejects_gives_the_same_status(shell):
    shell.write("in.jsonl", '{"xs":1}')
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        assert shell.start("run config.json in.jsonl", stdout=closed, stderr=closed).wait() == 141


@pytest.mark.parametrize("target", ["-o locked/out.jsonl", "--out-dir locked/parts", "--report locked/report.json"])
@LINUX_ONLY
def test_unwritable_directory(shell, target):
    (shell.directory / "locked").mkdir(mode=0o555)
    # Permissions bind root too once its process has given up its capabilities.
    setup = "import ctypes as c; c.CDLL(None).capset((c.c_uint32 * 2)(0x20080522, 0), (c.c_uint32 * 6)())"
    check_fails(shell, f"run config.json in.jsonl {target}", "Permission denied", setup=setup)


@pytest.mark.parametrize("end", [5, -100, -4])
def test_truncated_gzip_fails_the_run(shell, end):
    shell.write("in.gz", gzip.compress(MEGABYTE)[:end])
    check_fails(shell, f"{RUN} in.gz", "in.gz: The gzip file is truncated")


def test_damaged_gzip(shell):
    check_fails(shell, RUN, "corrupt", gzip.compress(MEGABYTE)[:-8] + bytes(8))


def test_config_from_a_newer_version(shell):
    shell.configure({"type": "pivot"}, version=2)
    check_fails(shell, f"{RUN} in.jsonl", "made by a newer Splitwright")


@pytest.mark.sweep
@pytest.mark.parametrize(("opener", "closer"), [(b"[", b"]"), (b'{"xs":', b"}"), (b"[\n", b"")])
@pytest.mark.parametrize("depth", [20_000, 2_000_000])
def test_nesting_past_the_limit(shell, opener, closer, depth):
    shell.write("deep.json", opener * depth + b"1" + closer * depth)
    check_fails(shell, f"{RUN} deep.json", "limit of 256 levels", setup=MEMORY_CAP)


def test_value_past_the_limit(shell):
    # 1 GB of text once it is unzipped.
    shell.write("long.gz", gzip.compress(b'{"xs":["') + gzip.compress(b"x" * (1 << 20)) * 1024)
    check_fails(shell, f"{RUN} long.gz", "limit of 32 MB", setup=MEMORY_CAP)


def test_value_at_the_limit_passes(shell):
    text = "x" * (32 << 20)
    shell.write("long.json", f'{{"xs":["{text}"]}}')
    assert shell.run(f"{RUN} long.json", setup=MEMORY_CAP).status == 0
    assert (shell.directory / "out.jsonl").stat().st_size == len(text) + 3


@pytest.mark.parametrize("where", ["schema", "$ref", "$schema"])
def test_nothing_causes_a_network_request(shell, where):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"
        schema = address if where == "schema" else {where: address, "type": "object"}
        shell.configure(ITEMS, schema=schema, validate=True, sample=address, **{"$schema": address})
        shell.write("in.jsonl", json.dumps({"$schema": address, "$ref": address, "xs": [1]}))
        result = shell.run(f"{RUN} in.jsonl", env={"no_proxy": "*"})
        assert not select.select([server], [], [], 0)[0]
    assert result.status == (0 if where == "$schema" else 2)
    assert where == "$schema" or address in result.err
