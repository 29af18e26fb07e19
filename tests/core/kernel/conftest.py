"""Every test that takes `kernel` or `harness` runs twice: on the extension module, and on the uncompiled modules."""

from importlib import import_module

import pytest

from splitwright.core.kernel.constants import MISSING_NODE, NO_KEY

MODULE_NAMES = {"compiled": "splitwright.core.kernel._compiled", "uncompiled": "splitwright.core.kernel.exports"}


class TapeHarness:
    """A tape, with conversions between its nodes and JSON texts. The text of a missing value is empty."""

    def __init__(self, kernel):
        self.kernel, self.tape = kernel, kernel.Tape()

    def parse(self, *texts):
        def parse_text(text):
            [node] = self.kernel.parse_lines(self.tape, text.encode(), 256).nodes
            return node

        return self.kernel.IntArray([parse_text(text) if text else MISSING_NODE for text in texts])

    def render(self, nodes):
        return [text.decode() for text in self.kernel.render_values(self.tape, nodes)]

    def get_key_ids(self, *names):
        """None gives NO_KEY."""
        return self.kernel.IntArray([NO_KEY if name is None else self.tape.keys.get_id(name) for name in names])

    def add_external(self, kind, value=None):
        return self.kernel.IntArray([self.tape.add_external(kind, value)])


@pytest.fixture(params=MODULE_NAMES)
def kernel(request):
    return import_module(MODULE_NAMES[request.param])


@pytest.fixture
def compiled_kernel():
    return import_module(MODULE_NAMES["compiled"])


@pytest.fixture
def harness(kernel):
    return TapeHarness(kernel)


@pytest.fixture
def tape(harness):
    return harness.tape
