"""The uncompiled forms of two processor instructions. Compiled, they are built-in functions of the C compiler."""


def count_trailing_zeros(word: int) -> int:
    """`word` must not be 0."""
    assert word
    return (word & -word).bit_length() - 1


def prefetch(address: object) -> None:
    """Start loading the memory at `address` into the cache. It changes no result, and any address is allowed."""
