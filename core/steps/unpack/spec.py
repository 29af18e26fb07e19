"""The options, validation and output columns of the `unpack` step."""

from collections.abc import Callable
from typing import Annotated, Literal

import msgspec

from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import Step, check_distinct_names, parse_path_option
from splitwright.core.steps.options import option

Packing = Literal["json", "jsonl", "text", "pairs", "columns", "tree", "dynamodb", "otlp"]
LIST_PACKINGS = ("pairs", "columns", "tree")
"""The formats whose packed value is a list."""
TREE_FIELDS = ("_node", "_parent_node", "_depth")


def _require_packing(packing: Packing) -> Callable[["Unpack"], str | None]:
    return lambda step: None if step.packing == packing else f'Requires as="{packing}".'


class Unpack(Step, frozen=True, kw_only=True, tag="unpack"):
    """Decode an encoded value in place."""

    path: Annotated[
        str,
        option(
            "Field to unpack",
            "The path to the value, which is replaced in place. If empty, the record itself is unpacked.",
            kind="packed value",
            brief="The value is replaced in place.",
        ),
    ] = ""
    packing: Annotated[
        Packing,
        option(
            "Format",
            "How the value is encoded.",
            brief="",
            kind="packing",
            labels={
                "json": "JSON in text",
                "jsonl": "JSON Lines in text",
                "text": "Text in base64",
                "pairs": "Key-value pairs",
                "columns": "Values with separate column names",
                "tree": "Tree of nested nodes",
                "dynamodb": "DynamoDB values",
                "otlp": "OpenTelemetry values",
            },
        ),
    ] = msgspec.field(name="as")
    base64: Annotated[bool, option("Decode base64 first", "Also decompresses gzip data.", kind="base64")] = False
    key: Annotated[
        str, option("Key", "The path to the key in each pair.", kind="item field", ignored=_require_packing("pairs"))
    ] = "key"
    value: Annotated[
        str,
        option("Value", "The path to the value in each pair.", kind="item field", ignored=_require_packing("pairs")),
    ] = "value"
    lowercase: Annotated[
        bool,
        option(
            "Lower-case keys", "For case-insensitive keys, such as HTTP headers.", ignored=_require_packing("pairs")
        ),
    ] = False
    names: Annotated[
        tuple[str, ...] | None,
        option(
            "Column names",
            "The column names, in order.",
            kind="cell names",
            brief="In order, separated by commas.",
            ignored=_require_packing("columns"),
        ),
    ] = None
    names_from: Annotated[
        str | None,
        option(
            "Column names from",
            "The path to the column names, from the object that contains the list or else from an enclosing object.",
            kind="sibling field",
            brief="A list beside or above it that has the names.",
            before="names",
            ignored=_require_packing("columns"),
        ),
    ] = None
    cell_path: Annotated[
        str | None,
        option(
            "Value in each cell",
            "The path to take from each cell that is an object or a list. A cell without it gives null.",
            kind="cell field",
            brief='For cells such as {"value": 7}.',
            ignored=_require_packing("columns"),
        ),
    ] = None
    children: Annotated[
        str,
        option(
            "Children", "The key that holds a node's children.", kind="children key", ignored=_require_packing("tree")
        ),
    ] = "children"
    keep_text: Annotated[
        bool,
        option("Keep other text", "A string that is not JSON passes unchanged.", ignored=_require_packing("json")),
    ] = False

    @property
    def key_path(self) -> KeyPath:
        return parse_path(self.path)

    @property
    def applies_to_elements(self) -> bool:
        """Whether each element of a list at `path` is unpacked, instead of the list as a whole."""
        if self.path.rstrip().endswith(("[]", "[*]")):
            return True
        return self.packing == "dynamodb" or (not self.key_path and self.packing not in LIST_PACKINGS)

    def check(self) -> None:
        path = parse_path_option(self.path, "path")
        for name in ("key", "value", "names_from", "cell_path"):
            parse_path_option(getattr(self, name) or "", name, allows_indices=True)
        if self.packing == "text" and not self.base64:
            raise ConfigError('as="text" requires base64=true.', "base64")
        if self.packing == "columns":
            if (self.names is None) == (self.names_from is None):
                raise ConfigError('as="columns" requires exactly one of names and names_from.', "names")
            if self.names_from is not None and not path:
                raise ConfigError(
                    "Requires a non-empty path: the record itself has no sibling fields. Use names instead.",
                    "names_from",
                )
            check_distinct_names([(name, "names") for name in self.names or ()])

    def get_referenced_names(self) -> list[str]:
        return super().get_referenced_names() or ([self.key, self.value] if self.packing == "pairs" else [])

    def get_guaranteed_names(self, added_before: set[str]) -> set[str]:
        return added_before if self.key_path else set()
