"""The immutable state that the panes render."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from splitwright.core.config import Config
from splitwright.core.editor import editing
from splitwright.core.editor.editing.changes import Edit
from splitwright.core.editor.editing.remove_paths import get_remove_step
from splitwright.core.editor.tree import Node
from splitwright.core.steps import AnyStep
from splitwright.gui.model.document import DocumentState
from splitwright.gui.model.snapshots import SampleHead, Snapshot

if TYPE_CHECKING:
    from splitwright.core.editor.diagnostics import StepContext

SOURCE_INDEX = -1
"""The step index that stands for the source, which precedes the first step."""


class Count(NamedTuple):
    value: int
    is_complete: bool
    """Whether `value` covers the whole sample."""


@dataclass(frozen=True)
class ViewState:
    """The document state and the results computed for it."""

    state: DocumentState
    snapshots: Sequence[Snapshot]
    """The results of the leading steps. Stale results are excluded, so there may be fewer than there are steps."""
    source_tree: Node | None
    source_name: str
    """The name of the sample or schema, from which the default parent prefix is derived."""
    pending: bool
    """Whether new results are expected shortly. Panes keep their content meanwhile, to avoid flicker."""
    sample: SampleHead | None = None
    record_count: Count | None = None
    shows_source: bool = False
    """Whether Source is selected in the pipeline. `step_index` then keeps its previous value."""
    source_snapshot: Snapshot | None = None
    """The records as read. It is computed only while Source is selected."""
    source_records: Sequence[bytes] = ()

    @property
    def shown_index(self) -> int:
        """The index of the step that is selected in the pipeline, or SOURCE_INDEX."""
        return SOURCE_INDEX if self.shows_source else self.step_index

    @property
    def shown_snapshot(self) -> Snapshot | None:
        return self.source_snapshot if self.shows_source else self.snapshot

    @property
    def config(self) -> Config:
        return self.state.config

    @property
    def step_index(self) -> int:
        return self.state.step_index

    @property
    def step(self) -> AnyStep:
        return self.state.step

    @property
    def snapshot(self) -> Snapshot | None:
        return self.get_snapshot(self.step_index)

    @property
    def tree(self) -> Node | None:
        """The structure of the selected step's input records."""
        return self.get_input_tree(self.step_index)

    @cached_property
    def step_input(self) -> editing.StepInput:
        return self.get_step_input(self.step_index)

    @cached_property
    def node(self) -> Node | None:
        """The node at the selected step's path, or None if the input lacks it."""
        return self.step_input.find_node(self.step.key_path)

    @property
    def records(self) -> Sequence[bytes]:
        return self.get_input_records(self.step_index)

    @property
    def is_input_known(self) -> bool:
        """False while the selected step's input is still being computed."""
        return self.tree is not None or not self.pending

    @property
    def partial_suffix(self) -> str:
        """ " so far" if the selected step's counts cover only part of the sample, or else ""."""
        return "" if self.snapshot is None or self.snapshot.is_complete else " so far"

    def get_snapshot(self, index: int) -> Snapshot | None:
        return self.snapshots[index] if 0 <= index < len(self.snapshots) else None

    def get_counted_snapshot(self, index: int) -> Snapshot | None:
        """Return a snapshot whose report includes the step at `index`, if possible one of the whole sample."""
        candidates = self.snapshots[max(index, 0) :]
        return next((snapshot for snapshot in candidates if snapshot.is_complete), next(iter(candidates), None))

    def get_output_count(self, index: int) -> Count | None:
        if index == SOURCE_INDEX:
            return self.record_count
        snapshot = self.get_counted_snapshot(index)
        return Count(snapshot.report.steps[index].outputs, snapshot.is_complete) if snapshot else None

    def get_input_tree(self, index: int) -> Node | None:
        if before := self.get_snapshot(index - 1):
            return before.tree
        return self.source_tree if index == 0 else None

    def get_step_input(self, index: int) -> editing.StepInput:
        """Return the input structure and columns of the step at `index`."""
        before = self.get_snapshot(index - 1)
        columns = [column.name for column in before.columns] if before else None
        before_removal = self.get_step_input(index - 1) if get_remove_step(self.config, index - 1) else None
        return editing.StepInput(self.get_input_tree(index), self.source_name, columns, before_removal)

    def convert_step(self, type_name: str, tried: Iterable[AnyStep] = ()) -> Edit:
        """Return the edit that changes the selected step to `type_name`. `tried` has the step's earlier versions."""
        from splitwright.core.editor.editing.new_steps import initialize_step  # Not needed for the first paint.

        config, index = editing.select_step_type(self.config, self.step_index, type_name, self.step_input, tried)
        if type_name != self.step.type:
            config = initialize_step(config, index, self.get_step_input, self.get_input_records)
        return Edit(config, index)

    def make_step_context(self, index: int, removed_columns: Collection[str]) -> "StepContext":
        """Return what `diagnose_step` needs to know about the step at `index`."""
        from splitwright.core.editor.diagnostics import StepContext, StepResult  # Not needed for the first paint.

        result = None
        if snapshot := self.get_snapshot(index):
            report = snapshot.report.steps[-1]
            result = StepResult(
                report,
                snapshot.columns,
                snapshot.noun,
                snapshot.output_bytes,
                snapshot.is_complete,
                snapshot.amplification,
            )
        document_bytes = self.sample.size if self.sample and self.sample.is_truncated_document else 0
        return StepContext(self.config, index, self.get_step_input(index), result, document_bytes, removed_columns)

    def get_input_records(self, index: int) -> Sequence[bytes]:
        """Return the first input records of the step at `index`, abridged, or none if they are not computed yet."""
        if before := self.get_snapshot(index - 1):
            return before.records
        return () if index else self.source_records
