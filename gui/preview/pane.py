"""The preview pane: the pipeline, the run summary, the tabs of the selected step's output, and the panel."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QStackedWidget

from splitwright.core.editor import editing
from splitwright.core.editor.rules import is_tabular
from splitwright.core.naming import format_count, truncate_text
from splitwright.core.steps import Map, SplitStep, Tables
from splitwright.gui.background.workers import Worker
from splitwright.gui.dialogs import describe_error
from splitwright.gui.model.session import Session
from splitwright.gui.model.snapshots import MAX_PAYLOAD_BYTES, Snapshot
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.pipeline.bar import PipelineBar
from splitwright.gui.preview.output_table import OutputTable, get_selected_text
from splitwright.gui.preview.output_tabs import OutputTabs
from splitwright.gui.preview.panel import Panel
from splitwright.gui.preview.payloads import PayloadList
from splitwright.gui.widgets.buttons import make_button, make_icon_button, make_tab_bar
from splitwright.gui.widgets.labels import ElidedLabel, Label
from splitwright.gui.widgets.layouts import (
    STRETCH,
    apply_pending_layouts,
    make_frame,
    make_hbox,
    make_vbox,
    suspend_layout,
)
from splitwright.gui.widgets.tab_order import set_tab_order_from_layout

if TYPE_CHECKING:
    from splitwright.gui.preview.columns_tab import ColumnsTab
    from splitwright.gui.preview.context_menu import TableContextMenu
    from splitwright.gui.preview.field_list import FieldList
    from splitwright.gui.preview.find_bar import FindBar
    from splitwright.gui.preview.paging import Page
    from splitwright.gui.preview.skipped import SkippedView

TABLE, PAYLOADS, COLUMNS, SKIPPED = range(4)
_MIN_WIDTH_FOR_COUNT = 420
"""In a narrower pane, the tabs fit only without the column count."""
_MIN_WIDTH_FOR_RANGES = 560
_MIN_WIDE_ROW_COLUMNS = 20
"""A single row with this many columns is easier to read as a list of columns with their examples."""
_MAX_DETAILS_LENGTH, _DETAILS_STRETCH = 200, 1000


class PreviewPane(QFrame):
    output_selected = Signal(object)
    """Carries (snapshot, output index), or None when the selection is cleared."""
    status_message = Signal(str)
    step_edited = Signal()
    """A context menu action added or edited the selected step."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("preview")
        self._session = session
        self.snapshot: Snapshot | None = None
        self._was_tabular: bool | None = None
        self._was_empty_map = self._showed_tables = False
        self._tab_before_tables: int | None = None
        self.pipeline = PipelineBar(session)
        self.run_line = Label(role="title", wrap=True)
        self.details = Label(role="hint", wrap=True)
        self.badge = Label(role="badge")
        self.tabs = make_tab_bar("Preview", "Table", "JSON", "Columns", "Skipped")
        self.output_tabs = OutputTabs(session.document)
        self.table, self.payloads = OutputTable(), PayloadList()
        self.placeholder = Label(role="muted", wrap=True)
        self.row_range_label = ElidedLabel(role="hint")
        self.column_range_label = Label(role="hint")
        self.save_button = make_button("Save output…", role="small")
        self.fields_button = make_icon_button("fields", "Show one row as a list of fields", self._show_outputs)
        self.fields_button.setCheckable(True)
        self.find_button = make_icon_button("search", "Find a column or a value", self.open_find)
        self._page_worker = Worker(self)
        self._extended_snapshot: tuple[Snapshot, Snapshot] | None = None
        """A snapshot, and its copy with the pages loaded by scrolling."""
        self._find_bar_layout = make_vbox()
        self._range_labels = make_frame(
            make_hbox(self.row_range_label, self.column_range_label, gap=12, margins=(12, 0, 6, 0))
        )
        self.panel = Panel(session)
        self._views = QStackedWidget()
        self._build_layout()
        self.tabs.currentChanged.connect(self._show_outputs)
        self.output_tabs.changed.connect(self._show_named_output)
        self.panel.copy_requested.connect(self.copy_config)
        self.table.row_selected.connect(self._select_row)
        self.table.view_moved.connect(self._show_columns_in_view)
        self.table.end_reached.connect(self._request_next_page)
        self.table.header.menu_requested.connect(
            lambda column, global_position: self.context_menu.open_for_header(column, global_position)
        )
        self.table.menu_requested.connect(self._open_cell_menu)
        self._page_worker.done.connect(self._append_page)
        self._page_worker.failed.connect(lambda error: self.status_message.emit(describe_error(error)))
        self.payloads.row_selected.connect(self._select_payload)
        session.changed.connect(self.show_view_state)

    @property
    def shown_snapshot(self) -> Snapshot | None:
        """The snapshot of the selected named output, or the whole snapshot if outputs have no names."""
        name = self.output_tabs.name
        return self.snapshot.get_named_snapshot(name) if self.snapshot and name is not None else self.snapshot

    # These widgets are created on first use, to shorten start-up.

    @cached_property
    def columns_tab(self) -> "ColumnsTab":
        from splitwright.gui.preview.columns_tab import ColumnsTab

        columns_tab = ColumnsTab(self._session)
        columns_tab.status_message.connect(self.status_message)
        columns_tab.step_edited.connect(self.step_edited)
        self._views.addWidget(columns_tab)
        set_tab_order_from_layout(self)
        return columns_tab

    @cached_property
    def skipped(self) -> "SkippedView":
        from splitwright.gui.preview.skipped import SkippedView

        skipped = SkippedView()
        self._views.addWidget(skipped)
        set_tab_order_from_layout(self)
        return skipped

    @cached_property
    def context_menu(self) -> "TableContextMenu":
        from splitwright.gui.preview.context_menu import TableContextMenu

        menu = TableContextMenu(self, self._session, self.table, self.output_tabs)
        menu.edited.connect(self.step_edited)
        menu.edit_failed.connect(self.status_message)
        menu.copy_requested.connect(self.copy)
        return menu

    @cached_property
    def field_list(self) -> "FieldList":
        from splitwright.gui.preview.field_list import FieldList

        field_list = FieldList(self.table)
        field_list.menu_requested.connect(self.context_menu.open_for_cell)
        self._views.addWidget(field_list)
        set_tab_order_from_layout(self)
        return field_list

    @cached_property
    def find_bar(self) -> "FindBar":
        from splitwright.gui.preview.find_bar import FindBar

        find_bar = FindBar(self._session, self.table, self.output_tabs)
        find_bar.found.connect(self._select_cell)
        find_bar.closed.connect(self._focus_current_view)
        self._find_bar_layout.addWidget(find_bar)
        set_tab_order_from_layout(self)
        return find_bar

    def open_find(self) -> None:
        if self.tabs.currentIndex() == COLUMNS and self.columns_tab.isVisible():
            self.columns_tab.search.setFocus()
            self.columns_tab.search.selectAll()
            return
        self.tabs.setCurrentIndex(TABLE)
        if self._has_table:
            self.find_bar.open()

    def _focus_current_view(self) -> None:
        # The field list has no focus proxy, because Qt would treat it as a second tab stop for its grid.
        shows_fields = self._has_table and self.fields_button.isChecked()
        (self.field_list.grid if shows_fields else self._views.currentWidget() or self).setFocus()

    def _open_cell_menu(self, row: int, column: int, global_position: QPoint) -> None:
        self.context_menu.open_for_cell(row, column, self.table.get_selected_columns(column), global_position)

    def _select_cell(self, row: int, column: int) -> None:
        self.table.select_cell(row, column)
        if self.fields_button.isChecked():
            self.field_list.show_row()
            self.field_list.grid.select_cell(column, 1)

    @property
    def _has_table(self) -> bool:
        return self.tabs.currentIndex() == TABLE and self._views.currentWidget() is not self.placeholder

    def _build_layout(self) -> None:
        for view in (self.table, self.payloads, self.placeholder):
            self._views.addWidget(view)
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.placeholder.setContentsMargins(48, 0, 48, 48)
        self.setMinimumWidth(348)
        # Reserve the height of the button and the badge, so that showing them does not shift the layout.
        self.details.setMinimumHeight(self.fontMetrics().height() + 10)
        details = make_hbox(self.details, STRETCH, self.badge, self.save_button)
        details.setStretch(0, _DETAILS_STRETCH)
        details.setAlignment(self.badge, Qt.AlignmentFlag.AlignVCenter)
        heading = make_vbox(self.run_line, details, gap=2, margins=(16, 8, 16, 0))
        tools = (self._range_labels, self.fields_button, self.find_button)
        bar = make_frame(make_hbox(self.tabs, STRETCH, *tools, gap=0, margins=(16, 2, 10, 0)), "strip")
        parts = (self.pipeline, heading, bar, self.output_tabs, self._find_bar_layout, self._views, self.panel)
        self._layout = make_vbox(*parts, gap=0)
        self._layout.setStretchFactor(self._views, 1)
        self.setLayout(self._layout)

    def show_view_state(self, view_state: ViewState) -> None:
        with suspend_layout(self._layout):
            self.pipeline.show_view_state(view_state)
            if not view_state.pending:
                self._show_result(view_state)
            apply_pending_layouts()  # Each nested layout would otherwise run the pane's layout again.

    def _show_result(self, view_state: ViewState) -> None:
        snapshot = view_state.shown_snapshot
        self._show_status(view_state)
        if snapshot is not self.snapshot or snapshot is None:
            self.snapshot = snapshot
            self.output_tabs.show_snapshot(snapshot)
            self.output_selected.emit(None)
            skipped = snapshot.report.skipped if snapshot else 0
            self._set_tab_text(SKIPPED, f"Skipped ({skipped:,})" if skipped else "Skipped")
            tab = self.tabs.currentIndex()
            self._select_default_tab(view_state)
            if tab == self.tabs.currentIndex():  # A change of tab has shown the outputs already.
                self._show_outputs()

    def show_skipped(self) -> None:
        self.tabs.setCurrentIndex(SKIPPED)

    def copy_selection(self) -> None:
        """Copy the selected cells or payloads; with none selected, the first payload."""
        view = self._views.currentWidget()
        if self.tabs.currentIndex() == SKIPPED and view is self.skipped:
            self.copy(get_selected_text(self.skipped.grid), "Copied")
        elif view is self.table and self.table.selectionModel().hasSelection():
            self.copy(get_selected_text(self.table), "Cells copied")
        elif self._has_table and view is not self.table and self.field_list.grid.selectionModel().hasSelection():
            self.copy(get_selected_text(self.field_list.grid), "Cells copied")
        elif (snapshot := self.shown_snapshot) and snapshot.payloads:
            chosen = [snapshot.payloads[row].data for row in self.payloads.get_selected_rows() or [0]]
            texts = [data.decode() for data in chosen if data]
            if len(texts) == len(chosen):
                self.copy("\n".join(texts), f"{format_count(len(texts), snapshot.noun)} copied")
            else:
                self.status_message.emit(
                    f"Cannot copy an output over {editing.format_size(MAX_PAYLOAD_BYTES)}. Use Run on files."
                )

    def copy_config(self) -> None:
        self._session.document.commit_requested.emit()
        self.copy(self.panel.get_config_json(), "Config copied")

    def copy(self, text: str, message: str) -> None:
        QApplication.clipboard().setText(text)
        self.status_message.emit(message)

    def _select_payload(self, position: int) -> None:
        self.output_selected.emit((self.shown_snapshot, position))

    def _select_row(self, row: int) -> None:
        self.output_selected.emit((self.table.snapshot, self.table.rows[row].output_index))

    def _request_next_page(self) -> None:
        from splitwright.gui.preview.paging import load_page

        records, snapshot = self._session.loader.records, self.table.snapshot
        if records and snapshot and snapshot.outputs_in_table < snapshot.report.outputs and not self._page_worker.busy:
            config = self._session.document.config.replace(steps=snapshot.steps)
            start = snapshot.outputs_in_table
            skipped_rows = sum(row.output_index == start for row in snapshot.rows)
            task = partial(
                load_page,
                config,
                records.source if snapshot.is_complete else records.data,
                self.output_tabs.name,
                start,
                skipped_rows,
            )
            self._page_worker.submit(task, in_subprocess=records.needs_subprocess or not records.complete)

    def _append_page(self, page: "Page") -> None:
        if (snapshot := self.shown_snapshot) and self.table.snapshot and page.rows:
            self._extended_snapshot = (snapshot, page.append_to(self.table.snapshot))
            self._show_outputs()

    def _show_named_output(self) -> None:
        self.output_selected.emit(None)
        self.table.clearSelection()
        self._show_outputs()

    def _select_default_tab(self, view_state: ViewState) -> None:
        """Switch to Table or JSON when the output becomes or stops being tabular. Otherwise keep the user's tab."""
        self._select_tab_for_tables(view_state)
        step = view_state.step
        is_empty_map = not view_state.shows_source and isinstance(step, Map) and not (step.fields or step.exclude)
        if is_empty_map and not self._was_empty_map:  # A new Map step is edited there.
            self.tabs.setCurrentIndex(COLUMNS)
        self._was_empty_map = is_empty_map
        tabular = is_tabular(view_state.config.steps[: view_state.shown_index + 1])
        if tabular != self._was_tabular:
            self._was_tabular = tabular
            if self.tabs.currentIndex() in (TABLE, PAYLOADS):
                self.tabs.setCurrentIndex(TABLE if tabular else PAYLOADS)

    def _select_tab_for_tables(self, view_state: ViewState) -> None:
        """Open Columns for a Tables step whose main table is one wide row, and restore the tab for any other step."""
        snapshot = self.snapshot
        shows_tables = not view_state.shows_source and isinstance(view_state.step, Tables)
        if shows_tables and not self._showed_tables and self.tabs.currentIndex() in (TABLE, PAYLOADS):
            main_table = next(iter(snapshot.named.values()), None) if snapshot and snapshot.is_complete else None
            if main_table and main_table.report.outputs == 1 and len(main_table.columns) >= _MIN_WIDE_ROW_COLUMNS:
                self._tab_before_tables = self.tabs.currentIndex()
                self.tabs.setCurrentIndex(COLUMNS)
        elif not shows_tables and self._tab_before_tables is not None:
            tab, self._tab_before_tables = self._tab_before_tables, None
            if self.tabs.currentIndex() == COLUMNS:
                self.tabs.setCurrentIndex(tab)
        self._showed_tables = shows_tables and snapshot is not None

    def _show_status(self, view_state: ViewState) -> None:
        session, snapshot = self._session, view_state.shown_snapshot
        # The button saves the last step's output, so it must not appear to save that of another step.
        is_last_step = view_state.shown_index == len(view_state.config.steps) - 1
        self.save_button.setVisible(bool(is_last_step and snapshot and session.loader.sample))
        if snapshot is None:
            self.run_line.setText("Working…" if session.previewing else "Nothing to preview yet")
            self.details.setText("")
            self.badge.hide()
            self._fit_details()
            return
        size = f"{editing.format_size(snapshot.output_bytes)} {'in total' if snapshot.is_complete else 'so far'}"
        details = [size if snapshot.report.outputs else "", *snapshot.report.notes]
        headline, is_complete = snapshot.report.headline, snapshot.is_complete
        if view_state.shows_source:
            record_count, is_complete = view_state.record_count or (snapshot.report.outputs, is_complete)
            headline = f"Read {format_count(record_count, 'document' if record_count == 1 else 'record')}"
            details = details if snapshot.is_complete else ["The preview has only the start of the sample."]
        self.run_line.setText(headline + ("" if is_complete else " so far"))
        self.details.setText(truncate_text("  ·  ".join(filter(None, details)), _MAX_DETAILS_LENGTH))
        self.badge.set_text_or_hide(self._get_badge_text(is_complete=is_complete))
        self._fit_details()

    def _fit_details(self) -> None:
        """A narrow pane has no room for the details beside the badge."""
        self.details.setVisible(self.badge.isHidden() or self.width() >= _MIN_WIDTH_FOR_RANGES)

    def _get_badge_text(self, *, is_complete: bool) -> str:
        loader = self._session.loader
        if loader.sample_error:
            return "Last valid sample"
        if loader.sample is None:
            return "Generated record"
        if is_complete:
            return ""
        part = "Start of the document" if loader.sample.records.is_truncated_document else "First records"
        return part if self._session.error else f"{part} · counting…"

    def _show_outputs(self) -> None:
        self._page_worker.cancel()
        with QSignalBlocker(self.table):  # The table emits `view_moved` for each intermediate layout.
            self._show_view()
        self._show_columns_in_view()
        for tool in (self.fields_button, self.find_button):
            tool.setVisible(self._has_table)
        if not self._find_bar_layout.isEmpty():
            if self._has_table:
                self.find_bar.search()
            else:
                self.find_bar.hide()

    def _show_view(self) -> None:
        snapshot, tab = self.shown_snapshot, self.tabs.currentIndex()
        if self._extended_snapshot and self._extended_snapshot[0] is not snapshot:
            self._extended_snapshot = None
        self.output_tabs.setVisible(bool(self.output_tabs.counts) and tab != SKIPPED)
        shows_skipped = tab == SKIPPED or bool(self.snapshot and self.snapshot.report.skipped)
        if shows_skipped != self.tabs.isTabVisible(SKIPPED):
            self.tabs.setTabVisible(SKIPPED, shows_skipped)
        self._show_column_count()
        if snapshot and tab == COLUMNS and not self._session.view_state.shows_source:
            self.row_range_label.setText("")
            self._views.setCurrentWidget(self.columns_tab)
            self.columns_tab.show_output(self.output_tabs.name)
            return
        if snapshot is None or not (snapshot.columns, snapshot.payloads, (), snapshot.rejects)[tab]:
            self.placeholder.setText(self._get_placeholder_text(snapshot, tab))
            self.row_range_label.setText("")
            self._views.setCurrentWidget(self.placeholder)
            return
        as_fields = tab == TABLE and self.fields_button.isChecked()
        if tab == TABLE:
            self._views.setCurrentWidget(self.field_list if as_fields else self.table)
            snapshot = self._extended_snapshot[1] if self._extended_snapshot else snapshot
            self.table.show_snapshot(snapshot)
            if as_fields:
                self.field_list.show_row()
            shown_count, total, noun = snapshot.outputs_in_table, snapshot.report.outputs, snapshot.noun
        elif tab == PAYLOADS:
            self._views.setCurrentWidget(self.payloads)
            self.payloads.show_payloads(snapshot.payloads, snapshot.noun)
            shown_count, total, noun = len(snapshot.payloads), snapshot.report.outputs, snapshot.noun
        else:
            self._views.setCurrentWidget(self.skipped)
            self.skipped.show_rejects(snapshot.rejects)
            shown_count, total, noun = len(snapshot.rejects), snapshot.report.skipped, "skipped record"
        range_text = f"First {format_count(shown_count, noun)}" if shown_count else f"The start of the first {noun}"
        self.row_range_label.setText(range_text if shown_count < total else "")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._range_labels.setVisible(self.width() >= _MIN_WIDTH_FOR_RANGES)
        self._fit_details()
        self._show_column_count()

    def _show_column_count(self) -> None:
        snapshot = self.shown_snapshot
        count = len(snapshot.columns) if snapshot and self.width() >= _MIN_WIDTH_FOR_COUNT else 0
        self._set_tab_text(COLUMNS, f"Columns ({count:,})" if count else "Columns")

    def _set_tab_text(self, tab: int, text: str) -> None:
        if text != self.tabs.tabText(tab):  # Qt would lay out and repaint the tabs even for the same text.
            self.tabs.setTabText(tab, text)

    def _show_columns_in_view(self) -> None:
        visible_columns, total = self.table.header.get_visible_columns(), len(self.table.headers)
        text = ""
        if len(visible_columns) == 1 < total:
            text = f"Column {visible_columns[0] + 1:,} of {total:,}"
        elif 1 < len(visible_columns) < total:
            text = f"Columns {visible_columns[0] + 1:,}\N{EN DASH}{visible_columns[-1] + 1:,} of {total:,}"
        self.column_range_label.setText(text if self._views.currentWidget() is self.table else "")

    def _get_placeholder_text(self, snapshot: Snapshot | None, tab: int) -> str:
        if snapshot is None and self._session.loader.sample_error:
            return "The sample cannot be read. See the error in the left pane."
        if snapshot is None:
            waiting = self._session.previewing or self._session.error
            return "" if waiting else "Open, drop or paste a sample, or open a schema, to preview the output."
        if tab == COLUMNS:
            return "Select a step to choose, rename and convert its columns."
        if tab == SKIPPED:
            return "Nothing was skipped." if snapshot.is_complete else "Nothing was skipped so far."
        if snapshot.payloads:
            return "The output has no columns. See the JSON tab."
        if self.snapshot and self.snapshot.report.outputs:
            return "Too large to show. Use Run on files." if snapshot.report.outputs else "This table has no rows."
        step = snapshot.steps[-1]
        if snapshot.report.skipped and not (isinstance(step, SplitStep) and not step.key_path):
            return "There is no output. The Skipped tab lists the causes."
        return "There is no output. Pick a list in the tree or in the drawer."
