"""Reads the document's sample and schema whenever they change."""

import os
import stat
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from splitwright.core.config import Config
from splitwright.core.data.paths import KeyPath
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tree import Node, build_tree
from splitwright.core.schema.loading import Schema
from splitwright.gui.background.workers import Worker
from splitwright.gui.model.document import DocumentState
from splitwright.gui.model.sample_tasks import (
    LoadedSample,
    load_sample,
    load_small_sample,
    scan_whole_sample,
)
from splitwright.gui.model.schema_tasks import ValidationFailures, read_schema, validate_sample
from splitwright.gui.model.snapshots import SampleHead

ANALYSIS_DELAY_MS = 150
_MAX_VALIDATED_BYTES = 20_000_000

_FileVersion = tuple[int, int]
"""A file's size in bytes and its modification time in nanoseconds."""


class SourceLoader(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.sample: LoadedSample | None = None
        """The last valid sample. It is kept while an edit makes the text invalid."""
        self.sample_error: Exception | None = None
        self.schema: Schema | None = None
        self.schema_problems: list[str] = []
        self.schema_error: Exception | None = None
        self.validation_failures: ValidationFailures | None = None
        self.validation_error: Exception | None = None
        self.tree: Node | None = None
        self.is_tree_complete = True
        self.has_large_value = False
        """Whether the sample's first record or item was too large to read on a thread."""
        self.source: Path | bytes | None = None
        self.structure: Sample | None = None
        self._first_records: list[bytes] = []
        self._state = DocumentState()
        self._sample_key: object = None
        self._schema_key: object = None
        self._sample_version: _FileVersion | None = None
        self._schema_version: _FileVersion | None = None
        self._generated_records: SampleHead | None = None
        self._generated_key: tuple[Schema, KeyPath] | None = None
        self._workers = [Worker(self) for _ in range(6)]
        self._sample_reader, self._schema_reader, self._example_generator = self._workers[:3]
        self._structure_scanner, self._validator, self._reference_checker = self._workers[3:]
        self._analysis_timer = QTimer(self, singleShot=True, interval=ANALYSIS_DELAY_MS)
        self._analysis_timer.timeout.connect(self._start_analysis)
        self._sample_reader.done.connect(self._set_sample)
        self._sample_reader.failed.connect(self._set_sample_error)
        self._schema_reader.done.connect(self._set_schema)
        self._schema_reader.failed.connect(self._set_schema_error)
        self._example_generator.done.connect(self._set_generated_record)
        self._structure_scanner.progressed.connect(self._set_structure)
        self._structure_scanner.done.connect(self._set_first_records)
        self._reference_checker.done.connect(self._set_schema_problems)
        self._validator.done.connect(self._set_validation_failures)
        self._validator.failed.connect(self._set_validation_error)

    @property
    def loading(self) -> bool:
        return self._sample_reader.busy or self._schema_reader.busy or self._example_generator.busy

    @property
    def busy(self) -> bool:
        return self._analysis_timer.isActive() or any(worker.busy for worker in self._workers)

    @property
    def records(self) -> SampleHead | None:
        """The preview's input: the sample's first records, or else a record generated from the schema."""
        return self.sample.records if self.sample else self._generated_records

    @property
    def first_records(self) -> list[bytes]:
        """The first records as JSON, for menus and forms to analyze. A large one is abridged."""
        if self.sample:
            return self._first_records
        return [self._generated_records.data] if self._generated_records else []

    def sync(self, state: DocumentState) -> None:
        """Start loading whichever of the sample, the schema and the generated record is out of date for `state`."""
        before, self._state = self._state, state
        if (key := _get_sample_key(state)) != self._sample_key:
            self._sample_key = key
            is_same_file = (state.sample_name, state.input_options) == (before.sample_name, before.input_options)
            self._read_sample(is_edit=state.is_user_text and is_same_file)
        if (key := _get_schema_key(state.config)) != self._schema_key:
            self._schema_key = key
            self._read_schema()
        needs_example = self.source is None and not state.needs_suggestion
        generated_key = (self.schema, _get_first_path(state.config)) if self.schema and needs_example else None
        if generated_key != self._generated_key:
            self._generated_records, self._generated_key = None, generated_key
            self._example_generator.cancel()
            if generated_key:
                from splitwright.core.schema.example_generator import generate_example_record

                self._example_generator.submit(partial(generate_example_record, *generated_key))

    def invalidate(self) -> None:
        """Make the next `sync` reload the sample and the schema, since their files may have changed."""
        self.sample = self.schema = self.structure = self.tree = None
        self._sample_key = self._schema_key = object()

    def reload_modified_files(self) -> list[str]:
        """Reload the sample and the schema if their files were modified since loading. Return those files' names.

        The content of a deleted file stays loaded.
        """
        file_names = []
        if isinstance(sample_file := self.source, Path) and _is_modified(sample_file, self._sample_version):
            self._read_sample(is_edit=False)
            file_names.append(sample_file.name)
        if (schema_file := self._state.config.schema_file) and _is_modified(schema_file, self._schema_version):
            self._read_schema()
            file_names.append(schema_file.name)
        if file_names:
            self.changed.emit()
        return file_names

    def stop(self) -> None:
        self._analysis_timer.stop()

    def _read_sample(self, *, is_edit: bool) -> None:
        self.source = self._state.sample_source
        self._sample_version = _get_file_version(self.source) if isinstance(self.source, Path) else None
        self.sample_error, self.has_large_value = None, False
        self._structure_scanner.cancel()
        self._sample_reader.cancel()
        if not is_edit or self.source is None:
            self.sample = self.structure = None
        if self.source is not None:
            self._sample_reader.submit(partial(load_small_sample, self.source, self._state.input_options))
        self._rebuild_tree()

    def _read_schema(self) -> None:
        config = self._state.config
        self._schema_version = _get_file_version(config.schema_file) if config.schema_file else None
        self.schema, self.schema_problems, self.schema_error = None, [], None
        self._schema_reader.cancel()
        self._reference_checker.cancel()
        if config.schema is not None:
            self._schema_reader.submit(partial(read_schema, config.schema, config.directory))
        self._rebuild_tree()

    def _set_sample(self, loaded: LoadedSample | None) -> None:
        """Store the loaded sample. None means that it was too large for a thread, so retry in a child process."""
        if loaded is None:
            assert self.source is not None
            self.has_large_value = True
            self._sample_reader.submit(partial(load_sample, self.source, self._state.input_options), in_subprocess=True)
            return
        self.sample, self.structure, self.is_tree_complete = loaded, loaded.structure, loaded.records.complete
        self._first_records = loaded.first_records
        self._finish_loading()

    def _set_sample_error(self, error: Exception) -> None:
        self.sample_error = error
        self.changed.emit()

    def _set_schema(self, schema: Schema) -> None:
        self.schema = schema
        self._finish_loading()

    def _set_schema_problems(self, problems: list[str]) -> None:
        if problems != self.schema_problems:
            self.schema_problems = problems
            self.changed.emit()

    def _set_schema_error(self, error: Exception) -> None:
        self.schema_error = error
        self._finish_loading()

    def _finish_loading(self) -> None:
        self._rebuild_tree()
        self.changed.emit()

    def _rebuild_tree(self) -> None:
        self._analysis_timer.stop()
        self._validator.cancel()
        self.validation_failures = self.validation_error = None
        self.tree = build_tree(self.structure, self.schema) if self.structure or self.schema else None
        if self.schema or (self.sample and not self.is_tree_complete):
            self._analysis_timer.start()

    def _start_analysis(self) -> None:
        """Check the schema's references, and scan and validate the whole sample, after the first preview."""
        if self.loading:
            self._analysis_timer.start()
            return
        if schema := self.schema:
            self._reference_checker.submit(lambda: schema.problems)
        if self.sample is None:
            return
        records = self.sample.records
        if not self.is_tree_complete and not self._structure_scanner.busy:
            scan = partial(
                scan_whole_sample,
                records.source,
                self._state.input_options,
                abridges_document=records.is_truncated_document,
            )
            self._structure_scanner.submit(scan, in_subprocess=True)
        # A truncated document lacks its later fields, so it could fail a schema that the whole document passes.
        is_small = records.size <= _MAX_VALIDATED_BYTES
        if self.schema and (is_small or not records.is_truncated_document):
            task = partial(validate_sample, self._state.config, records.source if is_small else records.data)
            self._validator.submit(task, in_subprocess=True)

    def _set_generated_record(self, data: bytes) -> None:
        self._generated_records = SampleHead(data, data)
        if self._analysis_timer.isActive():  # The delay counts from the first preview.
            self._analysis_timer.start()
        self.changed.emit()

    def _set_structure(self, progress: tuple[Sample]) -> None:
        (self.structure,), self.is_tree_complete = progress, True
        self.tree = build_tree(self.structure, self.schema)
        self.changed.emit()

    def _set_first_records(self, records: list[bytes]) -> None:
        self._first_records = records or self._first_records
        self.changed.emit()

    def _set_validation_failures(self, failures: ValidationFailures) -> None:
        self.validation_failures = failures
        self.changed.emit()

    def _set_validation_error(self, error: Exception) -> None:
        self.validation_error = error
        self.changed.emit()


def _get_file_version(file: Path) -> _FileVersion | None:
    """Return None if `file` is not a regular file. Reading a pipe changes its modification time."""
    try:
        status = file.stat()
    except (OSError, ValueError):
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def _is_modified(file: Path, loaded_version: _FileVersion | None) -> bool:
    return _get_file_version(file) not in (None, loaded_version)


def _get_sample_key(state: DocumentState) -> object:
    """Return a key that identifies the sample, even after saving the config changes its relative path."""
    if state.sample_text is not None:
        return state.sample_text, state.sample_name, state.input_options
    return state.sample_file and (_normalize_path(state.sample_file), state.input_options)


def _get_schema_key(config: Config) -> object:
    return _normalize_path(config.directory / config.schema) if isinstance(config.schema, str) else config.schema


def _normalize_path(file: Path) -> str:
    return os.path.abspath(file)  # noqa: PTH100 (`Path.absolute` keeps "..".)


def _get_first_path(config: Config) -> KeyPath:
    return next((step.key_path for step in config.steps if get_rules(step).has_path), KeyPath())
