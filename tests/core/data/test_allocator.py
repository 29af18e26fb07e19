from splitwright.core import kernel
from splitwright.core.data.allocator import TapePool


def test_memory_is_reused_only_after_its_tape_is_released():
    pool = TapePool(100)
    first_tape, first_view = pool.create_tape()
    first_view[:3] = b"[1]"
    nodes = kernel.parse_lines(first_tape, first_view[:3], 1).nodes
    second_tape, second_view = pool.create_tape()
    second_view[:3] = b"[2]"
    assert kernel.render_values(first_tape, nodes) == [b"[1]"]
    del second_tape
    assert pool.create_tape()[1].obj is second_view.obj is not first_view.obj
