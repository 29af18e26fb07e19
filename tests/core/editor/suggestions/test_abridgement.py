import json

import pytest

from splitwright.core.editor.suggestions.abridgement import MAX_WHOLE_RECORD_BYTES, abridge_record, abridge_value
from splitwright.core.readers import DEFAULT_INPUT, read_blocks

SIZE = 10_000


@pytest.mark.parametrize("is_keyed", [False, True])
@pytest.mark.parametrize("is_large_value", [False, True])
def test_an_abridged_record_has_the_entries_of_its_first_keys(is_keyed, is_large_value):
    users = {str(SIZE + n): {"id": SIZE + n, "name": "é" * 9} for n in range(SIZE)}
    posts = [{"author": str(2 * SIZE - 1 - n)} for n in range(SIZE)]
    record = {"page": {"posts": posts}, "users": users if is_keyed else [*users.values()], "next": None}
    text = abridge_record(json.dumps(record).encode())
    if is_large_value:
        [block] = read_blocks(json.dumps(record).encode(), DEFAULT_INPUT, block_size=50_000)
        value = block.parse().batch.values
        assert value.tape.external_values and abridge_value(value) == text
    abridged = json.loads(text)
    user_ids = {str(user["id"]) for user in (abridged["users"].values() if is_keyed else abridged["users"])}
    assert len(text) < MAX_WHOLE_RECORD_BYTES and abridged.keys() == record.keys()
    assert abridged["page"]["posts"] == posts[:100] and {post["author"] for post in posts[:100]} <= user_ids


def test_an_item_that_is_kept_by_chance_has_its_entry():
    users = {f"user-{n}": {"name": "é" * 9} for n in range(SIZE)}
    posts = [{"id": n, "likes": 500 + n % 100, "author": f"user-{n}"} for n in range(SIZE)]
    abridged = json.loads(abridge_record(json.dumps({"posts": posts, "users": users}).encode()))
    assert abridged["posts"] == posts[:100] + posts[500:600]
    assert {post["author"] for post in abridged["posts"]} <= abridged["users"].keys()


def test_a_very_long_string_becomes_empty():
    record = {"rows": [{"id": 1, "blob": "x" * 3_000_000, "note": "y" * 300_000}]}
    abridged = json.loads(abridge_record(json.dumps(record).encode()))
    assert abridged == {"rows": [{"id": 1, "blob": "", "note": "y" * 300_000}]}
