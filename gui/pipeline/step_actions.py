"""The commands and menus that add, convert, move and remove steps."""

from collections import deque
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QFont, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from splitwright.core.editor import editing
from splitwright.core.editor.editing import new_steps
from splitwright.core.editor.editing.changes import Edit
from splitwright.core.editor.mapping import sqs
from splitwright.core.editor.step_catalog import get_step_summary, get_step_title, group_step_types
from splitwright.core.errors import ConfigError
from splitwright.core.steps import STEP_TYPES, AnyStep
from splitwright.gui.model.session import Session
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets import theme

_MAX_REMEMBERED_STEPS = 20


def add_step_type_actions(menu: QMenu, callback: Callable[[str], object]) -> dict[str, QAction]:
    """Add an action for each step type under its category's heading, and return the actions by type name."""
    heading_font = QFont(theme.get_small_font())
    heading_font.setWeight(QFont.Weight.DemiBold)
    menu.setToolTipsVisible(True)
    actions = {}
    for category, type_names in group_step_types().items():
        menu.addSeparator()
        heading = menu.addAction(category)  # The style sheet would hide the text of `addSection`.
        heading.setFont(heading_font)
        heading.setEnabled(False)
        for type_name in type_names:
            actions[type_name] = menu.addAction(get_step_title(type_name), partial(callback, type_name))
            actions[type_name].setToolTip(get_step_summary(type_name))
    return actions


class StepActions(QObject):
    edit_failed = Signal(str)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._document = session.document
        self._previous_steps: deque[AnyStep] = deque(maxlen=_MAX_REMEMBERED_STEPS)
        """Steps from before a change of type, so that changing back restores their options."""
        self._document.reopened.connect(self._previous_steps.clear)
        self._deferred_commands: list[Callable[[], None]] = []
        self._document.reopened.connect(self._deferred_commands.clear)
        self.add_menu, self.step_menu = QMenu("&Add step", parent), QMenu(parent)
        self._add_actions = add_step_type_actions(self.add_menu, self.add_step)
        self._change_menu = self.step_menu.addMenu("Change step &to")
        add_step_type_actions(self._change_menu, self.change_type)
        self._sqs_action = self.add_menu.addAction("SQS requests", self._add_sqs)
        self.add_menu.aboutToShow.connect(self._update_add_menu)
        self._move_earlier_action = self._add_step_action(
            "Move step &earlier", "Ctrl+Shift+PgUp", partial(self._move_selected, -1)
        )
        self._move_later_action = self._add_step_action(
            "Move step late&r", "Ctrl+Shift+PgDown", partial(self._move_selected, 1)
        )
        self._remove_action = self._add_step_action("&Delete step", "Ctrl+Shift+Del", self._remove_selected)
        self.step_menu.aboutToShow.connect(self._hide_disabled_actions)
        self.step_menu.aboutToHide.connect(self._show_all_actions, Qt.ConnectionType.QueuedConnection)
        session.changed.connect(self.show_view_state)

    def _hide_disabled_actions(self) -> None:
        for action in self.step_menu.actions():
            action.setVisible(action.isEnabled())

    def _show_all_actions(self) -> None:
        """The Edit menu shares these actions, and shows the disabled ones too."""
        for action in self.step_menu.actions():
            action.setVisible(True)

    def _defer_until_first_guess(self, command: Callable[[], None]) -> bool:
        """Queue `command` and return True if the first guess is pending, which an edit would cancel."""
        is_pending = self._document.state.needs_suggestion and self._session.previewing
        if is_pending:
            self._deferred_commands.append(command)
        return is_pending

    def _run_deferred_command(self) -> None:
        if self._deferred_commands and not self._session.previewing:
            self._deferred_commands.pop(0)()

    def _add_step_action(self, text: str, shortcut: str, callback: Callable[[], None]) -> QAction:
        action: QAction = self.step_menu.addAction(text, callback)
        action.setShortcut(QKeySequence(shortcut))
        return action

    def show_view_state(self, view_state: ViewState) -> None:
        steps, index = view_state.config.steps, view_state.shown_index
        movable_count = sum(not step.names_outputs for step in steps)
        self._change_menu.setEnabled(not view_state.shows_source)
        self._move_earlier_action.setEnabled(0 < index < movable_count)
        self._move_later_action.setEnabled(0 <= index < movable_count - 1)
        self._remove_action.setEnabled(len(steps) > 1 and not view_state.shows_source)
        if self._deferred_commands:
            QTimer.singleShot(0, self, self._run_deferred_command)

    def add_step(self, type_name: str) -> None:
        if self._defer_until_first_guess(partial(self.add_step, type_name)):
            return
        view_state = self._session.view_state
        index = new_steps.choose_insert_index(
            view_state.config,
            view_state.shown_index + 1,
            type_name,
            view_state.get_step_input,
            view_state.get_input_records,
        )

        def make_edit() -> Edit:
            step_input = view_state.get_step_input(index)
            config = editing.add_step(view_state.config, index, type_name, step_input)
            return editing.fit_to_sample(
                new_steps.initialize_step(config, index, view_state.get_step_input, view_state.get_input_records),
                index,
                step_input,
            )

        self._apply_edit(make_edit)

    def _update_add_menu(self) -> None:
        """A config can have only one step with named outputs."""
        view_state = self._session.view_state
        config = view_state.config
        has_named_outputs = config.steps[-1].names_outputs
        for type_name, action in self._add_actions.items():
            action.setEnabled(not (has_named_outputs and STEP_TYPES[type_name].names_outputs))
        bodies = sqs.describe_bodies(config, sqs.find_batch_index(config), view_state.get_step_input)
        self._sqs_action.setToolTip(f"Add the steps for SendMessageBatch, with {bodies}.")
        self._sqs_action.setEnabled(not (has_named_outputs or view_state.pending))

    def _add_sqs(self) -> None:
        view_state = self._session.view_state
        config, step_index = sqs.add_request_steps(view_state.config, view_state.get_step_input)
        self._document.edit(config, step_index=step_index)

    def change_type(self, type_name: str) -> None:
        if self._defer_until_first_guess(partial(self.change_type, type_name)):
            return
        view_state = self._session.view_state
        self._previous_steps.appendleft(view_state.step)
        self._apply_edit(partial(view_state.convert_step, type_name, self._previous_steps))

    def _move_selected(self, offset: int) -> None:
        index = self._document.state.step_index
        self.move_step(index, index + offset)

    def move_step(self, index: int, new_index: int) -> None:
        self._apply_edit(lambda: Edit(editing.move_step(self._document.config, index, new_index), new_index))

    def _remove_selected(self) -> None:
        state = self._document.state
        self._apply_edit(
            lambda: Edit(editing.remove_step(state.config, state.step_index), max(state.step_index - 1, 0))
        )

    def _apply_edit(self, edit: Callable[[], Edit]) -> None:
        try:
            self._document.apply(edit())
        except ConfigError as error:
            self.edit_failed.emit(str(error))
