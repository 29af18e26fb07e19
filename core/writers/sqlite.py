"""Writes a SQLite database with one table per output."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import IO

from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.errors import OutputError
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import AS_FLOAT, AS_INTEGER, AS_TEXT
from splitwright.core.naming import truncate_text
from splitwright.core.steps.tables.spec import PARENT, ROW
from splitwright.core.temporary_files import make_temporary_file_error
from splitwright.core.writers.base import WriterOptions
from splitwright.core.writers.column_types import ColumnType, DataType
from splitwright.core.writers.names import TABLE_NAME_RULE, sanitize_names, select_renamed
from splitwright.core.writers.spooled_table import SpooledTable
from splitwright.core.writers.spooling import SpoolingWriter
from splitwright.core.writers.sqlite_staging import StagingTable, attach_staging_table, encode_batches
from splitwright.core.writers.sqlite_target import (
    TargetDatabase,
    build_create_table,
    list_journal_files,
    quote_identifier,
)

_SQL_TYPES = {
    DataType.INTEGER: ("INTEGER", AS_INTEGER),
    DataType.DOUBLE: ("REAL", AS_FLOAT),
    DataType.DECIMAL: ("TEXT", AS_TEXT),
    DataType.BOOLEAN: ("BOOLEAN", AS_INTEGER),
    DataType.TEXT: ("TEXT", AS_TEXT),
}
"""The declared type, and the storage class of the values."""
_LARGE_PAGE_BYTES = 1 << 15
"""Inserts take a fifth less time than with the default of 4 KB."""
_MIN_TABLE_BYTES_FOR_LARGE_PAGES = 2 << 20
"""On average, as JSON Lines. Every table and index takes at least one page, so small tables keep the default."""
_MAX_RENAMES_IN_WARNING = 5


class SqliteWriter(SpoolingWriter):
    format_name = "SQLite"
    max_columns = 2_000

    def __init__(self, file: IO[bytes], options: WriterOptions) -> None:
        self._target: TargetDatabase | None = None
        self._journal_files: list[Path] = []
        if options.target:
            self._journal_files = list_journal_files(options.target)
            self._target = TargetDatabase(options.target, options.config_identity)
            known_tables = [options.table] if options.named is None else options.named
            self._target.check_replaceable(sanitize_names(known_tables, TABLE_NAME_RULE).values())
        super().__init__(file, options)
        self._has_keys = options.output_name is None and any(
            ROW in columns for columns in (options.named or {}).values()
        )

    def list_obsolete_files(self) -> list[Path]:
        return self._journal_files

    def _infer_types(self, table: SpooledTable, declared_types: Mapping[str, str]) -> Mapping[str, ColumnType]:
        return self._options.dataset_types or table.infer_types(declared_types)

    def _build_file(self, tables: Mapping[str, SpooledTable]) -> list[str]:
        names = sanitize_names(tables, TABLE_NAME_RULE)
        self.renamed = select_renamed(names)
        warnings = []
        try:
            with self._open_build_path() as path, closing(sqlite3.connect(path, isolation_level=None)) as database:
                if self._total_size >= _MIN_TABLE_BYTES_FOR_LARGE_PAGES * len(tables):
                    # If objects are kept from the target, their copy restores its page size.
                    database.execute(f"PRAGMA page_size = {_LARGE_PAGE_BYTES}")
                # A file that fails is discarded, so it needs no journal.
                database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
                dependents = self._target.copy_kept_objects(database, names.values()) if self._target else []
                max_column_count = max(1, *(len(table.columns) for table in tables.values()))
                with attach_staging_table(database, max_column_count) as staging:
                    for name, table in tables.items():
                        columns = _sanitize_column_names(table.columns)
                        warnings += _format_rename_warnings(names[name], columns)
                        parent = self._find_parent_table(name)
                        self._create_table(database, names[name], table, columns, names[parent] if parent else None)
                        self._insert_rows(staging, names[name], table)
                if self._target:
                    self._target.restore_objects(database, dependents)
        except (sqlite3.OperationalError, sqlite3.DataError) as error:
            is_disk_error = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))
            if is_disk_error and not self._is_built_in_place:
                raise make_temporary_file_error(error) from None
            raise OutputError(f"Cannot write {self._options.target or 'the database'}: {error}.") from None
        return warnings

    def check_target(self) -> None:
        if self._target:
            self._target.check_unchanged()

    def _create_table(
        self, database: sqlite3.Connection, name: str, table: SpooledTable, columns: dict[str, str], parent: str | None
    ) -> None:
        types = {columns[column]: _SQL_TYPES[data_type][0] for column, (data_type, _) in table.types.items()}
        definitions = [f"{quote_identifier(column)} {sql_type}" for column, sql_type in types.items()]
        if self._has_keys:
            definitions.append(f"PRIMARY KEY ({ROW})")
            if parent:
                definitions.append(f"FOREIGN KEY ({PARENT}) REFERENCES {quote_identifier(parent)} ({ROW})")
        database.execute(build_create_table(name, definitions or [f"{VALUE_KEY} TEXT"], self._options.config_identity))

    def _insert_rows(self, staging: StagingTable, name: str, table: SpooledTable) -> None:
        storage_classes = IntArray(_SQL_TYPES[data_type][1] for data_type, _ in table.types.values())
        for pages in self._iter_batches(table, lambda rows: encode_batches(rows, table.columns, storage_classes)):
            staging.insert_batch(name, len(table.columns), pages)

    def _find_parent_table(self, table: str) -> str | None:
        """Return the table for `_parent`'s foreign key, or None if there is no parent table or more than one."""
        if not self._has_keys:
            return None
        if parents := self.parents.get(table):
            return None if parents[1:] else parents[0]
        link = self._options.links.get(table)
        return link.parent if link else None


def _sanitize_column_names(names: Iterable[str]) -> dict[str, str]:
    """Map each name to one that SQLite accepts: `["id", "ID"]` become `id` and `ID_2`, and NUL becomes `_`.

    SQLite ignores the case of ASCII letters. Of names that collide, the first is unchanged.
    """
    sanitized = dict.fromkeys(names, "")
    owners = {name.encode().lower(): name for name in reversed(sanitized) if "\0" not in name}
    for name in sanitized:
        base_name = name.replace("\0", "_")
        suffixed = (f"{base_name}_{number}" for number in range(2, len(sanitized) + 2))
        candidates = chain([base_name], suffixed)
        sanitized[name] = next(new for new in candidates if owners.setdefault(new.encode().lower(), name) == name)
    return sanitized


def _format_rename_warnings(table: str, columns: Mapping[str, str]) -> list[str]:
    renamed = [f"{truncate_text(old)!r} is {truncate_text(new)!r}" for old, new in columns.items() if old != new]
    listing = ", ".join(renamed[:_MAX_RENAMES_IN_WARNING]) + (
        ", and so on" if renamed[_MAX_RENAMES_IN_WARNING:] else ""
    )
    return [f'SQLite cannot tell some column names apart, so in the table "{table}", {listing}.'] if renamed else []
