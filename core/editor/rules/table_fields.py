"""Keeps the `fields` option of a `tables` step attached to its tables and columns when their names change."""

from collections.abc import Callable

from msgspec import UNSET, structs

from splitwright.core.data.constants import to_json_data
from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import find_item_node, find_node, split_flattened_name
from splitwright.core.steps import MapField, Tables
from splitwright.core.steps.tables.spec import KeyTuple, TableFields


def get_renamed_table_fields(step: Tables, edited: Tables, input_tree: Node | None) -> object:
    """Return the `fields` of `step` with the names that `edited` gives its tables and columns.

    `input_tree` shows which separators in a name join nested keys. The entry of a table that `edited` lacks is
    dropped. The result is JSON data, or UNSET if it is empty.
    """
    item_node = input_tree and find_item_node(input_tree, step)
    keys_by_table = {table: _find_table_keys(step, table, item_node) for table in step.fields or ()}
    keys_by_table |= {step.main_table: ()} | {named.table: keys for keys, named in step.resolve_lists().items()}
    new_names = {table: name for table, keys in keys_by_table.items() if (name := _get_table_name(edited, keys))}
    copied_names = {
        step.separator.join([table, *keys]): edited.separator.join([name, *keys])
        for table, name in new_names.items()
        for keys in (parse_path(path).names for path in step.copy_down or ())
    }
    entry_keys = zip(step.get_entry_key_fields(), edited.get_entry_key_fields(), strict=False)
    entry_key_names = {old: new for (_, old), (_, new) in entry_keys}

    def make_renamer(table: str) -> Callable[[str], str]:
        node = item_node and find_node(item_node, KeyPath(keys_by_table[table]))
        added_names = copied_names if keys_by_table[table] else entry_key_names
        return lambda name: (
            added_names.get(name) or edited.separator.join(split_flattened_name(node, name, step.separator) or [name])
        )

    fields = {
        new_names[table]: _rename_sources(value, make_renamer(table))
        for table, value in (step.fields or {}).items()
        if table in new_names
    }
    return to_json_data(fields) or UNSET


def _find_table_keys(step: Tables, table: str, item_node: Node | None) -> KeyTuple:
    """Return the keys from the item to the list that has the derived table name `table`."""
    joined_keys = table.removeprefix(step.main_table + step.separator)
    return split_flattened_name(item_node, joined_keys, step.separator) or (joined_keys,)


def _get_table_name(step: Tables, keys: KeyTuple) -> str | None:
    """Return the table name of the list at `keys`, or None if `step.lists` omits that list."""
    if not keys or step.lists is UNSET:
        return step.separator.join([step.main_table, *keys])
    joined_keys, lists = step.separator.join(keys), step.resolve_lists().items()
    return next((named.table for list_keys, named in lists if step.separator.join(list_keys) == joined_keys), None)


def _rename_sources(value: tuple[MapField, ...] | TableFields, rename: Callable[[str], str]) -> object:
    if isinstance(value, tuple):
        return [entry.rename_sources(rename) for entry in value]
    exclude = value.exclude and tuple(map(rename, value.exclude))
    return structs.replace(value, fields=_rename_sources(value.fields, rename), exclude=exclude)
