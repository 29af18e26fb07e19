"""The open document: a config, its sample, and their undo history."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
from PySide6.QtCore import QObject, Signal

from splitwright.core.config import Config, parse_input_options, save_config
from splitwright.core.editor import editing
from splitwright.core.editor.editing.changes import Edit
from splitwright.core.files import save_atomically
from splitwright.core.readers import InputOptions, NamedBytes
from splitwright.core.readers.head import guess_sample_format
from splitwright.core.steps import AnyStep, Rows

MAX_HISTORY_LENGTH = 1000
EMPTY_CONFIG = Config((Rows(flatten_nested=True),))


@dataclass(frozen=True)
class DocumentState:
    """One entry of the undo history."""

    config: Config = EMPTY_CONFIG
    step_index: int = 0
    """The index of the selected step."""
    sample_text: str | None = None
    """The text of a pasted, edited or bundled sample. It overrides `config.sample`."""
    sample_text_name: str = ""
    is_user_text: bool = False
    """Whether the user typed or pasted `sample_text`, so that it counts as unsaved work."""
    is_suggested: bool = True
    """Whether the steps come from an example or a suggestion, and the user has not edited them."""
    needs_suggestion: bool = False
    """Whether to suggest steps once the sample or schema has loaded."""

    @property
    def step(self) -> AnyStep:
        return self.config.steps[self.step_index]

    @cached_property
    def sample_file(self) -> Path | None:
        return self.config.directory / self.config.sample if self.config.sample else None

    @cached_property
    def sample_name(self) -> str:
        return self.sample_file.name if self.sample_file else self.sample_text_name

    @cached_property
    def input_options(self) -> InputOptions:
        """The options that the sample is read with."""
        return self.config.input.resolve_format(self.sample_name)

    @property
    def sample_source(self) -> Path | bytes | None:
        if self.sample_text is None:
            return self.sample_file
        return NamedBytes.create(self.encode_sample_text(), self.sample_name)

    def encode_sample_text(self) -> bytes:
        return self.config.input.encode_text(self.sample_text or "", errors="replace")


def _choose_input_options(state: DocumentState, source: Path | bytes) -> InputOptions:
    """Return the options for a new sample. An edited config keeps its own unless the sample has another format."""
    guess, options = guess_sample_format(source), state.config.input
    is_compatible = options.format in (guess, "text") or (guess == "auto" and options.format in ("json", "jsonl"))
    return options if is_compatible and not state.is_suggested else InputOptions(format=guess)


class Document(QObject):
    changed = Signal()
    reopened = Signal()
    """The sample and the schema must be reloaded. Emitted just before `changed`."""
    commit_requested = Signal()
    """The config is about to be saved or used, so open editors must commit their text."""
    output_selected = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.output_name = ""
        """The named output that the user selected. It is kept while an edit temporarily removes that output."""
        self._history = [DocumentState()]
        self._history_index = 0
        self._saved_config: Config | None = None
        self._saved_text: str | None = None
        self._gesture: object = None
        self._before_gesture = (self._history, self._history_index)

    @property
    def state(self) -> DocumentState:
        return self._history[self._history_index]

    @property
    def config(self) -> Config:
        return self.state.config

    @property
    def title(self) -> str:
        return self.config.file.name if self.config.file else self.config.name or "Untitled"

    @property
    def config_modified(self) -> bool:
        return not self.state.is_suggested and self.config != self._saved_config

    @property
    def sample_modified(self) -> bool:
        return self.state.is_user_text and self.state.sample_text != self._saved_text

    @property
    def modified(self) -> bool:
        return self.config_modified or self.sample_modified

    @property
    def only_sample_modified(self) -> bool:
        """Whether the config is saved but the pasted or edited sample is not. A config never stores sample data."""
        return self.sample_modified and self.config.file is not None and not self.config_modified

    @property
    def can_undo(self) -> bool:
        return self._history_index > 0

    @property
    def can_redo(self) -> bool:
        return self._history_index < len(self._history) - 1

    def reset(self, state: DocumentState, *, saved: bool = True) -> None:
        self._history, self._history_index, self._gesture = [state], 0, None
        self._saved_config, self._saved_text = state.config if saved else None, None
        self.reopened.emit()
        self.changed.emit()

    def commit(self, state: DocumentState, gesture: object = None) -> None:
        """Add `state` to the undo history.

        Consecutive commits with the same `gesture`, such as the keystrokes in one text box, form one undo entry.
        """
        if state == self.state:
            return
        continues = gesture is not None and gesture == self._gesture
        if not continues:
            self._before_gesture = (self._history, self._history_index)
        kept_count = self._history_index if continues else self._history_index + 1
        self._history = [*self._history[:kept_count][-MAX_HISTORY_LENGTH:], state]
        self._history_index, self._gesture = len(self._history) - 1, gesture
        self.changed.emit()

    def replace_state(self, state: DocumentState) -> None:
        """Replace the current state without adding an undo entry."""
        self._history[self._history_index] = state
        self.changed.emit()

    def edit(self, config: Config, *, step_index: int | None = None, gesture: object = None) -> None:
        """Commit `config` as an edit by the user, and select `step_index` if it is given."""
        step_index = min(self.state.step_index if step_index is None else step_index, len(config.steps) - 1)
        if config != self.config:
            self.commit(
                replace(self.state, config=config, step_index=step_index, is_suggested=False, needs_suggestion=False),
                gesture,
            )
        else:
            self.select_step(step_index)

    def apply(self, edit: Edit, *, gesture: object = None) -> None:
        """Commit the config of `edit`, and select its step."""
        self.edit(edit.config, step_index=edit.step_index, gesture=gesture)

    def apply_upstream(self, edit: Edit) -> None:
        """Commit `edit`. If it changes a step before the selected one, keep the selection, and so the preview."""
        steps_after_count = len(self.config.steps) - 1 - self.state.step_index
        self.edit(edit.config, step_index=max(edit.step_index, len(edit.config.steps) - 1 - steps_after_count))

    def select_output(self, name: str) -> None:
        if name != self.output_name:
            self.output_name = name
            self.output_selected.emit()

    def set_options(self, changes: dict[str, object]) -> None:
        """Set options of the selected step. Raise ConfigError if the result is invalid."""
        self.edit(editing.set_options(self.config, self.state.step_index, changes))

    def use_sample(self, file: Path | None = None, text: str | None = None) -> None:
        """Use `file` or the pasted `text` as the sample. With neither, remove the sample."""
        state = self._get_state_for_new_source()
        config = editing.set_source_files(state.config.replace(sample=None), sample=file)
        if source := file or (text or "").encode(errors="replace"):
            config = config.replace(input=_choose_input_options(state, source))
        self._commit_new_source(
            replace(state, config=config, sample_text=text, sample_text_name="", is_user_text=text is not None)
        )

    def use_schema(self, file: Path | None, pointer: str = "") -> None:
        if file is None:
            self.commit(replace(self.state, config=self.config.replace(schema=None, validate=False)))
            return
        state = self._get_state_for_new_source()
        if state.is_suggested and not state.is_user_text:  # An example's sample is unrelated to the new schema.
            state = replace(state, sample_text=None, sample_text_name="")
        self._commit_new_source(
            replace(state, config=editing.set_source_files(state.config, schema=file, pointer=pointer))
        )

    def edit_sample(self, text: str) -> None:
        state = self.state
        is_blank = state.is_suggested and state.config.steps == EMPTY_CONFIG.steps
        if is_blank and not state.sample_name:
            options = _choose_input_options(replace(state, is_suggested=False), text.encode(errors="replace"))
            state = replace(state, config=state.config.replace(input=options))
        self.commit(
            replace(state, sample_text=text, is_user_text=True, needs_suggestion=is_blank), gesture="sample text"
        )

    def set_input_options(self, changes: Mapping[str, object], gesture: object = None) -> None:
        """Change how the records are read, and suggest unedited steps again. Raise ConfigError if that is invalid."""
        options = parse_input_options({**msgspec.to_builtins(self.config.input), **changes})
        if options != self.config.input:
            config = self.config.replace(input=options)
            self.commit(replace(self.state, config=config, needs_suggestion=self.state.is_suggested), gesture)

    def _commit_new_source(self, state: DocumentState) -> None:
        """Commit `state`. If its sample and schema are the current ones, reload them, since they may have changed."""
        same_files = state.config.sample == self.config.sample and state.config.schema == self.config.schema
        if same_files and state.sample_text == self.state.sample_text:
            self.reopened.emit()
        self.commit(state)
        self.changed.emit()

    def _get_state_for_new_source(self) -> DocumentState:
        """Return the current state, with suggested steps cleared for a new suggestion. Edited steps are kept."""
        if not self.state.is_suggested:
            return self.state
        config = self.config.replace(steps=EMPTY_CONFIG.steps, name=None)
        return replace(self.state, config=config, step_index=0, needs_suggestion=True)

    def select_step(self, index: int) -> None:
        if index != self.state.step_index:
            self.end_gesture()
            self.replace_state(replace(self.state, step_index=index))

    def get_config_before(self, gesture: object) -> Config:
        """Return the config from before `gesture` began, or the current one if `gesture` is not in progress."""
        return self._history[self._history_index - 1 if gesture == self._gesture else self._history_index].config

    def cancel_gesture(self, gesture: object) -> None:
        """Revert `gesture` if it is in progress, and restore the undo and redo history from before it."""
        if gesture == self._gesture:
            self._history, history_index = self._before_gesture
            self._set_history_index(history_index)

    def end_gesture(self) -> None:
        self._gesture = None

    def undo(self) -> None:
        if self.can_undo:
            self._set_history_index(self._history_index - 1)

    def redo(self) -> None:
        if self.can_redo:
            self._set_history_index(self._history_index + 1)

    def save(self, file: Path) -> None:
        self._saved_config = save_config(editing.make_names_explicit(self.config), file)
        self._history = [
            replace(state, config=state.config.relocate(file), is_suggested=False) for state in self._history
        ]
        self.end_gesture()
        self.replace_state(replace(self.state, config=self._saved_config))

    def save_sample(self, file: Path) -> None:
        """Write `sample_text` to `file`, and make the config refer to that file."""
        save_atomically(file, self.state.encode_sample_text())
        self._saved_text = self.state.sample_text or ""
        self.commit(replace(self.state, config=editing.set_source_files(self.config, sample=file)))
        self.changed.emit()

    def _set_history_index(self, history_index: int) -> None:
        self._history_index, self._gesture = history_index, None
        self.changed.emit()
