import json

import pytest

from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tree import build_tree
from splitwright.core.schema.loading import load_schema


@pytest.fixture
def make_tree():
    """Return a function that builds the tree of records, as Python data or JSON bytes, and of an inline schema."""

    def build(*records, schema=None):
        values = [record if isinstance(record, bytes) else json.dumps(record).encode() for record in records]
        return build_tree(Sample(values), None if schema is None else load_schema(schema))

    return build
