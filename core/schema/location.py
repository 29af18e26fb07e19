"""Parses and formats schema locations: a file path followed by a JSON Pointer."""

import os
from pathlib import Path
from urllib.parse import unquote


def split_schema_location(schema: str, directory: Path) -> tuple[str, str]:
    """Split `api.yaml#/a` into `api.yaml` and `#/a`.

    A path may contain `#`, so the split is at the first `#` that follows an existing file, or else at the first `#`.
    """
    ends = [*(index for index, character in enumerate(schema) if character == "#"), len(schema)]
    # Unlike Path.is_file, os.path.isfile does not raise if the pointer makes the name too long.
    end = next((end for end in ends if os.path.isfile(directory / schema[:end])), ends[0])  # noqa: PTH113
    return schema[:end], schema[end:]


def format_pointer(*keys: str) -> str:
    """`format_pointer("paths", "/pets")` gives `/paths/~1pets`."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1").replace("%", "%25") for key in keys)


def parse_pointer(pointer: str) -> list[str]:
    """`/paths/~1pets` gives `["paths", "/pets"]`."""
    return [key.replace("~1", "/").replace("~0", "~") for key in unquote(pointer).split("/")[1:]]
