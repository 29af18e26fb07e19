"""Decides what a run keeps of an existing SQLite database, and copies that into the new file.

Each table's definition has a comment that identifies the config that wrote it. A run replaces its own config's tables,
and keeps those of other configs along with the user's views, indexes and triggers. Version 0.2.0 wrote the checksum
comment but no config comment, so any config may replace its tables.
"""

import gzip
import re
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from splitwright.core.errors import OutputError
from splitwright.core.naming import truncate_text
from splitwright.core.temporary_files import translate_temporary_file_errors
from splitwright.core.writers.base import ConfigIdentity

_MIN_DATABASE_BYTES = 512
_LOCK_TIMEOUT_SECONDS = 1.0
_CONFIG_COMMENT = re.compile(r" /\* config (\w+):(\w*) \*/")


class SchemaObject(NamedTuple):
    """A row of `sqlite_master`."""

    type: str
    name: str
    table: str
    sql: str


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def build_create_table(table: str, definitions: list[str], config: ConfigIdentity) -> str:
    """Return the statement, with comments that hold `config` and a checksum. SQLite stores the comments."""
    columns = ",\n  ".join(definitions)
    return _add_checksum(table, f" /* config {config.steps_hash}:{config.path_hash} */\n  {columns}\n)")


def list_journal_files(database: Path) -> list[Path]:
    """SQLite would apply these to whatever file has the database's name."""
    return [Path(f"{database.resolve()}-{suffix}") for suffix in ("journal", "wal", "shm")]


