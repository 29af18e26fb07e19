"""The `_parts` field, which `messages` writes so that `join` can undo the split."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Annotated, Literal

import msgspec
from msgspec import Raw

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, build_arrays, get_elements, get_member_keys
from splitwright.core.data.objects import Field, build_objects, get_field, replace_fields
from splitwright.core.data.scalars import concatenate_strings
from splitwright.core.engine.splitting import Items, SplitOptions
from splitwright.core.engine.traversal import Views
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_OBJECT

PARTS_KEY = "_parts"
INPUT_KEY = "_input"
ID_PREFIX_FACTORY = ContextVar[Callable[[], str]]("id_prefix_factory", default=lambda: os.urandom(9).hex())
"""Gives each operator the 18 characters that start its group ids. Config tests make them reproducible."""
_NO_KEY = Raw(b"null")


class PartInfo(msgspec.Struct, omit_defaults=True, gc=False):
    """The value of `_parts`. Users store and send it, so its keys are a format: add keys, but change none."""

    id: str
    index: Annotated[int, msgspec.Meta(ge=0)]
    count: Annotated[int, msgspec.Meta(ge=1)]
    type: Literal["array", "object", "string"]
    path: tuple[str, ...]
    added: tuple[str, ...] = ()
    """The fields that the split added, other than `_parts`."""
    delimiter: str = ""
    sublists: bool = False
    """Each part is a list of consecutive elements."""
    whole: bool = False
    """The value was empty, and the group's one message has it unchanged."""
    nested: bool = False
    """This array was directly inside the array of `outer`. The two count as one level."""
    outer: "PartInfo | None" = None
    """The position in the enclosing array that was unnested."""
    key: Raw = _NO_KEY
    """The part's key in an object, as JSON."""
    wrapped: bool = False
    """The part is not an object, and is under the key `value`."""
    stacked: tuple[int, Raw] | None = None
    """The index and the value of a `_parts` member that the record already had."""


_decode_json = msgspec.json.Decoder(PartInfo).decode


def decode_part_info(text: bytes | Raw) -> PartInfo:
    """Decode valid JSON, or raise `msgspec.DecodeError` if it is not a `_parts`."""
    try:
        return _decode_json(text)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        # msgspec refuses a lone surrogate escape, which the user's data in `key` and `stacked` may have.
        fields = Column.from_json([bytes(text)])
        key, stacked = get_field(fields, "key"), get_field(fields, "stacked")
        index, earlier = get_elements(stacked.take(IntArray([0, 0])), IntArray([0, 1])).get_texts()
        other_fields = replace_fields(fields, {name: (name, fields.fill_missing()) for name in ("key", "stacked")})
        info = _decode_json(other_fields.get_text(0))
        info.key = Raw(key.get_text(0) or b"null")
        info.stacked = (msgspec.json.decode(index, type=int), Raw(earlier)) if earlier else None
        return info


