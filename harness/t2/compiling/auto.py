"""`--backend auto` and `--encoding auto`: of the choices that keep a program's meaning, the one predicted fastest."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

from t2.base.errors import T2Error
from t2.base.progress import say
from t2.base.wording import duration
from t2.compiling.request import Request
from t2.compiling.t2c import compile_program, meaning_of
from t2.toolchain.build import runner_path
from t2.toolchain.catalogue import DEFAULT_BACKENDS, WORD_ENCODINGS, Backend, all_backends, libraries

AUTO = "auto"


def _backends(asked: str | None) -> list[Backend]:
    if asked != AUTO:
        return [all_backends()[name] for name in ([asked] if asked else DEFAULT_BACKENDS)]
    built = [backend for backend in libraries() if runner_path(backend).exists()]
    if not built:
        raise T2Error("--backend auto chooses among the backends that are built, and none is; run `t2 setup`")
    return built


def _fits_exact_integers(request: Request, width: int) -> bool:
    """Tells whether the program compiles in `int`, and words of `width` bits give the same results."""
    try:
        needed = meaning_of(replace(request, encoding="int", scheme=None, width=None)).exact_width
    except T2Error:
        return False
    return needed is not None and needed <= width


def alike_requests(request: Request) -> list[Request]:
    """Returns the request in the program's own encoding, and for `auto` in each that always prints the same."""
    named = replace(request, backend=None if request.backend == AUTO else request.backend)
    meaning = meaning_of(replace(named, encoding=None) if request.encoding == AUTO else named)
    own = replace(request, encoding=meaning.encoding, width=meaning.width or request.width)
    if request.encoding != AUTO or meaning.encoding == "fp":
        return [own]
    width = meaning.width or meaning.exact_width
    alike = [replace(request, encoding=name, width=width) for name in WORD_ENCODINGS if width and name != own.encoding]
    if meaning.width and not request.plain_modulus and _fits_exact_integers(named, meaning.width):
        alike.append(replace(request, encoding="int", width=None))
    return [own, *alike]


def _candidates(request: Request) -> list[Request]:
    backends = _backends(request.backend)
    return [candidate for encoded in alike_requests(request) for candidate in encoded.on_each(backends)]


def resolve(request: Request) -> Request:
    if AUTO not in (request.backend, request.encoding):
        return request
    predictions: list[tuple[float, Request]] = []
    refusals: list[T2Error] = []
    for candidate in _candidates(request):
        try:
            with tempfile.TemporaryDirectory(prefix="t2-") as folder:
                client = compile_program(replace(candidate, hides_warnings=True, dump=None), Path(folder)).client
            seconds = client.circuit.predicted_seconds
            predictions.append((math.inf if seconds is None else seconds, candidate))
        except T2Error as error:
            refusals.append(error)
    if not predictions:
        raise next(
            iter(refusals), T2Error("no backend that these flags allow has the program's encoding", "unsupported")
        )
    seconds, chosen = min(predictions, key=lambda prediction: prediction[0])
    flags = f"--backend {chosen.backend} --encoding {chosen.encoding} --scheme {chosen.scheme}"
    flags += f" -w {chosen.width}" * bool(chosen.width)
    say(f"t2: chose {flags}" + (f", predicted to take {duration(seconds)}" if math.isfinite(seconds) else ""))
    return chosen
