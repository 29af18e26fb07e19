"""Builds the form of a step type from its option declarations."""

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from splitwright.core.editor import editing
from splitwright.core.editor.mapping import sqs
from splitwright.core.steps import STEP_TYPES, Route, Step
from splitwright.core.steps.options import Option, get_options
from splitwright.gui.drawer.batching import SqsPreset
from splitwright.gui.drawer.charts import RouteChart
from splitwright.gui.drawer.registry import get_control_class, get_rare_variant
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.inputs import Disclosure
from splitwright.gui.widgets.layouts import make_frame, make_vbox
from splitwright.gui.widgets.notes import NoteList

GAP = 12
_CLASH_OPTION_KINDS = ("row prefix", "item prefix", "parent fields")
"""The clash note follows the last control of one of these kinds, or else the last main control."""
_PROMOTED_OPTIONS = {"messages": ("mode", "fixed_length")}
"""By step type, the inherited options that are shown outside "More options" although they are declared rare."""


class StepForm(QWidget):
    def __init__(self, document: Document, type_name: str) -> None:
        super().__init__()
        step_type = STEP_TYPES[type_name]
        options = [option for option in _sort_options(get_options(step_type)) if option.kind != "columns tab"]
        rare = [option for option in options if option.rare and option.name not in _PROMOTED_OPTIONS.get(type_name, ())]
        common = [option for option in options if option not in rare]
        self.common_controls = [get_control_class(option.kind)(document, option) for option in common]
        self.rare_controls = [
            control(document, option) for option in common if (control := get_rare_variant(option.kind))
        ]
        self.rare_controls += [get_control_class(option.kind)(document, option) for option in rare]
        self.extras: list[SqsPreset | RouteChart] = [SqsPreset(document)] if sqs.can_set_up(step_type) else []
        """The parts of the form that belong to no single option."""
        self.extras += [RouteChart()] if step_type is Route else []
        body = make_frame(make_vbox(*self.rare_controls, gap=GAP, margins=(0, 0, 0, 4)))
        self.more_options = Disclosure("More options", body)
        self._view_state: ViewState | None = None
        self._implied_options: dict[str, object] = {}
        self.more_options.toggled.connect(lambda: self._view_state and self.show_view_state(self._view_state))
        self.clash_notes = NoteList()
        parts: list[QWidget] = [*self.common_controls]
        clash_indices = [index for index, option in enumerate(common) if option.kind in _CLASH_OPTION_KINDS]
        parts.insert(clash_indices[-1] + 1 if clash_indices else len(parts), self.clash_notes)
        self.setLayout(make_vbox(*parts, *self.extras, make_vbox(self.more_options, body, gap=6), gap=GAP))

    def show_view_state(self, view_state: ViewState) -> None:
        self._view_state = view_state
        for control in (*self.common_controls, *self.rare_controls):
            control.view_state = view_state
        for control in (*self.common_controls, *(self.rare_controls if self.more_options.isChecked() else ())):
            control.setVisible(control.is_applicable(view_state))
            if not control.isHidden():
                control.show_view_state(view_state)
        for extra in self.extras:
            extra.show_view_state(view_state)
        set_labels = [option.label for option in self._get_user_set_options(view_state)]
        summary = set_labels[0] if len(set_labels) == 1 else f"{len(set_labels)} set"
        self.more_options.setText(f"More options  ·  {summary}" if set_labels else "More options")

    def _get_user_set_options(self, view_state: ViewState) -> list[Option]:
        options = [
            control.option
            for control in self.rare_controls
            if control.is_set(view_state) and control.is_applicable(view_state)
        ]
        if options and view_state.is_input_known:
            self._implied_options = editing.get_implied_options(view_state.step, view_state.step_input)
        return [
            option
            for option in options
            if (option.name, option.get_value(view_state.step)) not in self._implied_options.items()
        ]


def _sort_options(options: dict[str, Option]) -> list[Option]:
    """Return the options in form order: as declared, with those of every step last and each `before` applied."""
    names = sorted(options, key=lambda name: (name in get_options(Step), name == "description"))
    for name, option in options.items():
        if option.before in options:
            names.remove(name)
            names.insert(names.index(option.before), name)
    ordered = [options[name] for name in names]
    return [option if option.brief is None else replace(option, hint=option.brief) for option in ordered]
