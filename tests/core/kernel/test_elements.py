import pytest


def parse_xml(kernel, data, max_depth=2):
    builder = kernel.ElementBuilder(max_depth)
    parser = kernel.ExpatParser(builder)
    assert parser.parse(data, False) == 0
    return builder, parser


def test_repeated_elements_form_one_list(kernel):
    builder, _ = parse_xml(kernel, b'<a id="1"> x <b> </b><c d="2">3</c> <b/>y</a>')
    value = b'{"@id":"1","b":[" ",null],"c":{"@d":"2","#text":"3"},"#text":"x  y"}'
    assert (builder.spill_members(0), builder.mixed_count) == ([(b'"a":', value, 1)], 1)


def test_spilling_keeps_the_members_of_deeper_elements(kernel):
    builder, parser = parse_xml(kernel, b"<r><a>1</a><b/><a>2</a><c><d>3</d>", 3)
    with pytest.raises(ValueError, match="spilled first"):
        builder.spill_members(1)
    assert builder.spill_members(0) == []
    assert builder.spill_members(1) == [(b'"a":', b'"1","2"', 2), (b'"b":', b"null", 1)]
    assert parser.parse(b"<d/></c></r>", True) == 0
    assert builder.pop_closed_elements() == [[(b'"c":', b'{"d":["3",null]}', 1)]]


def test_depth_is_checked_in_both_directions(kernel):
    with pytest.raises(kernel.ElementDepthError):
        parse_xml(kernel, b"<a><b/></a>", 1)
    builder = kernel.ElementBuilder(1)
    for call in (builder.close_element, builder.pop_member, lambda: builder.measure_members(1)):
        with pytest.raises(IndexError):
            call()


def test_position_is_that_of_the_event_that_failed(kernel):
    parser = kernel.ExpatParser(kernel.ElementBuilder(2))
    with pytest.raises(kernel.ExternalEntityError, match=r"^e$"):
        parser.parse(b'<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]>\n<r>&e;\n<a/></r>', True)
    assert parser.get_position() == (2, 3)
