"""The control of a map step's fields. It has a summary and Auto-map, since the Columns tab edits them."""

from dataclasses import replace

from splitwright.core.editor.mapping import entries
from splitwright.core.editor.mapping.column_selection import ColumnRow, ColumnSelection
from splitwright.core.editor.mapping.column_target import ColumnTarget
from splitwright.core.naming import format_count
from splitwright.core.steps import Map
from splitwright.core.steps.options import Option
from splitwright.gui.drawer.auto_map import AutoMapDialog
from splitwright.gui.drawer.controls import Control
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_hbox


class MapFieldsControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.auto_map_button = make_button("Auto-map…", self._open_auto_map, "small")
        self.auto_map_button.setToolTip("Match the columns to a list of names, or to an example of the target.")
        self.set_widgets(make_hbox(Label(option.label, "label"), STRETCH, self.auto_map_button))

    def show_view_state(self, view_state: ViewState) -> None:
        step = view_state.step
        assert isinstance(step, Map)
        self.auto_map_button.setVisible(not step.key_path)
        self.show_hint(f"{_describe_fields(step)} To edit the columns, use the Columns tab.")

    def _open_auto_map(self) -> None:
        index, input_columns = self.view_state.step_index, self.view_state.step_input.columns
        selection = ColumnSelection.read(ColumnTarget(self.document.config, index), input_columns)
        columns = dict.fromkeys([*input_columns, *(entry.column for entry in selection.entries if entry.column)])
        dialog = AutoMapDialog(self, [*columns], self.view_state.records, self.document.config.directory)
        if not dialog.run():
            return
        if dialog.has_example:
            self.commit_edit(lambda config: dialog.target.apply_to_config(config, index, dialog.choices))
        else:
            rows = tuple(map(ColumnRow, entries.apply_matches(selection.entries, dialog.column_renames)))
            self.commit_edit(lambda _: replace(selection, rows=rows, keep_others=False).to_edit().config)


def _describe_fields(step: Map) -> str:
    if not step.keep_others:
        return f"Outputs {format_count(len(step.fields), 'column')}, and leaves out every other field."
    changes = [f"changes or adds {format_count(len(step.fields), 'column')}"] if step.fields else []
    changes += [f"leaves out {format_count(len(step.exclude), 'column')}"] if step.exclude else []
    if not changes:
        return "Outputs every field unchanged."
    return f"{', '.join(changes).capitalize()}, and outputs every other field unchanged."
