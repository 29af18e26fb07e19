"""Growable byte buffers, and word-sized operations on bytes.

Compiled, a buffer's `data` is a C pointer into a `bytearray`. Uncompiled, it is the Python container itself, which
checks every index. Growing a buffer moves its data, so read `data` again after each `reserve`.
"""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if cython.compiled:
    from cython.cimports.cpython.bytearray import PyByteArray_AsString, PyByteArray_Resize
    from cython.cimports.libc.string import memcmp, memcpy, memmove
else:
    from splitwright.core.kernel.constants import MAX_TAPE_SIZE, PADDING, RESIZES_EXACTLY


class TapeOverflowError(OverflowError):
    """A tape would exceed `MAX_TAPE_SIZE`."""


@cython.cfunc
def resize_storage(storage: bytearray, size: int64) -> cython.p_void:
    """Compiled only: resize `storage` without initializing it, and return its new address."""
    if cython.cast(cython.Py_ssize_t, size) != size:
        raise MemoryError
    PyByteArray_Resize(storage, size)
    return PyByteArray_AsString(storage)


@cython.cfunc
def choose_capacity(capacity: int64, required: int64, limit: int64) -> int64:
    if required > limit:
        raise TapeOverflowError(f"required={required} exceeds limit={limit}")
    return required if RESIZES_EXACTLY else min(max(required, 2 * capacity), limit)


@cython.final
@cython.cclass
class ByteBuffer:
    storage: bytearray
    data: cython.p_uchar
    size: int64
    capacity: int64
    limit: int64
    is_borrowed: cython.bint
    """`data` is in a tape's memory, and moves to `storage` if it outgrows that."""

    def __init__(self, capacity: int64 = 0, limit: int64 = MAX_TAPE_SIZE) -> None:
        self.storage = bytearray()
        self.size = self.capacity = 0
        self.limit, self.is_borrowed = limit, False
        self.grow(capacity)

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1)
    def grow(self, required: int64) -> cython.int:
        capacity = choose_capacity(self.capacity, required, self.limit)
        if cython.compiled:
            address = resize_storage(self.storage, capacity + PADDING)
            if self.is_borrowed:
                memcpy(address, self.data, min(self.capacity, capacity))
            self.data, self.is_borrowed = cython.cast(cython.p_uchar, address), False
        else:
            self.storage.extend(bytes(capacity + PADDING - len(self.storage)))
            self.data = self.storage
        self.capacity = capacity
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def reserve(self, extra_size: int64) -> cython.int:
        """Make room for `extra_size` more bytes."""
        if cython.unlikely(self.size + extra_size > self.capacity or RESIZES_EXACTLY):
            self.grow(self.size + extra_size)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def append_byte(self, byte: cython.uchar) -> cython.int:
        self.reserve(1)
        self.data[self.size] = byte
        self.size += 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def append_slice(self, source: "ByteBuffer", start: int64, end: int64) -> cython.int:
        """Append `source[start:end]`. The source may be this buffer."""
        self.reserve(end - start)
        self.size = copy_bytes(self.data, self.size, source.data, start, end - start)
        return 0

    @cython.cfunc
    def append_bytes(self, source: cython.const[cython.uchar][::1]) -> cython.int:
        """Append a bytes-like object, which has no padding. It is not copied if it is already in position."""
        size: int64 = len(source)
        self.reserve(size)
        if not cython.compiled:
            self.data[self.size : self.size + size] = source
        elif size and cython.address(source[0]) != cython.address(self.data[self.size]):
            if size < 1 << 16:
                memcpy(cython.address(self.data[self.size]), cython.address(source[0]), size)
            else:
                with cython.nogil:
                    memcpy(cython.address(self.data[self.size]), cython.address(source[0]), size)
        self.size += size
        return 0

    @cython.cfunc
    def get_bytes(self, start: int64, end: int64) -> bytes:
        return bytes(self.data[start:end])

    @cython.cfunc
    def detach_bytes(self) -> bytearray:
        """Return the contents without copying them. The buffer must not be used afterwards."""
        del self.storage[self.size :]
        return self.storage


@cython.cfunc
def create_output_buffer(capacity: int64) -> ByteBuffer:
    """Create a buffer that no 32-bit offset refers to, and that may therefore exceed `MAX_TAPE_SIZE`."""
    return ByteBuffer(capacity, 1 << 62)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def copy_bytes(target: cython.p_uchar, offset: int64, source: cython.p_uchar, start: int64, size: int64) -> int64:
    """Copy `size` bytes and return the target offset after them. A short copy moves `PADDING` bytes, which is faster.

    The target must not start inside the source range.
    """
    if not cython.compiled:
        assert offset + max(size, PADDING) <= len(target) and start + max(size, PADDING) <= len(source)
        target[offset : offset + size] = source[start : start + size]
    elif cython.likely(size <= PADDING):
        memmove(cython.address(target[offset]), cython.address(source[start]), 16)
        memmove(cython.address(target[offset + 16]), cython.address(source[start + 16]), 16)
    else:
        memmove(cython.address(target[offset]), cython.address(source[start]), size)
    return offset + size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def load_word(text: cython.p_uchar, offset: int64) -> uint64:
    """Read 8 bytes as a little-endian integer."""
    word: uint64 = 0
    if cython.compiled:
        memcpy(cython.address(word), cython.address(text[offset]), 8)
    else:
        assert offset + 8 <= len(text)
        word = int.from_bytes(text[offset : offset + 8], "little")
    return word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def make_word_mask(size: int64) -> uint64:
    """Return the mask that keeps the first `size` bytes of a word."""
    one: uint64 = 1
    all_bits: uint64 = 0xFFFFFFFFFFFFFFFF
    return all_bits if size >= 8 else (one << (8 * max(size, 0))) - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def are_bytes_equal(
    left: cython.p_uchar, left_start: int64, right: cython.p_uchar, right_start: int64, size: int64
) -> cython.bint:
    if cython.compiled:
        return memcmp(cython.address(left[left_start]), cython.address(right[right_start]), size) == 0
    else:  # noqa: RET505 - Cython would warn about unreachable code
        return left[left_start : left_start + size] == right[right_start : right_start + size]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def mix_hash(state: uint64, word: uint64) -> uint64:
    multiplier: uint64 = 0x9E3779B97F4A7C15
    state = ((state ^ word) * multiplier) & make_word_mask(8)
    return state ^ (state >> 29)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def hash_slice(state: uint64, text: cython.p_uchar, start: int64, end: int64) -> uint64:
    """Hash `text[start:end]` word by word. Stored ids depend on this function, so it must not change."""
    while start < end:
        state = mix_hash(state, load_word(text, start) & make_word_mask(end - start))
        start += 8
    return state
