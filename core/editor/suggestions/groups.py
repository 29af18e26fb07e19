"""Chooses the key and the parent fields of a `group` step from the sample."""

from collections.abc import Sequence
from itertools import islice

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.matching import encode_keys, match_non_blank
from splitwright.core.data.paths import parse_path
from splitwright.core.editor.fields import read_field, unnest_values
from splitwright.core.editor.rules.base import Options
from splitwright.core.editor.tree import Node
from splitwright.core.kernel import IntArray, TextIndex
from splitwright.core.naming import make_unique_name
from splitwright.core.steps.parents import get_default_name, get_path_keys

_MAX_FIELDS = 200
_MAX_KEY_CANDIDATES = 20


class GroupFinder:
    def __init__(self, tree: Node, records: Sequence[bytes]) -> None:
        self._records = unnest_values(Column.from_json(records), kernel.make_range(0, len(records)))[0]
        self._fields = [*islice(tree.fields, _MAX_FIELDS)]

    def has_repeats(self, by: Sequence[str]) -> bool:
        """Return whether any two records have the same key."""
        return self._number_groups(by)[1] < len(self._records)

    def choose_key(self) -> str | None:
        """Return the field with repeats that determines the most other fields, as an order's number does."""
        paths = (str(field.path) for field in self._fields if not {"array", "object"}.intersection(field.types))
        candidates = [*islice((path for path in paths if self.has_repeats([path])), _MAX_KEY_CANDIDATES)]
        return max(candidates, key=lambda path: len(self.find_parent_fields([path])), default=None)

    def suggest_options(self, by: Sequence[str]) -> Options:
        """Return `by`, its `parent_fields`, and a free name as `into`."""
        fields, names = name_fields([*by, *self.find_parent_fields(by)])
        return {
            "by": fields[: len(by)],
            "parent_fields": fields[len(by) :] or None,
            "into": make_unique_name("items", names),
        }

    def _number_groups(self, by: Sequence[str]) -> tuple[IntArray, int]:
        keys = encode_keys([read_field(self._records, parse_path(path, allows_indices=True)) for path in by])
        codes, first_rows = TextIndex().add(keys)
        return codes, len(first_rows)

    def find_parent_fields(self, by: Sequence[str]) -> list[str]:
        """Return the fields that have one value in each group. Groups of one record are no evidence of that.

        Nor is the same value in every record: a discount that is always 0 in the sample may still belong to a line.
        """
        paths = []
        groups, group_count = self._number_groups(by)
        is_shared = kernel.fill_array(1, len(groups)).sum_by_group(groups, group_count).is_greater(1).take(groups)
        key_paths = [parse_path(path, allows_indices=True).keys for path in by]
        for field in self._fields:
            values = read_field(self._records, field.path)
            rows = (match_non_blank(values) & is_shared).find_nonzero()
            pair_count = _count_distinct(values.take(rows), groups.take(rows))
            is_determined = rows and pair_count == len({*groups.take(rows)}) and _count_distinct(values) > 1
            if is_determined and field.path.keys not in key_paths:
                paths.append(str(field.path))
        return paths


def _count_distinct(values: Column, groups: IntArray | None = None) -> int:
    """With `groups`, equal values in different groups are distinct."""
    return len(TextIndex().add(encode_keys([values], groups))[1])


def name_fields(paths: Sequence[str], used_names: Sequence[str] = ()) -> tuple[list[object], list[str]]:
    """Return an entry of `by` or `parent_fields` for each path, and all names. `b.id` after `a.id` is named `b_id`."""
    fields: list[object] = []
    names = [*used_names]
    for path in paths:
        name = get_default_name(path)
        if name in names:
            name = make_unique_name("_".join(get_path_keys(path)), names)
        fields.append(path if name == get_default_name(path) else {"path": path, "as": name})
        names.append(name)
    return fields, names
