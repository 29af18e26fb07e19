"""The options that `payloads`, `messages`, `rows` and `tables` share."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec

from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import NonEmptyStr, Step, check_distinct_names, parse_path_option
from splitwright.core.steps.options import option


def _check_delimiter_applies(step: "SplitStep") -> str | None:
    if step.mode != "string":
        return 'Requires mode="string".'
    return "Ignored when fixed_length is set." if step.fixed_length else None


def _check_no_fixed_length(step: "SplitStep") -> str | None:
    return (
        f"Cannot be combined with fixed_length={step.fixed_length}."
        if step.fixed_length and step.mode != "object"
        else None
    )


def _find_item_path_conflict(step: "SplitStep") -> str | None:
    if step.mode == "string":
        return 'Cannot be combined with mode="string": substrings have no fields.'
    if step.adds_parts:
        return "Cannot be combined with parts=true: a join could not restore the rest of each item."
    return _check_no_fixed_length(step)


def _find_zip_conflict(step: "SplitStep") -> str | None:
    if step.mode != "array":
        return 'Requires mode="array".'
    if not step.key_path:
        return "Requires a non-empty path: the record itself has no sibling lists."
    if not isinstance(step.key_path.keys[-1], str):
        return f'Requires a path that ends in a single key, but path is "{step.path}".'
    return "Cannot be combined with parts=true." if step.adds_parts else _check_no_fixed_length(step)


class SplitStep(Step, frozen=True, kw_only=True):
    """The base of the steps that split the value at `path` into parts."""

    changes_cardinality = True

    path: Annotated[
        str, option("List to split", "The path to split. If empty, the record itself is split.", kind="path")
    ] = ""
    mode: Annotated[
        Literal["array", "object", "string"],
        option(
            "Mode",
            "Split an array into elements, an object into entries, or a string into substrings.",
            kind="mode",
            brief="",
            rare=True,
            labels={"array": "Array", "object": "Object", "string": "String"},
        ),
    ] = "array"
    delimiter: Annotated[
        NonEmptyStr,
        option(
            "Delimiter",
            "The text to split at. Empty substrings are kept.",
            kind="delimiter",
            ignored=_check_delimiter_applies,
        ),
    ] = ","
    trim: Annotated[
        bool, option("Trim whitespace", "Strip whitespace around each substring.", ignored=_check_delimiter_applies)
    ] = False
    fixed_length: Annotated[
        Annotated[int, msgspec.Meta(ge=0)],
        option(
            "Fixed length",
            "If above 0, split into chunks of this many elements or characters.",
            brief="The chunk size, in elements or characters.",
            rare=True,
            ignored=lambda step: 'Ignored when mode="object".' if step.mode == "object" else None,
        ),
    ] = 0
    item_path: Annotated[
        str | None,
        option(
            "Field to extract from each item",
            "Output this field, such as node, instead of the item.",
            kind="taken field",
            rare=True,
            renames=True,
            refused=_find_item_path_conflict,
        ),
    ] = None
    key_field: Annotated[
        NonEmptyStr,
        option(
            "Split key field",
            "The name of the added field for each entry's key.",
            kind="added name",
            ignored=lambda step: None if step.mode == "object" else 'Requires mode="object".',
        ),
    ] = "split_key"
    index_field: Annotated[
        NonEmptyStr | None,
        option("Index field", "Add a field with each part's zero-based index.", kind="added name", rare=True),
    ] = None
    single_as_list: Annotated[
        bool,
        option(
            "Treat a single value as a list",
            "For feeds converted from XML, where a single item is not wrapped in a list.",
            brief="For feeds converted from XML.",
            rare=True,
            ignored=lambda step: None if step.mode == "array" else 'Requires mode="array".',
        ),
    ] = False
    parse_json_text: Annotated[
        bool,
        option(
            "Parse JSON in text",
            "For queue messages whose body is JSON in a string.",
            brief="For queue messages with JSON in a string.",
            rare=True,
        ),
    ] = False
    zip_with: Annotated[
        tuple[str, ...] | None,
        option(
            "Zip with",
            "Sibling lists of the same length, which are split together with the list, index by index.",
            kind="keys",
            brief="Sibling lists of the same length, such as a, b.",
            rare=True,
            refused=_find_zip_conflict,
        ),
    ] = None

    @property
    def key_path(self) -> KeyPath:
        return parse_path(self.path)

    def get_referenced_names(self) -> list[str]:
        paths = [self.path, self.item_path or "", *(path for path, _ in self.get_parent_fields())]
        return [*(key for path in paths for key in parse_path(path, allows_indices=True).names), *(self.zip_with or ())]

    def get_added_fields(self) -> list[tuple[str, str]]:
        names = [(self.key_field, "key_field")] if self.mode == "object" else []
        return names + ([(self.index_field, "index_field")] if self.index_field else [])

    def check(self) -> None:
        path = parse_path_option(self.path, "path")
        super().check()
        if self.item_path is not None and (
            (item_path := parse_path_option(self.item_path, "item_path")).marked or item_path.has_wildcard
        ):
            raise ConfigError(
                f'"{self.item_path}" must not contain [] or *. To split a list inside each item, add it to path.',
                "item_path",
            )
        if self.zip_with and path.keys[-1] in self.zip_with:
            raise ConfigError(f'"{path.keys[-1]}" is the list being split. List only its siblings.', "zip_with")
        check_distinct_names(self.get_added_fields())

    def check_after(self, earlier: Sequence[Step]) -> None:
        if not self.key_path and earlier and earlier[-1].adds_parts:
            raise ConfigError(
                'Must not be empty after a step with parts=true. To split a wrapped part, use "value".', "path"
            )


def as_split(step: Step) -> SplitStep | None:
    """Return `step` if it splits a value, else None."""
    return step if isinstance(step, SplitStep) else None
