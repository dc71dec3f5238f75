"""What every named figure or table has."""

from collections.abc import Callable
from dataclasses import dataclass

from t2.formats.report import Record
from t2_plots.chart import Chart
from t2_plots.records import Selector, Sources
from t2_plots.table import Table

DISSERTATION = "Gouert's dissertation (2024)"


@dataclass(frozen=True)
class Exhibit:
    name: str
    title: str
    # Finds the records to show. An exhibit that needs some and finds none is not drawn.
    gather: Callable[[Sources], list[Record]]
    # Takes those records, and whether to show published times.
    build: Callable[[list[Record], bool], Chart | Table]
    # The flags with which `t2 bench` makes the records. An exhibit without any needs no records.
    bench_flags: str
    # The published figure or table that it follows.
    after: str = ""


def from_suite(select: Selector, preset: str = "") -> Callable[[Sources], list[Record]]:
    """Gathers from the suite's own benchmarks, since a user's program of the same name is another program."""
    return lambda sources: sources.best(lambda some: select([each for each in some if not each.benchmark.own]), preset)


def preset_flags(preset: str, *benchmarks: str) -> str:
    return " ".join([f"--preset {preset}", *(f"--benchmark {name}" for name in dict.fromkeys(benchmarks))])
