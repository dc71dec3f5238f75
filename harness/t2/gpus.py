"""Asks NVIDIA's driver which GPUs this process may use."""

import ctypes
from dataclasses import dataclass
from functools import cache

from t2.errors import BackendUnavailableError

CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


@dataclass(frozen=True)
class Gpu:
    name: str
    architecture: str


def _none_because(cause: str) -> BackendUnavailableError:
    return BackendUnavailableError(f"there is no GPU to run on: {cause}")


@cache
def visible_gpus() -> list[Gpu]:
    """Never empty. The driver honours CUDA_VISIBLE_DEVICES."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise _none_because("NVIDIA's driver (libcuda.so.1) is not installed") from None
    count = ctypes.c_int()
    if (status := driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))) or count.value == 0:
        raise _none_because(f"NVIDIA's driver sees none (CUDA status {status})")

    def describe(index: int) -> Gpu:
        device, major, minor, name = ctypes.c_int(), ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
        driver.cuDeviceGet(ctypes.byref(device), index)
        driver.cuDeviceGetName(name, len(name), device)
        driver.cuDeviceGetAttribute(ctypes.byref(major), CAPABILITY_MAJOR, device)
        driver.cuDeviceGetAttribute(ctypes.byref(minor), CAPABILITY_MINOR, device)
        return Gpu(name.value.decode(), f"sm_{major.value}{minor.value}")

    return [describe(index) for index in range(count.value)]


def visible_architecture() -> str:
    architectures = sorted({gpu.architecture for gpu in visible_gpus()})
    if len(architectures) > 1:
        raise BackendUnavailableError(
            f"the GPUs are of different kinds ({', '.join(architectures)}); choose one kind with CUDA_VISIBLE_DEVICES"
        )
    return architectures[0]
