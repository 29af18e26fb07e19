import pytest

from splitwright.core.kernel.constants import IS_VERBATIM

LONG_KEY = "k" * 30


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ('{"a":1,"b":2}', '{"a":1,"b":2,"b":3}'),
        ('{"a":1,"b":2}', '{"a":1,"b": \t2 }'),
        ('{"a": 1, "b": 2}', '{"a":1,"b":2}'),
        ('{"a": [ 1 , 2 ]}', '{"a": [ ]}'),
        ('{"a":[1]}', '{"a":{"b":1}}'),
        (f'{{"a":1,"{LONG_KEY}x":2}}', f'{{"a":1,"{LONG_KEY}y":2}}'),
        (f'{{"a":1,"{LONG_KEY}":2}}', f'{{"a":1,"{LONG_KEY}" :2}}'),
    ],
)
def test_value_that_differs_from_the_prediction(kernel, harness, first, second):
    lines = [first, first, second, second, first]
    nodes = kernel.parse_lines(harness.tape, "\n".join(lines).encode(), 256).nodes
    assert harness.render(nodes) == ["".join(line.split()) for line in lines]
    assert [bool(flags) for flags in kernel.match_flags(harness.tape, nodes, IS_VERBATIM)] == [
        " " not in line for line in lines
    ]


@pytest.mark.parametrize(
    "line", ['{"a":[1,"b":2]}', '{"a":{"b":1,2}}', '{"a":[1,]}', '{"a":{"b":1,"b":}}', '{"a":[1,2}}', '{"a":1},"a":1']
)
def test_prediction_from_another_kind_of_container_is_not_accepted(kernel, tape, line):
    data = f'{{"a":{{"b":1,"b":2}},"a":1}}\n{{"a":[1,2]}}\n{line}'.encode()
    assert [index for index, _, _ in kernel.parse_lines(tape, data, 256).invalid_lines] == [2]
