"""Loads, validates and saves configs."""

import json
import os
import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import msgspec
from msgspec.structs import astuple, replace

from splitwright.core.config.messages import describe_invalid_choice, describe_validation_error
from splitwright.core.data.constants import Constant, as_spelled, encode_json, to_json_data
from splitwright.core.errors import ConfigError, find_closest_match, format_suggestion
from splitwright.core.files import StrPath, decode_text, parse_json, save_atomically
from splitwright.core.readers.options import DEFAULT_INPUT, InputOptions, is_known_encoding
from splitwright.core.schema.location import split_schema_location
from splitwright.core.steps import STEP_TYPES
from splitwright.core.steps.base import NonEmptyStr
from splitwright.core.steps.options import Option, get_options, option

if TYPE_CHECKING:
    from splitwright.core.steps import AnyStep

VERSION = 1
_CONFIG_HINT = 'A config is an object, such as {"version": 1, "steps": [{"type": "rows", "path": "items"}]}.'
_DELIMITER_HINT = r'Must be ",", ";", "|" or "\t".'


class ConfigTest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An input and the file with its expected outputs. Both paths are relative to the config."""

    input: NonEmptyStr
    expected: NonEmptyStr


class ConfigFile(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """A Splitwright config: the steps that split JSON records."""

    editor_schema: Annotated[str | None, option("Editor schema", "For editors; no effect on a run.")] = msgspec.field(
        default=None, name="$schema"
    )
    version: Annotated[int, msgspec.Meta(ge=1, le=VERSION), option("Version", "The version of the config format.")]
    name: Annotated[str | None, option("Name", "A display name; no effect on a run.")] = None
    description: Annotated[str | None, option("Description", "A comment, which exported schemas repeat.")] = None
    sample: Annotated[
        str | None, option("Sample", "An example input for the window, check and export, relative to the config.")
    ] = None
    input: Annotated[InputOptions, option("Input", "How to read the records.", derived="`{}`")] = DEFAULT_INPUT
    schema: Annotated[
        str | dict[str, Any] | None,
        option(
            "Schema", "The records' JSON Schema: inline, or a file relative to the config, with an optional #/pointer."
        ),
    ] = None
    validate: Annotated[
        bool, option("Skip records that fail the schema", "Invalid records are written to the rejects.")
    ] = False
    steps: Annotated[
        list[Any], msgspec.Meta(min_length=1), option("Steps", "Each step's outputs are the next step's records.")
    ]
    tests: Annotated[
        tuple[ConfigTest, ...],
        option("Save as test", "The inputs and expected outputs for `splitwright test`, relative to the config."),
    ] = ()


class Config(msgspec.Struct, frozen=True, dict=True):
    """A validated config. Create one with `load_config` or `parse_config`."""

    steps: tuple["AnyStep", ...]
    name: str | None = None
    sample: str | None = None
    schema: str | dict[str, Any] | None = None
    validate: bool = False
    editor_schema: str | None = None
    input: InputOptions = DEFAULT_INPUT
    description: str | None = None
    tests: tuple[ConfigTest, ...] = ()
    file: Path | None = None
    """The file that the config was loaded from or saved to. Equality ignores it."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and astuple(self)[:-1] == astuple(other)[:-1]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.steps)

    def replace(self, **changes: Any) -> "Config":
        """Return a copy with `changes` applied to its attributes. The result is not validated."""
        return replace(self, **changes)

    @property
    def directory(self) -> Path:
        """The directory that `sample`, `schema` and `tests` are relative to."""
        return self.file.parent if self.file else Path()

    @property
    def fixed_columns(self) -> tuple[str, ...]:
        """The columns that every output table has, regardless of the data."""
        columns: tuple[str, ...] = ()
        for step in self.steps:
            columns = step.get_fixed_columns(columns)
        return columns

    @property
    def fixed_types(self) -> dict[str, str]:
        """The types that `map` steps declare for output columns, by column name."""
        types: dict[str, str] = {}
        for step in self.steps:
            types = step.get_fixed_types(types)
        return types

    @property
    def named_outputs(self) -> Mapping[str, tuple[str, ...]] | None:
        """The named outputs that exist even without rows, each with its leading columns. None for unnamed outputs."""
        return self.steps[-1].get_fixed_outputs() if self.steps[-1].names_outputs else None

    @property
    def outputs_batches(self) -> bool:
        """Whether an array output is a batch of items, as opposed to an array value from the input."""
        last = next((step for step in reversed(self.steps) if step.changes_cardinality), None)
        return last is not None and last.outputs_batches

    @property
    def has_timeout(self) -> bool:
        return any(step.has_timeout for step in self.steps)

    @cached_property
    def parallel_step_count(self) -> int:
        """The number of steps before the first that needs the whole stream in order."""
        return next((index for index, step in enumerate(self.steps) if step.ordered), len(self.steps))

    @cached_property
    def total_step_depth(self) -> int:
        """The sum of the steps' JSON nesting depths, which bounds the levels that they can add to a record."""
        return sum(_measure_depth(msgspec.to_builtins(step, enc_hook=str)) for step in self.steps)

    @property
    def schema_file(self) -> Path | None:
        if not isinstance(self.schema, str):
            return None
        return self.directory / split_schema_location(self.schema, self.directory)[0]

    def get_files(self) -> list[Path]:
        """Return the paths of the config file and the schema file, omitting any that does not apply."""
        return [file for file in (self.file, self.schema_file) if file]

    def to_dict(self) -> dict[str, Any]:
        """Return the config as JSON data, omitting options that have their default value."""
        data = {
            "$schema": self.editor_schema,
            "version": VERSION,
            "name": self.name,
            "description": self.description,
            "sample": self.sample,
            "schema": self.schema,
            "validate": self.validate or None,
            "input": msgspec.to_builtins(self.input) or None,
            "steps": [*map(step_to_dict, self.steps)],
            "tests": [*map(msgspec.to_builtins, self.tests)] or None,
        }
        return {key: value for key, value in data.items() if value is not None}

    def to_json(self) -> str:
        return msgspec.json.format(encode_json(self.to_dict()), indent=2).decode() + "\n"

    def relocate(self, file: StrPath) -> "Config":
        """Return a copy located at `file`, with `sample`, `schema` and `tests` adjusted to name the same files."""
        target = Path(file).absolute()

        def rebase_path(name: str) -> str:
            if target.parent == self.directory:
                return name
            try:
                return Path(os.path.relpath(self.directory / name, target.parent)).as_posix()
            except ValueError:  # On Windows, there is no relative path between drives.
                return (self.directory / name).absolute().as_posix()

        schema = self.schema
        if isinstance(schema, str):
            name, pointer = split_schema_location(schema, self.directory)
            schema = rebase_path(name) + pointer
        tests = tuple(ConfigTest(rebase_path(test.input), rebase_path(test.expected)) for test in self.tests)
        return replace(self, file=target, sample=self.sample and rebase_path(self.sample), schema=schema, tests=tests)


