"""The controls of a rows step that depend on the selected list: prefixes, the value column and empty lists."""

from functools import lru_cache

from msgspec import UNSET

from splitwright.core.editor.rules.row_names import derive_row_names
from splitwright.core.editor.suggestions.copied_fields import ParentFieldSelection
from splitwright.core.editor.suggestions.split_options import is_item_type_unknown, is_part_of_record
from splitwright.core.naming import format_list, truncate_text
from splitwright.core.steps import Rows
from splitwright.core.steps.options import Option
from splitwright.core.steps.rows.spec import is_row_per_record
from splitwright.gui.drawer.controls import ChoiceControl, Control, TextControl
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.inputs import SWITCH_WIDTH, Switch
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import make_hbox, make_vbox

_MAX_LISTED_PATHS = 8


def _get_rows_step(view_state: ViewState) -> Rows:
    assert isinstance(view_state.step, Rows)
    return view_state.step


_derive_cached_row_names = lru_cache(maxsize=1)(derive_row_names)


def _get_default_name(view_state: ViewState, name: str) -> str:
    path, node = _get_rows_step(view_state).key_path, view_state.node
    is_collection = bool(node and node.parent and not is_part_of_record(node))
    return str(_derive_cached_row_names(path, view_state.source_name, is_collection=is_collection)[name])


def has_scalar_items(view_state: ViewState) -> bool:
    return _get_rows_step(view_state).holds == "values" or _get_rows_step(view_state).mode == "string"


def _has_no_parent_fields(view_state: ViewState) -> bool:
    """Return whether the path is empty, or the sample shows no fields outside the list."""
    step = _get_rows_step(view_state)
    return not step.key_path or (view_state.node is not None and not ParentFieldSelection(step, view_state.tree).fields)


def _are_parent_fields_under_key(view_state: ViewState, key: str) -> bool:
    """Return whether the record's only key is `key`, which then starts the name of each expanded parent column."""
    step, tree = _get_rows_step(view_state), view_state.tree
    is_nested = len(step.key_path.keys) > 1 and not (view_state.node and view_state.node.path.marked)
    return bool(step.flatten_nested and is_nested and tree and [*tree.keys] == [key])


class PrefixControl(TextControl):
    """A switch that enables a column prefix, and a text box for the prefix."""

    def build_layout(self) -> None:
        self._last_prefix = ""
        self._has_no_parent_fields = False
        self.switch = Switch("")
        self.switch.clicked.connect(
            lambda checked: self.commit((self._last_prefix or self.box.placeholderText()) if checked else None)
        )
        self.box.setFixedWidth(92)
        self.suffix_label = Label(role="muted")
        layout = make_hbox(self.switch, self.box, self.suffix_label, gap=3)
        layout.setStretch(0, 1)
        self.hint.setContentsMargins(SWITCH_WIDTH, 0, 0, 0)
        self.setLayout(make_vbox(layout, self.hint, gap=3))

    def is_applicable(self, view_state: ViewState) -> bool:
        if self.option.kind != "row prefix":
            return super().is_applicable(view_state)
        if view_state.is_input_known:
            self._has_no_parent_fields = _has_no_parent_fields(view_state)
        return super().is_applicable(view_state) and not self._has_no_parent_fields

    def show_view_state(self, view_state: ViewState) -> None:
        super().show_view_state(view_state)
        step, is_parent_prefix = _get_rows_step(view_state), self.option.kind == "row prefix"
        value, default_name = self.get_value(view_state), _get_default_name(view_state, self.option.name)
        node = view_state.node
        unnested_indices = node.path.marked | step.key_path.marked if node else None
        names = step.resolve_names(unnested_indices)
        prefix = names.levels[-1] if is_parent_prefix else names.item
        row_name = "the row's" if default_name == "parent" else default_name
        owner_name = (
            row_name
            if is_parent_prefix
            else step.key_path.last_key or ("record" if is_row_per_record(step) else "item")
        )
        if value is not None:
            self._last_prefix = "" if value == default_name else value or ""
        self.suffix_label.setText(f"{truncate_text(step.separator, 4)}*")
        self.switch.setText(f"Keep {owner_name} fields as")
        has_fields = step.parent_fields != () or not is_parent_prefix
        self.switch.setEnabled(has_fields)
        self.switch.setChecked(value is not None and has_fields)
        self.box.setEnabled(self.switch.isChecked())
        self.box.setPlaceholderText(prefix or self._last_prefix or default_name)
        if not has_fields:
            self.show_hint("No parent fields are copied.")
        elif is_parent_prefix and value is None and _are_parent_fields_under_key(view_state, default_name):
            self.show_hint(f"Their names already start with {truncate_text(default_name)}.")
        else:
            self.show_hint("")


