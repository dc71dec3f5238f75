"""Finds the modules in Verilog text, and blanks out those that a design does not use.

Yosys reads every module that it is given, and refuses much of what a test bench holds.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_COMMENT_OR_STRING = re.compile(r'\\\S+|//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"', re.S)
_WORD = re.compile(r"\\\S+|`?[A-Za-z_][\w$]*")
# These lines stay, since a condition or a macro may reach past the end of its module.
_DIRECTIVE = re.compile(r"`define\b(?:.*\\\n)*.*|`(?:ifn?def|elsif|undef)\s+\w+|`(?:else|endif)\b")
_ENDS = {"module": "endmodule", "macromodule": "endmodule", "primitive": "endprimitive", "program": "endprogram"}


@dataclass(frozen=True)
class ModuleText:
    name: str
    # The position of its file among the sources, and its span there.
    file: int
    start: int
    end: int
    words: frozenset[str]
    is_a_bench: bool


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def code_of(text: str) -> str:
    """Returns the text with spaces in place of its comments and strings."""
    return _COMMENT_OR_STRING.sub(lambda match: match[0] if match[0][0] == "\\" else _blank(match[0]), text)


def _words(code: str) -> frozenset[str]:
    return frozenset(word.removeprefix("\\") for word in _WORD.findall(code))


def _modules(code: str, file: int) -> Iterator[ModuleText]:
    opening = None
    for word in _WORD.finditer(code):
        if opening is None and word[0] in _ENDS:
            opening = word
        elif opening and word[0] == _ENDS[opening[0]]:
            label = re.compile(r"\s*:\s*\w+").match(code, word.end())
            body = code[opening.end() : word.start()]
            name = _WORD.search(body)
            # A test bench has no ports, so its header has nothing after its name but parameters and empty brackets.
            header = body[name.end() if name else 0 :].partition(";")[0]
            is_a_bench = re.fullmatch(r"\s*(#\s*\(.*\)\s*\(\s*\)|\(\s*\))?\s*", header, re.S) is not None
            if name and not name[0].startswith("`"):
                span = opening.start(), (label or word).end()
                yield ModuleText(name[0].removeprefix("\\"), file, *span, _words(body), is_a_bench)
            opening = None


def modules_of(texts: Iterable[str]) -> list[ModuleText]:
    return [module for file, text in enumerate(texts) for module in _modules(code_of(text), file)]


def _reached(modules: list[ModuleText], names: set[str]) -> set[str]:
    by_name: dict[str, set[str]] = {}
    for module in modules:
        by_name.setdefault(module.name, set()).update(module.words)
    waiting = list(names)
    while waiting:
        found = by_name.pop(waiting.pop(), set()) - names
        names |= found
        waiting += found
    return names


def without_unused(texts: list[str], top: str | None, included: Iterable[str]) -> list[str]:
    """Blanks the modules that `top` cannot reach, or without one the test benches and what only they use.

    Every line keeps its number. A module that a macro or one of the `included` texts names is kept.
    """
    modules = modules_of(texts)
    names = {module.name for module in modules}
    macros = (match[0] for text in texts for match in _DIRECTIVE.finditer(code_of(text)))
    roots = {word for text in (*macros, *map(code_of, included)) for word in _words(text)}
    if top is None:
        roots |= {module.name for module in modules if not module.is_a_bench} or names
    kept = _reached(modules, roots | {top or ""})
    blanked = list(texts)
    for file, text in enumerate(texts):
        pieces, done = [], 0
        for module in (module for module in modules if module.file == file and module.name not in kept):
            pieces += [text[done : module.start], _directives_only(text[module.start : module.end])]
            done = module.end
        blanked[file] = "".join([*pieces, text[done:]])
    return blanked


def _directives_only(text: str) -> str:
    pieces, done = [], 0
    for directive in _DIRECTIVE.finditer(code_of(text)):
        pieces += [_blank(text[done : directive.start()]), text[directive.start() : directive.end()]]
        done = directive.end()
    return "".join([*pieces, _blank(text[done:])])
