"""Problems and suggestions for one step, each with the edit that resolves it, if there is one."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, get_args

from splitwright.core.config import Config
from splitwright.core.data.paths import parse_path
from splitwright.core.editor import editing
from splitwright.core.editor.editing.changes import Edit
from splitwright.core.editor.editing.tables import TableListSelection, find_nested_nodes
from splitwright.core.editor.mapping.drift import (
    ColumnDrift,
    apply_column_rename,
    get_comparison_index,
    suggest_missing_column_fix,
    suggest_new_column_fix,
    suggest_type_change_fix,
)
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.suggestions.amplification import OutputAmplification, estimate_amplification
from splitwright.core.editor.suggestions.split_options import find_main_list, suggest_options
from splitwright.core.editor.tree_search import look_up_path
from splitwright.core.engine.report import Column, MissingPath, NameClash, Reject, Report, StepReport
from splitwright.core.errors import ConfigError, format_suggestion
from splitwright.core.naming import format_count, format_list, truncate_text
from splitwright.core.steps import AnyStep, Join, Messages, SplitStep, Tables

Severity = Literal["problem", "caution", "tip"]

RENAME_FIX_LABEL = "Map to the old name"
_MAX_LISTED_COLUMNS = 8


class Diagnostic(NamedTuple):
    severity: Severity
    text: str
    fix_label: str = ""
    fix: Callable[[], Edit] | None = None
    """Calling it may raise a ConfigError."""
    is_clash: bool = False
    """It reports a name clash, which the drawer also shows beside the step's options."""


class StepResult(NamedTuple):
    """The preview's results for one step."""

    report: StepReport
    columns: Sequence[Column]
    output_noun: str
    output_bytes: int
    is_complete: bool
    """The figures cover the whole sample, and not only its first records."""
    amplification: OutputAmplification | None


@dataclass(frozen=True)
class StepContext:
    config: Config
    index: int
    step_input: editing.StepInput
    result: StepResult | None = None
    """None until the preview has run."""
    truncated_document_bytes: int = 0
    """The sample's size, if it is a single document of which the preview read only the start."""
    removed_columns: Collection[str] = ()
    """The columns that a comparison with an earlier sample already reports as missing."""

    @property
    def step(self) -> AnyStep:
        return self.config.steps[self.index]

    def set_options(self, changes: Mapping[str, object]) -> Edit:
        return Edit(editing.set_options(self.config, self.index, changes), self.index)


def diagnose_step(context: StepContext, extra_tips: Sequence[Diagnostic] = ()) -> list[Diagnostic]:
    """Return the step's diagnostics, the most severe first.

    While the step lacks an option that it needs to read its list, `extra_tips` and missing fields are not reported.
    """
    suggestions = [*_suggest_options(context)]
    lacks_required_option = any(suggestion.severity == "caution" for suggestion in suggestions)
    diagnostics = [*(diagnostic for check in _CHECKS for diagnostic in check(context)), *suggestions]
    if not lacks_required_option:
        diagnostics += [*extra_tips, *_check_missing_fields(context)]
    return sorted(diagnostics, key=lambda diagnostic: get_args(Severity).index(diagnostic.severity))


