"""The subcommands that compile one program. Each returns the exit status."""

import json
import shlex
from argparse import Namespace
from dataclasses import replace

from t2.api.program import ProgramWithSource
from t2.api.stored import Scratch
from t2.api.work import checked_run, execution_of, plan_of
from t2.base.errors import T2Error
from t2.base.overwriting import refuse_to_replace
from t2.base.progress import say
from t2.bench.scaled_prices import scale_prices
from t2.cli.arguments import DONE, WRONG_RESULT, check_report
from t2.compiling.explanation import explanation
from t2.formats.report import RECORD_FORMAT
from t2.options.requests import files_read, number_format_of, request_of, request_with_inputs, with_inputs
from t2.project.folder import project_files, single_file, write_single_file
from t2.runtime import printing
from t2.runtime.run import FEWEST_GOOD_BITS, blank_record, failed, good_bits
from t2.toolchain.catalogue import all_backends


def run_program(arguments: Namespace) -> int:
    check_report(arguments)
    request = request_of(arguments)
    try:
        outcome = checked_run(with_inputs(request, arguments), arguments.memory_limit * 1e9)
    except T2Error as error:
        outcome = failed(blank_record(request, execution_of(request)), error)
    record = outcome.record
    if arguments.report:
        arguments.report.write_text(json.dumps(record.as_json(), indent=1) + "\n")
    if outcome.error:
        raise outcome.error
    if arguments.debug:
        say(explanation(record.params, record.circuit, request.program))

    for line in printing.output_lines(outcome.events, record.outputs, record.timers or [], number_format_of(arguments)):
        print(line, flush=True)
    if record.status == "wrong":
        say(f"t2: error: {record.reason}")
        return WRONG_RESULT
    # With a tolerance or approximations, few good bits are what the user asked for.
    is_loose = request.tolerance is not None or bool(record.circuit.approximations)
    if (bits := good_bits(outcome)) < FEWEST_GOOD_BITS and not is_loose:
        say(f"t2: warning: an output has {max(bits, 0):.0f} good bits; narrow the ranges or raise --precision")
    say(f"t2: {printing.summary(record)}")
    scale_prices([all_backends()[record.params.backend]])
    return DONE


def explain(arguments: Namespace) -> int:
    plan = plan_of(request_with_inputs(arguments), with_hint=not arguments.json)
    fields = {"format": RECORD_FORMAT, "params": plan.params, "circuit": plan.circuit}
    print(json.dumps(fields, indent=1) if arguments.json else plan)
    return DONE


def compile_project(arguments: Namespace) -> int:
    read = files_read(arguments)
    if arguments.out:
        refuse_to_replace(read, project_files(arguments.out), "-o")
    # A project runs on one thread.
    request = replace(request_with_inputs(arguments), threads=None)
    made = ProgramWithSource(request, number_format_of(arguments), read, Scratch())
    compiled, program = made.compiled, request.program
    params = compiled.client.params
    out = arguments.out or program.with_name(f"{program.stem}-{params.backend}")
    beside = None if arguments.out else single_file(compiled, program)
    refuse_to_replace(read, filter(None, [beside]), "-o")
    obstacle = made.write(out)
    if beside:
        say(f"t2: wrote {write_single_file(compiled, program)}")
    if arguments.debug:
        say(explanation(params, compiled.client.circuit, program))
    if obstacle:
        say(f"t2: wrote the circuit to {out}, for `t2 keygen`; there is no standalone project, since {obstacle}")
    else:
        say(f"t2: wrote a project; run it with: make -C {shlex.quote(str(out))} run")
    return DONE
