"""Strategies for records, steps and files. Keys come from small pools, so that paths match and names clash."""

import base64
import gzip
import json

from hypothesis import assume
from hypothesis import strategies as st

from splitwright.core import ConfigError
from splitwright.core.data.paths import ALL_ENTRIES, KeyPath, Wildcard, parse_path
from splitwright.core.readers import BLOCK_SIZE
from support.exact import Number, as_lines, dumps
from support.running import make_config

PATH_KEYS = ["rows", "tags", 'é"]}']
KEYS = ["id", *PATH_KEYS, "n", "value", "tag", "split_key", "id.n", "rows.tags", "", "\\"]

keys = st.sampled_from(KEYS)
numbers = st.sampled_from(["1", "-0", "19.90", "1E3", "9007199254740993", "-1.5e-400"]).map(Number)
texts = st.lists(st.sampled_from([*'a,; "\\[]{}:é😀\n=', "},{", "\u2028", "\x00"]), max_size=5).map("".join)
scalars = (
    numbers | texts | st.sampled_from([None, True, False, "19.9", "true", "007", '{"n":1}', "2026-03-01 10:00+01"])
)
block_sizes = st.sampled_from([BLOCK_SIZE, 1, 2, 5, 13, 40])


def _generate_container(members):
    return st.lists(members, max_size=3) | st.dictionaries(keys, members, max_size=3)


_shallow = scalars | _generate_container(scalars)
values = st.one_of(st.dictionaries(keys, _shallow, max_size=3), _generate_container(_shallow), _shallow)


def generate_path(min_size=0, *, wildcards=False):
    segments = PATH_KEYS * 2 + [ALL_ENTRIES, ALL_ENTRIES, Wildcard(("tags", "rows"))] * wildcards
    path_keys = st.lists(st.sampled_from(segments), min_size=min_size, max_size=3).map(tuple)
    return st.builds(KeyPath, path_keys, st.frozensets(st.integers(0, 1))).map(str)


_items = st.fixed_dictionaries(
    {}, optional={"id": _shallow | values, "n": scalars, "tags": _generate_container(values)}
)
_names = st.sampled_from(["a", "A", "a_2", "é"])
_pairs = st.fixed_dictionaries({"key": _names | numbers}, optional={"value": values, "id": _names, "n": _shallow})
_cells = st.lists(_shallow, max_size=3)


def _generate_tagged_value(**kinds):
    return st.one_of(st.fixed_dictionaries({name: value}) for name, value in kinds.items())


_number_texts = numbers.map(str) | st.just("NaN")
_attributes = st.recursive(
    _generate_tagged_value(
        S=texts,
        N=_number_texts,
        BOOL=st.booleans(),
        NULL=st.just(True),
        NS=st.lists(_number_texts, max_size=2),
        SS=st.just(["a"]),
        B=scalars,
        s=texts,
        Nul=st.just(True),
    ),
    lambda inner: _generate_tagged_value(L=st.lists(inner, max_size=2), M=st.dictionaries(keys, inner, max_size=2)),
    max_leaves=3,
)


def _generate_otlp_pairs(any_values):
    return st.lists(st.fixed_dictionaries({"key": _names}, optional={"value": any_values, "n": scalars}), max_size=3)


