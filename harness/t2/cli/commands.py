"""What each subcommand does, but for those in party_commands.py. Each returns the exit status."""

import json
import shlex
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import fields, replace
from functools import partial
from importlib import util
from pathlib import Path
from typing import Any, TypeVar

from tabulate import tabulate

from t2.base.errors import BackendUnavailableError, T2Error
from t2.base.gpus import visible_architecture, visible_gpus
from t2.base.machine import cores
from t2.base.overwriting import refuse_to_replace
from t2.base.progress import say
from t2.bench import compare, peers
from t2.bench import matrix as bench
from t2.bench.bundle import write_bundle
from t2.bench.export import write_csv
from t2.bench.suite import SUITE_FOLDER
from t2.cli.original_flags import apply_config
from t2.compiling import auto, yosys
from t2.compiling.t2c import Request, compile_program
from t2.compiling.verilog import Design, files_of, is_verilog
from t2.formats.envelope import kind_in
from t2.inputs.files import name_and_path, read_inputs
from t2.project.folder import project_files, single_file, write_folder, write_single_file
from t2.runtime import printing
from t2.runtime.advisories import warning_about
from t2.runtime.checking import Record
from t2.runtime.forecast import check_memory
from t2.runtime.run import FEWEST_GOOD_BITS, RECORD_FORMAT, blank_record, failed, good_bits, run
from t2.runtime.runner import Execution
from t2.toolchain import build
from t2.toolchain.cache import cache_folder
from t2.toolchain.catalogue import Backend, all_backends, libraries
from t2.toolchain.compilers import TOOLCHAINS
from t2_plots import draw
from t2_plots.records import is_unstable, read_folder

DONE, USER_ERROR, WRONG_RESULT = 0, 1, 3
REPEATS, REPEAT_SECONDS = 11, 0.5

Options = TypeVar("Options", Request, Design, bench.Selection)


def _filled(kind: type[Options], arguments: Namespace) -> Options:
    return kind(**{field.name: getattr(arguments, field.name) for field in fields(kind) if field.name in arguments})


def _request(arguments: Namespace) -> Request:
    """Without its inputs, whose files may yet prove unreadable."""
    apply_config(arguments)
    return replace(_filled(Request, arguments), design=_filled(Design, arguments))


def given_inputs(arguments: Namespace) -> dict[str, Any]:
    return read_inputs(arguments.input, {"public_tape": arguments.public_tape, "private_tape": arguments.private_tape})


def input_paths(arguments: Namespace) -> list[Path]:
    """The files that `given_inputs` reads."""
    tapes = filter(None, (arguments.public_tape, arguments.private_tape))
    return [*(name_and_path(argument)[1] for argument in arguments.input), *tapes]


def _files_read(arguments: Namespace) -> list[Path]:
    """By a command that compiles a program."""
    program = arguments.program
    sources = files_of(program, _filled(Design, arguments)) if is_verilog(program) else [program]
    return [*sources, *input_paths(arguments), *filter(None, [arguments.config])]


def _request_with_inputs(arguments: Namespace) -> Request:
    return replace(_request(arguments), inputs=given_inputs(arguments))


def _number_format(arguments: Namespace) -> printing.NumberFormat:
    if not arguments.original_formats:
        return printing.NumberFormat(arguments.printbin, arguments.digits)
    bits = arguments.printbin or arguments.backend != "tfhe"
    return printing.NumberFormat(bits, 1 if arguments.digits is None else arguments.digits)


def _check_report(arguments: Namespace) -> None:
    """Before the work, which would otherwise be lost."""
    if (report := arguments.report) is None:
        return
    if not report.parent.is_dir():
        raise T2Error(f"--report: there is no folder {report.parent}")
    if report.is_dir():
        raise T2Error(f"--report: {report} is a folder; name a file")
    refuse_to_replace(_files_read(arguments), [report], "--report")
    _spare_keys(report)


def _spare_keys(output: Path) -> None:
    if kind := kind_in(output):
        raise T2Error(f"{output} holds {kind}, which would be lost; name another file")