class TargetDatabase:
    """The file at the output's path, which need not exist."""

    def __init__(self, path: Path, config: ConfigIdentity) -> None:
        self._path = path
        self._config = config
        self._is_gzipped = path.suffix.lower() == ".gz"
        self._copied_version: tuple[int, ...] | None = None

    def check_replaceable(self, table_names: Collection[str]) -> None:
        """Raise an OutputError if writing these tables would lose something that this config did not write."""
        with self._lock() as (_, objects):
            self._select_replaced_tables(objects, table_names)

    def copy_kept_objects(self, output: sqlite3.Connection, table_names: Collection[str]) -> list[SchemaObject]:
        """Copy everything but this config's tables into the empty database `output`.

        Returns the indexes and triggers of the dropped tables, to be created again once `table_names` are written.
        """
        with self._lock() as (connection, objects):
            replaced = self._select_replaced_tables(objects, table_names)
            keeps_anything = any(entry.type != "table" or entry.name not in replaced for entry in objects)
            if connection and keeps_anything:
                connection.backup(output)
        self._copied_version = self._read_version()
        if not keeps_anything:
            return []
        # secure_delete overwrites the dropped rows, which would otherwise stay readable in free pages.
        output.executescript("PRAGMA journal_mode = OFF; PRAGMA secure_delete = ON")
        for name in sorted(replaced):
            output.execute(f"DROP TABLE {quote_identifier(name)}")
        dropped = {*map(_fold_case, replaced)}
        return [entry for entry in objects if entry.type != "table" and _fold_case(entry.table) in dropped]

    def restore_objects(self, output: sqlite3.Connection, objects: list[SchemaObject]) -> None:
        for entry in objects:
            try:
                output.execute(entry.sql)
            except sqlite3.Error as error:
                raise OutputError(
                    f'Cannot keep the {entry.type} "{truncate_text(entry.name)}" in {self._path}: {error}.'
                    " Drop it, or choose another output file."
                ) from None

    def check_unchanged(self) -> None:
        """Raise an OutputError if another program has opened or changed the file since `copy_kept_objects`."""
        if not self._is_gzipped:
            with self._lock():
                pass
        if self._read_version() != self._copied_version:
            raise OutputError(f"Another program changed {self._path} while the run was writing it. Run again.")

    def _read_version(self) -> tuple[int, ...] | None:
        if not self._path.is_file():
            return None
        status = self._path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _select_replaced_tables(self, objects: list[SchemaObject], table_names: Collection[str]) -> set[str]:
        """Return the tables of this config, and those of an earlier version of its file that has a table in common."""
        owners = {entry.name: self._parse_owner(entry) for entry in objects if entry.type == "table"}
        new_names = {*map(_fold_case, table_names)}
        replaced_steps = {self._config.steps_hash}
        legacy_tables = [entry for entry in objects if entry.type == "table" and not owners[entry.name].steps_hash]
        replaced_legacy: list[str] = []
        for entry in objects:
            if entry.type == "trigger" or _fold_case(entry.name) not in new_names:  # Triggers have their own namespace.
                continue
            owner = owners.get(entry.name)
            if owner is None:
                raise OutputError(
                    f'{self._path} already has the {entry.type} "{truncate_text(entry.name)}", which this config did'
                    f" not write. Choose another output file or table name, or drop the {entry.type}."
                )
            if not owner.steps_hash:
                replaced_legacy.append(entry.name)
            elif owner.is_same_config(self._config):
                replaced_steps.add(owner.steps_hash)
            else:
                raise self._create_conflict_error(entry.name, [name for name in owners if owners[name] == owner])
        for parent in replaced_legacy:  # The list grows: a child table would otherwise keep rows with no parent.
            reference = f") REFERENCES {quote_identifier(parent)} ("
            replaced_legacy.extend(
                table.name for table in legacy_tables if reference in table.sql and table.name not in replaced_legacy
            )
        return {*replaced_legacy, *(name for name, owner in owners.items() if owner.steps_hash in replaced_steps)}

    def _create_conflict_error(self, table: str, owner_tables: list[str]) -> OutputError:
        statements = " ".join(f"DROP TABLE {quote_identifier(name)};" for name in owner_tables)
        return OutputError(
            f'{self._path} already has the table "{truncate_text(table)}", which this config did not write. Choose'
            " another output file or table name. If an earlier version of this config wrote it, delete the file, or"
            f" run this SQL on it: {statements} A config in a file can be edited without this step."
        )

    def _parse_owner(self, table: SchemaObject) -> ConfigIdentity:
        body = table.sql[len(_add_checksum(table.name, "")) :]
        if table.sql != _add_checksum(table.name, body):
            # Replacing the file of another application's database would cut off that application's connections.
            raise OutputError(
                f'{self._path} has the table "{truncate_text(table.name)}", which Splitwright did not make or which has'
                " been altered since. Choose another output file."
            )
        match = _CONFIG_COMMENT.match(body)
        return ConfigIdentity(*match.groups()) if match else ConfigIdentity()

    @contextmanager
    def _lock(self) -> Iterator[tuple[sqlite3.Connection | None, list[SchemaObject]]]:
        """Hold an exclusive lock, which any transaction denies, and in WAL mode any open connection."""
        if not self._path.is_file() or self._path.stat().st_size < (1 if self._is_gzipped else _MIN_DATABASE_BYTES):
            yield None, []
            return
        try:
            with (
                self._decompress() if self._is_gzipped else nullcontext(self._path.resolve()) as path,
                closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None)) as connection,
            ):
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
                try:
                    connection.executescript("BEGIN EXCLUSIVE; COMMIT")  # This locking mode keeps the lock.
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorname != "SQLITE_READONLY":  # A read-only file is replaced like any other.
                        raise
                rows = connection.execute("SELECT type, name, tbl_name, sql FROM sqlite_master").fetchall()
                # The output would take this encoding from its copy of the objects, and rows are staged as UTF-8.
                if rows and (encoding := connection.execute("PRAGMA encoding").fetchone()[0]) != "UTF-8":
                    raise OutputError(
                        f"{self._path} has the text encoding {encoding}, and only a UTF-8 database can be updated."
                        " Choose another output file."
                    )
                yield connection, [SchemaObject(*row) for row in rows if not row[1].startswith("sqlite_")]
        except sqlite3.Error as error:
            if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise OutputError(f"Cannot copy {self._path}: {error}.") from None
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise OutputError(
                    f"Another program is using {self._path}. Close it there, or choose another output file."
                ) from None
            raise self._create_unreadable_error(error) from None

    @contextmanager
    def _decompress(self) -> Iterator[Path]:
        """Yield the path of a temporary copy of the gzipped database."""
        with tempfile.TemporaryDirectory(prefix="splitwright-") as directory:
            path = Path(directory, "database")
            with gzip.open(self._path) as source, translate_temporary_file_errors(), path.open("wb") as copy:
                try:
                    shutil.copyfileobj(source, copy)
                except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                    raise self._create_unreadable_error(error) from None
            yield path

    def _create_unreadable_error(self, cause: Exception) -> OutputError:
        return OutputError(
            f"Cannot read {self._path} as a SQLite database ({cause}), so it is not replaced."
            " Delete it, or choose another output file."
        )


def _add_checksum(table: str, body: str) -> str:
    """ALTER TABLE rewrites the stored statement, which invalidates the checksum."""
    checksum = zlib.crc32((table + body).encode())
    return f"CREATE TABLE {quote_identifier(table)} ( /* made by Splitwright {checksum:08x} */{body}"


def _fold_case(name: str) -> bytes:
    """SQLite ignores the case of ASCII letters only."""
    return name.encode().lower()
