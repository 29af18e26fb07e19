"""Controls whose value is a list of picked fields."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from splitwright.core.steps.options import Option
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer.controls import Control
from splitwright.gui.drawer.field_picker import FieldButton, FieldPopup, PickedField, PickerSource
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.buttons import make_icon_button
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_hbox, make_vbox


class FieldRow(QWidget):
    def __init__(self, control: "FieldListControl", index: int) -> None:
        super().__init__()
        name = f"{control.option.label} {index + 1}" if index else control.option.label
        self.button = FieldButton(name, control.get_picker_source, control.search_worker)
        self.button.picked.connect(partial(control.pick, index))
        self.remove_button = make_icon_button("close", f"Remove {name}", partial(control.remove_field, index))
        layout = make_hbox(self.button, self.remove_button, gap=4)
        layout.setStretchFactor(self.button, 1)
        self.setLayout(layout)


class FieldListControl(Control):
    """A picker for each field, with buttons that add and remove fields."""

    is_resizable = True
    min_count = 1

    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.search_worker = Worker(self)
        self.rows: list[FieldRow] = []
        self.add_button = make_icon_button("plus", f"Add a field to {option.label}", self._open_picker)
        self._rows_layout = make_vbox(gap=4)
        self.set_widgets(make_hbox(Label(option.label, "label"), STRETCH, self.add_button), self._rows_layout)
        self.add_button.setVisible(self.is_resizable)

    def get_labels(self) -> Sequence[str]:
        """Return the text of each field's picker."""
        raise NotImplementedError

    def get_picker_source(self) -> PickerSource:
        raise NotImplementedError

    def pick(self, index: int, picked: PickedField) -> None:
        """Replace the field at `index`. An index past the last field appends one."""
        raise NotImplementedError

    def remove_field(self, index: int) -> None:
        raise NotImplementedError

    def show_view_state(self, view_state: ViewState) -> None:
        labels = self.get_labels()
        while len(self.rows) < len(labels):
            row = FieldRow(self, len(self.rows))
            self._rows_layout.addWidget(row)
            QWidget.setTabOrder(self.rows[-1].remove_button if self.rows else self.add_button, row.button)
            QWidget.setTabOrder(row.button, row.remove_button)
            self.rows.append(row)
        for index, row in enumerate(self.rows):
            row.setVisible(index < len(labels))
            row.remove_button.setVisible(self.is_resizable and len(labels) > self.min_count)
        for row, label in zip(self.rows, labels, strict=False):
            row.button.show_text(label)

    def _open_picker(self) -> None:
        popup = FieldPopup(self, self.get_picker_source(), self.search_worker)
        popup.picked.connect(partial(self.pick, len(self.get_labels())))
        popup.open_under(self)


class RecordFieldsControl(FieldListControl):
    """Picks fields of the step's input records. The option's value is a path, or a list of several."""

    def get_labels(self) -> Sequence[str]:
        value = self.get_value(self.view_state)
        return [value] if isinstance(value, str) else [*value]

    def get_picker_source(self) -> PickerSource:
        return PickerSource(self.view_state.tree)

    def pick(self, index: int, picked: PickedField) -> None:
        self._replace_path(index, [picked.path])

    def remove_field(self, index: int) -> None:
        self._replace_path(index, [])

    def _replace_path(self, index: int, new_paths: Sequence[str]) -> None:
        paths = [*self.get_labels()]
        paths[index : index + 1] = new_paths
        self.commit(paths if paths[1:] else paths[0])
