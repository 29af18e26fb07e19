"""The main window: a header bar above the source pane, the preview and the drawer."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QEventLoop, QSettings, QSize, QStandardPaths, Qt, QTimer, QUrl, qVersion
from PySide6.QtGui import QCloseEvent, QDesktopServices, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSizePolicy, QSplitter, QWidget

from splitwright.core.config import ConfigTest
from splitwright.core.editor import editing
from splitwright.gui import dialogs
from splitwright.gui.background.workers import Worker
from splitwright.gui.dialogs.files import FileActions
from splitwright.gui.log_file import LogFile
from splitwright.gui.menus import MenuBar
from splitwright.gui.model.config_tests import ConfigTestRunner
from splitwright.gui.model.document import Document
from splitwright.gui.model.examples import load_example
from splitwright.gui.model.recovery import RecoveryStore
from splitwright.gui.model.session import Session
from splitwright.gui.preview.pane import PreviewPane
from splitwright.gui.preview.panel import CONFIG
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import attach_menu, make_button, make_icon_button
from splitwright.gui.widgets.labels import ElidedLabel, Label, Toast
from splitwright.gui.widgets.layouts import STRETCH, make_frame, make_hbox
from splitwright.gui.widgets.repaint import RepaintScheduler
from splitwright.gui.widgets.tab_order import set_tab_order_from_layout

_logger = logging.getLogger(__name__)

_TOAST_OFFSET = 60
"""From the top of the panel, which leaves the footer of the Columns tab uncovered."""
_STARTUP_TIMEOUT_MS = 100
_DEFAULT_SIZE = QSize(1400, 860)
_FRAME_SIZE = QSize(0, 32)
_MIN_SOURCE_WIDTH, _MIN_DRAWER_WIDTH = 258, 352
"""With the preview's minimum width, the three panes fit half of a 1920-pixel screen."""


