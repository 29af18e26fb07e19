"""Validates, opens and commits a run's output, rejects and report. The files change together or not at all."""

import json
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

import msgspec

from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.engine.report import Reject, RejectLines, Report, encode_rejects
from splitwright.core.errors import OutputError
from splitwright.core.files.replacement import AtomicReplacement, has_visible_entries
from splitwright.core.files.urls import restore_url
from splitwright.core.logs import LazyLogger
from splitwright.core.naming import format_count, truncate_text
from splitwright.core.readers.directories import is_potential_input
from splitwright.core.readers.options import InputFormat
from splitwright.core.writers import FORMATS, OutputFormat, infer_format, strip_gzip_suffix
from splitwright.core.writers.base import Encoder, Writer, WriterOptions
from splitwright.core.writers.chunks import Chunk
from splitwright.core.writers.errors import create_write_error, translate_write_errors
from splitwright.core.writers.private_rejects import PrivateRejectsFile

logger = LazyLogger(__name__)

_MAX_RENAME_NOTES = 5
_DEVICE_DIRECTORIES = (Path("/dev"), Path("/dev/fd"))


class Destination(msgspec.Struct, frozen=True):
    """The paths and the format that the user asked for."""

    output: Path | None = None
    """With neither this nor `out_dir`, outputs go to standard output."""
    out_dir: Path | None = None
    format: OutputFormat | None = None
    rejects: Path | None = None
    report: Path | None = None
    private_rejects: bool = False
    """Unless `rejects` is given, only the owner can read the rejects, and they never go to standard error."""

    @property
    def output_format(self) -> OutputFormat:
        return self.format or infer_format(self.output)

    @property
    def rejects_file(self) -> Path | None:
        """The path of the rejects, or None if the output is a stream and no path was given."""
        if self.rejects:
            return self.rejects
        if self.out_dir:
            return Path(
                f"{self.out_dir if self.out_dir.name not in ('', '..') else self.out_dir.resolve()}.rejects.jsonl"
            )
        if self.output and not _is_stream(self.output):
            return Path(f"{self.output}.rejects.jsonl")
        return None

    def check(self, protected: Sequence[Path | IO[bytes]]) -> None:
        """Raise an OutputError for invalid options, or a path that overwrites a `protected` file or another output."""
        for option, path in self._get_paths_by_option().items():
            if url := restore_url(path):
                raise OutputError(
                    f"{option} {url} is a URL, but only local paths can be written."
                    " Write to a local path and upload the result, or pipe standard output to an upload command."
                )
        if self.format not in (None, *FORMATS):
            raise OutputError(f"--format must be one of {', '.join(FORMATS)}, not {self.format}.")
        if self.output and self.out_dir:
            raise OutputError(f"Pass either --output {self.output} or --out-dir {self.out_dir}, not both.")
        if self.out_dir and self.out_dir.exists():
            if not self.out_dir.is_dir():
                raise OutputError(
                    f"--out-dir {self.out_dir} is a file. Choose a new or empty directory, or use --output."
                )
            if has_visible_entries(self.out_dir):
                raise OutputError(f"--out-dir {self.out_dir} is not empty. Choose a new or empty directory.")
        self._check_overlaps(protected)

    def check_not_in_inputs(self, inputs: Iterable[Path], input_format: InputFormat) -> None:
        """Raise an OutputError if the next run would read an output as part of an input directory."""
        for directory in filter(Path.is_dir, inputs):
            for option, path in self._get_paths_by_option().items():
                file = path / f"any.{self.output_format}" if option == "--out-dir" else path
                if is_potential_input(directory, file, input_format):
                    raise OutputError(
                        f"{option} {path} is in the input directory {directory}, where a later run would read it."
                        " Choose a path outside that directory."
                    )

    def _get_paths_by_option(self) -> dict[str, Path]:
        paths = {
            "--output": self.output,
            "--out-dir": self.out_dir,
            "--rejects": self.rejects_file,
            "--report": self.report,
        }
        return {option: path for option, path in paths.items() if path}

    def _check_overlaps(self, protected: Sequence[Path | IO[bytes]]) -> None:
        read_files = {
            identity: f"{file if isinstance(file, Path) else 'a file'}, which the run reads"
            for file in protected
            if (identity := _get_file_identity(file))
        }
        for name, stream in (("Standard output", sys.stdout), ("Standard error", sys.stderr)):
            if conflict := read_files.get(_get_file_identity(stream)):
                raise OutputError(f"{name} is redirected to {conflict}. Redirect it to another file.")
        written_files = {} if self.output or self.out_dir else {_get_file_identity(sys.stdout): "standard output"}
        for option, path in self._get_paths_by_option().items():
            if path.is_dir() and option != "--out-dir":
                raise OutputError(f"{option} {path} is a directory. Choose a file.")
            if identity := _get_file_identity(path):
                # Streams are opened for appending, so several may share one file.
                if conflict := (read_files if _is_stream(path) else written_files | read_files).get(identity):
                    raise OutputError(f"{option} {path} would overwrite {conflict}. Choose another path.")
                written_files[identity] = f"{option} {path}"

    @contextmanager
    def open(
        self, options: WriterOptions, create_directory_writer: Callable[[Path], Writer] | None = None
    ) -> Iterator["OpenDestination"]:
        """Open all files under temporary names. No target changes unless the block calls `commit`.

        `create_directory_writer` replaces the default writer for `out_dir`. It receives the staged directory.
        """
        if options.named is not None and not self.out_dir and not FORMATS[self.output_format].supports_named_outputs:
            raise OutputError(
                f"This config names its outputs, and {self.output or 'standard output'} can hold only one."
                " Use --out-dir DIR for a file each, or -o with a name that ends in .xlsx or .sqlite."
            )
        if (options.csv_bom or options.csv_delimiter) and self.output_format not in ("csv", "tsv"):
            raise OutputError(
                f"{'--csv-bom' if options.csv_bom else '--csv-delimiter'} is only for CSV and TSV."
                f" The format is {self.output_format}. Add --format csv, or omit the option."
            )
        with (
            PrivateRejectsFile() as private_file,
            AtomicReplacement(self._find_redirect_target()) as replacement,
            ExitStack() as files,
        ):
            name = str(self.output or self.out_dir or "standard output")
            if self.out_dir:
                with translate_write_errors(name):
                    directory = replacement.create_directory(self.out_dir)
                writer = (
                    create_directory_writer(directory)
                    if create_directory_writer
                    else self._create_directory_writer(directory, options, files)
                )
            else:
                file = self._open_output_file(self.output_format, replacement, files)
                if self.output:
                    options = options._replace(table=strip_gzip_suffix(self.output).stem, target=self.output)
                writer = FORMATS[self.output_format].create_writer(file, options)
            logger.info("Output: %s", name)
            files.callback(writer.close)
            rejects: IO[bytes] | PrivateRejectsFile
            if self.rejects_file:
                rejects = _open_file(
                    self.rejects_file, replacement, files, owner_only=self.private_rejects and not self.rejects
                )
            elif sys.stderr is None and not self.private_rejects:
                raise OutputError("Standard error is closed. Redirect it, or pass --rejects.")
            else:
                rejects = private_file if self.private_rejects else sys.stderr.buffer
            report = _open_file(self.report, replacement, files) if self.report else None
            is_stream = not self.out_dir and (not self.output or _is_stream(self.output))
            yield OpenDestination(
                name, is_stream, writer, writer.encoder, self.rejects_file, rejects, report, replacement, files
            )

    def _find_redirect_target(self) -> Path | None:
        """Return the regular file that a stream output is redirected to, as in `> out.jsonl`, or None."""
        if self.out_dir or (self.output and not _is_stream(self.output)):
            return None
        file = (self.output or Path("/dev/fd/1")).resolve()
        return file if file.is_file() else None

    def _create_directory_writer(self, directory: Path, options: WriterOptions, files: ExitStack) -> Writer:
        if options.named is not None:
            from splitwright.core.writers.named_files import create_named_files_writer

            return create_named_files_writer(directory, self.output_format, options)
        from splitwright.core.writers.numbered_files import NumberedFilesWriter, get_numbered_path

        output_format = self.format or "json"
        if options.batches or not FORMATS[output_format].is_table:
            return NumberedFilesWriter(directory, output_format, options)
        # Each output is a row, so all of them form one table.
        with translate_write_errors(self.out_dir):
            file = get_numbered_path(directory, 1, output_format).open("x+b")
        files.callback(_call_translating_errors, self.out_dir, file.close)
        return FORMATS[output_format].create_writer(file, options)

    def _open_output_file(
        self, output_format: OutputFormat, replacement: AtomicReplacement, files: ExitStack
    ) -> IO[bytes]:
        if not self.output:
            if sys.stdout is None:
                raise OutputError("Standard output is closed. Redirect it, or pass --output.")
            files.callback(_call_translating_errors, "standard output", sys.stdout.buffer.flush)
            return sys.stdout.buffer
        file = _open_file(self.output, replacement, files)
        return (
            file
            if strip_gzip_suffix(self.output) == self.output
            else _wrap_in_gzip(file, self.output, output_format, files)
        )


