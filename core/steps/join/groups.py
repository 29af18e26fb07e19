"""The parts of one group that have arrived so far."""

from operator import attrgetter

from splitwright.core.engine.operator import Fault
from splitwright.core.engine.report import Cause
from splitwright.core.engine.tracking import PartInfo
from splitwright.core.steps.join.part_runs import PartRun
from splitwright.core.steps.join.templates import encode_labels, measure_template, share_members

PART_OVERHEAD = 400
"""The approximate memory in bytes of a held part without its text."""
_SHARED_FIELDS = ("count", "type", "path", "whole", "sublists")
_get_shared_fields = attrgetter(*_SHARED_FIELDS)


class OpenGroup:
    __slots__ = ("indices", "info", "key_labels", "remaining_splits", "runs", "size")

    def __init__(self, info: PartInfo, remaining_splits: int) -> None:
        self.info = info
        self.remaining_splits = remaining_splits
        """The number of splits to undo, including this group's."""
        self.runs: list[PartRun] = []
        self.indices: set[int] = set()
        self.key_labels: set[bytes] = set()
        self.size = 0

    def add_run(self, run: PartRun, size: int) -> None:
        self.runs.append(run)
        self.indices.update(range(run.first_index, run.first_index + len(run.values)))
        self.key_labels.update(run.key_labels)
        self.size += size

    @property
    def part_count(self) -> int:
        return len(self.indices)


def find_conflict(run: PartRun, group: OpenGroup | None) -> Fault | None:
    """Return the reason that some part of `run` cannot be added to its group. The message describes the first part."""
    if group:
        if _get_shared_fields(run.info) != _get_shared_fields(group.info):
            name = next(name for name in _SHARED_FIELDS if getattr(run.info, name) != getattr(group.info, name))
            return Fault(f'Its _parts does not match the other parts with id="{group.info.id}": {name} differs.')
        if not group.indices.isdisjoint(range(run.first_index, run.first_index + len(run.values))):
            return Fault(f"The part with index {run.first_index} was already received.", Cause.DUPLICATE_PART)
    labels = run.key_labels
    if labels and (len({*labels}) < len(labels) or (group and not group.key_labels.isdisjoint(labels))):
        key = labels[0].decode().removesuffix(":")
        return Fault(f"A part with the key {key} was already received.", Cause.DUPLICATE_PART)
    return None


def measure_run(run: PartRun, group: OpenGroup | None) -> int:
    """Return the memory in bytes that `run` would add to its group, after sharing the texts that the group has.

    The total for a sequence of parts is the same however they are divided into runs.
    """
    size = PART_OVERHEAD * len(run.values) + sum(map(len, run.values))
    if run.key_labels or run.added_values:
        size += sum(sum(map(len, texts)) for texts in (run.key_labels, *run.added_values.values()))
    if group:
        return size + share_members(run.template, group.runs[-1].template)
    return size + measure_template(run.template, encode_labels(run.info.path))
