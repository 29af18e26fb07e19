"""Matching rows by key: a canonical encoding of values, and a hash table of encoded keys."""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_size, concatenate_arrays, fill_array
    from splitwright.core.kernel.buffers import ByteBuffer, are_bytes_equal, create_output_buffer, hash_slice, mix_hash
    from splitwright.core.kernel.constants import (
        HAS_ESCAPES,
        IS_EXTERNAL,
        KIND_CONTAINER,
        KIND_MISSING,
        KIND_NUMBER,
        KIND_OBJECT,
        NULL_NODE,
    )
    from splitwright.core.kernel.escapes import append_escaped, append_unescaped
    from splitwright.core.kernel.intrinsics import prefetch
    from splitwright.core.kernel.keys import HASH_SEED
    from splitwright.core.kernel.tape import Tape
    from splitwright.core.kernel.texts import TextArray, append_integer_bytes


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_canonical_json(output: ByteBuffer, tape: Tape, node: int64, scratch: ByteBuffer) -> cython.int:
    """Append a value with only the escapes that JSON requires, and with a comma after each child."""
    nodes, keys = tape.nodes.data, tape.keys.data
    if nodes[node].flags & KIND_CONTAINER:
        output.append_byte(ord("{") if nodes[node].flags & KIND_OBJECT else ord("["))
        for child in range(nodes[node].first, nodes[node].first + nodes[node].count):
            name = keys[nodes[child].key].name
            output.append_slice(tape.keys.text, keys[name].start, keys[name].end)
            append_canonical_json(output, tape, child, scratch)
            output.append_byte(ord(","))
        return output.append_byte(ord("?") if nodes[node].flags & IS_EXTERNAL else ord("]"))
    if nodes[node].flags & HAS_ESCAPES:
        scratch.size = 0
        append_unescaped(scratch, tape.text, nodes[node].start + 1, nodes[node].end - 1)
        output.append_byte(ord('"'))
        append_escaped(output, scratch, 0, scratch.size)
        return output.append_byte(ord('"'))
    if nodes[node].flags & KIND_MISSING:
        node = NULL_NODE
    return output.append_slice(tape.text, nodes[node].start, nodes[node].end)


