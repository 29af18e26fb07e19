"""Export a config as a Node-RED flow of split, join and change nodes, without any JavaScript."""

from splitwright.core.config import Config
from splitwright.core.errors import ConfigError
from splitwright.core.export.node_red.flow import Flow
from splitwright.core.export.node_red.steps import add_step
from splitwright.core.export.portable import Export

_GENERAL_NOTES = (
    'Link "Records in" to messages with one parsed record in msg.payload. Each output is a msg.payload at "Outputs".',
    "Node-RED rounds large numbers (9007199254740993 becomes 9007199254740992), respells others (19.90 becomes 19.9), "
    "and moves keys that are whole numbers to the front.",
    "Node-RED has no rejects and splits only the lists marked []. Where Splitwright would skip a record, it drops it, "
    "passes it on, or splits it by the type that it finds.",
)
_NOTES_BY_INPUT_FORMAT = {
    "csv": ['Parse the CSV before "Records in", with a csv node that reads the header and does not parse numbers.'],
    "text": ['Split the text into lines before "Records in".'],
}


def export_flow(config: Config) -> Export:
    """Return the flow's JSON, with notes on where it behaves differently from `config`."""
    if config.validate:
        raise ConfigError("Node-RED's split and join nodes cannot test a schema.", "validate")
    if config.input.format == "xml":
        raise ConfigError("Node-RED's xml node gives other keys and lists, so these paths would not match.", "input")
    flow = Flow()
    for number, step in enumerate(config.steps, 1):
        flow.step_number, flow.node_name = number, f"Step {number}: {step.type}"
        try:
            add_step(flow, step, config.steps[: number - 1])
        except ConfigError as error:
            raise ConfigError(error.problem, error.option, number) from None
    notes = [*_GENERAL_NOTES, *_NOTES_BY_INPUT_FORMAT.get(config.input.format, ()), *dict.fromkeys(flow.notes)]
    return Export(flow.to_json(config.name or "Splitwright", "\n\n".join(notes)), notes)
