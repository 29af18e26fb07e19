"""The reference model of `remove`, `filter`, `unpack` and `map`, which transform a record in place."""

import json
import operator
import re
from decimal import Decimal
from functools import partial
from itertools import product
from string import Formatter

from splitwright.core.data.paths import Wildcard, parse_path
from splitwright.core.errors import PathError
from support.exact import Number, dumps, loads
from support.model.paths import (
    IN_JSON_TEXT,
    MISSING,
    PathResult,
    RejectError,
    is_json_text_with_key,
    iter_key_matches,
    require,
    select_entry_keys,
)
from support.model.times import convert_time
from support.model.unpacking import as_number, unpack_value

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class TransformSteps:
    def remove(self, records):
        def get_replacement(value, _):
            return type(value)() if self.step.get("leave_empty") and isinstance(value, list | dict) else MISSING

        for path_text in [self.step["path"], *self.step.get("also", ())]:
            self.path = parse_path(path_text)
            self.keys = self.path.keys
            records = self._transform_elements(records, partial(self._rewrite_path, get_replacement, 0))
        return records

    def filter(self, records):
        def filter_items(value, _):
            require(isinstance(value, list | None))
            return value and self._transform_elements(value, self._apply_filter)

        if self.keys:
            return self._transform_elements(records, partial(self._rewrite_path, filter_items, 0))
        kept = [(record, self._transform_elements([record], self._apply_filter)) for record in records]
        return [after[0] for before, after in kept if after and (after[0] != [] or before == [])]

    def unpack(self, records):
        step = self.step
        takes_lists = step["as"] in ("pairs", "columns", "tree")
        marked = step.get("path", "").endswith("[]")

        def transform(value, parents):
            unpack_one = partial(unpack_value, step=step, parents=parents, causes=self.causes)
            if isinstance(value, list) and (marked or step["as"] == "dynamodb" or not (self.keys or takes_lists)):
                return self._transform_elements(value, unpack_one, nested=not takes_lists)
            return unpack_one(value)

        return self._transform_elements(records, partial(self._rewrite_path, transform, 0), nested=bool(self.keys))

    def map(self, records):
        def map_value(value, _=None):
            if isinstance(value, list):
                return self._transform_elements(value, map_value)
            return None if value is None else self._map_record(value)

        transform = partial(self._rewrite_path, map_value, 0) if self.keys else self._map_record
        return self._transform_elements(records, transform)

    def _transform_elements(self, elements, transform, *, nested=True):
        """Apply `transform`, and drop rejected and MISSING results. With `nested`, recurse into inner lists."""
        results = []
        for element in elements:
            try:
                results.append(
                    self._transform_elements(element, transform)
                    if nested and isinstance(element, list)
                    else transform(element)
                )
            except RejectError as skipped:
                self.causes.append(skipped.cause)
        return [result for result in results if result is not MISSING]

    def _rewrite_path(self, transform, depth, value, parents=()):
        """Return `value` with `transform` applied at each match of the path's segments from `depth` on."""
        if depth == len(self.keys):
            return transform(value, parents)
        if isinstance(value, list):
            return self._transform_elements(value, partial(self._rewrite_path, transform, depth, parents=parents))
        segment, rest = self.keys[depth], self.keys[depth:]
        require(not is_json_text_with_key(value, segment))
        if not isinstance(value, dict):
            return value
        result, removing, skipped = dict(value), self.step["type"] == "remove", False
        if isinstance(segment, Wildcard):
            rewrite_rest = partial(self._rewrite_path, transform, depth + 1, parents=(value, *parents))
            for key in select_entry_keys(value, segment):
                result[key] = next(iter(self._transform_elements([value[key]], rewrite_rest, nested=False)), MISSING)
        found = [*iter_key_matches(value, self.keys, depth, () if removing else self.path.marked)]
        for key, stop in found if removing else found[:1]:
            try:
                result[key] = self._rewrite_path(transform, stop, value[key], (value, *parents))
            except RejectError:
                skipped = True
        require(not skipped)
        for count in range(2, len(rest) + 1) if removing else ():
            if any(isinstance(key, Wildcard) for key in rest[:count]):
                rewrite_rest = partial(self._rewrite_path, transform, depth + count)
                for key in [
                    key for key in result if result[key] is not MISSING and _matches_segments(key, rest[:count])
                ]:
                    result[key] = next(
                        iter(self._transform_elements([result[key]], rewrite_rest, nested=False)), MISSING
                    )
        for key in value if removing else ():
            if _matches_segments(key, (*rest, Wildcard())):
                _assume_flattened(value, key, is_record=not depth, is_first_step=not self.number)
                result[key] = MISSING
        return _drop_missing(result.items())

    def _apply_filter(self, record):
        results = [_evaluate_rule(rule, record) for rule in self.step["where"]]
        decisive_result = self.step.get("match") == "any"
        require(decisive_result in results or None not in results)
        return record if (decisive_result in results) == decisive_result else MISSING

    def _map_record(self, record, options=None, flattened_from=None):
        """`options` replace the step's. `flattened_from` has the names of the objects that enclosed each key."""
        options = options or self.step
        fields, keep_others = options.get("fields", []), options.get("keep_others")
        named = [*_iter_source_columns(fields, record)]
        require(isinstance(record, dict) or (_reads_whole_record(fields) and not keep_others))
        entries = _build_fields(fields, record)
        if not keep_others:
            return entries
        for key, name in product(record.keys() - named, options.get("exclude", ())):
            if key.startswith(f"{name}.") and name not in (flattened_from or {}).get(key, ()):
                is_record = flattened_from is None and not self.keys
                _assume_flattened(record, key, is_record=is_record, is_first_step=not self.number)
        record = {
            key: value
            for key, value in record.items()
            if key in named
            or not any(
                f"{key}.".startswith(f"{name}.") or name in (flattened_from or {}).get(key, ())
                for name in options.get("exclude", ())
            )
        }
        if entries.keys() & (record.keys() - named):
            raise RejectError("Name clash")
        if options.get("fields_first"):
            return entries | {key: value for key, value in record.items() if key not in named}
        renamed = {_get_replaced_key(field, record): _get_output_name(field) for field in reversed(fields)}
        in_place = [
            (renamed[key], entries.get(renamed[key], MISSING)) if key in renamed else (key, value)
            for key, value in record.items()
            if key in renamed or key not in named
        ]
        return _drop_missing(in_place) | entries


