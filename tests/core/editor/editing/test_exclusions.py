"""Tests of core/editor/editing/exclusions.py."""

import pytest

from splitwright.core.data.paths import parse_path
from splitwright.core.editor import editing
from support.editor import (
    get_input,
    make_config,
    run_without_rejects,
)

CATALOG_SHOWS = [{"id": number, "venue": "Pier"} for number in range(50)]


@pytest.mark.parametrize("options", [{}, {"parent_fields": ["meta"]}])
def test_excluding_one_field_keeps_new_siblings(options):
    record = {"meta": {"terms": "long", "day": 1}, "shows": CATALOG_SHOWS[:1]}
    config = make_config({"type": "rows", "path": "shows", **options})
    config, _ = editing.exclude_field(config, 0, parse_path("meta.terms"), get_input(config, 0, record))
    record["meta"]["region"] = "EU"
    assert run_without_rejects(config, record)[0]["parent.meta"] == {"day": 1, "region": "EU"}
