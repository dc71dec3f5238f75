"""Looks for cliffs in the server's time, over the sizes and precisions of four kinds of array program.

Run it as `.venv/bin/python scripts/sweep_arrays.py [--encoding int|fp] [--family NAME] [BACKEND...]`. It prints a table
of milliseconds for each family, then each step that breaks a rule, and fails if there is one. The times are predicted,
unless `--measure` runs and checks every program. `--whole-wait` adds the client and the link, as the compiler does.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import combinations, pairwise, product
from pathlib import Path

import numpy as np
from tabulate import tabulate

from t2.base.errors import T2Error
from t2.base.machine import cores
from t2.compiling.request import Request
from t2.compiling.t2c import compile_program
from t2.inputs.numpy_files import as_input
from t2.runtime.run import run
from t2.runtime.runner import Execution
from t2.toolchain.catalogue import named_or_libraries

PRECISIONS = (8, 12, 16, 20, 24)
SECONDS_FOR_EACH_UNIT = 70e-6
STEEPEST_STEP = 3
MOST_FOR_20_BITS_OVER_12 = 4
MOST_FOR_A_SMALLER_PROBLEM = 1.3
SIDES = (7, 8, 9, 12, 15, 16, 17, 23, 31, 32, 33, 47, 63, 64, 65)

Shapes = dict[str, tuple[int, ...]]
# The seconds for each size and precision. Integers have no precision.
Times = dict[tuple[int, int | None], float]


@dataclass(frozen=True)
class Family:
    sizes: tuple[int, ...]
    secrets: Callable[[int], Shapes]
    weights: Callable[[int], Shapes]
    body: str


FAMILIES = {
    "dense": Family(
        (*SIDES, 100, 127, 128, 129, 200, 255, 256, 257, 383, 511, 512, 513),
        lambda n: {"x": (n,)},
        lambda n: {"w": (n, n)},
        "print(matmul(w, x));",
    ),
    "convolution": Family(
        SIDES, lambda n: {"x": (3, n, n)}, lambda _: {"w": (4, 3, 3, 3)}, "print(conv2d(x, w, 2, 1));"
    ),
    "stencil": Family(
        (*SIDES, 91, 127, 128, 129),
        lambda n: {"x": (n, n)},
        lambda _: {"w": (3, 3)},
        """EncInt y[x.size - 2][x.size - 2];
        for (int i = 0; i < y.size; i++) for (int j = 0; j < y.size; j++)
          for (int u = 0; u < 3; u++) for (int v = 0; v < 3; v++) y[i][j] += w[u][v] * x[i + u][j + v];
        print(y);""",
    ),
    "chain": Family(
        (4, 5, 6, 7, 8, 9, 11, 13, 15, 16, 17, 20, 23, 27, 31, 32, 33, 40),
        lambda n: dict.fromkeys("abc", (n, n)),
        lambda _: {},
        "print(matmul(matmul(a, b), c));",
    ),
}


def seconds_of(family: Family, size: int, request: Request, view: str) -> float:
    is_real, random = request.encoding == "fp", np.random.default_rng(size)
    inputs, lines = {}, []
    for kind, shapes in (("EncInt", family.secrets(size)), ("double" if is_real else "int", family.weights(size))):
        for name, shape in shapes.items():
            values = random.uniform(-1, 1, shape) if is_real else random.choice([-7, -5, -2, -1, 1, 3, 4, 6], shape)
            inputs[name] = as_input(values)
            axes = "".join(f"[{length}]" for length in shape)
            lines.append(f"input {kind} {name}{axes} in {'-1..1' if is_real else '-7..7'};")
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        request = replace(request, program=Path(folder, "program.t2"), inputs=inputs)
        request.program.write_text("\n".join([*lines, f"int main(void) {{ {family.body} return 0; }}"]))
        if view != "measured":
            circuit = compile_program(request, Path(folder)).client.circuit
            return (
                (circuit.total_cost or 0) * SECONDS_FOR_EACH_UNIT if view == "wait" else circuit.predicted_seconds or 0
            )
        record = run(request, Execution(repeats=6, repeat_seconds=1)).record
    if record.status != "ok":
        raise T2Error(f"size {size}: {record.reason}")
    return record.seconds["eval"]


def cliffs(times: Times, sizes: tuple[int, ...], precisions: tuple[int | None, ...]) -> Iterator[str]:
    """Yields each step that breaks a rule. Of the larger problems, only the cheapest is named."""
    rules = [
        *(((a, bits), (b, bits), STEEPEST_STEP) for bits in precisions for a, b in pairwise(sizes)),
        *(((size, a), (size, b), STEEPEST_STEP) for size in sizes for a, b in pairwise(precisions)),
        *(((size, 12), (size, 20), MOST_FOR_20_BITS_OVER_12) for size in sizes if precisions == PRECISIONS),
        *(((size, b), (size, a), MOST_FOR_A_SMALLER_PROBLEM) for size in sizes for a, b in combinations(precisions, 2)),
    ]
    for bits, position in product(precisions, range(len(sizes) - 1)):
        cheapest = min(((size, bits) for size in sizes[position + 1 :]), key=times.__getitem__)
        rules.append((cheapest, (sizes[position], bits), MOST_FOR_A_SMALLER_PROBLEM))
    for base, other, most in rules:
        if (ratio := times[other] / times[base]) > most:
            yield f"(size, bits) {other} costs {ratio:.2f} times {base}; the most is {most}"


def sweep(name: str, request: Request, view: str) -> int:
    """Prints one family's table and cliffs, and returns how many there are."""
    family = FAMILIES[name]
    precisions = PRECISIONS if request.encoding == "fp" else (None,)
    points = list(product(family.sizes, precisions))

    def time_at(point: tuple[int, int | None]) -> float:
        return seconds_of(family, point[0], replace(request, precision=point[1]), view)

    with ThreadPoolExecutor(1 if view == "measured" else cores()) as pool:
        times = dict(zip(points, pool.map(time_at, points), strict=True))
    rows = ([bits or "", *(f"{1000 * times[size, bits]:.3g}" for size in family.sizes)] for bits in precisions)
    print(f"\n{name} on {request.backend}, {request.encoding} under {request.scheme}")
    print(tabulate(rows, ["bits", *map(str, family.sizes)], tablefmt="plain", disable_numparse=True))
    found = list(cliffs(times, family.sizes, precisions))
    print(*found, sep="\n", flush=True)
    return len(found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backends", nargs="*", metavar="BACKEND")
    parser.add_argument("--encoding", action="append", choices=["int", "fp"])
    parser.add_argument("--family", action="append", choices=FAMILIES)
    views = parser.add_mutually_exclusive_group()
    views.add_argument("--measure", action="store_const", dest="view", const="measured", default="server")
    views.add_argument("--whole-wait", action="store_const", dest="view", const="wait")
    options = parser.parse_args()
    found = 0
    for backend, encoding in product(named_or_libraries(options.backends), options.encoding or ["int", "fp"]):
        for scheme, name in product(backend.encodings.get(encoding, [])[:1], options.family or FAMILIES):
            found += sweep(name, Request(Path(), backend.name, encoding, scheme), options.view)
    print(f"{found} steps break a rule")
    return int(found > 0)


if __name__ == "__main__":
    sys.exit(main())
