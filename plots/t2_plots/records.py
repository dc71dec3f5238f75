"""Picks the records that a figure may show."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from t2.base.progress import say
from t2.formats.report import Record
from t2.formats.results import is_a_test, newest_of_each_cell, read_results, size_without_width

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Selector = Callable[[list[Record]], list[Record]]


class PlotError(Exception):
    """The records or the request cannot give a figure. `written` has the files of the figures that could be drawn."""

    def __init__(self, reason: str, written: Sequence[Path] = ()) -> None:
        super().__init__(reason)
        self.written = written


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups the items, keeping the order in which the keys first appear."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def size_of(record: Record) -> str:
    return size_without_width(record.benchmark)


def labels_of(record: Record) -> list[str]:
    """Returns the parts of a record's size, among which are the labels of its variants."""
    return size_of(record).split(", ")


def finished(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record.status == "ok"]


def server_seconds(record: Record) -> float:
    return float(record.seconds["eval"])


def _origin(record: Record) -> str:
    return f"{record.machine.processor} {record.host}".strip()


def _of_newest_machine(records: list[Record], folder: Path) -> list[Record]:
    comparable = [record for record in records if record.machine == records[-1].machine]
    if left_out := len(records) - len(comparable):
        say(f"t2: warning: left out {left_out} older records from other machines in {folder}; --machine picks one")
    return newest_of_each_cell(comparable)


class Sources:
    """The securely encrypted runs in a results folder, under "", and in each of its subfolders, under its name.

    `machine`, if given, is part of a processor's or a host's name.
    """

    def __init__(self, results: Path, machine: str = "") -> None:
        folders = {name: [each for each in own if not is_a_test(each)] for name, own in read_results(results).items()}
        origins = sorted({_origin(record) for records in folders.values() for record in records})
        if not origins:
            raise PlotError(f"{results} holds no records; make some with `t2 bench --out {results}`")
        if not any(machine.lower() in origin.lower() for origin in origins):
            raise PlotError(f"no record is from {machine!r}; there are {'; '.join(origins)}")
        self.everything = {
            name: [record for record in records if machine.lower() in _origin(record).lower()]
            for name, records in folders.items()
        }
        # Times from different machines cannot be compared, so a folder offers the figures only its newest machine's.
        self.latest = {name: _of_newest_machine(records, results / name) for name, records in self.everything.items()}

    def best(self, select: Selector, preset: str = "") -> list[Record]:
        """Returns what `select` finds in one folder, so that a figure's times can be compared.

        That is the results folder or the preset's subfolder, whichever has more, or else the fullest of the others.
        """
        found = {name: select(records) for name, records in self.latest.items()}
        return max(found[""], found.get(preset, []), key=len) or max(found.values(), key=len)
