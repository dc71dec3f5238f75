"""`t2 compare`: one program on every library and encoding that gives its results, ranked."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from tabulate import tabulate

from t2.base.errors import T2Error
from t2.base.progress import say
from t2.base.wording import ESTIMATED, byte_count, duration
from t2.bench.matrix import outcome_text
from t2.bench.scaled_prices import scale_prices
from t2.bench.shortlist import shortlist
from t2.compiling.request import EXACT, Request
from t2.formats.report import Benchmark, Number, Record
from t2.formats.results import AS_WRITTEN, FULL_SLOTS, client_seconds, throughput
from t2.runtime.forecast import Forecast
from t2.runtime.run import Outcome, blank_record, failed, run
from t2.runtime.runner import Execution
from t2.toolchain.build import build_available
from t2.toolchain.catalogue import WORD_ENCODINGS, all_backends, named_or_libraries

DEBUGGING_BACKEND = "plain"


@dataclass(frozen=True)
class Entry:
    """The measurements of one library, scheme and encoding."""

    record: Record
    width: int | str | None
    # The run with an independent instance in each slot, where that needs another circuit.
    batched: Record | None = None

    @property
    def names(self) -> list[str]:
        params = self.record.params
        encoding = params.encoding + f" -w {self.width}" * bool(self.width)
        return [all_backends()[params.backend].title, params.scheme.upper(), encoding]

    @property
    def best_batch(self) -> Record:
        ran = [record for record in (self.record, self.batched) if record and record.status == "ok"]
        return max(ran, key=throughput)


def _as_benchmark(request: Request) -> Benchmark:
    """Describes a program as a benchmark whose size is its -D constants, so that its records can be drawn."""
    written = dict(define.partition("=")[::2] for define in request.defines)
    constants: dict[str, Number | str | bool] = {
        name: int(value) if value.isdecimal() else value for name, value in written.items()
    }
    width = request.width if isinstance(request.width, int) else None
    parts = [f"{name} = {value}" for name, value in sorted(written.items())] or [AS_WRITTEN]
    parts += [FULL_SLOTS] * request.batch + [f"{width} bits"] * bool(width)
    return Benchmark(request.program.stem, request.program.name, ", ".join(parts), constants, width, own=True)


def _without_result(request: Request, execution: Execution, error: T2Error) -> Record:
    return failed(blank_record(request, execution, _as_benchmark(request)), error).record


def _in_the_clear(request: Request) -> Outcome:
    """Runs the program unencrypted, which is the cheapest way to learn what it prints in an encoding."""
    meaning = replace(request, scheme=None, security=None, ring_degree=None, device=None, bootstrap=False)
    return run(replace(meaning, backend=DEBUGGING_BACKEND, optimisation=1), Execution())


def _in_encoding(request: Request, encoding: str, width: int | str | None) -> Request:
    return replace(
        request,
        encoding=encoding,
        width=width if encoding in WORD_ENCODINGS else None,
        plain_modulus=request.plain_modulus if encoding in ("int", "bridged") else None,
    )


def _agree(meant: Outcome, other: Outcome, width: int | str | None) -> bool:
    """Tells whether two runs print the same values. A word may print a negative value as its two's complement."""
    wanted_values, values = (chain.from_iterable(outcome.record.outputs) for outcome in (meant, other))
    return all(
        abs(value - wanted) <= max(allowed) or (isinstance(width, int) and value == wanted % (1 << width))
        for wanted, value, *allowed in zip(wanted_values, values, meant.tolerances, other.tolerances, strict=True)
    )


def faithful_requests(request: Request, named: Sequence[str] = ()) -> list[Request]:
    """Returns a request for each encoding in which the program prints, for these inputs, what it does in its own.

    If encodings are `named`, only they take part, and even where they print other values.
    """
    names = list(all_backends()[DEBUGGING_BACKEND].encodings)
    meanings = [request]
    if not request.encoding:
        # A program that `int` cannot express is still worth comparing: in exact words, or else in any that take it.
        meanings += [_in_encoding(request, "lut", EXACT)] * (not request.width and not request.plain_modulus)
        meanings += [_in_encoding(request, name, request.width) for name in names]
    refusals = []
    for own in meanings:
        if not (meant := _in_the_clear(own)).error:
            break
        refusals.append(meant.error)
    else:
        raise refusals[0]
    if request.encoding:
        return [request]

    params = meant.record.params
    is_exact = not request.plain_modulus and (params.encoding == "int" or own.width == EXACT)
    width = EXACT if is_exact else request.width
    if not width and params.encoding == "int":
        # Residues fit below their modulus, and so in as many bits.
        width = (params.plain_modulus or 0).bit_length()
    faithful = []
    for name in named or names:
        candidate = _in_encoding(request, name, width)
        if is_exact and name in WORD_ENCODINGS:
            faithful.append(candidate)
            continue
        outcome = _in_the_clear(candidate)
        if outcome.error:
            say(f"t2: leaving out {name}: {outcome.error.reason}")
        elif _agree(meant, outcome, candidate.width):
            faithful.append(candidate)
        elif named:
            say(f"t2: warning: the program prints other values in {name} than in {params.encoding}")
            faithful.append(candidate)
        else:
            say(f"t2: leaving out {name}: the program prints other values there than in {params.encoding}")
    return faithful