def _assume_flattened(record, key, *, is_record, is_first_step):
    """Discard an example in which the dotted `key` may be a distinct field. The model does not track joined keys."""
    from hypothesis import assume  # .ci/fuzz imports this package where Hypothesis is not installed.

    has_prefix_value = any(
        key.startswith(f"{name}.") and not (value in (None, "") or isinstance(value, dict))
        for name, value in record.items()
    )
    assume(is_record and not has_prefix_value and (is_first_step or key.count(".") == 1))


def _matches_segments(name, segments):
    """Match a dotted column name against path segments: `a.x.c` matches `a.*.c`."""
    choices = [segment.keys if isinstance(segment, Wildcard) else [segment] for segment in segments]
    return re.fullmatch(r"\.".join(f"({'|'.join(map(re.escape, keys)) or '.*'})" for keys in choices), name, re.DOTALL)


def _drop_missing(members):
    return {key: value for key, value in members if value is not MISSING}


def _parse_constant(value):
    return loads(json.dumps(value))


def _evaluate_rule(rule, record):
    """Return whether `record` satisfies `rule`, or None if a value cannot be compared."""
    test, result = rule.get("test", "="), PathResult.from_record(record, rule["field"])
    values = result.values if result.is_list else result.values or [None]
    results = [_evaluate_test(test, value, _parse_constant(rule.get("value"))) for value in _flatten_values(values)]
    if True not in results and None in results:
        return None
    return (True in results) != (test in ("!=", "not in", "empty"))


def _flatten_values(values):
    for value in values:
        yield from _flatten_values(value) if isinstance(value, list) else [value]


