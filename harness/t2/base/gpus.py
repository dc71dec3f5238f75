"""Asks NVIDIA's driver which GPUs this process may use."""

import ctypes
from dataclasses import dataclass
from functools import cache

from t2.base.errors import BackendUnavailableError

CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76
# The first driver for each major version of CUDA. Any minor version of the toolkit runs on it.
FIRST_DRIVERS = {11: 450, 12: 525, 13: 580}


@dataclass(frozen=True)
class Gpu:
    name: str
    architecture: str


def _none_because(cause: str) -> BackendUnavailableError:
    return BackendUnavailableError(f"there is no GPU to run on: {cause}")


def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise _none_because("NVIDIA's driver (libcuda.so.1) is not installed") from None


def require_driver(cuda: int) -> None:
    """Raises unless the driver can run a program that was built with this major version of CUDA."""
    version = ctypes.c_int()
    _driver().cuDriverGetVersion(ctypes.byref(version))
    major, minor = divmod(version.value // 10, 100)
    if major < cuda:
        needed = f"driver {FIRST_DRIVERS[cuda]} or later" if cuda in FIRST_DRIVERS else "a newer driver"
        raise BackendUnavailableError(
            f"NVIDIA's driver is too old: it runs CUDA {major}.{minor}, and the GPU runner is for CUDA {cuda}, which "
            f"needs {needed}. Update the driver, or build with CUDACXX set to the nvcc of CUDA {major}"
        )


@cache
def visible_gpus() -> list[Gpu]:
    """Returns at least one GPU, or raises. The driver honours CUDA_VISIBLE_DEVICES."""
    driver, count = _driver(), ctypes.c_int()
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
