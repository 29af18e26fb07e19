"""Integer constants of the kernels. The build declares each one as a C compile-time constant."""

# The kind of a value. Each is one bit of `Node.flags`, so kinds combine with `|`.
KIND_MISSING = 1
KIND_NULL = 2
KIND_BOOLEAN = 4
KIND_NUMBER = 8
KIND_STRING = 16
KIND_ARRAY = 32
KIND_OBJECT = 64
KIND_CONTAINER = KIND_ARRAY | KIND_OBJECT
KIND_ANY = 127

# The other bits of `Node.flags`.
IS_VERBATIM = 128
"""`text[start:end]` is the value's compact JSON. Any other container is rendered child by child."""
IS_EXTERNAL = 256
"""The container is stored outside the tape, at `tape.external_values[start]`, and has no child nodes."""
HAS_ESCAPES = 512
HAS_LONE_SURROGATE = 1024
HAS_UNIQUE_KEYS = 2048
"""A kernel has found that no name is repeated in this object. It is the only flag that can change in a node."""
MAY_REPEAT_KEYS = 4096
"""Only in a summary of several nodes: one of them is external, or is an object without HAS_UNIQUE_KEYS."""

# Classes of a number. No node stores them, but they combine with `Node.flags` in a summary.
IS_NOT_INT64 = 1 << 16
"""The number has a decimal point or an exponent, or does not fit a signed 64-bit integer."""
IS_LONG_NUMBER = 1 << 17
"""The number has over 15 digits or an exponent. Any other number converts to a double and back unchanged."""

# Classes of a date or a timestamp, from `classify_times`.
IS_DATE = 1
IS_LOCAL_TIME = 2
"""A timestamp without a UTC offset."""
IS_INSTANT = 4
HAS_FRACTION = 8
HAS_SUBMILLISECONDS = 16
HAS_SUBMICROSECONDS = 32
HAS_SUBNANOSECONDS = 64
EXCEEDS_INT64_NANOSECONDS = 128
"""The time is before 1677 or after 2262."""

SECONDS_PER_DAY = 86_400
UNIX_EPOCH_DAY = 719_162
"""The number of days from 0001-01-01 to 1970-01-01."""

# The storage classes that `encode_leaf_cells` can give.
AS_TEXT = 0
AS_INTEGER = 1
AS_FLOAT = 2

# Nodes and keys that every tape has.
MISSING_NODE = 0
NULL_NODE = 1
NO_KEY = 0

# The kinds of position at which the parser predicts the text that follows.
AT_CONTAINER_START = 0
AFTER_MEMBER = 1
AFTER_ELEMENT = 2

# Predictions that every parser has. The first matches no text, and the second precedes a top-level value.
NO_PREDICTION = 0
ROOT_PREDICTION = 1

# Parse errors.
NO_ERROR = 0
ERROR_TRUNCATED = 1
ERROR_EXPECTED_VALUE = 2
ERROR_EXPECTED_KEY = 3
ERROR_EXPECTED_COLON = 4
ERROR_EXPECTED_COMMA = 5
ERROR_INVALID_NUMBER = 6
ERROR_INVALID_ESCAPE = 7
ERROR_CONTROL_CHARACTER = 8
ERROR_INVALID_UTF8 = 9
ERROR_TOO_DEEP = 10

# Results of a comparison. Each is one bit, so an operator such as `<=` is a mask.
IS_LESS = 1
IS_EQUAL = 2
IS_GREATER = 4

NODE_SIZE = 24
"""The size of a compiled `Node` in bytes."""
NAME_BIT_COUNT = 56
"""The number of bits that names are hashed to. A sum of as many `Key.name_bit` values fits in 64 bits."""
PREFETCH_DISTANCE = 32
"""The number of rows by which a kernel prefetches ahead."""
SEGMENT_SIZE = 240
"""The most bytes that fill whole 16-byte vectors, and that an 8-bit counter can count."""
PADDING = 32
"""Bytes allocated after the capacity of each byte buffer, so that a kernel can read and write whole words."""
MAX_TAPE_SIZE = 2**31 - 1024
"""The limit on a tape's bytes, nodes and keys, whose offsets are 32-bit integers."""
RESIZES_EXACTLY = 0
"""1 in the fuzzer's build, where each `reserve` moves its buffer and leaves no spare capacity to hide an overrun."""
