"""The options that say how to read an input, and the rules for choosing its format."""

import codecs
import re
from typing import Annotated, Literal

import msgspec

InputFormat = Literal["auto", "json", "jsonl", "text", "xml", "csv"]
Delimiter = Literal[",", ";", "\t", "|"]

FORMAT_BY_EXTENSION: dict[str, InputFormat] = {"xml": "xml", "csv": "csv", "tsv": "csv"}
GUESS_SIZE = 4096
"""The number of bytes that `guess_format` needs."""

_APPENDED_SUFFIXES = re.compile(r"(?:[._-]\d[\d:+tz]*+|\.(?:gz|bz2|xz|zstd?))++\Z")
"""What log rotation and compression append to a name, as in `.1`, `-20270101` and `.2027-01-01.gz`."""
_EXTENSION = re.compile(r"(.*)\.([a-z][a-z0-9]*)", re.DOTALL)
_XML_START = re.compile(rb"\s*<[?!\w\x80-\xff]")
_CSV_START = re.compile(rb'\s*+(?![\[{])(?![^\n]*":)(?!"[^"\n]*"\s*(?:\n|\Z))(?:[^\n]*\n){0,5}?[^\n{\[]*[,;\t|]')
"""A delimiter in the first lines, which do not start like JSON."""
_NON_CHARACTER_CODECS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape")


class InputOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """How to read the records of each input."""

    format: Annotated[
        InputFormat,
        msgspec.Meta(
            title="Format",
            description="`auto` reads .xml, .csv and .tsv files by their extension, and others as JSON or JSON Lines.",
            extra={},
        ),
    ] = "auto"
    delimiter: Annotated[
        Delimiter | None,
        msgspec.Meta(title="Delimiter", description="The separator of CSV cells.", extra={"derived": "detected"}),
    ] = None
    encoding: Annotated[
        str | None,
        msgspec.Meta(
            title="Encoding",
            description="For CSV and text without a byte order mark, such as `cp1252`. XML declares its own.",
            extra={"derived": "UTF-8"},
        ),
    ] = None
    skip_rows: Annotated[
        Annotated[int, msgspec.Meta(ge=0)] | None,
        msgspec.Meta(
            title="Skip lines",
            description="The number of lines above a CSV header. If it is not set, a title there fails the run.",
            extra={"derived": "0"},
        ),
    ] = None

    def override_format(self, input_format: InputFormat | None) -> "InputOptions":
        return self if input_format in (None, self.format) else msgspec.structs.replace(self, format=input_format)

    def resolve_format(self, file_name: str | None) -> "InputOptions":
        """Return the options for one input. The format stays `auto` unless the file's extension names another."""
        if self.format != "auto" or not file_name:
            return self
        return self.override_format(FORMAT_BY_EXTENSION.get(split_extension(file_name)[1]))

    def encode_text(self, text: str, errors: str = "surrogatepass") -> bytes:
        """Encode `text` as UTF-8. If the reader could assume another encoding, add a byte order mark."""
        data = text.encode(errors=errors)
        needs_mark = self.encoding or (not text.isascii() and text.lstrip().startswith("<?xml"))
        return codecs.BOM_UTF8 + data.removeprefix(codecs.BOM_UTF8) if needs_mark else data


DEFAULT_INPUT = InputOptions()


def split_extension(file_name: str) -> tuple[str, str]:
    """`Orders.CSV.1.gz` gives `("orders", "csv")`, and `part-7.gz` gives `("part", "")`."""
    base_name = _APPENDED_SUFFIXES.sub("", file_name.lower())
    match = _EXTENSION.fullmatch(base_name)
    return (match[1], match[2]) if match else (base_name, "")


def guess_format(head: bytes) -> InputFormat:
    """Return `xml` or `csv` if the start of an input looks like that, else `auto`. A run never relies on this."""
    head = head.removeprefix(codecs.BOM_UTF8)
    return "xml" if _XML_START.match(head) else "csv" if _CSV_START.match(head) else "auto"


def is_known_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return codecs.lookup(name).name not in _NON_CHARACTER_CODECS
