"""A seeded sequence of random user actions. It fails on an exception, a Qt warning or a leaked worker."""

import os
import random
from collections import Counter
from contextlib import chdir
from itertools import pairwise

from hypothesis import settings
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit, QMenu, QSlider, QWidget

from splitwright.core.api import split_files
from splitwright.core.config import load_config
from splitwright.gui.drawer.path_popup import PathPopup
from splitwright.gui.drawer.picker import PathControl
from splitwright.gui.drawer.table_diagram import TableDiagram
from splitwright.gui.model.snapshots import MAX_OUTPUTS
from splitwright.gui.preview.pane import COLUMNS
from splitwright.gui.widgets.entries import EntryTree
from splitwright.gui.widgets.popup import SearchPopup

MOVE_COUNT = 10 * settings().max_examples
SEED = int(os.environ.get("SPLITWRIGHT_WALK_SEED", "1"))
TEXTS = [
    "",
    "id",
    "value",
    "_parts",
    "split_key",
    "orders",
    "a.b",
    "a[0]",
    "2",
    "0",
    "90",
    "1 KB",
    ",",
    '"',
    "<b>&x",
    "$",
]
SAMPLES = [
    '{"id": 1, "rows": [{"id": 2, "rows": [1, null, [3]]}], "map": {"k1": {"id": 1}, "k2": 2}, "": {"a.b": "x;y"}}',
    '{"edges": [{"node": {"id": 1}}], "body": "{\\"n\\": [1]}"}\n{"edges": {"node": {}}}\n{broken\n[{"edges": []}]\n',
    "[1, 2, 3]",
    "",
    '{"cut": [',
]
RECURSIVE_SCHEMA = {"properties": {"id": {"type": "integer"}, "rows": {"type": "array", "items": {"$ref": "#"}}}}


