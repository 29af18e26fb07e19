"""Config edits. Each returns a valid config, or raises a ConfigError that says why the edit is impossible."""

from splitwright.core.editor.editing.changes import (
    get_disabled_reason,
    make_names_explicit,
    move_step,
    remove_step,
    set_options,
    set_source_files,
)
from splitwright.core.editor.editing.exclusions import can_exclude_field, drop_automatic_exclusions, exclude_field
from splitwright.core.editor.editing.fixes import (
    ConfigFix,
    find_dependent_step,
    find_fields_outside_tables,
    find_step_reading_field,
    get_cleared_option_labels,
    suggest_name_fix,
    suggest_path_fix,
)
from splitwright.core.editor.editing.path_selection import (
    add_step,
    change_type,
    get_implied_options,
    is_valid_path_target,
    set_path,
    set_typed_path,
)
from splitwright.core.editor.editing.splits import (
    fit_to_sample,
    select_node,
    select_row_per_record,
    select_step_type,
    select_typed_path,
    suggest_config,
)
from splitwright.core.editor.editing.step_input import StepInput
from splitwright.core.editor.editing.text_formats import (
    format_escapes,
    format_keys,
    format_size,
    parse_escapes,
    parse_keys,
    parse_size,
)
from splitwright.core.editor.rules.parent_fields import add_parent_field, format_parent_fields

__all__ = [
    "ConfigFix",
    "StepInput",
    "add_parent_field",
    "add_step",
    "can_exclude_field",
    "change_type",
    "drop_automatic_exclusions",
    "exclude_field",
    "find_dependent_step",
    "find_fields_outside_tables",
    "find_step_reading_field",
    "fit_to_sample",
    "format_escapes",
    "format_keys",
    "format_parent_fields",
    "format_size",
    "get_cleared_option_labels",
    "get_disabled_reason",
    "get_implied_options",
    "is_valid_path_target",
    "make_names_explicit",
    "move_step",
    "parse_escapes",
    "parse_keys",
    "parse_size",
    "remove_step",
    "select_node",
    "select_row_per_record",
    "select_step_type",
    "select_typed_path",
    "set_options",
    "set_path",
    "set_source_files",
    "set_typed_path",
    "suggest_config",
    "suggest_name_fix",
    "suggest_path_fix",
]
