"""The batch size control and the SQS preset button."""

from msgspec import UNSET
from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from splitwright.core.editor.mapping.sqs import BATCH, apply_preset, describe_bodies
from splitwright.core.naming import format_count
from splitwright.core.steps import SplitStep
from splitwright.core.steps.wording import get_wording
from splitwright.gui.drawer.charts import SizeHistogram
from splitwright.gui.drawer.controls import IntegerControl
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.inputs import configure_form_input
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_hbox, make_vbox

_SLIDER_SIZES = [*range(1, 11), 15, 20, 25, 30, 40, 50, 75, 100, 200, 250, 500, 1000, 0]
"""The batch size at each slider position. 0 means no limit."""


class BatchSizeControl(IntegerControl):
    def build_layout(self) -> None:
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, len(_SLIDER_SIZES) - 1)
        self.slider.setPageStep(3)
        configure_form_input(self.slider, f"{self.option.label} slider")
        self.slider.valueChanged.connect(lambda size: self.apply_number(_SLIDER_SIZES[size], self.slider))
        self.slider.sliderReleased.connect(self.document.end_gesture)
        self.histogram = SizeHistogram()
        inputs = make_hbox(Label(self.option.label, "label"), self.slider, self.box, gap=12)
        self.setLayout(make_vbox(inputs, self.hint, self.histogram, gap=4))

    def get_zero_label(self) -> str:
        return "No limit"

    def show_view_state(self, view_state: ViewState) -> None:
        step = view_state.step
        self.box.show_number(step.max_batch_size or 0)
        sizes_within_limit = (
            [size for size in _SLIDER_SIZES if 0 < size <= step.max_batch_size]
            if step.max_batch_size
            else _SLIDER_SIZES
        )
        with QSignalBlocker(self.slider):
            self.slider.setValue(len(sizes_within_limit) - 1)
        if view_state.pending:
            return
        self.histogram.show_view_state(view_state, getattr(step, "max_bytes", None))
        input_noun = "item" if isinstance(step, SplitStep) else "record"
        noun = get_wording(step).output_noun or "batch"
        if view_state.snapshot is None:
            self.show_hint(f"Maximum number of {input_noun}s per {noun}.")
            return
        report = view_state.snapshot.report.steps[-1]
        input_count_text = format_count(report.items if isinstance(step, SplitStep) else report.inputs, input_noun)
        self.show_hint(f"{input_count_text} → {format_count(report.outputs, noun)}{view_state.partial_suffix}")

    def to_option_value(self, number: int) -> object:
        step = self.document.state.step
        # Leave a default batch_size of 1 unset, so that setting max_bytes later removes the count limit.
        is_default = number == 1 and replace(step, **{self.option.name: UNSET}).max_batch_size == 1
        return UNSET if is_default else number or None


class SqsPreset(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._view_state: ViewState
        self.button = make_button("Set up for SQS", self._apply, "small")
        self.hint = Label(role="hint", wrap=True)
        self.setLayout(make_vbox(make_hbox(self.button, STRETCH), self.hint, gap=4))

    def show_view_state(self, view_state: ViewState) -> None:
        self._view_state = view_state
        self.setVisible(any(getattr(view_state.step, name) != value for name, value in BATCH.items()))
        self.button.setEnabled(view_state.is_input_known)
        description = describe_bodies(view_state.config, view_state.step_index, view_state.get_step_input)
        self.hint.setText(f"Up to 10 entries and 1 MiB per request, {description}.")

    def _apply(self) -> None:
        view_state = self._view_state
        config, step_index = apply_preset(view_state.config, view_state.step_index, view_state.get_step_input)
        self._document.edit(config, step_index=step_index)
