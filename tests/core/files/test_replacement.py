"""A run's files change together, and are readable by no more users than the output."""

import errno
import itertools
import os
import sys
from pathlib import Path

import pytest

from splitwright.core import OutputError
from splitwright.core.files.replacement import AtomicReplacement
from support.command import LINUX_ONLY
from support.output_files import CLEAN, MIXED, call_once, get_mode, split

pytestmark = pytest.mark.usefixtures("in_shell_directory")


@LINUX_ONLY
@pytest.mark.parametrize("earlier_rejects", [False, True])
@pytest.mark.parametrize("expected", [0o600, 0o640, 0o644])
def test_rejects_report_and_staged_files_are_no_more_readable_than_the_output(expected, earlier_rejects):
    Path("out").touch(expected)
    if earlier_rejects:
        Path("out.rejects.jsonl").touch(0o644)
    staged_modes = []
    split(
        MIXED, "out", report="report", progress=call_once(lambda: staged_modes.extend(map(get_mode, Path().glob(".*"))))
    )
    assert [*staged_modes, *map(get_mode, ["out", "out.rejects.jsonl", "report"])] == [expected] * 6


@LINUX_ONLY
@pytest.mark.parametrize(("directory", "expected"), [(0o700, 0o600), (0o750, 0o640), (0o755, 0o644)])
@pytest.mark.parametrize("destination", [{"out_dir": "parts"}, {"output": "link"}])
def test_rejects_of_a_private_directory_are_private(destination, directory, expected):
    Path("parts").mkdir(directory)
    Path("link").symlink_to("parts/out")
    split(MIXED, **destination)
    assert [*map(get_mode, Path().glob("*.rejects.jsonl"))] == [expected]


@LINUX_ONLY
def test_group_access_is_dropped_if_chown_fails(monkeypatch):
    Path("out").touch(0o640)
    other = os.getegid() + 1 if os.geteuid() == 0 else max(set(os.getgroups()) - {os.getegid()}, default=None)
    if other is None:
        pytest.skip("Needs a second group.")
    os.chown("out", -1, other)
    split(MIXED, "out")
    assert [(get_mode(file), file.stat().st_gid) for file in Path().glob("out*")] == [(0o640, other)] * 2
    monkeypatch.setattr(os, "chown", lambda *_: None)
    split(MIXED, "out")
    assert [*map(get_mode, Path().glob("out*"))] == [0o600] * 2


@LINUX_ONLY
def test_clean_run_leaves_the_target_of_a_linked_rejects_file(shell):
    shell.write("kept", "earlier")
    Path("link").symlink_to("kept")
    split(CLEAN, "out", rejects="link")
    assert (shell.read("kept"), [*shell.read_files()]) == ("earlier", ["config.json", "in.jsonl", "kept", "out"])


@pytest.mark.parametrize("error_type", [OutputError, KeyboardInterrupt])
@pytest.mark.parametrize("data", [CLEAN, MIXED], ids=["clean", "with rejects"])
@pytest.mark.parametrize("earlier", [[], ["out", "rejects", "report"]], ids=["first", "again"])
@pytest.mark.parametrize("destination", [{"output": "out"}, {"out_dir": "empty"}, {"out_dir": "new/parts"}], ids=str)
def test_failed_rename_rolls_back_all_files(shell, monkeypatch, destination, earlier, data, error_type):
    Path("empty").mkdir()
    for name in earlier:
        shell.write(name, "earlier")
    before, replace = shell.read_files(), os.replace

    def replace_or_fail(source, to):
        if next(calls) == failing:
            raise PermissionError(errno.EACCES, "In use") if error_type is OutputError else error_type
        replace(source, to)

    monkeypatch.setattr(os, "replace", replace_or_fail)
    for failing in itertools.count():  # noqa: B007
        calls = itertools.count()
        try:
            split(data, rejects="rejects", report="report", **destination)
            break
        except error_type:
            assert shell.read_files() == before
    assert failing >= 2
    assert Path("rejects").exists() == (data == MIXED)
    assert not [*Path().rglob(".*")]


