"""Values as lines of text, which take less memory than nodes, and can be sorted and written to a file."""

import os

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import concatenate_containers, get_elements
from splitwright.core.data.large_value import MAX_STORED_DEPTH, LargeValue, Spool, StoredChunk, get_large_value
from splitwright.core.data.matching import match_equal_values
from splitwright.core.kernel import IntArray, Tape, TextArray


class LineCodec:
    """A value with a large value in it is copied to `spool`, and its line is a placeholder that only this codec reads.

    The placeholder is `[secret, index]`. No input has the secret, because it is random.
    """

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._large_values: list[LargeValue] = []
        self._secret = b'"%b"' % os.urandom(16).hex().encode()

    def encode(self, values: Column) -> TextArray:
        """No value may be missing."""
        if rows := kernel.find_external_rows(values.tape, values.nodes):
            placeholders = [self._store_large_value(values.slice(row, row + 1)) for row in rows]
            values = values.put(rows, Column.from_json(placeholders, values.tape))
        return kernel.render_lines(values.tape, values.nodes)

    def decode(self, lines: TextArray, tape: Tape) -> Column:
        values = Column(tape, kernel.parse_documents(tape, lines.get_data(), MAX_STORED_DEPTH).nodes)
        if not self._large_values:
            return values
        secrets = get_elements(values, kernel.fill_array(0, len(values)))
        rows = match_equal_values(secrets, secrets.fill_constant(self._secret)).find_nonzero()
        indices = get_elements(values.take(rows), kernel.fill_array(1, len(rows))).get_texts()
        large_values = (self._large_values[int(index)] for index in indices)
        # A new object has an empty cache, which is released with the tape.
        nodes = (tape.add_external(one.kind, LargeValue(one.kind, one.chunks, one.spool)) for one in large_values)
        return values.put(rows, Column(tape, IntArray(nodes)))

    def _store_large_value(self, container: Column) -> bytes:
        stored = concatenate_containers([container], self._spool)
        self._large_values.append(self._copy_chunks(get_large_value(stored.tape, stored.nodes[0])))
        return b"[%b,%d]" % (self._secret, len(self._large_values) - 1)

    def _copy_chunks(self, value: LargeValue) -> LargeValue:
        """Each input record has its own file or buffer, which a reference to its chunks would keep open."""
        chunks = [
            chunk._replace(storage=self._spool, offset=self._spool.append(chunk.storage.read(chunk.offset, chunk.size)))
            if isinstance(chunk, StoredChunk)
            else chunk._replace(value=self._copy_chunks(chunk.value))
            for chunk in value.chunks
        ]
        return LargeValue(value.kind, chunks, self._spool)
