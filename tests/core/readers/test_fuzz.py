"""Compares the reader with the standard library's parser, on valid and corrupt input."""

import gzip
import random
import re
from typing import NamedTuple

import pytest
from hypothesis import settings

from splitwright.core import InputError
from splitwright.core.readers import BLOCK_SIZE, InputOptions, read_blocks
from support.exact import DECODER, Number, dumps, loads
from support.pipes import FakePipe

ROUNDS = settings().max_examples * 3
SPACE = " \t\r\n"
SCALARS = [*map(Number, ["0", "-12", "1.50", "2E+3"]), True, False, None]
CHARACTERS = [*'ab "\\[]{},:\né😀', '},{"', "\\u"]
CORRUPTIONS = [*(bytes([byte]) for byte in b'"\\[]{},: \n\t\r1-e.x\x00\xff\xfe\xc3'), b"", b"NaN", b"\\ud83d", b"//"]


class ReadResult(NamedTuple):
    records: list
    bad_lines: list


def generate_value(rng, depth=3):
    kind = rng.randrange(5 if depth else 2)
    if kind < 2:
        return rng.choice(SCALARS) if kind else generate_string(rng)
    members = [generate_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return members if kind == 2 else {generate_string(rng): member for member in members}


def generate_string(rng):
    return "".join(rng.choices(CHARACTERS, k=rng.randrange(4)))


def generate_input(rng, *, is_corrupt):
    gap = rng.choice(["", "", " ", "\n ", "\r\n\t"])
    between = rng.choice(["\n", "\n", "\r\n", " \n\n", "", " "])
    values = [generate_value(rng) for _ in range(rng.randrange(1, 5))]
    if "\n" in gap or "\n" not in between:
        values = [value if isinstance(value, dict) else [value] for value in values]
    texts = [dumps(value, gap=gap, escaped=rng.random() < 0.3) for value in values]
    data = (rng.choice(["", "", "\n "]) + between.join(texts) + rng.choice(["", "\n"])).encode()
    if is_corrupt:
        start = rng.randrange(len(data))
        data = data[:start] + (rng.choice(CORRUPTIONS) + data[start + rng.randrange(2) :]) * (rng.random() < 0.9)
    # A zero byte at the start means UTF-16.
    return data[:4].replace(b"\0", b"\1") + data[4:]


def parse_documents(data):
    """Parse concatenated documents with the standard library. Return None if `data` is invalid."""
    documents = []
    try:
        text = data.decode().strip(SPACE)
        while text:
            document, end = DECODER.raw_decode(text)
            documents.append(document)
            text = text[end:].lstrip(SPACE)
    except ValueError:
        return None
    return documents


def parse_lines(data):
    lines = {n: parse_documents(line) for n, line in enumerate(data.split(b"\n"), 1) if line.strip(SPACE.encode())}
    good = {number: found[0] for number, found in lines.items() if found and len(found) == 1}
    return ReadResult([*good.items()], [number for number in lines if number not in good])


def read(source, input_format="auto", block_size=BLOCK_SIZE):
    """Return the numbered records and the invalid lines, or the message of the InputError."""
    result = ReadResult([], [])
    try:
        for block in read_blocks(source, InputOptions(format=input_format), block_size=block_size):
            batch, invalid_lines = block.parse()
            result.records.extend(zip(batch.locations.origins, map(loads, batch.values.get_texts()), strict=True))
            result.bad_lines.extend(invalid_lines)
    except InputError as error:
        return str(error)
    return result


def drop_error_details(result):
    return result if isinstance(result, str) else result._replace(bad_lines=[bad.origin for bad in result.bad_lines])


def generate_inputs(seed):
    rng = random.Random(seed)
    return [(generate_input(rng, is_corrupt=number % 3 > 0), rng.choice([1, 2, 5, 11])) for number in range(ROUNDS)]


def test_documents_are_read_as_the_standard_library_reads_them():
    for data, block_size in generate_inputs(1):
        documents = parse_documents(data)
        for result in (read(data, "json"), read(data, "json", block_size)):
            if documents is None:
                assert isinstance(result, str), data
            elif all(isinstance(document, list | dict) for document in documents):
                assert result == ReadResult([*enumerate(documents, 1)], []), data


def test_lines_are_read_as_the_standard_library_reads_them():
    for data, block_size in generate_inputs(2):
        assert (
            drop_error_details(read(data, "jsonl"))
            == drop_error_details(read(data, "jsonl", block_size))
            == parse_lines(data)
        ), data


def test_the_format_is_detected_from_the_first_two_lines():
    for data, block_size in generate_inputs(3):
        result, lines, documents = (
            drop_error_details(read(data, "auto", block_size)),
            parse_lines(data),
            parse_documents(data),
        )
        good = [number for number, _ in lines.records]
        is_whole = [number in good for number in sorted(good + lines.bad_lines)]
        if is_whole[:1] == [True]:
            # Corruption can leave what looks like a document of several lines, which is read whole or refused.
            as_documents = documents and [value for _, value in getattr(result, "records", [])] == documents
            assert result == lines or (lines.bad_lines and (as_documents or isinstance(result, str))), data
        elif documents is None:
            assert isinstance(result, str) or (is_whole[:2] == [False, True] and result == lines), data
        elif all(isinstance(document, list | dict) for document in documents):
            assert result == ReadResult([*enumerate(documents, 1)], []), data


@pytest.mark.parametrize("input_format", ["auto", "json", "jsonl"])
def test_block_size_changes_no_error(input_format):
    def get_errors(*arguments):
        result = read(*arguments)
        messages = [result] if isinstance(result, str) else [bad.message for bad in result.bad_lines]
        # The reported end of truncated text may be before or after its trailing whitespace.
        return [
            re.sub(r".*(?=may be truncated)|Not valid JSON.*|Unexpected text.*", "", message) for message in messages
        ]

    for data, block_size in generate_inputs(4):
        assert get_errors(data, input_format, block_size) == get_errors(data, input_format), (data, block_size)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_the_kind_of_source_changes_nothing(encoding, tmp_path):
    rng, file = random.Random(5), tmp_path / "input"
    for _ in range(ROUNDS // 5):
        data, block_size = generate_input(rng, is_corrupt=False), rng.choice([1, 7, BLOCK_SIZE])
        saved = data.decode().encode(encoding)
        saved = gzip.compress(saved) if rng.random() < 0.3 else saved
        file.write_bytes(saved)
        for source in (file, FakePipe(saved, rng.randrange(1, 5))):
            assert read(source, "auto", block_size) == read(data), (data, source)


@pytest.mark.parametrize("input_format", ["auto", "json", "jsonl", "text"])
def test_a_file_is_read_as_its_bytes_are(tmp_path, input_format):
    file = tmp_path / "input"
    for data, block_size in generate_inputs(7)[:60]:
        file.write_bytes(data := data * 3)
        assert read(file, input_format, block_size * 8) == read(data, input_format, block_size * 8), data
