"""The output formats, and the writer for each."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import IO, Literal, NamedTuple

from splitwright.core.errors import OutputError
from splitwright.core.writers.base import JsonLinesWriter, JsonListWriter, Writer, WriterOptions

OutputFormat = Literal["jsonl", "json", "csv", "tsv", "xlsx", "sqlite", "parquet"]
WriterFactory = Callable[[IO[bytes], WriterOptions], Writer]


class Format(NamedTuple):
    create_writer: WriterFactory
    is_table: bool = False
    is_compressed: bool = False
    supports_named_outputs: bool = False
    """One file can contain several named outputs, as sheets or tables."""
    finish_share: float = 0
    """The approximate fraction of a run's time that is spent after the input has been read."""


def _make_lazy_factory(module: str, writer: str) -> WriterFactory:
    """Return a factory that imports the writer's module on first use, to keep start-up fast."""
    get_class = cache(lambda: getattr(import_module(f"{__name__}.{module}"), writer))
    return lambda file, options: get_class()(file, options)


def _create_tsv_writer(file: IO[bytes], options: WriterOptions) -> Writer:
    return FORMATS["csv"].create_writer(file, options._replace(csv_delimiter=options.csv_delimiter or "\t"))


FORMATS: dict[OutputFormat, Format] = {
    "jsonl": Format(lambda file, _: JsonLinesWriter(file)),
    "json": Format(lambda file, _: JsonListWriter(file)),
    "csv": Format(_make_lazy_factory("csv", "CsvWriter"), is_table=True),
    "tsv": Format(_create_tsv_writer, is_table=True),
    "xlsx": Format(
        _make_lazy_factory("xlsx", "XlsxWriter"),
        is_table=True,
        is_compressed=True,
        supports_named_outputs=True,
        finish_share=0.5,
    ),
    "sqlite": Format(
        _make_lazy_factory("sqlite", "SqliteWriter"), is_table=True, supports_named_outputs=True, finish_share=0.5
    ),
    "parquet": Format(
        _make_lazy_factory("parquet", "ParquetWriter"), is_table=True, is_compressed=True, finish_share=0.5
    ),
}
"""Keyed by the format's name, which is also its file extension."""

_FORMATS_BY_EXTENSION: dict[str, OutputFormat] = {
    **{f".{name}": name for name in FORMATS},
    ".db": "sqlite",
    ".sqlite3": "sqlite",
}
_UNSUPPORTED_FORMATS = {
    "database": "sqlite2 db3 s3db sl3 duckdb ddb mdb accdb dbf fdb gpkg realm rdb sql",
    "table": "tab psv xls xlsb xlsm xlt xltm xltx ods fods numbers dif slk",
    "analysis": "parq pq avro orc arrow arrows ipc feather lance h5 hdf hdf5 nc npy npz mat"
    " rds rda rdata sav dta sas7bdat xpt arff hyper qvd tfrecord",
    "binary": "bson cbor msgpack mpk ubj smile ion pb protobuf pkl pickle jsonb plist",
    "markup": "xml yaml yml toml ini html htm xhtml rss atom rdf ttl kml kmz gpx shp ics vcf",
    "one JSON document": "json5 jsonc jsonld geojson topojson har ipynb",
    "document": "pdf doc docx odt rtf md tex ppt pptx odp epub png jpg jpeg gif svg",
    "archive": "zip 7z rar tar tgz tbz2 txz gzip bz bz2 xz lz lz4 lzma lzo zst zstd br sz snappy z zlib deflate",
    "encrypted": "gpg pgp age",
}
_UNSUPPORTED_EXTENSIONS = {
    f".{extension}" for extensions in _UNSUPPORTED_FORMATS.values() for extension in extensions.split()
}
"""These are refused, since JSON Lines under such a name would mislead. Others, as in `orders.2026-01`, are allowed."""


def strip_gzip_suffix(file: Path) -> Path:
    return file.with_suffix("") if file.suffix.lower() == ".gz" else file


def infer_format(file: Path | None) -> OutputFormat:
    """Return the format for the file's extension, ignoring `.gz`. The default is JSON Lines."""
    extension = strip_gzip_suffix(file).suffix.lower() if file else ""
    if extension in _UNSUPPORTED_EXTENSIONS:
        raise OutputError(
            f"Cannot write {file}: {extension} is not a supported format."
            f" Use one of the extensions .{', .'.join(FORMATS)}, or pass --format."
        )
    return _FORMATS_BY_EXTENSION.get(extension, "jsonl")
