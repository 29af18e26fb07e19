"""Predicting the text between two values, which lets the parser pass a key with one comparison.

Records tend to repeat their key order. In `{"a":1,"b":2}`, the text after the value of `a` is `,"b":`, so the parser
first tests for that text after the next value of `a`. A prediction changes only the speed, and never a result.
"""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, fill_array
    from splitwright.core.kernel.buffers import load_word, make_word_mask, resize_storage
    from splitwright.core.kernel.constants import AFTER_ELEMENT, AFTER_MEMBER, AT_CONTAINER_START, NO_KEY, NO_PREDICTION

# The text that last followed one position. It starts with a comma or an opening bracket, and ends before a value.
Prediction = cython.struct(
    # The first 16 bytes of the text as two words, and the masks that select them.
    head=uint64,
    tail=uint64,
    head_mask=uint64,
    tail_mask=uint64,
    # The id of the key in the text and its `Key.name_bit`, or NO_KEY.
    name_bit=uint64,
    key=cython.int,
    # The range of the text in the tape.
    start=cython.int,
    size=cython.int,
    # The text has at most 16 bytes, and no whitespace outside the key.
    is_simple=cython.short,
    has_whitespace=cython.short,
    # The predictions for the text after the value, and for the start of the value if it is a container.
    next=cython.int,
    child=cython.int,
)


@cython.final
@cython.cclass
class PredictionTable:
    """Positions whose hashes collide share a prediction, so the size is fixed. `slot_count` is a power of 2."""

    storage: bytearray
    data: cython.pointer[Prediction]
    size: int64
    indices_by_slot: IntArray

    def __init__(self, slot_count: int64) -> None:
        self.storage, self.size, self.indices_by_slot = bytearray(), 0, fill_array(NO_PREDICTION, slot_count)
        if cython.compiled:
            address = resize_storage(self.storage, (slot_count + 2) * cython.sizeof(Prediction))
            self.data = cython.cast(cython.pointer[Prediction], address)
        else:
            self.data = []
        self.add_entry()
        root = get_prediction(self.data, self.add_entry())
        root.key, root.next, root.child = NO_KEY, NO_PREDICTION, self.get_index(AT_CONTAINER_START, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_entry(self) -> int64:
        """Add a prediction that matches no text."""
        if not cython.compiled:
            self.data.append(Prediction())
        index = self.size
        self.data[index].head, self.data[index].head_mask = 1, 0
        self.size += 1
        return index

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def get_index(self, position_kind: int64, position_hash: int64) -> int64:
        """Return the prediction for a position. Different kinds allow different text, so they never share a slot."""
        slot: int64 = (position_hash << 2 | position_kind) & (self.indices_by_slot.size - 1)
        if not self.indices_by_slot.data[slot]:
            self.indices_by_slot.data[slot] = self.add_entry()
        return self.indices_by_slot.data[slot]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def set_key(
        self, prediction: cython.pointer[Prediction], key: int64, name_bit: uint64, context: int64
    ) -> cython.int:
        """Set the key in the text, or NO_KEY in an array. It and the key `context` identify the next positions."""
        position_hash: int64 = context * 101 + key
        prediction.key, prediction.name_bit = key, name_bit
        prediction.next = self.get_index(AFTER_MEMBER if key else AFTER_ELEMENT, position_hash)
        prediction.child = self.get_index(AT_CONTAINER_START, position_hash + 1)
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_repeated_text(text: cython.p_uchar, offset: int64, start: int64, size: int64) -> cython.bint:
    """Compare two ranges of more than 16 bytes, whose first 16 are equal. The last word overlaps the others."""
    for index in range(16, size - 8, 8):
        if load_word(text, offset + index) != load_word(text, start + index):
            return False
    return load_word(text, offset + size - 8) == load_word(text, start + size - 8)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def set_predicted_text(
    prediction: cython.pointer[Prediction], text: cython.p_uchar, start: int64, size: int64, has_whitespace: cython.bint
) -> cython.int:
    prediction.head_mask, prediction.tail_mask = make_word_mask(size), make_word_mask(size - 8)
    prediction.head = load_word(text, start) & prediction.head_mask
    prediction.tail = load_word(text, start + 8) & prediction.tail_mask
    prediction.start, prediction.size = start, size
    prediction.has_whitespace, prediction.is_simple = has_whitespace, size <= 16 and not has_whitespace
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def get_prediction(predictions: cython.pointer[Prediction], index: int64) -> cython.pointer[Prediction]:
    if cython.compiled:
        return predictions + index
    else:  # noqa: RET505 - Cython would warn about unreachable code
        return predictions[index]
