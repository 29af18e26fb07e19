import pytest

from splitwright.core import ConfigError, parse_config
from support.running import make_config, run


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"type": "batch", "batch_size": 0}, "batch_size: Expected a whole number >= 1, got 0."),
        ({"type": "batch", "batch_size": "ten"}, 'batch_size: Expected a whole number or null, got "ten".'),
        ({"type": "batch", "batch_size": [1]}, "batch_size: Expected a whole number or null, got a list."),
        ({"type": "batch", "wrap": ""}, "wrap: Must not be empty."),
        (
            {"type": "filter", "where": [{"field": "a", "value": 1}], "match": "ani"},
            'match: Must be one of all, any; got "ani". Did you mean any?',
        ),
        (
            {"type": "map", "fields": [{"from": "a"}, {"from": "b", "required": "yes"}]},
            'fields: required: Expected true or false, got "yes" (entry 2).',
        ),
        (
            {"type": "map", "fields": [{"from": "a", "type": "uuid"}]},
            'fields: type: Must be one of text, number, integer, boolean, timestamp, date; got "uuid" (entry 1).',
        ),
    ],
)
def test_an_error_names_the_option_the_value_and_the_constraint(step, expected):
    with pytest.raises(ConfigError) as raised:
        parse_config({"version": 1, "steps": [step]})
    assert str(raised.value) == f"Step 1, {expected}"


def test_an_unknown_option_without_a_similar_name_lists_the_valid_options():
    with pytest.raises(ConfigError, match=r"No such option\. Choose from .*path"):
        make_config({"type": "rows", "colour": 1})


@pytest.mark.parametrize(
    ("step", "hint"),
    [
        ({"type": "remove", "path": "coupon"}, ""),
        ({"type": "remove", "path": "customer.ssn"}, ""),
        ({"type": "map", "fields": [{"from": "coupon"}]}, ""),
        ({"type": "remove", "path": "cuont"}, "count?"),
        ({"type": "remove", "path": "ib"}, "id?"),
    ],
)
def test_only_a_similar_name_is_suggested(step, hint):
    (warning,) = run([step], [{"id": 1, "a": 2, "count": 3}]).report.warnings
    assert warning.partition(" If it may be absent")[0].partition("Did you mean ")[2] == hint
