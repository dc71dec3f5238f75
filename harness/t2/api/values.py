"""Turns Python's values into inputs, and outputs into arrays."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from t2.base.errors import T2Error
from t2.formats.circuit import Event
from t2.formats.model import ModelInterface, ModelOutput
from t2.formats.report import Number
from t2.inputs.files import Inputs, read_inputs
from t2.inputs.numpy_files import Packed, as_input

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Values by name, or a file that `--input` would take, or a list of those.
Given = Mapping[str, Any] | str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None


def _numbers(name: str, value: object) -> object:
    # Lists do not go through NumPy, which would round a mixture of wide and negative integers.
    if type(value) in (int, float, bool):
        return value
    if isinstance(value, list | tuple | range):
        return [_listed(name, item) for item in value]
    array = _array(name, value)
    return as_input(array) if array.dtype.kind != "O" else _numbers(name, array.tolist())


def _listed(name: str, item: object) -> object:
    # Reading a file leaves a wide integer as text, and the commands pass it on.
    if isinstance(item, str) and (item.lstrip("-").isdecimal() or item in ("inf", "-inf", "nan")):
        return item
    is_plain = type(item) in (int, float, bool) or isinstance(item, list | tuple | range)
    return _numbers(name, item if is_plain else _array(name, item).tolist())


def _array(name: str, value: object) -> "NDArray[Any]":
    import numpy as np  # noqa: PLC0415 - slow to load, and the commands seldom need it

    if np.ma.is_masked(value):
        raise T2Error(f"input {name} has masked values; fill them in first")
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise T2Error(f"input {name} is no array of numbers: {error}") from None
    if array.dtype.kind not in "biufO" or (
        array.dtype.kind == "O" and array.ndim == 0 and type(array.item()) is not int
    ):
        raise T2Error(
            f"input {name} must hold real numbers, not {array.dtype.name if array.ndim else type(value).__name__}"
        )
    return array.astype(np.float64, copy=False) if array.dtype.kind == "f" else array


def as_inputs(given: Given, named: Mapping[str, Any] | None = None) -> Inputs:
    """A value that is a string or a path names a file."""
    if given is None or isinstance(given, Mapping):
        inputs, values = {}, dict(given or {})
    else:
        files = [given] if isinstance(given, str | os.PathLike) else given
        if not isinstance(files, list | tuple) or not all(isinstance(file, str | os.PathLike) for file in files):
            raise T2Error(
                f"give each input by its name, as in x=values or {{'x': values}}, not as a bare {type(given).__name__}"
            )
        inputs, values = read_inputs(map(os.fspath, files)), {}
    for name, value in [*values.items(), *(named or {}).items()]:
        if name in inputs:
            raise T2Error(f"input {name} is given more than once")
        if isinstance(value, str | os.PathLike) and not str(value).lstrip("-").isdecimal():
            inputs |= read_inputs([f"{name}={value}"])
        else:
            # Reading a file can leave these kinds, and the commands pass them on.
            is_read = isinstance(value, dict | Packed | str)
            inputs[name] = value if is_read else _numbers(name, value)
    return inputs


def _as_model_output(values: "NDArray[Any]", output: ModelOutput, batch: int) -> "NDArray[Any]":
    import numpy as np  # noqa: PLC0415 - slow to load, and the commands seldom need it

    values = values.reshape(batch, *output.shape)
    if not output.is_label:
        return values
    labels = np.rint(values).astype(np.int64)
    return np.asarray(np.take(output.classes, labels, mode="clip") if output.classes else labels)


def as_arrays(events: list[Event], printed: list[list[Number]], model: ModelInterface | None) -> "list[NDArray[Any]]":
    """Gives one array for each print. Integers past 63 bits stay Python's own, so none is rounded."""
    import numpy as np  # noqa: PLC0415 - slow to load, and the commands seldom need it

    arrays = []
    for event, values in zip((event for event in events if not event.time), printed, strict=True):
        is_real = any(isinstance(value, float) for value in values)
        fits = is_real or -(1 << 63) <= min(values, default=0) <= max(values, default=0) < 1 << 63
        array = np.array(values, np.float64 if is_real else np.int64 if fits else object)
        arrays.append(array.reshape(event.shape) if event.shape else array)
    if model is None:
        return arrays
    return [_as_model_output(*pair, model.batch) for pair in zip(arrays, model.outputs, strict=True)]
