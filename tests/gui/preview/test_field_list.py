"""Tests of gui/preview/field_list.py."""

FLAT_ROWS = {"type": "rows", "path": "xs", "item_prefix": None, "flatten_nested": True}
PETS = {"xs": [{"id": 1, "kind": "cat", "home": {"city": "Lyon"}}, {"id": 2, "kind": "emu", "home": {"city": "Faro"}}]}


def test_row_is_shown_as_a_list_of_fields(user):
    preview = user.open_config([FLAT_ROWS], PETS).preview
    user.click(preview.fields_button)
    user.click(preview.field_list.next_button)
    model = preview.field_list.grid.model()
    assert [model.index(2, side).data() for side in (0, 1)] == ["home.city", "Faro"]
