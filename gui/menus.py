"""The menu bar and its keyboard shortcuts."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar

from splitwright.gui import dialogs
from splitwright.gui.dialogs.files import FileActions
from splitwright.gui.model.document import Document
from splitwright.gui.model.examples import list_recipes
from splitwright.gui.preview.pane import PreviewPane
from splitwright.gui.preview.panel import CONFIG, PROBLEMS
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.text import escape_mnemonics

if TYPE_CHECKING:
    from splitwright.gui.drawer.pane import Drawer  # At run time, it is imported after the first paint.

Key = QKeySequence.StandardKey


class MenuTarget(Protocol):
    """The parts and commands of the window that the menus use."""

    document: Document
    files: FileActions
    preview: PreviewPane
    drawer: "Drawer"

    @property
    def appearance(self) -> str: ...
    def set_appearance(self, appearance: str) -> None: ...
    def describe_config(self) -> None: ...
    def save_as_test(self) -> None: ...
    def export(self, target: str) -> None: ...
    def run_on_files(self, *, sample_only: bool = False) -> None: ...
    def show_manual(self) -> None: ...
    def open_log_file(self) -> None: ...
    def focus_next_pane(self) -> None: ...
    def close(self) -> bool: ...


class MenuBar(QMenuBar):
    def __init__(self, window: MenuTarget) -> None:
        super().__init__()
        self._window = window
        self.export_menu = QMenu("&Export", self)
        self.export_menu.aboutToShow.connect(self._list_exports)
        self.recent_menu = QMenu("Open &recent", self)
        self.recent_menu.aboutToShow.connect(self._list_recent)
        self.recipes_menu = QMenu("&Recipes", self)
        self.recipes_menu.aboutToShow.connect(self._list_recipes)
        self._menus = [self.addMenu(title) for title in ("&File", "&Edit", "&View", "E&xamples", "&Help")]

    def populate(self) -> None:
        """Add the actions. Call it after the side panes exist, because actions connect to them."""
        window = self._window
        file_menu, edit_menu, view_menu, examples_menu, help_menu = self._menus
        self._populate_file_menu(file_menu)
        self._populate_edit_menu(edit_menu)
        self._populate_view_menu(view_menu)
        self._populate_examples_menu(examples_menu)
        _add_action(help_menu, "&Manual", window.show_manual, "Shift+F1")
        _add_action(help_menu, "&Keyboard shortcuts", self._show_shortcuts, "F1")
        _add_action(help_menu, "Open &log file", window.open_log_file)
        _add_action(help_menu, "&About Splitwright", self._show_about)
        window.document.changed.connect(self._update_actions)
        self._update_actions()

    def _populate_file_menu(self, menu: QMenu) -> None:
        window, files = self._window, self._window.files
        _add_action(menu, "&New", files.create_document, Key.New)
        _add_action(menu, "&Open config…", files.open_config, Key.Open)
        _add_action(menu, "Open sa&mple…", files.open_sample, "Ctrl+Shift+O")
        _add_action(menu, "Open sc&hema…", files.open_schema, "Ctrl+Alt+O")
        menu.addMenu(self.recent_menu)
        menu.addSeparator()
        _add_action(menu, "&Save", files.save, Key.Save)
        _add_action(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
        self._save_sample_action = _add_action(menu, "Save sam&ple as…", files.save_sample)
        self._save_test_action = _add_action(menu, "Save as test", window.save_as_test)
        self.save_output_action = _add_action(
            menu, "Save ou&tput…", partial(window.run_on_files, sample_only=True), "Ctrl+E"
        )
        menu.addSeparator()
        menu.addMenu(self.export_menu)
        _add_action(menu, "R&un on files…", window.run_on_files, "Ctrl+R")
        menu.addSeparator()
        _add_action(menu, "&Quit", window.close, "Ctrl+Q")

    def _populate_edit_menu(self, menu: QMenu) -> None:
        window = self._window
        self._undo_action = _add_action(menu, "&Undo", window.document.undo, Key.Undo)
        self._redo_action = _add_action(menu, "&Redo", window.document.redo)
        self._redo_action.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        menu.addSeparator()
        # On macOS, Qt passes these shortcuts on to a native dialog only if the actions have exactly these captions.
        if sys.platform == "darwin":
            _add_action(menu, "Cut", partial(_call_focus_widget, "cut"), Key.Cut)
        _add_action(menu, "&Copy", window.preview.copy_selection, Key.Copy)
        _add_action(menu, "Copy con&fig", window.preview.copy_config, "Ctrl+Shift+C")
        _add_action(menu, "&Paste", window.files.paste_sample, Key.Paste)
        if sys.platform == "darwin":
            _add_action(menu, "Select All", partial(_call_focus_widget, "selectAll"), Key.SelectAll)
        menu.addSeparator()
        _add_action(menu, "F&ind…", window.preview.open_find, Key.Find)
        _add_action(menu, "Select &list…", window.drawer.open_picker, "Ctrl+L")
        menu.addMenu(window.drawer.steps.add_menu)
        menu.addActions(window.drawer.steps.step_menu.actions())
        menu.addSeparator()
        _add_action(menu, "&Name and description…", window.describe_config)

    def _populate_view_menu(self, menu: QMenu) -> None:
        window = self._window
        for index, name in enumerate(("&Table", "&JSON", "C&olumns", "&Skipped")):
            _add_action(menu, name, partial(window.preview.tabs.setCurrentIndex, index), f"Ctrl+{index + 1}")
        menu.addSeparator()
        toggle_tab = window.preview.panel.toggle_tab
        _add_action(menu, "Toggle &problems", partial(toggle_tab, PROBLEMS), "Ctrl+Shift+M")
        _add_action(menu, "Toggle &config", partial(toggle_tab, CONFIG), "Ctrl+J")
        _add_action(menu, "Toggle &drawer", window.drawer.toggle, "Ctrl+D")
        _add_action(menu, "&Next pane", window.focus_next_pane, "F6")
        menu.addSeparator()
        group = QActionGroup(menu)
        for name, label in theme.APPEARANCES.items():
            action = group.addAction(_add_action(menu, label, partial(window.set_appearance, name)))
            action.setCheckable(True)
            action.setChecked(name == window.appearance)

    def _populate_examples_menu(self, menu: QMenu) -> None:
        from splitwright.gui.pipeline.step_actions import add_step_type_actions

        add_step_type_actions(menu, self._window.files.open_example)
        menu.addSeparator()
        menu.addMenu(self.recipes_menu)

    def _update_actions(self) -> None:
        document = self._window.document
        self._undo_action.setEnabled(document.can_undo)
        self._redo_action.setEnabled(document.can_redo)
        self._save_sample_action.setEnabled(document.state.sample_text is not None)
        for action in (self.save_output_action, self._save_test_action):
            action.setEnabled(document.state.sample_text is not None or bool(document.config.sample))

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        files: list[Path] = self._window.files.recent_files
        for file in files:
            _add_action(
                self.recent_menu,
                escape_mnemonics(f"{file.name}  —  {file.parent}"),
                partial(self._window.files.open, file),
            )
        if not files:
            self.recent_menu.addAction("No recent files").setEnabled(False)

    def _list_recipes(self) -> None:
        if self.recipes_menu.isEmpty():
            for title, name in sorted(list_recipes().items()):
                _add_action(self.recipes_menu, title, partial(self._window.files.open_example, name))

    def _list_exports(self) -> None:
        from splitwright.core.export import SCHEMA_TARGETS, TARGETS

        if self.export_menu.isEmpty():
            self.export_menu.addAction(self.save_output_action)
            for targets in (TARGETS, SCHEMA_TARGETS):
                self.export_menu.addSeparator()
                for target, label in targets.items():
                    _add_action(self.export_menu, f"{escape_mnemonics(label)}…", partial(self._window.export, target))

    def _show_shortcuts(self) -> None:
        native = QKeySequence.SequenceFormat.NativeText
        actions = [action for menu in self.findChildren(QMenu) for action in menu.actions()]
        keys = {action.iconText(): action.shortcut().toString(native) for action in actions}
        dialogs.show_key_value_table(
            self.window(), "Keyboard shortcuts", {name: key for name, key in keys.items() if key}
        )

    def _show_about(self) -> None:
        from importlib.metadata import version

        text = "Design how JSON payloads are split, save the config, and run it anywhere with splitwright run."
        dialogs.ask_question(self.window(), f"Splitwright {version('splitwright')}", text, ["OK"])


def _call_focus_widget(method_name: str) -> None:
    if method := getattr(QApplication.focusWidget(), method_name, None):
        method()


def _add_action(menu: QMenu, text: str, callback: Callable[[], object], shortcut: str | Key | None = None) -> QAction:
    action = menu.addAction(text)
    action.triggered.connect(lambda: callback())
    if shortcut:
        action.setShortcut(QKeySequence(shortcut))
    return action
