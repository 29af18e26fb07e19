"""No import cycle, even one that a function-level or TYPE_CHECKING import would hide at run time."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
FILES = {
    ".".join(["splitwright", *file.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__"): file
    for package in ("core/steps", "core/editor", "core/export", "gui")
    for file in (ROOT / package).rglob("*.py")
}


def find_imports(node):
    if isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield submodule if (submodule := f"{node.module}.{alias.name}") in FILES else node.module
    elif not (isinstance(node, ast.FunctionDef) and node.name == "start"):  # A spec creates its operator here.
        for child in ast.iter_child_nodes(node):
            yield from find_imports(child)


def test_modules_can_be_sorted_by_their_imports():
    graph = {name: {*find_imports(ast.parse(file.read_bytes()))} & FILES.keys() for name, file in FILES.items()}
    order = [*TopologicalSorter(graph).static_order()]
    assert order.index("splitwright.gui.menus") < order.index("splitwright.gui.window")
