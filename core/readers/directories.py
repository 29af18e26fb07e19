"""Expands an input directory into the files to read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from splitwright.core.errors import InputError
from splitwright.core.files.urls import restore_url
from splitwright.core.logs import LazyLogger
from splitwright.core.naming import format_count
from splitwright.core.readers.options import InputFormat, split_extension

logger = LazyLogger(__name__)

_JSON_EXTENSIONS = ("json", "jsonl", "ndjson", "")
_EXTENSIONS_BY_FORMAT = {"xml": ("xml",), "csv": ("csv", "tsv"), "text": ("txt", "log", *_JSON_EXTENSIONS)}
_MAX_IGNORED_FILES_IN_WARNING = 20


class InputFiles(NamedTuple):
    files: list[Path]
    ignored: list[Path]
    """The entries of the directory that are neither hidden nor read."""


def list_input_files(path: Path, input_format: InputFormat = "auto") -> InputFiles:
    """Return `path` itself if it is not a directory, else the input files under it, sorted by name.

    A missing input is refused here, so that the run fails before it processes the inputs that precede it.
    """
    if not path.exists():
        if url := restore_url(path):
            raise InputError(
                f"Cannot read {url}: URLs are not supported. Download it first, or pipe it to standard input."
            )
        raise InputError(f"Cannot read {path}: no such file.")
    if not path.is_dir():
        logger.info("Input: %s", path)
        return InputFiles([path], [])
    found = InputFiles([], [])
    for directory, subdirectories, file_names in os.walk(path, onerror=_raise_input_error):
        subdirectories[:] = [name for name in subdirectories if not name.startswith(".")]
        found.ignored.extend(filter(Path.is_symlink, (Path(directory, name) for name in subdirectories)))
        for file in (Path(directory, name) for name in file_names if not name.startswith(".")):
            is_special = file.exists() and not file.is_file()  # Opening a named pipe would block.
            (found.files if _is_input_name(file.name, input_format) and not is_special else found.ignored).append(file)
    if not found.files:
        raise InputError(
            f"Cannot read {path}: the directory has {_describe_input_names(input_format)}."
            " To read other files, name them as inputs, or pass --input-format."
        )
    for paths in found:
        paths.sort(key=lambda file: file.parts)  # On Windows, Path comparison ignores case.
    for file in found.files:
        logger.info("Input: %s", file)
    for file in found.ignored:
        logger.info("Ignored: %s", file)
    return found


def format_ignored_warnings(ignored: Sequence[Path]) -> list[str]:
    if not ignored:
        return []
    names = ", ".join(map(str, ignored[:_MAX_IGNORED_FILES_IN_WARNING]))
    if remainder := ignored[_MAX_IGNORED_FILES_IN_WARNING:]:
        names += f" and {len(remainder):,} more, which --report lists"
    count = format_count(len(ignored), "file")
    return [f"Did not read {count} in the input directory: {names}. To read one, name it as an input."]


def is_potential_input(directory: Path, file: Path, input_format: InputFormat) -> bool:
    """Return whether `list_input_files(directory)` would include `file`, or its link target, once it exists."""
    directory = directory.resolve()
    return any(
        path.is_relative_to(directory)
        and _is_input_name(path.name, input_format)
        and not any(part.startswith(".") for part in path.relative_to(directory).parts)
        for path in (file.resolve(), file.parent.resolve() / file.name)
    )


def _is_input_name(name: str, input_format: InputFormat) -> bool:
    """For JSON, true for `a.json`, `app.jsonl.1.gz` and `part-7.gz`, but not `a.csv`, `app.log.1` or rejects."""
    stem, extension = split_extension(name)
    if extension not in _EXTENSIONS_BY_FORMAT.get(input_format, _JSON_EXTENSIONS):
        return False
    # Spark's marker files, such as _SUCCESS and _committed_1, can contain JSON that is not data.
    return not stem.endswith(".rejects") if extension else not name.startswith("_") and not name.lower().endswith(".7z")


def _describe_input_names(input_format: InputFormat) -> str:
    extensions = _EXTENSIONS_BY_FORMAT.get(input_format, _JSON_EXTENSIONS)
    *others, last = (f".{extension}" for extension in extensions if extension)
    names = f"{', '.join(others)} or {last}" if others else last
    return f"no {names} file" + (", and no file without an extension" if "" in extensions else "")


def _raise_input_error(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")
