"""The public names of the uncompiled kernels. The compiled module has the same names."""

from splitwright.core.kernel.arrays import IntArray, concatenate_arrays, fill_array, make_range, mark_batch_starts
from splitwright.core.kernel.binary import add_utf8_strings, decode_base64, read_gzip_sizes
from splitwright.core.kernel.buffers import TapeOverflowError
from splitwright.core.kernel.build import (
    build_objects,
    deduplicate_keys,
    extract_members,
    flatten,
    implode,
    keep_members,
    replace_fields,
)
from splitwright.core.kernel.coercion import convert_to_integers, join_elements
from splitwright.core.kernel.convert import overlay_columns, pack_texts, transpose_rows
from splitwright.core.kernel.csv import RenderedCsv, render_csv, select_csv_columns
from splitwright.core.kernel.elements import ElementBuilder
from splitwright.core.kernel.equality import mark_equal_runs
from splitwright.core.kernel.expat import ElementDepthError, ExpatParser, ExternalEntityError
from splitwright.core.kernel.groups import GroupSummaries, sort_by_group, summarize_groups
from splitwright.core.kernel.hashing import TextIndex, encode_keys, match_equal_texts
from splitwright.core.kernel.keys import KeyTable
from splitwright.core.kernel.line_patterns import LinePatterns
from splitwright.core.kernel.lines import count_text, estimate_values, find_line_start
from splitwright.core.kernel.members import join_members, render_members
from splitwright.core.kernel.numbers import classify_numbers, compare_numbers, match_int64
from splitwright.core.kernel.packed_rows import RowMerger, pack_rows, unpack_rows
from splitwright.core.kernel.parse import (
    ParsedChildren,
    ParsedDocuments,
    ParsedLines,
    parse_children,
    parse_documents,
    parse_lines,
    parse_strings,
    parse_texts,
)
from splitwright.core.kernel.render import (
    RenderedRows,
    factorize,
    hash_stream,
    hash_values,
    measure_values,
    render_json,
    render_values,
)
from splitwright.core.kernel.scalars import (
    add_integers,
    add_strings,
    concatenate_strings,
    convert_keys_to_strings,
    convert_strings_to_keys,
    convert_to_numbers,
    get_strings,
)
from splitwright.core.kernel.select import (
    combine_flags,
    count_children,
    explode,
    find_external_rows,
    get_elements,
    get_field,
    get_flags,
    get_keys,
    mark_shared_runs,
    match_flags,
    summarize_keys,
)
from splitwright.core.kernel.sheet import choose_number_styles, render_sheet_rows
from splitwright.core.kernel.sorting import sort_indices
from splitwright.core.kernel.sqlite_records import LeafCells, encode_leaf_cells
from splitwright.core.kernel.statistics import group_members, summarize_values
from splitwright.core.kernel.tape import Tape
from splitwright.core.kernel.texts import TextArray, pack_integers, render_lines, unpack_integers
from splitwright.core.kernel.times import classify_times, convert_to_epochs, convert_to_serial_dates, convert_to_times
from splitwright.core.kernel.transfer import copy_nodes

__all__ = [
    "ElementBuilder",
    "ElementDepthError",
    "ExpatParser",
    "ExternalEntityError",
    "GroupSummaries",
    "IntArray",
    "KeyTable",
    "LeafCells",
    "LinePatterns",
    "ParsedChildren",
    "ParsedDocuments",
    "ParsedLines",
    "RenderedCsv",
    "RenderedRows",
    "RowMerger",
    "Tape",
    "TapeOverflowError",
    "TextArray",
    "TextIndex",
    "add_integers",
    "add_strings",
    "add_utf8_strings",
    "build_objects",
    "choose_number_styles",
    "classify_numbers",
    "classify_times",
    "combine_flags",
    "compare_numbers",
    "concatenate_arrays",
    "concatenate_strings",
    "convert_keys_to_strings",
    "convert_strings_to_keys",
    "convert_to_epochs",
    "convert_to_integers",
    "convert_to_numbers",
    "convert_to_serial_dates",
    "convert_to_times",
    "copy_nodes",
    "count_children",
    "count_text",
    "decode_base64",
    "deduplicate_keys",
    "encode_keys",
    "encode_leaf_cells",
    "estimate_values",
    "explode",
    "extract_members",
    "factorize",
    "fill_array",
    "find_external_rows",
    "find_line_start",
    "flatten",
    "get_elements",
    "get_field",
    "get_flags",
    "get_keys",
    "get_strings",
    "group_members",
    "hash_stream",
    "hash_values",
    "implode",
    "join_elements",
    "join_members",
    "keep_members",
    "make_range",
    "mark_batch_starts",
    "mark_equal_runs",
    "mark_shared_runs",
    "match_equal_texts",
    "match_flags",
    "match_int64",
    "measure_values",
    "overlay_columns",
    "pack_integers",
    "pack_rows",
    "pack_texts",
    "parse_children",
    "parse_documents",
    "parse_lines",
    "parse_strings",
    "parse_texts",
    "read_gzip_sizes",
    "render_csv",
    "render_json",
    "render_lines",
    "render_members",
    "render_sheet_rows",
    "render_values",
    "replace_fields",
    "select_csv_columns",
    "sort_by_group",
    "sort_indices",
    "summarize_groups",
    "summarize_keys",
    "summarize_values",
    "transpose_rows",
    "unpack_integers",
    "unpack_rows",
]
