"""The base class of all option controls, and the generic controls for simple option types."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import UNSET
from PySide6.QtWidgets import QComboBox, QLayout, QWidget

from splitwright.core.config import Config
from splitwright.core.editor import editing
from splitwright.core.errors import ConfigError
from splitwright.core.naming import format_count, truncate_text
from splitwright.core.steps.options import Option
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.inputs import (
    SWITCH_WIDTH,
    NumberBox,
    SegmentedButtons,
    Switch,
    configure_form_input,
    connect_editing_finished,
    make_text_box,
)
from splitwright.gui.widgets.labels import ElidedLabel, Label
from splitwright.gui.widgets.layouts import STRETCH, make_hbox, make_vbox
from splitwright.gui.widgets.theme import set_role


class Control(QWidget):
    """Edits one option of the selected step. A label under the input shows a hint or a validation error."""

    def __init__(self, document: Document, option: Option) -> None:
        super().__init__()
        self.document = document
        self.option = option
        self.hint = Label(option.hint, "hint", wrap=True)
        if not option.hint:
            self.hint.hide()
        self.error = ""
        self.view_state: ViewState
        """The latest view state. The form sets it before it calls `show_view_state`."""
        self._hint_text = option.hint

    def set_widgets(self, *parts: QWidget | QLayout, indent: int = 0, gap: int = 4) -> None:
        self.hint.setContentsMargins(indent, 0, 0, 0)
        self.setLayout(make_vbox(*parts, self.hint, gap=gap))

    def is_applicable(self, view_state: ViewState) -> bool:
        """Return whether the form should show this control."""
        return self.option.always_shown or self.option.get_disabled_reason(view_state.step) is None

    def is_set(self, view_state: ViewState) -> bool:
        return self.option.is_set(view_state.step)

    def show_view_state(self, view_state: ViewState) -> None:
        raise NotImplementedError

    def get_value(self, view_state: ViewState) -> Any:
        return self.option.get_value(view_state.step)

    def commit(self, value: object) -> None:
        """Set the option to `value` as one undoable edit. UNSET restores the default."""
        self.commit_options({self.option.name: value})

    def commit_options(self, changes: dict[str, object]) -> None:
        columns = self.view_state.snapshot.columns if self.view_state.snapshot else ()
        self.commit_edit(
            lambda config: editing.set_options(
                config, self.document.state.step_index, changes, columns, self.view_state.tree
            )
        )

    def commit_edit(self, edit_config: Callable[[Config], Config]) -> None:
        self.try_edit(lambda: self.document.edit(edit_config(self.document.config)))

    def commit_live_edit(self, gesture: object, edit_config: Callable[[Config], Config]) -> bool:
        """Apply one keystroke or slider move of `gesture`, and return whether it was valid.

        `edit_config` receives the config from before the gesture. An invalid edit restores that config.
        """
        before = self.document.get_config_before(gesture)
        if self.try_edit(lambda: self.document.edit(edit_config(before), gesture=gesture)):
            return True
        self.document.cancel_gesture(gesture)
        return False

    def with_value(self, config: Config, value: object) -> Config:
        changes = {self.option.name: value}
        return editing.set_options(config, self.document.state.step_index, changes, input_tree=self.view_state.tree)

    def try_edit(self, edit: Callable[[], object]) -> bool:
        """Call `edit`, and show the ConfigError if it raises one. Return whether it succeeded."""
        self.show_error("")
        try:
            edit()
        except ConfigError as error:
            self.show_error(error.problem)
        return not self.error

    def show_error(self, error: str) -> None:
        self.error = error
        self.show_hint(self._hint_text)

    def show_hint(self, text: str) -> None:
        self._hint_text = text
        self.hint.set_text_or_hide(self.error or text)
        set_role(self.hint, "error" if self.error else "hint")


class SwitchControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.switch = Switch(option.label)
        self.switch.clicked.connect(self.commit)
        self.set_widgets(self.switch, indent=SWITCH_WIDTH, gap=0)

    def show_view_state(self, view_state: ViewState) -> None:
        reason = editing.get_disabled_reason(view_state.config, view_state.step_index, self.option.name)
        value = self.get_value(view_state)
        self.switch.setChecked(bool(value) and not reason)
        self.switch.setEnabled(not reason)
        detail = f" {truncate_text(value)} comes first." if isinstance(value, str) else ""
        self.show_hint(reason or self.option.hint + detail)
        self.switch.setAccessibleDescription(self.hint.text())


class ChoiceControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.box = QComboBox()
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        configure_form_input(self.box, option.label)
        for value, label in option.choices.items():
            self.box.addItem(label, value)
        self.box.activated.connect(self.commit_choice)
        self.set_widgets(Label(option.label, "label"), self.box)

    def commit_choice(self) -> None:
        self.commit(self.box.currentData())

    def show_view_state(self, view_state: ViewState) -> None:
        self.box.setCurrentIndex(self.box.findData(self.get_value(view_state)))


class SegmentedControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.segments = SegmentedButtons(option.label, option.choices)
        self.segments.chosen.connect(self.commit)
        self.set_widgets(make_hbox(Label(option.label, "label"), STRETCH, self.segments))

    def show_view_state(self, view_state: ViewState) -> None:
        self.segments.show_choice(self.get_value(view_state))


class TextControl(Control):
    """A text box. Its text is reformatted only when the value changes by other means, such as undo."""

    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.box = make_text_box(option.label, "" if option.required else self.format_value(option.default) or "none")
        self.box.setFixedWidth(150)
        self.box.textEdited.connect(self._apply_text)
        connect_editing_finished(self.box, self._finish_editing)
        self._shown_value: object = ()
        self._typing = False
        self.build_layout()

    def build_layout(self) -> None:
        self.set_widgets(make_hbox(ElidedLabel(self.option.label, "label"), self.box))

    def format_value(self, value: Any) -> str:
        return value or ""

    def parse_text(self, text: str) -> object:
        return text or UNSET

    def show_view_state(self, view_state: ViewState) -> None:
        value = self.get_value(view_state)
        if not self._typing and (value != self._shown_value or (self.error and not self.box.hasFocus())):
            self._show_value(value)
        self._shown_value = value

    def _show_value(self, value: object) -> None:
        self.box.setText(self.format_value(value))
        self.box.setCursorPosition(0)
        self.show_error("")

    def _apply_text(self, text: str) -> None:
        self._typing = True
        self.commit_live_edit(self, lambda before: self.with_value(before, self.parse_text(text)))
        self._typing = False

    def _finish_editing(self) -> None:
        self.document.end_gesture()
        if self.error and not self.box.hasFocus():
            self._show_value(self._shown_value)


class WideTextControl(TextControl):
    def build_layout(self) -> None:
        self.box.setMaximumWidth(self.maximumWidth())
        self.set_widgets(Label(self.option.label, "label"), self.box)


class DelimiterControl(TextControl):
    """A text box in which tabs and newlines are typed as backslash escapes."""

    def build_layout(self) -> None:
        super().build_layout()
        self.show_hint(r"Matched literally. Write \n for a newline and \t for a tab.")

    def format_value(self, value: Any) -> str:
        return editing.format_escapes(value)

    def parse_text(self, text: str) -> object:
        return editing.parse_escapes(text) or UNSET


class SizeLimitControl(TextControl):
    def build_layout(self) -> None:
        super().build_layout()
        self.box.setPlaceholderText("No limit")
        self.box.setFixedWidth(104)

    def show_view_state(self, view_state: ViewState) -> None:
        super().show_view_state(view_state)
        limit = self.get_value(view_state)
        hint = format_count(limit, "byte") if limit else "For example, 256 KB or 1 MiB."
        self.show_hint("" if hint == self.box.text() else hint)

    def format_value(self, value: Any) -> str:
        return editing.format_size(value, exact=True) if value else ""

    def parse_text(self, text: str) -> object:
        return editing.parse_size(text) if text.strip() else UNSET


class KeyListControl(TextControl):
    def format_value(self, value: Any) -> str:
        return editing.format_keys(value or ())

    def parse_text(self, text: str) -> object:
        return editing.parse_keys(text) or UNSET


class JsonControl(TextControl):
    """The fallback control, which edits the value as JSON text."""

    error_text = "is not valid JSON. Write the value as in a config file."

    def format_value(self, value: Any) -> str:
        return "" if value is None or value is UNSET else msgspec.json.encode(value).decode()

    def parse_text(self, text: str) -> object:
        try:
            return msgspec.json.decode(text) if text.strip() else UNSET
        except msgspec.DecodeError:
            raise ConfigError(f'{self.option.label}: "{truncate_text(text)}" {self.error_text}') from None


class DecimalControl(JsonControl):
    error_text = "is not a number. Enter a value such as 5 or 0.5."

    def parse_text(self, text: str) -> object:
        return super().parse_text(text.removesuffix("."))  # Accept "5." while "5.5" is being typed.


class SecondsControl(DecimalControl):
    def build_layout(self) -> None:
        self.box.setPlaceholderText("No limit")
        self.box.setFixedWidth(80)
        self.set_widgets(
            make_hbox(ElidedLabel(self.option.label, "label"), STRETCH, self.box, Label("seconds", "muted"))
        )


class IntegerControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.box = NumberBox(option.label, self.get_zero_label())
        self.box.edited.connect(lambda number: self.apply_number(number, self.box.gesture))
        connect_editing_finished(self.box, document.end_gesture)
        self.build_layout()

    def build_layout(self) -> None:
        self.set_widgets(make_hbox(ElidedLabel(self.option.label, "label"), self.box))

    def get_zero_label(self) -> str:
        return "" if self.option.default else (self.option.derived or "off").capitalize()

    def to_option_value(self, number: int) -> object:
        return number or UNSET

    def apply_number(self, number: int | None, gesture: object) -> None:
        """Apply `number` as part of `gesture`. None means that the text is not a number, and cancels the gesture."""
        if number is None:
            self.document.cancel_gesture(gesture)
        else:
            self.commit_live_edit(gesture, lambda before: self.with_value(before, self.to_option_value(number)))

    def show_view_state(self, view_state: ViewState) -> None:
        self.box.show_number(self.get_value(view_state) or 0)
