"""Hypothesis profiles, the selection of `sweep` cases, and shared fixtures.

The default profile, `quick`, is seeded and runs few examples. `--hypothesis-profile full` runs more examples and every
`sweep` case. `thorough` also uses a random seed.
"""

import gc
import json
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, Phase, settings

# Hundreds of tests start a Python subprocess. Without cached bytecode, each would compile every module it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# A shell's background job ignores SIGINT, which the subprocesses of the Ctrl-C tests would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest.register_assert_rewrite("support")

_QUICK_EXAMPLE_COUNT = 20
_SWEEP_STRIDE = 5
_DESELECTED_COUNT = pytest.StashKey[int]()
_BASE_SETTINGS = settings(
    database=None,
    deadline=None,
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("quick", _BASE_SETTINGS, derandomize=True, max_examples=_QUICK_EXAMPLE_COUNT)
settings.register_profile("full", _BASE_SETTINGS, derandomize=True, max_examples=100)
settings.register_profile("thorough", _BASE_SETTINGS, derandomize=False, max_examples=2000)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Mark four in five `sweep` cases `exhaustive`, and deselect those in the quick profile unless `-m` names them."""
    sweep_items = [item for item in items if item.get_closest_marker("sweep")]
    for index, item in enumerate(sweep_items):
        if index % _SWEEP_STRIDE:
            item.add_marker("exhaustive")
    yield  # pytest applies -k and -m here.
    is_requested = any(marker in config.getoption("markexpr") for marker in ("sweep", "exhaustive"))
    if settings().max_examples == _QUICK_EXAMPLE_COUNT and not is_requested:
        deselected = [item for item in items if item.get_closest_marker("exhaustive")]
        items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]
        config.hook.pytest_deselected(items=deselected)
        config.stash[_DESELECTED_COUNT] = len(deselected)
        if hasattr(config, "workeroutput"):
            config.workeroutput["deselected_count"] = len(deselected)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    """Copy the count from an xdist worker, because xdist does not report deselected tests to the controller."""
    if count := getattr(node, "workeroutput", {}).get("deselected_count"):
        node.config.stash[_DESELECTED_COUNT] = count


def pytest_terminal_summary(terminalreporter, config):
    if count := config.stash.get(_DESELECTED_COUNT, 0):
        terminalreporter.write_line(
            f"Deselected {count} cases marked exhaustive. Run them with -m exhaustive or --hypothesis-profile full."
        )


def pytest_runtest_setup(item):
    """Skip the Parquet case of a parametrized test where pyarrow is not installed, as under Wine."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if any(isinstance(value, str) and value == "parquet" for value in parameters):
        pytest.importorskip("pyarrow")


def pytest_collection_finish():
    # Each full garbage collection would otherwise traverse Qt's bindings and thousands of test items.
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or JSON data under `tmp_path`."""

    def write_file(name, content):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    return write_file
