"""Name clashes between the fields that a step adds and those that an output already has."""

from collections.abc import Mapping

from splitwright.core.data.column import Column
from splitwright.core.data.objects import get_field
from splitwright.core.engine.operator import Fault, Faults, StepContext
from splitwright.core.engine.report import Cause, NameClash


def find_name_clashes(objects: Column, added: Mapping[str, Column]) -> dict[int, str]:
    """Return the rows that already have a name that they would be given, each with the first such name."""
    clashes: dict[int, str] = {}
    for name, values in added.items():
        clashes = dict.fromkeys(get_field(objects, name).nodes.select(values.nodes, 0).find_nonzero(), name) | clashes
    return clashes


def report_name_clashes(clashes: Mapping[int, str], options: Mapping[str, str], context: StepContext) -> Faults:
    """Record the clashes, and return their faults. `options` has the option that adds each added name."""
    faults_by_name = {}
    for name in dict.fromkeys(clashes[row] for row in sorted(clashes)):
        context.metrics.clashes[NameClash(name, options.get(name), skips=True)] = None
        remedy = ' Rename the parent field with "as".' if options.get(name) == "parent_fields" else ""
        faults_by_name[name] = Fault(f'Two fields would both be named "{name}".{remedy}', Cause.NAME_CLASH)
    return {row: faults_by_name[name] for row, name in clashes.items()}