def encode_keys(tape: Tape, columns: list[IntArray], scopes: IntArray, quotes_numbers: cython.bint) -> TextArray:
    """Return texts that are equal for rows with the same integer in `scopes` and equal values in all columns.

    Values are equal if they have the same literal after unescaping, and missing equals null. With `quotes_numbers`,
    `7` equals `"7"`. The contents of external values are ignored.
    """
    for column in columns:
        check_size(column, scopes.size)
    values = concatenate_arrays(columns)
    tape.check_nodes(values)
    result: TextArray = TextArray()
    output, scratch = result.text, create_output_buffer(64)
    with cython.nogil:
        for row in range(scopes.size):
            for index in range(values.size // scopes.size):
                node = values.data[index * scopes.size + row]
                is_quoted: cython.bint = quotes_numbers and tape.nodes.data[node].flags & KIND_NUMBER
                if is_quoted:
                    output.append_byte(ord('"'))
                append_canonical_json(output, tape, node, scratch)
                if is_quoted:
                    output.append_byte(ord('"'))
                output.append_byte(ord("\n"))
            if scopes.data[row]:
                append_integer_bytes(output, scopes.data[row])
            result.offsets.append(output.size)
    return result


@cython.final
@cython.cclass
class TextIndex:
    """Numbers distinct texts from 0, in order of insertion."""

    texts: TextArray
    buckets: IntArray
    """An open-addressing hash table. An occupied bucket has a 31-bit hash above 32 bits with the text's code plus 1."""

    def __init__(self) -> None:
        self.texts, self.buckets = TextArray(), fill_array(0, 2)

    def __len__(self) -> int:
        return len(self.texts)

    def get_size(self) -> int:
        """Return the approximate memory usage in bytes."""
        return self.texts.text.size + 8 * (self.texts.offsets.size + self.buckets.size)

    @staticmethod
    def compute_hashes(texts: TextArray) -> IntArray:
        """Return a 31-bit hash of each row. It differs between processes."""
        result = allocate_array(texts.offsets.size - 1)
        offsets = texts.offsets.data
        with cython.nogil:
            for row in range(result.size):
                state: uint64 = hash_slice(HASH_SEED, texts.text.data, offsets[row], offsets[row + 1])
                result.data[row] = mix_hash(state, 0) >> 33
        return result

    def find(self, texts: TextArray) -> IntArray:
        """Return the code of each row, or -1 if it is not in the index."""
        codes: IntArray = TextIndex.compute_hashes(texts)
        with cython.nogil:
            for row in range(codes.size):
                self.prefetch_candidates(codes, row)
                codes.data[row] = (self.buckets.data[self.find_bucket(texts, row, codes.data[row])] & 0x7FFFFFFF) - 1
        return codes

    def add(self, texts: TextArray) -> tuple[IntArray, IntArray]:
        """Insert the rows that are new. Return the code of each row, and the rows that were inserted."""
        codes: IntArray = TextIndex.compute_hashes(texts)
        self.reserve(self.texts.offsets.size + codes.size)
        new_rows = IntArray()
        stored = self.texts
        with cython.nogil:
            for row in range(codes.size):
                self.prefetch_candidates(codes, row)
                bucket = self.find_bucket(texts, row, codes.data[row])
                if not self.buckets.data[bucket]:
                    self.buckets.data[bucket] = codes.data[row] << 32 | stored.offsets.size
                    stored.text.append_slice(texts.text, texts.offsets.data[row], texts.offsets.data[row + 1])
                    stored.offsets.append(stored.text.size)
                    new_rows.append(row)
                codes.data[row] = (self.buckets.data[bucket] & 0x7FFFFFFF) - 1
        return codes, new_rows

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def prefetch_candidates(self, hashes: IntArray, row: int64) -> cython.int:
        """Prefetch a bucket, an offset and a text for three later rows. Each address depends on the previous load."""
        if cython.compiled and row + 48 < hashes.size and self.buckets.size > 1 << 15:
            offsets = self.texts.offsets.data
            prefetch(cython.address(self.buckets.data[hashes.data[row + 48] & (self.buckets.size - 1)]))
            prefetch(cython.address(offsets[self.find_candidate(hashes.data[row + 32])]))
            prefetch(cython.address(self.texts.text.data[offsets[self.find_candidate(hashes.data[row + 16])]]))
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def find_candidate(self, text_hash: int64) -> int64:
        """Return the code of the first text that has `text_hash`, or 0 if there is none."""
        buckets = self.buckets.data
        bucket: int64 = text_hash & (self.buckets.size - 1)
        while buckets[bucket] and buckets[bucket] >> 32 != text_hash:
            bucket = (bucket + 1) & (self.buckets.size - 1)
        return max((buckets[bucket] & 0x7FFFFFFF) - 1, 0)

    @cython.cfunc
    def reserve(self, text_count: int64) -> cython.int:
        """Grow the hash table so that `text_count` texts fill at most half of it."""
        if text_count >= 1 << 30:
            raise MemoryError
        size: int64 = self.buckets.size
        while size < 2 * text_count:
            size *= 2
        if size > self.buckets.size:
            previous, self.buckets = self.buckets, fill_array(0, size)
            for index in range(previous.size):
                if previous.data[index]:
                    bucket: int64 = (previous.data[index] >> 32) & (size - 1)
                    while self.buckets.data[bucket]:
                        bucket = (bucket + 1) & (size - 1)
                    self.buckets.data[bucket] = previous.data[index]
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def find_bucket(self, texts: TextArray, row: int64, text_hash: int64) -> int64:
        """Return the bucket that has the row's text, or the empty bucket in which it belongs."""
        buckets, offsets = self.buckets.data, self.texts.offsets.data
        start: int64 = texts.offsets.data[row]
        size: int64 = texts.offsets.data[row + 1] - start
        bucket: int64 = text_hash & (self.buckets.size - 1)
        while buckets[bucket]:
            code: int64 = (buckets[bucket] & 0x7FFFFFFF) - 1
            if (
                buckets[bucket] >> 32 == text_hash
                and offsets[code + 1] - offsets[code] == size
                and are_bytes_equal(self.texts.text.data, offsets[code], texts.text.data, start, size)
            ):
                break
            bucket = (bucket + 1) & (self.buckets.size - 1)
        return bucket


def match_equal_texts(first: TextArray, second: TextArray) -> IntArray:
    """Return 1 for each row that has the same text in both arrays."""
    check_size(second.offsets, first.offsets.size)
    result = allocate_array(first.offsets.size - 1)
    left, right = first.offsets.data, second.offsets.data
    for row in range(result.size):
        size: int64 = left[row + 1] - left[row]
        result.data[row] = size == right[row + 1] - right[row] and are_bytes_equal(
            first.text.data, left[row], second.text.data, right[row], size
        )
    return result
