"""Projection pushdown: if the next step reads only some columns, `rows` does not build the others."""

from collections.abc import Iterable, Iterator, Sequence

from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children
from splitwright.core.data.objects import Field, get_field, list_key_names
from splitwright.core.kernel import Tape
from splitwright.core.kernel.constants import KIND_ANY, KIND_MISSING, KIND_OBJECT
from splitwright.core.steps.rows.spec import Rows

SelectedColumns = Sequence[frozenset[str]]
"""For each entry of the next step, the column names that it may read."""


class Projection:
    def __init__(self, step: Rows, selected: SelectedColumns, added_names: Iterable[str]) -> None:
        self._step = step
        self._selected = selected
        # A column that has an added field's name is a clash, so it must be built too.
        self._names = sorted(frozenset(added_names).union(*selected))

    def is_safe(self, tape: Tape, prefixes: Sequence[str | None]) -> bool:
        """Return whether no two columns can have one name. Otherwise omitting a column could hide a clash."""
        if (key_names := list_key_names(tape)) is None:
            return False
        named_prefixes = [prefix for prefix in prefixes if prefix is not None]
        return (
            len({*prefixes}) == len(prefixes)
            and len(self._step.separator) == 1
            and self._step.separator not in "".join(key_names + named_prefixes)
            and (None not in prefixes or {*named_prefixes}.isdisjoint(key_names))
        )

    def select_columns(self, objects: Column, prefix: str | None) -> Iterator[Field]:
        """Yield the selected columns that these objects of one level give to any row."""
        start = "" if prefix is None else prefix + self._step.separator
        for name in self._names:
            if name.startswith(start):
                values = self._read_column(objects, name.removeprefix(start).split(self._step.separator))
                if values.has(KIND_ANY & ~KIND_MISSING):
                    yield name, values

    def is_complete(self, columns: Sequence[Field]) -> bool:
        """Return whether the names are distinct, and each entry finds one. A typo hint needs all other names."""
        names = {name for name, _ in columns}
        return 0 < len(names) == len(columns) and not any(map(names.isdisjoint, self._selected))

    def _read_column(self, objects: Column, keys: Sequence[str]) -> Column:
        """An object on the path of the split is already flattened, so a field may have several `keys` in its name."""
        step = self._step
        values = get_field(objects, step.separator.join(keys))
        if step.flatten_nested and values.has(KIND_OBJECT):
            is_object = values.match(KIND_OBJECT)
            is_dropped = is_object if step.omit_empty_objects else is_object.select(count_children(values), 0)
            values = values.keep_where(is_dropped.is_equal(0))
        for count in range(1, len(keys) if step.flatten_nested else 0):
            if (nested := get_field(objects, step.separator.join(keys[:count]))).has(KIND_OBJECT):
                values = values.coalesce(self._read_column(nested, keys[count:]))
        return values
