"""PyInstaller's description of the bundle. freeze.py runs it, and PyInstaller defines the names that it lacks."""
# ruff: noqa: F821, TID251

import re
import sys
from importlib.metadata import files, version
from pathlib import Path

from PyInstaller.utils.hooks import copy_metadata
from PySide6.QtGui import QImage

sys.path.insert(0, SPECPATH)
from notices import write_notices

EXCLUDED_MODULES = [
    *("cython", "setuptools", "tkinter", "PySide6.QtNetwork", "PySide6.QtDBus"),
    *(f"pyarrow.{name}" for name in ("flight", "_flight", "_azurefs", "_gcsfs", "_s3fs", "tests")),
]
OPTIONAL_PACKAGES = {"compression", "cython", "distributed", *sys.stdlib_module_names}
"""Splitwright imports these only for the uncompiled kernels, for a cluster, or on another system or Python."""
UNUSED_FILES = re.compile(
    r"PySide6/(Qt/)?(translations|plugins/(egl\w+|generic|networkinformation|tls))/"
    r"|plugins/platforms/(lib)?q(eglfs|linuxfb|minimal|vkkhr|vnc)|libqgtk3|Qt6(Egl|Network)|opengl32sw"
    r"|plugins/imageformats/(?!(lib)?qsvg)"
    r"|libarrow_(azure|gcs|s3)\.so"  # On Linux, only the excluded modules link to these.
    r"|pyarrow/(include|includes|src|tests)/|arrow_(python_)?flight|pyarrow/.*\.(lib|pxd|pxi|pyx|pyi)$"
)
LINUX_LIBRARIES = [
    *("libbz2*", "libcrypto*", "libffi*", "liblzma*", "libmpdec*", "libsqlite3*", "libssl*", "libzstd*"),
    *("libxcb-cursor*", "libxcb-icccm*", "libxcb-image*", "libxcb-keysyms*", "libxcb-render-util*", "libxcb-shape*"),
    *("libxcb-util*", "libxcb-xkb*", "libxkbcommon*"),
]
"""The system libraries that a desktop may lack. The others must match its graphics drivers and font configuration."""

# Listing every file of the wheel includes the modules that are imported by name.
package_files = [file for file in files("splitwright") if file.parts[0] == "splitwright" and file.suffix != ".pyc"]
module_files = [file for file in package_files if file.suffix in (".py", ".so", ".pyd") and file.parts[1] != "docs"]
data_files = [file for file in package_files if file.suffix not in (".py", ".so", ".pyd")]
analysis = Analysis(
    [str(Path(SPECPATH, "launcher.py"))],
    hiddenimports=[
        ".".join([*file.parent.parts, file.name.partition(".")[0]]).removesuffix(".__init__") for file in module_files
    ],
    datas=[*((str(file.locate()), str(file.parent)) for file in data_files), *copy_metadata("splitwright")],
    excludes=EXCLUDED_MODULES,
)

# A lazy import would otherwise fail only when a user reaches it.
if missing_imports := [
    f"{importer} imports {name}"
    for name, _, _ in analysis.graph.make_missing_toc()
    for importer, _ in analysis.graph.get_importers(name)
    if importer.startswith("splitwright.")
    and name.strip("'").partition(".")[0] not in {"splitwright", *OPTIONAL_PACKAGES}
]:
    sys.exit(f"The bundle lacks these modules: {', '.join(missing_imports)}. Check EXCLUDED_MODULES.")

if sys.platform == "linux":
    analysis.exclude_system_libraries(LINUX_LIBRARIES)
binaries, datas = (
    [entry for entry in entries if not UNUSED_FILES.search(Path(entry[0]).as_posix())]
    for entries in (analysis.binaries, analysis.datas)
)
notices = Path(workpath, "THIRD-PARTY-NOTICES.txt")
write_notices([source for _, source, _ in [*analysis.pure, *binaries]], notices)
datas.append((notices.name, str(notices), "DATA"))

icon = None
if icon_format := {"win32": "ico", "darwin": "icns"}.get(sys.platform):
    icon = str(Path(workpath, f"splitwright.{icon_format}"))
    svg = next(file for file in data_files if file.match("icons/app.svg"))
    if not QImage(str(svg.locate())).save(icon):
        sys.exit(f"Qt cannot convert {svg} to {icon}.")

# This runtime hook would load Qt into every command and child process. launcher.py sets the plugin path instead.
scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_pyside6"]
archive = PYZ(analysis.pure)
executables = [
    EXE(archive, scripts, exclude_binaries=True, name=name, console=has_console, icon=icon, upx=False)
    for name, has_console in (("splitwright", True), ("splitwright-window", False))
]
collection = COLLECT(*executables, binaries, datas, name="splitwright", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        collection,
        name="Splitwright.app",
        icon=icon,
        version=version("splitwright"),
        info_plist={"CFBundleExecutable": "splitwright-window", "LSBackgroundOnly": False},
    )
