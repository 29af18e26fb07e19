import pytest


@pytest.mark.parametrize("offsets", [[], [1, 3], [0, 2], [0, 4, 3], [0, -1, 3]])
def test_offsets_must_cover_the_data(kernel, offsets):
    with pytest.raises((ValueError, IndexError)):
        kernel.TextArray(b"abc", kernel.IntArray(offsets))


def test_rows_out_of_range_are_refused(kernel):
    texts = kernel.TextArray(b"abc", kernel.IntArray([0, 1, 3]))
    with pytest.raises(IndexError):
        texts.take(kernel.IntArray([2]))
    for start, stop in [(-1, 1), (0, 3), (2, 1)]:
        with pytest.raises(IndexError):
            kernel.TextArray().extend(texts, start, stop)
    with pytest.raises(ValueError, match="expected an array of"):
        kernel.match_equal_texts(texts, kernel.TextArray())


def test_a_negative_sort_key_is_refused(kernel):
    with pytest.raises(ValueError, match="must not be negative"):
        kernel.sort_indices(kernel.IntArray([1, -1]))
