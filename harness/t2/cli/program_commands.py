"""The subcommands that compile one program. Each returns the exit status."""

import json
import shlex
import tempfile
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import msgspec

from t2.base.errors import T2Error
from t2.base.machine import cores
from t2.base.overwriting import refuse_to_replace
from t2.base.progress import say
from t2.cli.arguments import (
    DONE,
    WRONG_RESULT,
    check_report,
    files_read,
    request_of,
    request_with_inputs,
    with_inputs,
)
from t2.compiling import auto
from t2.compiling.explanation import explanation
from t2.compiling.t2c import compile_program
from t2.formats.circuit import NumberFormat
from t2.formats.report import RECORD_FORMAT
from t2.project.folder import project_files, single_file, write_folder, write_single_file
from t2.runtime import printing
from t2.runtime.forecast import check_memory
from t2.runtime.run import FEWEST_GOOD_BITS, blank_record, failed, good_bits, run
from t2.runtime.runner import Execution


def _number_format(arguments: Namespace) -> NumberFormat:
    if not arguments.original_formats:
        return NumberFormat(arguments.printbin, arguments.digits)
    bits = arguments.printbin or arguments.backend != "tfhe"
    return NumberFormat(bits, 1 if arguments.digits is None else arguments.digits)


def run_program(arguments: Namespace) -> int:
    check_report(arguments)
    request, execution = request_of(arguments), Execution(arguments.threads or cores())
    try:
        resolved = auto.resolve(with_inputs(request, arguments))
        outcome = run(resolved, execution, lambda record: check_memory(record, arguments.memory_limit * 1e9))
    except T2Error as error:
        outcome = failed(blank_record(request, execution), error)
    record = outcome.record
    if arguments.report:
        arguments.report.write_text(json.dumps(record.as_json(), indent=1) + "\n")
    if outcome.error:
        raise outcome.error
    if arguments.debug:
        say(explanation(record.params, record.circuit, request.program))

    for line in printing.output_lines(outcome.events, record.outputs, record.timers or [], _number_format(arguments)):
        print(line, flush=True)
    if record.status == "wrong":
        say(f"t2: error: {record.reason}")
        return WRONG_RESULT
    # With a tolerance or approximations, few good bits are what the user asked for.
    is_loose = request.tolerance is not None or bool(record.circuit.approximations)
    if (bits := good_bits(outcome)) < FEWEST_GOOD_BITS and not is_loose:
        say(f"t2: warning: an output has {max(bits, 0):.0f} good bits; narrow the ranges or raise --precision")
    say(f"t2: {printing.summary(record)}")
    return DONE


def explain(arguments: Namespace) -> int:
    request = auto.resolve(request_with_inputs(arguments))
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        client = compile_program(request, Path(folder)).client
    params, circuit = msgspec.structs.replace(client.params, threads=arguments.threads or cores()), client.circuit
    if arguments.json:
        print(
            json.dumps(msgspec.to_builtins({"format": RECORD_FORMAT, "params": params, "circuit": circuit}), indent=1)
        )
    else:
        print(explanation(params, circuit, request.program, auto.faster_scheme(request, client)))
    return DONE


def compile_project(arguments: Namespace) -> int:
    read = files_read(arguments)
    if arguments.out:
        refuse_to_replace(read, project_files(arguments.out), "-o")
    # A project runs on one thread.
    request = auto.resolve(replace(request_with_inputs(arguments), threads=None))
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        compiled = compile_program(request, Path(folder), "--reference", "--secrets-optional", "--for-a-server")
        params, program = compiled.client.params, request.program
        out = arguments.out or program.with_name(f"{program.stem}-{params.backend}")
        beside = None if arguments.out else single_file(compiled, program)
        refuse_to_replace(read, filter(None, [beside]), "-o")
        obstacle = write_folder(compiled, program, _number_format(arguments), out, read)
        if beside:
            say(f"t2: wrote {write_single_file(compiled, program)}")
    if arguments.debug:
        say(explanation(params, compiled.client.circuit, program))
    if obstacle:
        say(f"t2: wrote the circuit to {out}, for `t2 keygen`; there is no standalone project, since {obstacle}")
    else:
        say(f"t2: wrote a project; run it with: make -C {shlex.quote(str(out))} run")
    return DONE
