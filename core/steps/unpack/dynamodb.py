"""Converting DynamoDB's attribute values into plain JSON."""

from functools import partial

from splitwright.core.data.column import Column
from splitwright.core.data.locations import Locations
from splitwright.core.data.scalars import abbreviate_value, convert_to_numbers
from splitwright.core.engine.operator import Fault, StepContext
from splitwright.core.engine.rewriting import Transform, Transformed, transform_rows
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_BOOLEAN, KIND_MISSING, KIND_OBJECT, KIND_STRING
from splitwright.core.steps.unpack.nesting import classify_keys, get_only_members, transform_children

_PLAIN_KINDS = {"s": KIND_STRING, "b": KIND_STRING, "bool": KIND_BOOLEAN, "ss": KIND_ARRAY, "bs": KIND_ARRAY}
"""The type tags whose value needs no conversion, with its kind. Tags are in lower case, since SDKs differ in case."""
_NULL, _NUMBER, _NUMBER_SET, _LIST, _MAP = range(1, 6)
_CONVERSIONS = {
    "null": _NULL,
    "nul": _NULL,
    "nullvalue": _NULL,
    "n": _NUMBER,
    "ns": _NUMBER_SET,
    "l": _LIST,
    "m": _MAP,
}


class DynamoDbConverter:
    """`{"id":{"N":"7"},"tags":{"L":[{"S":"a"}]}}` gives `{"id":7,"tags":["a"]}`."""

    def __init__(self, context: StepContext) -> None:
        self._context = context

    def convert(self, objects: Column, locations: Locations) -> Transformed:
        objects = self._context.deduplicate(objects, locations)
        return transform_children(KIND_OBJECT, self._convert_attributes, objects, locations)

    def _convert_attributes(self, attributes: Column, locations: Locations) -> Transformed:
        values = get_only_members(self._context.deduplicate(attributes, locations))
        conversions = classify_keys(values, lambda tag: _CONVERSIONS.get(tag.lower(), 0))
        plain_kinds = classify_keys(values, lambda tag: _PLAIN_KINDS.get(tag.lower(), 0))
        is_valid = conversions
        for kind in {*_PLAIN_KINDS.values()}:
            is_valid |= plain_kinds.is_equal(kind) & values.match(kind)
        faults = {
            row: Fault(
                f'has {abbreviate_value(attributes, row)}, which is not a DynamoDB value such as {{"S": "text"}}.'
                " Set path to the object that has such values."
            )
            for row in is_valid.find_zeros()
        }
        transforms: dict[int, Transform] = {
            _NULL: lambda nulls, _: Transformed(nulls.fill_null(), {}),
            _NUMBER: _convert_numbers,
            _NUMBER_SET: partial(transform_children, KIND_ARRAY, _convert_numbers),
            _LIST: partial(transform_children, KIND_ARRAY, self._convert_attributes),
            _MAP: self.convert,
        }
        result = Transformed(values, faults)
        for conversion, transform in transforms.items():
            result = transform_rows(result, conversions.is_equal(conversion), transform, locations)
        return result


def _convert_numbers(values: Column, _: Locations) -> Transformed:
    numbers = convert_to_numbers(values)
    rows = numbers.find_rows(KIND_MISSING)
    return Transformed(
        numbers, {row: Fault(f"has {abbreviate_value(values, row)} where a number is expected.") for row in rows}
    )