def targets_of(
    request: Request, backend_names: list[str], encodings: Sequence[str] = (), schemes: Sequence[str] = ()
) -> list[Request]:
    """Returns a request for each library, encoding and scheme. Named encodings and schemes override the request's."""
    encodings, backends = list(dict.fromkeys(encodings)), named_or_libraries(backend_names)
    if encodings:
        request = replace(request, encoding=encodings[0] if len(encodings) == 1 else None)
    if schemes:
        request = replace(request, scheme=None)
    targets = (target for faithful in faithful_requests(request, encodings) for target in faithful.on_each(backends))
    return [target for target in targets if not schemes or target.scheme in schemes]


def measure(
    request: Request,
    backend_names: list[str],
    execution: Execution,
    *,
    encodings: Sequence[str] = (),
    schemes: Sequence[str] = (),
    runs_all: bool = False,
) -> list[Entry]:
    """Runs the candidates in order of predicted time, and reports each as it ends."""
    targets = targets_of(request, backend_names, encodings, schemes)
    if not targets:
        raise T2Error("no library, scheme and encoding that these flags allow can run the program", "unsupported")
    device = request.device or "cpu"
    candidates = shortlist(targets, {*backend_names, *encodings, *schemes}, runs_all, execution.time_limit)
    wanted = [candidate.request for candidate in candidates if not candidate.error]
    missing = build_available((all_backends()[str(target.backend)], device) for target in wanted)
    scale_prices(all_backends()[str(target.backend)] for target in wanted)
    forecast = Forecast()

    def timed(target: Request) -> Record:
        if error := missing.get((str(target.backend), device)):
            return _without_result(target, execution, error)
        record = run(target, execution, lambda ready: forecast.admit(ready, execution), _as_benchmark(target)).record
        forecast.history.append(record)
        return record

    entries = []
    for position, target in enumerate(wanted, 1):
        record = timed(target)
        may_batch = record.status == "ok" and target.scheme != "cggi" and not target.lanes
        is_batched = may_batch and record.circuit.instances == record.params.slots > 1
        entry = Entry(
            record, target.width, timed(replace(target, batch=True)) if may_batch and not is_batched else None
        )
        say(f"[{position}/{len(wanted)}] {' '.join(entry.names)}: {outcome_text(record)}")
        entries.append(entry)
    return entries + [
        Entry(_without_result(each.request, execution, each.error), each.request.width)
        for each in candidates
        if each.error
    ]


def records_of(entries: list[Entry]) -> list[Record]:
    return [record for entry in entries for record in (entry.record, entry.batched) if record]


def _costs(record: Record) -> list[str]:
    return [
        duration(client_seconds(record)),
        *(byte_count(record.bytes[part]) for part in ("keys", "inputs", "outputs")),
    ]


def _paragraph(text: str, as_html: bool) -> str:
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>" if as_html else text


def _ranking(title: str, figures: list[str], rows: list[list[str]], as_html: bool) -> str:
    headers = ["", "library", "scheme", "encoding", *figures, "client", "keys", "upload", "download"]
    alignment = ["right", *["left"] * 3, *["right"] * (len(figures) + 4)]
    numbered = [[str(rank), *row] for rank, row in enumerate(rows, 1)]
    table = tabulate(numbered, headers, "html" if as_html else "simple", disable_numparse=True, colalign=alignment)
    return f"{_paragraph(title, as_html)}\n{table}"


def rankings(entries: list[Entry], *, as_html: bool = False) -> str:
    ran = [entry for entry in entries if entry.record.status == "ok"]
    parts = []
    if ran:
        by_latency = [
            [*entry.names, duration(entry.record.seconds["eval"]), *_costs(entry.record)]
            for entry in sorted(ran, key=lambda entry: entry.record.seconds["eval"])
        ]
        by_throughput = [
            [
                *entry.names,
                f"{throughput(best):,.{0 if throughput(best) >= 100 else 2}f}",
                f"{best.circuit.instances:,}",
                duration(best.seconds["eval"]),
                *_costs(best),
            ]
            for entry in sorted(ran, key=lambda entry: -throughput(entry.best_batch))
            for best in [entry.best_batch]
        ]
        parts += [
            _ranking("By latency: the server's time for one set of inputs", ["eval"], by_latency, as_html),
            _ranking(
                "By throughput: one set of inputs in each slot", ["sets/s", "sets", "eval"], by_throughput, as_html
            ),
        ]
    if any(entry.record.params.estimated for entry in ran):
        parts.append(_paragraph(f"In fp, {ESTIMATED}.", as_html))
    failures = [
        f"  {' '.join(entry.names)}{suffix}: {outcome_text(record)}"
        for entry in entries
        for record, suffix in ((entry.record, ""), (entry.batched, ", batched"))
        if record and record.status != "ok"
    ]
    return "\n\n".join(parts + [_paragraph("\n".join(["Without a result", *failures]), as_html)] * bool(failures))