class RandomWalk:
    def __init__(self, user, orders):
        self.user = user.open_file(orders)
        self.random = random.Random(SEED)
        self.samples = [user.document.state.sample_file]
        self.samples += [user.write_file(f"sample{number}.json", text) for number, text in enumerate(SAMPLES)]
        self.schema = user.write_file("schema.json", RECURSIVE_SCHEMA)

    def move(self):
        moves = {self.use_random_control: 24, self.pick: 3, self.change_steps: 6, self.undo_or_redo: 4}
        moves |= {self.change_source: 1, self.switch_views: 2, self.edit_columns: 8, self.trigger_table_action: 5}
        moves |= {self.trigger_tree_action: 3, self.use_panel: 2}
        self.random.choices([*moves], moves.values())[0]()
        # Often the next edit comes before the results of this one.
        if self.random.random() < 0.4:
            self.user.wait_until(lambda: not self.user.window.session.previewing)
        QApplication.processEvents()

    def use_random_control(self):
        drawer, choice = self.user.drawer, self.random.choice
        self.user.window.session.select_step(self.user.document.state.step_index)  # Source has no form.
        excluded = {drawer.menu_button}
        excluded |= {
            getattr(control, name, None)
            for control in drawer.form.common_controls
            for name in ("auto_map_button", "add_button")
        }
        excluded |= {control.button for control in drawer.form.common_controls if isinstance(control, PathControl)}
        kinds = (QAbstractButton, QLineEdit, QComboBox, QSlider, EntryTree)
        usable = [
            child
            for child in drawer.findChildren(QWidget)
            if isinstance(child, kinds) and child.isVisible() and child.isEnabled()
        ]
        widget = choice([widget for widget in usable if widget not in excluded])
        if isinstance(widget, QAbstractButton):
            QTest.mouseClick(widget, Qt.MouseButton.LeftButton)
            self.choose_in_popup()
        elif isinstance(widget, QLineEdit):
            widget.selectAll()
            QTest.keyClick(widget, Qt.Key.Key_Delete)
            QTest.keyClicks(widget, choice(TEXTS))
            QTest.keyClick(widget, Qt.Key.Key_Return)
        else:
            for key in (choice([Qt.Key.Key_Down, Qt.Key.Key_Up]), *[Qt.Key.Key_Space] * isinstance(widget, EntryTree)):
                QTest.keyClick(widget, key)

    def choose_in_popup(self):
        for popup in self.user.window.findChildren(SearchPopup):
            if popup.isVisible() and (items := [*popup.entries.iter_items()]):
                popup.entries.setCurrentItem(self.random.choice(items))
                QTest.keyClick(popup.search, Qt.Key.Key_Return)
            popup.close()

    def choose_in_menu(self, within):
        """Trigger a random action of the open menu, and accept any dialog with random text."""
        for menu in within.findChildren(QMenu):
            if menu.isVisible():
                entries = [action for submenu in (menu, *menu.findChildren(QMenu)) for action in submenu.actions()]
                # In PySide6 6.9, `QAction.menu` invalidates the menu's wrapper once the action's is released.
                submenu_actions = [submenu.menuAction() for submenu in menu.findChildren(QMenu)]
                entries = [action for action in entries if action.text() and action not in submenu_actions]
                menu.hide()
                dialog_timer = QTimer(interval=1)
                dialog_timer.timeout.connect(self.accept_dialog)
                dialog_timer.start()
                self.random.choice(entries).trigger()
                dialog_timer.stop()
                menu.close()

    def accept_dialog(self):
        if dialog := QApplication.activeModalWidget():
            for box in dialog.findChildren(QLineEdit):
                box.setText(self.random.choice(TEXTS))
            dialog.accept()

    def trigger_table_action(self):
        preview, table = self.user.preview, self.user.preview.table
        self.user.wait_until(lambda: not self.user.window.session.previewing)
        preview.tabs.setCurrentIndex(0)
        if not (table.isVisible() and table.rows) or len(self.user.document.config.steps) > 5:
            return
        table.select_cell(self.random.randrange(len(table.rows)), self.random.randrange(len(table.headers)))
        if self.random.random() < 0.3:
            QTest.keyClick(table, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
        QTest.keyClick(table, Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier)
        self.choose_in_menu(preview)

    def edit_columns(self):
        preview, choice, keys = self.user.preview, self.random.choice, Qt.Key
        preview.tabs.setCurrentIndex(COLUMNS)
        tab = preview.columns_tab
        if not (tab.isVisible() and tab.editor.selection) or len(self.user.document.config.steps) > 5:
            return
        tab.search.setText(choice(["", "", "", "id"]))
        if row_count := tab.list.model().rowCount():
            tab.list.select_rows(self.random.sample(range(row_count), min(row_count, choice([1, 1, 2]))))
        no_modifier, control = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier
        choice(
            [
                lambda: QTest.keyClick(tab.list, *choice([(keys.Key_Space, no_modifier), (keys.Key_Up, control)])),
                lambda: row_count and tab.list.rename_requested.emit(0, choice(TEXTS)),
                lambda: tab.list.menu_requested.emit(tab.pos()),
                choice(tab.add_menu.actions()).trigger,
                choice([tab.list.all_checkbox, tab.new_fields_switch, tab.lock_button, tab.options_toggle]).click,
            ]
        )()
        self.choose_in_menu(tab)
        self.choose_in_popup()
        tab.grab()

    def pick(self):
        self.user.drawer.open_picker()
        for popup in self.user.window.findChildren(PathPopup):
            if items := [*popup.entries.iter_items()] if popup.isVisible() else []:
                popup.entries.setCurrentItem(self.random.choice(items))
                if self.random.random() < 0.2:
                    QTest.mouseClick(popup.type_path_button, Qt.MouseButton.LeftButton)
                else:
                    QTest.keyClick(popup.search, Qt.Key.Key_Return)
            popup.close()

    def trigger_tree_action(self):
        source = self.user.source
        source.search.setText(self.random.choice(["", "", "", "id", "s"]))
        items = [*source.tree.iter_items()]
        if items and len(self.user.document.config.steps) < 5:
            source.tree.setCurrentItem(item := self.random.choice(items))
            item.setExpanded(True)
            QTest.keyClick(source.tree, Qt.Key.Key_Menu)
            if source.menu.isVisible():
                source.menu.close()
                self.random.choice(source.menu.actions()).trigger()

    def use_panel(self):
        panel = self.user.preview.panel
        panel.select_tab(self.random.randrange(panel.tabs.count()))
        self.random.choice([button for button in panel.findChildren(QAbstractButton) if button.isVisible()]).click()

    def change_steps(self):
        steps, choice = self.user.drawer.steps, self.random.choice
        _, *others = steps.step_menu.actions()
        adding = steps.add_menu.actions() if len(self.user.document.config.steps) < 4 else []
        choice(choice([adding or others, steps.step_menu.findChild(QMenu).actions(), others, others[-1:]])).trigger()
        QTest.keyClick(self.user.preview.pipeline.selected_chip, choice([Qt.Key.Key_Left, Qt.Key.Key_Right]))

    def undo_or_redo(self):
        self.random.choice([self.user.document.undo, self.user.document.undo, self.user.document.redo])()

    def change_source(self):
        document = self.user.document
        if self.random.random() < 0.15:
            document.use_schema(None if document.config.schema else self.schema)
        else:
            document.use_sample(self.random.choice([*self.samples, *self.samples[:3], None]))

    def switch_views(self):
        preview = self.user.preview
        preview.tabs.setCurrentIndex(self.random.randrange(4))
        self.user.source.tabs.setCurrentIndex(self.random.randrange(2))
        if (tabs := preview.output_tabs.tabs).isVisible():
            QTest.keyClick(tabs, self.random.choice([Qt.Key.Key_Left, Qt.Key.Key_Right]))
        for diagram in filter(TableDiagram.isVisible, self.user.drawer.findChildren(TableDiagram)):
            for key in self.random.choices([Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_Space], [3, 1, 1], k=2):
                QTest.keyClick(diagram, key)
        if preview.fields_button.isChecked() or self.random.random() < 0.3:
            preview.fields_button.click()
        if self.random.random() < 0.3:
            preview.open_find()
            preview.find_bar.box.setText(self.random.choice(TEXTS))
        for view in (preview.table, preview.payloads):
            if view.isVisible():
                QTest.keyClick(view, Qt.Key.Key_Down)


def run_to_files(config, sample, target):
    """Run `config`, and return the report and each output's lines by name.

    The input path is relative, because a map step may output it and the preview shows only the file name.
    """
    destination = {"output" if config.named_outputs is None else "out_dir": target}
    with chdir(sample.parent):
        report = split_files(config, [sample.name], format="jsonl", **destination)
    if report.named is None:
        return report, {None: target.read_bytes().splitlines()}
    files = {name: target / report.renamed.get(name, f"{name}.jsonl") for name in report.named}
    return report, {name: file.read_bytes().splitlines() for name, file in files.items()}


def test_preview_equals_a_fresh_run_after_random_actions(user, orders, tmp_path_factory):
    walk = RandomWalk(user, orders)
    changes = []
    user.document.changed.connect(lambda: changes.append(user.document.state))
    for _ in range(MOVE_COUNT // 100):
        for _ in range(100):
            walk.move()
        user.document.use_sample(walk.samples[0])
        user.window.session.select_step(len(user.document.config.steps) - 1)
        user.wait_until_idle()
        config, snapshot = load_config(user.save()), user.preview.snapshot
        report, written = run_to_files(config, walk.samples[0], tmp_path_factory.mktemp("run") / "out")
        assert user.preview.run_line.text() == report.headline
        if any(getattr(step, "parts", False) for step in config.steps):  # Group ids differ from run to run.
            continue
        everything = Counter(line for lines in written.values() for line in lines)
        assert Counter(payload.data for payload in snapshot.payloads) <= everything
        for name, lines in written.items():
            shown = [
                payload.data for payload in (snapshot if name is None else snapshot.get_named_snapshot(name)).payloads
            ]
            assert shown == lines[:MAX_OUTPUTS]
    assert sum(before != after for before, after in pairwise(changes)) >= MOVE_COUNT // 2
