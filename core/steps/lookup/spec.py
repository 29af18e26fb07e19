"""The options, validation and output columns of the `lookup` step."""

from collections.abc import Mapping
from typing import Annotated, Literal

from splitwright.core.data.paths import ALL_ENTRIES, KeyPath, parse_path
from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import NonEmptyStr, Step, parse_path_option
from splitwright.core.steps.options import option


class Lookup(Step, frozen=True, kw_only=True, tag="lookup"):
    """Fetch a value by key from elsewhere in the record."""

    path: Annotated[
        str,
        option(
            "Add to",
            "The object to extend, or a list of them. If empty, the record itself is extended.",
            kind="lookup path",
            brief="The object, or list of objects, that has the key.",
        ),
    ] = ""
    key: Annotated[
        str | tuple[str, ...],
        option(
            "Key",
            "The path to the key from that object, or several paths for a compound key. A list of keys gives a list.",
            kind="lookup key",
            brief="The field that has the id to look up.",
        ),
    ]
    source: Annotated[
        str,
        option(
            "Look in",
            "The list or keyed object to search. A list that path also passes through stands for the same element.",
            kind="lookup source",
            brief="The list or keyed object to search.",
        ),
    ]
    source_key: Annotated[
        str | tuple[str, ...] | None,
        option(
            "Match on",
            "The path to the key from each entry, or several paths. A number matches a string with the same literal.",
            kind="source key",
            brief="The field of an entry that must equal the key.",
            derived="the entry's key or index",
        ),
    ] = None
    value: Annotated[
        str | None,
        option(
            "Value",
            "The path to the value to fetch from the matching entry.",
            kind="lookup value",
            brief="The field of the matching entry to fetch.",
            derived="the entry",
        ),
    ] = None
    to: Annotated[
        NonEmptyStr,
        option(
            "Store as",
            "The name of the new field. If it equals key, the value replaces the key.",
            brief="With the key's name, the value replaces the key.",
        ),
    ]
    on_missing: Annotated[
        Literal["null", "reject"],
        option(
            "If nothing matches",
            "What to do with an object whose key matches no entry.",
            brief="For a key that no entry has.",
            labels={"null": "Store null", "reject": "Skip the object"},
        ),
    ] = "null"

    @property
    def key_path(self) -> KeyPath:
        return parse_path(self.path)

    @property
    def source_path(self) -> KeyPath:
        """The parsed `source` option. `events.*` is the same source as `events`."""
        path = parse_path(self.source, allows_indices=True)
        return path.get_prefix(len(path.keys) - 1) if path.keys[-1:] == (ALL_ENTRIES,) else path

    @property
    def keys(self) -> tuple[str, ...]:
        return (self.key,) if isinstance(self.key, str) else self.key

    @property
    def source_keys(self) -> tuple[str, ...]:
        return (self.source_key,) if isinstance(self.source_key, str) else self.source_key or ()

    @property
    def replaces_key(self) -> bool:
        """Whether `to` names the key, as a path or as a column."""
        return len(self.keys) == 1 and (
            self.to == self.keys[0] or (self.to,) == parse_path(self.keys[0], allows_indices=True).keys
        )

    def check(self) -> None:
        parse_path_option(self.path, "path")
        for option_name, text in self._list_read_paths():
            parse_path_option(text, option_name, allows_indices=True)
        if not self.keys:
            raise ConfigError("Requires at least one path, such as customer_id.", "key")
        if not all(parse_path(key, allows_indices=True) for key in self.keys):
            raise ConfigError("A key has an empty path. Use a path such as customer_id.", "key")
        if len(self.keys) != max(len(self.source_keys), 1):
            raise ConfigError(
                f"Requires one path for each path of key, which has {len(self.keys)}, but has {len(self.source_keys)}.",
                "source_key",
            )

    def get_referenced_names(self) -> list[str]:
        paths = [parse_path(text, allows_indices=True) for _, text in self._list_read_paths()]
        return [*super().get_referenced_names(), *self.keys, *(name for path in paths for name in path.names)]

    def get_guaranteed_names(self, added_before: set[str]) -> set[str]:
        return added_before

    def get_fixed_columns(self, input_columns: tuple[str, ...]) -> tuple[str, ...]:
        is_added = input_columns and not self.key_path and not self.replaces_key
        return (*dict.fromkeys([*input_columns, self.to]),) if is_added else input_columns

    def get_fixed_types(self, input_types: Mapping[str, str]) -> dict[str, str]:
        return {name: value_type for name, value_type in input_types.items() if self.key_path or name != self.to}

    def _list_read_paths(self) -> list[tuple[str, str]]:
        """Return the option name and the text of each path but `path`."""
        keys = [("key", text) for text in self.keys] + [("source_key", text) for text in self.source_keys]
        return [*keys, ("source", self.source), ("value", self.value or "")]
