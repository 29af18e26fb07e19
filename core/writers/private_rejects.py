"""The rejects of a run that removes keys and has no rejects file. On standard error they would end up in logs."""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from splitwright.core.temporary_files import translate_temporary_file_errors


class PrivateRejectsFile(AbstractContextManager["PrivateRejectsFile"]):
    """An owner-only file in the temporary directory. The first write creates it, and a failed run deletes it."""

    def __init__(self) -> None:
        self.path: Path | None = None

    def write(self, line: bytes) -> None:
        with translate_temporary_file_errors():
            if self.path is None:
                import tempfile

                descriptor, name = tempfile.mkstemp(".rejects.jsonl", "splitwright-")
                self._file, self.path = os.fdopen(descriptor, "wb"), Path(name)
            self._file.write(line)
            self._file.flush()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self.path:
            with suppress(OSError):  # On a full disk, the buffer cannot be flushed.
                self._file.close()
            if error_type:
                self.path.unlink(missing_ok=True)
