"""Builds the TFHE-rs runner with its CUDA backend, for a named architecture.

The crate's own build looks for a local card and compiles everything, so DOCS_RS switches it off, and the few files
that a key switch and a bootstrap need are compiled here.
"""

import json
import os
import platform
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from t2.base.errors import BackendUnavailableError, T2Error
from t2.base.machine import cores
from t2.toolchain.catalogue import Backend
from t2.toolchain.compilers import run_step
from t2.toolchain.downloads import unpacked

# About how long the kernels take to build on two cores.
KERNEL_SECONDS = 360
# The CUDA files to compile in each crate, the slowest first.
SOURCES = {
    "tfhe-cuda-backend": [
        "pbs/programmable_bootstrap_classic",
        "crypto/keyswitch",
        "pbs/programmable_bootstrap",
        "pbs/bootstrapping_key",
        "fft/twiddles",
        "fft/fft16x4x16_twiddles",
        "fft128/twiddles",
    ],
    "tfhe-cuda-common": ["device", "helper_profile"],
}
FLAGS = ["-O3", "-std=c++17", "-rdc=true", "--expt-relaxed-constexpr", "--use_fast_math", "-w"]
# The libraries are linked statically, so that the runner needs only the driver.
LIBRARIES = ["-lcudart_static", "-lcudadevrt", "-l:libgomp.a", "-l:libstdc++.a", "-ldl", "-lrt", "-lpthread", "-lc"]


def _installed_nvcc() -> str | None:
    return shutil.which(os.environ.get("CUDACXX", "nvcc"))


def major_version(backend: Backend) -> int:
    """Returns the major version of the CUDA toolkit that a build would use, without downloading it."""
    if nvcc := _installed_nvcc():
        described = subprocess.run([nvcc, "--version"], capture_output=True, text=True, check=False).stdout
    else:
        described = " ".join(package.requirement for package in backend.cuda_packages)
    if found := re.search(r"(?:release |nvcc==)(\d+)\.", described):
        return int(found[1])
    raise BackendUnavailableError(f"`{nvcc} --version` names no release of CUDA; set CUDACXX to NVIDIA's nvcc")


def _nvcc(backend: Backend) -> Path:
    if installed := _installed_nvcc():
        return Path(installed).resolve()
    folder = unpacked("cuda", backend.cuda_packages)
    for program in folder.rglob("bin/*"):
        program.chmod(0o755)
    return next(folder.rglob("bin/nvcc"))


def _crate_folders(source: Path) -> dict[str, Path]:
    options = ["--locked", "--features", "gpu"]
    run_step("downloading TFHE-rs", ["cargo", "fetch", "--locked"], source)
    listing = subprocess.check_output(["cargo", "metadata", "--format-version=1", *options], cwd=source)
    crates = (crate for crate in json.loads(listing)["packages"] if crate["name"] in SOURCES)
    return {crate["name"]: Path(crate["manifest_path"]).parent for crate in crates}


def _compile_kernels(nvcc: Path, architecture: str, source: Path, work: Path) -> list[Path]:
    known = subprocess.check_output([nvcc, "--list-gpu-code"], text=True).split()
    if architecture not in known:
        raise T2Error(f"this nvcc has no architecture {architecture}; it has {', '.join(known)}")
    crates = _crate_folders(source)
    start = [str(nvcc), f"-arch={architecture}", "-Xcompiler", "-fPIC,-fopenmp"]
    includes = [f"-I{crate / 'cuda' / part}" for crate in crates.values() for part in ("include", "src")]

    def compile_one(job: tuple[Path, str]) -> Path:
        crate, name = job
        made = work / f"{crate.name}-{name.replace('/', '-')}.o"
        if not made.exists():
            command = [*start, *FLAGS, f"-DCUDA_ARCH={architecture.removeprefix('sm_')}0", *includes]
            unfinished = made.with_suffix(".unfinished")
            run_step(f"compiling {name}", [*command, "-c", f"{crate}/cuda/src/{name}.cu", "-o", str(unfinished)], work)
            unfinished.replace(made)
        return made

    with ThreadPoolExecutor(cores()) as pool:
        objects = list(pool.map(compile_one, [(crates[crate], name) for crate in SOURCES for name in SOURCES[crate]]))
    joined = work / "kernels.o"
    run_step("linking kernels", [*start, *_search_path(nvcc), "-dlink", *map(str, objects), "-o", str(joined)], work)
    return [*objects, joined]


def _search_path(nvcc: Path) -> list[str]:
    return [f"-L{library.parent}" for library in nvcc.parents[1].rglob("libcudart_static.a")]


def build_runner(backend: Backend, architecture: str, source: Path, work: Path) -> Path:
    work.mkdir(exist_ok=True)
    nvcc = _nvcc(backend)
    link = [*map(str, _compile_kernels(nvcc, architecture, source, work)), *_search_path(nvcc), *LIBRARIES]
    command = ["cargo", "rustc", "--release", "--locked", "--features=gpu", "--bin=runner", "--target-dir", str(work)]
    command += ["--", "-Cstrip=symbols", *(f"-Clink-arg={argument}" for argument in link)]
    # This runner travels to other machines in the bundle.
    portable = {"RUSTFLAGS": "-C target-cpu=x86-64-v3"} if platform.machine() == "x86_64" else {}
    run_step(f"building {backend.title} for {architecture}", command, source, {"DOCS_RS": "1", **portable})
    return work / "release" / "runner"
