"""The default editing rules, which suit a step that has no path and builds new records."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from splitwright.core.data.paths import KeyPath
from splitwright.core.editor.tree import Node
from splitwright.core.engine.report import NameClash
from splitwright.core.naming import make_unique_name
from splitwright.core.steps import Step
from splitwright.core.steps.options import get_options

StepT = TypeVar("StepT", bound=Step)
Options = dict[str, Any]
"""Options of a step as JSON data, as in a config file."""
Rename = Callable[[str], str]
"""Maps a column's name before an edit to its name after the edit."""


class PathSelection(NamedTuple):
    """A path that the user selected or typed, with what the sample shows about its value."""

    path: KeyPath
    source_name: str = ""
    """The sample's file name, or the schema's name."""
    first_step: bool = True
    """The step's input still has the structure of the source records."""
    mode: str | None = None
    """The `mode` option that splits the value. This and the next two are None for a path that the sample lacks."""
    holds: str | None = None
    envelope: KeyPath | None = None
    """The path of the single-key wrapper around the value, such as `order` in `{"order": {...}}`."""
    is_object: bool = False
    """The value is an object with fixed fields, and not a keyed object."""
    is_collection: bool = False
    """The list's items are the records of the source, and the fields around it are an envelope."""
    input_tree: Node | None = None
    """The structure of the step's input. The derived column names must differ from its fields."""


class Fix(NamedTuple):
    label: str
    changes: dict[str, object]


class StepRules(Generic[StepT]):
    """How the editor creates and changes a step. Class methods apply before the step exists."""

    is_tabular: bool | None = False
    """The outputs are best shown and saved as a table. None means the same as for the preceding step."""
    outputs_rows: bool = False
    """The keys of an output are column names, in which a dot separates the keys of a path."""
    passes_records_through: ClassVar[bool] = False
    """The step batches or routes its records, and changes none of them."""
    copies_parent_fields: ClassVar[bool] = False
    """Each output has a copy of every field around its item."""
    accepts_single_record: ClassVar[bool] = False
    """Selecting an object with fields of several types makes it the only item, instead of splitting it by key."""

    def __init__(self, step: StepT, input_tree: Node | None = None) -> None:
        self.step = step
        self.input_tree = input_tree
        """The structure of the step's input, if known. It shows which keys a flattened column name consists of."""

    @property
    def has_path(self) -> bool:
        return "path" in get_options(type(self.step))

    @property
    def keeps_paths(self) -> bool:
        """Whether the outputs have the input's fields at the same paths."""
        return self.step.preserves_structure

    @property
    def groups_items(self) -> bool:
        """Whether one output may hold several items."""
        return self.step.ordered or self.step.max_batch_size != 1

    @property
    def generates_columns(self) -> bool:
        """Whether the step makes columns that are not keys of its input, so an earlier `map` cannot select them."""
        return False

    # Options.

    @classmethod
    def get_initial_options(cls, columns: Sequence[str]) -> Options:
        """Return the options other than `path` that make a new step valid for records with these `columns`."""
        return {}

    @classmethod
    def get_selection_options(cls, selection: PathSelection) -> Options:
        """Return the options that selecting a path sets."""
        return {"path": str(selection.path)}

    def get_customized_names(self, current: PathSelection) -> list[str]:
        """Return the naming options that differ from the defaults for `current`. A new path keeps them."""
        return []

    def get_path_dependent_options(self) -> list[str]:
        """Return the options that refer to the current list. A new path clears them."""
        return []

    def get_dependent_changes(self, changes: Mapping[str, object]) -> Options:
        """Return the changes to other options of the step that must accompany `changes`."""
        return {}

    def make_names_explicit(self) -> StepT:
        """Return the step with its derived names set as options, so that a saved config shows them."""
        return self.step

    def suggest_clash_fix(self, clash: NameClash, used_names: set[str], source_name: str) -> Fix | None:
        """Return the change that resolves `clash`, using a name that is not in `used_names`."""
        option = get_options(type(self.step)).get(clash.option or "")
        if option is None:
            return None
        if option.get_value(self.step) is True:
            return Fix(f"Switch off “{option.label}”", {option.name: False})
        name = make_unique_name(clash.column, used_names)
        return Fix(f"Name the {option.label.lower()} {name}", {option.name: name})

    # Columns.

    def describe_column_origin(self, column: str) -> str:
        """Return where an output column comes from, for a column whose origin the run does not report."""
        return "added" if column == self.step.envelope_key else "kept"

    def get_input_column(self, column: str) -> str | None:
        """Return the input column that `column` is an unchanged copy of, if a filter may test that one instead."""
        return None

    def get_column_after_edit(self, edited: StepT, column: str, origin: str) -> str:
        """Return the name of an output column once the step is replaced by `edited`.

        `origin` is the column's origin as a run reports it, or empty if it is unknown.
        """
        return column

    def get_column_after_rename(self, rename: Rename, column: str) -> str:
        """Return the name of an output column once the input columns are renamed."""
        return rename(column) if self.step.preserves_structure or self.passes_records_through else column

    def get_options_after_rename(self, rename: Rename) -> Options:
        """Return the option changes that make the step read its input columns by their new names."""
        if not self.step.key_path:
            return {}
        return {"path": rename(get_options(type(self.step))["path"].get_value(self.step))}

    def format_column_reference(self, column: str) -> str:
        """Return the text with which the step's options refer to an input column."""
        return str(KeyPath((column,)))
