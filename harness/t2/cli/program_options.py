"""The options that name a program, its inputs, and how to compile and print it. Several subcommands share them."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from functools import partial
from pathlib import Path

from t2.compiling.auto import AUTO
from t2.compiling.verilog import YOSYS_SECONDS
from t2.toolchain.catalogue import all_backends

ENCODINGS = ("int", "fp", "bin", "lut", "bridged", "radix")
SCHEMES = ("bfv", "bgv", "ckks", "cggi")
DEVICES = ("cpu", "gpu")


def between(least: int, most: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not least <= int(text) <= most:
            raise ArgumentTypeError(f"must be from {least} to {most}")
        return int(text)

    return integer


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError("must be a positive number")
    return float(text)


def add_input_options(parser: ArgumentParser) -> None:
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
        type=between(1, 2**31 - 1),
        metavar="N",
        help="clock cycles before the outputs are read (default: 1)",
    )
    each("--source", dest="sources", type=Path, metavar="FILE", help="another file of modules (repeatable)")
    each("--public", dest="public_ports", metavar="PORT", help="read this input at compile time (repeatable)")
    each("--each-cycle", metavar="PORT", help="this input has a value for each cycle (repeatable)")
    add("--secret-state", action="store_true", help="registers start from secret inputs of their own names")
    add("--yosys-seconds", type=positive, metavar="SECONDS", help=f"Yosys's time limit (default: {YOSYS_SECONDS})")


def add_format_options(parser: ArgumentParser) -> None:
    parser.add_argument("--printbin", action="store_true", help="print words as bits")
    parser.add_argument("--digits", type=between(0, 30), metavar="D", help="decimals of a printed real (default: 6)")


def add_program_options(parser: ArgumentParser) -> None:
    """All but --backend, --encoding and --scheme, of which `compare` takes several and the other commands one."""
    add = parser.add_argument
    add("program", type=Path, metavar="PROG", help="a source file: T2DSL, Verilog (.v, .sv) or Juliet assembly (.jal)")
    add("-w", dest="width", type=between(1, 2**31 - 1), metavar="W", help="bits of an EncInt word; implies bin")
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
    add_input_options(parser)
    add("--plain-modulus", type=between(2, 2**64 - 1), metavar="T", help="wrap integers modulo T")
    add("--precision", type=between(1, 50), metavar="P", help="bits of precision in fp (default: 20)")
    add("--lanes", type=between(1, 2**24), metavar="L", help="make each value a cyclic row of L lanes")
    add("--security", type=int, choices=(128, 192, 256), help="bits (default: 128)")
    add("--insecure", action="store_true", help="use the smallest ring whatever its security, for tests")
    add("--ring-degree", type=between(1024, 2**17), metavar="N", help="default: the cheapest that fits")
    add("--bootstrap", action="store_true", help="bootstrap even where levelled parameters fit")
    add("--adder", choices=("ripple", "lookahead"), help="how carries travel (default: the cheaper; ripple at -O0)")
    add("--divider", choices=("restoring", "non-restoring"), help="how words are divided (default: restoring)")
    add("--config", type=Path, metavar="FILE", help="pin parameters from a TOML file")
    add("--device", choices=DEVICES, help="default: cpu")
    add("--limit", dest="limits", action="append", default=[], metavar="NAME=N", help="change a size limit")
    _add_design_options(parser)


def add_single_run_options(parser: ArgumentParser) -> None:
    add_program_options(parser)
    add = parser.add_argument
    add("--encoding", choices=[*ENCODINGS, AUTO], help="what an encrypted value is (default: from the program)")
    add("--scheme", choices=SCHEMES, help="default: the library's first for the encoding")
    add(
        "--backend",
        choices=[*all_backends(), AUTO],
        help="the library (default: the first of seal, tfhe and lattigo that fits)",
    )
    add(
        "--threads",
        type=between(1, 1024),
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
    add_format_options(parser)
