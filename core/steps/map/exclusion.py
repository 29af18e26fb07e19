"""Removing the fields that the `exclude` option of a `map` step names."""

from collections.abc import Container
from functools import partial

from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, map_chunks
from splitwright.core.data.objects import extract_members, summarize_keys
from splitwright.core.engine.metrics import StepMetrics
from splitwright.core.engine.operator import Faults
from splitwright.core.kernel.constants import KIND_ANY, KIND_OBJECT
from splitwright.core.steps.dotted_keys import (
    DISTINCT,
    DottedKeyClassifier,
    KeySplit,
    PrefixMatch,
    add_ambiguity_faults,
    iter_key_splits,
)
from splitwright.core.steps.map.spec import Map

_REMEDY = "To keep it, add an entry for it to fields. To drop it, add it to exclude."


def create_prefix_match(step: Map, split: KeySplit) -> PrefixMatch:
    """Return the match for a key whose `split.prefix` is in `step.exclude`."""
    return PrefixMatch(split, split.is_outermost and (not step.key_path or step.path.endswith("[]")), _REMEDY)


class FieldExcluder:
    """Excluding `buyer` also removes `buyer.email`, since a field that is null in a sample may be an object later."""

    def __init__(self, step: Map, metrics: StepMetrics, option_name: str) -> None:
        self._stats = {name: metrics.track_path(option_name, name, (name,)) for name in step.exclude or ()}
        self._step = step

    def remove_fields(self, records: Column, kept_names: Container[str], faults: Faults) -> Column:
        """Return `records` without the excluded fields, except `kept_names`. A non-object becomes missing."""
        objects = records.keep_where(records.match(KIND_OBJECT))
        classifier = DottedKeyClassifier(objects, lambda tape, key: tape.keys.get_name(key) in self._stats)
        return map_chunks(objects, KIND_OBJECT, partial(self._remove_from_chunk, classifier, kept_names, faults))

    def _remove_from_chunk(
        self, classifier: DottedKeyClassifier, kept_names: Container[str], faults: Faults, chunk: Chunk
    ) -> Column:
        objects, tape = chunk.containers, chunk.containers.tape
        summaries = summarize_keys(objects)
        removed_keys = []
        matches: dict[int, list[PrefixMatch]] = {}
        for summary in summaries:
            key, name = summary.key, summary.name
            splits = [split for split in iter_key_splits(tape.keys, key) if split.prefix in self._stats]
            for excluded_name in {name, *(split.prefix for split in splits)} & self._stats.keys():
                self._stats[excluded_name].record_match(1)
            if name in kept_names:
                continue
            if name in self._stats:
                removed_keys.append(key)
            elif splits:
                matches[key] = [create_prefix_match(self._step, split) for split in splits]
        for stats in self._stats.values():
            if summaries and not stats.is_found:
                stats.record_miss(0, (summary.name for summary in summaries))
        objects = extract_members(objects, dict.fromkeys(removed_keys, KIND_ANY))[0]
        if not matches:
            return objects
        members = chunk._replace(containers=objects).explode(KIND_OBJECT)
        classes = classifier.classify_members(members, matches)
        add_ambiguity_faults(faults, members, classes, matches)
        kept = members.build_objects(members.values.keep_where(classes.is_equal(DISTINCT)))
        return objects.replace_where(objects.match(KIND_OBJECT), kept)