_any_values = st.recursive(
    _generate_tagged_value(stringValue=texts, intValue=_number_texts, doubleValue=numbers, boolValue=st.booleans())
    | st.just({}),
    lambda inner: _generate_tagged_value(
        arrayValue=_generate_tagged_value(values=st.lists(inner, max_size=2)),
        kvlistValue=_generate_tagged_value(values=_generate_otlp_pairs(inner)),
    ),
    max_leaves=3,
)
_with_unknown_field = _any_values | _any_values.map(lambda value: value | {"n": None})
_log = st.fixed_dictionaries(
    {"attributes": _generate_otlp_pairs(_any_values) | values},
    optional={
        "id": _any_values,
        "body": _with_unknown_field,
        "filteredAttributes": _generate_otlp_pairs(_with_unknown_field) | values,
    },
)
_trees = st.recursive(
    values,
    lambda inner: st.dictionaries(
        st.sampled_from(["id", "n", "rows", "tags"]) | keys, inner | st.lists(inner, max_size=3), max_size=4
    ),
    max_leaves=6,
)
_TARGETS = {
    "trees": st.lists(_trees, max_size=3),
    "array": st.lists(values, max_size=4),
    "object": st.dictionaries(keys, values, max_size=3),
    "string": texts,
    "item": _items,
    "items": st.lists(_items | values, max_size=4),
    "json": values.map(dumps),
    "jsonl": st.lists(values, max_size=3).map(lambda lines: as_lines(lines).decode()),
    "text": texts,
    "pairs": st.lists(_pairs, max_size=4),
    "columns": _cells | st.lists(_cells | scalars, max_size=3),
    "tree": _trees | st.lists(_trees, max_size=3),
    "dynamodb": st.dictionaries(keys, _attributes, max_size=3),
    "otlp": _log | _generate_tagged_value(rows=st.lists(_log, max_size=2)),
}


def _encode_base64(value, is_gzipped):
    data = (value if isinstance(value, str) else dumps(value)).encode()
    return base64.b64encode(gzip.compress(data, mtime=0) if is_gzipped else data).decode()


@st.composite
def generate_value_with_path(draw, path_keys, target="array", *, allows_lists=False, in_text=False, dotted=False):
    """Draw a value that usually has `target` (a strategy or its name) at `path_keys`, and is sometimes irregular."""
    variant = draw(st.integers(0, 11))
    if variant == 11:
        return draw(values)
    if variant == 10:
        return draw(st.sampled_from([None, [], {}, ""]))
    if variant == 9 and in_text:
        return dumps(draw(generate_value_with_path(path_keys, target, allows_lists=allows_lists)))
    if not path_keys:
        return draw(_TARGETS.get(target, target))
    if variant >= 7 and allows_lists:
        element = generate_value_with_path(path_keys, target, allows_lists=variant == 8, in_text=in_text, dotted=dotted)
        return draw(st.lists(element, min_size=1, max_size=3))
    segment = path_keys[0]
    if isinstance(segment, Wildcard):
        segment_counts = dict.fromkeys(draw(st.lists(st.sampled_from([*PATH_KEYS, "id"]), min_size=1, max_size=2)), 1)
    else:
        plain_key_count = next(
            (count for count, key in enumerate(path_keys) if isinstance(key, Wildcard)), len(path_keys)
        )
        counts = (
            draw(st.lists(st.integers(1, plain_key_count), min_size=1, max_size=2))
            if dotted and variant in (3, 4)
            else [1]
        )
        segment_counts = {".".join(path_keys[:count]): count for count in counts}
    members = [*draw(st.dictionaries(keys.filter(lambda key: key not in segment_counts), _shallow, max_size=2)).items()]
    for key, count in segment_counts.items():
        inner = draw(
            generate_value_with_path(path_keys[count:], target, allows_lists=True, in_text=in_text, dotted=dotted)
        )
        if len(path_keys) == 1 and isinstance(inner, list) and draw(st.booleans()):
            members.append(("n", [str(index) for index in range(len(inner))]))
        members.insert(draw(st.integers(0, len(members))), (key, inner))
    return dict(members)


@st.composite
def _generate_target(draw, step):
    path = step.get("path", "")
    targets = dict.fromkeys(["map", "route", "lookup"], "item") | {"tables": "trees", "group": "items"}
    default_target = (targets | {"filter": "items" if path else "item"}).get(step["type"], "array")
    target = _TARGETS[step.get("as") or step.get("mode", default_target)]
    if step.get("base64"):
        target = st.builds(_encode_base64, target, st.booleans())
    is_list = path.endswith("[]") or (default_target == "item" and draw(st.booleans()))
    return draw(st.lists(target, max_size=3) if is_list else target)