def _evaluate_test(test, value, constant):
    if value is IN_JSON_TEXT:
        return None
    if test in ("empty", "not empty"):
        return value not in (None, "", {})
    if test in ("in", "not in"):
        return any(_evaluate_test("=", value, unpack_one) for unpack_one in constant)
    if test in ("contains", "starts with"):
        return isinstance(value, str) and (constant in value if test == "contains" else value.startswith(constant))
    if isinstance(constant, Number) and as_number(value):
        value, constant = Decimal(as_number(value).text), Decimal(constant.text)
    elif isinstance(value, Number) and isinstance(constant, str) and as_number(constant):
        value, constant = Decimal(value.text), Decimal(as_number(constant).text)
    if type(value) is not type(constant):
        return None if test in COMPARISONS and value is not None else False
    return COMPARISONS.get(test, operator.eq)(value, constant)


def _iter_source_columns(fields, record):
    for field in fields:
        key = _get_replaced_key(field, record)
        yield from _iter_source_columns(field.get("fields", ()), record) if key is None else [key]


def _list_placeholders(field):
    return [name for _, name, _, _ in Formatter().parse(field.get("template", "")) if name is not None]


def _get_replaced_key(field, record):
    def unquote(source):
        match = re.fullmatch(r'\$?\[("[^"]*")\]|\$\.(\w+)', source)
        is_literal = not match or (isinstance(record, dict) and source in record)
        return source if is_literal else match[2] or json.loads(match[1])

    if "from" in field:
        return unquote(field["from"])
    return field["to"] if field["to"] in map(unquote, _list_placeholders(field)) else None


def _reads_whole_record(fields):
    return any(
        "$" in (field.get("from"), *_list_placeholders(field)) or _reads_whole_record(field.get("fields", ()))
        for field in fields
    )


def _fill_template(field, record):
    values = {name: _read_column(record, name) for name in _list_placeholders(field)}
    if any(value in (MISSING, None) for value in values.values()):
        return MISSING
    parts = Formatter().parse(field["template"])
    return "".join(literal + _convert_to_text(values.get(name, "")) for literal, name, _, _ in parts)


def _convert_to_text(value):
    return value if isinstance(value, str) else dumps(value)


def _get_output_name(field):
    return field.get("to", field.get("from"))


def _build_fields(fields, record):
    return _drop_missing((_get_output_name(field), _evaluate_field(field, record)) for field in fields)


def _evaluate_field(field, record):
    if "from" in field:
        value = _read_column(record, field["from"])
        require(not (field.get("required") and _has_gap(record, field["from"])))
    elif "template" in field:
        value = _fill_template(field, record)
    else:
        value = _build_fields(field["fields"], record) if "fields" in field else _parse_constant(field["value"])
    if "join" in field and isinstance(value, list):
        value = field["join"].join(_convert_to_text(element) for element in value if element is not None)
    empty_value = None if field.get("type", "text") != "text" else ""
    value = empty_value if value == "" else value
    if value in (MISSING, None) and "default" in field:
        value = empty_value if field["default"] == "" else _parse_constant(field["default"])
    if value in (MISSING, None):
        require(not field.get("required"))
        return value
    return _cast_value(value, field) if "type" in field else value


def _read_column(record, path_text):
    if isinstance(record, dict) and path_text in record:
        return record[path_text]
    try:
        return PathResult.from_record(record, path_text).value
    except PathError:
        return MISSING


def _has_gap(record, path_text):
    """Return whether a gathered list lacks a value for one of its elements."""
    if isinstance(record, dict) and path_text in record:
        return False
    try:
        result = PathResult.from_record(record, path_text, keeps_gaps=True)
    except PathError:
        return False
    return result.is_list and None in result.values


def _cast_value(value, field):
    type_name, text = field["type"], _convert_to_text(value)
    if type_name == "text":
        return text
    if type_name == "boolean":
        require(text.lower() in ("true", "false", "1", "0"))
        return text.lower() in ("true", "1")
    if type_name in ("timestamp", "date"):
        unit_digits = {"s": 0, "ms": 3, "us": 6, "ns": 9}.get(field.get("unit"))
        require(converted := convert_time(text, type_name == "date", field.get("format"), unit_digits))
        return converted
    require(number := as_number(value))
    if type_name == "number":
        return number
    decimal = Decimal(number.text)
    require(-(2**63) <= decimal < 2**63 and decimal == int(decimal))
    return number if number.text == "-0" else Number(str(int(decimal)))
