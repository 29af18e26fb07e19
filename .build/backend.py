"""The PEP 517 build backend: setuptools, plus the `ziglang` C compiler where the system has no working compiler."""

from typing import Any

from kernel_compiler import check_python_headers, has_system_compiler
from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403

ZIG_REQUIREMENT = "ziglang>=0.17,<0.18"
"""It unpacks to 400 MB, so it is not an unconditional requirement. Zig's minor releases break compatibility."""


def get_compiler_requirements() -> list[str]:
    if has_system_compiler():
        return []
    check_python_headers()
    return [ZIG_REQUIREMENT]


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return [*build_meta.get_requires_for_build_wheel(config_settings), *get_compiler_requirements()]


def get_requires_for_build_editable(config_settings: Any = None) -> list[str]:
    return [*build_meta.get_requires_for_build_editable(config_settings), *get_compiler_requirements()]
