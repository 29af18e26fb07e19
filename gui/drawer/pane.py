"""The drawer: the selected step's options, and the columns after it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame

from splitwright.core.editor import editing
from splitwright.core.editor.editing.new_steps import set_unpack_target
from splitwright.core.editor.editing.splits import find_split_index
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.step_catalog import get_step_summary, get_step_title
from splitwright.core.editor.tree import Node
from splitwright.core.errors import ConfigError
from splitwright.core.naming import truncate_text
from splitwright.core.steps import SplitStep, Tables, Unpack
from splitwright.gui.drawer.columns import ColumnList
from splitwright.gui.drawer.form import GAP, StepForm
from splitwright.gui.drawer.input_form import InputForm
from splitwright.gui.drawer.picker import PathControl
from splitwright.gui.model.session import Session
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.pipeline.step_actions import StepActions
from splitwright.gui.widgets.buttons import attach_menu, make_icon_button
from splitwright.gui.widgets.inputs import SegmentedButtons
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_frame, make_hbox, make_vbox
from splitwright.gui.widgets.notes import Note
from splitwright.gui.widgets.scroll_area import PageScrollArea
from splitwright.gui.widgets.tab_order import focus_first_tab_stop, set_tab_order_from_layout

_SPLIT_TYPE_LABELS = {"payloads": "Payloads", "messages": "Messages", "rows": "Rows", "tables": "Tables"}
"""The step types that the "Split into" selector offers, with their labels."""
_BEHAVIOUR_LABELS = {"payloads": "Keep this", "remove": "Remove this"}
"""The step types that appear under "Payloads", with their labels."""
_MAX_DESCRIPTION_LENGTH = 500
FORM_PRELOAD_DELAY_MS = 80
_SOURCE_SUMMARY = "The records as they are read, before any step."


class Drawer(QFrame):
    edit_failed = Signal(str)

    def __init__(self, session: Session, steps: StepActions) -> None:
        super().__init__()
        self.setObjectName("drawer")
        self._session = session
        self._forms: dict[str, StepForm] = {}
        self._index = 0
        self.form: StepForm | None = None
        """The selected step's form, or None while Source is selected."""
        self.input_form: InputForm | None = None
        """The source's form. It is built when Source is first selected."""
        self.steps = steps
        self.split_type_selector = SegmentedButtons("Split into", _SPLIT_TYPE_LABELS)
        self.behaviour_selector = SegmentedButtons("Split behaviour", _BEHAVIOUR_LABELS)
        self.title, self.summary = Label(role="title"), Label(role="hint", wrap=True)
        self.description = Label(wrap=True)
        self.menu_button = make_icon_button("more", "Change, move or remove this step")
        attach_menu(self.menu_button, steps.step_menu)
        self.columns = ColumnList()
        self._behaviour_row = make_frame(make_hbox(Label("Split behaviour", "label"), STRETCH, self.behaviour_selector))
        self._form_layout = make_vbox()
        self._build_layout()
        self.split_type_selector.chosen.connect(self._choose_split_type)
        self.behaviour_selector.chosen.connect(self._change_type)
        session.changed.connect(self.show_view_state)

    def _build_layout(self) -> None:
        self.title.setMinimumHeight(self.split_type_selector.sizeHint().height())
        title_row = make_hbox(self.split_type_selector, self.title, self.menu_button, gap=4)
        heading = make_vbox(title_row, self.summary, self.description, gap=5)
        parts = (heading, self._behaviour_row, self._form_layout, self.columns)
        page = make_frame(make_vbox(*parts, STRETCH, gap=GAP, margins=(16, 9, 6, 6)), "page")
        self.scroll_area = PageScrollArea(page)
        self.setLayout(make_vbox(self.scroll_area))

    def show_view_state(self, view_state: ViewState) -> None:
        with self.scroll_area.defer_page_layout():
            self._show_page(view_state)
        if view_state.shown_index != self._index:
            self._index = view_state.shown_index
            self.scroll_area.verticalScrollBar().setValue(0)

    def _show_page(self, view_state: ViewState) -> None:
        type_name = None if view_state.shows_source else view_state.step.type
        self._show_heading(type_name)
        description = (view_state.step if type_name else view_state.config).description
        self.description.set_text_or_hide(truncate_text(description or "", _MAX_DESCRIPTION_LENGTH))
        self._show_form(self._get_form(type_name) if type_name else None)
        if self.input_form:
            self.input_form.setVisible(view_state.shows_source)
        (self.form or self._get_input_form()).show_view_state(view_state)
        self.columns.show_view_state(view_state)

    def show_notes(self, notes: Sequence[Note]) -> None:
        if self.form:
            self.form.clash_notes.show_notes([note for note in notes if note.is_inline])

    def schedule_form_preload(self) -> None:
        """Build the other split types' forms while idle, so that the first click on each is fast too."""
        QTimer.singleShot(FORM_PRELOAD_DELAY_MS, self, self._preload_next_form)

    def toggle(self) -> None:
        self.setVisible(not self.isVisible())

    def focus_first_control(self) -> None:
        focus_first_tab_stop(self)

    def open_picker(self) -> None:
        self.show()
        self._session.select_step(self._session.document.state.step_index)
        if self.form and isinstance(first := self.form.common_controls[0], PathControl):
            first.open_picker()

    def pick_node(self, node: Node) -> None:
        """Set the path of the step that reads the source records to `node`, which was clicked in the source tree."""
        view_state = self._session.view_state
        index = min(view_state.step_index, find_split_index(view_state.config))
        step, step_input = view_state.config.steps[index], view_state.get_step_input(index)
        node = step_input.find_node(node.path) or node  # An earlier step may have unpacked it.
        is_one_row = isinstance(step, Tables) and node.kind == "object"
        if (
            not get_rules(step).has_path
            or step.key_paths[1:]
            or (isinstance(step, SplitStep) and not node.has_parts and not is_one_row)
        ):
            return
        try:
            if isinstance(step, Unpack):
                config = set_unpack_target(view_state.config, index, node, view_state.get_input_records(index))
            else:
                config, index = editing.select_node(view_state.config, index, node, step_input)
            self._session.document.edit(config, step_index=index)
            self._session.select_step(index)
        except ConfigError as error:
            self.edit_failed.emit(error.problem)

    def _choose_split_type(self, type_name: str) -> None:
        if type_name != _get_split_type(self._session.view_state.step.type):
            self._change_type(type_name)

    def _change_type(self, type_name: str) -> None:
        self.steps.change_type(type_name)
        self._show_heading(self._session.view_state.step.type)  # A refused change must not stay checked.

    def _show_heading(self, type_name: str | None) -> None:
        """`type_name` is None for the source."""
        split_type = _get_split_type(type_name) if type_name else None
        self.split_type_selector.setVisible(split_type is not None)
        self.title.set_text_or_hide("" if split_type else get_step_title(type_name) if type_name else "Source")
        self.summary.setText(get_step_summary(type_name) if type_name else _SOURCE_SUMMARY)
        self.menu_button.setVisible(type_name is not None)
        self._behaviour_row.setVisible(type_name in _BEHAVIOUR_LABELS)
        if split_type:
            self.split_type_selector.show_choice(split_type)
        if type_name in _BEHAVIOUR_LABELS:
            self.behaviour_selector.show_choice(type_name)

    def _get_form(self, type_name: str) -> StepForm:
        if type_name not in self._forms:
            self._forms[type_name] = form = StepForm(self._session.document, type_name)
            form.hide()
            self._form_layout.addWidget(form)
            set_tab_order_from_layout(self)
        return self._forms[type_name]

    def _get_input_form(self) -> InputForm:
        if self.input_form is None:
            self.input_form = InputForm(self._session.document)
            self._form_layout.addWidget(self.input_form)
            self.input_form.show()
            set_tab_order_from_layout(self)
        return self.input_form

    def _preload_next_form(self) -> None:
        if type_name := next((name for name in _SPLIT_TYPE_LABELS if name not in self._forms), None):
            self._run_preload_stage(self._iter_preload_stages(type_name))

    def _run_preload_stage(self, stages: Iterator[bool]) -> None:
        """Run one of `stages` per timer event. Together they would stall the event loop for 50 ms."""
        if next(stages, False):
            QTimer.singleShot(1, self, lambda: self._run_preload_stage(stages))
        else:
            self.schedule_form_preload()

    def _iter_preload_stages(self, type_name: str) -> Iterator[bool]:
        form = self._get_form(type_name)
        yield True
        import_module(f"splitwright.core.steps.{type_name}.operator")
        yield True
        # The modules of the preview's tab that this type opens.
        import_module(f"splitwright.gui.{'preview.columns_tab' if type_name == 'tables' else 'widgets.code'}")
        yield True
        # The user may have selected this type since the first stage.
        if form is not self.form and (view_state := _convert_view_state(self._session.view_state, type_name)):
            form.show_view_state(view_state)
        yield True
        form.grab()  # This resolves its styles, lays it out and loads the bindings that its controls paint with.

    def _show_form(self, form: StepForm | None) -> None:
        if form is not self.form:
            if self.form:
                if (focused := self.window().focusWidget()) and self.form.isAncestorOf(focused):
                    self.setFocus()  # Qt would otherwise move the focus to the next control.
                self.form.hide()
            self.form = form
            if form:
                form.clash_notes.hide()
                form.show()


def _convert_view_state(view_state: ViewState, type_name: str) -> ViewState | None:
    """Return `view_state` with its first step changed to `type_name`, if that is a split of a small sample."""
    is_small = view_state.sample and view_state.sample.complete and view_state.config.schema is None
    if is_small and view_state.step_index == 0 and isinstance(view_state.step, SplitStep):
        with suppress(ConfigError):
            config, index = view_state.convert_step(type_name)
            return replace(view_state, state=replace(view_state.state, config=config, step_index=index), snapshots=())
    return None


def _get_split_type(type_name: str) -> str | None:
    """Return the "Split into" choice that shows a step of this type, if there is one."""
    if type_name in _BEHAVIOUR_LABELS:
        return "payloads"
    return type_name if type_name in _SPLIT_TYPE_LABELS else None
