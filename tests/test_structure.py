"""The engine, the readers and the writers never switch on a step's type."""

import ast
from pathlib import Path

import pytest

from splitwright.core.steps import STEP_TYPES

ROOT = Path(__file__).parent.parent
MODULES = {
    file.relative_to(ROOT).as_posix(): ast.parse(file.read_bytes())
    for directory in ("core", "gui")
    for file in (ROOT / directory).rglob("*.py")
}
STEP_CLASSES = {step.__name__ for step in STEP_TYPES.values()}
STEP_AWARE_PACKAGES = ("core/steps/", "core/editor/", "core/export/", "gui/")
"""These have rules for particular steps. The rest of the core must work with any step."""


def has_step_class(node):
    return any(ast.unparse(inner).rpartition(".")[2] in STEP_CLASSES for inner in ast.walk(node))


def has_step_type(node):
    return any(isinstance(inner, ast.Constant) and inner.value in STEP_TYPES for inner in ast.walk(node))


def is_switch(node):
    match node:
        case ast.Call(ast.Name("isinstance" | "issubclass"), [_, classes]):
            return has_step_class(classes)
        case ast.Compare(left, _, others):
            subject, cases = left, others
        case ast.Match(subject, branches):
            cases = [branch.pattern for branch in branches]
        case _:
            return False
    is_a_type = "type" in ast.unparse(subject)  # Other things are called "map" too.
    return any(has_step_class(case) or (is_a_type and has_step_type(case)) for case in cases)


def iter_switching_functions(node, function=""):
    """Yield the name of each function that tests a step's type. Asserts are ignored: they only narrow types."""
    if is_switch(node):
        yield function
    if not isinstance(node, ast.Assert):
        for inner in ast.iter_child_nodes(node):
            yield from iter_switching_functions(inner, node.name if isinstance(node, ast.FunctionDef) else function)


def test_the_engine_does_not_switch_on_the_type_of_a_step():
    found = {
        f"{name}: {function}"
        for name, module in MODULES.items()
        if not name.startswith(STEP_AWARE_PACKAGES)
        for function in iter_switching_functions(module)
    }
    assert found == {"core/runtime/options.py: needs_private_rejects"}  # A reject may hold a removed value.


@pytest.mark.parametrize(
    "line",
    [
        "isinstance(step, Batch | Route)",
        "issubclass(kind, (int, steps.Map))",
        "type(step) is Rows",
        "step.type == 'rows'",
        "type_name not in ('rows', 'payloads')",
        "match step:\n case Filter(): pass",
        "match step.type:\n case 'join': pass",
    ],
)
def test_each_form_of_switch_is_noticed(line):
    assert [*iter_switching_functions(ast.parse(line))] == [""]
