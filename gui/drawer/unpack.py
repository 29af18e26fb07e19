"""The controls of an unpack step: the value, its format, and the source of its keys or column names."""

from msgspec import UNSET

from splitwright.core.editor.editing.new_steps import set_unpack_target
from splitwright.core.editor.fields import ROOT_PATH
from splitwright.core.editor.suggestions.packed_values import make_packed_value, suggest_cell_names
from splitwright.core.editor.suggestions.shapes import iter_name_lists
from splitwright.core.editor.tree import Node, build_tree
from splitwright.core.steps import Unpack
from splitwright.gui.drawer.controls import ChoiceControl, KeyListControl, SwitchControl
from splitwright.gui.drawer.field_picker import FieldControl, PickedField, PickerSource
from splitwright.gui.drawer.picker import PathControl
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.entries import Entry
from splitwright.gui.widgets.inputs import MAX_WIDGET_WIDTH
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import make_hbox

_MANUAL_NAMES_LABEL = "Enter names manually"
_WHOLE_CELL_LABEL = "The whole cell"
_LABEL_WIDTH = 48


def _get_value_node(view_state: ViewState) -> Node:
    """Return the node at the step's path, or an empty tree if the sample lacks that path."""
    return view_state.node or build_tree()


class PackedValueControl(PathControl):
    """A path picker that also infers the format of the picked value."""

    def pick(self, node: Node) -> None:
        self.commit_edit(
            lambda config: set_unpack_target(config, self.view_state.step_index, node, self.view_state.records)
        )


class PackingControl(ChoiceControl):
    """Selects the format, and sets the options that this format requires."""

    def commit_choice(self) -> None:
        view_state, packing = self.view_state, self.box.currentData()
        if packing != self.get_value(view_state):
            options = make_packed_value(packing, _get_value_node(view_state), view_state.records).options
            del options["path"]
            self.commit_options(options)


class Base64Control(SwitchControl):
    def is_applicable(self, view_state: ViewState) -> bool:
        step = view_state.step
        assert isinstance(step, Unpack)
        may_be_text = step.base64 or step.packing in ("json", "jsonl") or "string" in _get_value_node(view_state).types
        return may_be_text and step.packing != "text"


class ItemFieldControl(FieldControl):
    def build_layout(self) -> None:
        label = Label(self.option.label, "label")
        label.setFixedWidth(_LABEL_WIDTH)
        layout = make_hbox(label, self.button)
        layout.setStretchFactor(self.button, 1)
        self.set_widgets(layout, indent=_LABEL_WIDTH + layout.spacing())

    def get_picker_source(self) -> PickerSource:
        return PickerSource(self.view_state.node, "The whole item")

    def get_placeholder(self) -> str:
        return ROOT_PATH


class SiblingFieldControl(FieldControl):
    def is_applicable(self, view_state: ViewState) -> bool:
        return super().is_applicable(view_state) and bool(view_state.step.key_path)

    def get_placeholder(self) -> str:
        return _MANUAL_NAMES_LABEL

    def get_picker_source(self) -> PickerSource:
        node = self.view_state.node
        parent = node and node.parent
        enclosing_lists = [
            Entry(name_list.names_from, "in an enclosing object", key=PickedField(name_list.names_from))
            for name_list in (iter_name_lists(node) if node else ())
            if parent not in name_list.node.lineage
        ]
        manual_entry = Entry(_MANUAL_NAMES_LABEL, key=PickedField(""))
        return PickerSource(parent, allows_positions=False, leading_entries=[manual_entry, *enclosing_lists])

    def pick(self, picked: PickedField) -> None:
        if picked.path:
            self.commit_options({"names_from": picked.path, "names": UNSET})
        elif self.get_value(self.view_state) is not None:
            self.commit_options(
                {
                    "names_from": UNSET,
                    "names": suggest_cell_names(_get_value_node(self.view_state), self.view_state.records),
                }
            )


class CellFieldControl(FieldControl):
    def is_applicable(self, view_state: ViewState) -> bool:
        has_fields = bool(view_state.node and view_state.node.keys)
        return super().is_applicable(view_state) and (has_fields or self.is_set(view_state))

    def get_placeholder(self) -> str:
        return _WHOLE_CELL_LABEL

    def get_picker_source(self) -> PickerSource:
        return PickerSource(self.view_state.node, _WHOLE_CELL_LABEL, allows_positions=False)

    def pick(self, picked: PickedField) -> None:
        self.commit(UNSET if picked.path == ROOT_PATH else picked.path)


class ChildrenKeyControl(FieldControl):
    def get_picker_source(self) -> PickerSource:
        return PickerSource(self.view_state.node, allows_positions=False)

    def pick(self, picked: PickedField) -> None:
        self.commit(picked.node.key if picked.node else picked.path)


class ColumnNamesControl(KeyListControl):
    def build_layout(self) -> None:
        self.box.setMaximumWidth(MAX_WIDGET_WIDTH)
        self.set_widgets(Label(self.option.label, "label"), self.box)

    def is_applicable(self, view_state: ViewState) -> bool:
        return super().is_applicable(view_state) and self.get_value(view_state) is not None
