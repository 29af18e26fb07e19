"""Choosing a C compiler and its flags: the system's compiler if it works, and otherwise Zig's."""

import os
import shlex
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from setuptools import Distribution, Extension
from setuptools.errors import BaseError, CCompilerError, CompileError, PlatformError

GCC_FLAGS = ["-O3", "-g0", "-DNDEBUG", "-fwrapv"]
"""Also for Clang and Zig. No flag may select the build machine's CPU, since a wheel runs on other machines."""
CLANG_FLAGS = ["-fomit-frame-pointer", "-mllvm", "-inline-threshold=1000"]
"""For Clang and Zig. With their default threshold for inlining, the kernels take 1.5 times as long as with GCC."""
MSVC_FLAGS = ["/O2", "/Ob3", "/wd4244", "/wd4267"]
"""The warnings are about storing 64-bit offsets in 32-bit fields, which `MAX_TAPE_SIZE` makes safe."""
PROBE_SOURCE = "#include <Python.h>\nPyMODINIT_FUNC PyInit_probe(void) { return NULL; }\n"
ZIG_WINDOWS_ARCHITECTURES = {"win-amd64": "x86_64", "win-arm64": "aarch64", "win32": "x86"}
CROSS_PYTHON_PREFIX = os.environ.get("SPLITWRIGHT_WINDOWS_PYTHON")
"""The directory of a Windows Python for which to cross-compile. Also set _PYTHON_HOST_PLATFORM, as .ci/windows does."""
WINDOWS_PYTHON_PREFIX = sys.base_prefix if sys.platform == "win32" else CROSS_PYTHON_PREFIX


def get_unix_flags(is_clang: bool) -> list[str]:
    """The environment variable CFLAGS comes last, so that it can override the optimization level."""
    return [*GCC_FLAGS, *(CLANG_FLAGS if is_clang else []), *shlex.split(os.environ.get("CFLAGS", ""))]


def get_system_compiler_flags(compiler: Any) -> list[str]:
    """Return the flags for a setuptools compiler object. A command's name is unreliable: `gcc` on macOS is Clang."""
    if compiler.compiler_type == "msvc":
        return MSVC_FLAGS
    version = subprocess.run([*compiler.compiler_so, "--version"], capture_output=True).stdout
    return get_unix_flags(is_clang=b"clang" in version)


def has_system_compiler() -> bool:
    """Return whether setuptools can compile and link an extension module for the target platform."""
    if CROSS_PYTHON_PREFIX:
        return False
    with TemporaryDirectory() as directory:
        source = Path(directory, "probe.c")
        source.write_text(PROBE_SOURCE)
        command = Distribution({"ext_modules": [Extension("probe", [str(source)])]}).get_command_obj("build_ext")
        command.build_lib = command.build_temp = directory
        try:
            command.ensure_finalized()
            command.run()
        except (BaseError, CCompilerError, OSError):
            return False
    return True


def check_python_headers() -> None:
    header = Path(sysconfig.get_path("include"), "Python.h")
    if not header.exists():
        raise PlatformError(
            f"{header} is missing. Install Python's development headers (python3-dev on Debian and Ubuntu, "
            "python3-devel on Fedora), or use a Python that includes them: uv run --managed-python splitwright"
        )


def get_zig_target_flags() -> list[str]:
    if WINDOWS_PYTHON_PREFIX:
        prefix, architecture = Path(WINDOWS_PYTHON_PREFIX), ZIG_WINDOWS_ARCHITECTURES[sysconfig.get_platform()]
        return ["-target", f"{architecture}-windows-gnu", f"-I{prefix / 'include'}", str(prefix / "libs/python3.lib")]
    flags = [f"-I{sysconfig.get_path(name)}" for name in ("include", "platinclude")]
    return [*flags, "-undefined", "dynamic_lookup"] if sys.platform == "darwin" else flags


def compile_with_zig(extension: Extension, output: Path) -> None:
    if find_spec("ziglang") is None:
        raise PlatformError("No working C compiler was found. Install one, or the Python package ziglang.")
    with TemporaryDirectory() as directory:
        # On Windows, the linker also writes an import library, which does not belong in the wheel.
        library = Path(directory, output.name)
        command = [
            # Unlike GCC and Clang, Zig targets the build machine's CPU by default.
            *(sys.executable, "-m", "ziglang", "cc", "-shared", "-fPIC", "-mcpu=baseline"),
            *get_unix_flags(is_clang=True),
            *(f"-D{name}={value}" for name, value in extension.define_macros),
            *extension.sources,
            *get_zig_target_flags(),
            *("-o", str(library)),
        ]
        # Zig's default cache is in the home directory, which a service account may lack.
        caches = {"ZIG_GLOBAL_CACHE_DIR": directory, "ZIG_LOCAL_CACHE_DIR": directory}
        if exit_status := subprocess.call(command, env=caches | os.environ):
            raise CompileError(f"{shlex.join(command)} failed with exit status {exit_status}")
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(library.read_bytes())
