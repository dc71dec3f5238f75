"""The subcommands that prepare this machine. Each returns the exit status."""

from argparse import Namespace

from tabulate import tabulate

from t2.base.errors import BackendUnavailableError, T2Error
from t2.base.gpus import visible_architecture, visible_gpus
from t2.base.progress import say
from t2.bench.scaled_prices import scale_prices
from t2.cli.arguments import DONE
from t2.compiling import yosys
from t2.runtime.advisories import warning_about
from t2.toolchain import build
from t2.toolchain.cache import cache_folder
from t2.toolchain.catalogue import Backend, all_backends, libraries
from t2.toolchain.compilers import TOOLCHAINS


def _set_up_gpu(arguments: Namespace) -> int:
    capable = [backend.name for backend in libraries() if "gpu" in backend.devices]
    if others := [name for name in arguments.backends if name not in capable]:
        raise T2Error(f"{others[0]} does not run on a GPU; {', '.join(capable)} does", "unsupported")
    try:
        architecture = arguments.gpu or visible_architecture()
    except BackendUnavailableError as error:
        raise T2Error(f"{error.reason}. To build for another machine, name its architecture: --gpu sm_90") from None
    for backend in (all_backends()[name] for name in arguments.backends or capable):
        build.ensure_built(backend, architecture, rebuild=arguments.rebuild)
        say(f"t2: {backend.title} is ready for {architecture}")
    return DONE


def setup(arguments: Namespace) -> int:
    if arguments.gpu is not None:
        return _set_up_gpu(arguments)
    for backend in [all_backends()[name] for name in arguments.backends] or sorted(
        libraries(), key=lambda library: library.build_seconds
    ):
        try:
            build.ensure_built(backend, rebuild=arguments.rebuild)
            scale_prices([backend])
            say(f"t2: {backend.title} is ready")
        except BackendUnavailableError as error:
            if arguments.backends:
                raise
            say(f"t2: skipping {backend.title}: {error.reason}")
    if not arguments.backends:
        yosys.ensure_ready()
    return DONE


def calibrate_prices(arguments: Namespace) -> int:
    from t2.bench.calibrate import calibrate  # noqa: PLC0415 - it loads NumPy, which would slow the start of every command

    built = [backend for backend in libraries() if build.runner_path(backend).exists()]
    backends = [all_backends()[name] for name in arguments.backends] or built
    if not backends:
        raise T2Error("no backend is built; name one, or run `t2 setup`")
    for backend in backends:
        say(f"t2: wrote the prices of {backend.title} to {calibrate(backend)}")
    return DONE


def _condition(backend: Backend) -> str:
    if build.runner_path(backend).exists():
        return "ready"
    try:
        version = TOOLCHAINS[backend.toolchain].version()
        if backend.install_hint:
            build.require_library(backend)
    except BackendUnavailableError as error:
        return f"unavailable: {error.reason}"
    return f"not built yet (toolchain {version} found): run `t2 setup {backend.name}`"


def doctor(_: Namespace) -> int:
    rows = [(backend.name, ", ".join(backend.encodings), _condition(backend)) for backend in all_backends().values()]
    print(tabulate(rows, ("backend", "encodings", "state")))
    for warning in filter(None, map(warning_about, libraries())):
        print(f"\nWarning: {warning}")
    try:
        print(f"\nGPUs: {', '.join(f'{gpu.name} ({gpu.architecture})' for gpu in visible_gpus())}")
    except BackendUnavailableError as error:
        print(f"\n--device gpu: {error.reason}")
    print(f"Builds are kept in {cache_folder()}; set T2_CACHE to move them.")
    return DONE