def run_program(arguments: Namespace) -> int:
    _check_report(arguments)
    request, execution = _request(arguments), Execution(arguments.threads or cores())
    try:
        resolved = auto.resolve(replace(request, inputs=given_inputs(arguments)))
        outcome = run(resolved, execution, lambda record: check_memory(record, arguments.memory_limit * 1e9))
    except T2Error as error:
        outcome = failed(blank_record(request, execution), error)
    record = outcome.record
    if arguments.report:
        arguments.report.write_text(json.dumps(record, indent=1) + "\n")
    if outcome.error:
        raise outcome.error
    if arguments.debug:
        say(printing.explanation(record["params"], record["circuit"], request.program))

    for line in printing.output_lines(outcome.events, record["outputs"], record["timers"], _number_format(arguments)):
        print(line, flush=True)
    if record["status"] == "wrong":
        say(f"t2: error: {record['reason']}")
        return WRONG_RESULT
    if (bits := good_bits(outcome)) < FEWEST_GOOD_BITS:
        say(f"t2: warning: an output has {max(bits, 0):.0f} good bits; narrow the ranges or raise --precision")
    say(f"t2: {printing.summary(record)}")
    return DONE


def explain(arguments: Namespace) -> int:
    request = auto.resolve(_request_with_inputs(arguments))
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        client = compile_program(request, Path(folder)).client
    params, circuit = client["params"] | {"threads": arguments.threads or cores()}, client["circuit"]
    if arguments.json:
        print(json.dumps({"format": RECORD_FORMAT, "params": params, "circuit": circuit}, indent=1))
    else:
        print(printing.explanation(params, circuit, request.program))
    return DONE


def compile_project(arguments: Namespace) -> int:
    read = _files_read(arguments)
    if arguments.out:
        refuse_to_replace(read, project_files(arguments.out), "-o")
    # A project runs on one thread.
    request = auto.resolve(replace(_request_with_inputs(arguments), threads=None))
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        compiled = compile_program(request, Path(folder), "--reference", "--secrets-optional", "--for-a-server")
        params, program = compiled.client["params"], request.program
        out = arguments.out or program.with_name(f"{program.stem}-{params['backend']}")
        beside = None if arguments.out else single_file(compiled, program)
        refuse_to_replace(read, filter(None, [beside]), "-o")
        obstacle = write_folder(compiled, program, _number_format(arguments), out, read)
        if beside:
            say(f"t2: wrote {write_single_file(compiled, program)}")
    if arguments.debug:
        say(printing.explanation(params, compiled.client["circuit"], program))
    if obstacle:
        say(f"t2: wrote the circuit to {out}, for `t2 keygen`; there is no standalone project, since {obstacle}")
    else:
        say(f"t2: wrote a project; run it with: make -C {shlex.quote(str(out))} run")
    return DONE


def _measurement(arguments: Namespace, threads: int = 1) -> Execution:
    return Execution(threads, REPEATS, REPEAT_SECONDS, arguments.time_limit, arguments.memory_limit * 1e9)


def _verdict(records: list[Record]) -> int:
    if unstable := sum(map(is_unstable, records)):
        say(f"t2: warning: {unstable} of the times are unstable; stop other work on this machine and run them again")
    statuses = {record["status"] for record in records if not record.get("skipped")}
    return WRONG_RESULT if "wrong" in statuses else USER_ERROR if statuses.intersection(bench.FAULTS) else DONE


def _measurer(scheduler: str | None) -> bench.Measurer:
    if scheduler is None:
        return bench.measure_here
    if util.find_spec("distributed") is None:
        raise T2Error("--scheduler needs Dask; install T2 with its `cluster` extra, or run `pip install distributed`")
    from t2.bench.cluster import measure_on  # noqa: PLC0415 - optional

    return partial(measure_on, scheduler)


def _spare_suite(written: Iterable[Path], flag: str) -> None:
    refuse_to_replace(SUITE_FOLDER.rglob("*"), written, flag)


