import pytest


@pytest.mark.parametrize(
    "text", ["", "abc", "a\n", "\né😀", "\n" * 700, "a\n" + "é" * 700, "x" * 240, "x" * 238 + "\n"], ids=len
)
def test_count_text(kernel, text):
    assert kernel.count_text(text.encode()) == (text.count("\n"), len(text.rpartition("\n")[2]))


def test_find_line_start(kernel):
    assert [kernel.find_line_start(b"a\nbc\nd", end) for end in range(-1, 8)] == [0, 0, 0, 2, 2, 2, 5, 5, 5]
