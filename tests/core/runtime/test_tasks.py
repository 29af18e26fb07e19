import pytest

from splitwright.core import ConfigError, parse_config, split_bytes


def create_nesting_config(step_count):
    fields = [{"from": "$", "to": "a"}]
    for _ in range(99):
        fields = [{"to": "a", "fields": fields}]
    return parse_config({"version": 1, "steps": [{"type": "map", "fields": fields}] * step_count})


def test_steps_may_nest_a_record_deeper_than_an_input_may_be():
    assert list(split_bytes(create_nesting_config(9), b"{}")) == [b'{"a":' * 900 + b"{}" + b"}" * 900]


def test_steps_that_would_overflow_the_stack_are_refused():
    with pytest.raises(ConfigError, match="20,100 levels deep in total, and the limit is 2,000"):
        split_bytes(create_nesting_config(100), b"{}")
