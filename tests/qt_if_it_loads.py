"""A pytest plugin: the window's tests run wherever Qt loads. A bare Linux server lacks libraries it needs."""

try:
    import PySide6.QtWidgets  # noqa: F401
except ImportError as error:
    _PROBLEM = str(error)

    def pytest_addoption(parser):
        for name in ("qt_api", "qt_log_level_fail"):
            parser.addini(name, "for pytest-qt, which is not loaded")

    def pytest_ignore_collect(collection_path):
        return collection_path.name == "gui" or None

    def pytest_terminal_summary(terminalreporter):
        terminalreporter.write_line(f"The window was not tested, since Qt does not load: {_PROBLEM}", yellow=True)
        terminalreporter.write_line("Run `splitwright` to see which packages to install.", yellow=True)
else:
    pytest_plugins = ["pytestqt.plugin"]
