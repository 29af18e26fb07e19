"""The reference model of `payloads`, `messages`, `rows`, `batch` and `join`."""

from typing import NamedTuple

from splitwright.core.data.paths import KeyPath, Wildcard, parse_path
from splitwright.core.naming import derive_item_prefix, make_unique_name, singularize
from support.exact import Number, measure_size
from support.model.paths import (
    MISSING,
    NOT_TRAVERSABLE,
    get_element,
    get_entry_key,
    iter_key_matches,
    parse_embedded_json,
    select_entry_keys,
)


class PathFrame(NamedTuple):
    """One object along a view's path. At a wildcard, `parent` excludes the other selected entries."""

    parent: object
    key: str | None
    """The key in `parent` that the path follows, or None if there is no match."""
    stop: int
    """The number of path segments that are consumed after this frame."""


class View(NamedTuple):
    """One match of the path. `target` is its value, and `unnested` has the indices of the segments that hold lists."""

    frames: tuple
    target: object
    unnested: frozenset

    def build_record(self, value):
        """Rebuild the record with `value` at the end of the path. Each unnested list is replaced by its element."""
        for parent, key, _ in reversed(self.frames):
            value = parent if key is None else parent | {key: value}
        return value


class Part(NamedTuple):
    view: View
    value: object
    labels: dict
    element: object = MISSING


