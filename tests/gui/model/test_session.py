"""Tests of gui/model/session.py."""

import json
import threading

from splitwright.core.editor import editing
from splitwright.gui.model import session


def test_suggestion_finds_the_list_inside_a_single_key_envelope(user, orders):
    user.open_file({"order": orders["orders"][0]})
    assert user.step["path"] == "order.line_items"
    assert user.columns[0] == "order.id"
    assert not user.document.modified


def test_suggestion_splits_a_keyed_object_of_lists(user):
    user.open_file({"source": "s", "topics": {"orders-0": [{"n": 1}, {"n": 2}], "orders-1": [{"n": 3}]}})
    assert (user.step["type"], user.document.modified) == ("rows", False)
    assert user.outputs[2] == {"source": "s", "topic._key": "orders-1", "item.n": 3}
    assert (user.step["path"], len(user.document.config.steps)) == ("topics.*", 1)


def test_list_of_scalars_is_not_suggested(user):
    assert "path" not in user.open_file({"id": 1, "tags": ["a", "b"]}).step
    assert user.outputs == [{"id": 1, "tags": ["a", "b"]}]


def test_suggestion_removes_an_oversized_field_before_the_split(user):
    user.open_file({"id": 1, "manual": "x" * 5000, "lines": [{"n": n} for n in range(40)]})
    assert user.outputs[0] == {"sample.id": 1, "line.n": 0}
    user.document.edit(editing.remove_step(user.document.config, 0))
    user.wait_until_idle()
    assert "manual is the largest" in user.notes[0]
    user.click_button("Leave out manual")
    assert user.document.config.to_dict()["steps"][0] == {"type": "remove", "path": "manual"}
    assert user.step["type"] == "rows" and "parent_fields" not in user.step and not user.notes


def test_counts_are_partial_until_the_whole_sample_is_read(user):
    lines = [{"id": n, "rows": [{"n": n, "pad": "x" * 100}]} for n in range(4000)]
    lines += [{"id": 0, "rows": [{"late": 1}]}, {"rows": 5}]
    seen = []
    user.start().window.session.changed.connect(
        lambda: seen.append((user.preview.run_line.text(), user.preview.badge.text()))
    )
    user.window.files.open(user.write_file("big.jsonl", "\n".join(map(json.dumps, lines))))
    user.wait_until_idle()
    assert any(line.endswith("so far") and badge.startswith("First records") for line, badge in seen)
    assert seen[-1] == ("Split 4,002 records into 4,001 rows, 1 skipped", "")
    assert "row.late" in user.columns
    assert user.find_item(user.source.tree, "rows[].late")


def test_truncated_large_document_is_labelled_and_its_error_reported(user):
    user.open_file(json.dumps({"rows": [{"pad": "x" * 100}] * 8000})[:-2])
    assert user.preview.badge.text() == "Start of the document"
    assert user.preview.run_line.text().endswith("so far")
    assert "truncated" in user.notes[0]


def test_stale_result_is_never_shown_as_current(user, orders, monkeypatch):
    user.open_file(orders)
    gate, real = threading.Event(), session.compute_snapshots
    monkeypatch.setattr(session, "compute_snapshots", lambda *arguments: gate.wait() and real(*arguments))
    user.click_button("Messages", user.drawer)
    user.wait_until(lambda: user.preview.snapshot is None)
    assert (user.preview.run_line.text(), user.columns) == ("Working…", [])
    user.click_button("Payloads", user.drawer)
    gate.set()
    user.wait_until_idle()
    assert user.preview.run_line.text().endswith("payloads")


def test_suggestion_is_refined_after_a_full_scan(user):
    shows = [{"id": n, "about": "x" * 3000} for n in range(300)]
    user.open_file({"day": 1, "shows": shows, "names": {str(1000 + n): "y" * 200 for n in range(184)}})
    assert user.window.session.loader.records.is_truncated_document
    removal, _ = user.document.config.steps
    assert (removal.paths, user.step["type"], user.document.modified) == (("names",), "rows", False)
    user.document.edit(editing.remove_step(user.document.config, 0))
    user.wait_until_idle()
    assert "names is the largest" in user.notes[0]


def test_undo_reuses_the_cached_snapshot(user):
    user.open_config([{"type": "rows", "path": "xs"}], {"id": 1, "xs": [{"n": 2}]})
    snapshot = user.preview.snapshot
    user.click_button("Payloads")
    user.document.undo()
    assert user.preview.snapshot is snapshot


def test_other_split_types_are_prefetched_for_the_current_sample_only(user, monkeypatch):
    user.open_config([{"type": "rows", "path": "xs"}], {"id": 1, "xs": [{"n": 2}]})
    cache = user.window.session._cache
    cache._start_prefetch()
    user.wait_until_idle()
    with monkeypatch.context() as patch:
        patch.setattr("splitwright.gui.model.session.compute_snapshots", None)
        user.click_button("Messages")
        assert user.outputs == [{"id": 1, "xs": {"n": 2}}]
    user.document.use_sample(text='{"id": 1, "xs": [{"n": 3}]}')
    user.wait_until_idle()
    user.click_button("Rows")
    assert [*user.outputs[0].values()] == [1, 3]
