"""The operator of the `remove` step."""

from collections.abc import Iterator, Sequence
from functools import partial

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Children, Chunk, get_member_keys, map_chunks
from splitwright.core.data.locations import Locations
from splitwright.core.engine.operator import Faults, Operator, StepContext
from splitwright.core.engine.path_resolver import PathResolver, create_resolver
from splitwright.core.engine.rewriting import (
    Transformed,
    reject_faults,
    transform_elements,
    transform_records,
    transform_shared,
)
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_OBJECT
from splitwright.core.steps.base import Step
from splitwright.core.steps.remove.key_names import KeyNamer
from splitwright.core.steps.remove.matching import MatchState, Position, Transition
from splitwright.core.steps.remove.members import MemberMatcher
from splitwright.core.steps.remove.separator_clashes import SeparatorClashFinder
from splitwright.core.steps.remove.spec import Remove
from splitwright.core.steps.remove.targets import compile_targets


class RemoveOperator(Operator):
    """All paths are followed together, in one pass over each level of the data."""

    def __init__(self, step: Remove, context: StepContext, earlier_steps: Sequence[Step]) -> None:
        self._context = context
        self._namer = KeyNamer(context, earlier_steps)
        self._leaves_empty = step.leave_empty
        self._targets, self._initial_state = compile_targets(step, tuple(earlier_steps))
        # An alias follows its original, and so shares that one's statistics.
        self._resolvers = [
            create_resolver(path, context, option, path_text) for path, option, path_text, *_ in self._targets
        ]
        self._clash_finder = SeparatorClashFinder(self._targets, self._namer)

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        self._context.metrics.input_count += len(batch)
        yield transform_records(batch, partial(self._remove, self._initial_state), self._context)

    def _remove(self, state: MatchState, values: Column, locations: Locations) -> Transformed:
        remove_from_objects = partial(self._remove_from_objects, state)
        return transform_shared(partial(transform_elements, remove_from_objects, self._context), values, locations)

    def _remove_from_objects(self, state: MatchState, values: Column, locations: Locations) -> Transformed:
        faults: Faults = {}
        for index, depth in reversed(state.positions):
            faults |= self._resolvers[index].find_embedded_json(values, depth)
        objects = self._context.deduplicate(values, locations)
        if clashes := self._clash_finder.find_clashes(state, objects):
            faults |= clashes
            rows = IntArray(clashes)
            objects = objects.put(rows, objects.take(rows).fill_missing())
        matcher = MemberMatcher(self._targets, self._namer, state, objects, is_top_level=state is self._initial_state)
        remove_from_chunk = partial(self._remove_from_chunk, matcher, locations, faults)
        return Transformed(map_chunks(objects, KIND_OBJECT, remove_from_chunk), faults)

    def _remove_from_chunk(self, matcher: MemberMatcher, locations: Locations, faults: Faults, chunk: Chunk) -> Column:
        objects, tape, state = chunk.containers, chunk.containers.tape, matcher.state
        if (matched := matcher.match_chunk(chunk, faults)) is None:
            self._record_misses(state, objects, {})
            return objects
        members, groups = matched
        changed_rows, changed_values = [], []
        matched_rows: dict[int, list[IntArray]] = {}
        for transition, rows in groups:
            self._record_matches(transition.positions)
            changed_rows.append(rows)
            changed_values.append(
                self._apply_transition(transition, members, rows, locations, faults).copy_to(tape).nodes
            )
            for index, _ in transition.positions:
                matched_rows.setdefault(index, []).append(members.parent_rows.take(rows))
        self._record_misses(state, objects, matched_rows)
        values = members.values.put(
            kernel.concatenate_arrays(changed_rows), Column(tape, kernel.concatenate_arrays(changed_values))
        )
        return objects.replace_where(objects.match(KIND_OBJECT), members.build_objects(values))

    def _apply_transition(
        self, transition: Transition, members: Children, rows: IntArray, locations: Locations, faults: Faults
    ) -> Column:
        """Return the new value of each member at `rows`, and add the faults that reject a member's object."""
        originals = values = members.values.take(rows)
        member_faults: Faults = {}
        if transition.next_state:
            member_locations = locations.enter_children(members).take(rows)
            transformed = self._remove(transition.next_state, originals, member_locations)
            if transition.is_entry:
                values = reject_faults(transformed, originals, member_locations, self._context)
            else:
                values, member_faults = transformed
        if member_faults:
            names, object_rows = get_member_keys(originals).get_strings(), members.get_source_rows().take(rows)
            for row, fault in member_faults.items():
                faults.setdefault(object_rows[row], fault._replace(address=(names[row] or "", *fault.address)))
        if transition.is_below_target or (transition.is_target and not self._leaves_empty):
            return values.fill_missing()
        if transition.is_target:
            empty_arrays = values.fill_constant(b"[]").keep_where(values.match(KIND_ARRAY))
            return empty_arrays.replace_where(values.match(KIND_OBJECT), values.fill_constant(b"{}"))
        return values

    def _record_matches(self, positions: Sequence[Position]) -> None:
        for index, depth in positions:
            resolver = self._resolvers[index]
            if depth >= len(resolver.segments) and resolver.stats:
                resolver.record_match(len(resolver.stats.segments))
            elif not self._targets[index].is_alias:
                resolver.record_match(depth)

    def _record_misses(self, state: MatchState, objects: Column, matched_rows: dict[int, list[IntArray]]) -> None:
        """`matched_rows` has, for each path index, the rows in which a key matched."""
        for index, depth in state.positions:
            resolver: PathResolver = self._resolvers[index]
            if resolver.stats and not resolver.stats.is_found and not self._targets[index].is_alias:
                rows = kernel.concatenate_arrays(matched_rows.get(index, []))
                resolver.record_miss(objects.put(rows, objects.take(rows).fill_missing()), depth)
