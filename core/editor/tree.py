"""The tree of paths that the source pane and the pickers show. It merges a sample's structure with a schema's."""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from functools import cached_property
from typing import Literal

from splitwright.core.data.paths import ALL_ENTRIES, ENTRY_KEY, KeyPath, Segment, Wildcard
from splitwright.core.editor.heuristics import are_group_names, are_member_names, is_own_name
from splitwright.core.editor.sample import PathStatistics, Sample
from splitwright.core.naming import format_count
from splitwright.core.schema.json_values import JSON_TYPES
from splitwright.core.schema.loading import Schema
from splitwright.core.schema.shapes import DeclaredShape

NodeKind = Literal["records", "plain values", "list", "text", "map", "object", "other"]
"""`map` is a keyed object, and `list` is an array whose element type neither the sample nor the schema shows."""

_LIST_KINDS: dict[str | None, NodeKind] = {"records": "records", "values": "plain values", None: "list"}
_WRAPPER_KEYS = ("node", "resource", "_source")
_METRIC_KINDS = ["sum", "gauge", "histogram", "exponentialHistogram", "summary"]
_MAX_SHOWN_DATA_KEYS = 12
_ENTRY_DESCRIPTIONS = {"records": "lists", "plain values": "lists", "list": "lists", "object": "records", "map": "maps"}


def _merge_types(types: Iterable[Collection[str]]) -> tuple[str, ...]:
    merged = set[str]().union(*types)
    return tuple(json_type for json_type in JSON_TYPES if json_type in merged)


def _are_interchangeable(parent: PathStatistics, keys: Sequence[str]) -> bool:
    """Return whether the fields `keys` are alternatives (`sum` or `gauge`) or have the same keys (`home`, `away`)."""
    first, *others = fields = [parent.fields[key] for key in keys if key in parent.fields]
    are_alternatives = sum(field.types.total() for field in fields) <= parent.object_count
    return are_alternatives or all(other.fields.keys() == first.fields.keys() for other in others)


def _has_record_list(statistics: PathStatistics) -> bool:
    return any("object" in field.item_types for field in statistics.fields.values())


def _get_examples(statistics: PathStatistics) -> dict[str, str | None]:
    return {key: field.example for key, field in statistics.fields.items()}


def parse_column_path(column: str, columns: Container[str]) -> KeyPath:
    """Return the path `a.b` for the column `a.b`, or `["a.b"]` if `columns` also has `a`."""
    keys = tuple(column.split("."))
    is_hidden = any(".".join(keys[:length]) in columns for length in range(1, len(keys)))
    return KeyPath(keys if not is_hidden and str(KeyPath(keys)) == column else (column,))


