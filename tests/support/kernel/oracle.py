"""Expected results of the kernels, computed with the standard `json`, `csv` and `decimal` modules."""

import csv
import io
import json
import re
from dataclasses import dataclass
from decimal import Decimal

from splitwright.core.kernel import constants

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
WHITESPACE = b" \t\r\n"
STRING_PATTERN = rb'"(?:[^"\\]|\\.)*"'
MISSING = ...
INVALID = NotImplemented


@dataclass(frozen=True)
class Number:
    literal: str


@dataclass(frozen=True)
class Object:
    """The members are a list of name and value pairs, in which a name may repeat."""

    members: list


class External(str):
    """The value of an external node. Its text is this string as JSON, whatever its `kind`."""

    kind = constants.KIND_ARRAY

    @property
    def size(self):
        return len(json.dumps(self))


def reject_constant(name):
    raise ValueError(f"{name} is not JSON")


DECODER = json.JSONDecoder(
    object_pairs_hook=Object, parse_int=Number, parse_float=Number, parse_constant=reject_constant
)
KINDS_BY_TYPE = {
    type(MISSING): constants.KIND_MISSING,
    type(None): constants.KIND_NULL,
    bool: constants.KIND_BOOLEAN,
    Number: constants.KIND_NUMBER,
    str: constants.KIND_STRING,
    list: constants.KIND_ARRAY,
    Object: constants.KIND_OBJECT,
}


def get_kind(value):
    return value.kind if isinstance(value, External) else KINDS_BY_TYPE[type(value)]


def get_members(value):
    return value.members if isinstance(value, Object) else []


def get_children(value):
    return value if isinstance(value, list) else [child for _, child in get_members(value)]


def measure_depth(text):
    depth = max_depth = 0
    for byte in re.sub(STRING_PATTERN, b"", text):
        depth += (byte in b"[{") - (byte in b"]}")
        max_depth = max(depth, max_depth)
    return max_depth


def load_json(text, max_depth=None):
    """Return the value of the UTF-8 `text`, or INVALID."""
    if max_depth is not None and measure_depth(text) > max_depth:
        return INVALID
    try:
        return DECODER.decode(text.decode())
    except ValueError:
        return INVALID


def remove_whitespace(text):
    return re.sub(b"(%s)|[%s]+" % (STRING_PATTERN, WHITESPACE), lambda match: match[1] or b"", text)


def find_value_end(data, start, max_depth):
    """Return the end offset of the JSON value that starts at `start`, or None if none does."""
    text = data[start:].decode(errors="surrogateescape")
    try:
        value_text = text[: DECODER.raw_decode(text)[1]].encode(errors="surrogateescape")
    except ValueError:
        return None
    end = start + len(value_text)
    # `json` reads `1.` and `1e` as the number 1 followed by other text. The kernel reads each as one invalid number.
    if re.fullmatch(rb"-?\d+[.eE]|-?\d+\.\d+[eE]", data[start : end + 1]):
        return None
    return None if load_json(value_text, max_depth) is INVALID else end


def skip_whitespace(data, offset):
    return len(data) - len(data[offset:].lstrip(WHITESPACE))


def compare_literals(left, right):
    left, right = Decimal(left), Decimal(right)
    return constants.IS_LESS if left < right else constants.IS_GREATER if left > right else constants.IS_EQUAL


def is_formula(text):
    return bool(re.match(r"[=@\t\r\n＝＋－＠]|[+-](?![0-9 ()./-]*\Z)", text))


def read_csv(data, delimiter=","):
    """An empty line is one empty cell."""
    lines = io.StringIO(data.decode(errors="surrogatepass"), newline="")
    return [row or [""] for row in csv.reader(lines, delimiter=delimiter, strict=True)]
