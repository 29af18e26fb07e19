"""The script of both executables in the bundle."""

import os
import sys
from pathlib import Path


def restore_environment() -> None:
    """Hide the bundle's libraries from the programs that the window starts, such as a file manager that uses Qt."""
    os.environ.pop("LD_LIBRARY_PATH", None)
    if library_path := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = library_path
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # Our own child processes then set the library path again.


if __name__ == "__main__":
    import multiprocessing

    multiprocessing.freeze_support()  # A child process runs its task here, and exits.
    if sys.platform == "linux":
        restore_environment()
    # Other programs inherit QT_PLUGIN_PATH, so on Linux it is set only for a path that qt.conf cannot hold.
    if sys.platform != "linux" or any(character in __file__ for character in ',;"\\'):
        plugins = "PySide6/plugins" if sys.platform == "win32" else "PySide6/Qt/plugins"
        os.environ["QT_PLUGIN_PATH"] = str(Path(__file__).parent / plugins)
    if Path(sys.executable).stem == "splitwright-window":
        from splitwright.gui.app import launch  # noqa: TID251

        sys.exit(launch())
    from splitwright.core.entry import main

    main()
