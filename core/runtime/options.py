"""Derives the writers' options from the config and the caller's arguments."""

import os
from zlib import crc32

from msgspec.structs import replace

from splitwright.core.config import Config, step_to_dict
from splitwright.core.data.constants import encode_json
from splitwright.core.errors import OutputError
from splitwright.core.steps.remove.spec import Remove
from splitwright.core.writers.base import ConfigIdentity, WriterOptions


def build_writer_options(config: Config, csv_verbatim: bool, csv_delimiter: str | None, csv_bom: bool) -> WriterOptions:
    return WriterOptions(
        config.fixed_columns,
        config.fixed_types,
        config.named_outputs,
        config.steps[-1].get_table_links(),
        named_types=config.steps[-1].get_fixed_output_types(config.fixed_types),
        batches=config.outputs_batches,
        csv_verbatim=csv_verbatim,
        csv_delimiter=None if csv_delimiter is None else _parse_delimiter(csv_delimiter),
        csv_bom=csv_bom,
        config_identity=_identify_config(config),
    )


def needs_private_rejects(config: Config) -> bool:
    """Rejects contain records as they were read, including the keys that a `remove` step deletes."""
    return any(isinstance(step, Remove) for step in config.steps)


def _identify_config(config: Config) -> ConfigIdentity:
    path_hash = f"{crc32(os.fsencode(config.file.resolve())):08x}" if config.file else ""
    steps = [step_to_dict(replace(step, description=None)) for step in config.steps]
    return ConfigIdentity(f"{crc32(encode_json(steps)):08x}", path_hash)


def _parse_delimiter(delimiter: str) -> str:
    """Numbers and booleans are written unquoted, so no character that they can contain is a valid delimiter."""
    if delimiter in ("tab", "\\t"):
        return "\t"
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter.isalnum() or delimiter in '"+-.\r\n\0':
        raise OutputError(
            f"--csv-delimiter {delimiter!r} is invalid. Use the word tab, or one ASCII character such as ; or |,"
            ' other than a letter, a digit, a line break and the characters " + - and the period.'
        )
    return delimiter
