"""A differential fuzzer for the kernels: `python -m support.kernel.fuzzer SECONDS SEED`. See .ci/fuzz.

A case parses random text into a tape, then applies random kernels to the values that earlier kernels returned. Each
result is rendered, read back with `json`, and compared with the result of the same operation on Python values.
"""

import base64
import binascii
import csv
import json
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import accumulate, pairwise
from random import Random
from xml.etree import ElementTree
from xml.sax.saxutils import unescape

from splitwright.core.kernel import constants
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_OBJECT, MISSING_NODE, NO_KEY, NULL_NODE
from support.kernel import oracle
from support.kernel.generators import corrupt_text, generate_number, generate_value
from support.kernel.oracle import INVALID, MISSING, External, Number, Object, get_children, get_kind, get_members
from support.kernel.sqlite_oracle import decode_leaf_cells
from support.kernel.xml_oracle import convert_element, generate_xml_content
from support.model.times import UNIX_EPOCH, convert_time

OPERATION_COUNT = 25
MAX_VALUE_BYTES = 1500
KEY_NAMES = ["a", "b", "a.b", "", "k" * 17 + "0", 'é"\n', "\ud83d"]


def contains_external(value):
    return isinstance(value, External) or any(map(contains_external, get_children(value)))


def classify_number(value):
    if not isinstance(value, Number):
        return 0
    is_int64 = re.fullmatch(r"-?\d{1,19}", value.literal) and -(2**63) <= int(value.literal) < 2**63
    is_long = "e" in value.literal.lower() or sum(map(str.isdigit, value.literal)) > 15
    return constants.KIND_NUMBER | constants.IS_NOT_INT64 * (not is_int64) | constants.IS_LONG_NUMBER * is_long


def decode_base64(value):
    if type(value) is not str:
        return None
    letters = value.encode(errors="replace").translate(bytes.maketrans(b"-_", b"+/"), b"\r\n").rstrip(b"=")
    try:
        return binascii.a2b_base64(letters + b"=" * (-len(letters) % 4), strict_mode=True)
    except binascii.Error:
        return None


def read_gzip_size(data):
    if not data or len(data) < 4 or not data.startswith(b"\x1f\x8b"):
        return 0
    return -1 if b"\x1f\x8b\x08" in data[1:] else int.from_bytes(data[-4:], "little")


def build_members(name, value):
    """Return the members that `build_objects` adds for `value` under `name`, where None stands for NO_KEY."""
    return get_members(value) if name is None else [] if value is MISSING else [(name, value)]


def flatten_members(value, prefix, is_recursive):
    for name, child in get_members(value):
        joined_name = name if prefix is None else f"{prefix}.{name}"
        if is_recursive and get_members(child):
            yield from flatten_members(child, joined_name, True)
        else:
            yield joined_name, child