def run_benchmarks(arguments: Namespace) -> int:
    chosen = _filled(bench.Selection, arguments).cells()
    if not chosen:
        raise T2Error("no cell matches these filters; --list without them shows what there is")
    if arguments.list:
        print(*chosen, sep="\n")
        return DONE
    results = arguments.out / f"{arguments.preset}.jsonl"
    _spare_suite([results], "--out")
    try:
        records = bench.run_matrix(
            chosen,
            _measurement(arguments),
            results,
            restart=arguments.restart,
            only_missing=arguments.only_missing,
            measure=_measurer(arguments.scheduler),
        )
    except KeyboardInterrupt:
        say(f"t2: interrupted; the finished records are in {results}, and the same command resumes")
        raise
    print(bench.table(records))
    say(f"t2: records added to {results}")
    return _verdict(records)


def run_peers(arguments: Namespace) -> int:
    execution = Execution(1, REPEATS, REPEAT_SECONDS)
    if arguments.peer == "tenseal":
        chosen = bench.Selection("speedups", backends=["seal"], schemes=["bfv", "ckks"], optimisations=[2])
        results = (arguments.out or Path("results/peers")) / "peers.jsonl"
        measure = peers.run_peers
    else:
        chosen = bench.Selection("radix", backends=["tfhe"], encodings=["lut", "radix"], optimisations=[2])
        results = (arguments.out or Path("results")) / "radix-peer.jsonl"
        measure = peers.run_tfhe_peer
    _spare_suite([results], "--out")
    records = measure(chosen, execution, results)
    print(peers.table(records))
    say(f"t2: records added to {results}")
    return _verdict(records)


def compare_libraries(arguments: Namespace) -> int:
    _check_report(arguments)
    request, execution = _request_with_inputs(arguments), _measurement(arguments, arguments.threads)
    entries = compare.measure(
        request, arguments.backends, execution, encodings=arguments.encodings, schemes=arguments.schemes
    )
    records = [record for entry in entries for record in (entry.record, entry.batched) if record]
    if arguments.report:
        arguments.report.write_text("".join(json.dumps(record) + "\n" for record in records))
    print(compare.rankings(entries))
    # A library that is too slow or too hungry is an answer to the question, not a fault.
    verdict = _verdict([record for record in records if record["status"] not in ("timeout", "out_of_memory")])
    return verdict or (DONE if any(record["status"] == "ok" for record in records) else USER_ERROR)


def export(arguments: Namespace) -> int:
    if arguments.out:
        refuse_to_replace(arguments.results.glob("*.jsonl"), [arguments.out], "-o")
        _spare_keys(arguments.out)
    records = read_folder(arguments.results)
    if not records:
        raise T2Error(f"{arguments.results} holds no records")
    with arguments.out.open("w", encoding="utf-8", newline="") if arguments.out else nullcontext(sys.stdout) as file:
        write_csv(records, file)
    return DONE


def plot(arguments: Namespace) -> int:
    read = [*arguments.results.glob("*.jsonl"), *arguments.results.glob("*/*.jsonl")]
    figures = [path for suffix in ("png", "pdf", "html") for path in arguments.out.glob(f"*.{suffix}")]
    refuse_to_replace(read, figures, "--out")
    written = draw(
        arguments.results, arguments.out, arguments.figures, published=arguments.published, machine=arguments.machine
    )
    print(*written, sep="\n")
    return DONE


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
    for backend in [all_backends()[name] for name in arguments.backends] or libraries():
        try:
            build.ensure_built(backend, rebuild=arguments.rebuild)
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


def bundle(arguments: Namespace) -> int:
    _spare_suite([*arguments.out.glob("*"), *arguments.out.glob("t2/*")], "-o")
    size = write_bundle(arguments.gpu or "sm_90", arguments.out)
    say(f"t2: wrote {size / 1e6:.1f} MB; copy {arguments.out} to the GPU machine, and run its run.py there")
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
