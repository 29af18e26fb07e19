"""Locates, reads and writes the options that select a step's columns: a `map` step, or a table in `tables.fields`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec import UNSET, structs

from splitwright.core.config import Config, step_to_dict
from splitwright.core.data.constants import to_json_data
from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.editor.editing.changes import Edit, insert_step, remove_step, set_options
from splitwright.core.editor.rules import get_rules
from splitwright.core.steps import Filter, Map, MapField, Payloads, Remove, Tables
from splitwright.core.steps.map.spec import WHOLE_RECORD

IDENTITY_MAP = Map(fields=(), keep_others=True)
_SCALAR_MAP = Map(fields=(MapField(WHOLE_RECORD, VALUE_KEY),))
_COLUMN_OPTIONS = ("fields", "keep_others", "exclude", "fields_first")


@dataclass(frozen=True)
class ColumnTarget:
    config: Config
    step_index: int
    """The index of the `tables` step or the `map` step, or the index at which a new map is inserted."""
    table: str | None = None
    """For a `tables` step, the table's name."""
    is_new: bool = False
    reads_scalars: bool = False
    """The records are not objects, so their only column is `value`."""

    @cached_property
    def map(self) -> Map:
        """The current options, as a `map` step."""
        step = None if self.is_new else self.config.steps[self.step_index]
        if isinstance(step, Tables):
            return step.table_maps.get(self.table or "", IDENTITY_MAP)
        return step if isinstance(step, Map) else _SCALAR_MAP if self.reads_scalars else IDENTITY_MAP

    @property
    def key_columns(self) -> tuple[str, ...]:
        """The columns that are always output first."""
        step = None if self.is_new else self.config.steps[self.step_index]
        return step.get_key_columns(self.table or "") if isinstance(step, Tables) else ()

    @cached_property
    def input_config(self) -> Config:
        """A config whose outputs are the records or rows that the entries read."""
        steps = self.config.steps[: self.step_index]
        if not self.is_new and isinstance(step := self.config.steps[self.step_index], Tables):
            steps += (structs.replace(step, fields=None),)
        elif self.map.key_path:
            steps += (Payloads(path=str(self.map.key_path), single_as_list=True),)
        return self.config.replace(steps=steps)

    def get_names_read_later(self) -> dict[str, int]:
        """Return each output name that a later step reads, with the index of the first such step."""
        names: dict[str, int] = {}
        for index in () if self.map.key_path else range(self.step_index + (not self.is_new), len(self.config.steps)):
            step = self.config.steps[index]
            names = dict.fromkeys([*step.get_referenced_names(), str(step.key_path)], index) | names
            if isinstance(step, Map) and not (step.keep_others or step.key_path):
                break
        return names

    def write_map(self, step: Map) -> Edit:
        """Store the column options of `step`. An edit that leaves an open map with no effect deletes that map."""
        config, index = self.config, self.step_index
        options = {name: value for name, value in step_to_dict(step).items() if name in _COLUMN_OPTIONS}
        if self.table is not None:
            fields = step_to_dict(config.steps[index]).get("fields", {})
            fields[self.table] = (
                {name: value for name, value in options.items() if value} if step.keep_others else options["fields"]
            )
            if step == IDENTITY_MAP:
                del fields[self.table]
            return Edit(set_options(config, index, {"fields": fields or UNSET}), index)
        if self.is_new:
            if step == self.map:
                return Edit(config, max(index - 1, 0))
            return Edit(insert_step(config, index, {"type": "map", **options}), index)
        has_only_column_options = step_to_dict(self.map).keys() <= {"type", *_COLUMN_OPTIONS}
        if step == IDENTITY_MAP != self.map and self.map.keep_others and has_only_column_options and index:
            return Edit(remove_step(config, index), index - 1)
        return Edit(set_options(config, index, dict.fromkeys(_COLUMN_OPTIONS, UNSET) | options), index)


def find_column_target(config: Config, shown_index: int, output_name: str | None = None) -> ColumnTarget:
    """Return the target for the columns of the step at `shown_index`, or of its table `output_name`.

    A map that only filters and removals separate from the step is reused. A new map goes after those, so that they can
    read the columns that it drops, and before a `batch` or a `route` step.
    """
    step = config.steps[shown_index]
    if isinstance(step, Tables):
        return ColumnTarget(config, shown_index, step.main_table if output_name is None else output_name)
    if isinstance(step, Map):
        return ColumnTarget(config, shown_index)
    end = shown_index + 1
    while end and get_rules(config.steps[end - 1]).passes_records_through:
        end -= 1
    start = end
    while start and isinstance(config.steps[start - 1], Filter):
        start -= 1
    while end < len(config.steps) and isinstance(config.steps[end], Filter | Remove):
        end += 1
    map_index = next((index for index in (end, start - 1) if get_map_step(config, index)), None)
    return ColumnTarget(config, end, is_new=True) if map_index is None else ColumnTarget(config, map_index)


def get_map_step(config: Config, index: int) -> Map | None:
    """Return the step at `index` if it is a map of whole records."""
    step = config.steps[index] if 0 <= index < len(config.steps) else None
    return step if isinstance(step, Map) and not step.key_path else None


def set_map_entries(
    config: Config, map_index: int, entries: Sequence[MapField], *, keep_others: bool = False
) -> Config:
    """Set the entries of the map at `map_index`, inserting the step if there is none."""
    if not get_map_step(config, map_index):
        config = insert_step(config, map_index, {"type": "map", "fields": to_json_data(entries)})
    return set_options(config, map_index, {"fields": to_json_data(entries), "keep_others": keep_others or UNSET})
