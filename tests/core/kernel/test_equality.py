from itertools import pairwise, product

from splitwright.core.kernel.constants import KIND_ARRAY

TEXTS = [
    *("", "null", "true", "1", "1.0", '"1"', '"a"', '"\\u0061"', '"abcdefghij"', '"abcdefghik"', "[]", "[ ]", "{}"),
    *("[1]", "[ 1 ]", "[ 2 ]", "[1,1]", "[[ 1],2]", "[[1] ,2]", "[[1] ,3]", '{"a":1}', '{"a": 1}', '{"b": 1}'),
    *('{"ab": 1}', '{"\\u0061": 1}', '{"a": 1,"b":2}', '{"b": 2,"a":1}'),
]


def test_values_are_equal_if_their_compact_texts_are(kernel, harness, tape):
    nodes = harness.parse(*(text for pair in product(TEXTS, repeat=2) for text in pair))
    expected = [1, *(int(left != right) for left, right in pairwise(harness.render(nodes)))]
    assert kernel.mark_equal_runs(tape, nodes, kernel.IntArray()).tolist() == expected


def test_built_containers_equal_parsed_ones(kernel, harness, tape):
    built = kernel.implode(tape, harness.parse("[ 1]"), kernel.IntArray([0]), 2, None)
    parsed = harness.parse("[[1]]", "[]")
    nodes = kernel.IntArray([built[0], parsed[0], built[1], parsed[1]])
    assert kernel.mark_equal_runs(tape, nodes, kernel.IntArray()).tolist() == [1, 0, 1, 0]


def test_external_value_equals_only_its_own_copies(kernel, harness, tape):
    [first], [second] = harness.add_external(KIND_ARRAY), harness.add_external(KIND_ARRAY)
    values = kernel.IntArray([first, first, second, *harness.parse("[]")])
    arrays = kernel.implode(tape, values, kernel.make_range(0, 4), 4, None)
    assert kernel.mark_equal_runs(tape, arrays, kernel.IntArray()).tolist() == [1, 0, 1, 1]


def test_values_at_the_given_keys_are_ignored_only_at_the_top_level(kernel, harness, tape):
    texts = ['{"a":1,"b":{"a":2}}', '{"a":[],"b":{"a":2}}', '{"a":[],"b":{"a":3}}', '{"b":{"a":3},"a":[]}', '{"b":1}']
    assert kernel.mark_equal_runs(tape, harness.parse(*texts), harness.get_key_ids("a")).tolist() == [1, 0, 1, 1, 1]
