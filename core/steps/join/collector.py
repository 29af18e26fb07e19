"""Holding the parts of one level until their groups are complete."""

from collections import OrderedDict
from operator import attrgetter
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import build_arrays, number_runs
from splitwright.core.data.locations import Locations
from splitwright.core.data.matching import encode_keys
from splitwright.core.data.objects import get_field
from splitwright.core.data.paths import KeyPath
from splitwright.core.engine.operator import Fault, StepContext
from splitwright.core.engine.report import Cause
from splitwright.core.kernel import IntArray, Tape, TextIndex
from splitwright.core.kernel.constants import KIND_BOOLEAN
from splitwright.core.steps.join.combining import Groups
from splitwright.core.steps.join.differences import find_lost_field
from splitwright.core.steps.join.groups import PART_OVERHEAD, OpenGroup, find_conflict, measure_run
from splitwright.core.steps.join.part_runs import PARTS_LABEL, PartRun
from splitwright.core.steps.join.reading import Parts, read_integers
from splitwright.core.steps.join.spec import Join
from splitwright.core.steps.join.templates import render_member

_OUTPUT_BATCH_SIZE = 1 << 20
"""The size in bytes of closed groups at which they are passed on."""
_get_first_index = attrgetter("first_index")


class _ClosedGroup(NamedTuple):
    texts: tuple[bytes, bytes, bytes]
    """A value for each column of `Groups`."""
    first_run: PartRun
    remaining_splits: int
    position: int
    """The row of the run whose arrival closed the group."""


