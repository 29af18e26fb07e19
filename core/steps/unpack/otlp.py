"""Converting OpenTelemetry's attribute lists and typed values into plain JSON."""

from functools import partial

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children, iter_children
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import get_field, select_fields
from splitwright.core.data.scalars import abbreviate_value, convert_to_numbers
from splitwright.core.engine.operator import Fault, StepContext
from splitwright.core.engine.rewriting import Transform, Transformed, transform_rows
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_NULL, KIND_OBJECT, KIND_STRING
from splitwright.core.steps.unpack.nesting import (
    classify_keys,
    find_kind_faults,
    get_only_members,
    transform_children,
)
from splitwright.core.steps.unpack.pairs import convert_pairs

_PLAIN, _NUMBER, _ARRAY, _KEY_VALUE_LIST = range(1, 5)
_VALUE_TYPES = {
    "stringValue": _PLAIN,
    "boolValue": _PLAIN,
    "bytesValue": _PLAIN,
    "intValue": _NUMBER,
    "doubleValue": _NUMBER,
    "arrayValue": _ARRAY,
    "kvlistValue": _KEY_VALUE_LIST,
}
"""The fields of the protocol's `AnyValue` message, of which one is set."""
_is_value_type = _VALUE_TYPES.__contains__

_BODY, _ATTRIBUTES, _OTHER_ATTRIBUTES = range(1, 4)


def _classify_field(name: str) -> int:
    if name.endswith(("Attributes", "_attributes")):
        return _OTHER_ATTRIBUTES
    return {"body": _BODY, "attributes": _ATTRIBUTES}.get(name, 0)


class OtlpConverter:
    """`{"attributes":[{"key":"a","value":{"intValue":"1"}}]}` gives `{"attributes":{"a":1}}`, at any depth."""

    def __init__(self, context: StepContext) -> None:
        self._context = context

    def convert(self, values: Column, locations: Locations, is_any_value: IntArray | None = None) -> Transformed:
        """An object whose only field is a value type is an `AnyValue`.

        The mask `is_any_value` has the rows where the protocol expects one. There, unknown fields are ignored.
        """
        values = self._context.deduplicate(values, locations)
        candidates = values
        if is_any_value is not None and (rows := (is_any_value & count_children(values).is_greater(1)).find_nonzero()):
            candidates = values.put(rows, select_fields(values.take(rows), _is_value_type))
        members = get_only_members(candidates)
        types = classify_keys(members, lambda name: _VALUE_TYPES.get(name, 0))
        is_set = members.match(KIND_ANY & ~KIND_NULL)
        cases: list[tuple[IntArray, Transform]] = [
            (types.is_equal(_NUMBER), _convert_numbers),
            (types.is_equal(_ARRAY) & is_set, partial(self._convert_wrapped_lists, self._convert_array_values)),
            (types.is_equal(_KEY_VALUE_LIST) & is_set, partial(self._convert_wrapped_lists, self._convert_attributes)),
            (values.match(KIND_ARRAY), partial(transform_children, KIND_ARRAY, self.convert)),
            (
                values.match(KIND_OBJECT) & types.is_equal(0),
                partial(transform_children, KIND_OBJECT, self._convert_fields),
            ),
        ]
        result = Transformed(values.replace_where(types, members), {})
        for mask, transform in cases:
            result = transform_rows(result, mask, transform, locations)
        return result

    def _convert_fields(self, fields: Column, locations: Locations) -> Transformed:
        """A list such as `filteredAttributes` is converted only if it is a list of attributes."""
        roles = classify_keys(fields, _classify_field)
        is_attribute_list = fields.match(KIND_ARRAY) & roles.is_equal(_ATTRIBUTES)
        if roles.is_equal(_OTHER_ATTRIBUTES).any():
            is_attribute_list |= _match_attribute_lists(fields.keep_where(roles.is_equal(_OTHER_ATTRIBUTES)))
        results, faults = self.convert(
            fields.keep_where(is_attribute_list.is_equal(0)), locations, roles.is_equal(_BODY)
        )
        result = Transformed(results.coalesce(fields), faults)
        return transform_rows(result, is_attribute_list, self._convert_attributes, locations)

    def _convert_wrapped_lists(self, convert_lists: Transform, wrappers: Column, locations: Locations) -> Transformed:
        """Apply `convert_lists` to the list in each `{"values":[...]}`. An empty list is omitted there."""
        lists = self._context.get_field(wrappers, "values", locations).coalesce(wrappers.fill_constant(b"[]"))
        results, faults = convert_lists(lists, locations)
        return Transformed(results, faults | find_kind_faults(wrappers, KIND_OBJECT, "an object"))

    def _convert_array_values(self, lists: Column, locations: Locations) -> Transformed:
        return transform_children(KIND_ARRAY, self._convert_any_values, lists, locations)

    def _convert_any_values(self, values: Column, locations: Locations) -> Transformed:
        """An `AnyValue` that is missing or `{}` gives null."""
        is_empty = values.match(KIND_OBJECT) & count_children(values).is_equal(0)
        values = values.replace_where(is_empty | values.nodes.is_equal(0), values.fill_null())
        return self.convert(values, locations, kernel.fill_array(1, len(values)))

    def _convert_attributes(self, lists: Column, locations: Locations) -> Transformed:
        objects, faults = convert_pairs(self._read_attributes, lists, locations)
        return Transformed(objects, faults | find_kind_faults(lists, KIND_ARRAY, "a list of attributes"))

    def _read_attributes(self, attributes: Column, locations: Locations) -> tuple[Column, Transformed]:
        names = self._context.get_field(attributes, "key", locations)
        values, faults = self._convert_any_values(
            self._context.get_field(attributes, "value", locations), locations.enter_field("value", attributes)
        )
        for row in names.find_rows(KIND_ANY & ~KIND_STRING):
            faults[row] = Fault(f'has the attribute {abbreviate_value(attributes, row)}, which has no text at "key".')
        return names, Transformed(values, faults)


def _convert_numbers(values: Column, _: Locations) -> Transformed:
    """`"NaN"` and `"Infinity"` stay strings."""
    return Transformed(convert_to_numbers(values).coalesce(values), {})


def _match_attribute_lists(values: Column) -> IntArray:
    """Return the mask of the arrays in which every element has a string at `key`."""
    other_counts: IntArray = kernel.fill_array(0, len(values))
    for children in iter_children(values, KIND_ARRAY):
        is_other = get_field(children.values, "key").match(KIND_ANY & ~KIND_STRING)
        other_counts += is_other.sum_by_group(children.get_source_rows(), len(values))
    return other_counts.select(0, values.match(KIND_ARRAY))
