"""Writes unsaved work to a recovery file, and restores it after a crash."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLockFile, QTimer

from splitwright.core.config import parse_config_text
from splitwright.core.errors import ConfigError
from splitwright.core.files import save_atomically
from splitwright.gui.background.workers import Worker
from splitwright.gui.model.document import Document, DocumentState

WRITE_DELAY_MS = 700


class RecoveryStore:
    """Owns one window's recovery file. A lock file distinguishes it from a file that a crash left."""

    def __init__(self, document: Document, directory: Path) -> None:
        self._document = document
        self._directory = directory
        self._file = directory / f"{os.urandom(6).hex()}.json"
        self._lock = _make_lock(self._file)
        self._write_worker = Worker(document)
        self._timer = QTimer(document, singleShot=True, interval=WRITE_DELAY_MS)
        self._timer.timeout.connect(self._write)
        document.changed.connect(self._timer.start)

    def recover(self) -> DocumentState | None:
        """Return the state in the newest unlocked recovery file, and take ownership of that file."""
        for file in sorted(self._directory.glob("*.json"), key=os.path.getmtime, reverse=True):
            lock = _make_lock(file)
            if not lock.tryLock(0):
                continue
            with suppress(OSError, ValueError, LookupError, TypeError, ConfigError):
                state = _decode_state(json.loads(file.read_bytes()), file.name)
                self._lock.unlock()
                self._file, self._lock = file, lock
                return state
        return None

    def close(self) -> None:
        """Delete the recovery file. Call it after the user has saved or discarded the work."""
        self._timer.stop()
        self._write_worker.close()
        self._remove(self._file)
        self._lock.unlock()

    def _write(self) -> None:
        file, state = self._file, self._document.state
        if not self._document.modified:
            self._write_worker.submit(lambda: self._remove(file))
            return
        with suppress(OSError):
            self._directory.mkdir(0o700, parents=True, exist_ok=True)  # A pasted sample may be confidential.
        if self._lock.isLocked() or self._lock.tryLock(0):
            data = _encode_state(state)
            self._write_worker.submit(lambda: save_atomically(file, json.dumps(data).encode()))

    @staticmethod
    def _remove(file: Path) -> None:
        with suppress(OSError):
            file.unlink()


def _encode_state(state: DocumentState) -> dict[str, Any]:
    """The keys are a stored format, which other releases read. They must not follow the names in `DocumentState`."""
    return {
        "config": state.config.to_json(),  # As text, so that 1.10 stays 1.10.
        "file": state.config.file and str(state.config.file),
        "selected": state.step_index,
        "text": state.sample_text,
        "text_name": state.sample_text_name,
        "text_is_own": state.is_user_text,
        "guessed": state.is_suggested,
        "unpicked": state.needs_suggestion,
    }


def _decode_state(data: dict[str, Any], file_name: str) -> DocumentState:
    return DocumentState(
        config=parse_config_text(data["config"], file_name, data["file"] and Path(data["file"])),
        step_index=data["selected"],
        sample_text=data["text"],
        sample_text_name=data["text_name"],
        is_user_text=data["text_is_own"],
        is_suggested=data["guessed"],
        needs_suggestion=data["unpicked"],
    )


def _make_lock(recovery_file: Path) -> QLockFile:
    lock = QLockFile(str(recovery_file.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Stale only when its process has exited, regardless of age.
    return lock
