"""For mypy: a `ccall` function, which Python code may call, keeps its signature. All other names are untyped."""

from typing import Any, TypeVar

_Function = TypeVar("_Function")

def ccall(function: _Function) -> _Function: ...
def __getattr__(name: str) -> Any: ...
