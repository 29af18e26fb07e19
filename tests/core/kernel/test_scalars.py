from splitwright.core.kernel.constants import HAS_ESCAPES, NO_KEY


def test_strings_round_trip(kernel, harness, tape):
    strings = ["", "a", 'é"\0', "\ud83d", "x" * 1000]
    nodes = kernel.concatenate_arrays([kernel.add_strings(tape, strings), harness.parse("1", "")])
    assert kernel.get_strings(tape, nodes) == [*strings, None, None]
    assert kernel.get_strings(tape, kernel.IntArray()) == []


def test_add_integers(kernel, harness, tape):
    integers = [*(10**power - offset for power in range(19) for offset in (0, 1)), 2**63 - 1]
    nodes = kernel.add_integers(tape, kernel.IntArray([*integers, -1]))
    assert harness.render(nodes) == [*map(str, integers), ""]


def test_keys_and_strings_are_converted(kernel, harness, tape):
    keys = kernel.convert_strings_to_keys(tape, harness.parse(r'"g\u0065o"', '"geo"', r'"\u000a"', "1"))
    assert keys.tolist() == [*harness.get_key_ids("geo", "geo", "\n"), NO_KEY]
    strings = kernel.convert_keys_to_strings(tape, keys)
    assert harness.render(strings) == ['"geo"', '"geo"', r'"\n"', ""]
    assert kernel.match_flags(tape, strings, HAS_ESCAPES).tolist() == [0, 0, 1, 0]


def test_concatenate_strings(kernel, harness, tape):
    columns = [harness.parse('"id-"', r'"\ud83d"', ""), harness.parse("7", r'"\ude00"', r'{"a": "\n"}')]
    strings = kernel.concatenate_strings(tape, columns, 3)
    assert kernel.get_strings(tape, strings) == ["id-7", "😀", r'{"a":"\n"}']
    assert kernel.match_flags(tape, strings, HAS_ESCAPES).tolist() == [0, 1, 1]


def test_convert_to_numbers(kernel, harness, tape):
    numbers = kernel.convert_to_numbers(tape, harness.parse("1.0", '"19.90"', r'"\u0031e-5"'))
    assert harness.render(numbers) == ["1.0", "19.90", "1e-5"]
    others = harness.parse('"007"', '" 1"', '"1 "', '""', '"1."', '"-"', r'"1\"2"', r'"1\u0000"', "true", "[1]", "")
    assert not kernel.convert_to_numbers(tape, others).any()
