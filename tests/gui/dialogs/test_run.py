"""Tests of gui/dialogs/run.py."""

import json
import sqlite3
from contextlib import closing

import openpyxl

from splitwright.core import api
from splitwright.gui.dialogs.run import RunDialog
from splitwright.gui.model.examples import load_example
from splitwright.gui.model.run_task import run_on_files

ORDERS_TABLES = {"type": "tables", "path": "orders"}
PASTED = '{"items": [{"sku": "A-1"}, {"sku": "B-7"}]}'
NESTED_ORDER = {
    "order": {"id": 7, "tags": ["a"], "lines": [{"sku": "A", "taxes": [{"rate": 1}]}, {"sku": "B", "taxes": []}]}
}
ORDER_TABLE_STEPS = [{"type": "tables", "path": "order", "single_as_list": True}]


def paste_sample(user):
    user.start().document.use_sample(text=PASTED)
    user.wait_until_idle()
    return user


def make_run_handler(user, button, name):
    def run(dialog):
        dialog.output.setText(str(user.directory / name(dialog.output.text())))
        user.click_button(button, dialog)
        user.wait_until(lambda: not dialog.worker.busy)
        dialog.reject()

    return run


def run_in_dialog(user, *presses, prepare=lambda dialog: None):
    dialog = RunDialog(user.window, user.document, user.directory)
    dialog.show()
    prepare(dialog)
    for text in (*presses, "Run"):
        user.click_button(text, dialog)
    user.wait_until(lambda: not dialog.worker.busy)
    assert dialog.status.text().startswith("Done"), dialog.notes.notes
    dialog.reject()


def test_run_writes_the_output_and_shows_the_summary(user, orders):
    def run(dialog):
        user.click_button("JSON Lines", dialog)
        user.click_button("Run", dialog)
        user.wait_until(lambda: not dialog.worker.busy)
        assert dialog.status.text() == f"Done. {user.preview.run_line.text()}"
        dialog.reject()

    user.open_file(orders).handle_next_dialog(run)
    user.click_button("Run on files…")
    assert [*map(json.loads, (user.directory / "sample-split.jsonl").read_text().splitlines())] == user.outputs


def test_run_does_not_limit_the_job_count(user, monkeypatch):
    received_options = {}
    monkeypatch.setattr(api, "split_files", lambda *_, **options: received_options.update(options))
    run_on_files(user.start().document.config, [], user.directory / "out.csv", "csv")
    assert received_options["jobs"] is None


def test_cancelled_run_leaves_no_file(user, orders):
    def run(dialog):
        dialog.add_inputs([user.write_file("big.jsonl", (json.dumps(orders) + "\n") * 20_000)])
        user.click_button("Run", dialog)
        user.click_button("Cancel", dialog)
        user.wait_until(lambda: not dialog.worker.busy)
        assert dialog.notes.notes[0].text.startswith("Cancelled")
        dialog.reject()

    user.open_file(orders).handle_next_dialog(run)
    user.click_button("Run on files…")
    assert not [file for file in user.directory.iterdir() if "split" in file.name]


def test_suggested_output_path_is_unused_and_normalized(user, orders):
    user.write_file("orders.json", orders)
    for directory in ("configs", "orders-split"):
        (user.directory / directory).mkdir()
    user.open_file({"version": 1, "sample": "../orders.json", "steps": [ORDERS_TABLES]}, "configs/config.json")
    dialog = RunDialog(user.window, user.document, user.directory)
    assert dialog.output.text() == str(user.directory / "orders-split-2")
    (user.directory / "orders-split-2").mkdir()
    for name, expected in (("parquet", "orders-split-3"), ("sqlite", "orders-split.sqlite")):
        dialog.formats.buttons[name].click()
        assert dialog.output.text() == str(user.directory / expected)


def test_unsupported_output_suffix_starts_no_run(user, orders, tmp_path, monkeypatch):
    user.open_config([{"type": "rows", "path": "orders"}], orders)
    dialog, shown = RunDialog(user.window, user.document, tmp_path), []
    monkeypatch.setattr(dialog.notes, "show_notes", shown.extend)
    dialog.add_inputs([tmp_path / "in.jsonl"])
    dialog.output.setText("out.duckdb")
    dialog.run_button.click()
    assert not dialog.worker.busy
    assert [".duckdb is not a supported format" in note.text for note in shown] == [True]


def test_pasted_sample_output_is_saved_as_a_workbook(user):
    paste_sample(user).handle_next_dialog(
        make_run_handler(user, "Save", lambda suggested: "out" + suggested[suggested.rindex(".") :])
    )
    user.click_menu_action(user.window.menus.export_menu, "Save output")
    assert [*openpyxl.load_workbook(user.directory / "out.xlsx").active.values][1:] == [("A-1",), ("B-7",)]


def test_saved_output_reflects_the_edited_sample(user):
    user.open_file(PASTED).document.edit_sample(PASTED.replace("A-1", "C-2"))
    user.wait_until_idle()
    user.handle_next_dialog(make_run_handler(user, "Save", lambda _: "out.json"))
    user.press_keys("Ctrl+E")
    assert json.loads((user.directory / "out.json").read_text()) == user.outputs
    assert "C-2" in str(user.outputs)


def test_input_files_replace_a_pasted_sample(user):
    paste_sample(user).handle_next_dialog(make_run_handler(user, "Run", lambda _: "out.json"))
    user.click_button("Run on files…")
    assert json.loads((user.directory / "out.json").read_text()) == user.outputs
    dialog, file = RunDialog(user.window, user.document, user.directory), user.write_file("real.json", PASTED)
    dialog.add_inputs([file])
    assert (dialog.inputs.count(), dialog.output.text()) == (1, str(user.directory / "real-split.csv"))


def test_bundled_sample_name_appears_in_the_preview_and_the_output(user):
    user.start().document.reset(load_example("recipes/daily"))
    user.wait_until_idle()
    assert {row["file"] for row in user.outputs} == {"2026-05-04.jsonl"}
    user.handle_next_dialog(make_run_handler(user, "Save", lambda _: "out.json"))
    user.press_keys("Ctrl+E")
    assert json.loads((user.directory / "out.json").read_text()) == user.outputs


def test_tables_are_written_to_a_joinable_database(user):
    run_in_dialog(user.open_config(ORDER_TABLE_STEPS, NESTED_ORDER), "SQLite")
    with closing(sqlite3.connect(user.directory / "sample-split.sqlite")) as database:
        joined = database.execute('select id, sku from "order" o join order_lines l on l._parent = o._row')
        assert joined.fetchall() == [(7, "A"), (7, "B")]


def test_input_directory_is_written_to_a_directory_of_csv_files(user):
    def prepare(dialog):
        dialog.inputs.clear()
        dialog.add_inputs([user.directory / "in"])
        dialog.csv.bom.click()

    (user.directory / "in").mkdir()
    user.write_file("in/a.json", {"order": {"id": 8}})
    run_in_dialog(user.open_config(ORDER_TABLE_STEPS, NESTED_ORDER), "Semicolon", prepare=prepare)
    assert (user.directory / "sample-split" / "order.csv").read_bytes().startswith(b"\xef\xbb\xbf_row;id")
