"""Requirements for every step type. A new type is covered as soon as it is registered."""

import json
import os
from importlib.resources import files
from operator import itemgetter

import pytest

from splitwright.core import load_config
from splitwright.core.config import Config
from splitwright.core.editor import editing
from splitwright.core.editor.preview import run_preview
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tracing import trace_output
from splitwright.core.editor.tree import build_tree
from splitwright.core.errors import ConfigError
from splitwright.core.export import export
from splitwright.core.steps import STEP_TYPES, Step
from splitwright.core.steps.options import get_options
from splitwright.core.steps.wording import get_wording
from support.exact import as_lines, from_lines, loads
from support.model import Model
from support.running import run


@pytest.fixture(params=STEP_TYPES)
def name(request):
    return request.param


@pytest.fixture
def example(name):
    config = load_config(files("splitwright.resources") / "examples" / f"{name}.json")
    assert config.steps[-1].type == name
    return config


@pytest.fixture
def sample(example):
    return example.directory / example.sample


def test_its_example_runs_and_reports(name, example, sample):
    report = run_preview(example, sample).report
    assert (report.exit_status, report.warnings) == (0, [])
    assert report.steps[-1].type == name and report.steps[-1].outputs == report.outputs > 0
    alone = run_preview(example.replace(steps=example.steps[-1:]), b"").report
    wording = get_wording(example.steps[-1])
    assert alone.line.startswith(f"{wording.verb} 0 {wording.input_noun}s")
    assert bool(wording.output_noun) == STEP_TYPES[name].changes_cardinality
    assert bool(wording.destination_noun) == STEP_TYPES[name].names_outputs


def test_its_outputs_are_traced_to_their_source(example, sample):
    outputs = run_preview(example, sample).report.outputs
    for position in (0, outputs - 1):
        assert json.loads(trace_output(example, sample, position).record)
    assert trace_output(example, sample, outputs) is None


def test_the_reference_model_matches_the_engine(example, sample):
    steps = example.to_dict()["steps"]
    text = sample.read_bytes()
    records = from_lines(text) if sample.suffix == ".jsonl" else [loads(text)]
    result, expected = run(steps, text), Model(steps, records).outputs
    if example.steps[-1].names_outputs:
        named = result.linked_tables if steps[-1]["type"] == "tables" else result.named
        assert as_lines([name, row] for name in named for row in named[name]) == as_lines(
            sorted(expected, key=itemgetter(0))
        )
    else:
        assert result.data == as_lines(expected)


@pytest.mark.parametrize("tree", [None, build_tree(Sample([b'{"id": 1, "items": [{"n": 1}]}']))])
def test_the_editor_can_add_it(name, tree):
    config = editing.add_step(Config(()), 0, name, editing.StepInput(tree))
    assert [step.type for step in config.steps] == [name]


def test_it_is_exported_or_refused_by_name(name, example):
    try:
        nodes = json.loads(export(example.replace(steps=example.steps[-1:]), "node-red").text)
    except ConfigError as refusal:
        named_itself = refusal.option == "type" and name in refusal.problem
        assert refusal.step == 1 and (named_itself or refusal.option in get_options(STEP_TYPES[name]))
    else:
        assert f"Step 1: {name}" in [node.get("name") for node in nodes]


def test_a_step_without_export_rules_is_refused_by_name():
    class Shuffle(Step, frozen=True, tag="shuffle"):
        pass

    with pytest.raises(ConfigError, match=r"Step 1, type: .* shuffle"):
        export(Config((Shuffle(),)), "node-red")


def test_its_form_has_a_control_for_each_option(name, request):
    pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QObject

    from splitwright.gui.drawer.form import StepForm
    from splitwright.gui.model.document import Document
    from splitwright.gui.model.examples import load_example
    from splitwright.gui.model.view_state import ViewState

    qtbot, owner = request.getfixturevalue("qtbot"), QObject()
    document = Document(owner)
    document.reset(load_example(name))
    qtbot.addWidget(form := StepForm(document, name))
    form.more_options.setChecked(True)
    form.show_view_state(ViewState(document.state, (), None, "", pending=False))
    controls = [*form.common_controls, *form.rare_controls]
    expected = {option.name for option in get_options(STEP_TYPES[name]).values() if option.kind != "columns tab"}
    assert {control.option.name for control in controls} == expected