def _measure_depth(value: object) -> int:
    """`1` gives 0, and `{"a": [1]}` gives 2."""
    depth, level = 0, [value]
    while containers := [item for item in level if isinstance(item, dict | list | tuple)]:
        depth += 1
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    return depth


def load_config(file: StrPath) -> Config:
    """Read and validate a config file."""
    path = Path(file).absolute()
    try:
        text = decode_text(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeError:
        raise ConfigError(f"{file} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    return parse_config_text(text, str(file), path)


def parse_config_text(text: str, name: str, file: Path | None = None) -> Config:
    """Parse and validate JSON `text`. `name` identifies its source in error messages."""
    try:
        data = parse_json(text)
    except (ValueError, msgspec.ValidationError) as error:
        raise ConfigError(f"{name} is not valid JSON: {error}") from None
    distinctive_keys = get_options(ConfigFile).keys() - {"name", "description", "tests", "$schema"}
    if not isinstance(data, dict) or data.keys().isdisjoint(distinctive_keys):
        raise ConfigError(f"{name} is not a config. {_CONFIG_HINT}")
    literal_data = json.loads(text, object_pairs_hook=_reject_duplicate_keys, parse_float=as_spelled)
    return parse_config(data | {key: literal_data[key] for key in data if key == "steps"}, file)


def _reject_duplicate_keys(members: list[tuple[str, object]]) -> dict[str, object]:
    for key, occurrence_count in Counter(key for key, _ in members).most_common(1):
        if occurrence_count > 1:
            raise ConfigError("This is given twice in one object. Remove one of the duplicate keys.", key)
    return dict(members)


def save_config(config: Config, file: StrPath) -> Config:
    """Write `config` to `file` atomically, and return it with its paths relative to `file`."""
    relocated = config.relocate(file)
    save_atomically(Path(file), relocated.to_json().encode())
    return relocated


def parse_config(data: object, file: Path | None = None) -> Config:
    """Validate a config given as JSON data."""
    if not isinstance(data, Mapping):
        raise ConfigError(_CONFIG_HINT)
    version = data.get("version")
    if type(version) is int and version > VERSION:
        raise ConfigError(f"This config was made by a newer Splitwright (format {version}). Upgrade to open it.")
    options = get_options(ConfigFile)
    parsed_later = {"steps": list[Any], "input": dict[str, Any]}
    values = _convert_options(
        data, options | {name: replace(options[name], type=raw) for name, raw in parsed_later.items()}
    )
    if "input" in values:
        values["input"] = parse_input_options(values["input"])
    if not values["steps"]:
        raise ConfigError("Add at least one step.", "steps")
    if values.get("validate") and values.get("schema") is None:
        raise ConfigError("validate=true requires the schema option.", "validate")
    if isinstance(schema := values.get("schema"), str) and re.match(r"\w{2,}://", schema):
        raise ConfigError(f"{schema} is a URL, and schemas are never downloaded. Use a local copy.", "schema")
    steps: list[AnyStep] = []
    for number, step_data in enumerate(values.pop("steps"), 1):
        try:
            step = parse_step(step_data)
            if steps and steps[-1].names_outputs:
                raise ConfigError(
                    f"No step can follow {steps[-1].type}, which names the outputs. Move it last.", "type"
                )
            step.check_after(steps)
        except ConfigError as error:
            raise ConfigError(error.problem, error.option, number) from None
        steps.append(step)
    del values["version"]
    return Config(tuple(steps), editor_schema=values.pop("$schema", None), file=file, **values)


def parse_input_options(data: Mapping[str, object]) -> InputOptions:
    """Validate a config's `input` object."""
    try:
        options = InputOptions(**_convert_options(data, get_options(InputOptions)))
    except ConfigError as error:
        problem = _DELIMITER_HINT if error.option == "delimiter" else error.problem
        raise ConfigError(problem, f"input.{error.option}") from None
    if options.encoding is not None and not is_known_encoding(options.encoding):
        problem = f'No such encoding: "{options.encoding}". Common ones are utf-8, cp1252, latin-1 and shift_jis.'
        raise ConfigError(problem, "input.encoding")
    return options


def parse_step(data: object) -> "AnyStep":
    """Validate one step given as JSON data."""
    if not isinstance(data, Mapping):
        raise ConfigError('A step is an object, such as {"type": "rows", "path": "items"}.')
    type_name = data.get("type")
    if not isinstance(type_name, str) or type_name not in STEP_TYPES:
        raise ConfigError(describe_invalid_choice(type_name, STEP_TYPES), "type")
    step_type = STEP_TYPES[type_name]
    step_data = {key: value for key, value in data.items() if key != "type"}
    options = get_options(step_type)
    step = step_type(**{options[name].attribute: value for name, value in _convert_options(step_data, options).items()})
    step.check()
    return step


def step_to_dict(step: "AnyStep") -> dict[str, Any]:
    specs = [spec for spec in get_options(type(step)).values() if spec.is_set(step)]
    specs.sort(key=lambda spec: spec.name == "optional")
    return {"type": step.type, **to_json_data({spec.name: spec.get_value(step) for spec in specs})}


def generate_config_schema() -> dict[str, Any]:
    """Return the JSON Schema of a config file."""
    from splitwright.core.steps import AnyStep

    # ConfigFile does not name AnyStep, which would import the spec of every step.
    _, *steps_metadata = get_args(ConfigFile.__annotations__["steps"])
    fields: Any = [("steps", Annotated[list[AnyStep], *steps_metadata])]
    namespace = {"__doc__": ConfigFile.__doc__}
    typed_file = msgspec.defstruct("ConfigFile", fields, bases=(ConfigFile,), namespace=namespace, kw_only=True)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **msgspec.json.schema(typed_file, schema_hook=lambda _: {"description": "Any JSON value."}),
    }


def _convert_options(data: Mapping[str, object], options: Mapping[str, Option]) -> dict[str, Any]:
    """Convert each value in `data` to its option's type. Raises a ConfigError for an unknown or missing option."""
    values = {}
    for name, value in data.items():
        if name not in options:
            if step_names := [type_name for type_name, step in STEP_TYPES.items() if name in get_options(step)]:
                raise ConfigError(f"No such option here. These steps have it: {', '.join(step_names)}.", name)
            hint = format_suggestion(find_closest_match(str(name), options)) or f" Choose from {', '.join(options)}."
            raise ConfigError(f"No such option.{hint}", name)
        values[name] = _convert_option(value, options[name])
    for name, spec in options.items():
        if spec.required and name not in values:
            raise ConfigError(f"This is required. {spec.hint}", name)
    return values


def _convert_option(value: object, spec: Option) -> Any:
    try:
        converted = msgspec.convert(value, spec.type, dec_hook=lambda _, data: Constant.from_data(data))
        encode_json(value)
    except UnicodeEncodeError:
        raise ConfigError(
            "The value has an unpaired surrogate (\\ud800 to \\udfff). Remove or complete it.", spec.name
        ) from None
    except msgspec.ValidationError as error:
        problem = (
            describe_invalid_choice(value, spec.choices)
            if spec.choices
            else describe_validation_error(error, value, spec.type)
        )
        raise ConfigError(problem, spec.name) from None
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{error}.", spec.name) from None
    return None if converted == () and spec.default is None else converted
