"""Translating all modules of core/kernel into one C file, so that the C compiler can inline across them."""

import ast
import io
import runpy
import sys
from contextlib import redirect_stderr
from graphlib import TopologicalSorter
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension

KERNEL_DIRECTORY = Path("core/kernel")
KERNEL_PACKAGE = "splitwright.core.kernel"
UNCOMPILED_MODULES = {"__init__", "checksum", "constants", "exports", "intrinsics"}
CYTHON_SOURCE = Path("build/kernel/_compiled.pyx")
DIRECTIVES = {
    "language_level": 3,
    "infer_types": True,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,
}
INTRINSICS = """
cdef extern from *:
    '''
    #ifdef _MSC_VER
    #include <intrin.h>
    static int __builtin_ctzll(unsigned long long word) { unsigned long i; _BitScanForward64(&i, word); return i; }
    #define __builtin_prefetch(address)
    #endif
    '''
    unsigned int count_trailing_zeros "__builtin_ctzll" (unsigned long long word) noexcept nogil
    void prefetch "__builtin_prefetch" (const void *address) noexcept nogil
"""
"""Declares two instructions that Cython has no names for. core/kernel/intrinsics.py has their uncompiled forms."""
FORWARD_REFERENCE_WARNING = "Strings should no longer be used for type declarations"
"""A method must quote its own class's name, because an included file cannot import `annotations` from `__future__`."""


def find_imports(module: str) -> list[ast.ImportFrom]:
    """Return the statements with which a kernel module imports from other kernel modules."""
    nodes = ast.walk(ast.parse((KERNEL_DIRECTORY / f"{module}.py").read_bytes()))
    return [node for node in nodes if isinstance(node, ast.ImportFrom) and f"{KERNEL_PACKAGE}." in str(node.module)]


def find_kernel_modules() -> list[str]:
    """Return the names of the modules to compile, each after the modules that it imports."""
    dependencies = {
        file.stem: [str(statement.module).rpartition(".")[2] for statement in find_imports(file.stem)]
        for file in sorted(KERNEL_DIRECTORY.glob("*.py"))
        if file.stem not in UNCOMPILED_MODULES
    }
    return [module for module in TopologicalSorter(dependencies).static_order() if module not in UNCOMPILED_MODULES]


def write_cython_source() -> None:
    """Write a Cython file that declares the constants, includes every kernel module, and exports as exports.py does."""
    constants = runpy.run_path(str(KERNEL_DIRECTORY / "constants.py"))
    compute_source_checksum = runpy.run_path(str(KERNEL_DIRECTORY / "checksum.py"))["compute_source_checksum"]
    public_names = sorted(alias.name for statement in find_imports("exports") for alias in statement.names)
    lines = [
        "cdef enum:",
        *(f"    {name} = {value}" for name, value in constants.items() if name.isupper()),
        INTRINSICS,
        *(f'include "{module}.py"' for module in find_kernel_modules()),
        f"__all__ = {public_names}",
        f"SOURCE_CHECKSUM = {compute_source_checksum(str(KERNEL_DIRECTORY))}",
    ]
    CYTHON_SOURCE.parent.mkdir(parents=True, exist_ok=True)
    CYTHON_SOURCE.write_text("\n".join([*lines, ""]))


def generate_c_source(module_name: str) -> str:
    """Run Cython, and return the path of the C file."""
    write_cython_source()
    messages = io.StringIO()
    try:
        with redirect_stderr(messages):
            [extension] = cythonize(
                Extension(module_name, [CYTHON_SOURCE.as_posix()]),
                include_path=[str(KERNEL_DIRECTORY)],
                compiler_directives=DIRECTIVES,
                force=True,
            )
    finally:
        lines = messages.getvalue().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if FORWARD_REFERENCE_WARNING not in line)
    return str(extension.sources[0])
