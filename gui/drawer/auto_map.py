"""The dialog that matches a map step's columns to a header line, a JSON example or a target schema."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from splitwright.core.editor.mapping.automap import get_schema_field_names, parse_header_names
from splitwright.core.editor.mapping.target_shape import (
    SampleValueIndex,
    TargetField,
    TargetShape,
    is_json_example,
    match_example,
    match_names,
)
from splitwright.core.errors import ConfigError, SplitwrightError
from splitwright.core.naming import format_count, truncate_text
from splitwright.core.schema.loading import list_schema_choices, load_schema
from splitwright.core.steps.map.spec import MapField
from splitwright.gui import dialogs
from splitwright.gui.drawer.map_entry import describe_origin
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.entries import Entry, EntryTree, LazyEntries
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.theme import set_role

_VISIBLE_ROWS = 10
_INSTRUCTIONS = "Paste the target's CSV header line, or a JSON example of the target payload."


class AutoMapDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, columns: list[str], records: Sequence[bytes], directory: Path) -> None:
        super().__init__(parent, "Auto-map to a target", 580)
        self._columns = columns
        self._records = records
        self._directory = directory
        self.target = TargetShape([])
        self.choices: dict[TargetField, MapField] = {}
        self.header = QPlainTextEdit(placeholderText="Order ID, SKU, Quantity", tabChangesFocus=True)
        self.header.setAccessibleName("Header line or example")
        self.header.setFixedHeight(96)
        self.header.textChanged.connect(self._update_matches)
        self.matches = EntryTree("Matches")
        self.matches.set_visible_row_count(_VISIBLE_ROWS)
        self.matches.itemChanged.connect(self._apply_check_state)
        self.matches.itemExpanded.connect(self._show_choices)
        for box in (self.header, self.matches):
            set_role(box, "boxed")
        self.status_label = Label(role="hint")
        self.map_button = make_button("Map", self.accept)
        buttons = [
            make_button("From a schema…", self._read_schema),
            make_button("Cancel", self.reject),
            self.map_button,
        ]
        self.build_layout(
            [Label(_INSTRUCTIONS, "muted", wrap=True), self.header, self.matches, self.status_label], buttons
        )
        self._update_matches()

    @property
    def has_example(self) -> bool:
        return is_json_example(self.header.toPlainText())

    @property
    def column_renames(self) -> list[tuple[str, str]]:
        """The (source column, new name) pairs that are checked. Used when the target is a header line."""
        return [
            (self.choices[field].column or "", field.keys[0]) for field in self.target.record if field in self.choices
        ]

    @cached_property
    def _value_index(self) -> SampleValueIndex:
        return SampleValueIndex(self._records, self._columns)

    def _update_matches(self) -> None:
        text, problem = self.header.toPlainText(), ""
        try:
            if self.has_example:
                self.target = match_example(text, self._value_index)
            else:
                self.target = match_names(parse_header_names(text), self._columns)
        except ConfigError as error:
            self.target, problem = TargetShape([]), error.problem
        leaves = self.target.leaves
        self.choices = {leaf: leaf.candidates[0] for leaf in leaves if leaf.is_certain}
        self.matches.show_entries([entry for leaf in leaves for entry in self._iter_candidate_entries(leaf)])
        self.status_label.setText(problem or self._describe_matches())
        set_role(self.status_label, "error" if problem else "hint")
        self._show_choices()

    def _describe_matches(self) -> str:
        sentences = []
        if (batch := self.target.batch) is not None:
            sentences.append(
                "A Batch step creates " + (truncate_text(str(batch["wrap"]), 20) if batch else "the list") + "."
            )
        if not all(leaf.is_certain for leaf in self.target.leaves):
            sentences.append("Unchecked fields are omitted. Expand a field to assign a column.")
        return " ".join(sentences)

    def _iter_candidate_entries(self, leaf: TargetField) -> Iterator[Entry]:
        """Yield an entry per candidate source of `leaf`. If no match is certain, the last expands to all columns."""
        name = ".".join(leaf.keys)
        columns = [*self._value_index.values] if leaf.value else self._columns
        is_resolved = leaf.is_certain or leaf in self.target.envelope_fields
        list_all_columns = (
            None if is_resolved else partial(LazyEntries, columns, partial(self._make_column_entry, leaf))
        )
        if not leaf.candidates:
            yield Entry(name, tag="no matching column", color="error", children=list_all_columns)
        for candidate in leaf.candidates:
            prompt = "choose one" if leaf.candidates[1:] else "check to confirm"
            prompt = "keep as a constant" if candidate.column is None else prompt
            origin = f"from {describe_origin(candidate)}" if candidate.column else describe_origin(candidate)
            detail = f"{origin} as {candidate.type}" if candidate.type else origin
            tag, color = ("", "text") if leaf.is_certain else (prompt, "warning")
            children = list_all_columns if candidate is leaf.candidates[-1] else None
            yield Entry(
                name, detail, tag, color, tooltip=detail, checked=False, key=(leaf, candidate), children=children
            )

    def _make_column_entry(self, leaf: TargetField, column: str) -> Entry:
        return Entry(column, checked=False, key=(leaf, self._value_index.make_entry(column, leaf.value)))

    def _apply_check_state(self, item: Any) -> None:
        leaf, candidate = item.entry.key
        if item.is_checked:
            self.choices[leaf] = candidate
        else:
            self.choices.pop(leaf, None)
        self._show_choices()

    def _show_choices(self) -> None:
        chosen = set(self.choices.items())
        self.matches.sync_check_states(lambda entry: entry.key in chosen)
        self.map_button.setEnabled(any(leaf not in self.target.envelope_fields for leaf in self.choices))
        self.map_button.setText(
            f"Map {format_count(len(chosen), 'field' if self.has_example else 'column')}" if chosen else "Map"
        )

    def _read_schema(self) -> None:
        if not (
            file := dialogs.ask_open_path(self, "Open the target's schema", self._directory, dialogs.SCHEMA_FILTER)
        ):
            return
        try:
            if (pointer := dialogs.choose_schema_pointer(self, file, list_schema_choices(file))) is not None:
                names = get_schema_field_names(load_schema(file.name + pointer, file.parent))
                self.header.setPlainText(", ".join('"' + name.replace('"', '""') + '"' for name in names))
        except SplitwrightError as error:
            dialogs.show_error(self, "The schema cannot be opened", error)
