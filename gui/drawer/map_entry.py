"""The editor of one map field: its source, conversion, default, required flag and pattern."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from msgspec import UNSET, UnsetType
from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QFrame

from splitwright.core.config import Config
from splitwright.core.data.constants import Constant
from splitwright.core.data.paths import KeyPath
from splitwright.core.editor.dates import TimeConversion, parse_example, suggest_time_conversions
from splitwright.core.editor.editing.literals import describe_type, format_literal, parse_literal
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import find_node
from splitwright.core.naming import format_count
from splitwright.core.steps.map.spec import WHOLE_RECORD, MapField, MapSource
from splitwright.core.steps.map.templates import format_placeholder
from splitwright.core.steps.map.value_types import TIME_TYPES, ValueType
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer.controls import Control
from splitwright.gui.drawer.field_picker import FieldButton, FieldPopup, PickedField, PickerSource
from splitwright.gui.drawer.literals import LiteralBox
from splitwright.gui.drawer.time_input import TimeInputBox
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.inputs import Switch, configure_form_input
from splitwright.gui.widgets.layouts import make_hbox

SOURCE_LABELS: dict[MapSource, str] = {"file": "the file's name", "record": "the record's number", "id": "a unique id"}


def describe_origin(entry: MapField) -> str:
    """Return a short label for the source of `entry`, such as `line.sku`, `= 5` or `{ 2 fields }`."""
    if entry.value is not UNSET:
        return f"= {entry.value}"
    if entry.template is not None:
        return f'"{entry.template}"'
    if entry.fields is not None:
        return f"{{ {format_count(len(entry.fields), 'field')} }}"
    if entry.column == WHOLE_RECORD:
        return "(the whole record)"
    return f"({SOURCE_LABELS[entry.source]})" if entry.source else entry.column or ""


def get_column_reference(picked: PickedField) -> str:
    """Return a map field's "from" value: the literal key of a top-level field, or else the path."""
    node = picked.node
    is_top_level = node and len(node.lineage) == 2 and not node.is_wildcard and picked.path == str(node.path)
    return node.key if node and is_top_level else picked.path


