"""Reads a benchmark's manifest.toml into cases of one size each. A mistake is reported at its line."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import reduce
from itertools import product
from operator import or_
from pathlib import Path
from typing import Annotated, Any

import msgspec

from t2.base.errors import T2Error
from t2.base.progress import say_once
from t2.bench.presets import PRESETS, USUAL_PRESETS
from t2.compiling.flags import FLAGS, Flag, flags_for
from t2.compiling.request import EXACT
from t2.formats.toml_file import Place, TomlFile
from t2.toolchain.catalogue import all_backends

MANIFEST = "manifest.toml"
# The ways in which a printed word can relate to the reference's result.
RESULTS = ("fitting", "wrapped", "exact")
# These settings may name a constant in place of a number.
NAMING_CONSTANTS = ("width", "lanes", "plain_modulus")

Positive = Annotated[int, msgspec.Meta(ge=1)]
Constant = int | float | str | bool
# A table of a manifest, or several that were merged.
Settings = dict[str, Any]


@dataclass(frozen=True)
class Rule:
    """What a setting may hold."""

    type: object
    description: str
    choices: Collection[object] = ()
    # What one of the choices is called.
    noun: str = "value"


def _rule_of(flag: Flag) -> Rule:
    if flag.name in NAMING_CONSTANTS:
        return Rule(Positive | str, "a positive number, or a constant's name")
    descriptions = {bool: "true or false", int: "a number", float: "a number", str: "text in quotes"}
    return Rule(flag.value_type, descriptions[flag.value_type], flag.choices, flag.name)


_TEXT = Rule(str, "text in quotes")
_PRESETS = Rule(list[str], 'a list, such as ["quick", "full"]', PRESETS, "preset")
# The settings of a case. A manifest may give a default for each, and a case or a variant overrides it.
SETTINGS = {
    **dict.fromkeys(("size", "label", "program", "package", "top"), _TEXT),
    **{name: _rule_of(flag) for name, flag in flags_for("manifest").items()},
    "presets": _PRESETS,
    "fast_only": _PRESETS,
    "encodings": Rule(list[str], 'a list, such as ["int", "fp"]', FLAGS["encoding"].choices, "encoding"),
    "schemes": Rule(list[str], 'a list, such as ["bfv"]', FLAGS["scheme"].choices, "scheme"),
    "optimisations": Rule(list[int], "a list, such as [0, 2]", (0, 1, 2), "level"),
    "constants": Rule(
        dict[str, Constant | Annotated[list[Constant], msgspec.Meta(min_length=1)]],
        "a table of numbers, or of lists with a number for each size, such as { N = [8, 16] }",
    ),
    "width": Rule(
        Positive | str | list[Positive | str], 'a number of bits, a list of them, "exact", or a constant\'s name'
    ),
    "lanes": _rule_of(FLAGS["lanes"]),
    "results": Rule(str, "text in quotes", RESULTS, "kind of result"),
    "cycles": Rule(Annotated[int, msgspec.Meta(ge=0)], "a number"),
    "sources": Rule(list[str], "a list of files"),
    "queries": Rule(Positive, "a positive number"),
    "one_query_per_thread": Rule(bool, "true or false"),
    "backends": Rule(list[str], 'a list, such as ["seal"]', all_backends(), "backend"),
    "secret_state": Rule(bool, "true or false"),
    "copy_flip_flops": Rule(Annotated[list[Positive], msgspec.Meta(min_length=1)], "a list of numbers"),
}
_CASE = SETTINGS | {"variants": Rule(list[list[dict[str, Any]]], 'lists of tables, such as [[{ label = "a" }]]')}
_TOP = SETTINGS | {"title": _TEXT, "case": Rule(list[dict[str, Any]], "written as [[case]], in double brackets")}


@dataclass(frozen=True)
class Case:
    """A case of a manifest, with its defaults and one variant from each of its lists merged in."""

    manifest: TomlFile
    index: int
    settings: Settings
    # Where each setting was written.
    places: dict[str, Place]
    # The text that tells this case's records from the others'.
    size: str = ""

    def error(self, setting: str, message: str) -> T2Error:
        return self.manifest.error(self.places.get(setting, ("case", self.index)), message)


def _unknown(word: object, noun: str, known: Collection[object]) -> str:
    close = get_close_matches(str(word), list(map(str, known)), 1)
    advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(sorted(map(str, known)))}"
    return f"{noun} {word!r}; {advice}"


def _check(manifest: TomlFile, place: Place, table: Settings, rules: dict[str, Rule]) -> None:
    for key, value in table.items():
        if key not in rules and place:
            raise manifest.error((*place, key), _unknown(key, "a case has no", rules))
        if key not in rules:
            # The top of a manifest may hold its author's notes.
            say_once(f"t2: warning: {manifest.at((key,))}: {_unknown(key, 'ignored the unknown setting', rules)}")
            continue
        rule = rules[key]
        try:
            msgspec.convert(value, rule.type)
        except msgspec.ValidationError:
            raise manifest.error((*place, key), f"`{key}` must be {rule.description}") from None
        for choice in value if isinstance(value, list) else [value]:
            if rule.choices and choice not in rule.choices:
                raise manifest.error((*place, key), _unknown(choice, f"there is no {rule.noun} named", rule.choices))


def _variants(manifest: TomlFile, index: int) -> Iterator[Case]:
    """Yields a case once for every way to take one variant from each of its lists."""
    place, table = ("case", index), manifest.content["case"][index]
    _check(manifest, place, table, _CASE)
    lists: list[list[tuple[Place, Settings]]] = [
        [((*place, "variants", outer, inner), variant) for inner, variant in enumerate(variants)]
        for outer, variants in enumerate(table.get("variants", []))
    ]
    for variant_place, variant in (each for variants in lists for each in variants):
        _check(manifest, variant_place, variant, SETTINGS)
    for variants in product(*lists):
        layers = [((), manifest.content), (place, table), *variants]
        places: dict[str, Place] = {key: (*at, key) for at, layer in layers for key in layer}
        merged = {key: value for _, layer in layers for key, value in layer.items() if key in SETTINGS}
        merged["constants"] = reduce(or_, (layer.get("constants", {}) for _, layer in layers))
        merged["label"] = [layer["label"] for _, layer in layers if "label" in layer]
        case = Case(manifest, index, {"presets": USUAL_PRESETS} | merged, places)
        if "encodings" not in merged:
            raise case.error("encodings", "'encodings' is missing; add a line such as encodings = [\"int\"]")
        yield case


def _size_label(case: Case, template: str) -> str:
    settings = case.settings
    names = settings["constants"] | {"top": settings.get("top"), "cycles": settings.get("cycles")}
    try:
        size = template.format(**names)
    except KeyError as error:
        raise case.error("size", _unknown(error.args[0], "the case has no constant named", names)) from None
    except (ValueError, IndexError, AttributeError, TypeError) as error:
        raise case.error("size", f"braces in `size` must hold a constant's name, as in {{N}}: {error}") from None
    return ", ".join(filter(None, [size, *settings["label"], settings["width"] and f"{settings['width']} bits"]))


def _sizes(case: Case) -> Iterator[Case]:
    """Yields the case at each size. Lists of constants and widths vary together."""
    constants = case.settings["constants"]
    columns: list[Any] = [case.settings.get("width"), *constants.values()]
    lengths = {len(column) for column in columns if isinstance(column, list)} or {1}
    if len(lengths) > 1:
        counts = " and ".join(map(str, sorted(lengths)))
        raise case.error("constants", f"the lists of constants and widths differ in length: they have {counts} values")
    varying = ", ".join(f"{name} = {{{name}}}" for name, value in constants.items() if isinstance(value, list))
    for index in range(lengths.pop()):
        width, *values = (column[index] if isinstance(column, list) else column for column in columns)
        own = dict(zip(constants, values, strict=True))
        settings: Settings = case.settings | {"constants": own, "width": width}
        if width == EXACT and EXACT not in own:
            settings |= {"width": None, "exact_widths": True}
        for key in NAMING_CONSTANTS:
            if isinstance(name := settings.get(key), str):
                # A default may name a constant that only some cases have.
                if name not in own and len(case.places[key]) > 1:
                    raise case.error(key, _unknown(name, "the case has no constant named", own))
                settings[key] = own.get(name)
        sized = replace(case, settings=settings)
        yield replace(sized, size=_size_label(sized, settings.get("size", varying)))


def read_cases(folder: Path) -> list[Case]:
    """Returns every case of the benchmark in `folder`, at each of its sizes."""
    manifest = TomlFile.read(folder / MANIFEST)
    _check(manifest, (), manifest.content, _TOP)
    for key, example in (("title", 'title = "Its name"'), ("case", "[[case]]")):
        if not manifest.content.get(key):
            raise manifest.error((), f"{key!r} is missing; add a line such as {example}")
    indices = range(len(manifest.content["case"]))
    return [sized for index in indices for case in _variants(manifest, index) for sized in _sizes(case)]
