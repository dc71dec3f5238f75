"""Says in our own words, and at the user's line, why Yosys stopped."""

import re
from dataclasses import dataclass

from t2.base.errors import T2Error
from t2.compiling.verilog_modules import code_of


@dataclass(frozen=True)
class Rewording:
    """A pattern for one of Yosys's errors. The other fields may use its groups, as {0} and {1}."""

    pattern: str
    message: str
    advice: str = ""
    # Where Yosys names no line, this pattern finds it in the source.
    place: str = ""


_INSTANCE = r"(?<![\w$])\\?{0}\s+(#|\\?{1}(?![\w$]))"
REWORDINGS = [
    Rewording(
        r"tri-state",
        "a tri-state has no encrypted form, since every wire is 0 or 1",
        "drive 0 in place of z, or choose between the drivers with ?:",
    ),
    Rewording(
        r"Module `\\?(.+?)' referenced in module .* in cell `\\?(.+?)' is not part",
        "there is no module '{0}'",
        "give the file that defines it with --source FILE",
        _INSTANCE,
    ),
    Rewording(
        r"Module `\\?(.+?)' referenced in module .* in cell `\\?(.+?)' does not have a port named '(.+?)'",
        "the module '{0}' has no port '{2}'",
        place=_INSTANCE,
    ),
    Rewording(r"Module `\\?(.+?)' not found", "--top: the module '{0}' was not found"),
    Rewording(r"Re-definition of module `\\?(.+?)'", "the module '{0}' is already defined"),
    Rewording(r"Can't find object for defparam `\\?(.+?)`", "-D: the top module has no parameter `{0}`"),
    Rewording(
        r"conflicting drivers|Driver-driver conflict", "this wire has two drivers", "assign it in one place only"
    ),
    Rewording(
        r"wire '\\?(.+?)' is assigned in a block",
        "'{0}' is a wire, which an always block cannot assign",
        "declare it as reg",
    ),
    Rewording(r"Missing details for module port `\\?(.+?)'", "the port '{0}' is declared as neither input nor output"),
    Rewording(
        r"Multiple edge sensitive events",
        "this block waits for several edges, and only one can be its clock",
        "test each other edge first, as a reset: if (RESET) ... else ...",
        r"@\s*\(\s*(pos|neg)edge[^)]*edge",
    ),
    Rewording(
        r"System task `(\$\w+)' executed",
        "{0} ends a simulation, and has no meaning in a design",
        "move it to a test bench, which is a module without ports",
    ),
    Rewording(
        r"Can't open include file `(.+)'",
        "cannot read the included file '{0}'",
        "its path starts from the design's folder",
        r"`include\s*\W{0}",
    ),
    Rewording(r"undefined macro (`\w+)", "the macro {0} is not defined"),
    Rewording(
        r"for-loop is not constant|While loops are only allowed|repeat count|Repeat loops",
        "the number of this loop's turns depends on a signal, so the server cannot tell when to stop",
        "loop a fixed number of times, and test inside",
    ),
    Rewording(r"Unsupported expression on dynamic|is not constant|non-constant", "this must be a constant"),
]
_NO_SYNTHESIS = {
    r"\b(logic|always_ff|always_comb|typedef|enum)\b": "this is SystemVerilog; name the file .sv",
    r"\b(real|time|event|forever|wait|fork|force|primitive|trireg|[np]mos|specparam)\b|(begin|^)\s*@": (
        "it uses something that only a simulator can run"
    ),
}


def _syntax_error(reason: str, line: str, is_system_verilog: bool) -> tuple[str, str]:
    """Returns the message and the advice. The parser's names for its tokens mean nothing to a user."""
    expected = re.findall(r"'(.)'", reason.partition("expecting")[2])
    message = "syntax error" + f": expected {' or '.join(map(repr, expected))}" * bool(expected)
    hints = list(_NO_SYNTHESIS.items())[is_system_verilog:]
    return message, next((advice for pattern, advice in hints if re.search(pattern, line)), "")


def _find(pattern: str, texts: dict[str, str]) -> tuple[str, int] | None:
    for name, text in texts.items():
        if found := re.search(pattern, text if "include" in pattern else code_of(text)):
            return name, text.count("\n", 0, found.start()) + 1
    return None


def _assigned_twice(texts: dict[str, str]) -> tuple[str, int] | None:
    """Finds the first clocked block that assigns a variable which an earlier block of its module assigns too."""
    for name, text in texts.items():
        assigned: set[str] = set()
        for block in re.finditer(r"\bendmodule\b|\balways\w*\b(.*?)(?=\balways|\bendmodule\b)", code_of(text), re.S):
            own = set(re.findall(r"(?:[;)]|\bbegin|\belse)\s*(\w+)\s*<=", block[1] or ""))
            if own & assigned:
                return name, text.count("\n", 0, block.start()) + 1
            assigned = assigned | own if block[1] else set()
    return None


def refusal(reason: str, place: tuple[str, int] | None, texts: dict[str, str]) -> T2Error:
    """`texts` has each source by its path, the design's first. Yosys's `reason` names them by those paths."""
    # A reason may name several places, of which the last is usually the one that is too many.
    named = [(name, int(line)) for name in texts for line in re.findall(rf"{re.escape(name)}:(\d+)", reason)]
    place = place or max(named, default=None)
    message, advice = "this cannot be synthesised: " + re.sub(r"`\\?", "'", reason.partition("\n")[0]), ""
    if "count_id" in reason and (twice := _assigned_twice(texts)):
        place, reason = twice, "conflicting drivers"
    for rewording in REWORDINGS:
        if found := re.search(rewording.pattern, reason):
            message, advice = rewording.message.format(*found.groups()), rewording.advice
            if rewording.place:
                place = place or _find(rewording.place.format(*map(re.escape, found.groups())), texts)
            break
    name, number = place or (next(iter(texts)), 0)
    lines = texts.get(name, "").split("\n")[number - 1 : number] if number else []
    if reason.startswith("syntax error"):
        message, advice = _syntax_error(reason, "".join(lines), name.lower().endswith(".sv"))
    shown = [f"{name}{f':{number}' * bool(number)}: error: {message}"]
    shown += [f"{number:5} | {''.join(filter(str.isprintable, line.expandtabs(4)))[:200]}" for line in lines]
    return T2Error(message, shown="\n".join(shown + [f"note: {advice}"] * bool(advice)))
