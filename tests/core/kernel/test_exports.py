"""Properties of all public kernels, which a new kernel is tested for as soon as it is exported."""

import inspect

import pytest

from splitwright.core.kernel import exports
from splitwright.core.kernel.constants import KIND_ARRAY, NULL_NODE
from support.kernel.fuzzer import FuzzCase

NODE_PARAMETERS = {"nodes", "children", "left", "right", "columns"}
KEY_PARAMETERS = {"key", "keys", "old_keys", "new_keys", "column_keys", "separator"}
PARALLEL_PARAMETERS = {"right", "columns", "parent_rows", "indices", "keep", "old_keys", "new_keys", "kinds_by_key"}
PARAMETERS_BY_KERNEL = {
    name: inspect.signature(function).parameters
    for name, function in vars(exports).items()
    if inspect.isfunction(function)
}


def find_parameters(names):
    return [
        (kernel_name, name)
        for kernel_name, parameters in PARAMETERS_BY_KERNEL.items()
        for name in parameters
        if name in names
    ]


def call_kernel(kernel, tape, kernel_name, **elements_by_parameter):
    """Call a kernel with valid arguments for one row, except for those in `elements_by_parameter`."""
    arguments = []
    for name, parameter in PARAMETERS_BY_KERNEL[kernel_name].items():
        default = {
            "parent_rows": [0],
            "positions": [0],
            "kinds_by_key": [0] * len(tape.keys),
            "kinds": [KIND_ARRAY],
        }.get(name, [1])
        elements, annotation = elements_by_parameter.get(name, default), str(parameter.annotation)
        if parameter.annotation is exports.Tape:
            arguments.append(kernel.Tape() if name == "target" else tape)
        elif "IntArray" in annotation:
            array = kernel.IntArray(elements)
            arguments.append([array] if annotation.startswith("list") else array)
        else:
            arguments.append(b"" if "bytes" in annotation else 0 if name == "start_row" else elements[0])
    return getattr(kernel, kernel_name)(*arguments)


def test_compiled_module_has_the_same_public_names(compiled_kernel):
    assert sorted(compiled_kernel.__all__) == sorted(exports.__all__)
    compiled_functions = {
        name
        for name, value in vars(compiled_kernel).items()
        if inspect.isroutine(value) and value.__module__ == compiled_kernel.__name__ and not name.startswith("_")
    }
    assert compiled_functions == {*PARAMETERS_BY_KERNEL}


@pytest.mark.parametrize(("kernel_name", "parameter"), find_parameters(NODE_PARAMETERS | KEY_PARAMETERS))
def test_index_out_of_range_is_refused(kernel, tape, kernel_name, parameter):
    assert tape.keys.get_id("a") == NULL_NODE == 1
    for index in (2, -1, 2**32 + 1, -(2**63)):
        with pytest.raises(IndexError, match="out of range"):
            call_kernel(kernel, tape, kernel_name, **{parameter: [index]})
    call_kernel(kernel, tape, kernel_name)


@pytest.mark.parametrize(("kernel_name", "parameter"), find_parameters(PARALLEL_PARAMETERS))
def test_array_of_another_size_is_refused(kernel, tape, kernel_name, parameter):
    tape.keys.get_id("a")
    for size in (0, 3):
        with pytest.raises(ValueError, match="expected an array of"):
            call_kernel(kernel, tape, kernel_name, **{parameter: [1] * size})


def test_none_is_not_dereferenced(compiled_kernel):
    tape, empty = compiled_kernel.Tape(), compiled_kernel.IntArray()
    for function, *arguments in [
        (compiled_kernel.get_flags, None, empty),
        (compiled_kernel.get_keys, None, empty),
        (compiled_kernel.get_keys, tape, None),
        (compiled_kernel.concatenate_strings, tape, [None], 0),
        (compiled_kernel.concatenate_arrays, [None]),
        (compiled_kernel.add_strings, tape, [None]),
        (compiled_kernel.hash_stream, [None]),
        (empty.take, None),
    ]:
        with pytest.raises(TypeError):
            function(*arguments)


def test_random_operations_agree_with_the_oracles(kernel):
    for seed in range(8 if kernel is exports else 60):
        FuzzCase(kernel, seed).run()
