"""The checksum that ties the extension module to its source files. The build runs this file too."""

import os
import zlib


def compute_source_checksum(kernel_directory: str) -> int:
    """Return the CRC-32 of the modules in `kernel_directory`. Importing pathlib would take longer than this does."""
    checksum = 0
    for entry in sorted(os.scandir(kernel_directory), key=lambda entry: entry.name):
        module_name, _, extension = entry.name.partition(".")
        if extension == "py" and module_name.isidentifier() and module_name != "__init__":
            with open(entry, "rb", buffering=0) as file:  # noqa: PTH123
                checksum = zlib.crc32(file.read(), checksum)
    return checksum
