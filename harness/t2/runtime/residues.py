"""Where integers are split into residues, each prime has a circuit of its own, which a runner takes by itself."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from t2.formats.circuit import SERVER, Client
from t2.formats.job import Result

HEADER_START = b'{"format"'


@contextmanager
def server_folders(client: Client, folder: Path) -> Iterator[list[Path]]:
    """Yields, for each of the client's parts, a folder that holds its server.jsonl."""
    if not client.residues:
        yield [folder]
        return
    with tempfile.TemporaryDirectory(prefix="t2-") as root, (folder / SERVER).open("rb") as file:
        folders: list[Path] = []

        def owner(line: bytes) -> Path:
            if line.startswith(HEADER_START) or not folders:
                folders.append(Path(root, str(len(folders))))
            return folders[-1]

        for part, lines in groupby(file, owner):
            part.mkdir()
            with (part / SERVER).open("wb") as written:
                written.writelines(lines)
        yield folders


def combined(results: list[Result]) -> Result:
    """Gives the result of running the parts one after another."""
    whole, *rest = results
    for part in rest:
        whole.outputs = whole.outputs + part.outputs
        whole.seconds = {step: seconds + part.seconds[step] for step, seconds in whole.seconds.items()}
        whole.bytes = {
            name: max(count, part.bytes[name]) if name == "peak_rss" else count + part.bytes[name]
            for name, count in whole.bytes.items()
        }
        # The parts may have had time for different numbers of repeats.
        whole.samples = list(map(sum, zip(whole.samples, part.samples, strict=False)))
        whole.barriers = list(map(sum, zip(whole.barriers, part.barriers, strict=True)))
        for name, join in (("noise_budget", min), ("fresh_noise_budget", min), ("unprepared_constants", sum)):
            known = [value for result in (whole, part) if isinstance(value := getattr(result, name), int | float)]
            if known:
                setattr(whole, name, join(known))
    return whole