class GroupCollector:
    def __init__(self, step: Join, context: StepContext) -> None:
        self._step = step
        self._context = context
        self._groups: OrderedDict[str, OpenGroup] = OrderedDict()
        """By id, oldest first."""
        self._available_size = step.max_held_mb << 20
        self._closed: list[_ClosedGroup] = []
        self._closed_size = 0
        self._position = 0

    @property
    def has_open_groups(self) -> bool:
        return bool(self._groups)

    @property
    def is_output_full(self) -> bool:
        return self._closed_size > _OUTPUT_BATCH_SIZE

    def separate_complete_runs(self, parts: Parts) -> tuple[Groups, IntArray, Parts]:
        """Return the groups that need not be held, the batch row of each, and the parts to pass to `add_run`.

        A run is not held if it is a whole group, and holding it could cause no reject or eviction.
        """
        first_rows, runs = parts.run_starts.find_nonzero(), number_runs(parts.run_starts)
        infos, keys = parts.infos.take(first_rows), get_field(parts.infos, "key")
        lengths = kernel.fill_array(1, len(runs)).sum_by_group(runs, len(infos))
        is_complete = lengths.is_equal(read_integers(infos, "count"))
        is_complete &= get_field(infos, "wrapped").match(KIND_BOOLEAN).is_equal(0)
        if keys.nodes.any():
            new_rows = TextIndex().add(encode_keys([keys], runs))[1]
            key_counts = kernel.fill_array(1, len(new_rows)).sum_by_group(runs.take(new_rows), len(infos))
            is_complete &= key_counts.is_equal(lengths) | keys.nodes.take(first_rows).is_equal(0)
        if is_complete.any() and (self._groups or is_complete.sum() < len(infos)):
            ids = get_field(infos, "id").get_strings()
            held_ids = {ids[run] for run in is_complete.find_zeros()}
            is_complete &= IntArray([one not in held_ids and one not in self._groups for one in ids])
        sizes = (parts.sizes + PART_OVERHEAD).sum_by_group(runs, len(infos))
        sizes += parts.messages.take(first_rows).estimate_sizes()
        max_size = self._available_size - is_complete.select(0, sizes).sum()
        if (is_complete & sizes.is_greater(max_size)).any() or not _has_plain_keys(infos.tape):
            is_complete &= 0
        arrays = (build_arrays(column, runs, len(infos)) for column in (parts.values, keys))
        complete_runs = is_complete.find_nonzero()
        groups = Groups(parts.messages.take(first_rows), *arrays).take(complete_runs)
        return groups, parts.rows.take(first_rows.take(complete_runs)), parts.take(is_complete.take(runs).find_zeros())

    def add_run(self, run: PartRun, remaining_splits: int) -> None:
        """The result is the same as if the parts were added one by one, so it does not depend on the block size."""
        info, part_count, self._position = run.info, len(run.values), run.row
        group = self._groups.get(info.id)
        fault, size = find_conflict(run, group), measure_run(run, group)
        if (fault or size > self._available_size) and part_count > 1:
            for part in run.iter_single_parts():
                self.add_run(part, remaining_splits)
        elif fault:
            self._reject_run(run, fault)
        elif part_count + (group.part_count if group else 0) < info.count:
            group = group or self._groups.setdefault(info.id, OpenGroup(info, remaining_splits))
            group.add_run(run, size)
            self._available_size -= size
            while self._available_size < 0:
                self._close_oldest_group()
        elif group:
            group.runs.append(run)
            self._close_group(self._release_group(group), group.remaining_splits)
        else:
            self._close_group([run], remaining_splits)

    def close_oldest_groups(self) -> None:
        """Treat open groups as incomplete, until there are none or the output is full."""
        while self._groups and not self.is_output_full:
            self._close_oldest_group()

    def take_closed_groups(self, tape: Tape) -> tuple[Groups, Locations, IntArray, IntArray]:
        """Return the groups, and for each the location of its first part, its remaining splits and its position."""
        closed, self._closed, self._closed_size = self._closed, [], 0
        groups = Groups(*(Column.from_json([one.texts[index] for one in closed], tape) for index in range(3)))
        origins = IntArray([one.first_run.origins[0] for one in closed])
        traces = [one.first_run.traces[0] for one in closed if one.first_run.traces]
        remaining_splits = IntArray([one.remaining_splits for one in closed])
        return groups, Locations(origins, traces or None), remaining_splits, IntArray([one.position for one in closed])

    def _release_group(self, group: OpenGroup) -> list[PartRun]:
        del self._groups[group.info.id]
        self._available_size += group.size
        group.runs.sort(key=_get_first_index)
        return group.runs

    def _close_oldest_group(self) -> None:
        group = next(iter(self._groups.values()))
        if self._step.on_incomplete == "emit":
            self._context.metrics.incomplete_group_count += 1
            self._close_group(self._release_group(group), group.remaining_splits)
            return
        message = f"Only {group.part_count:,} of its group's {group.info.count:,} parts were received."
        for run in self._release_group(group):
            self._reject_run(run, Fault(message, Cause.INCOMPLETE_GROUP))

    def _close_group(self, runs: list[PartRun], remaining_splits: int) -> None:
        """`runs` are sorted by index."""
        first = runs[0]
        if len(runs) > 1 or first.info.wrapped:
            self._reject_differing_runs(runs)
        texts = (
            render_member({**first.template, PARTS_LABEL: first.info_text}),
            b"[%b]" % b",".join([value for run in runs for value in run.values]),
            b"[%b]" % b",".join([label.removesuffix(b":") for run in runs for label in run.key_labels]),
        )
        self._closed.append(_ClosedGroup(texts, first, remaining_splits, self._position))
        self._closed_size += sum(map(len, texts))

    def _reject_differing_runs(self, runs: list[PartRun]) -> None:
        """Reject the parts that have a field which the joined record, built from the first run, does not have."""
        kept_fields = runs[0].get_own_fields()
        for run in runs:
            fields = run.get_own_fields()
            keys: tuple[str, ...] | None
            if run.info.wrapped:
                # The part was not an object, so the record cannot hold a field beside it.
                keys = () if len(fields) > 1 else None
            else:
                keys = None if fields == kept_fields else find_lost_field(fields, kept_fields)
            if keys is not None:
                message = f"The joined record does not have this part's {KeyPath(keys) or 'other fields'}."
                self._reject_run(run, Fault(message, Cause.PARTS_DIFFER))

    def _reject_run(self, run: PartRun, fault: Fault) -> None:
        for origin, message in zip(run.origins, run.iter_messages(), strict=True):
            self._context.reject_text(origin, fault, message)


def _has_plain_keys(tape: Tape) -> bool:
    """Return whether holding a message leaves its keys unchanged. It drops needless escapes and source paths."""
    return all(tape.keys.find_id(tape.keys.get_name(key)) == key for key in range(1, len(tape.keys)))
