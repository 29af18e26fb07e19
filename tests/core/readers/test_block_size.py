import pytest

from splitwright.core.readers.block_size import BlockSizer

BLOCK = b"x" * 999 + b"\n"


@pytest.mark.parametrize(
    ("tape_size", "output_size", "expected_size"), [(2000, 100, 4000), (5000, 1000, 2000), (2000, 50_000, 1000)]
)
def test_blocks_grow_as_far_as_their_memory_allows(tape_size, output_size, expected_size):
    sizer = BlockSizer(1000)
    sizer.record_task(len(BLOCK), tape_size, output_size)
    sizes = [sizer.record_block(BLOCK) or sizer.size for _ in range(40)]
    assert (sizes[0], sizes[-1]) == (1000, expected_size)


def test_blocks_of_very_short_values_do_not_grow():
    sizer = BlockSizer(900)
    sizer.record_task(len(BLOCK), 2000, 100)
    assert {sizer.record_block(b"123," * 250) or sizer.size for _ in range(30)} == {149}


def test_block_ends_early_if_its_values_are_denser_than_expected():
    sizer = BlockSizer(240_000)
    sizer.record_block(BLOCK)
    assert sizer.limit_block(memoryview(BLOCK * 240)) == 240_000
    assert sizer.limit_block(memoryview(BLOCK * 100 + b"1\n" * 70_000)) == pytest.approx(120_000, abs=2000)
