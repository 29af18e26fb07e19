"""Benchmarks the window: python tests/benchmarks/window.py [OPTIONS] [SAMPLE or SCHEMA ...]

It prints Markdown tables. Each row comes from a fresh process. Run it on a display or under xvfb-run; with
QT_QPA_PLATFORM=offscreen it paints into memory. Files given as arguments replace the generated ones.
--baseline also measures another checkout, with its own .venv and window_session.py, in alternation with this one.
--only selects one table. With a slow baseline, use `--only count --sessions 1` for large samples.
"""

import argparse
import json
import operator
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import psutil
from data import get_input_file
from measure import DATA_DIRECTORY, print_header, print_row

from splitwright.core.editor.editing import format_size
from splitwright.gui.model.file_roles import detect_file_role

BARE = """
import os
from PySide6.QtWidgets import QApplication, QMainWindow
class Window(QMainWindow):
    def paintEvent(self, event): os._exit(0)
app = QApplication([]); window = Window(); window.resize(1280, 720); window.show(); app.exec()
"""
# Every version calls gc.freeze just before it shows the window. An earlier hook would change the import order.
START_UP = """
import gc, os, sys
os.environ["XDG_DATA_HOME"] = sys.argv.pop()
import splitwright.core.entry
def install_exit_hook(freeze=gc.freeze):
    freeze()
    {}
gc.freeze = install_exit_hook
splitwright.core.entry.main()
"""
FIRST_PAINT = START_UP.format("""from splitwright.gui.widgets.grid import Grid
    paint = Grid.paintEvent
    Grid.paintEvent = lambda self, event: (paint(self, event), self.headers and os._exit(0))""")
ALL_PANES = START_UP.format("""from PySide6.QtWidgets import QApplication
    QApplication.exec = lambda: (QApplication.processEvents(), os._exit(0))""")
FULL_COUNT = START_UP.format("""from PySide6.QtCore import QEventLoop
    from PySide6.QtWidgets import QApplication
    def wait_until_counted():
        (session,) = [window.session for window in QApplication.topLevelWidgets() if hasattr(window, "session")]
        while session.busy:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        os._exit(0)
    QApplication.exec = wait_until_counted""")
# Run with -c, so that spawned child processes do not import a main script that needs Qt.
SESSION = "import sys; sys.path.insert(0, sys.argv.pop()); import window_session; window_session.main(*sys.argv[1:])"
STARTS = 15
TABLES = ("start-up", "samples", "count", "schemas")
LAYOUTS = {"lines": "JSON Lines", "list": "One list", "wrapped": "One wrapped list"}


class Installation(NamedTuple):
    label: str
    """The suffix of its rows' names."""
    python: Path
    benchmark_directory: Path


def format_milliseconds(seconds):
    return f"{seconds * 1000:,.0f} ms"


def time_start_up(directory, installations):
    times = {(installation, code): [] for installation in installations for code in (BARE, FIRST_PAINT, ALL_PANES)}
    for _ in range(STARTS):
        for (installation, code), durations in times.items():
            start_time = time.perf_counter()
            subprocess.run([installation.python, "-c", code, directory], check=True)
            durations.append(time.perf_counter() - start_time)
    print_header("Start-up", "First painted preview", "A bare PySide6 window", "Ratio (at most 2.5)", "All panes")
    for installation in installations:
        bare, first, whole = (statistics.median(times[installation, code]) for code in (BARE, FIRST_PAINT, ALL_PANES))
        figures = (*map(format_milliseconds, (first, bare)), f"{first / bare:.1f}", format_milliseconds(whole))
        print_row(f"The example{installation.label}", *figures)


def time_full_counts(directory, samples, installations, session_count):
    """Time each installation from its start until it has counted and scanned the whole sample, with no edit."""
    print_header("Sample", "Size", "From start-up to all counted", "CPU time")
    for name, file in samples.items():
        times = {installation: [] for installation in installations}
        for _, installation in product(range(session_count), installations):
            start = os.times()
            subprocess.run([installation.python, "-c", FULL_COUNT, file, directory], check=True)
            *_, user_seconds, system_seconds, wall_seconds = map(operator.sub, os.times(), start)
            times[installation].append((wall_seconds, user_seconds + system_seconds))
        for installation, sessions in times.items():
            figures = (f"{statistics.median(seconds):.1f} s" for seconds in zip(*sessions, strict=True))
            print_row(name + installation.label, format_size(file.stat().st_size), *figures)


def measure_session(installation, role, file):
    """Return the timings of one window on `file`, and the peak RSS summed over its processes."""
    command = [installation.python, "-c", SESSION, role, file, installation.benchmark_directory]
    peak = 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as window:
        while window.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(
                    peak, sum(process.memory_info().rss for process in (window, *window.children(recursive=True)))
                )
            time.sleep(0.1)
        return json.load(window.stdout), peak


