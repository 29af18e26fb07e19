def test_convert_to_integers(kernel, harness, tape):
    numbers = harness.parse("3", "3.00", "-0.3e1", "1E3", "-0.0", "10.50e1", "-9223372036854775808.0")
    expected = ["3", "3", "-3", "1000", "0", "105", "-9223372036854775808"]
    assert harness.render(kernel.convert_to_integers(tape, numbers)) == expected
    others = harness.parse("3.5", "0.1", "1e19", "1e999999999999", "9223372036854775808", '"3"', "null", "")
    assert not kernel.convert_to_integers(tape, others).any()


def test_join_elements(kernel, harness, tape):
    values = harness.parse('[null, "a", null, 1.50, ["b"]]', "[]", "7", f"[{'1' * 30}]")
    joined = kernel.join_elements(tape, values, harness.parse(r'"\n"')[0], 30)
    assert harness.render(joined) == [r'"a\n1.50\n[\"b\"]"', '""', "7", ""]
