"""Replacing the single value that each of several paths reaches through objects, and never through a list."""

from collections.abc import Sequence
from typing import NamedTuple

from splitwright.core.data.column import Column
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import get_field, replace_fields
from splitwright.core.engine.path_resolver import PathResolver
from splitwright.core.kernel.constants import KIND_OBJECT


class Replacement(NamedTuple):
    resolver: PathResolver
    values: Column
    """A missing value removes the field."""
    depth: int = 0
    """The index of the first path segment that has not been followed."""


def replace_at_paths(objects: Column, locations: Locations, replacements: Sequence[Replacement]) -> Column:
    """A row in which a path reaches no value is unchanged, and so is every row if the path has an index or `*`."""
    fields: dict[str, Column] = {}
    nested: dict[str, list[Replacement]] = {}
    final: list[tuple[str, Column, Column]] = []
    for resolver, values, depth in replacements:
        if not isinstance(resolver.segments[depth], str):
            continue
        for name, next_depth, matched in resolver.match_keys(objects, locations, depth):
            if next_depth == len(resolver.segments):
                final.append((name, matched, values))
            elif matched.has(KIND_OBJECT):
                nested.setdefault(name, []).append(Replacement(resolver, values, next_depth))
    for name, inner in nested.items():
        fields[name] = replace_at_paths(get_field(objects, name), locations.enter_field(name, objects), inner)
    for name, matched, values in final:
        previous = fields[name] if name in fields else get_field(objects, name)
        fields[name] = previous.replace_where(matched.nodes, values)
    return replace_fields(objects, {name: (name, values) for name, values in fields.items()})
