"""XML and CSV samples in the window, and the form for reading them."""

import json

import pytest
from PySide6.QtWidgets import QApplication

from splitwright.core.editor.preview import run_preview
from splitwright.core.readers import InputOptions

STATEMENT = """<?xml version="1.0" encoding="ISO-8859-1"?>
<Document><Stmt><Id>Größe</Id><Bal><Amt>1</Amt></Bal><Bal><Amt>2</Amt></Bal>{}</Stmt></Document>"""
ENTRY = "<Ntry><Amt>5</Amt><Tx><Id>a</Id></Tx><Tx><Id>b</Id></Tx></Ntry>"


def test_pasted_xml_with_one_entry_is_split_at_that_entry(user):
    user.start()
    QApplication.clipboard().setText(STATEMENT.format(ENTRY))
    user.window.files.paste_sample()
    user.wait_until_idle()
    assert (user.document.config.input, user.step["path"]) == (InputOptions(format="xml"), "Document.Stmt[].Ntry")
    assert json.loads(user.final_snapshot.payloads[0].data)["Stmt.Id"] == "Größe"
    user.click_button("Tables")
    assert {entry["path"]: entry["as"] for entry in user.step["lists"]} == {
        "Bal": "Bal",
        "Ntry": "Ntry",
        "Ntry[].Tx": "Tx",
    }


def test_tables_from_xml_have_no_namespaces_or_leading_at_signs(user):
    line = '<s:line no="1"><tag/><tag/></s:line>'
    order = f'<s:order xmlns="urn:a" id="1" a.b="2"><ID>A</ID>{line * 2}<Tag/><Tag/></s:order>'
    text = f'<s:shop xmlns:s="urn:s">{order * 2}</s:shop>'
    user.open_file(text, "shop.xml")
    user.click_button("Tables")
    preview = run_preview(user.document.config, text.encode())
    assert {
        name: [column.name for column in table.columns if not column.name.startswith("_")]
        for name, table in preview.named.items()
    } == {
        "order": ["id_attribute", "a.b", "ID"],
        "line": ["no"],
        "tag": ["value"],
        "order_Tag": ["value"],
    }
    assert not preview.report.warnings


@pytest.mark.parametrize("step_type", ["Rows", "Tables"])
def test_a_config_for_one_statement_gives_the_same_columns_for_two(user, step_type):
    statement = f"<Stmt><Id>1</Id>{ENTRY * 2}</Stmt>"
    one, two = (f"<Document><Bank><Header>h</Header>{statement * count}</Bank></Document>" for count in (1, 2))
    file = user.directory / "statement.xml"
    file.write_text(one)
    user.start(file)
    user.click_button(step_type)
    previews = [run_preview(user.document.config, text.encode()) for text in (one, two)]
    columns = [
        [[column.name for column in table.columns] for table in (each, *each.named.values())] for each in previews
    ]
    assert columns[0] == columns[1] and not previews[1].report.exit_status


def test_large_xml_is_previewed_from_its_head_and_then_counted(user):
    file = user.directory / "large.xml"
    file.write_text(STATEMENT.format(ENTRY * 2000), encoding="latin-1")
    user.start(file)
    assert user.window.session.loader.records.is_truncated_document
    assert user.final_snapshot.report.outputs == 2000


def test_csv_errors_offer_their_options_and_the_form_shows_them(user):
    file = user.directory / "orders.csv"
    file.write_text("Orders\nid;price,net\n1;5 €\n", encoding="cp1252")
    user.start(file)
    user.click_button("Skip 1 line")
    user.click_button("Read as CP1252")
    assert user.columns == ["id", "price,net"]
    user.select_step(-1)
    form = user.drawer.input_form
    assert (form.skip_rows.value(), form.boxes["encoding"].currentData()) == (1, "cp1252")
    user.activate_choice(form.boxes["delimiter"], "Comma")
    assert user.document.config.to_dict()["input"] == {
        "format": "csv",
        "delimiter": ",",
        "encoding": "cp1252",
        "skip_rows": 1,
    }
    assert form.isVisible() and [column.name for column in user.final_snapshot.columns] == ["id;price"]
    user.document.undo()
    assert form.boxes["delimiter"].currentData() is None


def test_sample_in_another_format_replaces_the_options(user):
    user.open_file("a,b\n1,2\n", "first.csv")
    user.window.files.open_sample(user.write_file("second.json", {"items": [{"a": 1}]}))
    user.wait_until_idle()
    assert (user.document.config.input, user.step["path"]) == (InputOptions(), "items")
