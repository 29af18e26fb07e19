"""The source pane: the structure of the sample and the schema as a tree, and the sample's text."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QStackedWidget

from splitwright.core.data.paths import ALL_ENTRIES, KeyPath, Segment
from splitwright.core.editor.editing import format_size
from splitwright.core.editor.editing.splits import find_split_index
from splitwright.core.editor.rules.reshaping import get_matched_paths
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import get_canonical_keys, search_tree
from splitwright.core.engine.report import Cause
from splitwright.core.errors import InputError
from splitwright.core.naming import format_count
from splitwright.core.steps import SplitStep, Unpack
from splitwright.gui.background.workers import Worker
from splitwright.gui.dialogs import describe_error
from splitwright.gui.dialogs.files import FileActions
from splitwright.gui.model.sample_tasks import MAX_EDITABLE_BYTES, get_sample_text
from splitwright.gui.model.session import Session
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.source.node_menu import NodeMenu
from splitwright.gui.source.origin import OriginView
from splitwright.gui.source.tree_entries import list_children, make_source_entry
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import attach_menu, make_button, make_tab_bar
from splitwright.gui.widgets.entries import Entry, EntryTree, LazyEntries
from splitwright.gui.widgets.inputs import make_search_box
from splitwright.gui.widgets.labels import ElidedLabel, Label
from splitwright.gui.widgets.layouts import STRETCH, make_footer, make_frame, make_hbox, make_vbox
from splitwright.gui.widgets.node_entries import (
    get_entry_keys,
    get_entry_node,
    is_ancestor_entry,
)
from splitwright.gui.widgets.notes import Note, NoteList

if TYPE_CHECKING:
    from splitwright.gui.widgets.code import CodeBox

TREE, TEXT, BLANK = range(3)
_MAX_SEARCH_RESULTS = 100
_REMOVE_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
"""The key that a Mac labels Delete is Backspace."""


class SourcePane(QFrame):
    picked = Signal(object)

    def __init__(self, session: Session, files: FileActions) -> None:
        super().__init__()
        self.setObjectName("source")
        self._loaded: object = None
        self._session = session
        self._document = session.document
        self._listed_tree: Node | None = None
        self._selected_keys: list[tuple[Segment, ...]] = []
        self._text_source: object = None
        self._is_setting_text = False
        self.name, self.details = ElidedLabel(role="title"), ElidedLabel(role="hint")
        self.name.elide_mode = Qt.TextElideMode.ElideMiddle
        self.notes = NoteList((10, 8, 10, 10))
        self.tabs = make_tab_bar("Source", "Tree", "Text")
        self.tree = EntryTree("Structure")
        self.search = make_search_box("Search the fields")
        self.menu = NodeMenu(session, self)
        self._search_worker = Worker(self)
        self.read_only_hint = Label(
            f"Read-only excerpt. Only samples up to {format_size(MAX_EDITABLE_BYTES)} can be edited.", "hint", wrap=True
        )
        self.origin = OriginView(session)
        self.open_button = make_button("Open sample…", files.open_sample, "flat")
        self.schema_button = make_button("Schema", role="flat menu")
        self._placeholder = Label(role="muted", wrap=True)
        self._views = QStackedWidget()
        self._text_layout = make_vbox(self.read_only_hint, gap=0)
        self._make_schema_menu(files)
        self._build_layout()
        self.tabs.currentChanged.connect(lambda: self.show_view_state(session.view_state))
        self.tree.itemClicked.connect(self._pick)
        self.tree.itemActivated.connect(self._pick)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._open_menu)
        self.tree.installEventFilter(self)
        self.search.installEventFilter(self)
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._refresh_tree)
        self.search.returnPressed.connect(self._pick_search_result)
        self._search_worker.done.connect(self._show_search_results)
        self.menu.edit_failed.connect(lambda problem: self.notes.show_notes([Note("problem", problem)]))
        session.changed.connect(self.show_view_state)
        self._document.reopened.connect(self.search.clear)

    @cached_property
    def text(self) -> "CodeBox":
        """It is created on first use, to shorten start-up."""
        from splitwright.gui.widgets.code import CodeBox

        text = CodeBox("Sample text", editable=True)
        text.setPlaceholderText("Paste or type JSON, XML or CSV here.")
        text.textChanged.connect(self._edit_text)
        self._text_layout.addWidget(text)
        self.setTabOrder(self.tree, text)
        return text

    def _make_schema_menu(self, files: FileActions) -> None:
        menu = QMenu(self)
        menu.addAction("Open schema or OpenAPI file…", lambda: files.open_schema())
        self.validate_action = menu.addAction("Skip records that fail the schema")
        self.validate_action.setCheckable(True)
        self.validate_action.triggered.connect(self._set_validate)
        menu.addSeparator()
        self.remove_schema_action = menu.addAction("Remove schema", lambda: self._document.use_schema(None))
        self.remove_sample_action = menu.addAction("Remove sample", lambda: self._document.use_sample())
        attach_menu(self.schema_button, menu)

    def _build_layout(self) -> None:
        self.details.setMinimumHeight(self.fontMetrics().height() + 4)  # Aligns with the preview's heading.
        self.read_only_hint.setContentsMargins(14, 8, 14, 0)
        self._placeholder.setMargin(16)
        self._placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        search_layout = make_vbox(self.search, margins=(6, 2, 10, 0))
        self._views.addWidget(make_frame(make_vbox(search_layout, self.tree, gap=6, margins=(4, 6, 0, 0))))
        self._views.addWidget(make_frame(self._text_layout))
        self._views.addWidget(self._placeholder)
        self.open_button.setIcon(theme.get_icon("folder"))
        self.open_button.setIconSize(QSize(20, 16))
        heading = make_vbox(self.name, self.details, gap=1, margins=(14, 12, 14, 0))
        bar = make_frame(make_hbox(self.tabs, STRETCH, margins=(14, 2, 10, 0)), "strip")
        footer_bar = make_footer(self.open_button, STRETCH, self.schema_button, margins=(6, 6))
        layout = make_vbox(heading, bar, self._views, self.origin, self.notes, footer_bar, gap=0)
        layout.setStretchFactor(self._views, 4)
        layout.setStretchFactor(self.origin, 5)
        self.setLayout(layout)

    def show_view_state(self, view_state: ViewState) -> None:
        state, loader = view_state.state, self._session.loader
        self.validate_action.setChecked(state.config.validate)
        self.validate_action.setEnabled(state.config.schema is not None)
        self.remove_schema_action.setEnabled(state.config.schema is not None)
        self.remove_sample_action.setEnabled(loader.source is not None)
        if loader.loading and view_state.pending:
            return
        self._show_heading(view_state)
        self.notes.show_notes([*self._iter_notes(view_state)])
        if self.tabs.currentIndex() == TEXT:
            self._show_text(view_state)
            self._views.setCurrentIndex(TEXT)
        else:
            self._show_tree(view_state)
            self._placeholder.setText(
                "The sample cannot be read."
                if loader.sample_error
                else "Drop a JSON, XML or CSV file here, or paste one."
            )
            self._views.setCurrentIndex(TREE if view_state.source_tree or loader.loading else BLANK)

    def _show_heading(self, view_state: ViewState) -> None:
        state, loader = view_state.state, self._session.loader
        schema = ""
        if state.config.schema is not None:
            schema = state.config.schema_file.name if state.config.schema_file else "Inline schema"
        if loader.source is None:
            self.name.setText(schema or "No sample")
            self.details.setText("A schema, with no sample" if schema else "Open a sample or a schema")
            return
        self.name.setText(state.sample_name or "Pasted sample")
        details = [format_size(loader.sample.records.size)] if loader.sample else []
        if loader.structure:
            records = loader.structure.record_count
            extent = "one document" if records == 1 else format_count(records, "record")
            details.append(extent if loader.is_tree_complete else f"{extent} so far")
        if self._document.sample_modified and state.sample_name:
            details.append("edited")
        if self.tabs.currentIndex() == TREE:
            details.append(_describe_unpacked_tree(view_state))
        self.details.setText("  ·  ".join(filter(None, [*details, schema])))

    def _iter_notes(self, view_state: ViewState) -> Iterator[Note]:
        loader = self._session.loader
        if error := loader.sample_error:
            line = self._get_error_line(view_state)
            text = describe_error(error)
            text = f"L{text[1:]}" if text.startswith("line ") else text
            shows_line = line and get_sample_text(loader.source or b"", view_state.state.input_options).editable
            if isinstance(error, InputError) and (changes := error.suggested_options):
                yield Note("problem", text, _describe_fix(changes), lambda: self._document.set_input_options(changes))
            else:
                label = f"Go to line {line}" if shows_line else ""
                yield Note("problem", text, label, lambda: self._move_cursor_to_error(line))
        if loader.schema_error:
            yield Note("problem", describe_error(loader.schema_error))
        if error := loader.validation_error:
            yield Note("caution", f"The sample could not be validated against the schema. {describe_error(error)}")
        if problems := loader.schema_problems:
            more = f" ({len(problems) - 1:,} more problems.)" if problems[1:] else ""
            yield Note("caution", f"{problems[0]}{more} The rest of the schema works.")
        if loader.validation_failures and loader.validation_failures.first_rejects:
            total, (first, *_) = loader.validation_failures
            text = f"{format_count(total, 'record')} {'fails' if total == 1 else 'fail'} the schema."
            action_label = "" if view_state.config.validate else "Skip invalid records"
            yield Note(
                "caution",
                f"{text} Record {first.record}: {first.message}",
                action_label,
                lambda: self._set_validate(True),
            )

    def _get_error_line(self, view_state: ViewState) -> int:
        """Return the 1-based line of the syntax error or of the first invalid JSON Lines record, or 0 if none."""
        error = self._session.loader.sample_error
        if isinstance(error, InputError):
            return error.line or 0
        rejects = view_state.snapshots[0].rejects if view_state.snapshots else []
        return next((reject.record for reject in rejects if reject.cause == Cause.NOT_JSON), 0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        key, item = event.key(), self.tree.currentItem()
        is_shifted = event.modifiers() == Qt.KeyboardModifier.ShiftModifier
        if key == Qt.Key.Key_Escape and self.search.text():
            self.search.clear()
        elif watched is self.search and key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.tree.setFocus()
            QApplication.sendEvent(self.tree, event)
        elif watched is self.tree and item and (key == Qt.Key.Key_Menu or (key == Qt.Key.Key_F10 and is_shifted)):
            self._open_menu(self.tree.visualItemRect(item).center())
        elif watched is self.tree and key in _REMOVE_KEYS and (node := _get_item_node(item)):
            self.menu.remove_node(node)
        else:
            return False
        return True

    def _open_menu(self, position: QPoint) -> None:
        if node := _get_item_node(self.tree.itemAt(position)):
            self.menu.populate(node)
            if not self.menu.isEmpty():
                self.menu.popup(self.tree.viewport().mapToGlobal(position))

    def _refresh_tree(self) -> None:
        self._search_worker.cancel()
        self._listed_tree = None
        self._show_tree(self._session.view_state)

    def _pick_search_result(self) -> None:
        if not self._search_worker.busy:
            self._pick(self.tree.currentItem())

    def _show_search_results(self, found: list[Node]) -> None:
        entries = [make_source_entry(node, full_path=True) for node in found]
        self.tree.show_results(entries or [Entry("No field matches.", color="muted")])

    def _show_tree(self, view_state: ViewState) -> None:
        tree = view_state.source_tree
        if offset := _get_index_after_unpack(view_state):
            tree = view_state.get_input_tree(offset) or (self._listed_tree if view_state.pending else None) or tree
        if tree and self.search.text().strip():
            if tree is not self._listed_tree:
                self._listed_tree = tree
                self._search_worker.submit(partial(search_tree, tree, self.search.text(), _MAX_SEARCH_RESULTS))
            return
        keys = _get_selected_keys(view_state, tree)
        wildcard_parents = _find_wildcard_parents(keys)
        if tree is not self._listed_tree or wildcard_parents != _find_wildcard_parents(self._selected_keys):
            expanded_keys = {get_entry_keys(item.entry) for item in self.tree.iter_items() if item.isExpanded()}
            offset = self.tree.verticalScrollBar().value()
            root_nodes = [tree] if tree and (tree.has_parts or not tree.children) else []
            entries = LazyEntries(
                [*root_nodes, *(list_children(tree, wildcard_parents) if tree else ())],
                partial(make_source_entry, wildcard_parents=wildcard_parents),
            )
            self.tree.show_entries(entries, lambda entry: get_entry_keys(entry) in expanded_keys)
            self.tree.verticalScrollBar().setValue(offset)
        elif keys == self._selected_keys:
            return
        self._listed_tree, self._selected_keys = tree, keys
        self.tree.expand_matching(
            lambda entry: any(is_ancestor_entry(entry, (*path_keys, "")) for path_keys in keys or [()])
        )
        self.tree.clearSelection()
        items = {get_entry_keys(item.entry): item for item in self.tree.iter_items()}
        if selected_items := [items[path_keys] for path_keys in keys if path_keys in items]:
            was_in_view = self.tree.viewport().rect().contains(self.tree.visualItemRect(selected_items[-1]).center())
            self.tree.setCurrentItem(selected_items[-1])
            for item in selected_items[:-1]:
                item.setSelected(True)
            if not was_in_view:
                self.tree.scrollToItem(selected_items[-1], EntryTree.ScrollHint.PositionAtCenter)

    def _show_text(self, view_state: ViewState) -> None:
        loader = self._session.loader
        if loader.loading:
            return
        read_again = isinstance(loader.source, Path) and (loader.sample_error or loader.sample) is not self._loaded
        options = view_state.state.input_options
        if (loader.source, options) != self._text_source or read_again:
            self._text_source, self._loaded = (loader.source, options), loader.sample_error or loader.sample
            self.text.set_syntax(options.format)
            valid_sample = None if loader.sample_error else loader.sample
            display_text = valid_sample.display_text if valid_sample else get_sample_text(loader.source or b"", options)
            self._is_setting_text = True
            self.text.show_text(display_text.text)
            self._is_setting_text = False
            self.text.setReadOnly(not display_text.editable)
            self.read_only_hint.setVisible(not display_text.editable)
        line = self._get_error_line(view_state)
        self.text.highlight_lines(range(line - 1, line) if line else range(0), theme.get_theme().error_background)

    def _move_cursor_to_error(self, line: int) -> None:
        self.tabs.setCurrentIndex(TEXT)
        error = self._session.loader.sample_error
        self.text.move_cursor_to(line - 1, (error.column or 1) - 1 if isinstance(error, InputError) else 0)

    def _edit_text(self) -> None:
        if not self._is_setting_text:
            text = self.text.document().toRawText().replace("\u2029", "\n")  # toPlainText() changes no-break spaces.
            self._text_source = text.encode(errors="replace")
            self._document.edit_sample(text)

    def _set_validate(self, enabled: bool) -> None:
        self._document.edit(self._document.config.replace(validate=enabled))

    def _pick(self, item: Any) -> None:
        if node := _get_item_node(item):
            self.picked.emit(node)


def _describe_fix(changes: dict[str, object]) -> str:
    (value,) = changes.values()
    return f"Skip {format_count(value, 'line')}" if isinstance(value, int) else f"Read as {str(value).upper()}"


def _get_item_node(item: Any) -> Node | None:
    return get_entry_node(item.entry) if item else None


def _find_wildcard_parents(paths: list[tuple[Segment, ...]]) -> set[tuple[Segment, ...]]:
    """Return the paths of the objects whose keys `paths` treat as data."""
    return {keys[:index] for keys in paths for index, key in enumerate(keys) if key == ALL_ENTRIES}


def _get_index_after_unpack(view_state: ViewState) -> int:
    """Return the index after the last unpack step that precedes both the selected step and the split, or 0."""
    earlier = view_state.config.steps[: min(view_state.step_index, find_split_index(view_state.config))]
    return max((step_number for step_number, step in enumerate(earlier, 1) if isinstance(step, Unpack)), default=0)


def _describe_unpacked_tree(view_state: ViewState) -> str:
    """Return the heading's note on an unpacked tree, which may be inferred from only the first records."""
    snapshot = view_state.get_snapshot(_get_index_after_unpack(view_state) - 1)
    if snapshot is None:
        return ""
    return "unpacked" if snapshot.is_tree_complete else "first records unpacked"


def _get_selected_keys(view_state: ViewState, tree: Node | None) -> list[tuple[Segment, ...]]:
    """Return the paths to select in the tree.

    Steps after the first split are ignored, as they do not read the source.
    """
    paths: tuple[KeyPath, ...] = ()
    for step in view_state.config.steps[: view_state.step_index + 1]:
        if isinstance(step, SplitStep) or (step.preserves_structure and step.key_path):
            paths = step.key_paths
        elif step is view_state.step:
            paths = get_matched_paths(step) or paths
        if isinstance(step, SplitStep):
            break
    return [get_canonical_keys(tree, path) for path in paths]
