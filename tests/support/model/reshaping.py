"""The reference model of `lookup` and `group`."""

from functools import partial

from splitwright.core.data.paths import ALL_ENTRIES, KeyPath, Wildcard, parse_path
from support.exact import Number, dumps
from support.model.paths import (
    IN_JSON_TEXT,
    MISSING,
    PathResult,
    RejectError,
    get_element,
    is_json_text_with_key,
    iter_key_matches,
    require,
    select_entry_keys,
)


class ReshapingSteps:
    def lookup(self, records):
        source = parse_path(self.step["source"], allows_indices=True)
        self.source = source.get_prefix(len(source.keys) - 1) if source.keys[-1:] == (ALL_ENTRIES,) else source
        return [
            output
            for record in records
            for output in self._transform_elements([record], partial(self._look_up_at, 0, (record, 0)))
        ]

    def group(self, records):
        keys, parents = (_name_fields(self.step.get(option) or ()) for option in ("by", "parent_fields"))
        groups = {}
        for record in _unnest(records):
            values = [_replace_missing_with_null(_read_field(record, path)) for path in keys.values()]
            groups.setdefault(dumps(values), (values, []))[1].append(record)
        for key_values, members in groups.values():
            output, differing = dict(zip(keys, key_values, strict=True)), set()
            for name, path in parents.items():
                values = [_read_field(record, path) for record in members]
                filled = {index: value for index, value in enumerate(values) if value not in (MISSING, None, "")}
                for value in [*filled.values(), *(value for value in values if value is not MISSING)]:
                    output.setdefault(name, value)
                differing |= {index for index, value in filled.items() if dumps(value) != dumps(output[name])}
            self.causes += ["Parts differ"] * len(differing)
            paths = [(path.keys, 0, MISSING) for path in (keys | parents).values()]
            yield output | {self.step.get("into", "items"): [_replace_fields(record, paths) for record in members]}

    def _look_up_at(self, depth, scope, value):
        """`scope` is the innermost value that both paths pass through, with its depth."""
        if depth < len(self.source.keys) and self.keys[:depth] == self.source.keys[:depth]:
            scope = value, depth
        if depth == len(self.keys):
            return self._extend_object(scope, value)
        segment = self.keys[depth]
        require(not is_json_text_with_key(value, segment))
        if not isinstance(value, dict):
            return value
        result = dict(value)
        if isinstance(segment, Wildcard):
            for key in select_entry_keys(value, segment):
                results = self._transform_elements([result.pop(key)], partial(self._look_up_at, depth + 1, scope))
                result |= dict(zip([key], results, strict=False))
            return {key: result[key] for key in value if key in result}
        for key, stop in [*iter_key_matches(value, self.keys, depth, self.path.marked)][:1]:
            look_up = partial(self._look_up_at, stop, scope)
            is_list = isinstance(value[key], list)
            result[key] = self._transform_elements(value[key], look_up) if is_list else look_up(value[key])
        return result

    def _extend_object(self, scope, target):
        if target is None:
            return target
        require(isinstance(target, dict))
        key_paths, to = _as_list(self.step["key"]), self.step["to"]
        keys = [PathResult.from_record(target, path, keeps_gaps=True).value for path in key_paths]
        value, key_path = self._find_value(scope, keys), parse_path(key_paths[0], allows_indices=True)
        is_key = len(keys) == 1 and (to == key_paths[0] or (to,) == key_path.keys)
        if is_key and key_path.keys == key_path.names and _read_field(target, key_path) is not MISSING:
            return _replace_fields(target, [(key_path.keys, 0, value)])
        if to in target:
            raise RejectError("Name clash")
        return target | {to: value}

    def _find_value(self, scope, keys):
        if lengths := {len(key) for key in keys if isinstance(key, list)}:
            require(len(lengths) == 1)
            return [
                self._find_value(scope, [key[index] if isinstance(key, list) else key for key in keys])
                for index in range(*lengths)
            ]
        if MISSING in keys or None in keys:
            return None
        matches = [value for entry_keys, value in self._iter_entries(*scope) if _quote(entry_keys) == _quote(keys)]
        require(len({*map(dumps, matches)}) <= 1 and (matches or self.step.get("on_missing") != "reject"))
        return next(iter(matches), None)

    def _iter_entries(self, scope_value, depth):
        marked = frozenset(mark - depth for mark in self.source.marked if mark >= depth)
        sources = PathResult.from_record(scope_value, str(KeyPath(self.source.keys[depth:], marked)))
        require(IN_JSON_TEXT not in sources.values)
        key_paths = _as_list(self.step.get("source_key") or [])
        for source in sources.values:
            require(sources.is_list or isinstance(source, list | dict | None))
            entries = [*enumerate(source)] if isinstance(source, list) else []
            if isinstance(source, dict):
                own_key = key_paths and PathResult.from_record(source, key_paths[0])
                is_entry = (
                    own_key and not own_key.is_list and isinstance(next(iter(own_key.values), None), str | Number)
                )
                entries = [(None, source)] if is_entry else source.items()
            for default_key, entry in entries:
                keys = [
                    _replace_missing_with_null(PathResult.from_record(entry, path).value) for path in key_paths
                ] or [str(default_key)]
                yield (
                    keys,
                    _replace_missing_with_null(PathResult.from_record(entry, self.step.get("value") or "").value),
                )


def _as_list(paths):
    return [paths] if isinstance(paths, str) else paths


def _replace_missing_with_null(value):
    return None if value is MISSING else value


def _quote(keys):
    return dumps([key.text if isinstance(key, Number) else key for key in keys])


def _unnest(values):
    for value in values:
        yield from _unnest(value) if isinstance(value, list) else [value]


def _name_fields(fields):
    fields = [{"path": field} if isinstance(field, str) else field for field in fields]
    paths = [parse_path(field["path"], allows_indices=True) for field in fields]
    return {field.get("as") or (path.names or ["value"])[-1]: path for field, path in zip(fields, paths, strict=True)}


def _read_field(value, path, depth=0):
    """Read through objects and list indices only."""
    if depth == len(path.keys):
        return value
    if isinstance(path.keys[depth], int):
        return _read_field(get_element(value, path.keys[depth]), path, depth + 1)
    matches = iter_key_matches(value, path.keys, depth, path.marked)
    return next((_read_field(value[key], path, stop) for key, stop in matches), MISSING)


def _replace_fields(value, replacements):
    """Each replacement has a path's keys, the index of the next one, and the new value."""
    if not isinstance(value, dict):
        return value
    result = {}
    for key, member in value.items():
        matches = [
            (keys, stop, replacement)
            for keys, depth, replacement in replacements
            for name, stop in [*iter_key_matches(value, keys, depth)][:1]
            if name == key
        ]
        final = [replacement for keys, stop, replacement in matches if stop == len(keys)]
        result[key] = final[0] if final else _replace_fields(member, matches)
    return {key: member for key, member in result.items() if member is not MISSING}
