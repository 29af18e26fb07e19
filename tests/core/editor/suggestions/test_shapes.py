import json

import pytest

from splitwright.core.editor.sample import Sample
from splitwright.core.editor.suggestions.packed_values import find_packed_values
from splitwright.core.editor.tree import build_tree

CELLS = [{"value": "a"}, {"value": "b"}]
HEADERS = [{"name": "x"}, {"name": "y"}]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"name": "a", "children": [{"name": "b"}]}, [{"path": "", "as": "tree", "children": "children"}]),
        ({"m": [{"t": 1, "m": [{"t": 2, "m": []}]}]}, [{"path": "m", "as": "tree", "children": "m"}]),
        ({"id": 1, "name": "order", "lines": [{"id": 2, "name": "tea"}]}, []),
        ({"parent": "Ann", "children": [{"age": 7}]}, []),
        (
            {"schema": {"fields": HEADERS}, "rows": [{"f": [{"v": "a"}, {"v": None}]}]},
            [{"path": "rows[].f", "as": "columns", "names_from": "schema.fields[].name", "cell_path": "v"}],
        ),
        (
            {"keyHeaders": HEADERS, "metricHeaders": HEADERS, "rows": [{"metricValues": CELLS}]},
            [
                {
                    "path": "rows[].metricValues",
                    "as": "columns",
                    "names_from": "metricHeaders[].name",
                    "cell_path": "value",
                }
            ],
        ),
        ({"meta": {"profile": ["p"]}, "name": [{"prefix": ["Dr"]}]}, []),
        ({"columns": ["x", "y"], "rows": [{"tags": ["a", "b"]}, {"tags": ["a"]}]}, []),
        ([{"m": '{"a":1}'}, {"m": "START"}], [{"path": "m", "as": "json", "keep_text": True}]),
    ],
)
def test_trees_and_reports_are_detected(record, expected):
    records = [json.dumps(record).encode()]
    steps = [packed_value.step for packed_value in find_packed_values(build_tree(Sample(records)), records)]
    assert steps == [{"type": "unpack"} | step for step in expected]
