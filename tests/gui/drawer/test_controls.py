"""Tests of gui/drawer/controls.py."""

NESTED_ORDER = {
    "order": {"id": 7, "tags": ["a"], "lines": [{"sku": "A", "taxes": [{"rate": 1}]}, {"sku": "B", "taxes": []}]}
}


def test_size_limit_accepts_units_and_rejects_unknown_ones(user, orders):
    user.open_file(orders).click_button("Payloads")
    limit = user.get_control("max_bytes")
    user.type_text(limit.box, "256 KB", enter=True)
    assert user.step["max_bytes"] == 256_000
    assert user.get_control("batch_size").box.text() == "No limit"
    user.type_text(limit.box, "64 kilo")
    assert "such as" in limit.error and user.step["max_bytes"] == 256_000


def test_size_limit_hint_shows_bytes(user):
    limit = user.open_config([{"type": "batch", "max_bytes": 2**20}], {"z": 1}).get_control("max_bytes")
    assert (limit.box.text(), limit.hint.text()) == ("1 MiB", "1,048,576 bytes")


def test_max_wait_seconds_accepts_a_fraction(user):
    user.open_config([{"type": "batch"}], NESTED_ORDER).type_text(user.get_control("max_wait_seconds").box, "0.5")
    assert user.step["max_wait_seconds"] == 0.5


def test_number_error_names_the_option_the_value_and_a_valid_example(user):
    control = user.open_config([{"type": "batch"}], {"id": 1}).get_control("max_wait_seconds")
    user.type_text(control.box, "soon")
    assert control.error == f'{control.option.label}: "soon" is not a number. Enter a value such as 5 or 0.5.'