def diagnose_drift(config: Config, drift: ColumnDrift, baseline_name: str) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each probable rename in `drift`, and one for each other kind of difference."""

    def map_to_old_name(old: str, new: str) -> Edit:
        return Edit(apply_column_rename(config, old, new), get_comparison_index(config))

    for old, new in drift.renamed.items():
        text = f"{truncate_text(old)} is missing, and may have been renamed to {truncate_text(new)}."
        yield Diagnostic("caution", text, RENAME_FIX_LABEL, partial(map_to_old_name, old, new))
    removed = [name for name in drift.removed if name not in drift.renamed]
    added = [name for name in drift.added if name not in drift.renamed.values()]
    retyped = [f"{name} ({old} → {new})" for name, (old, new) in drift.retyped.items()]
    for label, names, suggest_fix in (
        ("Missing", removed, partial(suggest_missing_column_fix, config, drift, removed)),
        ("New", added, partial(suggest_new_column_fix, config, drift, added)),
        ("Type changed", retyped, partial(suggest_type_change_fix, config, drift)),
    ):
        if names:
            listed = format_list([truncate_text(name, 60) for name in names], _MAX_LISTED_COLUMNS)
            fix = None
            with suppress(ConfigError):
                fix = suggest_fix()
            yield _make_caution(f"{label} since {baseline_name}: {listed}.", fix)


def diagnose_rejects(
    config: Config, report: Report, rejects: Sequence[Reject], step_index: int, *, is_complete: bool
) -> Diagnostic | None:
    """Return the reject count of the step at `step_index` with the first reason, or None if there are no rejects.

    An index of -1 stands for the reader. `rejects` has only the run's first rejects.
    """
    step_counts = [step.skipped for step in report.steps]
    count = step_counts[step_index] if step_index >= 0 else report.skipped - sum(step_counts)
    if not count:
        return None
    verb = "was" if count == 1 else "were"
    text = f"{format_count(count, 'record')} {verb} skipped{'' if is_complete else ' so far'}."
    if not (step_rejects := [reject for reject in rejects if (reject.step or 0) == step_index + 1]):
        return Diagnostic("caution", text)
    from splitwright.core.editor.mapping.reject_fixes import suggest_reject_fix  # Not needed at start-up.

    text += f" Record {step_rejects[0].record:,}: {step_rejects[0].message}"
    return _make_caution(text, suggest_reject_fix(config, step_index, step_rejects))


def _describe_clashes(clashes: Sequence[NameClash]) -> str:
    names = format_list([clash.column for clash in clashes])
    if len(clashes) > 1:
        return f"Each of these names would belong to two columns: {names}."
    return f"Two columns would be called {names}."


def _describe_missing_fields(missing: Sequence[MissingPath], *, is_complete: bool) -> str:
    verb = "weren't" if missing[1:] else "wasn't"
    return f"{format_list([field.name for field in missing])} {verb} in any record{'' if is_complete else ' so far'}."


def _suggest_options(context: StepContext) -> Iterator[Diagnostic]:
    config, index, tree = context.config, context.index, context.step_input.tree
    if tree and isinstance(context.step, SplitStep):
        for reason, label, changes, is_required in suggest_options(tree, context.step, config.steps[:index]):
            if editing.find_dependent_step(config, index, changes) is None:
                yield Diagnostic(
                    "caution" if is_required else "tip", reason, label, partial(context.set_options, changes)
                )


def _check_clashes(context: StepContext) -> Iterator[Diagnostic]:
    step, result = context.step, context.result
    if not (result and result.report.clashes):
        return
    used_names = {column.name for column in result.columns}
    if isinstance(step, SplitStep):
        used_names.update(context.step_input.get_item_fields(step))
    groups: dict[tuple[str | None, bool], list[NameClash]] = {}
    for clash in result.report.clashes:
        groups.setdefault((clash.option, clash.skips), []).append(clash)
    for (_, skips), clashes in groups.items():
        effect = f"Each {result.output_noun} that has both is skipped." if skips else _describe_winner(result, clashes)
        text = f"{_describe_clashes(clashes)} {effect}"
        fix = get_rules(step).suggest_clash_fix(
            clashes[0], {clashes[0].column, *used_names}, context.step_input.source_name
        )
        if fix is None:
            yield Diagnostic("problem", text, is_clash=True)
        elif (dependent := editing.find_dependent_step(context.config, context.index, fix.changes)) is not None:
            advice = f"{fix.label}, then update step {dependent + 1}, which uses the current names."
            yield Diagnostic("problem", f"{text} {advice}", is_clash=True)
        else:
            yield Diagnostic("problem", text, fix.label, partial(context.set_options, fix.changes), is_clash=True)


def _describe_winner(result: StepResult, clashes: Sequence[NameClash]) -> str:
    names = {clash.column for clash in clashes}
    origins = {column.origin for column in result.columns if column.name in names}
    winner = f"one from {origins.pop()}" if len(origins) == 1 else "inner one"
    return f"The {winner} wins, and the other is lost."


def _check_missing_fields(context: StepContext) -> Iterator[Diagnostic]:
    if (result := context.result) is None:
        return
    missing = result.report.missing
    yield from (_diagnose_missing_path(context, result, path) for path in missing if path.option == "path")
    if fields := [field for field in missing if field.option != "path" and field.name not in context.removed_columns]:
        text = _describe_missing_fields(fields, is_complete=result.is_complete)
        text += format_suggestion(format_list([field.nearest for field in fields if field.nearest]) or None)
        yield _make_caution(text, editing.suggest_name_fix(context.config, context.index, fields))


def _diagnose_missing_path(context: StepContext, result: StepResult, missing: MissingPath) -> Diagnostic:
    is_split = isinstance(context.step, SplitStep)
    text = _describe_missing_fields([missing], is_complete=result.is_complete)
    text += " Pick another list." if is_split else " Pick another field."
    fix = None
    if tree := context.step_input.tree:
        replace_path = partial(editing.suggest_path_fix, context.config, context.index, step_input=context.step_input)
        fix = replace_path(look_up_path(tree, missing.name).nearest)
        if fix is None and is_split:
            fix = replace_path(find_main_list(tree))
    return _make_caution(text, fix)


def _make_caution(text: str, fix: editing.ConfigFix | None) -> Diagnostic:
    if fix is None:
        return Diagnostic("caution", text)
    return Diagnostic("caution", text, fix.label, partial(Edit, fix.config, fix.step_index))


def _check_amplification(context: StepContext) -> Iterator[Diagnostic]:
    if (result := context.result) is None:
        return
    config, index, step_input = context.config, context.index, context.step_input
    amplification = result.amplification
    if amplification is None and context.truncated_document_bytes and step_input.tree and result.is_complete:
        amplification = estimate_amplification(
            context.step, step_input.tree, result.output_bytes, context.truncated_document_bytes
        )
    if amplification is None:
        return
    name, factor = amplification
    text = f"The output is {factor:,} times the input. Of the copied fields, {name} is the largest."
    if (reader := editing.find_step_reading_field(config, index, name)) is not None:
        yield Diagnostic("caution", f"{text} Step {reader + 1} uses it.")
    elif editing.can_exclude_field(path := parse_path(name), step_input):
        yield Diagnostic(
            "caution", text, f"Leave out {name}", partial(editing.exclude_field, config, index, path, step_input)
        )
    else:
        yield Diagnostic("caution", text)


def _check_fields_outside_tables(context: StepContext) -> Iterator[Diagnostic]:
    step_input = context.step_input
    if step_input.tree and (outside := editing.find_fields_outside_tables(context.step, step_input)):
        paths = format_list([str(node.path) for node in outside])
        text = f"These fields are outside {context.step.key_path}, so no table has them: {paths}."
        select_root = partial(editing.select_node, context.config, context.index, step_input.tree, step_input)
        yield Diagnostic("tip", text, "Start at the record", select_root)


def _check_mixed_lists(context: StepContext) -> Iterator[Diagnostic]:
    step = context.step
    if isinstance(step, Tables) and not isinstance(step.lists, tuple):
        selection = TableListSelection(step, find_nested_nodes(context.step_input.find_item_node(step)))
        if paths := selection.find_mixed_lists():
            names = format_list([*map(str, paths)])
            text = f"Where {names} is a single value instead of a list, it goes into the parent table's columns."
            name_lists = partial(context.set_options, {"lists": selection.with_all_lists()})
            yield Diagnostic("caution", text, "Put it in the list's table", name_lists)


def _check_join_input(context: StepContext) -> Iterator[Diagnostic]:
    index = context.index - 1
    previous = context.config.steps[index] if context.index else None
    if isinstance(context.step, Join) and isinstance(previous, Messages) and not previous.parts:
        text = "This step needs _parts, which the step before it can add."
        try:
            config = editing.set_options(context.config, index, {"parts": True})
        except ConfigError:
            yield Diagnostic("problem", text)
            return
        if cleared := editing.get_cleared_option_labels(previous, config.steps[index]):
            text += f" That clears its {' and '.join(f'“{label}”' for label in cleared)}."
        yield Diagnostic("problem", text, "Inject parts", partial(Edit, config, context.index))


_CHECKS: Sequence[Callable[[StepContext], Iterable[Diagnostic]]] = (
    _check_clashes,
    _check_join_input,
    _check_fields_outside_tables,
    _check_mixed_lists,
    _check_amplification,
)
"""Each runs for every step after every edit, on the UI thread, so none may read the sample."""
