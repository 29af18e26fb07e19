"""A builder for Node-RED's flow format: one tab with one chain of core nodes."""

import json
import re
from hashlib import sha256
from typing import Any

from splitwright.core.export.node_red.change_rules import (
    ENVELOPE,
    ChangeRule,
    copy_property,
    format_property,
    move_property,
)

BATCH_TIMEOUT_SECONDS = 10

_NODES_PER_ROW = 4
_ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f", "\0": r"\0"})
_ESCAPE_OR_VARIABLE = re.compile(r"\\[nrtef0]|\A\$[{(]")


class Flow:
    def __init__(self) -> None:
        self.node_name = ""
        """The name of the nodes that are added next."""
        self.notes: list[str] = []
        self.payload_is_batch = False
        """Each payload is now a list, whose elements are the next step's records."""
        self.open_splits: list[list[ChangeRule]] = []
        """For each split that a join can still undo, the rules to apply before that join."""
        self.step_number = 0
        self._nodes: list[dict[str, Any]] = []

    def add_rules(self, *rules: ChangeRule) -> None:
        """Append `rules` to the last node if it is a change node of the same step, or else to a new one."""
        last = self._nodes[-1] if self._nodes else None
        if last and (last["type"], last["name"]) == ("change", self.node_name):
            last["rules"] += rules
        elif rules:
            self._add_node("change", rules=[*rules])

    def add_rules_per_record(self, rules: list[ChangeRule]) -> None:
        """Apply `rules` to the payload, or to each of its elements if it is a batch."""
        if self.payload_is_batch:
            self.add_split("payload")
        self.add_rules(*rules)
        if self.payload_is_batch:
            self.add_join()

    def wrap_payload(self, key: str | None) -> None:
        if key:
            target = format_property(ENVELOPE, [key], "wrap")
            self.add_rules(copy_property("payload", target), *move_property(ENVELOPE, "payload"))

    def add_split(self, target: str, *, elements: int = 1, characters: int = 0, delimiter: str = "\n") -> None:
        if characters:
            text = {"splt": str(characters), "spltType": "len"}
        elif needs_binary_delimiter(delimiter):
            text = {"splt": json.dumps([*delimiter.encode()]), "spltType": "bin"}
        else:
            text = {"splt": delimiter.translate(_ESCAPES), "spltType": "str"}
        self._add_node(
            "split", property=target, **text, arraySplt=elements, arraySpltType="len", stream=False, addname=""
        )

    def add_join(self) -> None:
        """Undo the last split."""
        self._add_join_node("auto", useparts=False, count="", timeout="")

    def collect_parts(self, size: int | None) -> None:
        """Collect the parts of the last split into lists of at most `size`."""
        if size:
            unused = {"interval": 10, "allowEmptySequence": False, "topics": []}
            self._add_node("batch", mode="count", count=size, overlap=0, honourParts=True, **unused)
        self._add_join_node("custom", useparts=True, count="", timeout="")

    def collect_messages(self, size: int) -> None:
        """Collect consecutive messages into lists of at most `size`."""
        self._add_join_node("custom", useparts=False, count=str(size), timeout=str(BATCH_TIMEOUT_SECONDS))

    def to_json(self, label: str, description: str) -> str:
        nodes = [
            {"type": "link in", "name": "Records in", "links": [], "l": True},
            *self._nodes,
            {"type": "link out", "name": "Outputs", "mode": "link", "links": [], "l": True},
        ]
        # The same config gives the same ids, and different configs can be imported side by side.
        id_prefix = sha256(json.dumps([label, nodes]).encode()).hexdigest()[:12]
        tab_id, *ids = (f"{id_prefix}{number:04x}" for number in range(len(nodes) + 1))
        entries = [{"id": tab_id, "type": "tab", "label": label, "disabled": False, "info": description}]
        for index, node in enumerate(nodes):
            row, column = divmod(index, _NODES_PER_ROW)
            entries.append({"id": ids[index], "z": tab_id, **node, "x": 140 + 240 * column, "y": 80 + 100 * row})
            entries[-1]["wires"] = [[next_id] for next_id in ids[index + 1 : index + 2]]
        return json.dumps(entries, indent=2, ensure_ascii=False) + "\n"

    def _add_join_node(self, mode: str, **settings: object) -> None:
        unused = {"key": "topic", "joiner": r"\n", "joinerType": "str", "accumulate": False}
        self._add_node("join", mode=mode, build="array", property="payload", propertyType="msg", **settings, **unused)

    def _add_node(self, node_type: str, **settings: object) -> None:
        self._nodes.append({"type": node_type, "name": self.node_name, **settings})


def needs_binary_delimiter(delimiter: str) -> bool:
    """Return whether Node-RED would read `delimiter` as an escape or an environment variable. It has no quoting."""
    return bool(_ESCAPE_OR_VARIABLE.search(delimiter))
