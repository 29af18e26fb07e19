"""Reading fields from around a split list, for each of its views or items."""

from collections.abc import Iterable

from msgspec.structs import replace

from splitwright.core.data.column import Column
from splitwright.core.data.containers import get_member_keys
from splitwright.core.data.objects import get_field
from splitwright.core.data.paths import ENTRY_KEY, KeyPath, Wildcard, parse_path
from splitwright.core.engine.operator import StepContext
from splitwright.core.engine.path_resolver import PathResolver, create_resolver
from splitwright.core.engine.splitting import Items, SplitOptions
from splitwright.core.engine.traversal import Views
from splitwright.core.engine.value_reader import ValueReader


class ViewFieldReader:
    """Reads a path from views. It passes through only the arrays and keyed objects that the split has unnested."""

    def __init__(self, resolver: PathResolver, options: SplitOptions) -> None:
        self.resolver = resolver
        self._split_segments = options.key_path.keys
        self._reader = ValueReader(resolver, gathers=False, parses_strings=options.parse_json_text)

    def read(self, views: Views) -> Column:
        segments, context = self.resolver.segments, self.resolver.context
        shared = [
            frame for frame in views.frames if segments[: frame.next_depth] == self._split_segments[: frame.next_depth]
        ]
        depth = shared[-1].next_depth if shared else 0
        if depth == len(segments):
            return views.build_records(views.values, context, start=len(shared))
        if any(isinstance(segment, Wildcard) for segment in segments[depth:]):
            return views.values.fill_missing()
        values, locations = views.values, views.locations
        if len(shared) < len(views.frames):
            frame = views.frames[len(shared)]
            values, locations = frame.objects, frame.locations
            if isinstance(frame.key, Wildcard) and (not frame.key.keys or segments[depth] in frame.key.keys):
                # A view has only its own entry of an unnested object.
                values = views.build_records(views.values, context, start=len(shared))
        if shared and shared[-1].entries is not None and segments[depth:] == (ENTRY_KEY,):
            self.resolver.record_match(len(segments))
            return get_field(values, ENTRY_KEY).coalesce(get_member_keys(shared[-1].entries))
        return self._reader.read(values, locations, depth).values


class ParentFields:
    def __init__(
        self, options: SplitOptions, fields: Iterable[tuple[str, str]], context: StepContext, *, enters_items: bool
    ) -> None:
        """Each field is a path and an output name. With `enters_items`, a path may continue into the item."""
        split_segments = options.key_path.keys
        self._readers: dict[str, ViewFieldReader] = {}
        self._item_field_names = set()
        for path_text, name in fields:
            path = parse_path(path_text, allows_indices=True)
            # The key of a keyed object on the split's own path cannot be a separate typo.
            is_split_key = path.reads_entry_key and path.keys[:-1] == split_segments[: len(path.keys) - 1]
            resolver = (
                PathResolver(path, context, None)
                if is_split_key
                else create_resolver(path, context, "parent_fields", path_text)
            )
            self._readers[name] = ViewFieldReader(resolver, options)
            if enters_items and options.mode == "array" and _continues_by_key(path, options.key_path):
                self._item_field_names.add(name)

    def read(self, items: Items) -> dict[str, Column]:
        """Return each field's value for each item."""
        return {
            name: reader.read(
                replace(items.views.take(items.view_rows), values=items.elements, locations=items.locations)
            )
            if name in self._item_field_names
            else reader.read(items.views).take(items.view_rows)
            for name, reader in self._readers.items()
        }


def _continues_by_key(path: KeyPath, prefix: KeyPath) -> bool:
    start, rest = path.keys[: len(prefix.keys)], path.keys[len(prefix.keys) :]
    return start == prefix.keys and bool(rest) and not isinstance(rest[0], int)