class Window(QMainWindow):
    def __init__(self, data_directory: Path | None = None) -> None:
        """`data_directory` holds the settings, recovery files and log.

        It defaults to the application data directory.
        """
        theme.set_default_font()
        super().__init__()
        data_directory = data_directory or Path(
            QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
        )
        self.log_file = LogFile(data_directory / "splitwright.log")
        _logger.info("Started on %s with Python %s and Qt %s", sys.platform, sys.version.split()[0], qVersion())
        self._settings = QSettings(str(data_directory / "settings.ini"), QSettings.Format.IniFormat, self)
        self.document = Document(self)
        self.session = Session(self.document)
        self.test_runner = ConfigTestRunner(self.document, self)
        self.files = FileActions(self, self.document, self._settings)
        self.recovery = RecoveryStore(self.document, data_directory / "drafts")
        self.preview = PreviewPane(self.session)
        self.menus = MenuBar(self)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.toast = Toast(self.preview)
        self.setMenuWidget(self._make_header())
        self._build_layout()
        self.setWindowIcon(theme.get_icon("app"))
        self.setAcceptDrops(True)
        self.document.changed.connect(self._show_document)
        self.test_runner.created.connect(self._add_test)
        self.test_runner.write_failed.connect(lambda error: dialogs.show_error(self, "The test cannot be saved", error))
        self.preview.status_message.connect(self.show_message)
        self.preview.save_button.clicked.connect(lambda: self.run_on_files(sample_only=True))
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_appearance)

    def start(self, file: Path | None = None) -> None:
        """Show the window, and open `file`. Without one, restore a recovery file, or else load an example."""
        if file is None and (recovered_state := self.recovery.recover()):
            self.document.reset(recovered_state, saved=False)
            self.show_message("Unsaved work recovered")
            _logger.info("Recovered unsaved work")
        elif file is None:
            self.document.reset(load_example("rows"))
        else:
            self.document.reset(self.document.state)
        self._apply_appearance()
        # Wait for a small sample's preview, since painting an empty window first would delay it.
        _wait_until(lambda: not self.session.previewing)
        self.show()
        self.preview.setFocus()
        _wait_until(self.windowHandle().isExposed)
        self._add_side_panes()
        self.drawer.schedule_form_preload()
        if file:
            self.files.open(file)

    @property
    def appearance(self) -> str:
        return str(self._settings.value("appearance", "system"))

    def set_appearance(self, appearance: str) -> None:
        self._settings.setValue("appearance", appearance)
        self._apply_appearance()

    def show_message(self, message: str) -> None:
        self.toast.show_message(message, self.preview.panel.y() - _TOAST_OFFSET)

    def describe_config(self) -> None:
        from splitwright.gui.dialogs.description import edit_name_and_description

        edit_name_and_description(self, self.document)

    def save_as_test(self) -> None:
        """A test's paths are relative to the config, so that is saved first."""
        if self.files.save():
            self.test_runner.create_test()

    def export(self, target: str) -> None:
        from splitwright.gui.dialogs.export import show_export

        self.document.commit_requested.emit()
        show_export(self, editing.make_names_explicit(self.document.config), target, self.document.state.sample_source)

    def run_on_files(self, *, sample_only: bool = False) -> None:
        from splitwright.gui.dialogs.run import RunDialog

        self.document.commit_requested.emit()
        RunDialog(self, self.document, self.files.default_directory, sample_only=sample_only).run()

    def show_manual(self) -> None:
        from splitwright.gui.dialogs.manual import ManualDialog

        manual = self.findChild(ManualDialog) or ManualDialog(self)
        manual.show()
        manual.activateWindow()

    def open_log_file(self) -> None:
        path = self.log_file.path
        if not path.is_file():
            dialogs.ask_question(
                self, "There is no log file", f"{path} cannot be written. Check its permissions.", ["OK"]
            )
        elif not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            dialogs.ask_question(
                self, "No program is set up to open the log file", f"Open {path} in a text editor.", ["OK"]
            )

    def focus_next_pane(self) -> None:
        preview = self.preview
        stops: list[tuple[QWidget, Callable[[], None]]] = [
            (self.source, self.source.tabs.setFocus),
            (preview.pipeline, preview.pipeline.selected_chip.setFocus),
            (preview, preview.tabs.setFocus),
            (preview.panel, preview.panel.tabs.setFocus),
            (self.drawer, self.drawer.focus_first_control),
        ]
        focus_by_pane = {pane: focus for pane, focus in stops if pane.isVisible()}
        panes = [*focus_by_pane]
        widget: QWidget | None = self.focusWidget()
        while widget is not None and widget not in panes:
            widget = widget.parentWidget()
        focus_by_pane[panes[(panes.index(widget) + 1) % len(panes) if widget else 0]]()

    def changeEvent(self, event: QEvent) -> None:
        """Reload modified files on activation. With a file watcher, a growing log would be reloaded continuously."""
        super().changeEvent(event)
        is_activated = event.type() == QEvent.Type.ActivationChange and self.isActiveWindow()
        if is_activated and (file_names := self.session.loader.reload_modified_files()):
            self.show_message(f"Reloaded {' and '.join(file_names)}")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasText())

    def dropEvent(self, event: QDropEvent) -> None:
        # Defer opening, because a modal prompt would block the application that started the drag.
        files = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        for file in files:
            QTimer.singleShot(0, self, lambda file=file: self.files.open(file))
        if not event.mimeData().hasUrls():
            self.document.use_sample(text=event.mimeData().text())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.confirm_discard():
            event.ignore()
            return
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.setValue("panes", self._splitter.saveState())
        self._settings.setValue("config_shown", self.preview.panel.selected_tab == CONFIG)
        self._settings.sync()
        self.session.stop()
        self.test_runner.stop()
        for worker in self.findChildren(Worker):
            worker.close()
        self.recovery.close()
        _logger.info("Closed")
        self.log_file.close()

    def _add_test(self, test: ConfigTest) -> None:
        """Add `test` to the config, and save that unless the user has edited it while the test was being written."""
        config, was_modified = self.document.config, self.document.config_modified
        self.document.edit(config.replace(tests=tuple(dict.fromkeys([*config.tests, test]))))
        if was_modified or self.files.save():
            self.show_message(f"Saved the test {test.input}")

    def _add_side_panes(self) -> None:
        """Create the source pane and the drawer.

        They take a quarter of the start-up time, so the preview is painted first.
        """
        from splitwright.gui.drawer.pane import Drawer
        from splitwright.gui.pipeline.step_actions import StepActions
        from splitwright.gui.preview.diagnostics import DiagnosticList
        from splitwright.gui.source.pane import SourcePane

        self.source: SourcePane = SourcePane(self.session, self.files)
        steps, pipeline = StepActions(self.session, self), self.preview.pipeline
        self.drawer: Drawer = Drawer(self.session, steps)
        self.diagnostics: DiagnosticList = DiagnosticList(self.session, self.test_runner)
        self.drawer.setMinimumWidth(_MIN_DRAWER_WIDTH)
        attach_menu(pipeline.add_button, steps.add_menu)
        steps.add_menu.triggered.connect(self.drawer.show)
        pipeline.move_requested.connect(steps.move_step)
        pipeline.menu_requested.connect(steps.step_menu.popup)
        for view in (pipeline, self.preview.panel, self.drawer):
            self.diagnostics.changed.connect(view.show_notes)
        for editor in (steps, self.drawer):
            editor.edit_failed.connect(self.diagnostics.report_edit_error)
        self.diagnostics.rejects_requested.connect(self.preview.show_skipped)
        self.source.setMinimumWidth(_MIN_SOURCE_WIDTH)
        self.preview.output_selected.connect(self.source.origin.show_origin)
        self.source.picked.connect(self.drawer.pick_node)
        self.source.menu.step_edited.connect(self.drawer.show)
        self.preview.step_edited.connect(self.drawer.show)
        self.menus.populate()
        for position, pane in ((0, self.source), (2, self.drawer)):
            if placeholder := self._splitter.replaceWidget(position, pane):
                placeholder.deleteLater()
            pane.show_view_state(self.session.view_state)
        self.session.changed.connect(RepaintScheduler(self).schedule_repaint)  # It must be the last slot.
        steps.show_view_state(self.session.view_state)
        self.diagnostics.refresh()
        # The pipeline bar has no layout, so its buttons are passed explicitly.
        set_tab_order_from_layout(self.source, *pipeline.chips, pipeline.add_button, self.preview, self.drawer)

    def _apply_appearance(self) -> None:
        theme.apply_appearance(self.appearance)

    def _make_header(self) -> QWidget:
        logo = Label()
        logo.setPixmap(theme.get_icon("app").pixmap(22, 22))
        self.menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.title, self.edited_label = ElidedLabel(role="label"), Label("Edited", "hint")
        self.save_sample_button = make_button("Save sample…", self.files.save_sample_and_config, "small")
        self.save_sample_button.setToolTip("The config is saved, but it does not include the sample's data.")
        self._undo_button = make_icon_button("undo", "Undo", self.document.undo)
        self._redo_button = make_icon_button("redo", "Redo", self.document.redo)
        self._undo_button.setIcon(theme.make_dimmable_icon("undo"))
        self._redo_button.setIcon(theme.make_dimmable_icon("redo"))
        export = make_button("Export", role="menu")
        attach_menu(export, self.menus.export_menu)
        middle = (STRETCH, self.title, self.edited_label, self.save_sample_button, STRETCH)
        actions = (
            make_button("Save", self.files.save),
            export,
            make_button("Run on files…", self.run_on_files, "primary"),
        )
        tools = make_hbox(self._undo_button, self._redo_button, gap=0, margins=(0, 0, 4, 0))
        layout = make_hbox(logo, self.menus, *middle, tools, *actions, margins=(14, 8, 14, 8))
        return make_frame(layout, "header")

    def _build_layout(self) -> None:
        source, drawer = (
            make_frame(make_hbox(), "source"),
            make_frame(make_hbox(), "drawer"),
        )  # Placeholders until `_add_side_panes` runs.
        source.setMinimumWidth(_MIN_SOURCE_WIDTH)
        drawer.setMinimumWidth(_MIN_DRAWER_WIDTH)
        for pane in (source, self.preview, drawer):
            self._splitter.addWidget(pane)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([290, 600, 390])
        self.setCentralWidget(self._splitter)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # The header and the panes cover the background.
        available_size = self.screen().availableSize() - _FRAME_SIZE
        self.resize(available_size.boundedTo(_DEFAULT_SIZE))
        for name, restore in (("geometry", self.restoreGeometry), ("panes", self._splitter.restoreState)):
            if isinstance(saved := self._settings.value(name), QByteArray):
                restore(saved)
        if self._settings.value("config_shown", False, bool):
            self.preview.panel.select_tab(CONFIG)

    def _show_document(self) -> None:
        document = self.document
        self.setWindowTitle(f"{document.title.replace('[*]', '[*][*]')}[*] — Splitwright")
        edited = document.modified and not document.only_sample_modified
        self.setWindowModified(edited)
        self.title.setText(document.title)
        self.edited_label.setVisible(edited)
        self.save_sample_button.setVisible(document.only_sample_modified)
        self._undo_button.setEnabled(document.can_undo)
        self._redo_button.setEnabled(document.can_redo)


def _wait_until(is_done: Callable[[], bool]) -> None:
    """Process events other than user input until `is_done()`, for at most _STARTUP_TIMEOUT_MS."""
    timeout_timer = QTimer(singleShot=True, interval=_STARTUP_TIMEOUT_MS)
    timeout_timer.start()
    flags = QEventLoop.ProcessEventsFlag
    while not is_done() and timeout_timer.isActive():
        QApplication.processEvents(flags.WaitForMoreEvents | flags.ExcludeUserInputEvents)
