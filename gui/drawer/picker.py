"""The control for a step's path, which is picked from a tree or typed."""

from splitwright.core.config import Config
from splitwright.core.editor import editing
from splitwright.core.editor.suggestions.split_options import ROW_PER_RECORD_LABEL
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import look_up_path
from splitwright.core.naming import format_count, truncate_text
from splitwright.core.steps import AnyStep, SplitStep
from splitwright.core.steps.options import Option
from splitwright.core.steps.rows.spec import is_row_per_record
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer.controls import Control
from splitwright.gui.drawer.path_popup import PathPopup, get_root_label
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.inputs import connect_editing_finished, make_text_box
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_frame, make_hbox, make_vbox
from splitwright.gui.widgets.popup import PickerButton
from splitwright.gui.widgets.text import escape_mnemonics

_CONTAINER_NOUNS = {"array": "list", "object": "object", "string": "text"}
_PATH_LABELS = {"payloads": "Split element", "remove": "Split element to remove", "messages": "Source field"}
"""By step type, the name that its users know from other products. Other splits name the container: "List to split"."""


class PathControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self._step_input = editing.StepInput()
        self._path_fix: editing.ConfigFix | None = None
        self._search_worker = Worker(self)
        self._typing_configs: tuple[Config, Config] | None = None
        """The config before and after the typed edit. Any other config, as after undo, hides the text box."""
        self._typing_target = (0, self._step_input)
        """The step's index and input before the first keystroke."""
        self.label = Label(option.label, "label")
        self.button = PickerButton(option.label)
        self.button.clicked.connect(self.open_picker)
        self.box = make_text_box("Name of the list field", "order.items")
        self.box.setFont(theme.get_monospace_font())
        self.box.textEdited.connect(self._apply_text)
        connect_editing_finished(self.box, document.end_gesture)
        self.fix_button = make_button("", self._apply_path_fix, "small")
        self._typed_label = Label(self.box.accessibleName(), "hint")
        self._typed_row = make_frame(make_vbox(self._typed_label, self.box, gap=3, margins=(0, 4, 0, 0)))
        self.setLayout(
            make_vbox(self.label, self.button, self._typed_row, self.hint, make_hbox(self.fix_button, STRETCH), gap=4)
        )
        self._typed_row.hide()
        self.fix_button.hide()

    def is_applicable(self, view_state: ViewState) -> bool:
        """Return False for a step with several paths, which `RemovePathsControl` lists."""
        return super().is_applicable(view_state) and len(view_state.step.key_paths) == 1

    def open_picker(self) -> None:
        _, _, step_input = editing.drop_automatic_exclusions(*self._get_target(), self._step_input)
        if step_input.tree is None:
            self._start_typing()
            return
        popup = PathPopup(self, step_input.tree, self.document.state.step, self._search_worker)
        popup.picked.connect(self.pick)
        popup.per_record_picked.connect(self._pick_per_record)
        popup.typing_requested.connect(self._start_typing)
        popup.open_under(self.button)

    def pick(self, node: Node) -> None:
        self._stop_typing()
        self.try_edit(lambda: self.document.apply(editing.select_node(*self._get_target(), node, self._step_input)))

    def _pick_per_record(self) -> None:
        self._stop_typing()
        self.try_edit(lambda: self.document.apply(editing.select_row_per_record(*self._get_target(), self._step_input)))

    def _get_target(self) -> tuple[Config, int]:
        return self.document.config, self.document.state.step_index

    def show_view_state(self, view_state: ViewState) -> None:
        step = view_state.step
        path = self.get_value(view_state)
        if view_state.is_input_known:
            self._step_input = view_state.step_input
        if self._typing_configs and view_state.config not in self._typing_configs:
            self._stop_typing()
        if step.type in _PATH_LABELS:
            self.label.setText(_PATH_LABELS[step.type])
        elif isinstance(step, SplitStep):
            self.label.setText(f"{_CONTAINER_NOUNS[step.mode].capitalize()} to split")
        if not isinstance(step, SplitStep):
            self._typed_label.setText("Path")
            self.box.setAccessibleName("Path")
        is_keyed = isinstance(step, SplitStep) and step.mode == "object"
        record = (
            ROW_PER_RECORD_LABEL
            if is_row_per_record(step)
            else get_root_label(step, self._step_input.tree if is_keyed else None)
        )
        self.button.name = self.label.text()
        self.button.show_text(path if step.key_path else record)
        if not view_state.pending:
            self.show_hint(self._summarize_path(view_state, step))

    def _summarize_path(self, view_state: ViewState, step: AnyStep) -> str:
        node = self._step_input.find_node(step.key_path)
        if is_row_per_record(step):
            return "No list is split: each record's fields are the columns."
        if not (isinstance(step, SplitStep) or step.key_path):
            return self.option.hint
        if node is None or view_state.snapshot is None or not isinstance(step, SplitStep):
            return node.summary if node else self.option.hint
        report = view_state.snapshot.report.steps[-1]
        if report.skipped and not report.items:
            return f"{node.type_text} · nothing was split{view_state.partial_suffix}"
        if node.kind == "object" and step.mode == "array":
            each = "each " if report.items > 1 else ""
            return f"{format_count(report.items, 'object')}, {each}treated as one item{view_state.partial_suffix}"
        container_count = format_count(report.inputs - report.empty, _CONTAINER_NOUNS[step.mode])
        within = f" in {container_count}" if report.inputs > 1 and report.items and not report.skipped else ""
        return f"{node.type_text} · {format_count(report.items, 'item')}{within}{view_state.partial_suffix}"

    def _start_typing(self, initial_text: str = "") -> None:
        self.document.end_gesture()
        self._typing_configs = (self.document.config, self.document.config)
        self._typed_row.show()
        self.box.setText(initial_text or self.option.get_value(self.document.state.step))
        self.box.setFocus()
        if initial_text:
            self._apply_text(initial_text)
        else:
            self.box.selectAll()

    def _stop_typing(self) -> None:
        if self.box.hasFocus() or self.fix_button.hasFocus():
            self.button.setFocus()
        self._typing_configs = None
        self._typed_row.hide()
        self.fix_button.hide()
        self.show_error("")

    def _apply_text(self, text: str) -> None:
        """Apply `text` to the config from before the first keystroke, so that a partial path leaves no trace."""
        before = self.document.get_config_before(self)
        if before is self.document.config:
            self._typing_target = (self.document.state.step_index, self._step_input)
        index, step_input = self._typing_target

        def apply() -> None:
            edit = editing.select_typed_path(before, index, text, step_input)
            self._typing_configs = (before, edit.config)
            self.document.apply(edit, gesture=self)

        self._path_fix = None
        _, _, unfiltered = editing.drop_automatic_exclusions(before, index, step_input)
        if not self.try_edit(apply):
            self.document.cancel_gesture(self)
        elif unfiltered.tree:
            found = look_up_path(unfiltered.tree, text)
            self._path_fix = editing.suggest_path_fix(*self._get_target(), found.nearest, unfiltered)
            self.show_error(found.problem or "")
        self.fix_button.setVisible(self._path_fix is not None)
        if self._path_fix:
            self.fix_button.setText(escape_mnemonics(truncate_text(self._path_fix.label)))

    def _apply_path_fix(self) -> None:
        if path_fix := self._path_fix:
            self._stop_typing()
            self.document.edit(path_fix.config, step_index=path_fix.step_index)