class CopyParentFieldsControl(Control):
    """Switches between all parent fields and none. A list of paths from a config is shown, and can be cleared."""

    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.switch = Switch(option.label)
        self.switch.clicked.connect(lambda checked: self.commit(UNSET if checked else []))
        self.all_button = make_button("Copy all", lambda: self.commit(UNSET), "small")
        self.set_widgets(make_hbox(self.switch, self.all_button), indent=SWITCH_WIDTH, gap=0)

    def is_applicable(self, view_state: ViewState) -> bool:
        return bool(view_state.step.key_path) or self.is_set(view_state)

    def show_view_state(self, view_state: ViewState) -> None:
        paths = _get_rows_step(view_state).parent_fields
        self.switch.setChecked(paths != ())
        self.all_button.setVisible(bool(paths))
        listed = format_list([*map(truncate_text, paths or ())], _MAX_LISTED_PATHS) if paths else ""
        self.show_hint(f"The config copies only {listed}." if paths else self.option.hint)


class ValueColumnControl(TextControl):
    def build_layout(self) -> None:
        self.box.setFixedWidth(100)
        super().build_layout()

    def is_applicable(self, view_state: ViewState) -> bool:
        return has_scalar_items(view_state)

    def show_view_state(self, view_state: ViewState) -> None:
        super().show_view_state(view_state)
        name = _get_rows_step(view_state).resolve_names().value
        self.box.setPlaceholderText(name)
        # A key that is not a plural noun, such as "added", cannot name one of its values.
        default_name = _get_default_name(view_state, "value_column")
        noun = "value" if default_name in _get_rows_step(view_state).key_path.keys else default_name
        hint = f"Each {noun} becomes its own row, in a column called {name}."
        self.show_hint(hint if has_scalar_items(view_state) else self.option.hint)


class RareValueColumnControl(ValueColumnControl):
    """The variant under "More options". In a list of objects, the option applies only to an occasional scalar."""

    def is_applicable(self, view_state: ViewState) -> bool:
        return not has_scalar_items(view_state)

    def is_set(self, view_state: ViewState) -> bool:
        derived = Rows(path=_get_rows_step(view_state).path).resolve_names().value
        return _get_rows_step(view_state).resolve_names().value not in (
            _get_default_name(view_state, "value_column"),
            derived,
        )


class ItemTypeControl(ChoiceControl):
    """The item type. It is outside "More options" only if neither the schema nor the sample shows the type."""

    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self._is_type_unknown = False

    def is_type_unknown(self, view_state: ViewState) -> bool:
        if view_state.is_input_known:
            self._is_type_unknown = view_state.tree is None or is_item_type_unknown(
                view_state.tree, _get_rows_step(view_state)
            )
        return self._is_type_unknown

    def is_applicable(self, view_state: ViewState) -> bool:
        return super().is_applicable(view_state) and self.is_type_unknown(view_state)


class RareItemTypeControl(ItemTypeControl):
    def is_applicable(self, view_state: ViewState) -> bool:
        return ChoiceControl.is_applicable(self, view_state) and not self.is_type_unknown(view_state)

    def is_set(self, view_state: ViewState) -> bool:
        node = view_state.node
        return node is not None and node.holds != _get_rows_step(view_state).holds


class EmptyListControl(ChoiceControl):
    def is_applicable(self, view_state: ViewState) -> bool:
        return not is_row_per_record(_get_rows_step(view_state))

    def show_view_state(self, view_state: ViewState) -> None:
        super().show_view_state(view_state)
        keep = "Keep one row with no value" if has_scalar_items(view_state) else self.option.choices["keep"]
        self.box.setItemText(self.box.findData("keep"), keep)
