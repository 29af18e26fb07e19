"""The controls of a lookup step. Each picks from the part of the tree that its path starts at."""

from collections.abc import Callable, Sequence

from splitwright.core.editor.editing import set_options
from splitwright.core.editor.editing.lookups import LookupEditor, find_example_result
from splitwright.core.editor.fields import ROOT_PATH
from splitwright.core.editor.rules.base import Options
from splitwright.core.editor.suggestions.lookups import format_paths
from splitwright.core.steps import Lookup
from splitwright.gui.drawer.controls import Control
from splitwright.gui.drawer.field_list import FieldListControl
from splitwright.gui.drawer.field_picker import FieldControl, PickedField, PickerSource
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.entries import Entry

_RECORD_LABEL = "The record"
_ENTRY_LABEL = "The whole entry"
_DEFAULT_KEY_LABEL = "The entry's key or index"


def _get_step(view_state: ViewState) -> Lookup:
    assert isinstance(view_state.step, Lookup)
    return view_state.step


def _create_editor(view_state: ViewState) -> LookupEditor:
    return LookupEditor(_get_step(view_state), view_state.tree, view_state.records)


def _commit_choice(control: Control, get_changes: Callable[[LookupEditor], Options]) -> None:
    view_state = control.view_state
    control.commit_edit(
        lambda config: set_options(config, view_state.step_index, get_changes(_create_editor(view_state)))
    )


class LookupPathControl(FieldControl):
    def get_picker_source(self) -> PickerSource:
        return PickerSource(self.view_state.tree, _RECORD_LABEL, allows_positions=False)

    def get_placeholder(self) -> str:
        return _RECORD_LABEL

    def pick(self, picked: PickedField) -> None:
        _commit_choice(self, lambda editor: editor.pick_path(*picked))


class LookupKeyControl(FieldListControl):
    """Adding or removing a part of the key does the same to `source_key`."""

    def get_labels(self) -> Sequence[str]:
        return _get_step(self.view_state).keys

    def get_picker_source(self) -> PickerSource:
        return PickerSource(_create_editor(self.view_state).owner)

    def pick(self, index: int, picked: PickedField) -> None:
        step = _get_step(self.view_state)
        keys, source_keys = [*step.keys[:index], picked.path, *step.keys[index + 1 :]], [*step.source_keys]
        if len(keys) > len(step.keys):
            source_keys += [key.rpartition(".")[2] for key in keys[len(source_keys) :]]
        self._commit_keys(keys, source_keys)

    def remove_field(self, index: int) -> None:
        step = _get_step(self.view_state)
        self._commit_keys(*([*paths[:index], *paths[index + 1 :]] for paths in (step.keys, step.source_keys)))

    def _commit_keys(self, keys: Sequence[str], source_keys: Sequence[str]) -> None:
        _commit_choice(self, lambda editor: editor.pick_keys(keys, source_keys))


class LookupSourceControl(FieldControl):
    """The sources that have the key's values come first."""

    def get_picker_source(self) -> PickerSource:
        entries = [
            Entry(
                one.options["source"],
                one.describe_matches(),
                color="accent_text",
                key=PickedField(one.options["source"]),
            )
            for one in _create_editor(self.view_state).suggest_sources()
        ]
        return PickerSource(self.view_state.tree, _RECORD_LABEL, allows_positions=False, leading_entries=entries)

    def get_placeholder(self) -> str:
        return ROOT_PATH

    def pick(self, picked: PickedField) -> None:
        _commit_choice(self, lambda editor: editor.pick_source(picked.path))


class SourceKeyControl(FieldListControl):
    is_resizable = False

    def get_labels(self) -> Sequence[str]:
        return _get_step(self.view_state).source_keys or [_DEFAULT_KEY_LABEL]

    def get_picker_source(self) -> PickerSource:
        entries = [] if _get_step(self.view_state).keys[1:] else [Entry(_DEFAULT_KEY_LABEL, key=PickedField(""))]
        return PickerSource(_create_editor(self.view_state).entry, leading_entries=entries)

    def pick(self, index: int, picked: PickedField) -> None:
        paths = _get_step(self.view_state).source_keys
        self.commit(format_paths([*paths[:index], picked.path, *paths[index + 1 :]]) or None)


class LookupValueControl(FieldControl):
    """The hint shows a fetched value, which is hard to find in the preview of a whole document."""

    def show_view_state(self, view_state: ViewState) -> None:
        super().show_view_state(view_state)
        example = view_state.snapshot and find_example_result(_get_step(view_state), view_state.snapshot.records)
        if example or not view_state.pending:
            self.show_hint(f"For example, {example}" if example else self.option.hint)

    def get_picker_source(self) -> PickerSource:
        return PickerSource(_create_editor(self.view_state).entry, _ENTRY_LABEL)

    def get_placeholder(self) -> str:
        return _ENTRY_LABEL

    def pick(self, picked: PickedField) -> None:
        value = None if picked.path == ROOT_PATH else picked.path
        _commit_choice(self, lambda editor: editor.pick_value(value))
