"""The control for each kind of option. mypy checks that every kind has one.

Modules that the first form does not need are imported on first use, which keeps them out of the start-up time.
"""

from collections.abc import Callable
from typing import assert_never

from splitwright.core.steps.options import Option, OptionKind
from splitwright.gui.drawer import batching, controls, field_picker, picker, rows
from splitwright.gui.model.document import Document

ControlClass = Callable[[Document, Option], controls.Control]


def get_control_class(kind: OptionKind) -> ControlClass:
    match kind:
        case "switch":
            return controls.SwitchControl
        case "choice":
            return controls.ChoiceControl
        case "number":
            return controls.IntegerControl
        case "decimal":
            return controls.DecimalControl
        case "text" | "added name":
            return controls.TextControl
        case "description":
            return controls.WideTextControl
        case "json" | "columns tab":
            return controls.JsonControl
        case "mode":
            return controls.SegmentedControl
        case "delimiter":
            return controls.DelimiterControl
        case "keys":
            return controls.KeyListControl
        case "size":
            return controls.SizeLimitControl
        case "seconds":
            return controls.SecondsControl
        case "path":
            return picker.PathControl
        case "batch size":
            return batching.BatchSizeControl
        case "row prefix" | "item prefix":
            return rows.PrefixControl
        case "list contents":
            return rows.ItemTypeControl
        case "value column":
            return rows.ValueColumnControl
        case "empty row":
            return rows.EmptyListControl
        case "fields":
            from splitwright.gui.drawer import field_list

            return field_list.RecordFieldsControl
        case "taken field":
            return field_picker.ItemPathControl
        case "copied fields":
            return rows.CopyParentFieldsControl
        case "parent fields":
            from splitwright.gui.drawer import parent_fields

            return parent_fields.ParentFieldsControl
        case "map fields":
            from splitwright.gui.drawer import mapping

            return mapping.MapFieldsControl
        case "conditions":
            from splitwright.gui.drawer import conditions

            return conditions.ConditionsControl
        case "further paths":
            from splitwright.gui.drawer import remove_paths

            return remove_paths.RemovePathsControl
        case "table name":
            from splitwright.gui.drawer import tables

            return tables.TableNameControl
        case "table lists":
            from splitwright.gui.drawer import tables

            return tables.TableListsControl
        case "copied down":
            from splitwright.gui.drawer import tables

            return tables.CopyDownControl
        case "packed value":
            from splitwright.gui.drawer import unpack

            return unpack.PackedValueControl
        case "packing":
            from splitwright.gui.drawer import unpack

            return unpack.PackingControl
        case "base64":
            from splitwright.gui.drawer import unpack

            return unpack.Base64Control
        case "item field":
            from splitwright.gui.drawer import unpack

            return unpack.ItemFieldControl
        case "sibling field":
            from splitwright.gui.drawer import unpack

            return unpack.SiblingFieldControl
        case "cell field":
            from splitwright.gui.drawer import unpack

            return unpack.CellFieldControl
        case "children key":
            from splitwright.gui.drawer import unpack

            return unpack.ChildrenKeyControl
        case "cell names":
            from splitwright.gui.drawer import unpack

            return unpack.ColumnNamesControl
        case "lookup path":
            from splitwright.gui.drawer import lookup

            return lookup.LookupPathControl
        case "lookup key":
            from splitwright.gui.drawer import lookup

            return lookup.LookupKeyControl
        case "lookup source":
            from splitwright.gui.drawer import lookup

            return lookup.LookupSourceControl
        case "source key":
            from splitwright.gui.drawer import lookup

            return lookup.SourceKeyControl
        case "lookup value":
            from splitwright.gui.drawer import lookup

            return lookup.LookupValueControl
        case "group keys":
            from splitwright.gui.drawer import group

            return group.GroupKeyControl
        case "group fields":
            from splitwright.gui.drawer import group

            return group.GroupFieldsControl
        case _:
            assert_never(kind)


def get_rare_variant(kind: OptionKind) -> ControlClass | None:
    """Return the control shown under "More options" while the sample makes the main control irrelevant."""
    match kind:
        case "list contents":
            return rows.RareItemTypeControl
        case "value column":
            return rows.RareValueColumnControl
        case "parent fields":
            from splitwright.gui.drawer import parent_fields

            return parent_fields.RareParentFieldsControl
    return None
