"""Writes the XLSX container around the sheets' rows, as specified by Office Open XML (ECMA-376)."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from splitwright.core.writers.sheet_cells import MAX_DECIMAL_PLACES, TIME_FORMATS

_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN_NAMESPACE = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONSHIPS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_FIRST_CUSTOM_FORMAT_ID = 164
_CHUNK_BYTES = 1 << 16
ZIP64_THRESHOLD_BYTES = 1 << 30
"""Smaller sheets are written without ZIP64, which some programs cannot read."""


class Sheet(NamedTuple):
    name: str
    widths: Sequence[int]
    rows: Iterable[bytearray]
    needs_zip64: bool
    dimension: str
    """The range of used cells, such as `A1:C20`. Streaming readers take the sheet's size from it."""


def write_workbook(file: IO[bytes], sheets: Sequence[Sheet]) -> None:
    parts = [f"worksheets/sheet{number}.xml" for number, _ in enumerate(sheets, 1)]
    part_types = dict.fromkeys(parts, "worksheet") | {"styles.xml": "styles"}
    metadata_parts = {
        "[Content_Types].xml": _render_content_types(part_types | {"workbook.xml": "sheet.main"}),
        "_rels/.rels": _render_relationships({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": _render_relationships(part_types),
        "xl/workbook.xml": _render_workbook(sheet.name for sheet in sheets),
        "xl/styles.xml": _render_styles(),
    }
    # The fastest level. A part that is opened by name is dated 1980, so the same rows give the same bytes.
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in metadata_parts.items():
            with archive.open(name, "w") as part:
                part.write((_XML_DECLARATION + text).encode())
        for name, sheet in zip(parts, sheets, strict=True):
            with archive.open(f"xl/{name}", "w", force_zip64=sheet.needs_zip64) as part:
                part.write(_render_sheet_start(sheet.widths, sheet.dimension).encode())
                part.writelines(_split_into_chunks(sheet.rows))
                part.write(b"</sheetData></worksheet>")


def _split_into_chunks(texts: Iterable[bytearray]) -> Iterator[bytes]:
    """Yield the bytes in chunks of a fixed size, because zlib's output can depend on the sizes of its inputs."""
    buffer = bytearray()
    for text in texts:
        buffer += text
        while len(buffer) >= _CHUNK_BYTES:
            yield bytes(buffer[:_CHUNK_BYTES])
            del buffer[:_CHUNK_BYTES]
    yield bytes(buffer)


def _render_content_types(part_types: dict[str, str]) -> str:
    prefix = "application/vnd.openxmlformats-"
    overrides = "".join(
        f'<Override PartName="/xl/{part}" ContentType="{prefix}officedocument.spreadsheetml.{part_type}+xml"/>'
        for part, part_type in part_types.items()
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{prefix}package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>'
    )


def _render_relationships(part_types: dict[str, str]) -> str:
    entries = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONSHIPS}/{part_type}" Target="{part}"/>'
        for number, (part, part_type) in enumerate(part_types.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{entries}</Relationships>'


def _render_workbook(names: Iterable[str]) -> str:
    sheets = "".join(
        f'<sheet name="{escape(name)}" sheetId="{number}" r:id="rId{number}"/>' for number, name in enumerate(names, 1)
    )
    views = "<bookViews><workbookView/></bookViews>"
    return f'<workbook {_MAIN_NAMESPACE} xmlns:r="{_RELATIONSHIPS}">{views}<sheets>{sheets}</sheets></workbook>'


def _render_styles() -> str:
    """Return styles.xml with these styles in order: default, bold, each number of decimal places, TIME_FORMATS."""
    decimal_codes = [f"{0:.{count}f}" for count in range(MAX_DECIMAL_PLACES + 1)]
    codes = dict(enumerate([*decimal_codes, *map(escape, TIME_FORMATS.values())], _FIRST_CUSTOM_FORMAT_ID))
    formats = "".join(f'<numFmt numFmtId="{number}" formatCode="{code}"/>' for number, code in codes.items())
    font = '<sz val="11"/><name val="Calibri"/>'
    fills = "".join(f'<fill><patternFill patternType="{pattern}"/></fill>' for pattern in ("none", "gray125"))
    styles = "".join(
        f'<xf numFmtId="{number}" fontId="{bold}" fillId="0" borderId="0" xfId="0"'
        ' applyNumberFormat="1" applyFont="1"/>'
        for number, bold in [(0, 0), (0, 1), *((number, 0) for number in codes)]
    )
    return (
        f'<styleSheet {_MAIN_NAMESPACE}><numFmts count="{len(codes)}">{formats}</numFmts>'
        f'<fonts count="2"><font>{font}</font><font><b/>{font}</font></fonts><fills count="2">{fills}</fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
        f'<cellXfs count="{len(codes) + 2}">{styles}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    )


def _render_sheet_start(widths: Sequence[int], dimension: str) -> str:
    columns = "".join(
        f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
        for number, width in enumerate(widths, 1)
    )
    return (
        f'{_XML_DECLARATION}<worksheet {_MAIN_NAMESPACE}><dimension ref="{dimension}"/>'
        '<sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f"{f'<cols>{columns}</cols>' if widths else ''}<sheetData>"
    )