class Node:
    """One path of the records. The children of a list are the fields of its elements."""

    def __init__(
        self, segment: Segment, parent: "Node | None", sampled: PathStatistics | None, declared: DeclaredShape | None
    ) -> None:
        self.segment = segment
        self.key = str(segment)
        self.parent = parent
        self.sampled = sampled
        self.declared = declared
        self._shapes: list[PathStatistics | DeclaredShape] = [shape for shape in (sampled, declared) if shape]

    def __repr__(self) -> str:
        return f"Node({str(self.path)!r}, {self.kind})"

    @cached_property
    def path(self) -> KeyPath:
        if self.parent is None:
            return KeyPath()
        return self._get_column_path() or self.parent.path.join_key(self.segment, unnests=self.parent.is_list)

    def _get_column_path(self) -> KeyPath | None:
        row = self.parent and self.parent.sampled
        return parse_column_path(self.key, row.fields) if row and row.are_columns and not self.is_wildcard else None

    @property
    def is_wildcard(self) -> bool:
        """Whether the node represents several entries of its parent, as `*` and `["a","b"]` do."""
        return isinstance(self.segment, Wildcard)

    @property
    def is_under_data_key(self) -> bool:
        """Whether the path includes a specific key of a keyed object, which other records may not have."""
        return any(node.parent and node.parent._has_data_keys and not node.is_wildcard for node in self.lineage)

    @cached_property
    def sampled_size(self) -> int:
        """The estimated total size in bytes of the sampled values' JSON."""
        return self.sampled.size if self.sampled else 0

    @cached_property
    def search_text(self) -> str:
        return f"{self.parent.search_text} {self.key.casefold()}" if self.parent else ""

    @property
    def lineage(self) -> list["Node"]:
        """The nodes from the root to this one."""
        return [*self.parent.lineage, self] if self.parent else [self]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The names of the node's fields. Empty for a keyed object with many keys, whose only child is `*`."""
        sampled = self.sampled.fields if self.sampled else {}
        if len(sampled) > _MAX_SHOWN_DATA_KEYS and self._has_data_keys:
            return ()
        return tuple({**sampled, **self.declared.properties} if self.declared else sampled)

    @cached_property
    def fields(self) -> tuple["Node", ...]:
        """The children that have a single key. They are created on first use."""
        return tuple(map(self._create_child, self.keys))

    @cached_property
    def children(self) -> tuple["Node", ...]:
        """The `*` of a keyed object, then the fields, then the sets of fields that have a list of the same name."""
        return (*self._wildcard_children, *self.fields, *self._find_key_set_children())

    @property
    def has_children(self) -> bool:
        return bool(self.keys or self._wildcard_children)

    @property
    def _wildcard_children(self) -> tuple["Node", ...]:
        return (self.entries,) if self._is_keyed_object and self.entries._shapes else ()

    def _find_key_set_children(self) -> list["Node"]:
        """For `{"home": {"players": [{}]}, "away": {"players": [{}]}}`, return the node `["home","away"]`."""
        if self.sampled is None or self.sampled.are_columns or self._is_keyed_object:
            return []
        keys_by_list_name: dict[str, list[str]] = {}
        for key, field in self.sampled.fields.items():
            for name, nested in field.fields.items() if "array" not in field.types else ():
                if "object" in nested.item_types:
                    keys_by_list_name.setdefault(name, []).append(key)
        if "dataPoints" in keys_by_list_name and {*keys_by_list_name["dataPoints"]} <= {*_METRIC_KINDS}:
            keys_by_list_name["dataPoints"] = (
                _METRIC_KINDS  # Another OpenTelemetry export may have the metric kinds that the sample lacks.
            )
        key_sets = dict.fromkeys(tuple(keys) for keys in keys_by_list_name.values() if keys[1:])
        return [self._create_child(Wildcard(keys)) for keys in key_sets if _are_interchangeable(self.sampled, keys)]

    def get_searchable_children(self, is_selected: Callable[["Node", str], bool]) -> Sequence["Node"]:
        """Return the children, omitting a schema's leaf properties unless `is_selected(self, key)` is true."""
        if self.sampled or not self.declared:
            return self.children
        keys = [key for key in self.keys if is_selected(self, key) or not self.declared.is_leaf_property(key)]
        return [*self._wildcard_children, *map(self._create_child, keys)]

    def get_child(self, segment: Segment) -> "Node | None":
        """Return the child for `segment`, or None. In a keyed object, every key has a child."""
        if cached := self._children_by_key.get(segment):
            return cached
        if isinstance(segment, int):
            return self if self.is_list else None
        if segment == ENTRY_KEY and self.is_wildcard:
            names = PathStatistics()
            names.types["string"] = self.sampled.types.total() if self.sampled else 1
            return Node(segment, self, names, None)
        node = self._create_child(segment)
        return node if node._shapes else None

    @cached_property
    def _children_by_key(self) -> dict[Segment, "Node"]:
        return {child.segment: child for child in self.children}

    def _create_child(self, segment: str | Wildcard) -> "Node":
        sampled, declared = self.sampled, self.declared
        if isinstance(segment, str):
            return Node(
                segment, self, sampled and sampled.get_field(segment), declared and declared.get_property(segment)
            )
        merged = sampled and sampled.merge_entries(segment.keys)
        statistics = merged if merged and merged.types else None
        return Node(segment, self, statistics, declared and declared.merge_properties(segment.keys))

    @property
    def types(self) -> tuple[str, ...]:
        """The JSON types of the value."""
        return _merge_types(shape.types for shape in self._shapes)

    @property
    def item_types(self) -> tuple[str, ...]:
        """The JSON types of a list's elements."""
        return _merge_types(shape.item_types for shape in self._shapes)

    def _can_be(self, json_type: str) -> bool:
        return any(json_type in shape.types or json_type in shape.text_types for shape in self._shapes)

    @cached_property
    def is_list(self) -> bool:
        return self._can_be("array")

    @cached_property
    def _is_keyed_object(self) -> bool:
        if self.declared and (self.declared.properties or self.declared.is_keyed_object):
            return self.declared.is_keyed_object
        return bool(self.sampled and self.sampled.is_keyed_object) or self._has_names_as_keys

    @property
    def _has_names_as_keys(self) -> bool:
        return self._has_group_names or self._has_member_names or self._has_record_names

    @cached_property
    def _has_record_names(self) -> bool:
        """Whether each key names its object: that repeats the key, or is one of several alike members of a plural.

        Each object must have a list of records, since only a path to such a list would otherwise keep a key.
        """
        fields = self._get_fields_of_type("object")
        if not fields or not all(map(_has_record_list, fields.values())):
            return False
        if all(is_own_name(key, _get_examples(field)) for key, field in fields.items()):
            return True
        first, *others = (field.fields.keys() for field in fields.values())
        return bool(others) and all(keys == first for keys in others) and are_member_names(self.key, fields)

    @cached_property
    def _has_group_names(self) -> bool:
        """Whether the value is an object that groups lists by a name, such as `{"byQueue": {"jobs": [...]}}`."""
        return bool(self._list_fields) and are_group_names(self.key, self._list_fields)

    @cached_property
    def _has_member_names(self) -> bool:
        """Whether each key names a member of a plural and has a list of records: `{"queues": {"jobs": []}}`."""
        lists = [field for field in self._list_fields.values() if field.item_types]
        if not lists or any("object" not in field.item_types for field in lists):
            return False
        key_sets = [{*field.fields} for field in lists]
        are_alike = 2 * len(set.intersection(*key_sets)) >= min(map(len, key_sets))
        return are_alike and are_member_names(self.key, self._list_fields)

    @cached_property
    def _list_fields(self) -> dict[str, PathStatistics]:
        return self._get_fields_of_type("array")

    def _get_fields_of_type(self, json_type: str) -> dict[str, PathStatistics]:
        """Return the sampled fields if the value is an object in which each has `json_type`, and otherwise none."""
        fields = self.sampled.fields if self.sampled and not (self.sampled.are_columns or self.is_list) else {}
        return fields if all(field.types.keys() - {"null"} == {json_type} for field in fields.values()) else {}

    @cached_property
    def _has_data_keys(self) -> bool:
        # A schema also calls a free-form object a map, and then the sample's fields are worth seeing.
        return bool(
            self._is_keyed_object and self.sampled and (self.sampled.is_keyed_object or self._has_names_as_keys)
        )

    @cached_property
    def is_keyed_by_id(self) -> bool:
        has_ids = bool(self.sampled and self.sampled.has_ids_as_keys) or self._has_group_names
        return self.kind == "map" and has_ids and not self.holds_json

    @property
    def is_reference(self) -> bool:
        """Whether the schema allows either an id or the object that it expands to, or a list of those."""
        return not self.sampled and {"string", "object"} <= {*(self.item_types if self.is_list else self.types)}

    @property
    def holds(self) -> Literal["records", "values"] | None:
        """The `holds` option for a `rows` step at this node, or None if neither the sample nor the schema shows it."""
        if not self.is_list and self.kind == "text":
            return "values"
        for shape in self._shapes if self.is_list else self.entries._shapes:
            if types := set(shape.item_types if self.is_list else shape.types) - {"null"}:
                return "records" if "object" in types else "values"
        return "records" if self.is_list and self._can_be("object") else None

    @cached_property
    def entries(self) -> "Node":
        """The node `*`, which merges all values of an object."""
        return self._create_child(ALL_ENTRIES)

    @cached_property
    def kind(self) -> NodeKind:
        if self.is_list:
            return _LIST_KINDS[self.holds]
        if self._can_be("object"):
            return "map" if self._is_keyed_object else "object"
        return "text" if self._can_be("string") else "other"

    @property
    def is_mixed(self) -> bool:
        """Whether the value is a string in some records, and a number or boolean in others."""
        return self.kind == "text" and bool({*self.types} - {"string", "null"})

    @property
    def is_splittable(self) -> bool:
        """Whether the value is a list, a keyed object or a string."""
        return self.kind not in ("object", "other")

    @property
    def has_parts(self) -> bool:
        """Whether a split is worth suggesting: the value is a list, a keyed object or a delimited string."""
        return bool(self.delimiter) if self.kind == "text" else self.is_splittable

    @property
    def delimiter(self) -> str | None:
        """The delimiter of a string such as `a, b`."""
        return self.sampled.delimiter if self.sampled else None

    @property
    def holds_json(self) -> bool:
        """Whether the value is a string that contains a JSON object or array. `kind` and `children` describe that."""
        return any(shape.text_types for shape in self._shapes)

    @property
    def in_json_text(self) -> bool:
        """Whether `holds_json` is true for this node or an ancestor."""
        return any(node.holds_json for node in self.lineage)

    @property
    def is_sometimes_single(self) -> bool:
        """Whether the value is an array in some records, and a single item in others."""
        if not self.is_list or not self.parent:
            return False
        single_types = {json_type for json_type in self.item_types or ["object"] if json_type not in ("array", "null")}
        if self.holds_json:
            single_types.discard("string")
        return any(map(self._can_be, single_types))

    @cached_property
    def wrapper_key(self) -> str | None:
        """The key that each item is wrapped in: GraphQL's `node`, FHIR's `resource`."""
        for key in _WRAPPER_KEYS if self.kind == "records" else ():
            if key in self.keys and self._children_by_key[key].kind == "object":
                return key
        return None

    @property
    def in_sample(self) -> bool:
        return self.sampled is not None

    @property
    def only_in(self) -> Literal["sample", "schema"] | None:
        """The only source that has this path, if the tree merges a sample and a schema."""
        if len(self._shapes) == 2 or len(self.lineage[0]._shapes) < 2:
            return None
        return "sample" if self.sampled else "schema"

    @property
    def count(self) -> int | None:
        """The sample's number of items for a list, of entries for a keyed object, and of occurrences otherwise."""
        if self.sampled is None:
            return None
        if self.is_list:
            return self.sampled.item_types.total()
        counted_in = self.entries.sampled if self.kind == "map" else self.sampled
        return counted_in.types.total() if counted_in else 0

    @property
    def count_text(self) -> str:
        """Such as `340 items in 118 lists`, where only lists that have items count. Empty without a sample."""
        if self.sampled is None or self.count is None:
            return ""
        if self.is_list:
            text, container_text = (
                format_count(self.count, "item"),
                format_count(self.sampled.non_empty_list_count, "list"),
            )
        elif self.kind == "map":
            text = "1 entry" if self.count == 1 else f"{self.count:,} entries"
            container_text = format_count(self.sampled.object_count, "map")
        else:
            parent_count = self.parent.sampled.object_count if self.parent and self.parent.sampled else 0
            return f"in {self.count:,} of {parent_count:,}" if self.count < parent_count else ""
        return f"{text} in {container_text}" if self.count and self.sampled.types.total() > 1 else text

    @property
    def description(self) -> str | None:
        """The schema's description, as plain text that may have several lines."""
        return self.declared.description if self.declared else None

    @property
    def example(self) -> str | None:
        """One value as JSON, with its original number literals. A truncated value ends in `…`."""
        return next((shape.example for shape in self._shapes if shape.example), None)

    @property
    def problem(self) -> str | None:
        """The reason that some nested fields cannot be shown, if any."""
        if self.sampled and self.sampled.is_truncated:
            return "The sample has too many different fields, or nests too deeply, to show them all."
        return self.declared.problem if self.declared else None

    @property
    def has_unknown_fields(self) -> bool:
        """Whether the keys inside are unknown, so that a path through this node cannot be validated."""
        if self.sampled and self.sampled.is_truncated:
            return True
        if self.declared:
            return bool(self.declared.problem) or (self.declared.is_free_form and not self.keys)
        return not self.has_children and not self.item_types and set(self.types) <= {"array", "null"}

    @property
    def type_text(self) -> str:
        """A description of the type, such as `records`, `map of lists` or `text, delimited by ","`."""
        text: str = self.kind
        if self.kind == "other" or self.is_mixed:
            text = " or ".join("text" if name == "string" else name for name in self.types) or "any value"
        elif self.kind == "map" and len({*self.entries.types} - {"null"}) == 1:
            text = f"map of {_ENTRY_DESCRIPTIONS.get(self.entries.kind, 'plain values')}"
        elif self.kind == "text" and self.delimiter:
            text = f'text, delimited by "{self.delimiter}"'
        return f"{text}, in JSON text" if self.holds_json or (self.has_parts and self.in_json_text) else text

    @property
    def summary(self) -> str:
        """Such as `records · 340 items in 118 lists`."""
        return " · ".join(filter(None, [self.type_text, self.count_text]))


def build_tree(sample: Sample | None = None, schema: Schema | None = None) -> Node:
    """Return the root node for a sample, a schema or both. Call it again after adding records to `sample`."""
    sampled = sample.root if sample and sample.root.types else None
    return Node("", None, sampled, schema.shape if schema else None)
