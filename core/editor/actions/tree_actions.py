"""Menu actions for a node of the source tree. Each returns a config and the index of the step to show."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from splitwright.core.config import Config
from splitwright.core.data.constants import to_json_data
from splitwright.core.data.paths import ALL_ENTRIES, KeyPath, parse_path
from splitwright.core.editor.editing.changes import Edit, StepData, insert_step, set_options
from splitwright.core.editor.editing.conditions import DEFAULT_RULE, set_rule_field
from splitwright.core.editor.editing.exclusions import can_exclude_field, drop_automatic_exclusions, exclude_field
from splitwright.core.editor.editing.lookups import add_lookup, find_lookup_index
from splitwright.core.editor.editing.remove_paths import delete_remove_paths, get_remove_step, remove_fields
from splitwright.core.editor.editing.splits import find_split_index, fit_to_sample, select_node
from splitwright.core.editor.editing.step_input import StepInput
from splitwright.core.editor.editing.unpack_edits import insert_unpack_steps
from splitwright.core.editor.fields import format_relative_path
from splitwright.core.editor.rules.parent_fields import add_parent_field, format_parent_fields
from splitwright.core.editor.suggestions.copied_fields import ParentFieldSelection
from splitwright.core.editor.suggestions.first_guess import make_rows_step
from splitwright.core.editor.suggestions.lookups import LookupFinder
from splitwright.core.editor.suggestions.packed_values import PackedValue, detect_packing
from splitwright.core.editor.suggestions.split_options import is_part_of_record
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import find_node, get_nodes_on_path, get_siblings
from splitwright.core.steps import Filter, Route, Rows
from splitwright.core.steps.filter.spec import Rule
from splitwright.core.steps.options import get_options
from splitwright.core.steps.split import as_split


class TreeAction(NamedTuple):
    label: str
    edit: Callable[[], Edit]
    """Calling it may raise a ConfigError."""
    removes_node: bool = False
    """Delete and Backspace trigger this action."""
    opens_step: bool = False
    """The user must complete the edited step, so it is selected even if it precedes the selected one."""


class TreeActions:
    """`step_input` belongs to the step at `find_split_index`. `records` is its input before automatic exclusions."""

    def __init__(
        self, config: Config, step_input: StepInput, records: Sequence[bytes], *, is_guessed: bool = False
    ) -> None:
        self._config = config
        self._step_input = step_input
        self._records = records
        self._is_guessed = is_guessed
        self._index = find_split_index(config)
        self._step = as_split(config.steps[self._index]) if self._index < len(config.steps) else None
        self._without_exclusions = drop_automatic_exclusions(config, self._index, step_input)
        self._parent_selection = (
            ParentFieldSelection(self._step, step_input.tree) if isinstance(self._step, Rows) else None
        )

    def get_actions(self, path: KeyPath) -> list[TreeAction]:
        _, _, unfiltered = self._without_exclusions
        node = unfiltered.find_node(path)
        packed = (
            detect_packing(node, self._records) if node and not (node.parent and node.parent.in_json_text) else None
        )
        can_split = node and (node.is_splittable or node.kind == "object")
        actions = [
            TreeAction("Split", partial(self._split, node)) if node and can_split else None,
            self._get_data_keys_action(node) if node else None,
            self._get_filter_action(node) if node else None,
            self._get_lookup_action(node) if node else None,
            self._get_copy_action(self._step_input.find_node(path)),
            self._get_remove_action(path, node),
            TreeAction(packed.special_label or "Unpack", partial(self._unpack, packed)) if packed else None,
            TreeAction("Route by this field", edit) if node and (edit := self._get_route_edit(node)) else None,
        ]
        return [action for action in actions if action]

    def _get_lookup_action(self, node: Node) -> TreeAction | None:
        if not (suggestions := LookupFinder(node.lineage[0], self._records).find_sources(node)):
            return None
        index = find_lookup_index(self._config, self._index)
        return TreeAction("Look up", partial(add_lookup, self._config, index, suggestions[0]))

    def _get_data_keys_action(self, node: Node) -> TreeAction | None:
        """Replace the object's key in the split's path with `*`, or else split the object by its keys."""
        if node.kind not in ("object", "map") or not node.entries.types:
            return None
        depth, split_path = len(node.path.keys), self._step.key_path if self._step else KeyPath()
        is_on_path = self._step and split_path.keys[:depth] == node.path.keys
        rest = split_path.keys[depth:] if is_on_path else ()
        if rest[:1] == (ALL_ENTRIES,) or (is_on_path and not rest and self._step and self._step.mode == "object"):
            return None
        target = find_node(node.entries, KeyPath(rest[1:])) if rest else None
        if target is None:
            target = node.entries if {*node.entries.types} - {"null"} == {"array"} else node
        return TreeAction("Treat keys as data", partial(self._split_by_keys, target, is_object=target is node))

    def _split_by_keys(self, target: Node, *, is_object: bool) -> Edit:
        config, index = self._split(target)
        if is_object:
            changes = {"mode": "object", "single_as_list": False}
            config = set_options(
                config,
                index,
                changes | ({"holds": target.holds or "records"} if isinstance(config.steps[index], Rows) else {}),
            )
        return Edit(config, index)

    def _get_filter_action(self, node: Node) -> TreeAction | None:
        """A field inside a list filters the items of the innermost such list, and any other field the records."""
        if node.parent is None or node.kind not in ("text", "other", "plain values") or node.in_json_text:
            return None
        start = next((outer for outer in reversed(node.lineage[:-1]) if outer.is_list), node.lineage[0])
        if any(inner.is_wildcard for inner in node.lineage[len(start.lineage) :]):
            return None
        rule = set_rule_field(DEFAULT_RULE, format_relative_path(start, node), node)
        return TreeAction("Filter…", partial(self._add_filter, start.path, rule), opens_step=True)

    def _add_filter(self, path: KeyPath, rule: Rule) -> Edit:
        """The filter precedes the automatic exclusions, since it may test a field that they remove."""
        index = self._without_exclusions[1]
        previous = self._config.steps[index - 1] if index else None
        if isinstance(previous, Filter) and previous.key_path.keys == path.keys and previous.match == "all":
            return Edit(
                set_options(self._config, index - 1, {"where": to_json_data([*previous.where, rule])}), index - 1
            )
        step = {"type": "filter", "path": str(path), "where": to_json_data([rule])}
        return Edit(insert_step(self._config, index, step), index)

    def _split(self, node: Node) -> Edit:
        if self._step is None:
            config = insert_step(self._config, self._index, make_rows_step(node, self._step_input.source_name))
            return fit_to_sample(config, self._index, self._step_input)
        return select_node(self._config, self._index, node, self._step_input, with_required_options=True)

    def _get_copy_action(self, node: Node | None) -> TreeAction | None:
        label, step = "Copy to each item", self._step
        if (
            node is None
            or step is None
            or "parent_fields" not in get_options(type(step))
            or not self._is_parent_field(node)
        ):
            return None
        if (remaining_fields := self._get_parent_fields_without(node.path)) is not None:
            if self._parent_selection is None or self._parent_selection.is_named(node.path):
                return TreeAction("Stop copying", partial(self._set_parent_fields, remaining_fields))
            exclude = partial(exclude_field, self._config, self._index, node.path, self._step_input)
            return TreeAction("Stop copying", exclude) if can_exclude_field(node.path, self._step_input) else None
        fields: Sequence[object] | None
        if self._parent_selection:
            fields = self._parent_selection.with_field(node.path)
        else:
            fields = add_parent_field(step, str(node.path), self._step_input.get_item_fields(step))
        return TreeAction(label, partial(self._set_parent_fields, fields))

    def _set_parent_fields(self, fields: Sequence[object] | None) -> Edit:
        if not (fields or self._parent_selection):
            fields = None  # The default copies no field, so the option is omitted.
        return Edit(set_options(self._config, self._index, {"parent_fields": fields}), self._index)

    def _get_parent_fields_without(self, path: KeyPath) -> Sequence[object] | None:
        """Return the step's `parent_fields` without `path`, or None if that field is not copied."""
        if self._parent_selection:
            return (
                None
                if self._parent_selection.get_copy_state(path) == "none"
                else self._parent_selection.list_paths_without(path)
            )
        parents = self._step.get_parent_fields() if self._step else []
        others = [
            parent
            for parent in parents
            if parse_path(parent[0], allows_indices=True).keys[: len(path.keys)] != path.keys
        ]
        return None if len(others) == len(parents) else format_parent_fields(others) or []

    def _get_path_nodes(self) -> list[Node]:
        return (
            get_nodes_on_path(self._step_input.tree, self._step.key_path)
            if self._step_input.tree and self._step
            else []
        )

    def _is_parent_field(self, node: Node) -> bool:
        """Return whether `node` is a sibling of a node on the split's path, or is nested in such an object."""
        sibling_keys = {
            sibling.path.keys for path_node in self._get_path_nodes() for sibling in get_siblings(path_node)
        }
        return any(ancestor.path.keys in sibling_keys for ancestor in _iter_enclosing_objects(node))

    def _get_remove_action(self, path: KeyPath, node: Node | None) -> TreeAction | None:
        for index in range(self._index):
            step = get_remove_step(self._config, index)
            is_listed = step and any(removed_path.keys == path.keys for removed_path in step.key_paths)
            if step and is_listed and (step.also or self._config.steps[1:]):
                return TreeAction("Restore", partial(self._restore, index, path))
        is_split = self._step and self._step.key_path.keys[: len(path.keys)] == path.keys
        if node is None or node.parent is None or node.is_wildcard or node.parent.in_json_text or is_split:
            return None
        return TreeAction("Remove", partial(self._remove, node), removes_node=True)

    def _restore(self, index: int, path: KeyPath) -> Edit:
        config = delete_remove_paths(self._config, index, [str(path)])
        return Edit(config, index if len(config.steps) == len(self._config.steps) else self._index - 1)

    def _remove(self, node: Node) -> Edit:
        config = self._config
        # A parent field that is in no record would fail the run.
        is_named = self._parent_selection is None or self._parent_selection.is_named(node.path)
        if is_named and (remaining_fields := self._get_parent_fields_without(node.path)) is not None:
            config = self._set_parent_fields(remaining_fields).config
        return remove_fields(config, self._index, [str(node.path)])

    def _unpack(self, packed: PackedValue) -> Edit:
        config, index, step_input = self._without_exclusions
        return Edit(
            insert_unpack_steps(config, index, [packed], step_input, self._records, is_guessed=self._is_guessed), index
        )

    def _get_route_edit(self, node: Node) -> Callable[[], Edit] | None:
        """Return the edit that routes whole records by `node`. It may replace a guessed split, but never the user's."""
        is_scalar = node.parent and node.kind in ("text", "other") and not (node.in_json_text or node.path.has_wildcard)
        has_only_routes = all(isinstance(step, Route) for step in self._config.steps[self._index :])
        if not (is_scalar and (self._is_guessed or has_only_routes)):
            return None
        lists = [ancestor for ancestor in node.lineage[1:] if ancestor.is_list]
        if not lists:
            return partial(self._replace_trailing_steps, {"type": "route", "by": str(node.path)})
        if lists[1:] or is_part_of_record(lists[0]):
            return None  # The list's items are not records.
        split_step = {"type": "payloads", "path": str(lists[0].path), "unwrap_single": True}
        return partial(
            self._replace_trailing_steps, split_step, {"type": "route", "by": format_relative_path(lists[0], node)}
        )

    def _replace_trailing_steps(self, *steps: StepData) -> Edit:
        config, index, _ = self._without_exclusions
        config = config.replace(steps=config.steps[:index])
        for step in steps:
            config = insert_step(config, len(config.steps), step)
        return Edit(config, len(config.steps) - 1)


def _iter_enclosing_objects(node: Node) -> Iterator[Node]:
    yield node
    if node.parent and node.parent.kind in ("object", "map") and not (node.is_wildcard or node.parent.holds_json):
        yield from _iter_enclosing_objects(node.parent)