class PartInfoBuilder:
    """Builds the `_parts` of each message, as a column."""

    def __init__(
        self, options: SplitOptions, added: Mapping[str, str], allocate_ids: Callable[[int], IntArray]
    ) -> None:
        """`added` has each added field's name, with the option that adds it."""
        self._options = options
        self._allocate_ids = allocate_ids
        self._id_prefix = ID_PREFIX_FACTORY.get()()
        self._added_names = [name for name, option in added.items() if option != "parts"]
        self._names_added_to_empty = [name for name, option in added.items() if option == "pass_through"]

    def build(self, items: Items, messages: Column) -> Column:
        """`messages` are the outputs before any field is added."""
        options, views, values = self._options, items.views, items.values
        has_items, is_empty = items.item_counts, items.item_counts.is_equal(0)
        delimiter = options.delimiter if options.mode == "string" and not options.fixed_length else ""
        view_fields = build_objects(
            [
                ("count", Column.from_integers(items.item_counts + is_empty, values.tape)),
                ("type", _fill_constant(views, options.mode)),
                ("path", _fill_constant(views, _get_frame_keys(views), always=True)),
                (
                    "added",
                    _fill_constant(views, self._added_names).replace_where(
                        is_empty, _fill_constant(views, self._names_added_to_empty)
                    ),
                ),
                ("delimiter", _fill_constant(views, delimiter).keep_where(has_items)),
                (
                    "sublists",
                    _fill_constant(views, options.mode == "array" and bool(options.fixed_length)).keep_where(has_items),
                ),
                ("whole", _fill_constant(views, True).keep_where(is_empty)),
                ("outer", self._build_outer_levels(views)),
            ]
        )
        fields: list[Field] = [
            ("id", self._format_ids(views, items.group_ids).take(items.view_rows)),
            ("index", Column.from_integers(items.indices, values.tape)),
            (None, view_fields.take(items.view_rows)),
            ("wrapped", values.fill_constant(b"true").keep_where(messages.match(KIND_ANY & ~KIND_OBJECT))),
            ("stacked", _build_stacked(messages)),
        ]
        if options.mode == "object":
            fields.append(("key", get_member_keys(items.elements).coalesce(values.fill_constant(b'""'))))
        return build_objects(fields)

    def _format_ids(self, views: Views, group_ids: IntArray) -> Column:
        return concatenate_strings(
            [_fill_constant(views, self._id_prefix), Column.from_integers(group_ids, views.values.tape)]
        )

    def _build_outer_levels(self, views: Views) -> Column:
        """Return each view's position in the innermost unnested array, which contains those of the outer arrays."""
        outer, keys = views.values.fill_missing(), _get_frame_keys(views)
        for frame_count, frame in enumerate(views.frames[:-1], 1):
            is_unnested = kernel.fill_array(0, len(views))
            for unnesting in (one for one in views.unnestings if one.frame_count == frame_count):
                level = self._build_level(views, keys[:frame_count], unnesting[1:], ("nested", is_unnested), outer)
                outer, is_unnested = outer.replace_where(unnesting.counts, level), is_unnested | unnesting.counts
            # An empty array, or an object at a key that is marked with [], is also a level for join.
            is_marked = frame.next_depth - 1 in self._options.key_path.marked
            if is_marked or frame.had_array is not None:
                is_whole = is_unnested.is_equal(0)
                if not is_marked and frame.had_array is not None:
                    is_whole = self._drop_known_empty_arrays(views, keys[:frame_count], is_whole & frame.had_array)
                position = (
                    self._allocate_ids(len(views)),
                    kernel.fill_array(0, len(views)),
                    kernel.fill_array(1, len(views)),
                )
                outer = outer.replace_where(
                    is_whole, self._build_level(views, keys[:frame_count], position, ("whole", is_whole), outer)
                )
        return outer

    def _build_level(
        self, views: Views, path: list[str], position: Sequence[IntArray], flag: tuple[str, IntArray], outer: Column
    ) -> Column:
        group_ids, indices, counts = position
        return build_objects(
            [
                ("id", self._format_ids(views, group_ids)),
                ("index", Column.from_integers(indices, outer.tape)),
                ("count", Column.from_integers(counts, outer.tape)),
                ("type", _fill_constant(views, "array")),
                ("path", _fill_constant(views, path)),
                (flag[0], _fill_constant(views, True).keep_where(flag[1])),
                ("outer", outer),
            ]
        )

    def _drop_known_empty_arrays(self, views: Views, path: list[str], is_empty_array: IntArray) -> IntArray:
        """An empty array that the previous split passed on is already a level of that split, and not of this one."""
        earlier = get_field(views.records, PARTS_KEY).keep_where(is_empty_array)
        rows = earlier.nodes.find_nonzero()
        infos = map(parse_part_info, earlier.take(rows).get_texts())
        return is_empty_array.put(
            rows, IntArray(not (info and info.whole and info.path[: len(path)] == (*path,)) for info in infos)
        )


def parse_part_info(text: bytes | Raw) -> PartInfo | None:
    """Return None if the `_parts` field is the user's own data."""
    try:
        return decode_part_info(text)
    except msgspec.DecodeError:
        return None


def _get_frame_keys(views: Views) -> list[str]:
    return [str(frame.key) for frame in views.frames]


def _fill_constant(views: Views, value: object, *, always: bool = False) -> Column:
    """Return `value` for each view. A false value is the default of its key, and is missing unless `always` is set."""
    return views.values.fill_constant(msgspec.json.encode(value)) if value or always else views.values.fill_missing()


def _build_stacked(messages: Column) -> Column:
    """Return `[index, value]` for the `_parts` member that each message already has."""
    earlier = get_field(messages, PARTS_KEY)
    if not (rows := earlier.nodes.find_nonzero()):
        return earlier
    members = Chunk(messages.take(rows), rows).explode(KIND_OBJECT)
    positions = members.values.nodes.is_equal(earlier.nodes.take(members.get_source_rows())).find_nonzero()
    indices = Column.from_integers(members.get_indices().take(positions), messages.tape)
    pairs = IntArray(node for pair in zip(indices.nodes, earlier.nodes.take(rows), strict=True) for node in pair)
    return earlier.put(
        rows, build_arrays(Column(messages.tape, pairs), kernel.make_range(0, len(pairs)) >> 1, len(rows))
    )
