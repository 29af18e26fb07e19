"""Finds the copied parent field that contributes most to an output much larger than its input."""

from collections import Counter
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from splitwright.core.config import Config
from splitwright.core.data.containers import count_children
from splitwright.core.data.objects import get_field
from splitwright.core.editor.preview import iter_output_batches
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.suggestions.copied_fields import ParentFieldSelection
from splitwright.core.editor.suggestions.field_sizes import estimate_bytes_per_row
from splitwright.core.editor.tree import Node, build_tree
from splitwright.core.editor.tree_search import find_node, get_siblings
from splitwright.core.steps import AnyStep, ParentField, Payloads, SplitStep

MIN_REPORTED_AMPLIFICATION = 10


class OutputAmplification(NamedTuple):
    path: str
    factor: int
    """The output's size divided by the input's."""


def measure_amplification(
    step: AnyStep, records: Sequence[bytes], output_bytes: int, input_bytes: int
) -> OutputAmplification | None:
    """Return the largest copied field, if the output exceeds MIN_REPORTED_AMPLIFICATION times the input."""
    if not (isinstance(step, SplitStep) and _is_amplified(step, output_bytes, input_bytes)):
        return None
    # Long column names also amplify the output, and excluding a small field would not reduce that.
    for path, size in _measure_copied_bytes(step, records).most_common(1):
        if size > sum(map(len, records)):
            return OutputAmplification(path, output_bytes // input_bytes)
    return None


def estimate_amplification(
    step: AnyStep, tree: Node, output_bytes: int, input_bytes: int
) -> OutputAmplification | None:
    """As `measure_amplification`, from the tree's estimates. Use it if the first records lack some parent fields."""
    if not (isinstance(step, SplitStep) and _is_amplified(step, output_bytes, input_bytes)):
        return None
    node = find_node(tree, step.key_path)
    largest = max(_get_copied_fields(step, node), key=estimate_bytes_per_row, default=None)
    if node is None or largest is None or estimate_bytes_per_row(largest) * (node.count or 0) <= input_bytes:
        return None
    return OutputAmplification(str(largest.path), output_bytes // input_bytes)


def _is_amplified(step: AnyStep, output_bytes: int, input_bytes: int) -> bool:
    return get_rules(step).copies_parent_fields and output_bytes > MIN_REPORTED_AMPLIFICATION * input_bytes


def _get_copied_fields(step: SplitStep, node: Node | None) -> list[Node]:
    path_nodes = node.lineage if node else []
    siblings = [
        sibling
        for path_node in path_nodes
        for sibling in get_siblings(path_node)
        if sibling.key not in (step.zip_with or ())
    ]
    selection = ParentFieldSelection(step, path_nodes[0] if path_nodes else None)
    return [sibling for sibling in siblings if selection.get_copy_state(sibling.path) == "all"]


def _measure_copied_bytes(step: SplitStep, records: Sequence[bytes]) -> Counter[str]:
    """Return the total bytes that the copies of each parent field add to the outputs."""
    node = find_node(build_tree(Sample(records)), step.key_path)
    paths = [str(sibling.path) for sibling in _get_copied_fields(step, node)]
    # This step outputs one payload per list, with its items and one copy of each parent field.
    measuring_step = Payloads(
        path=step.path,
        mode=step.mode,
        delimiter=step.delimiter,
        fixed_length=step.fixed_length,
        single_as_list=step.single_as_list,
        parse_json_text=step.parse_json_text,
        batch_size=None,
        wrap="items",
        parent_fields=tuple(ParentField(path, str(number)) for number, path in enumerate(paths)),
    )
    sizes: Counter[str] = Counter()
    for batch in iter_output_batches(Config((measuring_step,)), b"\n".join(records)):
        item_counts = count_children(get_field(batch.values, "items"))
        for number, path in enumerate(paths):
            if size := sum(map(mul, get_field(batch.values, str(number)).estimate_sizes(), item_counts)):
                sizes[path] += size
    return sizes