def generate_records(step):
    path_keys, target = parse_path(step.get("path", "")).keys, _generate_target(step)
    in_text = step.get("parse_json_text", step["type"] in ("remove", "filter", "unpack"))
    return st.lists(
        generate_value_with_path(path_keys, target, allows_lists=True, in_text=in_text, dotted=True),
        min_size=1,
        max_size=4,
    )


_TRUE = st.just(True)
_SIZES = st.sampled_from([1, 2, 3, None])
_LIMITS = {"batch_size": _SIZES, "max_bytes": st.integers(1, 90), "wrap": st.sampled_from(["all", "id"])}
_PREFIXES = st.sampled_from([None, "id", "row"])
_ON_EMPTY = st.sampled_from(["keep", "drop"])
JOINABLE_OPTIONS = {
    "mode": st.sampled_from(["object", "string"]),
    "delimiter": st.sampled_from([";", '"', "},{"]),
    "fixed_length": st.integers(0, 3),
    "key_field": st.sampled_from(["key", "id"]),
    "index_field": st.sampled_from(["position", "n", "value"]),
}
_SPLIT_OPTIONS = JOINABLE_OPTIONS | {
    "trim": _TRUE,
    "item_path": st.sampled_from(["id", "id.n"]),
    "single_as_list": _TRUE,
    "parse_json_text": _TRUE,
    "zip_with": st.just(["n"]),
}
_copied_paths = st.sampled_from(["id", "n", "rows.id", "rows[].n", "tags.id", "rows", "id.n", "*.id", "rows.*.n"])
_parent_paths = _copied_paths | st.sampled_from(
    ["*._key", "rows.*._key", '["tags","rows"]._key', "n[-1]", "rows[0].id"]
)
_parent_fields = _parent_paths | st.fixed_dictionaries({"path": _parent_paths, "as": st.sampled_from(["up", "value"])})
_read_paths = st.sampled_from(
    [
        "id",
        "n",
        "tags",
        "$",
        "id.n",
        "tags[].n",
        "tags.id",
        "tags[0]",
        "tags[-1].id",
        "tags.*",
        "*._key",
        "tags.*.n",
        '["id","n"]',
        "parent.id",
        "tag",
    ]
)
_comparable = st.sampled_from([0, 1, 19.9, 1000, 9007199254740992, "", "a", "1", "é"])
_scalar_constants = _comparable | st.sampled_from([None, True])
_rules = st.one_of(
    st.fixed_dictionaries({"field": _read_paths, "test": st.sampled_from(tests), **value})
    for tests, value in [
        (["=", "!="], {"value": _scalar_constants}),
        (["in", "not in"], {"value": st.lists(_scalar_constants, max_size=3)}),
        (["<", "<=", ">", ">="], {"value": _comparable}),
        (["contains", "starts with"], {"value": st.sampled_from(["", "a", '"', "1"])}),
        (["empty", "not empty"], {}),
    ]
)
_constants = _scalar_constants | st.just({"a": [1.5]})
_map_names = st.sampled_from(["é", "id", "n", "out"])
_MAP_FIELD_OPTIONS = {
    "default": _constants,
    "required": _TRUE,
    "type": st.sampled_from(["text", "text", "number", "integer", "boolean", "timestamp", "date"]),
    "join": st.sampled_from(["", '", ']),
}


@st.composite
def _map_fields(draw, *, nested=False):
    def draw_entry():
        variant = draw(st.integers(0, 8))
        if variant == 8:
            template = draw(st.lists(_read_paths.map("{{{}}}".format) | st.just('-{{"'), max_size=3).map(" ".join))
            origin = {"template": template, "to": draw(_map_names)}
        elif variant < 6:
            origin = {"from": draw(_read_paths | st.just('é"]}'))} | ({"to": draw(_map_names)} if variant > 3 else {})
        elif variant == 6 or nested:
            origin = {"value": draw(_constants), "to": draw(_map_names)}
        else:
            origin = {"fields": draw(_map_fields(nested=True)), "to": draw(_map_names)}
        entry = origin | (draw(pick_options(_MAP_FIELD_OPTIONS)) if draw(st.booleans()) else {})
        if entry.get("type") in ("timestamp", "date"):
            entry |= draw(pick_options({"unit": st.sampled_from(["s", "us"]), "format": st.just("%y.%d")}))
        return entry

    entries = [draw_entry() for _ in range(draw(st.integers(1, 3)))]
    return [*{field.get("to", field.get("from")): field for field in entries}.values()]


