"""Flattening a tree of any depth into a list of its nodes."""

from collections.abc import Iterator
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column, concatenate_columns
from splitwright.core.data.containers import (
    build_arrays,
    concatenate_containers,
    iter_children,
    iter_slices,
    wrap_in_arrays,
)
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import build_objects, convert_to_objects, get_field, replace_field
from splitwright.core.data.paths import KeyPath
from splitwright.core.engine.operator import Fault, Faults, StepContext
from splitwright.core.engine.path_resolver import create_resolver
from splitwright.core.engine.report import Cause
from splitwright.core.engine.rewriting import Transformed
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_CONTAINER
from splitwright.core.steps.unpack.nesting import convert_to_lists, find_kind_faults
from splitwright.core.steps.unpack.spec import TREE_FIELDS

MAX_LOADED_BYTES = 1 << 20
"""A tree of up to this size is flattened in memory. A larger one is divided into subtrees."""


class _Level(NamedTuple):
    """The nodes that have one depth."""

    nodes: Column
    parent_rows: IntArray
    """For each node, its parent's row in the level above, or at the top, the row of its list."""


class _Position(NamedTuple):
    """The added fields of the first node in a list of siblings."""

    node_index: int = 0
    parent_index: int = -1
    depth: int = 0


class TreeConverter:
    """`{"t":"a","children":[{"t":"b"}]}` gives `[{"t":"a","_node":0,...},{"t":"b","_node":1,"_parent_node":0,...}]`."""

    def __init__(self, children_key: str, context: StepContext) -> None:
        self._children_key = children_key
        self._resolver = create_resolver(KeyPath((children_key,)), context, "children", children_key)

    def convert(self, values: Column, locations: Locations) -> Transformed:
        faults = find_kind_faults(values, KIND_CONTAINER, "a node or a list of nodes")
        roots = convert_to_lists(values.keep_where(values.match(KIND_CONTAINER)))
        is_large = roots.estimate_sizes().is_greater(MAX_LOADED_BYTES)
        results = self._flatten_in_memory(roots.keep_where(is_large.is_equal(0)), _Position(), locations, faults)
        for row in is_large.find_nonzero():
            rows, tree_faults = IntArray([row]), Faults()
            pieces = self._iter_pieces(roots.take(rows), _Position(), locations.take(rows), tree_faults)
            results = results.put(rows, concatenate_containers(pieces).copy_to(results.tape))
            faults |= dict.fromkeys(rows, tree_faults[0]) if tree_faults else {}
        return Transformed(results, faults)

    def _iter_pieces(
        self, siblings: Column, position: _Position, location: Locations, faults: Faults
    ) -> Iterator[Column]:
        """Yield lists whose concatenation has the subtrees of the one list in `siblings`."""
        for children in iter_children(siblings, KIND_ARRAY):
            sizes = children.values.estimate_sizes()
            for start, stop, nodes in iter_slices(children.values, sizes, MAX_LOADED_BYTES):
                if sizes.slice(start, stop).sum() <= MAX_LOADED_BYTES:
                    subtrees = build_arrays(nodes, kernel.fill_array(0, len(nodes)), 1)
                    pieces = iter([self._flatten_in_memory(subtrees, position, location, faults)])
                else:
                    pieces = self._iter_subtree_pieces(nodes, position, location, faults)
                for piece in pieces:
                    yield piece
                    node_count = kernel.count_children(piece.tape, piece.nodes)[0]
                    position = position._replace(node_index=position.node_index + node_count)

    def _iter_subtree_pieces(
        self, node: Column, position: _Position, location: Locations, faults: Faults
    ) -> Iterator[Column]:
        node, children = self._detach_children(node, IntArray([0]), location, faults)
        yield wrap_in_arrays(_add_tree_fields(node, *(IntArray([number]) for number in position)))
        first_child = _Position(position.node_index + 1, position.node_index, position.depth + 1)
        yield from self._iter_pieces(children, first_child, location, faults)

    def _flatten_in_memory(self, roots: Column, position: _Position, locations: Locations, faults: Faults) -> Column:
        """Flatten each list of root nodes, one depth at a time."""
        levels: list[_Level] = []
        lists, tree_rows = roots.load(), kernel.make_range(0, len(roots))
        while lists.has(KIND_ARRAY):
            children, parent_rows = kernel.explode(lists.tape, lists.nodes, KIND_ARRAY)
            tree_rows = tree_rows.take(parent_rows)
            nodes, lists = self._detach_children(Column(lists.tape, children), tree_rows, locations, faults)
            levels.append(_Level(nodes, parent_rows))
        return _arrange_in_preorder(levels, len(roots), position) if levels else roots

    def _detach_children(
        self, values: Column, tree_rows: IntArray, locations: Locations, faults: Faults
    ) -> tuple[Column, Column]:
        """Return the nodes without their children, and the list of each node's children."""
        nodes = convert_to_objects(values)
        children = self._resolver.match_keys(nodes, locations.take(tree_rows), 0)[0].values
        for name in TREE_FIELDS:
            fault = Fault(f'has a node that already has the field "{name}". Remove or rename it.', Cause.NAME_CLASH)
            for row in tree_rows.take(get_field(nodes, name).nodes.find_nonzero()):
                faults[row] = min(faults.get(row, fault), fault, key=lambda candidate: candidate.message)
        return replace_field(nodes, self._children_key, nodes.fill_missing()), convert_to_lists(children)