class OpenDestination(msgspec.Struct, dict=True):
    """The open writer and files of one run."""

    name: str
    is_stream: bool
    writer: Writer
    encoder: Encoder[Chunk]
    rejects_path: Path | None
    rejects: IO[bytes] | PrivateRejectsFile
    report: IO[bytes] | None
    replacement: AtomicReplacement
    files: ExitStack
    has_outputs: bool = False
    has_rejects: bool = False
    """The report lacks the results of a task that failed, so these record what was written."""

    @cached_property
    def _flushes_rejects(self) -> bool:
        return self.rejects_path is None or _is_stream(self.rejects_path)

    def write(self, result: Chunk | Reject | RejectLines) -> None:
        if isinstance(result, Reject | RejectLines):
            self.has_rejects = True
            self._write_rejects(encode_rejects([result]) if isinstance(result, Reject) else result)
        else:
            self.has_outputs = True
            with translate_write_errors(self.name):
                self.writer.write(result)

    def _write_rejects(self, lines: RejectLines) -> None:
        try:  # A context manager would take longer than the write.
            self.rejects.write(lines.data)
            if self._flushes_rejects and not isinstance(self.rejects, PrivateRejectsFile):
                self.rejects.flush()
        except OSError as error:
            raise create_write_error(error, self.rejects_path or "standard error") from None

    def commit(self, report: Report, column_ranks: Mapping[str, ColumnRank], *, keeps_on_failure: bool = False) -> None:
        """Finish all files and rename them to their targets, adding warnings and notes to `report`.

        If `report.partial` is set, the files get a `.partial` suffix instead, and no target changes. With
        `keeps_on_failure`, they also get it if a target cannot be replaced.
        """
        keeps_targets = report.partial and not self.is_stream
        if keeps_targets and not (self.has_outputs or self.has_rejects):
            return
        logger.info("Finishing %s: outputs=%d, rejects=%d", self.name, report.outputs, report.skipped)
        self.writer.parents = report.parents
        with translate_write_errors(self.name):
            report.warnings += self.writer.finish(column_ranks)
        report.renamed = dict(self.writer.renamed)
        report.notes += _format_rename_notes(report.renamed)
        if isinstance(self.rejects, PrivateRejectsFile) and self.rejects.path:
            report.warnings.append(
                f"The rejects may contain removed keys, so they are in an owner-only file: {self.rejects.path}"
            )
        if self.report:
            with translate_write_errors("the report"):
                self.report.write(_encode_report(report))
        self.files.close()
        if keeps_targets:
            if self.rejects_path and not self.has_rejects:
                self.replacement.discard(self.rejects_path)
            with translate_write_errors():
                report.notes += [f"Wrote {path}" for path in self.replacement.commit_as_partial()]
            return
        for obsolete in self.writer.list_obsolete_files():
            self.replacement.delete(obsolete)
        if (rejects := self.rejects_path) and not report.skipped and not _is_stream(rejects):
            self.replacement.delete(rejects)
            if rejects.is_file():
                description = "link" if rejects.is_symlink() else "earlier"
                report.notes.append(f"Nothing was skipped, so the {description} {rejects} is deleted.")
        try:
            with translate_write_errors():
                self.replacement.sync()
                self.writer.check_target()
                self.replacement.commit()
        except OutputError:
            with suppress(OSError):
                for path in self.replacement.commit_as_partial() if keeps_on_failure else ():
                    logger.warning("Wrote %s", path)
            raise