@st.composite
def _generate_unpack_options(draw):
    step = {"as": draw(st.sampled_from(["json", "jsonl", "text", "pairs", "columns", "tree", "dynamodb", "otlp"]))}
    step["path"] = draw(generate_path(wildcards=True)) + draw(st.sampled_from(["", "", "[]"]))
    if step["as"] == "text":
        step["base64"] = True
    elif step["as"] == "pairs":
        step |= draw(pick_options({"key": st.just("id"), "value": st.sampled_from(["n[0]", "$"]), "lowercase": _TRUE}))
    elif step["as"] == "columns":
        step |= {"names_from": "n"} if parse_path(step["path"]) and draw(st.booleans()) else {"names": ["a", "é"]}
        step |= draw(pick_options({"cell_path": st.sampled_from(["id", "id.n", "[0]"])}))
    elif step["as"] == "tree":
        step["children"] = draw(st.sampled_from(["rows", "tags"]))
    elif step["as"] == "json":
        step |= draw(pick_options({"keep_text": _TRUE}))
    return step


_excluded_names = st.lists(st.sampled_from(["id", "n", "tags", "id.n"]), min_size=1, max_size=2)
_group_fields = st.sampled_from(["id", "n", "id.n", "tags[0]", "parent.id", {"path": "n", "as": "up"}])
_OPTIONS = {
    "payloads": _SPLIT_OPTIONS
    | _LIMITS
    | {"unwrap_single": _TRUE, "parent_fields": st.lists(_parent_fields, max_size=2)},
    "messages": _SPLIT_OPTIONS | {"on_empty": _ON_EMPTY, "pass_through": _TRUE},
    "rows": _SPLIT_OPTIONS
    | {"parent_prefix": _PREFIXES, "item_prefix": _PREFIXES, "holds": st.just("values"), "on_empty": _ON_EMPTY}
    | {"value_column": st.sampled_from(["id", "row.id"]), "flatten_nested": _TRUE}
    | {"omit_empty_objects": _TRUE, "item_columns_first": st.sampled_from([True, "id", "n"])}
    | {"parent_fields": st.lists(_copied_paths, max_size=3), "separator": st.just("_")},
    "remove": {
        "leave_empty": _TRUE,
        "also": st.lists(_copied_paths | generate_path(1, wildcards=True), min_size=1, max_size=4),
    },
    "batch": _LIMITS | {"spread": _TRUE},
    "map": {"optional": _TRUE, "keep_others": _TRUE, "exclude": _excluded_names, "fields_first": _TRUE},
    "filter": {"match": st.just("any")},
    "unpack": {"base64": _TRUE},
    "lookup": {
        "source_key": st.sampled_from(["id", "n", "$"]),
        "value": st.sampled_from(["id", "n", "tags[0]"]),
        "on_missing": st.just("reject"),
    },
    "group": {"parent_fields": st.lists(_group_fields, max_size=2), "into": st.sampled_from(["rows", "tags"])},
}
STEP_TYPES = [*_OPTIONS]
NAMED_OUTPUT_TYPES = ["tables", "route"]
"""These come last in a config."""
_LISTS = [[], ["tags"], ["rows", "id.n"], ["rows.tags"], ["tags", "tags[].rows", {"path": "id", "as": "ids"}]]
_OPTIONS["route"] = {"optional": _TRUE}
_OPTIONS["tables"] = _SPLIT_OPTIONS | {
    "name": st.sampled_from(["id", "rows"]),
    "lists": st.sampled_from(_LISTS),
    "copy_down": st.lists(st.sampled_from(["id", "n", "tags", "id.n", "value"]), unique=True, max_size=3),
    "parent_fields": st.lists(_parent_fields, max_size=2),
    "separator": st.just("."),
}


