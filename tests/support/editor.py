"""Helpers for the tests of core/editor."""

import json
from pathlib import Path

from splitwright.core.config import parse_config
from splitwright.core.editor import editing
from splitwright.core.editor.editing.unpack_edits import suggest_unpack_edits
from splitwright.core.editor.fields import read_step_input
from splitwright.core.editor.preview import run_preview
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.suggestions.packed_values import find_packed_values
from splitwright.core.editor.suggestions.split_options import suggest_options
from splitwright.core.editor.tree import build_tree
from splitwright.core.steps import Remove

RECIPES = Path(__file__).parents[2] / "resources" / "examples" / "recipes"


def make_config(*steps):
    return parse_config({"version": 1, "steps": [*steps]})


def make_rows_config(**options):
    return make_config({"type": "rows"} | options)


def encode_lines(*records):
    return "\n".join(map(json.dumps, records)).encode()


def load_outputs(config, sample):
    return [json.loads(output.data) for output in run_preview(config, sample).outputs]


def run_on_record(config, record):
    return load_outputs(config, encode_lines(record))


def run_without_rejects(config, *records):
    result = run_preview(config, encode_lines(*records))
    assert result.report.exit_status == 0
    return [json.loads(output.data) for output in result.outputs]


def get_input(config, index, *records):
    """Return the `StepInput` of the step at `index`."""
    values, _ = read_step_input(config, index, encode_lines(*records), 100)
    follows_removal = index and isinstance(config.steps[index - 1], Remove)
    before_removal = get_input(config, index - 1, *records) if follows_removal else None
    return editing.StepInput(build_tree(Sample(values)), before_removal=before_removal)


def guess_config(*records):
    config = make_rows_config()
    return editing.suggest_config(config, get_input(config, 0, *records))


def make_catalogue(size):
    return {"events": {str(100 + n): {"id": n, "name": f"E{n}", "topicIds": [1, 2]} for n in range(size)}}


class EditorState:
    """A sample and a config, which is the first guess unless `steps` are given. A string names a recipe's sample."""

    def __init__(self, sample, steps=None):
        is_bundled = isinstance(sample, str)
        self.data = (RECIPES / "samples" / f"{sample}.json").read_bytes() if is_bundled else encode_lines(sample)
        self.config = make_config(*steps or [{"type": "rows"}])
        if steps is None:
            self.config = editing.suggest_config(self.config, self.get_step_input(0))

    @property
    def last_index(self):
        return len(self.config.steps) - 1

    def get_step_records(self, index):
        return read_step_input(self.config, index, self.data, 100)[0]

    def get_step_input(self, index):
        return editing.StepInput(build_tree(Sample(self.get_step_records(index))))

    def suggest_unpack_edits(self):
        index = self.last_index
        step_input, records = self.get_step_input(index), self.get_step_records(index)
        packed_values = find_packed_values(step_input.tree, records)
        return [*suggest_unpack_edits(self.config, index, step_input, records, packed_values, is_guessed=not index)]

    def unpack(self):
        """Accept the first unpack suggestion."""
        self.config = self.suggest_unpack_edits()[0].config
        return self

    def suggest_options(self):
        *earlier_steps, step = self.config.steps
        return suggest_options(self.get_step_input(self.last_index).tree, step, earlier_steps)

    def get_outputs(self, other_record=None):
        return load_outputs(self.config, self.data if other_record is None else encode_lines(other_record))