@pytest.mark.skipif(sys.platform != "win32", reason="Elsewhere an open file can be replaced.")
@pytest.mark.parametrize("held", ["out.csv", "out.csv.rejects.jsonl", "report"])
def test_file_that_another_program_has_open(shell, held):
    split(MIXED * 2, "out.csv", report="report")
    before = shell.read_files()
    with Path(held).open("rb"), pytest.raises(OutputError, match=held):
        split(MIXED, "out.csv", report="report")
    assert shell.read_files() == before


@pytest.mark.parametrize("exists", [False, True])
def test_of_two_runs_into_one_directory_the_later_fails(shell, exists):
    if exists:
        Path("parts").mkdir()
    other = call_once(lambda: split(b'{"xs":[9]}\n{"xs":9}\n', out_dir="parts", format="jsonl"))
    with pytest.raises(OutputError, match="has added files"):
        split(MIXED, out_dir="parts", progress=other)
    assert [*shell.read_files()] == ["config.json", "in.jsonl", "parts", "parts/000001.jsonl", "parts.rejects.jsonl"]
    assert '{"xs":9}' in shell.read("parts.rejects.jsonl")


def test_run_that_ends_while_another_moves_its_files_in_fails(monkeypatch):
    Path("parts").mkdir()
    replace = os.replace

    def finish_other_run(source, to):
        monkeypatch.setattr(os, "replace", replace)
        with pytest.raises(OutputError, match="parts"):
            split(CLEAN, out_dir="parts", format="csv")
        replace(source, to)

    monkeypatch.setattr(os, "replace", finish_other_run)
    split(CLEAN, out_dir="parts")
    assert sorted(file.name for file in Path("parts").iterdir()) == ["000001.json", "000002.json"]


def test_report_may_go_into_the_directory_but_not_over_an_output():
    Path("parts").mkdir()
    with pytest.raises(OutputError, match="an output has the same name"):
        split(CLEAN, out_dir="parts", report="parts/000001.json")
    split(CLEAN, out_dir="parts", report="parts/report")
    assert sorted(file.name for file in Path("parts").iterdir()) == ["000001.json", "000002.json", "report"]


def test_file_is_synced_before_it_replaces_another(monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_size, Path("out").read_text())))
    split(CLEAN, "out")
    assert synced == []
    split(CLEAN * 2, "out")
    assert synced == [(8, "1\n2\n")]


@LINUX_ONLY
def test_run_killed_while_it_moves_its_files_does_not_block_the_next(shell):
    Path("parts").mkdir()
    setup = "import os; os.replace = lambda *_: os.kill(os.getpid(), 9)"
    assert shell.run("run config.json in.jsonl --out-dir parts", setup=setup).status == -9
    assert shell.run("run config.json in.jsonl --out-dir parts").status == 0
    assert len([*Path("parts").glob("0*")]) == 3


def test_hidden_and_system_files_do_not_block_a_directory():
    Path("parts/.splitwright-filling").mkdir(parents=True)
    Path("parts/lost+found").mkdir()
    Path("parts/.DS_Store").write_text("kept")
    split(CLEAN, out_dir="parts")
    assert (Path("parts/000002.json").read_text(), Path("parts/.DS_Store").read_text()) == ("2\n", "kept")


def test_partial_output_stays_inside_a_directory_that_is_a_mount_point(monkeypatch):
    directory = Path("mounted").resolve()
    directory.mkdir()
    rename = Path.rename

    def rename_within_mount(source, destination):
        if Path(destination).parent != directory:
            raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", rename_within_mount)
    with AtomicReplacement() as replacement:
        (replacement.create_directory(directory) / "1.json").write_text("kept")
        assert replacement.commit_as_partial() == [directory / "mounted.partial"]
    assert Path("mounted/mounted.partial/1.json").read_text() == "kept"
