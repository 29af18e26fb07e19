"""Editing rules of the `rows` step, whose column names depend on its prefixes and separator."""

from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from splitwright.core.editor.rules.base import Fix, Options, PathSelection, Rename
from splitwright.core.editor.rules.row_names import derive_row_names
from splitwright.core.editor.rules.splits import SplitRules
from splitwright.core.editor.tree_search import find_item_node, split_flattened_name
from splitwright.core.engine.report import NameClash
from splitwright.core.naming import make_unique_name
from splitwright.core.steps import Rows
from splitwright.core.steps.rows.spec import get_level_origin, is_row_per_record

ROW_PER_RECORD_OPTIONS: Options = {
    "path": "",
    "mode": "array",
    "single_as_list": True,
    "holds": "records",
    "item_prefix": None,
}


def _derive_distinct_names(selection: PathSelection) -> Options:
    """Return the prefixes and the value column, renamed where they would clash with an unprefixed field."""
    path, tree = selection.path, selection.input_tree
    names = derive_row_names(
        path, selection.source_name, first_step=selection.first_step, is_collection=selection.is_collection
    )
    if selection.envelope:  # The envelope's key is already a prefix: `order.id`, not `order.order.id`.
        names["parent_prefix"] = None
    has_unprefixed_fields = names["parent_prefix"] is None or path.marked or path.has_wildcard
    if not (tree and path and has_unprefixed_fields):
        return names
    unnested_key = path.keys[0] if len(path.keys) == 1 or 0 in path.marked else None
    keys = {*tree.keys} - {unnested_key}
    dotted_prefixes = {key.partition(".")[0] for key in keys if "." in key}
    for option_name in ("parent_prefix", "item_prefix"):
        prefix = names[option_name]
        field = tree.get_child(prefix) if prefix in keys else None
        if prefix in dotted_prefixes or (field and "object" in field.types):
            used_names = keys | dotted_prefixes | {names["parent_prefix"], names["item_prefix"]}
            names[option_name] = make_unique_name(prefix, used_names)
    return names | {"value_column": make_unique_name(names["value_column"], keys)}


