"""Builds the desktop bundle for this system, as a directory and an archive in dist/.

Usage: uv run --no-project .build/bundle/build.py [WHEEL]

Without WHEEL, it first builds one from the working tree. The dependencies have the versions in uv.lock.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]


def build_bundle(wheel: Path | None, work_directory: Path) -> None:
    environment = work_directory / "environment"
    python = environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    def run_command(*command: str | Path) -> None:
        subprocess.run(command, cwd=ROOT, env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(environment)}, check=True)

    uv = os.environ.get("UV", "uv")
    # PyInstaller includes every optional import that it finds, so the environment has no development tools.
    packages = ["--no-install-project", "--no-dev", "--extra=gui", "--extra=parquet", "--group=bundle"]
    run_command(uv, "sync", "--quiet", "--locked", "--no-active", "--python", sys.executable, *packages)
    if wheel is None:
        run_command(uv, "build", "--quiet", "--python", python, "--out-dir", work_directory)
        (wheel,) = work_directory.glob("*.whl")
    run_command(uv, "pip", "install", "--quiet", "--python", python, "--no-deps", wheel)
    run_command(python, Path(__file__).resolve().with_name("freeze.py"), ROOT / "dist")


if __name__ == "__main__":
    with TemporaryDirectory() as directory:
        try:
            build_bundle(Path(sys.argv[1]).resolve() if sys.argv[1:] else None, Path(directory))
        except subprocess.CalledProcessError as error:
            sys.exit(str(error))
