"""Turns what a user gives for a model's inputs into the inputs of its program. This needs no ONNX package."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from t2.base.errors import T2Error
from t2.formats.model import USUAL_INPUT, ModelInput, ModelInterface
from t2.inputs.files import Inputs
from t2.inputs.numpy_files import Packed, as_input
from t2.models.names import quoted
from t2.models.translation import Array
from t2.models.trees_client import digits_of


def _as_array(value: Any) -> Array:
    if isinstance(value, Packed):
        return np.frombuffer(value.data, value.kind).reshape(value.shape)
    if isinstance(value, dict):
        if "fault" in value or "doubt" in value:
            raise T2Error(value.get("fault") or f"{value['doubt']['problem']}; {value['doubt']['fix']}")
        value = value.get("flat", value.get("rows"))
    return np.asarray(value, np.float64)


def _in_rows(value: Any, declared: ModelInput, what: str) -> Array:
    """Gives one sample in each row. A lone sample needs no axis for the batch, and a sample may come flattened."""
    try:
        array = _as_array(value)
    except (ValueError, TypeError, OverflowError):
        raise T2Error(f"{what} is not an array of numbers") from None
    shape, size = tuple(declared.shape), math.prod(declared.shape)
    is_flat = array.shape[1:] == (size,) or (array.ndim == 1 and size in (1, array.size))
    if array.size == 0 or not (is_flat or shape in (array.shape, array.shape[1:]) or (1, *array.shape[1:]) == shape):
        given, needed = (" x ".join(map(str, lengths)) for lengths in (array.shape or [1], ["N", *shape]))
        raise T2Error(f"{what} has shape {given}, but the model takes {needed}, for N samples")
    if not np.isfinite(array).all():
        raise T2Error(f"{what} has a value that is infinite or not a number; fill in missing values first")
    return array.reshape(-1, *shape)


def arrays_of(given: Inputs, inputs: Sequence[ModelInput], what: str = "input") -> dict[str, Array]:
    """Finds each input under any of its names, and gives it under the program's."""
    by_name = {name: each for each in inputs for name in (each.onnx_name, each.name)}
    by_name |= {USUAL_INPUT: inputs[0]} if len(inputs) == 1 else {}
    arrays: dict[str, Array] = {}
    for name, value in given.items():
        if name not in by_name:
            # A table may have columns that the model does not use.
            if isinstance(value, dict) and "heading" in value and any(other in by_name for other in given):
                continue
            names = ", ".join(each.name for each in inputs)
            raise T2Error(f"the model has no input named {quoted(name)}; it has {names}, as in {inputs[0].name}=FILE")
        if (declared := by_name[name]).name in arrays:
            raise T2Error(f"{what} {declared.name} is given more than once")
        arrays[declared.name] = _in_rows(value, declared, f"{what} {name}")
    if arrays and (missing := [each.name for each in inputs if each.name not in arrays]):
        raise T2Error(f"{what} {missing[0]} was not supplied")
    if len({len(array) for array in arrays.values()}) > 1:
        counts = ", ".join(f"{len(array)} of {name}" for name, array in arrays.items())
        raise T2Error(f"each input needs the same number of samples, but there are {counts}")
    return arrays


def program_inputs(arrays: Mapping[str, Array], interface: ModelInterface) -> Inputs:
    inputs: Inputs = {}
    for each in interface.inputs if arrays else []:
        if (count := len(rows := arrays[each.name])) != interface.batch:
            raise T2Error(
                f"input {each.name} has {count:,} samples, but the model was compiled for {interface.batch:,}; "
                f"compile it with -D BATCH={count}"
            )
        inputs[each.name] = as_input(digits_of(rows, each.grid, interface.lanes) if each.grid else rows)
    return inputs


def for_compiled_model(given: Inputs, interface: ModelInterface) -> Inputs:
    return program_inputs(arrays_of(given, interface.inputs), interface)
