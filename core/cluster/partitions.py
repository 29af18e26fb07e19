"""Dividing a run's inputs into partitions, each of which is one task and gives one part."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from splitwright.core.cluster.executor import Executor
from splitwright.core.readers import LineRange
from splitwright.core.readers.line_ranges import count_lines, divide_file
from splitwright.core.runtime.tasks import Job

PARTITION_SIZE = 64 << 20


@dataclass
class Partition:
    """An input file, or a range of its lines."""

    file_name: str
    """As the caller gave it."""
    path: Path
    """Absolute, since a worker has its own working directory."""
    file_index: int
    line_range: LineRange | None


def plan_partitions(executor: Executor, job: Job, files: Sequence[Path], max_size: int) -> list[Partition]:
    """Record numbers, and the ids that contain them, are those of a local run. That makes ids unique across parts."""
    partitions = [
        Partition(str(file), file.resolve(), index, line_range)
        for index, file in enumerate(files)
        for line_range in divide_file(file, job.input_options, max_size) or (None,)
    ]
    divided = [partition for partition in partitions if partition.line_range]
    line_counts = [*executor.map_tasks(_count_lines, [partition.file_name for partition in divided], divided)]
    first_lines = [1] * len(files)
    for partition, line_count in zip(divided, line_counts, strict=True):
        assert partition.line_range
        partition.line_range = partition.line_range._replace(first_line=first_lines[partition.file_index])
        first_lines[partition.file_index] += line_count
    return partitions


def _count_lines(partition: Partition) -> int:
    assert partition.line_range
    return count_lines(partition.path, partition.line_range)
