"""The context menu of a node in the source tree."""

import re
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from splitwright.core.editor.editing import drop_automatic_exclusions
from splitwright.core.editor.editing.splits import find_split_index
from splitwright.core.editor.tree import Node
from splitwright.core.errors import ConfigError
from splitwright.gui.model.session import Session

if TYPE_CHECKING:
    from splitwright.core.editor.actions.tree_actions import TreeAction


class NodeMenu(QMenu):
    step_edited = Signal()
    edit_failed = Signal(str)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.setAccessibleName("Field actions")

    def populate(self, node: Node) -> None:
        self.clear()
        used_letters: set[str] = set()
        for tree_action in self._get_tree_actions(node):
            self.addAction(_add_mnemonic(tree_action.label, used_letters), partial(self._apply_action, tree_action))

    def remove_node(self, node: Node) -> None:
        for tree_action in self._get_tree_actions(node):
            if tree_action.removes_node:
                self._apply_action(tree_action)

    def _get_tree_actions(self, node: Node) -> list["TreeAction"]:
        from splitwright.core.editor.actions.tree_actions import TreeActions  # Not needed at start-up.

        view_state = self._session.view_state
        index = find_split_index(view_state.config)
        step_input = view_state.get_step_input(index)
        records = view_state.get_input_records(drop_automatic_exclusions(view_state.config, index, step_input)[1])
        return TreeActions(
            view_state.config, step_input, records, is_guessed=view_state.state.is_suggested
        ).get_actions(node.path)

    def _apply_action(self, tree_action: "TreeAction") -> None:
        try:
            edit = tree_action.edit()
        except ConfigError as error:
            self.edit_failed.emit(error.problem)
        else:
            document = self._session.document
            (document.apply if tree_action.opens_step else document.apply_upstream)(edit)
            self.step_edited.emit()


def _add_mnemonic(label: str, used_letters: set[str]) -> str:
    """Mark the first initial in `label` that is not in `used_letters`, if any, and add it to those."""
    for initial in re.finditer(r"\b\w", label):
        if (letter := initial[0].lower()) not in used_letters:
            used_letters.add(letter)
            return f"{label[: initial.start()]}&{label[initial.start() :]}"
    return label
