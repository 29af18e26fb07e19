"""The JSON parser, which fills a tape. It validates the grammar and UTF-8, and knows no schema."""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.buffers import load_word, make_word_mask, resize_storage
    from splitwright.core.kernel.constants import (
        ERROR_CONTROL_CHARACTER,
        ERROR_EXPECTED_COLON,
        ERROR_EXPECTED_COMMA,
        ERROR_EXPECTED_KEY,
        ERROR_EXPECTED_VALUE,
        ERROR_INVALID_ESCAPE,
        ERROR_INVALID_NUMBER,
        ERROR_INVALID_UTF8,
        ERROR_TOO_DEEP,
        ERROR_TRUNCATED,
        HAS_ESCAPES,
        HAS_LONE_SURROGATE,
        HAS_UNIQUE_KEYS,
        IS_VERBATIM,
        KIND_ARRAY,
        KIND_BOOLEAN,
        KIND_NULL,
        KIND_NUMBER,
        KIND_OBJECT,
        KIND_STRING,
        MAX_TAPE_SIZE,
        NAME_BIT_COUNT,
        NO_ERROR,
        NO_KEY,
        ROOT_PREDICTION,
    )
    from splitwright.core.kernel.escapes import decode_short_escape, get_hex_value, read_code_point
    from splitwright.core.kernel.predictions import (
        Prediction,
        PredictionTable,
        get_prediction,
        is_repeated_text,
        set_predicted_text,
    )
    from splitwright.core.kernel.tape import Tape
    from splitwright.core.kernel.tokens import find_special_byte, scan_number, scan_utf8_character, skip_escaped_quotes

# The state of one depth. Depth 0 has the top-level values.
Level = cython.struct(
    depth=int64,
    # The range of nodes that is allocated to this depth. The children of the open container are at its start.
    free_start=int64,
    free_end=int64,
    # The open container's node, its closing bracket, and the prediction for the text after it.
    container=int64,
    closer=int64,
    next_prediction=int64,
    # The union and the sum of `Key.name_bit` over the container's keys. If they are equal, no name is repeated.
    name_union=uint64,
    name_sum=uint64,
)


