"""JSON parsing and serialization with the standard library, preserving each number's literal."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Number:
    text: str

    def __repr__(self):
        return self.text


def _reject_constant(name):
    raise ValueError(f"{name} is not JSON")


DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=_reject_constant)


def loads(text):
    return DECODER.decode(text if isinstance(text, str) else text.decode())


def dumps(value, *, escaped=False, gap=""):
    """Serialize `value`, with the whitespace `gap` around punctuation. With `escaped`, the result is ASCII."""

    def encode(value):
        if isinstance(value, dict):
            return join_members("{", [f"{encode(key)}:{gap}{encode(member)}" for key, member in value.items()], "}")
        if isinstance(value, list):
            return join_members("[", map(encode, value), "]")
        return value.text if isinstance(value, Number) else json.dumps(value, ensure_ascii=escaped)

    def join_members(opener, members, closer):
        return gap.join([opener, f",{gap}".join(members), closer])

    return encode(value)


def as_lines(records):
    return "".join(dumps(record) + "\n" for record in records).encode()


def from_lines(data):
    return [*map(loads, data.splitlines())]


def measure_size(value):
    return len(dumps(value).encode())
