"""The base class of the step specs. A spec declares a step's options, validates them and describes its outputs.

The operator beside each spec executes it. Editing rules are in `core/editor/rules`, and report wording in `wording`.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar, NamedTuple

import msgspec

from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.errors import ConfigError, PathError
from splitwright.core.steps.map.value_types import TIME_TYPES
from splitwright.core.steps.options import get_options, option

PositiveInt = Annotated[int, msgspec.Meta(ge=1)]
NonEmptyStr = Annotated[str, msgspec.Meta(min_length=1)]


class TableLink(NamedTuple):
    """The relation of a child table to its ancestor tables."""

    parent: str
    """The name of the parent table."""
    copies: dict[str, tuple[str, str]]
    """For each column that `copy_down` may add, the source table and the source column."""
    mapped_columns: tuple[str, ...] = ()
    """The columns that the table's entries in `fields` output."""


class Step(msgspec.Struct, frozen=True, kw_only=True, tag_field="type", forbid_unknown_fields=True):
    """A subclass passes `tag="..."`, which is its `type` in a config file, and declares each option as a field."""

    ordered: ClassVar[bool] = False
    """The step needs the whole stream in order, so it cannot run in parallel."""
    preserves_structure: ClassVar[bool] = False
    """The step only deletes records or values. All that remains keeps its path."""
    changes_cardinality: ClassVar[bool] = False
    """The step splits or merges records, so its outputs are a new kind of record."""
    names_outputs: ClassVar[bool] = False
    """The step sends each output to a named file or table, so it must be the last step."""

    description: Annotated[
        str | None,
        option(
            "Description",
            "A comment on the step; no effect on a run.",
            kind="description",
            brief="Why this step is here. It is saved in the config.",
            rare=True,
        ),
    ] = None
    optional: Annotated[
        bool,
        option(
            "Ignore missing fields",
            "Don't warn when the path or a field is missing from every record.",
            brief="No warning if no record has a field that this step reads.",
            rare=True,
            ignored=lambda step: None if step.key_path or step.get_referenced_names() else "The step reads no field.",
        ),
    ] = False

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    # Validation.

    def check(self) -> None:
        """Raise a ConfigError for invalid options that their types alone do not rule out."""
        for declared in get_options(self.__class__).values():
            if declared.refused and declared.is_set(self) and (reason := declared.refused(self)):
                raise ConfigError(reason, declared.name)

    def check_after(self, earlier: Sequence["Step"]) -> None:
        """Raise a ConfigError if this step cannot follow the steps in `earlier`."""

    # Inputs.

    @property
    def key_path(self) -> KeyPath:
        """The parsed `path` option. The empty path is the record itself."""
        return KeyPath()

    @property
    def key_paths(self) -> tuple[KeyPath, ...]:
        """`key_path`, and any further paths that the step operates on."""
        return (self.key_path,)

    def get_parent_fields(self) -> list[tuple[str, str]]:
        """Return the path and the output name of each parent field."""
        return []

    def get_referenced_names(self) -> list[str]:
        """Return the keys and column names that the step looks up in its input records."""
        return [name for path in self.key_paths for name in path.names]

    @property
    def has_timeout(self) -> bool:
        """Whether a timeout can produce an output while no input arrives."""
        return False

    @property
    def generates_ids(self) -> bool:
        """Whether the step needs the record hashes that generated ids depend on."""
        return False

    # Outputs.

    @property
    def adds_parts(self) -> bool:
        """Whether each output has the `_parts` field that a `join` step needs."""
        return False

    @property
    def max_batch_size(self) -> int | None:
        """The maximum number of items or records in one output, or None for no limit."""
        return None if self.ordered else 1

    @property
    def outputs_batches(self) -> bool:
        """Whether an output that is a list is a batch of items, and not a value from the data."""
        return False

    @property
    def envelope_key(self) -> str | None:
        """The key that each batch is wrapped in."""
        return None

    def get_added_fields(self) -> list[tuple[str, str]]:
        """Return the fields that the step adds, in order, as pairs of field name and option name."""
        return []

    def get_guaranteed_names(self, added_before: set[str]) -> set[str]:
        """Return the added fields that every output has, if every input has those in `added_before`."""
        return added_before if self.preserves_structure else set()

    def get_fixed_columns(self, input_columns: tuple[str, ...]) -> tuple[str, ...]:
        """Return the output columns that do not depend on the data. `input_columns` has those of the input."""
        return ()

    def get_fixed_types(self, input_types: Mapping[str, str]) -> dict[str, str]:
        """Return the column types that do not depend on the data. `input_types` has those of the input."""
        fixed_columns = self.get_fixed_columns(tuple(input_types))
        # A writer checks the values of a date column, so that type can safely follow its name through any step.
        return {name: kind for name, kind in input_types.items() if name in fixed_columns or kind in TIME_TYPES}

    def get_fixed_outputs(self) -> Mapping[str, tuple[str, ...]]:
        """Return the named outputs that exist for any input, each with its guaranteed columns."""
        return {}

    def get_fixed_output_types(self, input_types: Mapping[str, str]) -> Mapping[str, Mapping[str, str]]:
        """Return the declared column types of each named output that has its own, by output name."""
        return {}

    def get_table_links(self) -> dict[str, TableLink]:
        """Return the relation of each child table to its ancestors, by table name."""
        return {}


def parse_path_option(text: str, option_name: str, *, allows_indices: bool = False) -> KeyPath:
    """Parse `text`, and report a syntax error as a ConfigError for `option_name`."""
    try:
        return parse_path(text, allows_indices=allows_indices)
    except PathError as error:
        raise ConfigError(str(error), option_name) from None


def check_distinct_names(names: list[tuple[str, str]]) -> None:
    """Raise a ConfigError for a duplicate name. `names` pairs each name with the option that sets it."""
    option_by_name: dict[str, str] = {}
    for name, option_name in names:
        if name in option_by_name:
            is_parent_field = "parent_fields" in (option_by_name[name], option_name)
            remedy = describe_parent_rename(name) if is_parent_field else "Use a different name."
            if option_by_name[name] == option_name:
                raise ConfigError(f'The name "{name}" is used twice. {remedy}', option_name)
            raise ConfigError(f'The name "{name}" is already added by {option_by_name[name]}. {remedy}', option_name)
        option_by_name[name] = option_name


def describe_parent_rename(name: str, path: str = "...") -> str:
    """Return the sentence that tells how to rename the parent field `name`, which is read from `path`."""
    entry = json.dumps({"path": path, "as": f"parent_{name}"}, ensure_ascii=False)
    return f'Rename the parent field with "as" in parent_fields: {entry}.'
