"""Changes to the C file that Cython generates."""

import inspect
import re
from pathlib import Path

_READ_FLAG = re.compile(r'__Pyx_init_co_variable\(inspect, "(CO_\w+)", &\1\)')
_IMPORT_INSPECT = re.compile(r'inspect = PyImport_ImportModule\("inspect"\);(?=\s+result =\s+#if !defined\(CO_)')


def inline_code_flags(c_file: Path) -> None:
    """Write the values of the flags such as `inspect.CO_VARARGS` into `c_file`. They are the same in every Python 3.

    With the limited API, the extension otherwise imports `inspect` to read them, which takes a tenth of a small run.
    """
    source, flag_count = _READ_FLAG.subn(
        # The cast prevents a warning that the function is unused.
        lambda match: f"((void) __Pyx_init_co_variable, {match[1]} = {getattr(inspect, match[1])})",
        c_file.read_text(encoding="utf-8"),
    )
    if flag_count and "_variable(inspect" not in source:  # Another version of Cython may need the import.
        c_file.write_text(_IMPORT_INSPECT.sub("inspect = Py_NewRef(Py_None);", source), encoding="utf-8")
