"""Reads HELM's processed netlists, which look like Verilog and are not, into the netlist that t2c reads.

Each statement after the declarations is `KIND NAME(INPUTS, OUTPUT);`, with the output last.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from t2.base.errors import T2Error
from t2.compiling import yosys
from t2.compiling.verilog_modules import code_of

GATES = {"and": "$and", "or": "$or", "xor": "$xor"}
INVERTED = {"nand": "and", "nor": "or", "xnor": "xor"}
ON_WORDS = {"add": "$add", "sub": "$sub", "mult": "$mul", "copy": "$pos"}
MOST_TABLE_INPUTS = 6
# The least and the most inputs of each kind. A table is the first input of a `lut`.
INPUTS = {
    **dict.fromkeys([*GATES, *INVERTED, "add", "sub", "mult"], (2, 2)),
    **dict.fromkeys(["not", "buf", "dff", "copy"], (1, 1)),
    "lut": (2, 1 + MOST_TABLE_INPUTS),
}
CLOCK = "implied clock"
WIDEST_PORT = 1 << 16
_NUMBER = re.compile(r"0[xX][0-9a-fA-F]{1,300}|[0-9]{1,300}")


@dataclass(frozen=True)
class Statement:
    line: int
    kind: str
    # What follows the kind.
    rest: str


def _statements(text: str) -> Iterator[Statement]:
    line = 1
    for piece in re.sub(r"\bendmodule\b", ";", code_of(text)).split(";"):
        if found := re.fullmatch(r"(\s*)(\w+|\S)(.*)", piece, re.S):
            yield Statement(line + found[1].count("\n"), found[2], " ".join(found[3].split()))
        line += piece.count("\n")


def _integer(word: str) -> int:
    return int(word, 16 if word[1:2] in ("x", "X") else 10)


class _Reader:
    def __init__(self, path: Path, file: str) -> None:
        self.path, self.file, self.line = path, file, 0
        # Nets 0 and 1 are the constants.
        self.nets = count(2)
        self.wires: dict[str, yosys.Bits] = {}
        self.module = yosys.Module({}, {}, {}, {})

    def error(self, message: str) -> T2Error:
        return T2Error(message, shown=f"{self.path}:{self.line}: error: {message}")

    def place(self) -> dict[str, str]:
        return {"src": f"{self.file}:{self.line}.1"}

    def fresh(self, width: int) -> yosys.Bits:
        return [next(self.nets) for _ in range(width)]

    def add_port(self, name: str, direction: str, width: int) -> None:
        """Declares a port, or widens one of which further bits are listed."""
        if width > WIDEST_PORT:
            raise self.error(f"a port may have at most {WIDEST_PORT} bits")
        port = self.module.ports.setdefault(name, yosys.Port(direction, []))
        if port.direction != direction:
            raise self.error(f"'{name}' is both an input and an output")
        port.bits += self.fresh(width - len(port.bits))
        self.module.netnames.setdefault(name, yosys.Wire(port.bits, self.place()))
        self.wires[name] = port.bits

    def declare(self, statement: Statement, offsets: dict[str, int]) -> None:
        sized = re.fullmatch(r"(?:wire |reg )?(?:\[ ?(\d{1,9}) ?: ?(\d{1,9}) ?\])?(.*)", statement.rest)
        assert sized
        low, high = sorted((int(sized[1] or 0), int(sized[2] or 0)))
        for item in sized[3].split(","):
            if not (named := re.fullmatch(r" ?([^\s\[\]]+) ?(?:\[ ?(\d{1,9}) ?\])? ?", item)):
                raise self.error(f"expected a name, and found '{item.strip()}'")
            offsets[named[1]] = low
            self.add_port(named[1], statement.kind, int(named[2]) + 1 if named[2] else high - low + 1)

    def cell(self, kind: str, output: yosys.Bits | None, **pins: yosys.Bits) -> yosys.Bits:
        output = output or self.fresh(1)
        name = f"cell {len(self.module.cells)}"
        self.module.cells[name] = yosys.Cell(kind, {}, self.place(), pins | {"Y": output})
        return output

    def look_up(self, table: int, bits: list[yosys.Bits], known: dict[tuple[int, int], yosys.Bits]) -> yosys.Bits:
        """Returns the table's entry, where the first of `bits` is the highest bit of the index."""
        half = 1 << len(bits) >> 1
        if not bits:
            return [table]
        low, high = table % (1 << half), table >> half
        if (table, len(bits)) not in known:
            zero, one = (self.look_up(part, bits[1:], known) for part in (low, high))
            known[table, len(bits)] = zero if low == high else self.cell("$mux", None, A=zero, B=one, S=bits[0])
        return known[table, len(bits)]

    def gate(self, kind: str, words: list[str], operands: list[yosys.Bits]) -> None:
        *inputs, output = operands
        if kind == "lut":
            if not _NUMBER.fullmatch(words[0]) or _integer(words[0]) >> (1 << len(inputs)):
                raise self.error(f"'{words[0]}' is not a table of {1 << len(inputs)} bits")
            self.cell("$pos", output, A=self.look_up(_integer(words[0]), inputs, {}))
        elif kind == "dff":
            self.add_port(CLOCK, "input", 1)
            pins = {"D": inputs[0], "Q": output, "CLK": self.wires[CLOCK]}
            # A register is named after the wire that it drives.
            if words[-1] in self.module.cells:
                raise self.error(f"'{words[-1]}' has two drivers")
            self.module.cells[words[-1]] = yosys.Cell("$dff", {"CLK_POLARITY": "1"}, self.place(), pins)
        elif kind in INVERTED:
            self.cell("$not", output, A=self.cell(GATES[INVERTED[kind]], None, A=inputs[0], B=inputs[1]))
        else:
            types = GATES | ON_WORDS | {"not": "$not", "buf": "$pos"}
            self.cell(types[kind], output, **dict(zip("AB", inputs, strict=False)))

    def read(self, statements: list[Statement]) -> yosys.Module:
        offsets: dict[str, int] = {}
        gates: list[tuple[int, str, list[str]]] = []
        for statement in statements:
            self.line = statement.line
            if statement.kind in ("input", "output"):
                self.declare(statement, offsets)
            elif statement.kind not in ("module", "wire", "reg"):
                gates.append((statement.line, statement.kind, self.operands(statement)))
        if not any(port.direction == "output" for port in self.module.ports.values()):
            raise self.error("the netlist has no output")
        for name, port in self.module.ports.items():
            self.wires |= {f"{name}[{offsets[name] + index}]": [net] for index, net in enumerate(port.bits)}
        width = max(len(port.bits) for port in self.module.ports.values())
        for _, kind, words in gates:
            if words[-1] not in self.wires:
                self.wires[words[-1]] = self.fresh(width if kind in ON_WORDS else 1)
        for line, kind, words in gates:
            self.line = line
            self.gate(kind, words, [self.bits_of(word, kind, width) for word in words[kind == "lut" :]])
        return self.module

    def operands(self, statement: Statement) -> list[str]:
        if statement.kind not in INPUTS:
            raise self.error(f"a HELM netlist has no '{statement.kind}'; it has {', '.join(INPUTS)}")
        if not (found := re.fullmatch(r"[^()]*\(([^()]*)\)", statement.rest)):
            raise self.error(f"expected {statement.kind} NAME(INPUTS, OUTPUT);")
        words = found[1].replace(" ", "").split(",")
        least, most = INPUTS[statement.kind]
        if not (least <= len(words) - 1 <= most and all(words)):
            amount = f"{least} to {most}" if least < most else least
            raise self.error(f"'{statement.kind}' takes {amount} inputs and then its output")
        return words

    def bits_of(self, word: str, kind: str, width: int) -> yosys.Bits:
        """Returns a wire's nets. A number that no gate drives and no port has is a constant."""
        is_word = kind in ON_WORDS
        if word in self.wires:
            if len(self.wires[word]) > 1 and not is_word:
                raise self.error(f"'{kind}' works on bits, and '{word}' has {len(self.wires[word])}")
            return self.wires[word]
        if word in ("0", "1", "1'b0", "1'b1", "1'h0", "1'h1"):
            return [int(word[-1])]
        if is_word and _NUMBER.fullmatch(word):
            return [_integer(word) >> position & 1 for position in range(width)]
        raise self.error(f"nothing drives '{word}'")


def read_netlist(path: Path, file: str) -> yosys.Module:
    """Returns the netlist as Yosys would have. Its places name the source as `file`."""
    return _Reader(path, file).read(list(_statements(yosys.read_source(path))))