@cython.final
@cython.cclass
class Parser:
    """A parser over the end of a tape's text.

    A parsing method takes an offset and returns the offset after what it parsed, or 0 after an error. Each depth takes
    its nodes from its own range of the tape, so a container's children are consecutive without being moved.
    """

    tape: Tape
    level_storage: bytearray
    levels: cython.pointer[Level]
    level_count: int64
    """The number of levels that are initialized."""
    initial_node_count: int64
    predictions: PredictionTable
    text: cython.p_uchar
    start: int64
    end: int64
    max_depth: int64
    is_line_mode: cython.bint
    last_whitespace: int64
    """The offset of the last whitespace byte that was skipped."""
    string_flags: int64
    parsed_key: int64
    parsed_node: int64
    error: int64
    error_offset: int64

    def __init__(self, tape: Tape, max_depth: int64, expected_size: int64) -> None:
        if not 0 <= max_depth <= 2000:
            raise ValueError(f"max_depth must be from 0 to 2000, but is {max_depth}")
        self.tape, self.max_depth, self.initial_node_count = tape, max_depth, tape.nodes.size
        self.level_storage, self.level_count = bytearray(), 0
        if cython.compiled:
            address = resize_storage(self.level_storage, (max_depth + 1) * cython.sizeof(Level))
            self.levels = cython.cast(cython.pointer[Level], address)
        else:
            self.levels = []
        self.add_level()
        self.predictions = PredictionTable(8192 if expected_size > 1 << 16 else 256)
        self.is_line_mode, self.last_whitespace = False, 0
        self.error = self.error_offset = NO_ERROR

    @cython.cfunc
    def load_bytes(self, data: bytes | memoryview) -> cython.int:
        start = self.tape.text.size
        # Later kernels append to the text, which would otherwise be moved at once. Data that is longer than a block
        # may be one string, so the spare capacity is limited.
        spare_size: int64 = min(len(data), 2 << 20)
        self.tape.text.reserve(min(len(data) + spare_size, max(len(data), MAX_TAPE_SIZE - start)))
        self.tape.text.append_bytes(data)
        if cython.compiled:
            self.tape.nodes.reserve(spare_size // 3)
        return self.set_range(start)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def set_range(self, start: int64) -> cython.int:
        """Prepare to parse the tape's text from `start` on. The NUL after it ends every scan."""
        self.text, self.start, self.end = self.tape.text.data, start, self.tape.text.size
        self.text[self.end] = 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def record_error(self, error: int64, offset: int64) -> int64:
        self.error, self.error_offset = ERROR_TRUNCATED if offset >= self.end else error, offset
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def skip_whitespace(self, text: cython.p_uchar, offset: int64) -> int64:
        if cython.likely(text[offset] > ord(" ")):
            return offset
        while text[offset] <= ord(" ") and (
            text[offset] in b" \t\r" or (text[offset] == ord("\n") and not self.is_line_mode)
        ):
            self.last_whitespace = offset
            offset += 1
        return offset

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def parse_string_rest(self, offset: int64) -> int64:
        """Continue a string at a special byte, and note its escapes in `string_flags`."""
        text = self.text
        end: int64
        while text[offset] != ord('"'):
            if text[offset] >= 0x80:
                end = scan_utf8_character(text, offset)
                if end < 0:
                    return self.record_error(ERROR_INVALID_UTF8, -end if -end >= self.end else offset)
            elif text[offset] != ord("\\"):
                return self.record_error(ERROR_CONTROL_CHARACTER, offset)
            elif text[offset + 1] == ord('"'):
                self.string_flags |= HAS_ESCAPES
                offset = skip_escaped_quotes(text, offset + 2)
                continue
            elif decode_short_escape(text[offset + 1]):
                self.string_flags |= HAS_ESCAPES
                end = offset + 2
            else:
                point = read_code_point(text, offset)
                if point < 0:
                    end = offset + 1 + (text[offset + 1] == ord("u"))
                    while end > offset + 1 and get_hex_value(text[end]) >= 0:
                        end += 1
                    return self.record_error(ERROR_INVALID_ESCAPE, end if end >= self.end else offset)
                self.string_flags |= HAS_ESCAPES
                if 0xD800 <= point <= 0xDFFF:
                    self.string_flags |= HAS_LONE_SURROGATE
                    self.tape.has_lone_surrogate = True
                end = offset + (12 if point > 0xFFFF else 6)
            offset = end if text[end] == ord("\\") or text[end] >= 0x80 else find_special_byte(text, end)
        return offset + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def parse_key(self, start: int64) -> int64:
        """Parse `"key":`, and store the key's id in `parsed_key`."""
        if self.text[start] != ord('"'):
            return self.record_error(ERROR_EXPECTED_KEY, start)
        self.string_flags = 0
        end = self.parse_string_rest(find_special_byte(self.text, start + 1))
        if not end:
            return 0
        self.parsed_key = self.tape.keys.intern_key(self.tape.text, start, end, self.string_flags != 0)
        end = self.skip_whitespace(self.text, end)
        return end + 1 if self.text[end] == ord(":") else self.record_error(ERROR_EXPECTED_COLON, end)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def parse_literal(self, start: int64, literal: uint64, size: int64) -> int64:
        difference: uint64 = load_word(self.text, start) ^ literal
        if not difference & make_word_mask(size):
            return start + size
        is_truncated: cython.bint = not difference & make_word_mask(self.end - start) and self.end - start < size
        return self.record_error(ERROR_EXPECTED_VALUE, self.end if is_truncated else start)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def parse_value(self, offset: int64) -> int64:
        """Parse a top-level value, whose node is then `parsed_node`.

        Each iteration parses one scalar, or opens one container. This is one loop, and not several recursive functions,
        because calls would take a third of its time. At the start of an iteration, `prediction` describes the text
        before the value, and so has the value's key.
        """
        text, nodes, predictions = self.text, self.tape.nodes.data, self.predictions.data
        level = self.get_level(0)
        node = level.free_start
        prediction = get_prediction(predictions, ROOT_PREDICTION)
        end: int64
        flags: int64
        while True:
            if cython.unlikely(node == level.free_end):
                node = self.allocate_nodes(level.depth)
                nodes = self.tape.nodes.data
            nodes[node].key, nodes[node].start = prediction.key, offset
            nodes[node].first = nodes[node].count = 0
            first_byte: cython.uchar = text[offset]
            if first_byte == ord('"'):
                flags, end = KIND_STRING | IS_VERBATIM, find_special_byte(text, offset + 1) + 1
                if cython.unlikely(text[end - 1] != ord('"')):
                    self.string_flags = flags
                    end = self.parse_string_rest(end - 1)
                    if not end:
                        return 0
                    flags = self.string_flags
            elif first_byte <= ord("9"):
                flags, end = KIND_NUMBER | IS_VERBATIM, scan_number(text, offset)
                if cython.unlikely(end < 0):
                    # The value may follow more whitespace than was predicted.
                    value_start = self.skip_whitespace(text, offset)
                    if value_start == offset:
                        return self.record_number_error(offset, -end)
                    offset = value_start
                    continue
            elif first_byte | 0x20 == ord("{"):
                if cython.unlikely(level.depth + 1 == self.level_count):
                    if level.depth == self.max_depth:
                        return self.record_error(ERROR_TOO_DEEP, offset)
                    self.add_level()
                end = self.skip_whitespace(text, offset + 1)
                if cython.likely(text[end] != first_byte + 2):
                    level = self.get_level(level.depth + 1)
                    level.container, level.closer = node, first_byte + 2
                    level.next_prediction, prediction = prediction.next, get_prediction(predictions, prediction.child)
                    node = level.free_start
                    is_predicted = self.matches_prediction(prediction, text, offset)
                    if cython.unlikely(not is_predicted and not self.parse_separator(prediction, offset, level)):
                        return 0
                    level.name_union = level.name_sum = prediction.name_bit
                    offset += prediction.size
                    continue
                flags, end = KIND_OBJECT if first_byte == ord("{") else KIND_ARRAY, end + 1
                flags |= IS_VERBATIM if self.last_whitespace < offset else 0
            else:
                if first_byte == ord("n"):
                    flags, end = KIND_NULL | IS_VERBATIM, self.parse_literal(offset, 0x6C6C756E, 4)
                else:
                    # Arithmetic replaces a branch between true and false, which the processor could not predict.
                    is_false: int64 = first_byte == ord("f")
                    literal: uint64 = 0x65757274 + is_false * cython.cast(int64, 0x65736C6166 - 0x65757274)
                    flags, end = KIND_BOOLEAN | IS_VERBATIM, self.parse_literal(offset, literal, 4 + is_false)
                if cython.unlikely(not end):
                    return 0
            nodes[node].flags, nodes[node].end = flags, end
            node += 1

            # Close containers until a comma follows.
            prediction = get_prediction(predictions, prediction.next)
            while not self.matches_prediction(prediction, text, end):
                if cython.unlikely(text[end] != level.closer):
                    if not level.depth:
                        level.free_start, self.parsed_node = node, node - 1
                        return end
                    delimiter = self.skip_whitespace(text, end)
                    if text[delimiter] == ord(","):
                        if not self.parse_separator(prediction, end, level):
                            return 0
                        break
                    if text[delimiter] != level.closer:
                        return self.record_error(ERROR_EXPECTED_COMMA, delimiter)
                    end = delimiter
                container, first = level.container, level.free_start
                flags = KIND_ARRAY
                if text[end] == ord("}"):
                    flags = KIND_OBJECT
                    if cython.likely(level.name_union == level.name_sum and node - first <= NAME_BIT_COUNT):
                        flags |= HAS_UNIQUE_KEYS
                if cython.likely(self.last_whitespace < nodes[container].start):
                    flags |= IS_VERBATIM
                end += 1
                nodes[container].flags, nodes[container].end = flags, end
                nodes[container].first, nodes[container].count = first, node - first
                level.free_start, node = node, container + 1
                prediction, level = get_prediction(predictions, level.next_prediction), self.get_level(level.depth - 1)
            level.name_union |= prediction.name_bit
            level.name_sum += prediction.name_bit
            offset = end + prediction.size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def get_level(self, depth: int64) -> cython.pointer[Level]:
        """A pointer in a variable saves the parser's loop a sixth of its instructions."""
        if cython.compiled:
            return self.levels + depth
        else:  # noqa: RET505 - Cython would warn about unreachable code
            return self.levels[depth]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def matches_prediction(
        self, prediction: cython.pointer[Prediction], text: cython.p_uchar, offset: int64
    ) -> cython.bint:
        if (
            load_word(text, offset) & prediction.head_mask != prediction.head
            or load_word(text, offset + 8) & prediction.tail_mask != prediction.tail
        ):
            return False
        if cython.likely(prediction.is_simple):
            return True
        size: int64 = prediction.size
        if size > 16 and (offset + size > self.end or not is_repeated_text(text, offset, prediction.start, size)):
            return False
        if prediction.has_whitespace:
            self.last_whitespace = offset
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def parse_separator(
        self, prediction: cython.pointer[Prediction], start: int64, level: cython.pointer[Level]
    ) -> int64:
        """Parse the text between a value or an opening bracket and the next value, and store it in `prediction`."""
        text, nodes = self.text, self.tape.nodes.data
        previous_whitespace, self.last_whitespace = self.last_whitespace, 0
        end = self.skip_whitespace(text, self.skip_whitespace(text, start) + 1)
        key: int64 = NO_KEY
        if level.closer == ord("}"):
            end = self.parse_key(end)
            if not end:
                return 0
            key, end = self.parsed_key, self.skip_whitespace(text, end)
        set_predicted_text(prediction, text, start, end - start, self.last_whitespace != 0)
        self.last_whitespace = max(self.last_whitespace, previous_whitespace)
        # The nearest key above the value distinguishes, for example, the `id` of an order from that of an item.
        context: int64 = nodes[level.container].key
        if not context and level.depth > 1:
            context = nodes[self.get_level(level.depth - 1).container].key
        self.predictions.set_key(prediction, key, self.tape.keys.data[key].name_bit, context)
        return end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_level(self) -> cython.int:
        if not cython.compiled:
            self.levels.append(Level())
        depth = self.level_count
        self.levels[depth].free_start = self.levels[depth].free_end = 0
        self.levels[depth].depth, self.levels[depth].closer = depth, -1
        self.level_count += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def allocate_nodes(self, depth: int64) -> int64:
        """Extend or move the range of `depth`, whose nodes are all in use. Return the index of its first free node."""
        first = self.levels[depth].free_start
        count = self.levels[depth].free_end - first
        if first + count != self.tape.nodes.size:
            first = self.tape.nodes.append_copies(self.tape.nodes, first, count)
        # Ranges grow with the number of values so far, so a small input does not pay for large ones.
        size: int64 = max(count, min((self.tape.nodes.size - self.initial_node_count) // 8 + 1, 1024))
        self.tape.nodes.reserve(size)
        self.tape.nodes.size += size
        self.levels[depth].free_start, self.levels[depth].free_end = first, self.tape.nodes.size
        return first + count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def finish(self) -> cython.int:
        """Initialize the nodes that were allocated and not used, so that every node of the tape is safe to read."""
        for depth in range(self.level_count):
            self.tape.nodes.clear(self.levels[depth].free_start, self.levels[depth].free_end)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def record_number_error(self, start: int64, offset: int64) -> int64:
        """Record that the value at `start` stops being a number at `offset`."""
        if start == offset:
            return self.record_error(ERROR_EXPECTED_VALUE, start)
        return self.record_error(ERROR_INVALID_NUMBER, offset if offset >= self.end else start)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def skip_byte_order_mark(self, offset: int64) -> int64:
        return offset + 3 if load_word(self.text, offset) & 0xFFFFFF == 0xBFBBEF else offset