def measure_sessions(installations, role, files, session_count):
    """Yield a row name, the file, the median of each timing and the highest peak RSS, per file and installation."""
    for name, file in files.items():
        rounds = [
            [measure_session(installation, role, file) for installation in installations] for _ in range(session_count)
        ]
        for installation, sessions in zip(installations, zip(*rounds, strict=True), strict=True):
            figures, peaks = zip(*sessions, strict=True)
            timings = {key: statistics.median(result[key] for result in figures) for key in figures[0]}
            yield name + installation.label, file, timings, max(peaks)


def time_samples(samples, installations, session_count):
    targets = ("First preview (1 s)", "Memory (300 MB)", "Edit, p95 (50 ms)", "Longest stall (50 ms)")
    print_header("Sample", "Size", *targets, "All counted")
    for name, file, timings, peak in measure_sessions(installations, "sample", samples, session_count):
        figures = (
            format_milliseconds(timings["open"]),
            f"{peak / 1e6:.0f} MB",
            f"{timings['edit'] * 1000:.1f} ms",
            format_milliseconds(timings["stall"]),
        )
        print_row(name, format_size(file.stat().st_size), *figures, f"{timings['count']:.1f} s")


def time_schemas(schemas, installations, session_count):
    print_header("Schema", "Size", "Picker usable (500 ms)", "A search with no match", "Longest stall (50 ms)")
    for name, file, timings, _ in measure_sessions(installations, "schema", schemas, session_count):
        print_row(
            name,
            format_size(file.stat().st_size),
            format_milliseconds(timings["open"]),
            format_milliseconds(timings["search"]),
            format_milliseconds(timings["stall"]),
        )


def write_json(file, content):
    file.write_text(json.dumps(content))
    return file


def make_samples(directory, megabytes):
    wide = [{f"column_{column}": column * row for column in range(2000)} for row in range(50)]
    return {
        "A small document": get_input_file(DATA_DIRECTORY, "wrapped", 0.005),
        **{name: get_input_file(DATA_DIRECTORY, layout, megabytes) for layout, name in LAYOUTS.items()},
        "2,000 columns": write_json(directory / "wide.json", {"rows": wide}),
        "A 20 MB value": write_json(
            directory / "blob.json", {"rows": [{"id": 1, "blob": "x" * 20_000_000}, {"id": 2}]}
        ),
    }


def make_schemas(directory, kinds=1100):
    def make_definition(number):
        fields = {
            f"field_{n}": {"type": "string", "description": f"Field {n} of kind {number}. " * 4} for n in range(20)
        }
        lists = {
            f"parts_{n}": {"type": "array", "items": {"$ref": f"#/$defs/K{(number * 7 + n) % kinds}"}} for n in range(5)
        }
        return {"type": "object", "properties": fields | lists}

    schema = {"$ref": "#/$defs/K0", "$defs": {f"K{number}": make_definition(number) for number in range(kinds)}}
    return {f"Recursive, with {kinds:,} definitions": write_json(directory / "recursive.schema.json", schema)}


def main(directory):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of the large samples")
    parser.add_argument("--baseline", type=Path, metavar="CHECKOUT", help="another checkout to compare with")
    parser.add_argument("--only", choices=TABLES, help="the one table to measure")
    parser.add_argument("--sessions", type=int, default=3, help="the number of sessions for each row")
    parser.add_argument("files", nargs="*", type=Path)
    arguments = parser.parse_args()
    installations = [Installation("", Path(sys.executable), Path(__file__).parent)]
    if checkout := arguments.baseline:
        python = checkout / ".venv" / Path(sys.executable).relative_to(sys.prefix)
        installations.append(Installation(" (baseline)", python, checkout / "tests/benchmarks"))
    if arguments.files:
        schemas = {file.name: file for file in arguments.files if detect_file_role(file) == "schema"}
        samples = {file.name: file for file in arguments.files if file not in schemas.values()}
    else:
        samples, schemas = make_samples(directory, arguments.megabytes), make_schemas(directory)
    tables = [arguments.only] if arguments.only else ["samples", "schemas", *([] if arguments.files else ["start-up"])]
    if "start-up" in tables:
        time_start_up(directory, installations)
    if "samples" in tables and samples:
        time_samples(samples, installations, arguments.sessions)
    if "count" in tables:
        time_full_counts(directory, samples, installations, arguments.sessions)
    if "schemas" in tables and schemas:
        time_schemas(schemas, installations, arguments.sessions)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
