"""Exports a config as a shell command or as a Python script."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from splitwright.core.config import Config, load_config
from splitwright.core.data.constants import LiteralFloat, encode_json
from splitwright.core.errors import ConfigError
from splitwright.core.export.portable import Export, make_runnable_config

_USAGE = "It reads standard input and writes JSON Lines. For files, add INPUT... -o OUTPUT at the end."
_OUTPUT_DIRECTORY = "outputs"
_NAMED_USAGE = (
    "It reads standard input, or the files added at the end, and writes a file for each name into"
    f" {_OUTPUT_DIRECTORY}, which must be new or empty. For one database or workbook, put -o x.sqlite or -o x.xlsx"
    f" in place of --out-dir {_OUTPUT_DIRECTORY}."
)
_MAX_COMMAND_LENGTH = 7000  # cmd.exe's limit is 8,191 characters. The rest is for the user's arguments.
_JSON_STRING = r'"(?:[^"\\]|\\.)*"'
_MAX_LINE_LENGTH = 88
_SCRIPT_TEMPLATE = '''\
"""Split the files named as arguments, or standard input, into JSON Lines {destination}."""

import sys
import traceback

try:
    from splitwright.core import SplitwrightError, {imports}parse_config, split_files

    config = parse_config(
        {config}
    )
except Exception:  # An uncaught exception exits 1, which would mean that the output is complete.
    traceback.print_exc()
    sys.exit(2)

if __name__ == "__main__":
    try:
        # {advice} For Python values, use split_values(config, records).
        report = split_files(config, sys.argv[1:] or [sys.stdin.buffer]{arguments})
    except SplitwrightError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except Exception as error:  # Its message is omitted, since it may quote a payload.
        traceback.print_tb(error.__traceback__)
        print(type(error).__name__, file=sys.stderr)
        sys.exit(2)
    print(report.line, *report.notes, *report.warnings, sep="\\n", file=sys.stderr)
    sys.exit(report.exit_status)
'''


def export_command(config: Config) -> Export:
    """The command refers to the config's file if that is up to date, and otherwise embeds the config as JSON."""
    is_named = config.named_outputs is not None
    prefix, usage = (
        (f"splitwright run --out-dir {_OUTPUT_DIRECTORY}", _NAMED_USAGE) if is_named else ("splitwright run", _USAGE)
    )
    if config.file and _is_saved(config) and (file := _quote_path(config.file)):
        return Export(f"{prefix} {file}\n", [usage])
    portable, notes = make_runnable_config(config)
    command = f"{prefix} {_quote_json(portable.to_dict())}\n"
    if len(command) > _MAX_COMMAND_LENGTH:
        raise ConfigError(
            f"This config is too long for a command line: {len(command):,} characters, where the limit is"
            f" {_MAX_COMMAND_LENGTH:,}. Export it as a config, and run that file."
        )
    return Export(command, [usage, "The command carries its config. It runs in a POSIX shell or cmd.exe.", *notes])


def export_python(config: Config) -> Export:
    portable, notes = make_runnable_config(config)
    literal = _format_literal(portable.to_dict(), " " * 8)
    imports = "as_spelled, " if 'as_spelled("' in literal else ""
    destination, arguments, advice = "on standard output", "", "A third argument names an output file."
    if config.named_outputs is not None:
        destination, arguments = f"files in the folder {_OUTPUT_DIRECTORY}", f', out_dir="{_OUTPUT_DIRECTORY}"'
        advice = 'output="x.sqlite" in place of out_dir makes a database.'
    return Export(
        _SCRIPT_TEMPLATE.format(
            imports=imports, config=literal, destination=destination, arguments=arguments, advice=advice
        ),
        notes,
    )


def _quote_path(file: Path) -> str | None:
    """Quote the path for this system's shell. Returns None if the shell would change it despite the quotes."""
    name = file.absolute().as_posix()
    if os.name == "posix":
        return shlex.quote(name)
    # Windows' shells expand these even in quotes, and a batch file is read in a local code page.
    return f'"{name}"' if name.isascii() and set(name).isdisjoint("%!$`") else None


def _quote_json(data: object) -> str:
    """Encode `data` as one JSON argument for both sh and cmd.exe. Shell metacharacters become JSON escapes."""

    def escape_string(string: re.Match[str]) -> str:
        text = re.sub(r"[^\w .,:/\[\]-]", _encode_unicode_escape, json.loads(string[0]), flags=re.ASCII)
        return f'\\"{text}\\"'

    return '"' + re.sub(_JSON_STRING, escape_string, encode_json(data).decode()) + '"'


def _encode_unicode_escape(character: re.Match[str]) -> str:
    code = ord(character[0])
    return f"\\u{code:04x}" if code <= 0xFFFF else json.dumps(character[0]).strip('"')


def _is_saved(config: Config) -> bool:
    """Return whether the config's file has this same config."""
    try:
        return config.file is not None and config.file.is_file() and load_config(config.file) == config
    except ConfigError:
        return False


def _format_literal(value: Any, indent: str) -> str:
    """Format JSON data as Python source, on one line if it fits."""
    inner_indent = indent + "    "
    if isinstance(value, dict):
        entries = [
            f"{_format_literal(key, inner_indent)}: {_format_literal(member, inner_indent)}"
            for key, member in value.items()
        ]
    elif isinstance(value, list):
        entries = [_format_literal(element, inner_indent) for element in value]
    elif isinstance(value, str) and value.isprintable():
        return json.dumps(value, ensure_ascii=False)
    else:
        return (
            f'as_spelled("{value!r}")' if isinstance(value, LiteralFloat) else repr(value)
        )  # Python reads 1.10 as 1.1.
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    line = ", ".join(entries)
    if "\n" in line or len(inner_indent + line) > _MAX_LINE_LENGTH:
        line = "\n" + "".join(f"{inner_indent}{entry},\n" for entry in entries) + indent
    return opening + line + closing