class FuzzCase:
    """Each `check_` method is one operation. `pool` has the pairs of a node and its expected value."""

    def __init__(self, kernel, seed):
        self.kernel, self.random = kernel, Random(seed)
        self.tape = kernel.Tape(memoryview(bytearray(4096)), 512) if seed % 2 else kernel.Tape()
        self.pool = [(MISSING_NODE, MISSING), (NULL_NODE, None)]

    def run(self):
        operations = [getattr(self, name) for name in dir(self) if name.startswith("check_")]
        for operation in [self.check_parse_lines, *self.random.choices(operations, k=OPERATION_COUNT)]:
            operation()

    def render_nodes(self, nodes):
        """Return each row's text, with the external values inserted."""
        data, ends, externals = self.kernel.render_json(self.tape, nodes, 0, b"", b"\n", 1 << 30)
        assert ends.tolist() == [match.end() for match in re.finditer(b"\n", data)]
        fields = externals.tolist()
        for offset, node in reversed([*zip(fields[::2], fields[1::2], strict=True)]):
            data[offset:offset] = json.dumps(self.tape.get_external(node)).encode()
        return bytes(data).split(b"\n")[:-1]

    def verify_nodes(self, nodes, expected):
        """Compare a kernel's result with `expected`, and add it to the pool."""
        texts = self.render_nodes(nodes)
        assert [oracle.load_json(text) if text else MISSING for text in texts] == expected, (texts, expected)
        sizes = [*map(len, self.kernel.render_values(self.tape, nodes))]
        assert self.kernel.measure_values(self.tape, nodes).tolist() == sizes
        rows = zip(nodes, expected, texts, strict=True)
        self.pool += [(node, value) for node, value, text in rows if len(text) < MAX_VALUE_BYTES]

    def verify_parsed(self, nodes, texts):
        assert self.render_nodes(nodes) == [*map(oracle.remove_whitespace, texts)]
        self.verify_nodes(nodes, [*map(oracle.load_json, texts)])

    def choose_column(self, row_count=None, allows_external=True):
        """Return random nodes of the pool and their values. Consecutive rows often repeat a node."""
        candidates = [entry for entry in self.pool if allows_external or not contains_external(entry[1])]
        entries = []
        for _ in range(self.random.randrange(8) if row_count is None else row_count):
            entries.append(self.random.choice(entries[-1:] if entries and self.random.random() < 0.2 else candidates))
        return self.kernel.IntArray([node for node, _ in entries]), [value for _, value in entries]

    def choose_names(self, count, allows_no_key=False):
        """Return key ids and their distinct names."""
        names = self.random.sample([*KEY_NAMES, None] if allows_no_key else KEY_NAMES, count)
        return self.kernel.IntArray([NO_KEY if name is None else self.tape.keys.get_id(name) for name in names]), names

    def generate_values(self, allows_line_feed=True):
        spaces = self.random.choice([[b""], [b""] * 9 + [b" ", b"\t\r", b"\n" if allows_line_feed else b"  "]])
        values = [generate_value(self.random, 3, spaces) for _ in range(self.random.randrange(1, 4))]
        # The parser has predictions for a repeated value, which a later corruption then contradicts.
        return values + self.random.choices(values, k=self.random.randrange(3))

    def choose_max_depth(self):
        return self.random.choice([0, 1, 2, 64, 64, 64, 64, 64])

    def check_parse_lines(self):
        data = b"\n".join(corrupt_text(self.random, text) for text in self.generate_values(allows_line_feed=False))
        max_depth = self.choose_max_depth()
        valid_lines, invalid_lines, end = {}, [], -1
        for index, line in enumerate(data.split(b"\n")):
            end += len(line) + 1
            text = line.removeprefix(oracle.BYTE_ORDER_MARK)
            if oracle.load_json(text, max_depth) is not INVALID:
                valid_lines[index] = text
            elif text.strip(oracle.WHITESPACE):
                invalid_lines.append((index, end - len(text), end))
        result = self.kernel.parse_lines(self.tape, data, max_depth)
        assert (result.line_indices.tolist(), result.invalid_lines) == ([*valid_lines], invalid_lines), data
        self.verify_parsed(result.nodes, [*valid_lines.values()])
        last_line = data.rpartition(b"\n")[2]
        character_count = sum(not 0x80 <= byte < 0xC0 for byte in last_line)
        assert self.kernel.count_text(data) == (data.count(b"\n"), character_count)
        assert self.kernel.estimate_values(data, len(data)) == (data.count(b",") + data.count(b"\n"), len(data))
        assert self.kernel.find_line_start(data, len(data)) == len(data) - len(last_line)

    def check_parse_documents(self):
        data = corrupt_text(self.random, self.random.choice([b"", b" ", b"\n"]).join(self.generate_values()))
        max_depth = self.choose_max_depth()
        texts, ends, start = [], [], oracle.skip_whitespace(data, 0)
        while end := oracle.find_value_end(data, start, max_depth):
            texts.append(data[start:end])
            ends.append(end)
            start = oracle.skip_whitespace(data, end)
        result = self.kernel.parse_documents(self.tape, data, max_depth)
        assert (result.ends.tolist(), bool(result.error)) == (ends, start < len(data)), data
        assert not result.error or start <= result.error_offset <= len(data)
        self.verify_parsed(result.nodes, texts)

    def check_parse_children(self):
        kind, opener, closer, key = self.random.choice(
            [(KIND_ARRAY, b"[", b"]", b""), (KIND_OBJECT, b"{", b"}", b'"a":')]
        )
        children = [key + text for text in self.generate_values()]
        valid_data = b",".join(children) + closer
        data = corrupt_text(self.random, valid_data)
        result = self.kernel.parse_children(self.tape, data, kind, 64)
        complete_text = opener + data[: result.end] + closer
        self.verify_parsed(self.kernel.IntArray([result.node]), [complete_text])
        assert result.child_count == len(get_children(oracle.load_json(complete_text)))
        is_empty = data.lstrip(oracle.WHITESPACE).startswith(closer)
        end = None if is_empty else oracle.find_value_end(opener + data, 0, 65)
        assert (None if result.error else result.end + 2) == end, data
        if valid_data.startswith(data) and data != valid_data:
            assert result.error == constants.ERROR_TRUNCATED, data
            assert result.child_count == sum(
                len(b",".join(children[: index + 1])) < len(data) for index in range(len(children))
            )

    def check_parse_strings(self):
        nodes, values = self.choose_column()
        texts = [value.encode(errors="surrogatepass") if type(value) is str else b"" for value in values]
        parsed = [oracle.load_json(text.removeprefix(oracle.BYTE_ORDER_MARK), 64) for text in texts]
        expected = [MISSING if value is INVALID else value for value in parsed]
        self.verify_nodes(self.kernel.parse_strings(self.tape, nodes, 64), expected)

    def check_parse_texts(self):
        texts = [self.random.choice([text, corrupt_text(self.random, text)]) for text in self.generate_values()]
        parsed = [oracle.load_json(text.removeprefix(oracle.BYTE_ORDER_MARK), 64) for text in texts]
        expected = [MISSING if value is INVALID else value for value in parsed]
        self.verify_nodes(self.kernel.parse_texts(self.tape, texts, 64), expected)

    def check_parse_several_in_strings(self):
        data = corrupt_text(self.random, self.random.choice([b"", b" ", b"\n"]).join(self.generate_values()))
        data = data.decode(errors="ignore").lstrip("\ufeff").encode()
        values, start = [], oracle.skip_whitespace(data, 0)
        while end := oracle.find_value_end(data, start, 64):
            values.append(oracle.load_json(data[start:end]))
            start = oracle.skip_whitespace(data, end)
        nodes = self.kernel.parse_strings(self.tape, self.kernel.add_strings(self.tape, [data.decode()] * 2), 64, True)
        expected = [values if start == len(data) else MISSING] * 2
        self.verify_nodes(nodes, expected)
        self.verify_nodes(self.kernel.parse_texts(self.tape, [data] * 2, 64, True), expected)

    def check_equal_runs(self):
        nodes, _ = self.choose_column(allows_external=False)
        texts = self.render_nodes(nodes)
        expected = [int(row == 0 or text != texts[row - 1]) for row, text in enumerate(texts)]
        assert self.kernel.mark_equal_runs(self.tape, nodes, self.kernel.IntArray()).tolist() == expected

    def check_member_texts(self):
        nodes, _ = self.choose_column(allows_external=False)
        for members, text in zip(self.kernel.render_members(self.tape, nodes), self.render_nodes(nodes), strict=True):
            expected = json.loads(text, parse_int=str, parse_float=str) if text.startswith(b"{") else {}
            assert json.loads(self.kernel.join_members(members), parse_int=str, parse_float=str) == expected

    def check_external_values(self):
        value = External(f"external {len(self.tape.external_values)}")
        value.kind = self.random.choice([KIND_ARRAY, KIND_OBJECT])
        self.verify_nodes(self.kernel.IntArray([self.tape.add_external(value.kind, value)]), [value])
        nodes, values = self.choose_column()
        expected = [row for row, value in enumerate(values) if contains_external(value)]
        assert self.kernel.find_external_rows(self.tape, nodes).tolist() == expected

    def check_node_properties(self):
        nodes, values = self.choose_column()
        kinds = self.random.randint(0, constants.KIND_ANY)
        expected = [get_kind(value) & kinds != 0 for value in values]
        assert self.kernel.match_flags(self.tape, nodes, kinds).tolist() == expected
        combined_flags = self.kernel.combine_flags(self.tape, nodes)
        assert combined_flags & constants.KIND_ANY == sum({*map(get_kind, values)})
        if any(len(dict(members)) < len(members) for members in map(get_members, values)):
            assert combined_flags & constants.MAY_REPEAT_KEYS
        assert self.kernel.count_children(self.tape, nodes).tolist() == [len(get_children(value)) for value in values]
        for row, is_run_start in enumerate(self.kernel.mark_shared_runs(self.tape, nodes)):
            assert is_run_start or (row and values[row] == values[row - 1])

    def check_get_field(self):
        (nodes, values), (keys, [name]) = self.choose_column(), self.choose_names(1)
        matches = [[child for key, child in get_members(value) if key == name] for value in values]
        fields, repeated_rows, flags = self.kernel.get_field(self.tape, nodes, keys[0])
        assert flags == self.kernel.combine_flags(self.tape, fields)
        self.verify_nodes(fields, [children[-1] if children else MISSING for children in matches])
        assert repeated_rows.tolist() == [row for row, children in enumerate(matches) if len(children) > 1]

    def check_get_elements(self):
        nodes, values = self.choose_column()
        indices = [self.random.choice([0, 1, 2, -1, -2, -7, 2**32, -(2**63)]) for _ in values]
        expected = [
            value[index] if isinstance(value, list) and -len(value) <= index < len(value) else MISSING
            for value, index in zip(values, indices, strict=True)
        ]
        self.verify_nodes(self.kernel.get_elements(self.tape, nodes, self.kernel.IntArray(indices)), expected)

    def check_explode_and_implode(self):
        nodes, values = self.choose_column()
        kinds = self.random.choice([KIND_ARRAY, KIND_OBJECT, KIND_ARRAY | KIND_OBJECT])
        keep = [self.random.randrange(2) for _ in values]
        groups = [
            (get_children(value) if get_kind(value) & kinds else []) or [value] * is_kept
            for value, is_kept in zip(values, keep, strict=True)
        ]
        children, rows = self.kernel.explode(self.tape, nodes, kinds, self.kernel.IntArray(keep))
        self.verify_nodes(children, [child for group in groups for child in group])
        arrays = self.kernel.implode(self.tape, children, rows, len(values), None)
        self.verify_nodes(arrays, [[child for child in group if child is not MISSING] for group in groups])

    def check_key_conversions(self):
        nodes, values = self.choose_column()
        children, rows = self.kernel.explode(self.tape, nodes, KIND_OBJECT)
        names = [name for value in values for name, _ in get_members(value)]
        strings = self.kernel.convert_keys_to_strings(self.tape, self.kernel.get_keys(self.tape, children))
        self.verify_nodes(strings, names)
        keys = self.kernel.convert_strings_to_keys(self.tape, strings)
        assert keys.tolist() == [*map(self.tape.keys.get_id, names)]
        objects = self.kernel.implode(self.tape, children, rows, len(values), keys)
        self.verify_nodes(objects, [Object(get_members(value)) for value in values])
        distinct_keys = self.kernel.summarize_keys(self.tape, nodes)[0]
        assert [*dict.fromkeys(map(self.tape.keys.get_name, distinct_keys))] == [*dict.fromkeys(names)]

    def check_group_members(self):
        nodes, values = self.choose_column()
        groups = {}
        for value in values:
            for name, child in dict(get_members(value)).items():
                groups.setdefault(name, []).append(child)
        keys, offsets, members = self.kernel.group_members(self.tape, nodes)
        assert [*map(self.tape.keys.get_name, keys)] == [*groups]
        assert offsets.tolist() == [0, *accumulate(map(len, groups.values()))]
        self.verify_nodes(members, [child for group in groups.values() for child in group])

    def check_summarize_values(self):
        nodes, values = self.choose_column()
        counts, non_empty_count, _, bracketed_count = self.kernel.summarize_values(self.tape, nodes)
        kinds = [*map(get_kind, values)]
        assert counts[:2] == (kinds.count(KIND_ARRAY), kinds.count(KIND_OBJECT))
        assert sum(counts) == len(values) - values.count(MISSING)
        assert non_empty_count == sum(get_kind(value) == KIND_ARRAY and value != [] for value in values)
        assert bracketed_count == sum(type(value) is str and bool(re.match(r"[\0- ]*[\[{]", value)) for value in values)

    def check_build_objects(self):
        row_count = self.random.randrange(5)
        keys, names = self.choose_names(self.random.randrange(4), allows_no_key=True)
        columns = [self.choose_column(row_count) for _ in names]
        fields = [*zip(names, columns, strict=True)]
        expected = [
            Object([member for name, (_, values) in fields for member in build_members(name, values[row])])
            for row in range(row_count)
        ]
        objects = self.kernel.build_objects(self.tape, keys, [nodes for nodes, _ in columns], row_count)
        self.verify_nodes(objects, expected)

    def check_replace_fields(self):
        nodes, values = self.choose_column()
        (old_keys, old_names), (new_keys, new_names) = self.choose_names(2), self.choose_names(2, allows_no_key=True)
        columns = [self.choose_column(len(values)) for _ in old_names]

        def replace_members(row):
            for name, child in values[row].members:
                if name in old_names:
                    index = old_names.index(name)
                    yield from build_members(new_names[index], columns[index][1][row])
                else:
                    yield name, child

        expected = [
            Object([*replace_members(row)]) if isinstance(value, Object) else value for row, value in enumerate(values)
        ]
        objects = self.kernel.replace_fields(self.tape, nodes, old_keys, new_keys, [column[0] for column in columns])
        self.verify_nodes(objects, expected)

    def check_keep_members(self):
        nodes, values = self.choose_column()
        names = self.random.sample([*{name: None for value in values for name, _ in get_members(value)}, "absent"], 1)
        keys = self.kernel.IntArray(filter(None, map(self.tape.keys.find_id, names)))
        kept = [Object([pair for pair in get_members(value) if pair[0] in names]) for value in values]
        expected = [kept[row] if isinstance(value, Object) else value for row, value in enumerate(values)]
        self.verify_nodes(self.kernel.keep_members(self.tape, nodes, keys), expected)

    def check_match_int64(self):
        limits = [str(self.random.choice([-1, 1]) * 2**63 + self.random.randint(-2, 2)).encode() for _ in range(4)]
        texts = [*limits, *(generate_number(self.random) for _ in range(8)), b'"1"', b"null"]
        nodes = self.kernel.parse_documents(self.tape, b" ".join(texts), 0).nodes
        expected = [bool(re.fullmatch(rb"-?\d{1,30}", text)) and -(2**63) <= int(text) < 2**63 for text in texts]
        assert self.kernel.match_int64(self.tape, nodes).tolist() == expected, texts

    def check_mark_batch_starts(self):
        rows = [(self.random.random() < 0.2, self.random.randrange(1, 9)) for _ in range(self.random.randrange(1, 30))]
        forced, sizes = map(self.kernel.IntArray, zip(*rows, strict=True))
        expected, batch = [], []
        for is_forced, size in rows:
            expected.append(is_forced or not batch or len(batch) == 3 or sum(batch) + size > 12)
            batch = [size] if expected[-1] else [*batch, size]
        limits = self.kernel.fill_array(12, len(rows))
        assert self.kernel.mark_batch_starts(forced, 3, sizes, limits).tolist() == expected

    def check_extract_members(self):
        nodes, values = self.choose_column()
        kinds = self.random.randint(0, constants.KIND_ANY)
        kinds_by_key = self.kernel.fill_array(kinds, len(self.tape.keys))
        objects, members, rows = self.kernel.extract_members(self.tape, nodes, kinds_by_key)
        remaining = [Object([pair for pair in get_members(value) if not get_kind(pair[1]) & kinds]) for value in values]
        self.verify_nodes(
            objects, [remaining[row] if isinstance(value, Object) else value for row, value in enumerate(values)]
        )
        removed = [
            (row, child)
            for row, value in enumerate(values)
            for _, child in get_members(value)
            if get_kind(child) & kinds
        ]
        self.verify_nodes(members, [child for _, child in removed])
        assert rows.tolist() == [row for row, _ in removed]

    def check_deduplicate_keys(self):
        nodes, values = self.choose_column()
        keep_last_position = self.random.random() < 0.5

        def deduplicate_members(members):
            names = [name for name, _ in members]
            ordered_names = [*dict.fromkeys(names[::-1])][::-1] if keep_last_position else dict.fromkeys(names)
            return Object([(name, dict(members)[name]) for name in ordered_names])

        objects, overwritten, rows = self.kernel.deduplicate_keys(self.tape, nodes, keep_last_position)
        expected = [deduplicate_members(value.members) if isinstance(value, Object) else value for value in values]
        self.verify_nodes(objects, expected)
        removed = [
            (row, child)
            for row, members in enumerate(map(get_members, values))
            for index, (name, child) in enumerate(members)
            if name in dict(members[index + 1 :])
        ]
        self.verify_nodes(overwritten, [child for _, child in removed])
        assert Counter(rows) == Counter(row for row, _ in removed)

    def check_flatten(self):
        (nodes, values), (keys, [prefix]) = self.choose_column(), self.choose_names(1, allows_no_key=True)
        is_recursive = self.random.random() < 0.7

        def is_irregular(value):
            members = get_members(value)
            return (
                (isinstance(value, External) and value.kind == KIND_OBJECT)
                or len(dict(members)) < len(members)
                or any(is_irregular(child) for _, child in members)
            )

        objects, rows = self.kernel.flatten(self.tape, nodes, keys[0], self.tape.keys.get_id("."), is_recursive)
        self.verify_nodes(objects, [Object([*flatten_members(value, prefix, is_recursive)]) for value in values])
        assert rows.tolist() == [
            row
            for row, value in enumerate(values)
            if is_recursive and any(is_irregular(child) for _, child in get_members(value))
        ]

    def check_copy_nodes(self):
        (nodes, values), source = self.choose_column(12), self.tape
        texts = self.render_nodes(nodes)
        self.tape, self.pool = self.kernel.Tape(), self.pool[:2]
        self.check_parse_documents()
        copies = self.kernel.copy_nodes(source, nodes, self.tape)
        assert self.render_nodes(copies) == texts
        self.verify_nodes(copies, values)

    def check_strings(self):
        nodes, values = self.choose_column()
        assert self.kernel.get_strings(self.tape, nodes) == [value if type(value) is str else None for value in values]
        strings = [value for value in values if type(value) is str]
        self.verify_nodes(self.kernel.add_strings(self.tape, strings), strings)

    def check_decode_base64(self):
        encoders = [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes]
        texts = [self.random.choice(encoders)(self.random.randbytes(self.random.randrange(70))) for _ in range(4)]
        texts = [self.random.choice([text, text.rstrip(b"="), corrupt_text(self.random, text)]) for text in texts]
        strings = [text.decode("latin-1") for text in texts]
        nodes, values = self.choose_column()
        nodes = self.kernel.concatenate_arrays([nodes, self.kernel.add_strings(self.tape, strings)])
        assert self.kernel.decode_base64(self.tape, nodes) == [*map(decode_base64, [*values, *strings])]

    def check_read_gzip_sizes(self):
        pieces = [b"\x1f\x8b", b"\x08", b"\x1f\x8b\x08", b"\xff", self.random.randbytes(self.random.randrange(70))]
        contents = [b"".join(self.random.choices(pieces, k=self.random.randrange(5))) for _ in range(6)]
        strings = [base64.b64encode(data).decode() for data in contents]
        nodes, values = self.choose_column()
        nodes = self.kernel.concatenate_arrays([nodes, self.kernel.add_strings(self.tape, strings)])
        expected = [*map(read_gzip_size, map(decode_base64, [*values, *strings]))]
        assert self.kernel.read_gzip_sizes(self.tape, nodes).tolist() == expected

    def check_add_utf8_strings(self):
        texts = [value.encode(errors="surrogatepass") for value in self.choose_column()[1] if type(value) is str]
        texts += [corrupt_text(self.random, text * self.random.randrange(1, 30)) for text in texts]
        expected = [text.decode() if text.decode(errors="ignore").encode() == text else MISSING for text in texts]
        self.verify_nodes(self.kernel.add_utf8_strings(self.tape, texts), expected)

    def check_concatenate_strings(self):
        row_count = self.random.randrange(4)
        columns = [self.choose_column(row_count, allows_external=False) for _ in range(self.random.randrange(4))]
        expected = [""] * row_count
        for nodes, values in columns:
            for row, text in enumerate(self.render_nodes(nodes)):
                expected[row] += values[row] if type(values[row]) is str else text.decode()
        strings = self.kernel.concatenate_strings(self.tape, [nodes for nodes, _ in columns], row_count)
        # The round trip combines two lone surrogates that became adjacent.
        self.verify_nodes(strings, json.loads(json.dumps(expected)))

    def check_convert_to_numbers(self):
        nodes, values = self.choose_column()
        candidates = [Number(value) if type(value) is str else value for value in values]
        expected = [
            value
            if isinstance(value, Number) and oracle.load_json(value.literal.encode(errors="replace")) == value
            else MISSING
            for value in candidates
        ]
        self.verify_nodes(self.kernel.convert_to_numbers(self.tape, nodes), expected)

    def check_convert_to_integers(self):
        nodes, values = self.choose_column()
        converted = self.render_nodes(self.kernel.convert_to_integers(self.tape, nodes))
        for value, text in zip(values, converted, strict=True):
            if not isinstance(value, Number):
                assert not text
            elif not re.search(r"[eE][-+]?\d{3}", value.literal):
                number = Decimal(value.literal)
                is_int64 = -(2**63) <= number < 2**63 and number == int(number)
                assert (int(text) if text else None) == (number if is_int64 else None)

    def check_join_elements(self):
        nodes, values = self.choose_column(allows_external=False)
        children, rows = self.kernel.explode(self.tape, nodes, KIND_ARRAY)
        elements = [element for value in values if get_kind(value) == KIND_ARRAY for element in get_children(value)]
        cells = [*zip(rows, elements, self.get_cell_texts(children, elements), strict=True)]
        expected = [*values]
        for row in (row for row, value in enumerate(values) if get_kind(value) == KIND_ARRAY):
            expected[row] = '"'.join(text for parent, element, text in cells if parent == row and element is not None)
        separator_node = self.kernel.add_strings(self.tape, ['"'])[0]
        self.verify_nodes(self.kernel.join_elements(self.tape, nodes, separator_node, 1 << 20), expected)

    def check_convert_to_times(self):
        nodes, values = self.choose_column()
        unit_digits, is_date = self.random.choice([0, 3, 6, 9]), self.random.random() < 0.3
        texts = [
            value.literal if isinstance(value, Number) else value if type(value) is str else "" for value in values
        ]
        expected = [convert_time(text, is_date, None, unit_digits) or MISSING for text in texts]
        self.verify_nodes(self.kernel.convert_to_times(self.tape, nodes, b"", unit_digits, is_date), expected)

    def check_time_formats(self):
        time = datetime(1000, 1, 1, tzinfo=UTC) + timedelta(microseconds=self.random.randrange(280 * 10**15))
        time_format = self.random.choice(
            ["%a %d %b %Y %I:%M:%S.%f %p %z", "%Y-%m-%dT%H:%M:%S.%f%z", "%B %Y %j %H%M%S%f%z"]
        )
        text = time.strftime(time_format)
        truncated = self.kernel.add_strings(self.tape, [text[: self.random.randrange(len(text) - 12)]])
        assert (
            not self.kernel.convert_to_times(self.tape, truncated, time_format.encode(), -1, False).any()
            or "T%" in time_format
        )
        nodes = self.kernel.convert_to_times(
            self.tape, self.kernel.add_strings(self.tape, [text]), time_format.encode(), -1, False
        )
        self.verify_nodes(nodes, [convert_time(text, False, time_format)])
        assert self.kernel.classify_times(self.tape, nodes)[0] & constants.IS_INSTANT
        microseconds = (time - UNIX_EPOCH.replace(tzinfo=UTC)) // timedelta(microseconds=1)
        self.verify_nodes(self.kernel.convert_to_epochs(self.tape, nodes, 6), [Number(str(microseconds))])
        [serial_date] = self.render_nodes(self.kernel.convert_to_serial_dates(self.tape, nodes))
        if time >= datetime(1900, 3, 1, tzinfo=UTC):
            assert int((Decimal(serial_date.decode()) - 25_569) * 86_400_000_000 // 1) - microseconds in (0, 1)

    def check_add_integers(self):
        integers = [10 ** self.random.randrange(19) - self.random.randrange(3) for _ in range(4)]
        expected = [Number(str(integer)) if integer >= 0 else MISSING for integer in integers]
        self.verify_nodes(self.kernel.add_integers(self.tape, self.kernel.IntArray(integers)), expected)

    def check_compare_numbers(self):
        texts = [[generate_number(self.random) for _ in range(8)] for _ in range(2)]
        left, right = (self.kernel.parse_documents(self.tape, b" ".join(column), 0).nodes for column in texts)
        expected = [oracle.compare_literals(*map(bytes.decode, pair)) for pair in zip(*texts, strict=True)]
        assert self.kernel.compare_numbers(self.tape, left, right).tolist() == expected, texts

    def check_hashes(self):
        nodes, _ = self.choose_column(allows_external=False)
        texts = self.render_nodes(nodes)
        assert self.kernel.render_values(self.tape, nodes) == texts
        offset = self.random.randrange(20)
        expected = [self.kernel.hash_stream([text[:offset], text[offset:]]) for text in texts]
        assert self.kernel.hash_values(self.tape, nodes).tolist() == expected
        distinct_texts = [*dict.fromkeys(texts)]
        codes, first_rows = self.kernel.factorize(self.tape, nodes)
        assert codes.tolist() == [*map(distinct_texts.index, texts)]
        assert first_rows.tolist() == [*map(texts.index, distinct_texts)]

    def check_text_arrays(self):
        nodes, _ = self.choose_column(allows_external=False)
        expected = [text + b"\n" for text in self.render_nodes(nodes)]
        texts = self.kernel.render_lines(self.tape, nodes)
        start = self.random.randrange(len(nodes) + 1)
        texts.extend(texts, start, len(nodes))
        expected += expected[start:]
        rows = [self.random.randrange(len(expected)) for _ in expected]
        taken = texts.take(self.kernel.IntArray(rows))
        offsets = self.kernel.unpack_integers(self.kernel.pack_integers(taken.get_offsets()))
        data = self.kernel.TextArray(taken.get_data(), offsets).get_data()
        assert [data[first:stop] for first, stop in pairwise(offsets)] == [expected[row] for row in rows]
        is_equal = [expected[row] == text for row, text in zip(rows, expected, strict=True)]
        assert self.kernel.match_equal_texts(taken, texts).tolist() == is_equal

    def check_packed_rows(self):
        kernel, runs, expected = self.kernel, [], []
        for run_index in range(self.random.randrange(6)):
            nodes, _ = self.choose_column(allows_external=False)
            texts = [text + b"\n" for text in self.render_nodes(nodes)]
            keys = [self.random.getrandbits(self.random.choice([2, 63])) for _ in texts]
            integers = [kernel.IntArray(keys), kernel.fill_array(run_index, len(keys))]
            order = sorted(range(len(keys)), key=keys.__getitem__)
            boundary, pages = self.random.randint(0, len(order)), [kernel.TextArray(), kernel.TextArray()]
            for page, rows in zip(pages, (order[:boundary], order[boundary:]), strict=True):
                kernel.pack_rows(page, integers, [kernel.render_lines(self.tape, nodes)] * 2, kernel.IntArray(rows))
            runs.append(iter(pages))
            expected += [(keys[row], run_index, texts[row], texts[row]) for row in order]
        merger, merged = kernel.RowMerger(runs), []
        while chunk := merger.read_rows(self.random.choice([1, 200, 1 << 20])):
            integers, columns = kernel.unpack_rows(chunk, 2, 2)
            texts = [[one.get_data()[start:stop] for start, stop in pairwise(one.get_offsets())] for one in columns]
            merged += zip(*integers, *texts, strict=True)
            with suppress(ValueError):
                kernel.unpack_rows(chunk, self.random.randrange(4), self.random.randrange(4))
        assert merged == sorted(expected, key=lambda row: row[:2])

    def check_text_index(self):
        index, known_keys, quotes_numbers = self.kernel.TextIndex(), [], self.random.random() < 0.5

        def normalize_value(value):
            if quotes_numbers and isinstance(value, Number):
                return value.literal
            return None if value is MISSING else value

        for _ in range(3):
            first, first_values = self.choose_column(allows_external=False)
            second, second_values = self.choose_column(len(first), allows_external=False)
            scopes = [self.random.randrange(2) for _ in first]
            keys = [*zip(map(normalize_value, first_values), map(normalize_value, second_values), scopes, strict=True)]
            texts = self.kernel.encode_keys(self.tape, [first, second], self.kernel.IntArray(scopes), quotes_numbers)
            assert index.find(texts).tolist() == [known_keys.index(key) if key in known_keys else -1 for key in keys]
            expected_rows = [row for row, key in enumerate(keys) if key not in known_keys + keys[:row]]
            known_keys += [keys[row] for row in expected_rows]
            codes, new_rows = index.add(texts)
            assert (codes.tolist(), new_rows.tolist()) == ([*map(known_keys.index, keys)], expected_rows)

    def check_sort_indices(self):
        bit_count = self.random.choice([1, 12, 63])
        values = [self.random.getrandbits(bit_count) for _ in range(self.random.randrange(12))]
        expected = sorted(range(len(values)), key=values.__getitem__)
        assert self.kernel.sort_indices(self.kernel.IntArray(values)).tolist() == expected

    def check_csv(self):
        nodes, values = self.choose_column(allows_external=False)
        keys, names = self.choose_names(self.random.randrange(1, 5))
        delimiter, guards_formulas = self.random.choice(",;\t"), self.random.random() < 0.5
        expected = [[] for _ in values]
        for key, name in zip(keys, names, strict=True):
            for row, text in enumerate(self.render_nodes(self.kernel.get_field(self.tape, nodes, key)[0])):
                value = dict(get_members(values[row])).get(name)
                if type(value) is str:
                    expected[row].append("'" * (guards_formulas and oracle.is_formula(value)) + value)
                else:
                    expected[row].append("" if value is None else text.decode())
        data = self.kernel.render_csv(self.tape, nodes, 0, keys, ord(delimiter), guards_formulas, 1 << 30).data
        assert oracle.read_csv(data, delimiter) == expected

        columns = self.kernel.IntArray([self.random.randint(-1, len(names)) for _ in range(3)])
        selected, _ = self.kernel.select_csv_columns(bytes(data), 0, ord(delimiter), columns, b"", 1 << 30)
        assert oracle.read_csv(selected, delimiter) == [[[*row, ""][column] for column in columns] for row in expected]
        corrupted = corrupt_text(self.random, bytes(data))
        assert self.kernel.select_csv_columns(corrupted, 0, ord(delimiter), columns, b"", 1 << 30)[1] >= len(corrupted)

    def get_cell_texts(self, nodes, values):
        """Return the contents of each string, and the JSON of any other value."""
        rows = zip(values, self.render_nodes(nodes), strict=True)
        return [value if type(value) is str else text.decode() for value, text in rows]

    def check_groups(self):
        nodes, values = self.choose_column()
        groups = [self.random.randrange(4) for _ in values]
        order, offsets = self.kernel.sort_by_group(self.kernel.IntArray(groups), 4)
        assert order.tolist() == sorted(range(len(groups)), key=groups.__getitem__)
        summaries = self.kernel.summarize_groups(self.tape, nodes.take(order), offsets, True)
        for group, code in enumerate(summaries.codes):
            expected, actual = {}, {}
            for row in (row for row, own_group in enumerate(groups) if own_group == group):
                for name, child in get_members(values[row]):
                    expected[name] = expected.get(name, 0) | get_kind(child) | classify_number(child)
            for index in range(summaries.offsets[code], summaries.offsets[code + 1]):
                name = self.tape.keys.get_name(summaries.keys[index])
                actual[name] = actual.get(name, 0) | summaries.flags[index]
            assert [*actual.items()] == [*expected.items()]
        assert self.kernel.classify_numbers(self.tape, nodes).tolist() == [*map(classify_number, values)]

    def choose_cells(self):
        """Return rows, column keys, and for each column a pair of a value and its text for each row, or None."""
        nodes, values = self.choose_column(self.random.randrange(20), allows_external=False)
        nodes = self.kernel.deduplicate_keys(self.tape, nodes, False)[0]
        keys, names = self.choose_names(self.random.randrange(5), allows_no_key=True)
        columns = []
        for key, name in zip(keys, names, strict=True):
            cells = [dict(get_members(value)).get(name) for value in values]
            texts = self.get_cell_texts(self.kernel.get_field(self.tape, nodes, key)[0], cells) if key else cells
            columns.append([None if cell is None else (cell, text) for cell, text in zip(cells, texts, strict=True)])
        return nodes, keys, columns

    def check_arrow_columns(self):
        nodes, keys, columns = self.choose_cells()
        sparse = self.kernel.transpose_rows(self.tape, nodes, keys)
        slots, displacements, validity = self.kernel.overlay_columns(*sparse, len(nodes))
        slot_validity, offsets, data = self.kernel.pack_texts(self.tape, slots)
        assert int.from_bytes(slot_validity, "little") == sum(1 << index for index in slots.find_nonzero())
        texts = [
            data[start:end].decode(errors="surrogatepass") for start, end in pairwise(memoryview(offsets).cast("i"))
        ]
        size = (len(nodes) + 7) // 8
        for index, (cells, displacement) in enumerate(zip(columns, displacements, strict=True)):
            assert displacement % 8 == 0 and displacement + len(nodes) <= len(texts)
            bits = int.from_bytes(validity[index * size : (index + 1) * size], "little")
            actual = [texts[displacement + row] if bits >> row & 1 else None for row in range(len(nodes))]
            assert actual == [cell and cell[1] for cell in cells]
        nodes = self.choose_column()[0]
        sparse = self.kernel.transpose_rows(self.tape, nodes, self.kernel.concatenate_arrays([keys, keys]))
        self.kernel.overlay_columns(*sparse, len(nodes))

    def check_encode_leaf_cells(self):
        def convert_cell(storage_class, value, text):
            if storage_class == constants.AS_INTEGER and isinstance(value, bool):
                return int(value)
            if storage_class == constants.AS_TEXT or not isinstance(value, Number):
                return text
            if storage_class == constants.AS_FLOAT:
                return float(value.literal)
            return text if classify_number(value) & constants.IS_NOT_INT64 else int(value.literal)

        nodes, keys, columns = self.choose_cells()
        classes = self.random.choices([constants.AS_TEXT, constants.AS_FLOAT, constants.AS_INTEGER], k=len(keys))
        expected = [
            [cells[row] and convert_cell(one, *cells[row]) for one, cells in zip(classes, columns, strict=True)]
            for row in range(len(nodes))
        ]
        max_size = self.random.randrange(1, 2000)
        encoded = self.kernel.encode_leaf_cells(self.tape, nodes, keys, self.kernel.IntArray(classes), max_size)
        rows = decode_leaf_cells(encoded)
        assert repr(rows) == repr(expected[: len(rows)] if len(encoded.data) >= max_size else expected)

    def check_sheet_rows(self):
        nodes, values = self.choose_column(allows_external=False)
        rows, columns = self.kernel.make_range(0, len(values)) >> 1, self.kernel.make_range(24, 24 + len(values))
        styles = self.kernel.choose_number_styles(self.tape, nodes, 2)
        xml = self.kernel.render_sheet_rows(self.tape, nodes, rows, columns, styles, 9).decode(errors="surrogatepass")
        cells = re.findall(r'(?s)<c r="(\w+)"[^>]*>(?:<v>|<is><t[^>]*>)(.*?)</[vt]>', xml)
        letters = ["Y", "Z", "AA", "AB", "AC", "AD", "AE"]
        assert [address for address, _ in cells] == [f"{letters[index]}{9 + row}" for index, row in enumerate(rows)]
        assert not re.search("[\0-\x08\x0b-\x1f\ufffe\uffff]", xml)
        texts = [unescape(text, {"&#13;": "\r"}) for _, text in cells]
        assert [re.sub("_x([0-9A-Fa-f]{4})_", lambda match: chr(int(match[1], 16)), text) for text in texts] == [
            str(int(value)) if type(value) is bool else text
            for value, text in zip(values, self.get_cell_texts(nodes, values), strict=True)
        ]

    def check_elements(self):
        text = f"<r>{generate_xml_content(self.random, 3)}</r>"
        builder = self.kernel.ElementBuilder(4)
        parser, data, spilled = self.kernel.ExpatParser(builder), text.encode(), [{}]

        def add_members(members, groups):
            for key_text, values, _ in groups:
                members.setdefault(json.loads(key_text[:-1]), []).extend(json.loads(b"[%b]" % values))
            return {key: values if values[1:] else values[0] for key, values in members.items()}

        for offset in range(0, len(data), step := self.random.randrange(1, 200)):
            keys = builder.list_open_keys()
            for depth in range(self.random.randrange(len(keys)) + 1):
                if depth < len(spilled) or builder.measure_members(depth):
                    spilled += [{}] * (depth == len(spilled))
                    add_members(spilled[depth], builder.spill_members(depth))
            assert parser.parse(data[offset : offset + step], offset + step >= len(data)) == 0
            for groups in builder.pop_closed_elements():
                value = add_members(spilled.pop(), groups)
                spilled[-1].setdefault(json.loads(keys[len(spilled)][:-1]), []).append(value)
        expected = {"r": convert_element(ElementTree.fromstring(text))}
        assert json.dumps(add_members(spilled[0], builder.spill_members(0))) == json.dumps(expected)

    def check_line_patterns(self):
        pieces = [*',,,;;""\n\n\r \t\0\\xyé😀', "\r\n", "a" * 40]
        text = "".join(self.random.choices(pieces, k=self.random.randrange(60)))
        options = {"delimiter": self.random.choice(",;\t"), "skipinitialspace": self.random.random() < 0.5}
        lines = self.kernel.LinePatterns(text.encode(), *options.values())
        parser, names = csv.reader(lines, **options), ["a", "b", "c"]
        while lines.read_rows(parser, len(names)):
            pass
        expected, start, source_lines = [], 0, text.encode().splitlines(keepends=True)
        for cells in (reader := csv.reader(map(bytes.decode, source_lines), **options)):
            if any(cells) and (len(cells) == 3 or (len(cells) < 3 and source_lines[start].strip())):
                expected.append((start, dict(zip(names, cells, strict=False))))
            start = reader.line_num
        nodes = lines.build_objects(self.tape, self.kernel.IntArray(map(self.tape.keys.get_id, names)))
        rows = map(json.loads, self.kernel.render_values(self.tape, nodes))
        assert [*zip(lines.row_lines, rows, strict=True)] == expected

    def check_arrays(self):
        indices = [self.random.randrange(5) for _ in range(self.random.randrange(80))]
        array, table = self.kernel.IntArray(indices), self.kernel.make_range(10, 15)
        assert table.take(array).tolist() == [10 + index for index in indices]
        assert table.put(array, array).tolist() == [index if index in indices else 10 + index for index in range(5)]
        assert array.select(array + 1, -1).tolist() == [index + 1 if index else -1 for index in indices]
        assert array.find_nonzero().tolist() == [row for row, index in enumerate(indices) if index]
        assert array.accumulate().tolist() == [sum(indices[:row]) for row in range(len(indices) + 1)]
        assert [(value, len(rows)) for value, rows in array.group_indices(5)] == [*Counter(indices).items()]
        assert self.kernel.concatenate_arrays([array, table.slice(1, 3)]).tolist() == [*indices, 11, 12]


def run_fuzzer(seconds, first_seed):
    """Run cases with consecutive seeds. Each seed is printed first, since a sanitizer ends the process at once."""
    from splitwright.core.kernel import _compiled as kernel

    deadline, seed = time.monotonic() + seconds, first_seed
    while seed == first_seed or time.monotonic() < deadline:
        print(seed, flush=True)
        FuzzCase(kernel, seed).run()
        seed += 1


if __name__ == "__main__":
    run_fuzzer(float(sys.argv[1]), int(sys.argv[2]))
