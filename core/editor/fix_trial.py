"""Runs a proposed fix on the sample, so that only a fix which improves the result is offered."""

from math import inf
from typing import NamedTuple

from splitwright.core.config import Config
from splitwright.core.editor.preview import run_preview
from splitwright.core.errors import SplitwrightError


class _Score(NamedTuple):
    defects: float
    """The number of warnings, missing paths and name clashes, plus the fraction of the results that are rejects."""
    output_count: int = 0
    output_bytes: int = 0


def is_improvement(config: Config, fixed: Config, index: int, sample: bytes, *, accepts_equal: bool = False) -> bool:
    """Return whether the steps up to `index` have fewer defects in `fixed`, or as many with smaller outputs.

    `accepts_equal` suits an optional suggestion, and a defect that may be in records which `sample` lacks.
    """
    later_step_count = len(config.steps) - index - 1
    before, after = (_compute_score(one, len(one.steps) - later_step_count, sample) for one in (config, fixed))
    if after.defects != before.defects:
        return after.defects < before.defects
    return accepts_equal or (after.output_count == before.output_count and after.output_bytes < before.output_bytes)


def _compute_score(config: Config, step_count: int, sample: bytes) -> _Score:
    try:
        preview = run_preview(config.replace(steps=config.steps[:step_count]), sample, limit=0)
    except SplitwrightError:
        return _Score(inf)
    report = preview.report
    # Most missing paths and clashes are warnings too, and must not count twice.
    problem_count = max(len(report.warnings), sum(len(step.missing) + len(step.clashes) for step in report.steps))
    reject_fraction = report.skipped / max(report.skipped + report.outputs, 1)
    return _Score(problem_count + reject_fraction, report.outputs, preview.output_bytes)
