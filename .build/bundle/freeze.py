"""Freezes the Splitwright that is installed in this Python with PyInstaller, and archives the result.

Usage: python freeze.py OUTPUT_DIRECTORY
"""

import platform
import shutil
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import PyInstaller.__main__

SOURCE_DIRECTORY = Path(__file__).resolve().parent
SYSTEM = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
BUNDLE_NAME = f"splitwright-{version('splitwright')}-{SYSTEM}-{platform.machine().lower()}"


def freeze_bundle(bundle: Path, work_directory: Path) -> None:
    spec, frozen = SOURCE_DIRECTORY / "splitwright.spec", work_directory / "frozen"
    PyInstaller.__main__.run([str(spec), "--log-level=WARN", f"--workpath={work_directory}", f"--distpath={frozen}"])
    if bundle.exists():
        shutil.rmtree(bundle)
    if SYSTEM == "macos":
        shutil.copytree(frozen / "Splitwright.app", bundle / "Splitwright.app", symlinks=True)
        (bundle / "splitwright").symlink_to("Splitwright.app/Contents/MacOS/splitwright")
    else:
        shutil.copytree(frozen / "splitwright", bundle, symlinks=True)
    shutil.copy(work_directory / "splitwright/THIRD-PARTY-NOTICES.txt", bundle)
    if SYSTEM == "linux":
        shutil.copy(SOURCE_DIRECTORY / "install-desktop-entry", bundle)


if __name__ == "__main__":
    bundle = Path(sys.argv[1]).resolve() / BUNDLE_NAME
    with TemporaryDirectory() as directory:
        freeze_bundle(bundle, Path(directory))
    # A zip file from shutil keeps neither links nor permissions.
    print(shutil.make_archive(str(bundle), "zip" if SYSTEM == "windows" else "gztar", bundle.parent, bundle.name))
