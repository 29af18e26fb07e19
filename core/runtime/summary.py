"""Building the report of a run from the metrics of its steps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import attrgetter

from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.engine.metrics import PathMatchStats, StepMetrics, TableCatalog
from splitwright.core.engine.report import MissingPath, NameClash, Report, StepReport
from splitwright.core.errors import PathError, find_closest_match, format_suggestion
from splitwright.core.naming import format_count, truncate_text
from splitwright.core.steps import SplitStep, Step
from splitwright.core.steps.base import describe_parent_rename
from splitwright.core.steps.rows.spec import is_row_per_record
from splitwright.core.steps.wording import describe_empty_inputs, describe_missing_field, get_run_verb, get_wording


def build_report(steps: Sequence[Step], all_metrics: Sequence[StepMetrics], input_reject_count: int) -> Report:
    report = Report(
        outputs=all_metrics[-1].output_count,
        skipped=input_reject_count + sum(metrics.reject_count for metrics in all_metrics),
    )
    for step, metrics in zip(steps, all_metrics, strict=True):
        missing = [] if step.optional else [*_iter_missing_paths(metrics)]
        counts = (
            metrics.input_count,
            metrics.output_count,
            metrics.empty_count,
            metrics.reject_count,
            metrics.item_count,
        )
        report.steps.append(
            StepReport(
                step.type, *counts, sorted(metrics.clashes, key=attrgetter("skips")), missing, metrics.filtered_count
            )
        )
        report.steps[-1].unmatched = metrics.unmatched_count
        prefix = f"Step {metrics.step_number}: " if len(steps) > 1 else ""
        if count := metrics.empty_count - metrics.blank_count:
            report.notes.append(prefix + _describe_empty(count, describe_empty_inputs(step, count)))
        if metrics.blank_count:
            report.notes.append(
                prefix + _describe_empty(metrics.blank_count, "produced no row, as there were no fields")
            )
        if count := metrics.incomplete_group_count:
            report.notes.append(
                f"{prefix}{format_count(count, 'group')} had missing parts. The received parts were joined."
            )
        report.warnings += [prefix + _describe_missing_path(step, missing_path) for missing_path in missing]
        report.warnings += [prefix + _describe_clash(clash) for clash in metrics.clashes if not clash.skips]
        parent_clashes = [clash for clash in metrics.clashes if clash.option == "parent_fields"]
        report.warnings += [prefix + _describe_parent_clash(step, clash.column) for clash in parent_clashes]
    if steps[-1].names_outputs:
        report.named = dict.fromkeys(steps[-1].get_fixed_outputs(), 0) | dict(
            sorted(all_metrics[-1].counts_by_output.items())
        )
    if catalog := all_metrics[-1].tables:
        for table, parent in sorted(catalog.parent_links):
            report.parents.setdefault(table, []).append(parent)
        report.has_incomplete_table = bool(catalog.unselected_lists)
        report.warnings += _describe_mixed_lists(catalog)
        report.warnings += _describe_skipped_values(catalog, report.steps[-1].missing)
    report.notes += [_describe_parents(table, parents) for table, parents in report.parents.items() if parents[1:]]
    report.line = _format_run_line(steps, report)
    report.headline = _format_run_line(steps, report, records=all_metrics[0].record_count)
    return report


def format_mixed_content_warnings(count: int) -> list[str]:
    problem = "had text between child elements. That text is joined in #text, and its position among them is lost."
    return [f"{format_count(count, 'XML element')} {problem}"] if count else []


def _describe_mixed_lists(catalog: TableCatalog) -> list[str]:
    paths = sorted(path for path in catalog.list_paths.values() if path in catalog.non_list_paths)
    return [
        f"{KeyPath(path)} is a list in some records and a single value in others, and a single value went into the"
        ' parent table. To put it into the list\'s table, add its path to "lists".'
        for path in paths
    ]


def _describe_skipped_values(catalog: TableCatalog, missing_paths: Sequence[MissingPath]) -> Iterator[str]:
    """A path in `missing_paths` has a warning already."""
    reported = {(missing_path.option, missing_path.name) for missing_path in missing_paths}
    for path_text, prefix in sorted(catalog.unselected_lists):
        if ("lists", path_text) not in reported:
            yield (
                f"{KeyPath(prefix)} is a list in some records, so their {path_text} stayed in a cell and is not in its"
                f' table. Add {KeyPath(prefix)} to "lists".'
            )
    for path_text in sorted(catalog.uncopied_paths):
        if ("copy_down", path_text) not in reported:
            yield (
                f"{path_text} is an object or a list in some records, and was not copied down from those."
                f' "copy_down" takes single columns, such as {path_text}.id.'
            )


def _describe_parents(table: str, parents: Sequence[str]) -> str:
    names = " or ".join(f'"{parent}"' for parent in parents)
    return f'A row of "{table}" has its _parent in {names}, because a key in its path is not always a list.'


def _format_run_line(steps: Sequence[Step], report: Report, *, records: int | None = None) -> str:
    """With `records`, the line counts that many input records. Otherwise it counts the views that were split."""
    creator_indices = [number for number, step in enumerate(steps) if step.changes_cardinality]
    named = (
        "" if report.named is None else format_count(len(report.named), get_wording(steps[-1]).destination_noun or "")
    )
    if creator_indices:
        first, created_count = steps[creator_indices[0]], report.steps[creator_indices[-1]].outputs
        wording = get_wording(first)
        if records is not None and isinstance(first, SplitStep):
            input_count = report.steps[creator_indices[0] - 1].outputs if creator_indices[0] else records
            verb = "Turned" if is_row_per_record(first) else wording.verb
            line = f"{verb} {format_count(input_count, 'document' if input_count == records == 1 else 'record')} into "
        else:
            line = f"{wording.verb} {format_count(report.steps[creator_indices[0]].inputs, wording.input_noun)} into "
        later = zip(steps[creator_indices[-1] :], report.steps[creator_indices[-1] :], strict=True)
        if any(step_report.filtered and not step.key_path for step, step_report in later):
            line += f"{format_count(created_count, get_output_noun(steps))} and kept {report.outputs:,} of them"
        else:
            line += format_count(report.outputs, get_output_noun(steps))
        line += named and f" in {named}"
    else:  # Each record stays one record, so there is no "into".
        verb = get_run_verb(steps)
        input_count = report.steps[0].inputs
        share = "" if report.outputs == input_count else f"{report.outputs:,} of "
        line = f"{verb} {share}{format_count(input_count, get_output_noun(steps))}" + (named and f" to {named}")
    skipped = [f"{report.skipped:,} skipped"] if report.skipped else []
    unmatched_count = sum(step.unmatched for step in report.steps)
    unmatched = [f"{format_count(unmatched_count, 'key')} not found"] if unmatched_count else []
    return ", ".join([line, *_describe_filtered(steps, report), *unmatched, *skipped])


def _describe_filtered(steps: Sequence[Step], report: Report) -> list[str]:
    """Describe what each filter removed. A count that is not a count of outputs names what it counts."""
    counts: Counter[str] = Counter()
    for number, (step, step_report) in enumerate(zip(steps, report.steps, strict=True)):
        if step.key_path:
            where = f" of {truncate_text(step.key_path.names[-1]) if step.key_path.names else 'lists'}"
        else:
            where = " beforehand" if any(later.changes_cardinality for later in steps[number:]) else ""
        counts[where] += step_report.filtered
    return [f"{count:,} filtered out{where}" for where, count in counts.items() if count]


def get_output_noun(steps: Sequence[Step]) -> str:
    nouns = (get_wording(step).output_noun for step in reversed(steps))
    return next(filter(None, nouns), get_wording(steps[0]).input_noun)


def _describe_empty(count: int, outcome: str) -> str:
    return f"{count:,} {'was' if count == 1 else 'were'} empty and {outcome}."


def _iter_missing_paths(metrics: StepMetrics) -> Iterator[MissingPath]:
    for (option, name), stats in metrics.path_stats.items():
        if not stats.is_found and (depth := _find_typo_depth(stats)) is not None:
            nearby_keys = _get_nearby_keys(stats, depth)
            hint = _suggest_column(name, nearby_keys) if option.startswith("fields") and not depth else None
            with suppress(PathError):  # A map's column need not be a path.
                hint = hint or _suggest_path(parse_path(name, allows_indices=True), depth, nearby_keys)
            yield MissingPath(option, name, hint)


def _find_typo_depth(stats: PathMatchStats) -> int | None:
    """Return the index of the segment that no object had, or of one that was always null beside a very similar key."""
    if stats.searched_depth > stats.matched_depth:
        return stats.searched_depth - 1
    return next(
        (
            depth
            for depth in range(stats.matched_depth)
            if find_closest_match(str(stats.segments[depth]), _get_nearby_keys(stats, depth), 0.9)
        ),
        None,
    )


def _get_nearby_keys(stats: PathMatchStats, depth: int) -> list[str]:
    return [key for at, key in stats.nearby_keys if at == depth]


def _suggest_column(name: str, nearby_keys: list[str]) -> str | None:
    """Return the same name with a prefix, or else the most similar name."""
    return next((column for column in nearby_keys if column.endswith(f".{name}")), None) or find_closest_match(
        name, nearby_keys
    )


def _suggest_path(path: KeyPath, depth: int, nearby_keys: list[str]) -> str | None:
    """Return the path with a correction at the segment that did not match."""
    rest = [*map(str, path.keys[depth:])]
    if not rest:
        return None
    for count in range(2, len(rest) + 1):
        # Either one key contains dots, as after `rows`, or the path has extra keys, such as Node-RED's msg.payload.
        for key in (".".join(rest[:count]), rest[count - 1]):
            if key in nearby_keys:
                return str(path.replace_segments(depth, count, key))
    similar = find_closest_match(rest[0], nearby_keys)
    return None if similar is None else str(path.replace_segments(depth, 1, similar))


def _describe_missing_path(step: Step, missing: MissingPath) -> str:
    outcome = describe_missing_field(step, missing.option)
    advice = 'If it may be absent, set "optional": true in the step.'
    return f"{missing.name} wasn't in any of them, so {outcome}.{format_suggestion(missing.nearest)} {advice}"


def _describe_clash(clash: NameClash) -> str:
    return f"Two levels have the column {clash.column}; the inner value was used. Set {clash.option} to keep both."


def _describe_parent_clash(step: Step, name: str) -> str:
    path = next((path for path, added in step.get_parent_fields() if added == name), "...")
    problem = f'Items that have their own "{name}" were skipped, because a parent field has the same name.'
    return f"{problem} {describe_parent_rename(name, path)}"
