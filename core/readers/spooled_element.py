"""An XML element that is too large to hold in memory."""

from collections.abc import Iterable

from splitwright.core.data.large_value import LargeValue, NestedChunk, Spool, StoredChunk
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_OBJECT

_Chunk = StoredChunk | NestedChunk
_MemberGroup = tuple[bytes, bytes, int]
"""`"key":`, the comma-separated JSON of the members with that key, and their number."""


class SpooledElement:
    """Stores each key's values as a list of chunks, so that repeated elements form one list wherever they are."""

    def __init__(self, key_text: bytes, spool: Spool, chunk_size: int) -> None:
        self.key_text = key_text
        self.chunks_by_key: dict[bytes, list[_Chunk]] = {}
        self._spool = spool
        self._chunk_size = chunk_size

    def add_members(self, members: Iterable[_MemberGroup]) -> None:
        for key_text, text, value_count in members:
            self.chunks_by_key.setdefault(key_text, []).append(self._store(text, value_count))

    def add_child(self, key_text: bytes, value: LargeValue | None) -> None:
        """`value` is from the child's `build_value`."""
        chunk = NestedChunk(b"", value) if value else self._store(b"{}", 1)
        self.chunks_by_key.setdefault(key_text, []).append(chunk)

    def build_value(self, last_members: Iterable[_MemberGroup]) -> LargeValue | None:
        """Return the element's value, or None if it has no members. Small members share a chunk."""
        self.add_members(last_members)
        chunks: list[_Chunk] = []
        texts: list[bytes] = []
        size = 0
        for key_text, values in self.chunks_by_key.items():
            member = self._build_member(key_text, values)
            if isinstance(member, bytes):
                texts.append(member)
                size += len(member)
            if texts and (size >= self._chunk_size or isinstance(member, NestedChunk)):
                chunks.append(self._store(b",".join(texts), len(texts)))
                texts, size = [], 0
            if isinstance(member, NestedChunk):
                chunks.append(member)
        if texts:
            chunks.append(self._store(b",".join(texts), len(texts)))
        return LargeValue(KIND_OBJECT, chunks, self._spool) if chunks else None

    def _build_member(self, key_text: bytes, chunks: list[_Chunk]) -> bytes | NestedChunk:
        """Return `"key":value` if that is small."""
        is_list = len(chunks) > 1 or chunks[0].child_count > 1
        stored = [chunk for chunk in chunks if isinstance(chunk, StoredChunk)]
        if is_list and (len(stored) < len(chunks) or sum(chunk.size for chunk in stored) >= self._chunk_size):
            return NestedChunk(key_text, LargeValue(KIND_ARRAY, chunks, self._spool))
        if isinstance(chunks[0], NestedChunk):
            return NestedChunk(key_text, chunks[0].value)
        text = b",".join(self._spool.read(chunk.offset, chunk.size) for chunk in stored)
        return key_text + (b"[%b]" % text if is_list else text)

    def _store(self, text: bytes, child_count: int) -> StoredChunk:
        return StoredChunk(self._spool, self._spool.append(text), len(text), child_count)
