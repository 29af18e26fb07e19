"""Collects the licences of everything in the bundle: Python, its packages, Qt and Debian's libraries."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Collection, Iterator
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

LICENSE_FILE_NAME = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
QT_PACKAGES = ("pyside6_essentials", "shiboken6")
QT_NOTICE = """\
Qt and Qt for Python are copyright The Qt Company Ltd. and other contributors. They are included unmodified, under the
GNU Lesser General Public License, version 3. They are separate shared libraries, in the directories PySide6 and
shiboken6, which you may replace with compatible versions.

Source code: https://download.qt.io/official_releases/qt/ and https://download.qt.io/official_releases/QtForPython/
Third-party code in Qt: https://doc.qt.io/qt-6/licenses-used-in-qt.html
"""

Notice = tuple[str, str]
"""A title and a text."""


def write_notices(bundled_files: Collection[str], target: Path) -> None:
    """`bundled_files` are the source paths of the bundle's modules and libraries."""
    paths = {os.path.normpath(file) for file in bundled_files}
    packages = [
        package
        for package in sorted(distributions(), key=lambda package: package.name.lower())
        if package.name.lower().replace("-", "_") not in ("splitwright", *QT_PACKAGES)
        and any(os.path.normpath(file.locate()) in paths for file in package.files or ())
    ]
    # Each executable starts with PyInstaller's bootloader.
    packages = [*{package.name: package for package in [*packages, distribution("pyinstaller")]}.values()]
    notices = [read_python_notice(), read_qt_notice(), *map(read_package_notice, packages), *iter_debian_notices(paths)]
    contents = "".join(f"- {title}\n" for title, _ in notices)
    sections = "".join(f"\n{'=' * 80}\n{title}\n{'=' * 80}\n\n{text}\n" for title, text in notices)
    target.write_text(f"This copy of Splitwright includes:\n\n{contents}{sections}", encoding="utf-8")


def read_python_notice() -> Notice:
    directories = map(Path, (sysconfig.get_path("stdlib"), sys.base_prefix))
    file = next((file for directory in directories for file in directory.glob("LICENSE*")), None)
    if file is None:
        sys.exit(f"The Python in {sys.base_prefix} has no LICENSE file.")
    return f"Python {platform.python_version()}", read_text(file)


def read_qt_notice() -> Notice:
    """Qt's wheels have no licence files."""
    texts = map(read_text, sorted(Path(__file__).with_name("licenses").iterdir(), reverse=True))
    return f"Qt and Qt for Python {distribution(QT_PACKAGES[0]).version}", "\n".join([QT_NOTICE, *texts])


def read_package_notice(package: Distribution) -> Notice:
    metadata_files = [file for file in package.files or () if file.parts[0].endswith(".dist-info")]
    texts = [read_text(Path(file.locate())) for file in metadata_files if LICENSE_FILE_NAME.search(str(file))]
    if not texts:
        sys.exit(f"The package {package.name} has no licence file, so it cannot be bundled.")
    return f"{package.name} {package.version}", "\n".join(texts)


def iter_debian_notices(paths: Collection[str]) -> Iterator[Notice]:
    """Yield the copyright file of each package that has a bundled library, and the common licences that they cite."""
    if sys.platform != "linux":
        return
    if not shutil.which("dpkg-query"):
        sys.exit("The licences of system libraries are read with dpkg-query. Build the bundle on Debian or Ubuntu.")
    # A package may list /usr/lib as /lib.
    patterns = [
        f"*{path.removeprefix('/usr')}" for path in paths if path.startswith(("/lib", "/usr/lib")) and ".so." in path
    ]
    owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
    cited_names = set()
    for package in sorted({line.partition(":")[0] for line in owners.splitlines()}):
        text = read_text(Path("/usr/share/doc", package, "copyright"))
        cited_names.update(re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", text))
        yield package, text
    for file in sorted(Path("/usr/share/common-licenses").iterdir()):
        if file.name in cited_names:
            yield f"{file}, which a library above cites", read_text(file)


def read_text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace")
