"""The window's entry points. Qt is imported late, so that a missing display or library gets a clear error."""

import builtins
import gc
import os
import re
import signal
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_HEADLESS_HINT = "To split without a window, use: splitwright run CONFIG INPUT"
_DEBIAN_LIBRARIES = (
    "libegl1 libgl1 libfontconfig1 libdbus-1-3 libglib2.0-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 "
    "libxcb-shape0 libxkbcommon-x11-0"
)
_INSTALL_HINT = (
    f"On Debian or Ubuntu, install Qt's libraries with: sudo apt install {_DEBIAN_LIBRARIES}"
    if sys.platform == "linux"
    else "Install Qt again with: pip install --force-reinstall pyside6-essentials"
)
_STARTUP_FAILURE_STATUS = 2
_ERROR_ICON = 0x10
_PYI_GENERATOR_MODULE = "shibokensupport.signature.lib.pyi_generator"


def launch() -> int:
    """Entry point of `splitwright-window [FILE]`, which has no console on Windows."""
    if sys.argv[2:]:
        return _report_startup_failure(f"The window opens one file, but got {', '.join(sys.argv[1:])}. Pass only one.")
    try:
        return main(Path(sys.argv[1]) if sys.argv[1:] else None)
    except Exception as error:
        return _report_startup_failure(f"Splitwright cannot start. {type(error).__name__}: {error}")


def main(file: Path | None) -> int:
    """Open the window on `file`, or on an example if it is None. Return the exit status."""
    gc.disable()  # Start-up allocates long-lived objects and little garbage.
    if problem := _check_display() or _check_qt_import():
        return _report_startup_failure(problem)
    from PySide6.QtWidgets import QApplication

    _start_qt()
    from splitwright.gui.log_file import log_uncaught_exception
    from splitwright.gui.window import Window

    # Python defers Ctrl-C until the next Qt event, so exit at once. The recovery file keeps unsaved work.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = Window()
    sys.excepthook = log_uncaught_exception
    configure_interpreter()
    window.start(file)
    return QApplication.exec()


def configure_interpreter() -> None:
    """Tune the GIL and the garbage collector so that they do not stall the UI thread."""
    sys.setswitchinterval(0.0002)  # Seconds until a worker thread yields the GIL.
    gc.freeze()  # Excludes Qt's bindings from full collections.
    gc.set_threshold(10_000, 5, 100)  # Loading a large schema must not trigger a full collection.
    gc.enable()


def _report_startup_failure(problem: str) -> int:
    """Print `problem` and return the exit status. Without a console, Windows shows a native message box."""
    text = f"{problem}\n{_HEADLESS_HINT}"
    if sys.stderr:
        print(text, file=sys.stderr, flush=True)
    elif sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, text, "Splitwright", _ERROR_ICON)
    return _STARTUP_FAILURE_STATUS


def _check_display() -> str | None:
    """Return an error message if there is no display, or else None."""
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if sys.platform in ("win32", "darwin") or has_display:
        return None
    return "There is no display to open the window on. Start Splitwright on a desktop, or over ssh -X."


def _check_qt_import() -> str | None:
    """Import Qt. Return an error message if that fails, or else None."""
    builtin_import = builtins.__import__
    builtins.__import__ = _make_pyi_generator_filter(builtin_import)
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ModuleNotFoundError:
        return 'The window needs PySide6. Install Splitwright with its gui extra: pip install ".[gui]"'
    except ImportError as error:
        return f"Qt cannot be loaded: {error}\n{_INSTALL_HINT}"
    finally:
        # PySide6's import hook reads the source of every imported module, for `from __feature__`, which is unused.
        builtins.__import__ = builtin_import
    return None


def _make_pyi_generator_filter(builtin_import: Callable[..., ModuleType]) -> Callable[..., ModuleType]:
    """Return an `__import__` that replaces PySide6's generator of .pyi files with an empty module.

    Compiling it takes 20 ms, and only PySide6's build calls it. PySide6 would delete an earlier entry of `sys.modules`.
    """

    def import_module(name: str, *arguments: Any, **keywords: Any) -> ModuleType:
        if name == _PYI_GENERATOR_MODULE.rpartition(".")[0] and _PYI_GENERATOR_MODULE not in sys.modules:
            sys.modules[_PYI_GENERATOR_MODULE] = module_from_spec(ModuleSpec(_PYI_GENERATOR_MODULE, None))
        return builtin_import(name, *arguments, **keywords)

    return import_module


def _start_qt() -> None:
    """Create the QApplication. Where Qt would abort, report its fatal message and exit with an error status."""
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    qt_messages: list[str] = []

    def handle_message(kind: QtMsgType, _context: object, message: str) -> None:
        qt_messages.append(message)
        if kind == QtMsgType.QtFatalMsg:
            os._exit(_report_startup_failure(_describe_qt_failure(qt_messages)))

    qInstallMessageHandler(handle_message)
    app = QApplication([*sys.argv[:1], "-style", "Fusion"])  # setStyle would load all of QStyle's bindings.
    qInstallMessageHandler(None)
    app.setApplicationName("Splitwright")


def _describe_qt_failure(qt_messages: list[str]) -> str:
    text = "\n".join(qt_messages)
    if display := re.search(r"could not connect to display (\S*)", text):
        return f"The display {display[1]} cannot be reached. Check DISPLAY, or start Splitwright on a desktop."
    if (missing := re.search("Could not find the Qt platform plugin.*", text)) and "Could not load" not in text:
        return f"{missing[0]}. Check or unset QT_QPA_PLATFORM."
    # Qt's message names libxcb-cursor regardless of which library is missing.
    return f"Qt cannot open a window, most likely because a system library is missing.\n{_INSTALL_HINT}"
