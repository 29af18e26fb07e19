"""Parsing the JSON or JSON Lines inside strings."""

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.scalars import escape_lone_surrogates, parse_strings
from splitwright.core.data.syntax import MAX_DEPTH, describe_error, find_syntax_problem
from splitwright.core.engine.operator import Fault, Faults
from splitwright.core.engine.rewriting import Transformed
from splitwright.core.kernel import Tape
from splitwright.core.kernel.constants import KIND_MISSING, KIND_STRING

_BASE64_PREFIXES = (b"ey", b"ew", b"W3", b"Wy", b"H4sI")
"""How an object, an array and gzip usually start in base64."""


def parse_json(values: Column, *, keeps_text: bool = False) -> Transformed:
    """Replace each string with the JSON value in it. Other values pass, and with `keeps_text`, other strings too."""
    parsed, is_string = parse_strings(values), values.match(KIND_STRING)
    if keeps_text:
        return Transformed(parsed.coalesce(values), {})
    rows = (is_string & parsed.match(KIND_MISSING)).find_nonzero()
    faults = {
        row: Fault(f"does not contain JSON. {_explain_invalid_json(_encode_text(text or ''))}")
        for row, text in zip(rows, values.take(rows).get_strings(), strict=True)
    }
    return Transformed(values.replace_where(is_string, parsed), faults)


def _explain_invalid_json(text: bytes) -> str:
    if not text.strip():
        return "It is empty."
    if find_syntax_problem(text, allows_several=True) is None:
        return "It contains several values: unpack it as jsonl."
    if text.startswith(_BASE64_PREFIXES):
        return "It looks like base64: set base64 to true."
    problem = find_syntax_problem(text)
    assert problem
    return problem.message


def parse_json_lines(values: Column) -> Transformed:
    """Replace each string with an array of the JSON values in it. Firehose writes those with no line break between."""
    arrays, is_string = parse_strings(values, allows_several=True), values.match(KIND_STRING)
    rows = (is_string & arrays.match(KIND_MISSING)).find_nonzero()
    faults: Faults = {}
    for row, string in zip(rows, values.take(rows).get_strings(), strict=True):
        parsed = kernel.parse_documents(Tape(), text := _encode_text(string or ""), MAX_DEPTH)
        problem = describe_error(text, parsed.error, parsed.error_offset)
        faults[row] = Fault(f"does not contain JSON Lines. {problem.message}")
    return Transformed(values.replace_where(is_string, arrays), faults)


def _encode_text(text: str) -> bytes:
    """Return JSON text as UTF-8, without a byte order mark."""
    text = text.removeprefix("\ufeff")
    try:
        return text.encode()
    except UnicodeEncodeError:
        return escape_lone_surrogates(text).encode(errors="surrogatepass")
