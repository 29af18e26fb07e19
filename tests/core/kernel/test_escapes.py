import json

import pytest

from splitwright.core.kernel.constants import HAS_ESCAPES, HAS_LONE_SURROGATE

CHARACTERS = [*map(chr, range(0x82)), *"\u07ff\u0800\ud7ff\ue000\uffff\U00010000😀\U0010ffff"]


def test_every_escape_is_decoded(kernel, harness):
    texts = [*map(json.dumps, CHARACTERS), r'"\/"', r'"\u00E9\uD83D\uDE00"', r'"\\u0041"', r'"\u0041\u005c\u0022"']
    nodes = kernel.parse_lines(harness.tape, "\n".join(texts).encode(), 0).nodes
    assert kernel.get_strings(harness.tape, nodes) == [*map(json.loads, texts)]
    assert harness.render(nodes) == texts
    assert not harness.tape.has_lone_surrogate


def test_only_required_escapes_are_written(kernel, harness):
    nodes = kernel.add_strings(harness.tape, CHARACTERS)
    expected = [json.dumps(character, ensure_ascii=False) for character in CHARACTERS]
    assert harness.render(nodes) == expected
    assert kernel.match_flags(harness.tape, nodes, HAS_ESCAPES).tolist() == ["\\" in text for text in expected]


@pytest.mark.parametrize(
    "text", [r'"cut \ud83d"', r'"\ude00"', r'"\ude00\ud83d"', r'"\ud83d\ud83d\ude00"', r'"\ud83d\n"', r'"\ud83dx"']
)
def test_lone_surrogate_passes_through_and_is_flagged(kernel, harness, text):
    nodes = harness.parse(text)
    assert harness.render(nodes) == [text]
    assert kernel.get_strings(harness.tape, nodes) == [json.loads(text)]
    assert harness.tape.has_lone_surrogate
    assert kernel.combine_flags(harness.tape, nodes) & HAS_LONE_SURROGATE

    tape = kernel.Tape()
    nodes = kernel.add_strings(tape, [json.loads(text)])
    assert json.loads(kernel.render_values(tape, nodes)[0].decode()) == json.loads(text)
    assert tape.has_lone_surrogate
    assert kernel.combine_flags(tape, nodes) & HAS_LONE_SURROGATE


def test_lone_surrogate_in_a_key_flags_the_tape(harness):
    assert harness.render(harness.parse(r'{"\ud83d":1}')) == [r'{"\ud83d":1}']
    assert harness.tape.has_lone_surrogate


@pytest.mark.parametrize("rest", ['"', "\\", '\\"', '""', "\n", "é", '"é"', ""])
def test_escaped_quotes_at_every_offset_in_a_word(kernel, harness, rest):
    strings = [f'"{"x" * offset}{rest}{end}' for offset in range(18) for end in ("", '"y')]
    nodes = harness.parse(*(json.dumps(string, ensure_ascii=False) for string in strings))
    assert kernel.get_strings(harness.tape, nodes) == strings


@pytest.mark.parametrize("rest", [b"\x01", b"\xff", b"\\q", b'"x', b'\\\\"x'])
def test_invalid_byte_after_an_escaped_quote(kernel, tape, rest):
    lines = [b'"\\"%b%b"' % (b"x" * offset, rest) for offset in range(18)]
    assert len(kernel.parse_lines(tape, b"\n".join(lines), 1).invalid_lines) == len(lines)
