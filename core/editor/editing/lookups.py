"""Adds a `lookup` step for a field, and keeps the step's options consistent when one of them is picked."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec import UNSET

from splitwright.core.config import Config, step_to_dict
from splitwright.core.data.column import Column
from splitwright.core.data.matching import match_non_blank
from splitwright.core.data.objects import get_field
from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.data.scalars import abbreviate_value
from splitwright.core.editor.editing.changes import Edit, insert_step, set_options
from splitwright.core.editor.editing.step_input import StepInput
from splitwright.core.editor.fields import read_values_at, unnest_values
from splitwright.core.editor.rules.base import Options
from splitwright.core.editor.rules.parent_fields import add_parent_field
from splitwright.core.editor.suggestions.lookups import (
    LookupFinder,
    LookupSuggestion,
    format_paths,
    get_entry_node,
    name_result,
)
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import find_node
from splitwright.core.steps import Filter, Lookup, Map, Remove, Rows, Unpack
from splitwright.core.steps.base import parse_path_option
from splitwright.core.steps.remove.tracing import create_tracer

_MAX_EXAMPLE_RECORDS = 20


def find_lookup_index(config: Config, index: int) -> int:
    """Return the index for a lookup that is added at `index`: before any split, and before removals that precede it."""
    index = next((position for position, step in enumerate(config.steps[:index]) if step.changes_cardinality), index)
    while index and isinstance(config.steps[index - 1], Remove):
        index -= 1
    return index


def find_lookup_edit(
    config: Config,
    index: int,
    path: KeyPath,
    get_step_input: Callable[[int], StepInput],
    get_step_records: Callable[[int], Sequence[bytes]],
) -> Callable[[], Edit] | None:
    """Return the edit that looks up the field at `path` in the input of step `index`, if the sample has a source.

    The step is added at the first index at which the records have both the field and its source.
    """
    for earlier_index, paths in reversed([*_trace_path(config, index, path)]):
        if earlier_index < index and isinstance(config.steps[earlier_index], Lookup | Filter | Unpack):
            continue
        if tree := get_step_input(earlier_index).tree:
            for key in filter(None, (find_node(tree, one) for one in paths)):
                if suggestions := LookupFinder(tree, get_step_records(earlier_index)).find_sources(key):
                    return partial(add_lookup, config, earlier_index, suggestions[0])
    return None


def add_lookup(config: Config, index: int, suggestion: LookupSuggestion) -> Edit:
    options = {name: value for name, value in suggestion.options.items() if value}
    return Edit(
        propagate_result(insert_step(config, index, {"type": "lookup"} | options), index, suggestion.key), index
    )


def propagate_result(config: Config, index: int, key: Node) -> Config:
    """Add the result of the lookup at `index` to the later parent fields and map entries that select its key."""
    lookup = config.steps[index]
    assert isinstance(lookup, Lookup)
    result_path = str(lookup.key_path.join_key(lookup.to))
    for later_index, step in enumerate(config.steps[index + 1 :], index + 1):
        changes: Options = {}
        if isinstance(step, Map) and not step.keep_others:
            columns = (entry.column for entry in step.fields if entry.column)
            if column := next((one for one in columns if one.endswith(lookup.keys[-1])), None):
                entry = {"from": column.removesuffix(lookup.keys[-1]) + lookup.to}
                changes = {"fields": [*step_to_dict(step)["fields"], entry]}
        elif isinstance(step, Rows):
            if key.path.keys in (parse_path(text).keys for text in step.parent_fields or ()):
                changes = {"parent_fields": [*(step.parent_fields or ()), result_path]}
        elif key.path.keys in (parse_path(text, allows_indices=True).keys for text, _ in step.get_parent_fields()):
            changes = {"parent_fields": add_parent_field(step, result_path, ())}
        config = set_options(config, later_index, changes) if changes else config
    return config


def get_option_changes(suggestion: LookupSuggestion) -> Options:
    """Return the changes that make an existing step the suggested one."""
    return {name: value or UNSET for name, value in suggestion.options.items()}


def find_example_result(step: Lookup, outputs: Sequence[bytes]) -> str | None:
    """Return the start of the first value that the step fetched in its `outputs`, as JSON."""
    owners, _ = unnest_values(*read_values_at(Column.from_json(outputs[:_MAX_EXAMPLE_RECORDS]), step.key_path))
    results = get_field(owners, step.to)
    rows = match_non_blank(results).find_nonzero()
    if not rows:
        return None
    first = results.take(rows.slice(0, 1))
    # A string is encoded again, so that an escaped letter is shown as the letter.
    text = first.get_strings()[0]
    return abbreviate_value(Column.from_strings([text], first.tape) if text else first, 0)


class LookupEditor:
    """Each `pick_` method returns the option changes for one choice, or raises a ConfigError for an invalid path."""

    def __init__(self, step: Lookup, tree: Node | None, records: Sequence[bytes]) -> None:
        self._step, self._tree, self._records = step, tree, records
        self.owner = tree and find_node(tree, step.key_path)
        """The objects that are extended."""
        source = tree and find_node(tree, step.source_path)
        self.entry = source and get_entry_node(source, step.source_keys)
        self._key = self._find_key(step.keys[-1])

    def suggest_sources(self, key: Node | None = None) -> list[LookupSuggestion]:
        """Return the sources that have the values of `key`, or of the step's own key."""
        key = key or self._key
        return LookupFinder(self._tree, self._records).find_sources(key) if self._tree and key else []

    def pick_path(self, path: str, node: Node | None) -> Options:
        best = self._tree and node and LookupFinder(self._tree, self._records).find_best(node)
        return get_option_changes(best) if best else {"path": path if parse_path_option(path, "path") else UNSET}

    def pick_keys(self, keys: Sequence[str], source_keys: Sequence[str]) -> Options:
        """A new single key also gets its likely source."""
        key = self._find_key(keys[0]) if len(keys) == len(self._step.keys) == 1 else None
        if key and (suggestions := self.suggest_sources(key)):
            return get_option_changes(suggestions[0])
        return {"key": format_paths(keys), "source_key": format_paths(source_keys) or UNSET}

    def pick_source(self, source: str) -> Options:
        keys = parse_path_option(source, "source", allows_indices=True).keys
        if suggestion := next((one for one in self.suggest_sources() if one.source.path.keys == keys), None):
            return get_option_changes(suggestion)
        return {"source": source}

    def pick_value(self, value: str | None) -> Options:
        """The name of the result follows the value, unless the user has changed it."""
        parse_path_option(value or "", "value", allows_indices=True)
        if self._key and self._step.to == name_result(self._key, self._step.source_path, self._step.value):
            return {"value": value or UNSET, "to": name_result(self._key, self._step.source_path, value)}
        return {"value": value or UNSET}

    def _find_key(self, path: str) -> Node | None:
        return self.owner and find_node(self.owner, parse_path_option(path, "key", allows_indices=True))


def _trace_path(config: Config, index: int, path: KeyPath) -> Iterator[tuple[int, list[KeyPath]]]:
    """Yield `index` and each earlier one, with the paths that the field may have in that step's input."""
    paths = {path.keys}
    for step_index in range(index, -1, -1):
        yield step_index, [KeyPath(keys) for keys in sorted(paths, key=str)]
        if step_index:
            tracer = create_tracer(config.steps[:step_index])
            paths = {source for keys in paths for source in tracer.find_possible_sources(keys)}