def _arrange_in_preorder(levels: list[_Level], tree_count: int, position: _Position) -> Column:
    """Return a list of nodes for each tree. A node follows its parent and the subtrees of its earlier siblings."""
    subtree_sizes = [kernel.fill_array(1, len(level.nodes)) for level in levels]
    for depth in range(len(levels) - 1, 0, -1):
        parent_count = len(levels[depth - 1].nodes)
        subtree_sizes[depth - 1] += subtree_sizes[depth].sum_by_group(levels[depth].parent_rows, parent_count)
    tree_offsets = subtree_sizes[0].sum_by_group(levels[0].parent_rows, tree_count).accumulate()

    tree_rows = kernel.make_range(0, tree_count)
    indices = kernel.fill_array(position.parent_index, tree_count)
    first_child_indices = kernel.fill_array(position.node_index, tree_count)
    nodes, node_tree_rows, output_offsets = [], [], []
    for depth, ((values, parent_rows), sizes) in enumerate(zip(levels, subtree_sizes, strict=True), position.depth):
        rows, totals = kernel.make_range(0, len(values)), sizes.accumulate()
        earlier_sibling_sizes = totals.take(rows) - totals.take(rows - parent_rows.index_within_runs())
        parent_indices, tree_rows = indices.take(parent_rows), tree_rows.take(parent_rows)
        indices = first_child_indices.take(parent_rows) + earlier_sibling_sizes
        first_child_indices = indices + 1
        nodes.append(_add_tree_fields(values, indices, parent_indices, kernel.fill_array(depth, len(values))))
        node_tree_rows.append(tree_rows)
        output_offsets.append(tree_offsets.take(tree_rows) + indices - position.node_index)

    offsets = kernel.concatenate_arrays(output_offsets)
    order = offsets.put(offsets, kernel.make_range(0, len(offsets)))
    return build_arrays(
        concatenate_columns(nodes).take(order), kernel.concatenate_arrays(node_tree_rows).take(order), tree_count
    )


def _add_tree_fields(nodes: Column, *numbers: IntArray) -> Column:
    """`numbers` has an array for each of TREE_FIELDS. A negative number gives null."""
    columns = (Column.from_integers(array, nodes.tape).coalesce(nodes.fill_null()) for array in numbers)
    return build_objects([(None, nodes), *zip(TREE_FIELDS, columns, strict=True)])
