"""The options of the column that is selected in the Columns tab."""

from PySide6.QtWidgets import QLineEdit

from splitwright.core.config import Config
from splitwright.core.data.constants import encode_json
from splitwright.core.editor.mapping.column_selection import ColumnSelection, RowPath
from splitwright.core.editor.mapping.entries import rename_entry
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tree import build_tree
from splitwright.core.steps import Map, MapField
from splitwright.core.steps.options import get_options
from splitwright.gui.drawer.controls import Control
from splitwright.gui.drawer.field_picker import PickerSource
from splitwright.gui.drawer.map_entry import MapFieldCard
from splitwright.gui.preview.column_editor import ColumnEditor


class ColumnOptions(Control):
    def __init__(self, editor: ColumnEditor) -> None:
        super().__init__(editor.session.document, get_options(Map)["fields"])
        self._editor = editor
        self._path: RowPath | None = None
        self._edited_selection: ColumnSelection | None = None
        """The selection from before the current gesture, to which each keystroke is applied."""
        self.card = MapFieldCard(self, self.get_picker_source, self._with_entry)
        self.set_widgets(self.card)
        self.setContentsMargins(16, 0, 16, 8)

    def show_row(self, path: RowPath | None) -> None:
        selection = self._editor.selection
        if path != self._path:
            self._path, self.error = path, ""
        if is_shown := bool(selection and path and selection.rows[path[0]].is_included):
            assert selection and path
            self.card.show_entry(selection.get_entry(path))
        self.card.setVisible(is_shown)
        self.show_hint("" if is_shown else "Select one checked column to see its options.")

    def show_hint(self, text: str) -> None:
        super().show_hint(text)
        self.hint.setVisible(bool(self.hint.text()))

    def focus_value(self) -> None:
        """Focus the card's first text box, which has the value of a constant or a template."""
        box = next(box for box in self.card.findChildren(QLineEdit) if box.isVisible())
        box.setFocus()
        box.selectAll()

    def get_picker_source(self) -> PickerSource:
        """Return the fields that an entry can read."""
        selection, view_state = self._editor.selection, self._editor.session.view_state
        assert selection is not None
        target = selection.target
        if target.table is not None:
            names = [*target.key_columns, *selection.input_columns]
            return PickerSource(build_tree(Sample([encode_json(dict.fromkeys(names, ""))])))
        step_input = view_state.get_step_input(target.step_index)
        return PickerSource(step_input.find_node(target.map.key_path), "The whole record")

    def _with_entry(self, config: Config, entry: MapField) -> Config:
        if (selection := self._editor.selection) and selection.target.config == config:
            self._edited_selection = selection
        assert self._edited_selection and self._path
        changed = self._edited_selection.update_entries([self._path], lambda _: rename_entry(entry, entry.name))
        return self._editor.build_config(changed)
