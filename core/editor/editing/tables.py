"""The lists that a `tables` step can turn into tables, its tables, and the fields that it can copy down."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from msgspec import UNSET, structs

from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import walk_tree
from splitwright.core.engine.report import Report
from splitwright.core.steps.tables.spec import KeyTuple, ResolvedList, TableList, Tables

_MAX_NODES = 5000


class NestedNode(NamedTuple):
    path: KeyPath
    """Relative to the step's item."""
    node: Node


class RelatedTable(NamedTuple):
    name: str
    """For a list that is not included, the name that its table would have."""
    title: str
    """The name, without the prefix that it shares with its parent."""
    keys: KeyTuple | None
    """From the item to the list. Empty for the main table, and None for a list that the sample's tree lacks."""
    is_included: bool
    row_count: int | None
    parent_names: tuple[str, ...] = ()
    parent_row: int | None = None
    depth: int = 0


class NestedNodes(dict[KeyTuple, NestedNode]):
    @cached_property
    def lists(self) -> Mapping[KeyTuple, NestedNode]:
        """The lists that can become tables."""
        return {keys: nested for keys, nested in self.items() if nested.node.is_list and not nested.node.holds_json}


@lru_cache(maxsize=1)  # The edit, its form and its diagnostics all need the same result.
def find_nested_nodes(item_node: Node | None) -> NestedNodes:
    """Return the descendants of `item_node` by their keys, depth-first. Wildcards and JSON in strings are skipped."""
    nested = NestedNodes()
    children: dict[Node | None, list[Node]] = {}

    def add_children(parent: Node, path: KeyPath) -> None:
        marked = path.join_key("", unnests=parent.is_list).marked
        parent_keys = path.names
        for node in children[parent]:
            if not node.is_wildcard:
                keys = (*parent_keys, node.key)
                nested[keys] = NestedNode(child_path := KeyPath(keys, marked), node)
                if node in children and not node.holds_json:
                    add_children(node, child_path)

    for node, _ in islice(walk_tree(item_node), _MAX_NODES) if item_node else ():
        children.setdefault(node.parent, []).append(node)
    if item_node and item_node in children:
        add_children(item_node, KeyPath())
    return nested


