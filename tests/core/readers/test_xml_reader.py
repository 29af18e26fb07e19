"""XML input, compared with a model on ElementTree at block sizes that make every element a large value."""

import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from splitwright.core import split_files
from splitwright.core.data import syntax
from splitwright.core.errors import InputError
from splitwright.core.readers import BLOCK_SIZE, InputOptions, NamedBytes, read_blocks, read_values
from splitwright.core.readers.stopping import StopSignal
from support.kernel.xml_oracle import ATTRIBUTES, TEXTS, convert_element
from support.pipes import FakePipe
from support.running import make_config

XML = InputOptions(format="xml")
ELEMENTS = st.recursive(
    st.sampled_from(TEXTS),
    lambda children: st.builds(
        lambda name, attributes, parts: f"<{name}{attributes}>{''.join(parts)}</{name}>",
        st.sampled_from("ab"),
        st.sampled_from(ATTRIBUTES),
        st.lists(children, max_size=5),
    ),
)


def read_xml(source, block_size=BLOCK_SIZE):
    blocks = read_blocks(source, XML, block_size=block_size)
    return [json.loads(text) for block in blocks for text in block.parse().batch.values.get_texts()]


@given(st.lists(ELEMENTS), st.sampled_from([1, 7, 40, BLOCK_SIZE]))
def test_document_agrees_with_the_model(children, block_size):
    data = f"<r>{''.join(children)}</r>".encode()
    expected = [{"r": convert_element(ElementTree.fromstring(data))}]
    assert json.dumps(read_xml(data, block_size)) == json.dumps(expected)


@pytest.mark.parametrize(
    "data",
    [
        '\n <?xml version="1.0" encoding="Shift_JIS"?>\n<r>×</r>'.encode("shift_jis"),
        "<?xml version='1.1' encoding='windows-1252'?><r>×</r>".encode("cp1252"),
        '<?xml version="1.0" encoding="utf-16"?><r>×</r>'.encode(),
        '<?xml version="1.0" encoding="latin-1"?><r>×</r>'.encode("utf-16"),
        b'<!DOCTYPE r SYSTEM "r.dtd" [<!ENTITY a "&#215;"><!ENTITY b "&a;">]><?style x?><r>&b;</r>',
    ],
)
def test_encodings_and_prologs(data):
    assert read_xml(data) == read_xml(FakePipe(data), 1) == [{"r": "×"}]


def test_whitespace_in_cdata_is_text():
    assert read_xml(b"<r><a><![CDATA[\n]]></a><a>\n</a></r>") == [{"r": {"a": ["\n", None]}}]


def test_default_attributes_of_the_internal_subset_are_added():
    data = b'<!DOCTYPE r [<!ATTLIST a unit CDATA "kg">]><r><a unit="g"/><a/></r>'
    assert read_xml(data) == [{"r": {"a": [{"@unit": "g"}, {"@unit": "kg"}]}}]


NESTED_ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<r>\n<a></b></r>", "line 2, column 6: .* expected the end tag </a>"),
        ('<?xml version="1.0"?><r>a & b</r>', "line 1, column 28: .*&amp;"),
        ("\n<r>\n<a>1", "line 3, .* truncated"),
        ("<r/>\n<r/>", "line 2, column 1: .* one XML document"),
        ('<?xml version="1.0" encoding="rot13"?><r/>', "unknown encoding"),
        ('<!DOCTYPE r SYSTEM "r.dtd"><r a="&nbsp;"/>', "not declared"),
        ('<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]><r>&e;</r>', "column 49: .*other.txt.*never loaded"),
        (f'<!DOCTYPE r [<!ENTITY e0 "x">{NESTED_ENTITIES}]><r>&e9;</r>', "entity e3 exceeds the limit"),
        ('<!DOCTYPE r [<!ENTITY a "&b;"><!ENTITY b "x">]><r/>', "must be declared before it"),
        (f'<!DOCTYPE r [<!ATTLIST r a CDATA "{"x" * 500}">]><r/>', "default attributes of <r> exceed the limit"),
        ("<a>" * 129, "deeper than the limit of 128"),
        (f"<a>{'x' * 3000}</a>", "longer than the limit"),
        (f"<a b='{'x' * 3000}'/>", "longer than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_error_names_the_line_and_the_cause(monkeypatch, text, message):
    monkeypatch.setattr(syntax, "MAX_SCALAR_SIZE", 1000)
    with pytest.raises(InputError, match=message):
        read_xml(text.encode(), 16)


@pytest.mark.parametrize("block_size", [1, BLOCK_SIZE])
def test_truncated_document_keeps_its_complete_items(monkeypatch, block_size):
    data, expected = (
        b"<r><id>1</id><a><n>1</n></a><a><n>2</n></a><a><n>3",
        {"r": {"id": "1", "a": [{"n": "1"}, {"n": "2"}]}},
    )
    assert [
        json.loads(values.get_text(0)) for values in read_values(NamedBytes.create(data, "a.xml", is_head=True))
    ] == [expected]
    monkeypatch.setattr(StopSignal, "is_received", True)
    document, rest = read_blocks(FakePipe(data), XML, block_size=block_size)
    assert json.loads(document.parse().batch.values.get_text(0)) == expected
    assert rest.invalid_lines[0].text == b'{"n":"3"}'


def test_only_records_from_xml_have_lists_of_one(tmp_path):
    (tmp_path / "a.xml").write_text("<r><v>1</v></r>")
    (tmp_path / "b.json").write_text('{"r": {"v": "2"}}')
    config = make_config({"type": "payloads", "path": "r.v"})
    report = split_files(config, [tmp_path / "a.xml", tmp_path / "b.json"], tmp_path / "out.jsonl", jobs=2)
    assert ((tmp_path / "out.jsonl").read_text(), report.skipped) == ('["1"]\n', 1)


@pytest.mark.parametrize(("path", "expected"), [("r.t[0]", "q"), ("r.a[-1].k", "x"), ("r.t[1]", None)])
def test_a_lone_element_is_a_list_of_one_for_an_index(tmp_path, path, expected):
    (tmp_path / "in.xml").write_text("<r><a><k>x</k></a><t>q</t></r>")
    config = make_config({"type": "map", "fields": [{"from": path, "to": "value", "default": None}]})
    split_files(config, [tmp_path / "in.xml"], tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"value": expected}
