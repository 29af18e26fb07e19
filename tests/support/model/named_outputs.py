"""The reference model of `route` and `tables`. An output is `[name, record]`, and a row id is like `orders 2`."""

from collections import Counter

from splitwright.core.data.paths import KeyPath, Wildcard, parse_path
from splitwright.core.naming import make_unique_name
from support.exact import Number, dumps
from support.model.paths import MISSING, PathResult, RejectError, require


class TableNameCollisionError(Exception):
    pass


class NamedOutputSteps:
    def route(self, records):
        for record in records:
            if isinstance(record, list):
                yield from self.route(record)
                continue
            paths = [by] if isinstance(by := self.step["by"], str) else by
            try:
                values = [PathResult.from_record(record, path).value for path in paths]
                require(not any(isinstance(value, list | dict) for value in values))
            except RejectError as skipped:
                self.causes.append(skipped.cause)
                continue
            names = ("" if one in (MISSING, None) else one if isinstance(one, str) else dumps(one) for one in values)
            yield ["_".join(name + "~" if name.rstrip("~") == "_none" else name or "_none" for name in names), record]

    def tables(self, records):
        self.step = self.step if self.keys else self.step | {"single_as_list": True}
        main = self.step.get("name") or (self.path.names or [""])[-1] or "records"
        self.step = self.step | {"parent_fields": [*self._iter_entry_key_fields(), *self.step.get("parent_fields", ())]}
        self._lists_by_table, counts = {}, Counter()
        for _, _, parts, _ in self._split_records(records):
            for part in parts:
                added = [*(self._read_parent_fields(part.view, part.element) | part.labels).items()]
                numbers = counts.copy()
                rows = [*self._iter_table_rows(main, (), part.value, [], [], numbers, added)]
                try:
                    if any(len(dict(row)) < len(row) for _, row, _ in rows):
                        raise RejectError("Name clash")
                    outputs = [[table, self._map_row(table, dict(row), enclosing)] for table, row, enclosing in rows]
                except RejectError as skipped:
                    self.causes.append(skipped.cause)
                    continue
                counts = numbers
                yield from outputs

    def _map_row(self, table, row, flattened_from):
        if (options := self.step.get("fields", {}).get(table)) is None:
            return row
        mapped = self._map_record(row, {"fields": options} if isinstance(options, list) else options, flattened_from)
        return {name: row[name] for name in ("_row", "_parent", "_position") if name in row} | mapped

    def _iter_entry_key_fields(self):
        given = [{"path": field} if isinstance(field, str) else field for field in self.step.get("parent_fields", ())]
        paths = [parse_path(field["path"], allows_indices=True) for field in given]
        names = [field.get("as", path.names[-1]) for field, path in zip(given, paths, strict=True)]
        for depth, segment in enumerate(self.keys):
            key = KeyPath((*self.keys[: depth + 1], "_key"))
            if isinstance(segment, Wildcard) and all(path.keys != key.keys for path in paths):
                names.append(
                    make_unique_name(["entry", *key.names][-2] + self.step.get("separator", "_") + "key", names)
                )
                yield {"path": str(key), "as": names[-1]}

    def _iter_table_rows(self, table, keys, element, links, copied, numbers, added=()):
        """Yield `(table, columns, flattened_from)` for `element` and its descendants. A clash repeats a column."""
        separator = self.step.get("separator", "_")
        numbers[table] += 1
        row_id, own, lists, flattened_from = f"{table} {numbers[table]}", [], [], {}

        def is_chosen(inner):
            return "lists" in self.step and self._find_table(table, keys, inner, separator)

        for inner, value in _iter_leaves(element, is_chosen) if isinstance(element, dict) else ():
            if is_chosen(inner) and not isinstance(value, list):
                value = [] if value is None else [value]
            if isinstance(value, list) and (found := self._find_table(table, keys, inner, separator)):
                lists.append((*found, value))
            else:
                own.append((separator.join(inner), value))
                flattened_from[own[-1][0]] = [separator.join(inner[:length]) for length in range(1, len(inner))]
        own += [] if isinstance(element, dict) else [("value", element)]
        own += [(name, value) for name, value in added if value is not MISSING]
        same = [(name, dumps(value)) for name, value in copied] if len(dict(own)) == len(own) else []
        twice = [("_row", None)] * (len(lists) - len({name for name, _, _ in lists}))
        row = [("_row", row_id), *links, *copied, *(f for f in own if (f[0], dumps(f[1])) not in same), *twice]
        yield table, row, flattened_from

        for names in (parse_path(field).names for field in self.step.get("copy_down", ())):
            values = [dict(own)[name] for name in (separator.join(names), ".".join(names)) if name in dict(own)]
            copied = copied + [(separator.join([table, *names]), value) for value in values[:1]]
        for name, inner, elements in lists:
            if self._lists_by_table.setdefault(name, inner) != inner:
                raise TableNameCollisionError
            for index, child in enumerate(elements):
                links = [("_parent", row_id), ("_position", Number(str(index)))]
                yield from self._iter_table_rows(name, inner, child, links, copied, numbers)

    def _find_table(self, table, outer, inner, separator):
        """Return a list's table name and its keys from the item, or None if the list is kept in a cell."""
        if "lists" not in self.step:
            return separator.join([table, *inner]), outer + inner
        for entry in ({"path": entry} if isinstance(entry, str) else entry for entry in self.step["lists"]):
            keys = parse_path(entry["path"]).names
            rest = keys[len(outer) :]
            if keys[: len(outer)] == outer and rest and ".".join(rest) == ".".join(inner):
                return entry.get("as", separator.join([table, *rest])), keys
        return None


def _iter_leaves(members, is_chosen, keys=()):
    for key, value in members.items():
        is_flattened = isinstance(value, dict) and value and not is_chosen((*keys, key))
        yield from _iter_leaves(value, is_chosen, (*keys, key)) if is_flattened else [((*keys, key), value)]