def _encode_report(report: Report) -> bytes:
    """A file name that is not UTF-8 contains lone surrogates, which become U+FFFD."""
    text = json.dumps(report.to_dict(), indent=2, ensure_ascii=False)
    return re.sub("[\ud800-\udfff]", "\ufffd", text).encode() + b"\n"


def _format_rename_notes(renamed: Mapping[str, str]) -> list[str]:
    notes = [
        f'"{truncate_text(name)}" is written as {new_name}.'
        for name, new_name in islice(renamed.items(), _MAX_RENAME_NOTES)
    ]
    omitted_count = len(renamed) - len(notes)
    return (
        [*notes, f"… and {format_count(omitted_count, 'more name')}. --report lists them all."]
        if omitted_count
        else notes
    )


def _open_file(path: Path, replacement: AtomicReplacement, files: ExitStack, *, owner_only: bool = False) -> IO[bytes]:
    with translate_write_errors(path):
        file = path.open("ab") if _is_stream(path) else replacement.open_file(path, owner_only=owner_only)
    files.callback(_call_translating_errors, path, file.close)
    return file


def _wrap_in_gzip(file: IO[bytes], path: Path, output_format: OutputFormat, files: ExitStack) -> IO[bytes]:
    from splitwright.core.writers.gzip_output import GzipOutput

    if FORMATS[output_format].is_compressed:
        raise OutputError(f"--output {path}: {output_format.upper()} is compressed already. Omit .gz.")
    gzip_file = GzipOutput(file)
    files.callback(_call_translating_errors, path, gzip_file.close)
    return cast(IO[bytes], gzip_file)


def _call_translating_errors(name: object, action: Callable[[], None]) -> None:
    with translate_write_errors(name):
        action()


def _is_stream(path: Path) -> bool:
    """Return whether `path` is a device or a pipe, which is appended to instead of replaced."""
    return path.exists() and (not (path.is_file() or path.is_dir()) or path.absolute().parent in _DEVICE_DIRECTORIES)


def _get_file_identity(file: Path | IO[Any]) -> object:
    """Return a value that is equal for all paths and streams of one regular file. None for other streams."""
    # A stream may have no descriptor, and without a console sys.stdout is None.
    with suppress(OSError, ValueError, AttributeError):
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_ino:  # Some network drives report no inode numbers.
            return status.st_dev, status.st_ino
    return file.resolve() if isinstance(file, Path) else None
