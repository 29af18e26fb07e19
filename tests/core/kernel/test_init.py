"""Choosing between the compiled and uncompiled kernels, and reporting the choice."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from splitwright.core import kernel
from splitwright.core.kernel import UNCOMPILED_NOTICE

MODES = pytest.mark.parametrize("is_uncompiled", [False, True])


def run_script(script, is_uncompiled):
    environment = os.environ | {"SPLITWRIGHT_UNCOMPILED": "1" if is_uncompiled else ""}
    return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)


@MODES
def test_version_reports_uncompiled_kernels(is_uncompiled):
    script = "import sys; from splitwright.core.entry import main; sys.argv[1:] = ['--version']; main()"
    version, *notices = run_script(script, is_uncompiled).stdout.splitlines()
    assert ", version " in version
    assert notices == [UNCOMPILED_NOTICE] * is_uncompiled


@MODES
def test_only_a_large_uncompiled_run_has_a_warning(is_uncompiled):
    script = "from splitwright.core import kernel; print(*map(kernel.format_uncompiled_warnings, [10**4, 10**7]))"
    assert run_script(script, is_uncompiled).stdout == f"[] {[UNCOMPILED_NOTICE] * is_uncompiled}\n"


@MODES
def test_only_uncompiled_kernels_require_cython(is_uncompiled):
    result = run_script("import sys; sys.modules['cython'] = None; import splitwright.core.kernel", is_uncompiled)
    assert result.returncode == is_uncompiled
    assert ("requires the package cython" in result.stderr) == is_uncompiled


@pytest.mark.skipif(not kernel.IS_COMPILED, reason="There is no extension module.")
@pytest.mark.parametrize(("is_editable", "is_edited"), [(True, False), (True, True), (False, True)])
def test_an_editable_install_refuses_a_stale_extension(tmp_path, is_editable, is_edited):
    copy = shutil.copytree(Path(kernel.__file__).parent, tmp_path / "core/kernel", copy_function=shutil.copy)
    (copy / "._parser.py").write_text("A file manager's metadata is not a module.")
    if is_editable:
        (tmp_path / ".build").mkdir()
        (tmp_path / ".build/kernel_source.py").touch()
    if is_edited:
        (copy / "parser.py").write_bytes((copy / "parser.py").read_bytes() + b"\n")
    script = f"""if True:
        import sys, splitwright.core.entry
        splitwright.core.__path__.insert(0, {str(copy.parent)!r})
        sys.argv[1:] = ["paths", {str(tmp_path / "sample.json")!r}]
        splitwright.core.entry.main()"""
    (tmp_path / "sample.json").write_text('{"items": [1]}')
    result = run_script(script, is_uncompiled=False)
    is_stale = is_editable and is_edited
    assert result.returncode == 2 * is_stale
    assert result.stderr.startswith("Error: The kernels must be rebuilt") == is_stale
