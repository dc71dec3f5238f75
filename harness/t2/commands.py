"""What each subcommand does. Each returns the exit status."""

import json
import shlex
import tempfile
from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path

from tabulate import tabulate

from t2 import bench, build, printing
from t2.benchmarks import benchmark_names, cells
from t2.catalogue import Backend, all_backends, libraries
from t2.compiler import Request, compile_program
from t2.errors import BackendUnavailableError, T2Error
from t2.input_files import read_inputs
from t2.original_flags import apply_config
from t2.progress import say
from t2.project import write_project, write_single_file
from t2.run import RECORD_FORMAT, blank_record, failed, good_bits, run
from t2.runner import Execution
from t2.toolchains import TOOLCHAINS

DONE, USER_ERROR, WRONG_RESULT = 0, 1, 3
FEWEST_GOOD_BITS = 10


def _request(arguments: Namespace) -> Request:
    """Without its inputs, whose files may yet prove unreadable."""
    apply_config(arguments)
    return Request(
        **{field.name: getattr(arguments, field.name) for field in fields(Request) if field.name != "inputs"}
    )


def _number_format(arguments: Namespace) -> printing.NumberFormat:
    if not arguments.original_formats:
        return printing.NumberFormat(arguments.printbin, arguments.digits)
    bits = arguments.printbin or arguments.backend != "tfhe"
    return printing.NumberFormat(bits, 1 if arguments.digits is None else arguments.digits)


def run_program(arguments: Namespace) -> int:
    request, execution = _request(arguments), Execution(arguments.threads)
    if arguments.report and not arguments.report.parent.is_dir():
        raise T2Error(f"--report: there is no folder {arguments.report.parent}")
    try:
        outcome = run(replace(request, inputs=read_inputs(arguments.input)), execution)
    except T2Error as error:
        outcome = failed(blank_record(request, execution), error)
    record = outcome.record
    if arguments.report:
        arguments.report.write_text(json.dumps(record, indent=1) + "\n")
    if outcome.error:
        raise outcome.error
    if arguments.debug:
        say(printing.explanation(record["params"], record["circuit"]))

    for line in printing.output_lines(outcome, _number_format(arguments)):
        print(line, flush=True)
    if record["status"] == "wrong":
        say(f"t2: error: {record['reason']}")
        return WRONG_RESULT
    if (bits := good_bits(outcome)) < FEWEST_GOOD_BITS:
        say(f"t2: warning: an output has {max(bits, 0):.0f} good bits; narrow the ranges or raise --precision")
    say(f"t2: {printing.summary(record)}")
    return DONE


def explain(arguments: Namespace) -> int:
    request = replace(_request(arguments), inputs=read_inputs(arguments.input))
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        client = compile_program(request, Path(folder)).client
    params, circuit = client["params"] | {"threads": arguments.threads}, client["circuit"]
    if arguments.json:
        print(json.dumps({"format": RECORD_FORMAT, "params": params, "circuit": circuit}, indent=1))
    else:
        print(printing.explanation(params, circuit))
    return DONE


def compile_project(arguments: Namespace) -> int:
    request = replace(_request(arguments), inputs=read_inputs(arguments.input))
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        compiled = compile_program(request, Path(folder), "--reference", "--secrets-optional")
        params, program = compiled.client["params"], request.program
        out = arguments.out or program.with_name(f"{program.stem}-{params['backend']}")
        write_project(compiled, request, _number_format(arguments), out)
        if arguments.out is None:
            say(f"t2: wrote {write_single_file(compiled, program)}")
    if arguments.debug:
        say(printing.explanation(params, compiled.client["circuit"]))
    say(f"t2: wrote a project; run it with: make -C {shlex.quote(str(out))} run")
    return DONE


def run_benchmarks(arguments: Namespace) -> int:
    backends = [all_backends()[name] for name in dict.fromkeys(arguments.backend)] or libraries()
    chosen = [
        cell
        for name in dict.fromkeys(arguments.benchmark or benchmark_names())
        for cell in cells(name, arguments.preset, backends, sorted(set(arguments.optimisation or [2])))
        if cell.encoding in (arguments.encoding or [cell.encoding])
        and cell.scheme in (arguments.scheme or [cell.scheme])
    ]
    if not chosen:
        raise T2Error("no cell matches these filters")
    if arguments.list:
        print(*chosen, sep="\n")
        return DONE
    results = arguments.out / f"{arguments.preset}.jsonl"
    execution = Execution(arguments.threads, repeats=11, repeat_seconds=0.5, time_limit=arguments.time_limit)
    records = bench.run_matrix(chosen, execution, results)
    print(bench.table(records))
    say(f"t2: records added to {results}")
    statuses = {record["status"] for record in records}
    return WRONG_RESULT if "wrong" in statuses else USER_ERROR if statuses.intersection(bench.FAULTS) else DONE


def plot(arguments: Namespace) -> int:
    from t2_plots import PlotError, draw  # noqa: PLC0415 - matplotlib is slow to load

    try:
        print(*draw(arguments.results, arguments.out, arguments.figures), sep="\n")
    except PlotError as error:
        raise T2Error(str(error)) from None
    return DONE


def setup(arguments: Namespace) -> int:
    for backend in [all_backends()[name] for name in arguments.backends] or libraries():
        try:
            build.ensure_built(backend, rebuild=arguments.rebuild)
            say(f"t2: {backend.title} is ready")
        except BackendUnavailableError as error:
            if arguments.backends:
                raise
            say(f"t2: skipping {backend.title}: {error.reason}")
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
    print(f"\nBuilds are kept in {build.cache_folder()}; set T2_CACHE to move them.")
    return DONE