@st.composite
def pick_options(draw, options):
    names = draw(st.lists(st.sampled_from([*options]), unique=True, max_size=5))
    return {name: draw(options[name]) for name in names}


def is_valid(*steps):
    try:
        make_config(*steps)
    except ConfigError:
        return False
    return True


@st.composite
def generate_step(draw, types=STEP_TYPES):
    step = {"type": draw(st.sampled_from(types))}
    if step["type"] == "map":
        step["fields"] = draw(_map_fields())
        step |= {"path": draw(generate_path(1, wildcards=True))} if draw(st.integers(0, 2)) == 2 else {}
    elif step["type"] == "filter":
        step |= {
            "path": draw(st.just("") | generate_path(wildcards=True)),
            "where": draw(st.lists(_rules, min_size=1, max_size=2)),
        }
    elif step["type"] == "unpack":
        step |= draw(_generate_unpack_options())
    elif step["type"] == "route":
        step["by"] = draw(_read_paths | st.lists(_read_paths, min_size=1, max_size=2))
    elif step["type"] == "group":
        step["by"] = [draw(_group_fields)]
    elif step["type"] == "lookup":
        step |= {
            "path": draw(st.just("") | generate_path(wildcards=True)),
            "key": draw(st.sampled_from(["id", "n", "tags", "id.n", "tags[].n"])),
            "source": draw(st.sampled_from(["$", "tags", "rows", "rows[].tags"])),
            "to": draw(_map_names),
        }
    elif step["type"] != "batch":
        step["path"] = draw(generate_path(wildcards=True).filter(lambda path: is_valid(step | {"path": path})))
    for name, value in draw(pick_options(_OPTIONS[step["type"]])).items():
        if is_valid(step | {name: value}):
            step[name] = value
    return step


@st.composite
def generate_jobs(draw, first_types=STEP_TYPES, max_steps=3):
    """Draw `(steps, records)`, with records that match the first step's path."""
    steps = [draw(generate_step(first_types)), *draw(st.lists(generate_step(), max_size=max_steps - 1))]
    assume(is_valid(*steps))
    return steps, draw(generate_records(steps[0]))


@st.composite
def generate_named_jobs(draw, last_type):
    """Like `generate_jobs`, for one or two steps of which the last has the type `last_type`."""
    steps = [*([draw(generate_step())] if draw(st.integers(0, 3)) == 3 else []), draw(generate_step([last_type]))]
    if last_type == "tables" and draw(st.booleans()):
        steps[-1] |= {
            name: draw(_OPTIONS["tables"][name])
            for name in ("copy_down", draw(st.sampled_from(["lists", "separator"])))
        }
    if last_type == "tables" and draw(st.booleans()):
        table = draw(st.sampled_from([*make_config(steps[-1]).named_outputs])) if is_valid(steps[-1]) else "records"
        options = {"keep_others": True} | draw(pick_options({"exclude": _excluded_names, "fields_first": _TRUE}))
        fields = draw(_map_fields().filter(lambda fields: '"$"' not in json.dumps(fields)))  # `$` has the row ids.
        steps[-1]["fields"] = {table: draw(st.sampled_from([fields, options | {"fields": fields}]))}
    assume(is_valid(*steps))
    return steps, draw(generate_records(steps[0]))


@st.composite
def serialize_records(draw, records):
    """Serialize `records` as JSON Lines or concatenated documents, with random whitespace and escaping."""
    gap = draw(st.sampled_from(["", " ", "\n\t", "\r\n"]))
    containers = all(isinstance(record, list | dict) for record in records)
    gap = gap if containers else gap.strip("\r\n")
    between = draw(st.sampled_from(["\n", "\r\n", "\n\n", *[""] * containers]))
    escaped = draw(st.booleans())
    return between.join(dumps(record, escaped=escaped, gap=gap) for record in records).encode()
