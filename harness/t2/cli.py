"""The `t2` command line."""

import math
import os
import re
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from functools import partial
from importlib import metadata
from pathlib import Path

from t2 import commands, party_commands
from t2.auto import AUTO
from t2.benchmarks import PRESETS, benchmark_names
from t2.catalogue import all_backends, libraries
from t2.errors import T2Error
from t2.machine import memory_bytes
from t2.original_flags import translate
from t2.progress import say
from t2.verilog import YOSYS_SECONDS
from t2_plots import PlotError

ENCODINGS = ("int", "fp", "bin", "lut", "bridged", "radix")
SCHEMES = ("bfv", "bgv", "ckks", "cggi")
DEVICES = ("cpu", "gpu")
LIBRARIES = [library.name for library in libraries()]
INTERRUPTED = 130

EXAMPLES = """examples:
  t2 run distance.t2 --input points.json --backend lattigo
  t2 explain distance.t2 --encoding bin -w 16
  t2 run counter.v --top counter --cycles 10 --input step.json
  t2 compare distance.t2 --input points.json
  t2 bench --preset smoke --out out && t2 plot --results out --out out

exit status: 0 done; 1 a fault in the program, input or flags; 2 usage; 3 a wrong decrypted result"""


def _between(least: int, most: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not least <= int(text) <= most:
            raise ArgumentTypeError(f"must be from {least} to {most}")
        return int(text)

    return integer


def _positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError("must be a positive number")
    return float(text)


def _backend_name(text: str) -> str:
    if text not in all_backends():
        raise ArgumentTypeError(f"unknown backend {text!r}; choose from {', '.join(all_backends())}")
    return text


def _architecture(text: str) -> str:
    """`90` and `9.0` are other names of sm_90."""
    if match := re.fullmatch(r"(?:sm_?)?([0-9]{1,2})\.?([0-9])", text.lower()):
        return f"sm_{match[1]}{match[2]}"
    if text:
        raise ArgumentTypeError(f"{text!r} is no architecture; write one like sm_90, and name backends before --gpu")
    return text


def _add_input_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--input", action="append", default=[], metavar="[NAME=]FILE", help="inputs, from JSON, CSV or .npy")
    add("--public-tape", type=Path, metavar="FILE", help="Juliet assembly: the words that `pread` takes")
    add("--private-tape", type=Path, metavar="FILE", help="Juliet assembly: the secret words that `eread` takes")


def _add_design_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("Verilog").add_argument
    each = partial(add, action="append", default=[])
    add("--top", metavar="NAME", help="the module to run (default: the one that no other uses)")
    add(
        "--cycles",
        type=_between(1, 2**31 - 1),
        metavar="N",
        help="clock cycles before the outputs are read (default: 1)",
    )
    each("--source", dest="sources", type=Path, metavar="FILE", help="another file of modules (repeatable)")
    each("--public", dest="public_ports", metavar="PORT", help="read this input at compile time (repeatable)")
    each("--each-cycle", metavar="PORT", help="this input has a value for each cycle (repeatable)")
    add("--secret-state", action="store_true", help="registers start from secret inputs of their own names")
    add("--yosys-seconds", type=_positive, metavar="SECONDS", help=f"Yosys's time limit (default: {YOSYS_SECONDS})")


def _add_format_options(parser: ArgumentParser) -> None:
    parser.add_argument("--printbin", action="store_true", help="print words as bits")
    parser.add_argument("--digits", type=_between(0, 30), metavar="D", help="decimals of a printed real (default: 6)")


def _add_program_options(parser: ArgumentParser, encodings: Sequence[str] = ENCODINGS) -> None:
    add = parser.add_argument
    add("program", type=Path, metavar="PROG", help="a source file: T2DSL, Verilog (.v, .sv) or Juliet assembly (.jal)")
    add("--encoding", choices=encodings, help="what an encrypted value is (default: from the program)")
    add("--scheme", choices=SCHEMES, help="default: the library's first for the encoding")
    add("-w", dest="width", type=_between(1, 2**31 - 1), metavar="W", help="bits of an EncInt word; implies bin")
    add(
        "-O",
        dest="optimisation",
        type=int,
        choices=(0, 1, 2),
        default=2,
        help="0: operator by operator; 1: all but slot packing; 2: packing too (default)",
    )
    add(
        "-D",
        dest="defines",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="override a constant, or a parameter of the top module",
    )
    _add_input_options(parser)
    add("--plain-modulus", type=_between(2, 2**64 - 1), metavar="T", help="wrap integers modulo T")
    add("--precision", type=_between(1, 50), metavar="P", help="bits of precision in fp (default: 20)")
    add("--lanes", type=_between(1, 2**24), metavar="L", help="make each value a cyclic row of L lanes")
    add("--security", type=int, choices=(128, 192, 256), help="bits (default: 128)")
    add("--insecure", action="store_true", help="use the smallest ring whatever its security, for tests")
    add("--ring-degree", type=_between(1024, 2**17), metavar="N", help="default: the cheapest that fits")
    add("--bootstrap", action="store_true", help="bootstrap even where levelled parameters fit")
    add("--adder", choices=("ripple", "lookahead"), help="how carries travel (default: the cheaper; ripple at -O0)")
    add("--divider", choices=("restoring", "non-restoring"), help="how words are divided (default: restoring)")
    add("--config", type=Path, metavar="FILE", help="pin parameters from a TOML file")
    add("--device", choices=DEVICES, help="default: cpu")
    add("--limit", dest="limits", action="append", default=[], metavar="NAME=N", help="change a size limit")
    _add_design_options(parser)


def _add_single_run_options(parser: ArgumentParser) -> None:
    _add_program_options(parser, [*ENCODINGS, AUTO])
    add = parser.add_argument
    add(
        "--backend",
        choices=[*all_backends(), AUTO],
        help="the library (default: the first of seal, tfhe and lattigo that fits)",
    )
    add(
        "--threads",
        type=_between(1, 1024),
        metavar="N",
        help="default: all cores; if given, it also shapes CGGI adders",
    )
    add("--abc", action="store_true", help="also try the logic synthesiser ABC on a CGGI circuit, and keep the cheaper")
    add("--debug", action="store_true", help="also show the parameters and operation counts")
    add(
        "--original-formats",
        action="store_true",
        help="print numbers as the original T2 did; --seal and so on imply it",
    )
    _add_format_options(parser)


def _add_limit_options(parser: ArgumentParser, seconds: int) -> None:
    add = parser.add_argument
    add("--time-limit", type=_positive, default=seconds, metavar="SECONDS", help=f"for each cell (default: {seconds})")
    add(
        "--memory-limit",
        type=_positive,
        default=round(0.8 * memory_bytes() / 1e9, 1),
        metavar="GB",
        help="for each cell (default: %(default)s, four fifths of this machine's)",
    )


def _add_compare_options(parser: ArgumentParser) -> None:
    _add_program_options(parser)
    add = parser.add_argument
    add("--backend", dest="backends", choices=LIBRARIES, action="append", default=[], help="only these (repeatable)")
    add("--threads", type=_between(1, 1024), default=1, metavar="N", help="default: 1, which compares libraries fairly")
    add("--report", type=Path, metavar="FILE", help="write every record, as JSON Lines")
    _add_limit_options(parser, 60)


def _add_bench_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--preset", choices=PRESETS, default="smoke", help="which sizes to run (default: smoke)")
    add("--out", type=Path, default=Path("results"), metavar="DIR", help="records are added to DIR/PRESET.jsonl")
    add("--list", action="store_true", help="list the cells and run nothing")
    add("--scheduler", metavar="ADDRESS", help="run the cells on the workers of this Dask scheduler")
    _add_limit_options(parser, 3600)
    again = parser.add_mutually_exclusive_group().add_argument
    again("--restart", action="store_true", help="start again, where the same command would resume an interrupted run")
    again("--only-missing", action="store_true", help="leave out cells that DIR has as `ok` from this machine")

    each = partial(parser.add_argument_group("the matrix; each may be repeated").add_argument, action="append")
    each("--benchmark", dest="benchmarks", default=[], choices=benchmark_names(), metavar="NAME", help="%(choices)s")
    each("--size", dest="sizes", default=[], metavar="TEXT", help="a number or words from the size that --list shows")
    each("--backend", dest="backends", default=[], choices=LIBRARIES)
    each("--encoding", dest="encodings", default=[], choices=ENCODINGS)
    each("--scheme", dest="schemes", default=[], choices=SCHEMES)
    each(
        "-O",
        dest="optimisations",
        default=[],
        type=int,
        choices=(0, 1, 2),
        help="default: 2, and in the papers' presets also 0",
    )
    each(
        "--threads", default=[], type=_between(1, 1024), metavar="N", help="default: 1, which compares libraries fairly"
    )
    each("--device", dest="devices", default=[], choices=DEVICES, help="default: cpu, and in `gpu` both")


def _add_party_commands(command: Callable[[str, Callable[[Namespace], int], str], ArgumentParser]) -> None:
    def party(name: str, action: Callable[[Namespace], int], summary: str, keys: str) -> ArgumentParser:
        parser = command(name, action, summary)
        parser.add_argument("circuit", type=Path, metavar="DIR", help="from `t2 compile`")
        parser.add_argument("--keys", type=Path, required=True, metavar=keys, help="the folder of keys")
        return parser

    keygen = party("keygen", party_commands.keygen, "client: write KEYS/secret/ and KEYS/public/", "KEYS")
    keygen.add_argument("--force", action="store_true", help="replace the keys that are there")

    encrypt = party("encrypt", party_commands.encrypt, "client: encrypt one set of inputs", "KEYS")
    _add_input_options(encrypt)
    encrypt.add_argument("-o", dest="out", type=Path, required=True, metavar="CIPHERTEXTS", help="the file to write")

    evaluate = party("eval", party_commands.evaluate, "server: run the circuit, with no secret key", "KEYS/public")
    evaluate.add_argument("ciphertexts", type=Path, metavar="CIPHERTEXTS", help="from `t2 encrypt`")
    evaluate.add_argument("-o", dest="out", type=Path, required=True, metavar="RESULT", help="the file to write")
    evaluate.add_argument("--threads", type=_between(1, 1024), metavar="N", help="default: all cores")

    decrypt = party("decrypt", party_commands.decrypt, "client: decrypt and print a result", "KEYS")
    decrypt.add_argument("result", type=Path, metavar="RESULT", help="from `t2 eval`")
    _add_format_options(decrypt)


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="t2",
        description="Compile one C-like program to several FHE libraries, run it, check it and compare them.",
        epilog=EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"t2 {metadata.version('t2')}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Callable[[Namespace], int], summary: str) -> ArgumentParser:
        subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        subparser.set_defaults(action=action)
        return subparser

    run = command("run", commands.run_program, "compile, make keys, encrypt, evaluate, decrypt, check and print")
    _add_single_run_options(run)
    run.add_argument("--report", type=Path, metavar="FILE", help="write the run's record as JSON")
    run.add_argument(
        "--memory-limit",
        type=_positive,
        default=memory_bytes() / 1e9,
        metavar="GB",
        help="refuse a run that is predicted to need more (default: this machine's)",
    )

    explain = command("explain", commands.explain, "show the parameters, layout and predicted time; encrypts nothing")
    _add_single_run_options(explain)
    explain.add_argument("--json", action="store_true", help="print the report's params and circuit")

    project = command(
        "compile", commands.compile_project, "write the circuit, and a standalone project for the library"
    )
    _add_single_run_options(project)
    project.add_argument(
        "-o", dest="out", type=Path, metavar="DIR", help="default: a folder and a source file beside PROG"
    )

    _add_party_commands(command)
    _add_compare_options(command("compare", commands.compare_libraries, "rank every library and encoding on a program"))
    _add_bench_options(command("bench", commands.run_benchmarks, "run and check the benchmark matrix"))

    peers = command("peers", commands.run_peers, "time T2 beside TenSEAL, or beside TFHE-rs's own integers")
    peers.add_argument("peer", nargs="?", choices=("tenseal", "tfhe-rs"), default="tenseal", help="default: tenseal")
    peers.add_argument("--out", type=Path, metavar="DIR", help="default: results/peers, or results for tfhe-rs")

    export = command("export", commands.export, "write benchmark records as CSV")
    export.add_argument("--results", type=Path, default=Path("results"), metavar="DIR", help="default: results")
    export.add_argument("-o", dest="out", type=Path, metavar="FILE", help="default: standard output")

    plot = command("plot", commands.plot, "draw figures and an HTML report from benchmark records")
    plot.add_argument(
        "figures", nargs="*", metavar="FIGURE", help="such as 3.3, table-6.1 or report (default: all the records allow)"
    )
    plot.add_argument(
        "--published",
        action=BooleanOptionalAction,
        default=True,
        help="draw the paper's times beside the measured ones",
    )
    plot.add_argument(
        "--machine",
        default="",
        metavar="TEXT",
        help="part of a processor's or a host's name (default: the newest record's)",
    )
    plot.add_argument("--results", type=Path, default=Path("results"), metavar="DIR", help="default: results")
    plot.add_argument("--out", type=Path, default=Path("figures"), metavar="DIR", help="default: figures")

    setup = command("setup", commands.setup, "download and build libraries now, rather than on first use")
    setup.add_argument(
        "backends", nargs="*", type=_backend_name, metavar="BACKEND", help="default: all that can be built"
    )
    setup.add_argument(
        "--gpu",
        nargs="?",
        const="",
        type=_architecture,
        metavar="ARCH",
        help="build for a kind of GPU, such as sm_90 (default: this machine's)",
    )
    setup.add_argument("--rebuild", action="store_true", help="build afresh, as after upgrading an installed library")

    calibrate = command("calibrate", commands.calibrate_prices, "time the primitives here, for better predictions")
    calibrate.add_argument(
        "backends", nargs="*", type=_backend_name, metavar="BACKEND", help="default: all that are built"
    )

    bundle = command("bundle", commands.bundle, "write a folder that checks and benchmarks a GPU machine by itself")
    bundle.add_argument("--gpu", type=_architecture, default="sm_90", metavar="ARCH", help="default: sm_90, the H100's")
    bundle.add_argument(
        "-o", dest="out", type=Path, default=Path("gpu-bundle"), metavar="DIR", help="default: gpu-bundle"
    )

    command("doctor", commands.doctor, "say which backends are ready, and how to get the others")
    return parser


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    arguments = make_parser().parse_args(
        translate(words) if words[:1] in (["run"], ["explain"], ["compile"]) else words
    )
    # So that temporary files, which hold the inputs, are removed however the command is stopped.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is signal.SIG_DFL:
            signal.signal(stop, signal.default_int_handler)
    try:
        return int(arguments.action(arguments))
    except T2Error as error:
        say(error.shown)
    except BrokenPipeError:
        # The reader has what it wanted; keep Python from complaining as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return commands.DONE
    except (OSError, PlotError) as error:
        say(f"t2: error: {error}")
    except KeyboardInterrupt:
        return INTERRUPTED
    return commands.USER_ERROR
