"""JSON constants in a config. A number keeps its literal text, so `1.10` does not become `1.1`."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Raw


class LiteralFloat(float):
    """A float whose `repr` is its original literal, such as `1.10`."""

    text: str

    def __repr__(self) -> str:
        return self.text


def as_spelled(text: str) -> float:
    """Return a float for `parse_config` that is written as the literal `text`: `as_spelled("1.10")` gives `1.10`."""
    if repr(number := float(text)) == text:
        return number
    literal = LiteralFloat(number)
    literal.text = text
    return literal


_OPTION_DECODER = json.JSONDecoder(parse_float=as_spelled)


class Constant:
    """Any JSON value, as compact text."""

    def __init__(self, text: bytes) -> None:
        self.text = text

    @classmethod
    def from_data(cls, data: object) -> "Constant":
        return data if isinstance(data, Constant) else cls(encode_json(data))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text.decode()


def encode_json(data: object) -> bytes:
    """Encode `data` as compact JSON, preserving the literal of each `LiteralFloat`."""
    return _encode(_wrap_number_literals(data))


def to_json_data(options: object) -> Any:
    """Convert option values, including structs and constants, to the dicts, lists and scalars of a config file."""
    return _OPTION_DECODER.decode(_encode(options).decode(errors="surrogatepass"))


def _wrap_number_literals(data: object) -> object:
    if isinstance(data, float):
        if not isinstance(data, LiteralFloat) and data - data != 0:
            raise ValueError("NaN and Infinity are not JSON")
        return Raw(repr(data))
    if isinstance(data, Mapping):
        return {key: _wrap_number_literals(value) for key, value in data.items()}
    return [*map(_wrap_number_literals, data)] if isinstance(data, list | tuple) else data


def _encode_constant(value: object) -> Raw:
    if not isinstance(value, Constant):
        raise TypeError(f"A {type(value).__name__} is not JSON serializable")
    return Raw(value.text)


_encode = msgspec.json.Encoder(enc_hook=_encode_constant, decimal_format="number").encode