class TableListSelection:
    """The available and the selected lists of a `tables` step. Each edit returns a new `lists` option."""

    def __init__(self, step: Tables, nodes: NestedNodes) -> None:
        self._step, self._nodes = step, nodes
        self.sample_lists = nodes.lists
        defaults = {keys: TableList(str(nested.path)) for keys, nested in self.sample_lists.items()}
        self.selected = defaults
        if isinstance(step.lists, tuple):
            configured = (TableList(entry) if isinstance(entry, str) else entry for entry in step.lists)
            self.selected = {parse_path(entry.path).names: entry for entry in configured}
        self.available = defaults | self.selected

    def list_tables(self, report: Report | None) -> list[RelatedTable]:
        """Return the main table, the available lists and any other table of `report`, in pre-order."""
        step, counts, parents = self._step, (report and report.named) or {}, report.parents if report else {}
        resolved = self._resolve_lists(self.available) | self._resolve_lists(self.selected)
        names = {(): step.main_table} | {keys: resolved[keys].table for keys in self.available}
        children: dict[KeyTuple | None, list[RelatedTable]] = {}
        for keys in self.available:
            name, outer, nested = names[keys], resolved[keys].outer, self.sample_lists.get(keys)
            is_included, item_count = keys in self.selected, nested.node.count if nested else None
            row_count = counts.get(name, item_count) if is_included else item_count
            title = self.available[keys].name or ".".join(keys[len(outer) :])
            table = RelatedTable(name, title, keys, is_included, row_count, tuple(parents.get(name, [names[outer]])))
            children.setdefault(outer, []).append(table)
        keys_by_name = {name: keys for keys, name in names.items()}
        for name in counts:
            if name not in keys_by_name:
                outer = keys_by_name.get(next(iter(parents.get(name, ())), ""), ())
                title = name.removeprefix(names[outer] + step.separator)
                table = RelatedTable(name, title, None, True, counts[name], tuple(parents.get(name, ())))
                children.setdefault(outer, []).append(table)
        tables, stack = [], [RelatedTable(step.main_table, step.main_table, (), True, counts.get(step.main_table))]
        while stack:
            tables.append(table := stack.pop())
            for child in reversed(children.get(table.keys, ())):
                stack.append(child._replace(parent_row=len(tables) - 1, depth=table.depth + 1))
        return tables

    def get_table_names(self) -> dict[KeyTuple, str]:
        """Return the name of the main table and of each selected list's table, by their keys."""
        resolved = self._resolve_lists(self.selected)
        return {(): self._step.main_table} | {keys: named.table for keys, named in resolved.items()}

    def get_default_table_name(self, keys: KeyTuple) -> str:
        """Return the name that the table at `keys` has unless the config names it."""
        if not keys:
            return structs.replace(self._step, name=UNSET).main_table
        lists = {outer: entry for outer, entry in self.selected.items() if _is_prefix(outer, keys)}
        return self._resolve_lists(lists | {keys: TableList(lists[keys].path)})[keys].table

    def _resolve_lists(self, lists: Mapping[KeyTuple, TableList]) -> dict[KeyTuple, ResolvedList]:
        return _resolve_lists(self._step.main_table, self._step.separator, tuple(lists.values()))

    def find_mixed_lists(self) -> list[KeyPath]:
        """Return the paths that hold an array in some sample records, and an object or a scalar in others."""
        lists = self.sample_lists.values()
        return [path for path, node in lists if node.sampled and node.sampled.types.keys() - {"array", "null"}]

    def with_all_lists(self) -> list[object]:
        """Name every known list. Only a named list takes a lone value into its table."""
        return _serialize_lists({keys: self.available[keys] for keys in self.sample_lists})

    def with_list(self, keys: KeyTuple) -> list[object]:
        """Select the list at `keys`, and the lists that enclose it."""
        return _serialize_lists(
            {
                list_keys: entry
                for list_keys, entry in self.available.items()
                if list_keys in self.selected or _is_prefix(list_keys, keys)
            }
        )

    def with_only_list(self, keys: KeyTuple) -> list[object]:
        """Select the list at `keys` and the lists that enclose it, and deselect all others."""
        return _serialize_lists({outer: entry for outer, entry in self.available.items() if _is_prefix(outer, keys)})

    def deselect_list(self, keys: KeyTuple) -> list[object]:
        """Deselect the list at `keys`, and the lists nested in it."""
        return _serialize_lists(
            {list_keys: entry for list_keys, entry in self.selected.items() if not _is_prefix(keys, list_keys)}
        )

    def rename_table(self, keys: KeyTuple, name: str) -> list[object]:
        return _serialize_lists(self.selected | {keys: TableList(self.selected[keys].path, name or None)})

    def iter_copyable_fields(self) -> Iterator[tuple[str, Node, KeyTuple]]:
        """Yield the relative path, the node and the table's keys for each scalar field of a parent table."""
        parent_tables = {keys[:length] for keys in self.selected for length in range(len(keys))}
        for keys, (path, node) in self._nodes.items():
            table = keys[: max(path.marked, default=-1) + 1]
            if table in parent_tables and not (node.is_list or node.has_children):
                yield str(KeyPath(keys[len(table) :])), node, table


@lru_cache(maxsize=8)  # Several controls need the names after each edit.
def _resolve_lists(main_table: str, separator: str, lists: tuple[TableList, ...]) -> dict[KeyTuple, ResolvedList]:
    return Tables(name=main_table, separator=separator, lists=lists).resolve_lists()


def _is_prefix(outer: KeyTuple, inner: KeyTuple) -> bool:
    return inner[: len(outer)] == outer


def _serialize_lists(lists: Mapping[KeyTuple, TableList]) -> list[object]:
    return [{"path": entry.path, "as": entry.name} if entry.name else entry.path for entry in lists.values()]
