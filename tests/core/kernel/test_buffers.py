import mmap
import subprocess
import sys

import pytest

from splitwright.core.kernel import buffers, exports
from splitwright.core.kernel.constants import MAX_TAPE_SIZE


@pytest.mark.parametrize("size", [MAX_TAPE_SIZE, 2**32 + 1])
def test_input_beyond_the_tape_limit_is_refused(kernel, harness, size):
    # The mapping is never read, so it uses no physical memory.
    with mmap.mmap(-1, size) as data, pytest.raises(kernel.TapeOverflowError):
        kernel.parse_documents(harness.tape, data, 256)
    assert harness.render(harness.parse("[1]")) == ["[1]"]


def test_text_limit_applies_to_the_tape_but_not_to_output():
    tape = exports.Tape()
    tape.text.limit = 300
    nodes = exports.add_strings(tape, ["x" * 100])
    with pytest.raises(buffers.TapeOverflowError):
        exports.concatenate_strings(tape, [nodes, nodes], 1)
    assert tape.text.size <= tape.text.capacity <= 300
    assert len(exports.render_json(tape, nodes.take(exports.fill_array(0, 9)), 0, b"", b"", 10**6).data) == 9 * 102


def test_sizes_beyond_32_bits_are_measured(kernel, harness):
    nodes = harness.parse(f'"{"x" * 999_998}"')
    for _ in range(2):
        nodes = kernel.implode(harness.tape, kernel.fill_array(nodes[0], 100), kernel.fill_array(0, 100), 1, None)
    assert kernel.measure_values(harness.tape, nodes).tolist() == [(1_000_000 * 100 + 101) * 100 + 101]


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_tape_is_usable_after_a_memory_error():
    script = """
import resource
from splitwright.core.kernel import _compiled as kernel
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
tape = kernel.Tape()
try:
    kernel.parse_lines(tape, bytes(600 << 20), 1)
except MemoryError:
    print(len(kernel.parse_lines(tape, b"1\\n" * 500_000, 1).nodes))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "500000\n"
