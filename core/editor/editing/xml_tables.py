"""The initial options of a `tables` step for XML, whose names do not suit files and spreadsheets.

A table name with a namespace prefix would get a hash in its file name, and a CSV header that starts with `@` would get
an apostrophe.
"""

import re
from collections.abc import Mapping
from itertools import count

from splitwright.core.editor.editing.tables import TableListSelection, find_nested_nodes
from splitwright.core.editor.tree import Node, parse_column_path
from splitwright.core.steps import Tables

_DECLARATION = re.compile(r"@xmlns(:.*)?|@xsi:(noNamespaceS|s)chemaLocation")


def suggest_xml_table_options(step: Tables, item_node: Node) -> dict[str, object]:
    """Return `lists` and `fields`. Every list is named, since it may be a lone element in another document."""
    sample_lists = TableListSelection(step, find_nested_nodes(item_node)).sample_lists
    nodes_by_table, lists = {step.main_table: item_node}, []
    used_names = {step.main_table.casefold()}
    for keys, (path, node) in sample_lists.items():
        local_names = [step.main_table, *(key.rpartition(":")[2] for key in keys)]
        name = _reserve_name(local_names[-1], step.separator.join(local_names[-2:]), used_names)
        nodes_by_table[name] = node
        lists.append({"path": str(path), "as": name})
    fields = {
        table: options for table, node in nodes_by_table.items() if (options := _suggest_columns(node, step.separator))
    }
    return {option: value for option, value in (("lists", lists), ("fields", fields)) if value}


def _suggest_columns(element: Node, separator: str) -> Mapping[str, object]:
    """Exclude the element's namespace declarations, and remove the `@` from its other attributes."""
    used_names = {key.casefold() for key in element.keys}
    entries, excluded = [], []
    for key in element.keys:
        if _DECLARATION.fullmatch(key):
            excluded.append(key)
        elif key.startswith("@"):
            name = _reserve_name(key[1:], f"{key[1:]}{separator}attribute", used_names)
            entries.append({"from": str(parse_column_path(key, element.keys)), "to": name})
    options = {option: value for option, value in (("fields", entries), ("exclude", excluded)) if value}
    return options and {"keep_others": True, **options}


def _reserve_name(name: str, alternative: str, used_names: set[str]) -> str:
    """Add the first free name to `used_names`, which is case-folded as in SQLite, and return it."""
    suffixes = count(2)
    candidate = alternative if name.casefold() in used_names else name
    while candidate.casefold() in used_names:
        candidate = f"{alternative}_{next(suffixes)}"
    used_names.add(candidate.casefold())
    return candidate
