"""Compiles the kernels in core/kernel into one extension module. The project's metadata is in pyproject.toml."""

import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

BUILD_TOOLS_DIRECTORY = Path(".build")
sys.path.insert(0, str(BUILD_TOOLS_DIRECTORY.resolve()))

from cython_patches import inline_code_flags  # noqa: E402
from kernel_compiler import (  # noqa: E402
    CROSS_PYTHON_PREFIX,
    compile_with_zig,
    get_system_compiler_flags,
    has_system_compiler,
)
from kernel_source import KERNEL_PACKAGE, generate_c_source  # noqa: E402


class BuildKernels(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        filename = super().get_ext_filename(fullname)
        return filename.replace(".abi3.so", ".pyd") if CROSS_PYTHON_PREFIX else filename

    def build_extension(self, extension: Extension) -> None:
        extension.sources = [generate_c_source(extension.name)]
        inline_code_flags(Path(extension.sources[0]))
        if has_system_compiler():
            extension.extra_compile_args = get_system_compiler_flags(self.compiler)
            super().build_extension(extension)
        else:
            compile_with_zig(extension, Path(self.get_ext_fullpath(extension.name)))


kernel_extension = Extension(
    f"{KERNEL_PACKAGE}._compiled",
    sources=[],
    # This also adds the files to the sdist.
    depends=sorted(file.as_posix() for file in BUILD_TOOLS_DIRECTORY.glob("*.py")),
    # With the stable ABI, one wheel serves Python 3.11 and every later version.
    define_macros=[("Py_LIMITED_API", "0x030B0000"), ("CYTHON_LIMITED_API", "1")],
    py_limited_api=True,
)
setup(
    ext_modules=[kernel_extension],
    cmdclass={"build_ext": BuildKernels},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
