"""What the editor knows about the records that a step receives."""

from collections.abc import Sequence
from typing import NamedTuple

from splitwright.core.data.paths import KeyPath
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import find_item_node, find_node
from splitwright.core.steps import SplitStep


class StepInput(NamedTuple):
    """The structure and the column names of a step's input records."""

    tree: Node | None = None
    source_name: str = ""
    counted_columns: Sequence[str] | None = None
    """The previous step's output columns, which cover more records than `tree` does."""
    before_removal: "StepInput | None" = None
    """If the preceding step is a `remove` step, the input of that step."""

    @property
    def columns(self) -> list[str]:
        if self.counted_columns is not None:
            return [*self.counted_columns]
        return [child.key for child in self.tree.fields] if self.tree else []

    def find_node(self, path: KeyPath) -> Node | None:
        return self.tree and find_node(self.tree, path)

    def find_item_node(self, step: SplitStep) -> Node | None:
        """Return the node whose fields are those of the step's items."""
        return self.tree and find_item_node(self.tree, step)

    def get_item_fields(self, step: SplitStep) -> list[str]:
        """Return the keys of the step's items, or `["value"]` if they are not objects."""
        item_node = self.find_item_node(step)
        return [*(item_node.keys if item_node else ())] or ["value"]
