"""Following the `path` of a `lookup` step, while tracking the values that its `source` also passes through."""

from collections.abc import Callable
from functools import partial

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.locations import Location, Locations
from splitwright.core.data.paths import Segment
from splitwright.core.engine.path_resolver import PathResolver
from splitwright.core.engine.rewriting import PathRewriter, Transformed, transform_elements
from splitwright.core.kernel import IntArray
from splitwright.core.steps.lookup.index import SourceIndex


class Scope(Locations):
    """Values that both `path` and `source` pass through. The objects inside a row search that row's source.

    As locations, it resolves as `locations` does, but its `origins` are its own row indices. The locations that are
    derived from it therefore tell which of its rows each object is in.
    """

    def __init__(self, values: Column, locations: Locations, depth: int) -> None:
        super().__init__(kernel.make_range(0, len(values)))
        self.values = values
        self.depth = depth
        """The number of path segments that lead to the values."""
        self.index: SourceIndex | None = None
        self.source_rows = IntArray()
        """For each value, the row of its source in `index`."""
        self._locations = locations

    def resolve(self, rows: IntArray) -> list[Location]:
        return self._locations.resolve(rows)

    def get_source_rows(self, inner: Locations) -> IntArray:
        """Return the source's row for each of `inner`. The elements of a whole input have other origins."""
        origins = inner.origins
        return self.source_rows.take(origins) if len(self.values) > 1 else kernel.fill_array(0, len(origins))


class ScopedRewriter(PathRewriter):
    """Transforms each object at a path with its innermost scope. Rows share no result, as their scopes may differ."""

    def __init__(
        self,
        resolver: PathResolver,
        source: tuple[Segment, ...],
        transform: Callable[[Scope, Column, Locations], Transformed],
    ) -> None:
        scopes: list[Scope] = []
        super().__init__(resolver, lambda values, locations: transform(scopes[-1], values, locations))
        self._scopes = scopes
        self._source = source

    def rewrite_records(self, records: Column, locations: Locations) -> Transformed:
        """A record is the outermost scope, even if it is a list."""
        self._scopes[:] = [scope := Scope(records, locations, 0)]
        return self.rewrite(records, locations if locations.is_whole_input else scope)

    def rewrite(self, values: Column, locations: Locations, depth: int = 0) -> Transformed:
        return transform_elements(partial(self._enter_scope, depth), self._context, values, locations)

    def _enter_scope(self, depth: int, values: Column, locations: Locations) -> Transformed:
        path = self._resolver.segments
        transform = self._transform if depth == len(path) else partial(self._rewrite_objects, depth)
        if depth >= len(self._source) or path[:depth] != self._source[:depth]:
            return transform(values, locations)
        self._scopes.append(scope := Scope(values, locations, depth))
        transformed = transform(values, scope)
        self._scopes.pop()
        return transformed