class MapFieldCard(QFrame):
    nested_fields_requested = Signal()
    """The user asked to add a field to a nested object."""

    def __init__(
        self,
        control: Control,
        get_picker_source: Callable[[], PickerSource],
        with_entry: Callable[[Config, MapField], Config],
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self._control = control
        self._with_entry = with_entry
        self._entry = MapField()
        self._get_picker_source = get_picker_source
        self._picker_worker = Worker(self)
        self.field = FieldButton("From", get_picker_source, self._picker_worker)
        self.field.picked.connect(
            lambda picked: self._commit_changes(column=get_column_reference(picked), to=self._entry.name)
        )
        self.constant = LiteralBox(control, "Value", partial(self._apply_text, "value"))
        self.template = self._make_text_box("Template", "template", "Text, with fields in braces")
        self.insert_button = make_button("Insert a field…", self._pick_placeholder, "small")
        self.join_switch = Switch("Join the list with")
        self.join_switch.clicked.connect(lambda checked: self._commit_changes(join=", " if checked else None))
        self.separator = self._make_text_box("Separator", "join", "Nothing")
        self.time_input = TimeInputBox()
        self.time_input.picked.connect(lambda conversion: self._commit_changes(**conversion._asdict()))
        self.format = self._make_text_box("Format", "format", "%d.%m.%Y %H:%M")
        self.format.setToolTip("%Y year, %m month, %b month name, %d day, %H:%M:%S time, %f fraction, %z UTC offset")
        self.nested_button = make_button("Add a field", self.nested_fields_requested.emit, "small")
        self.type = QComboBox()
        configure_form_input(self.type, "Type")
        for name in (None, *get_args(ValueType)):
            self.type.addItem(name.capitalize() if name else "Unchanged", name)
        self.type.activated.connect(self._commit_type)
        self.default = LiteralBox(control, "Default", partial(self._apply_text, "default"))
        self.default.setPlaceholderText("Used if missing or null")
        self.required = Switch("Required")
        self.required.setToolTip("Skip records in which this field is missing or null.")
        self.required.clicked.connect(lambda checked: self._commit_changes(required=checked))
        self.pattern = LiteralBox(control, "Pattern", self._apply_pattern)
        self.pattern.setPlaceholderText("A regular expression")
        self.pattern.setToolTip("Skip records in which this field is a string that does not match in full.")
        self._form = QFormLayout(self)
        self._form.setContentsMargins(10, 8, 8, 8)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.setVerticalSpacing(6)
        self._form.addRow("From", self.field)
        self._form.addRow("Value", self.constant)
        self._template_row = make_hbox(self.template, self.insert_button)
        self._form.addRow("Template", self._template_row)
        self._form.addRow("Object", self.nested_button)
        self._join_row = make_hbox(self.join_switch, self.separator)
        self._form.addRow("List", self._join_row)
        self._form.addRow("Type", make_hbox(self.type, self.required))
        self._form.addRow("Read as", self.time_input)
        self._form.addRow("Format", self.format)
        self._form.addRow("Default", self.default)
        self._form.addRow("Pattern", self.pattern)

    def show_entry(self, entry: MapField) -> None:
        self._entry = entry
        may_be_missing = bool(entry.sources) or entry.source == "file"
        is_text_source = bool(entry.sources) and entry.type not in TIME_TYPES
        self._show_conversion(entry)
        self._form.setRowVisible(self._template_row, entry.template is not None)
        self.template.show_literal(entry.template or "", "")
        self._form.setRowVisible(self.field, entry.column is not None)
        self._form.setRowVisible(self.constant, entry.value is not UNSET)
        self._form.setRowVisible(self.nested_button, entry.fields is not None)
        self._form.setRowVisible(self.default, may_be_missing or entry.default is not UNSET)
        self._form.setRowVisible(self.pattern, is_text_source or entry.pattern is not None)
        self.required.setVisible(may_be_missing or entry.required)
        self.field.show_text(describe_origin(entry) or '""')
        self.type.setCurrentIndex(self.type.findData(entry.type) if entry.type else 0)
        self.required.setChecked(entry.required)
        _show_constant(self.constant, entry.value)
        _show_constant(self.default, entry.default)
        self.pattern.show_literal(entry.pattern or "", "")

    def _show_conversion(self, entry: MapField) -> None:
        node = self._find_source_node()
        may_be_list = entry.column is not None and (
            node is None or node.is_list or bool(entry.path and entry.path.marked)
        )
        self._form.setRowVisible(self._join_row, may_be_list or entry.join is not None)
        self.join_switch.setChecked(entry.join is not None)
        self.separator.setEnabled(entry.join is not None)
        self.separator.show_literal(entry.join or "", "")
        self._form.setRowVisible(self.time_input, entry.type in TIME_TYPES)
        self._form.setRowVisible(self.format, entry.format is not None)
        self.format.show_literal(entry.format or "", "")
        if entry.type and entry.type in TIME_TYPES:
            conversion = TimeConversion(entry.type, entry.unit, entry.format)
            self.time_input.show_conversion(conversion, parse_example(node.example if node else None))

    def _find_source_node(self) -> Node | None:
        entry = self._entry
        if entry.column is None or (root := self._get_picker_source().root) is None:
            return None
        return root.get_child(entry.column) if entry.column in root.keys else find_node(root, entry.path or KeyPath())

    def _commit_type(self) -> None:
        """A new date takes the likely unit or format if there is exactly one. "Read as" then shows its effect."""
        value_type = self.type.currentData()
        if value_type not in TIME_TYPES:
            self._commit_changes(type=value_type, unit=None, format=None)
        elif self._entry.type in TIME_TYPES:
            self._commit_changes(type=value_type)
        else:
            node = self._find_source_node()
            suggested = suggest_time_conversions(parse_example(node.example if node else None))
            matching = [conversion for conversion in suggested if conversion.type == value_type]
            self._commit_changes(**(matching[0] if len(matching) == 1 else TimeConversion(value_type))._asdict())

    def _pick_placeholder(self) -> None:
        popup = FieldPopup(self, self._get_picker_source(), self._picker_worker)
        popup.picked.connect(
            partial(self._insert_placeholder, self.template.cursorPosition() if self.template.hasFocus() else None)
        )
        popup.open_under(self.insert_button)

    def _insert_placeholder(self, offset: int | None, picked: PickedField) -> None:
        """`offset` is the cursor's, in UTF-16 code units. Without it, the placeholder is appended."""
        self._control.document.end_gesture()
        self.template.setFocus()
        self.template.setCursorPosition(self.template.maxLength() if offset is None else offset)
        self.template.insert(format_placeholder(get_column_reference(picked)))

    def _make_text_box(self, name: str, key: str, placeholder: str) -> LiteralBox:
        """Return a box that sets the entry's `key` to its text, which is never parsed as JSON."""
        box = LiteralBox(
            self._control, name, lambda before, text: self._with_entry(before, replace(self._entry, **{key: text}))
        )
        box.setPlaceholderText(placeholder)
        box.setToolTip("")
        return box

    def _commit_changes(self, **changes: object) -> None:
        self._control.commit_edit(lambda config: self._with_entry(config, replace(self._entry, **changes)))

    def _apply_text(self, key: str, before: Config, text: str) -> Config:
        constant = Constant(parse_literal(text)) if text or key == "value" else UNSET
        return self._with_entry(before, replace(self._entry, **{key: constant}))

    def _apply_pattern(self, before: Config, text: str) -> Config:
        return self._with_entry(before, replace(self._entry, pattern=text or None))


def _show_constant(box: LiteralBox, constant: Constant | UnsetType) -> None:
    if constant is UNSET:
        box.show_literal("", "")
    else:
        box.show_literal(format_literal(constant.text), describe_type(constant.text))