class SplitSteps:
    def payloads(self, records):
        wrap = self.step.get("wrap")
        for _, view, parts, _ in self._split_records(records):
            items = [
                self._add_fields(
                    part.value, {} if wrap else self._read_parent_fields(part.view, part.element), part.labels
                )
                for part in parts
            ]
            yield from self._build_batches(
                [item for item in items if item is not MISSING], 1, self._read_parent_fields(view)
            )

    def messages(self, records):
        for record, view, parts, empty in self._split_records(records):
            passed = {"_input": record} if self.step.get("pass_through") else {}
            messages = [self._add_fields(p.view.build_record(p.value), p.labels, passed) for p in parts]
            if empty and self.step.get("on_empty") != "drop":
                messages = [self._add_fields(view.build_record(view.target), passed)]
            yield from (message for message in messages if message is not MISSING)

    def rows(self, records):
        for _, view, parts, empty in self._split_records(records):
            if empty and self.step.get("on_empty") != "drop":
                parts = [Part(view, MISSING, {})]
            rows = [self._build_row(part) for part in parts]
            yield from (row for row in rows if row or (row == {} and not empty))

    def batch(self, records):
        return self._build_batches(records if self.number else _flatten_records(records), 100, {})

    def join(self, _):
        """Undo the previous step's split. The model supports only a join of all its messages."""
        step, records = self.step_inputs[-2]
        assert step.get("parts") and "levels" not in self.step
        return _flatten_records(records)

    def _parse_if_enabled(self, value):
        return parse_embedded_json(value) if self.step.get("parse_json_text") else value

    def _is_invalid_json(self, value):
        return self.step.get("parse_json_text") and isinstance(value, str) and value.lstrip().startswith(("{", "["))

    def _extract_item(self, value, keys):
        item = self._parse_if_enabled(self._read_path(value, KeyPath(keys))) if keys else value
        return MISSING if keys and self._is_invalid_json(item) else item

    def _iter_views(self, value, frames, unnested):
        """Yield a view for each match of the path below `frames`. For a missing key, the target is MISSING."""
        depth = frames[-1].stop if frames else 0
        if depth == len(self.keys):
            yield View(frames, value, unnested)
            return
        value, segment = self._parse_if_enabled(value), self.keys[depth]
        if isinstance(value, list):
            unnested |= {depth - 1}
        if isinstance(value, list) and value:
            for element in value:
                yield from self._iter_views(element, frames, unnested)
            return
        if value is not MISSING and not isinstance(value, dict | list | None):
            yield View(frames, NOT_TRAVERSABLE, unnested)
            return
        if isinstance(segment, Wildcard):
            keys = select_entry_keys(value, segment)
            next_frames = [
                PathFrame({k: v for k, v in value.items() if k == key or k not in keys}, key, depth + 1) for key in keys
            ]
        else:
            next_frames = [
                PathFrame(value, *found) for found in iter_key_matches(value, self.keys, depth, self.path.marked)
            ][:1]
        for frame in next_frames or [PathFrame(value, None, depth + 1)]:
            yield from self._iter_views(MISSING if frame.key is None else value[frame.key], (*frames, frame), unnested)

    def _split_records(self, records):
        """Yield `(record, view, parts, is_empty)` for each view that is not rejected."""
        for record in _flatten_records(records, self._parse_if_enabled) if self.keys else records:
            for view in self._iter_views(record, (), self.path.marked):
                if (parts := self._split_view(view)) is None:
                    self.causes.append("Source data")
                    continue
                item_keys = parse_path(self.step.get("item_path", "")).keys
                taken = [
                    part._replace(value=self._extract_item(part.value, item_keys), element=part.value) for part in parts
                ]
                self.causes += ["Source data" for part in taken if part.value is MISSING]
                kept = [part for part in taken if part.value is not MISSING]
                yield record, view, kept, not parts

    def _split_view(self, view):
        """Return the parts of the view's target, or None if it cannot be split."""
        step, mode = self.step, self.step.get("mode", "array")
        target = view.target if mode == "string" else self._parse_if_enabled(view.target)
        if target is NOT_TRAVERSABLE or (mode != "string" and self._is_invalid_json(target)):
            return None
        if (whole := self._coerce(target, {"array": list, "object": dict, "string": str}[mode])) is None:
            return None
        if mode == "object":
            parts = [Part(view, value, {step.get("key_field", "split_key"): key}) for key, value in whole.items()]
        else:
            if length := step.get("fixed_length"):
                whole = [whole[start : start + length] for start in range(0, len(whole), length)]
            elif whole and mode == "string":
                whole = [p.strip() if step.get("trim") else p for p in whole.split(step.get("delimiter", ","))]
            parts = [Part(view, value, {}) for value in whole]
        for key in step.get("zip_with", ()):
            parent = view.frames[-1].parent
            sibling = self._coerce(parent.get(key) if isinstance(parent, dict) else None, list)
            if sibling is None or len(sibling) != len(parts):
                return None
            parts = [p._replace(view=_replace_sibling(p.view, key, own)) for p, own in zip(parts, sibling, strict=True)]
        for index, part in enumerate(parts if "index_field" in step else ()):
            part.labels[step["index_field"]] = Number(str(index))
        return parts

    def _coerce(self, value, expected_type):
        """Return `value` as `expected_type`, or None if it has another type. A null or missing value is empty."""
        if value is None or value is MISSING:
            return expected_type()
        if isinstance(value, expected_type):
            return value
        return [value] if expected_type is list and self.step.get("single_as_list") else None

    def _read_parent_fields(self, view, element=MISSING):
        fields = [{"path": field} if isinstance(field, str) else field for field in self.step.get("parent_fields", ())]
        paths = [(field, parse_path(field["path"], allows_indices=True)) for field in fields]
        depth, listed = len(self.keys), element is not MISSING and self.step.get("mode", "array") == "array"
        parents = {}
        for field, path in paths:
            into_item = (
                listed
                and path.keys[:depth] == self.keys
                and isinstance([*path.keys, 0][min(depth, len(path.keys))], str)
            )
            entries = {
                frame.stop - 1: frame.key for frame in view.frames if path.keys[: frame.stop] == self.keys[: frame.stop]
            }
            record = view.build_record(element if into_item else view.target)
            parents[field.get("as", path.names[-1])] = self._read_path(record, path, entries)
        return parents

    def _read_path(self, value, path, entries=None):
        """Return the value at `path`, without unnesting lists. `entries` maps each wildcard's index to its key."""
        depth = 0
        while depth < len(path.keys):
            value, segment = self._parse_if_enabled(value), path.keys[depth]
            if isinstance(segment, int):
                value, depth = get_element(value, segment), depth + 1
                continue
            if isinstance(segment, Wildcard):
                key, depth = entries.get(depth), depth + 1
            else:
                key, depth = next(iter_key_matches(value, path.keys, depth, path.marked), (None, 0))
            if key is None:
                return MISSING
            value = value[key]
            if isinstance(segment, Wildcard) and path.keys[depth:] == ("_key",):
                return get_entry_key(value, key)
        return value

    def _add_fields(self, value, *groups):
        """Return `value` with the fields of each dict in `groups`, or MISSING after a name clash."""
        if not any(groups):
            return value
        value = value if isinstance(value, dict) else {"value": value}
        added = {name: member for group in groups for name, member in group.items() if member is not MISSING}
        if value.keys() & added.keys():
            self.causes.append("Name clash")
            return MISSING
        return value | added

    def _build_batches(self, items, default_size, parents):
        step, max_bytes = self.step, self.step.get("max_bytes")
        size = step.get("batch_size", None if max_bytes else default_size)

        def list_values(item):
            return [*item.values()] if isinstance(item, dict) else item if isinstance(item, list) else []

        def build_payload(batch):
            batch = [value for item in batch for value in list_values(item) or [item]] if step.get("spread") else batch
            body = batch[0] if size == 1 and step.get("unwrap_single") else batch
            found = {name: value for name, value in parents.items() if value is not MISSING}
            return found | {step["wrap"]: body} if "wrap" in step else body

        def is_within_limits(batch):
            return (not size or len(batch) <= size) and (
                not max_bytes or measure_size(build_payload(batch)) <= max_bytes
            )

        batches = []
        for item in items:
            if not is_within_limits([item]):
                self.causes.append("Too large")
            elif batches and is_within_limits([*batches[-1], item]):
                batches[-1].append(item)
            else:
                batches.append([item])
        return map(build_payload, batches)

    def _build_row(self, part):
        step, last_key = self.step, self.path.last_key
        names, fields = zip(*self._collect_levels(part.view), strict=True)
        *prefixes, item_prefix = self._resolve_prefixes(names[1:], last_key)
        levels = [*map(self._build_columns, fields, prefixes)]
        if step.get("holds") != "values" and isinstance(part.value, dict | None):
            item_fields = sorted(
                (part.value or {}).items(), key=lambda field: field[0] != step.get("item_columns_first")
            )
            levels.append(self._build_columns(item_fields, item_prefix))
        elif part.value is not MISSING:
            levels.append([(step.get("value_column", singularize(last_key) or "value"), part.value)])
        columns = [column for level in levels for column in level]
        inner_wins = None in (step.get("parent_prefix", ""), step.get("item_prefix", ""))
        repeated = any(len(dict(names)) < len(names) for names in (levels if inner_wins else [columns]))
        if repeated or dict(columns).keys() & part.labels.keys():
            self.causes.append("Name clash")
            return None
        winners = [(name, value) for n, (name, value) in enumerate(columns) if name not in dict(columns[n + 1 :])]
        if step.get("item_columns_first"):
            item_columns = [] if part.value is MISSING else levels[-1]
            return dict(item_columns + columns) | part.labels
        return dict(winners) | part.labels

    def _collect_levels(self, view):
        """Return `[default prefix, fields]` for the record, and for each wildcard and unnested list in the path."""
        levels, key_prefix = [[None, []]], ""
        fields, insert_index, depth = levels[0][1], 0, 0
        for parent, key, stop in view.frames:
            segment, selected_paths = self.keys[stop - 1], self._get_selected_paths(depth)
            members = [*parent.items()] if isinstance(parent, dict) else []
            split = next((number for number, (name, _) in enumerate(members) if name == key), len(members))
            before, after = (
                [*self._select_fields(some, selected_paths, key_prefix)]
                for some in (members[:split], members[split + 1 :])
            )
            fields[insert_index:insert_index] = before + after
            insert_index, key_prefix, depth = insert_index + len(before), f"{key_prefix}{key}{self._separator}", stop
            if isinstance(segment, Wildcard):
                name = self.path.get_prefix(stop - 1).last_key
                name = derive_item_prefix(name) if name and stop - 2 not in view.unnested else "entry"
                levels.append([name, [] if key is None else [("_key", key)]])
            if stop - 1 in view.unnested:
                levels.append([derive_item_prefix(self.path.get_prefix(stop).last_key), []])
            if levels[-1][1] is not fields:
                fields, insert_index, key_prefix = levels[-1][1], len(levels[-1][1]), ""
        return levels

    @property
    def _separator(self):
        return self.step.get("separator", ".")

    def _get_selected_paths(self, depth):
        """Return the remainder of each `parent_fields` path after `depth` segments. "" selects every field."""
        paths = [parse_path(path_text).keys for path_text in self.step.get("parent_fields", [""])]
        return [
            ".".join(map(str, keys[depth:])) for keys in paths if keys[:depth] == self.keys[: min(depth, len(keys))]
        ]

    def _select_fields(self, members, selected_paths, prefix):
        for key, value in members:
            if any(not path or f"{key}.".startswith(f"{path}.") for path in selected_paths):
                yield prefix + key, value
            elif isinstance(value, dict):
                inside = [path.removeprefix(f"{key}.") for path in selected_paths if path.startswith(f"{key}.")]
                yield from self._select_fields(value.items(), inside, prefix + key + self._separator)

    def _resolve_prefixes(self, unnested, last_key):
        """Return the column prefixes of the record, of each level in `unnested`, and of the item."""
        derived = [*(unnested or ["parent"]), derive_item_prefix(last_key)]
        options = [None] * (len(derived) - 2) + ["parent_prefix", "item_prefix"]
        given = [self.step.get(option) for option in options]
        prefixes = [None] if unnested else []
        for name, option in zip(derived, options, strict=True):
            prefixes.append(self.step.get(option, make_unique_name(name, prefixes + given)))
        return prefixes

    def _build_columns(self, fields, prefix):
        columns = []
        for key, value in fields:
            name = key if prefix is None else f"{prefix}{self._separator}{key}"
            nested = self.step.get("flatten_nested") and isinstance(value, dict)
            nested = nested and (value or self.step.get("omit_empty_objects"))
            columns += self._build_columns(value.items(), name) if nested else [(name, value)]
        return columns


def _flatten_records(records, parsed=lambda value: value):
    for record in map(parsed, records):
        yield from _flatten_records(record, parsed) if isinstance(record, list) else [record]


def _replace_sibling(view, key, value):
    *outer, last = view.frames
    return view._replace(frames=(*outer, last._replace(parent=last.parent | {key: value})))