class RowsRules(SplitRules[Rows]):
    is_tabular = True
    outputs_rows = True
    copies_parent_fields = True
    accepts_single_record = True

    @classmethod
    def get_initial_options(cls, columns: Sequence[str]) -> Options:
        return {"flatten_nested": True}

    @classmethod
    def get_selection_options(cls, selection: PathSelection) -> Options:
        holds = {"holds": selection.holds} if selection.holds and selection.mode != "string" else {}
        return super().get_selection_options(selection) | holds | _derive_distinct_names(selection)

    def get_customized_names(self, current: PathSelection) -> list[str]:
        step = self.step
        # The step may have been created before the sample had a file name, or for another sample.
        variants = [current, current._replace(is_collection=True), current._replace(source_name="")]
        variants += [variant._replace(envelope=None, input_tree=None) for variant in variants]
        defaults = [*map(_derive_distinct_names, variants)]
        if is_row_per_record(step):
            defaults[-1] |= {"parent_prefix": None, "item_prefix": None}
        return [name for name in defaults[0] if getattr(step, name) not in (UNSET, *(one[name] for one in defaults))]

    def get_path_dependent_options(self) -> list[str]:
        return ["parent_fields", "single_as_list"] if is_row_per_record(self.step) else ["parent_fields"]

    def make_names_explicit(self) -> Rows:
        names, path = self.step.resolve_names(), self.step.key_path
        # A key without `[]` may still hold a list, and then the prefixes depend on the data.
        if len(path.marked) < len(path.keys) - 1:
            return replace(self.step, value_column=names.value)
        return replace(self.step, parent_prefix=names.levels[-1], item_prefix=names.item, value_column=names.value)

    def suggest_clash_fix(self, clash: NameClash, used_names: set[str], source_name: str) -> Fix | None:
        step = self.step
        option_name = clash.option or self._find_clash_option(clash.column)
        if option_name == "value_column":
            name = make_unique_name(clash.column, used_names)
            return Fix(f"Name the value column {name}", {option_name: name})
        if option_name in ("parent_prefix", "item_prefix"):
            prefixes = {column.partition(step.separator)[0] for column in used_names}
            prefix = make_unique_name(derive_row_names(step.key_path, source_name)[option_name], used_names | prefixes)
            verb = "Keep" if getattr(step, option_name) is None else "Use"
            return Fix(f"{verb} the prefix {prefix}{step.separator}*", {option_name: prefix})
        return super().suggest_clash_fix(clash._replace(option=option_name), used_names, source_name)

    def _find_clash_option(self, column: str) -> str | None:
        """Return the option that most likely makes two fields of the data share the name `column`."""
        names = self.step.resolve_names()
        *outer_prefixes, row_prefix = names.levels
        if column == names.value:
            return "value_column"
        if names.item and names.item in names.levels:
            return "item_prefix"
        if row_prefix and row_prefix in outer_prefixes:
            return "parent_prefix"
        return "flatten_nested" if self.step.flatten_nested and self.step.separator in column else None

    def get_column_after_edit(self, edited: Rows, column: str, origin: str) -> str:
        """For example, `line.sku` becomes `item_sku` if `edited` has item_prefix="item" and separator="_"."""
        step, path = self.step, self.step.key_path
        old, new = step.resolve_names(), edited.resolve_names()
        has_plain_items = step.holds == "values" or step.mode == "string"
        if column == old.value and (has_plain_items or new.value != old.value):  # Otherwise it is a field of an item.
            return new.value
        depths = [index + 1 for index, key in enumerate(path.keys) if index in path.marked or not isinstance(key, str)]
        levels = [
            (old.levels[-1], new.levels[-1], get_level_origin(path, max(depths, default=0))),
            (old.item, new.item, get_level_origin(path, len(path.keys))),
        ]
        start, rest, is_parent_column = "", column, False
        # A column's prefix identifies its level. Without a prefix, only its origin does.
        for old_prefix, new_prefix, level_origin in sorted(levels, key=lambda level: level[0] is None):
            if column.startswith(old_prefix + step.separator) if old_prefix else origin == level_origin:
                start = new_prefix + edited.separator if new_prefix else ""
                rest = column.removeprefix(old_prefix + step.separator) if old_prefix else column
                is_parent_column = level_origin != levels[-1][-1]
                break
        return start + edited.separator.join(self._split_column_name(rest, is_parent_column=is_parent_column))

    def _split_column_name(self, name: str, *, is_parent_column: bool) -> Sequence[str]:
        """Return the nested keys that the separator joins into `name`, which has no level prefix."""
        step = self.step
        if not step.flatten_nested:
            return [name]
        item_node = self.input_tree and find_item_node(self.input_tree, step)
        nodes = item_node.lineage[: -1 if is_parent_column else None] if item_node else []
        keys = next(filter(None, (split_flattened_name(node, name, step.separator) for node in reversed(nodes))), None)
        # Without a sample, a dot most likely joins nested keys, whereas any other separator may be part of a key.
        return keys or (name.split(".") if step.separator == "." else [name])

    def get_column_after_rename(self, rename: Rename, column: str) -> str:
        names, separator = self.step.resolve_names(), self.step.separator
        prefix = names.levels[0] + separator if names.levels[0] else ""
        is_item_column = column == names.value or (names.item and column.startswith(names.item + separator))
        if is_item_column or not column.startswith(prefix):
            return column
        return prefix + rename(column.removeprefix(prefix))

    def get_options_after_rename(self, rename: Rename) -> Options:
        parent_fields = self.step.parent_fields
        renamed = {"parent_fields": [*map(rename, parent_fields)]} if parent_fields else {}
        return super().get_options_after_rename(rename) | renamed
