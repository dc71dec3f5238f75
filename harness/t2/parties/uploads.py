"""Matches the files that reach the server with the ciphertexts that a circuit needs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from t2.base.errors import T2Error
from t2.formats.circuit import KEY_HOLDER, Client
from t2.formats.envelope import INPUTS, Label, span_of, verify
from t2.formats.interface import Interface
from t2.formats.job import Source
from t2.parties.circuit_files import CircuitFiles
from t2.parties.key_sets import require_same_keys

# By file, and then by its ciphertext, the number of the upload that this is, or -1.
Matches = list[list[int]]
# Smaller uploads are checked before the runner sees them, which takes a few hundredths of a second.
FEWEST_BYTES_CHECKED_MEANWHILE = 64 << 20


@contextmanager
def checking_sums(files: Sequence[Path], threads: int) -> Iterator[Callable[[], object]]:
    """Yields a function that raises if an upload is damaged. With several threads, a large one is checked meanwhile."""
    with ThreadPoolExecutor(1) as pool:
        checked = pool.submit(lambda: [verify(path, INPUTS) for path in files])
        size = sum(path.stat().st_size for path in files if path.is_file())
        if threads == 1 or size < FEWEST_BYTES_CHECKED_MEANWHILE:
            checked.result()
        try:
            yield checked.result
        except T2Error:
            # Damage explains any other failure.
            checked.result()
            raise


class Uploads:
    """It reads only the files' labels, and leaves their checksums to `checking_sums`."""

    def __init__(self, circuit: CircuitFiles, keys: Path, keys_label: Label) -> None:
        self._circuit, self._keys, self._keys_label = circuit, keys, keys_label
        self._digests = circuit.upload_digests

    def sources(self, files: dict[str, Path]) -> list[list[Source]]:
        """Says what each residue's runner reads from the named files. Raises if one is missing, repeated or foreign."""
        paths = list(files.values())
        labels = [self._open(path) for path in paths]
        return [
            list(map(partial(self._source, index), files, paths, self._match_part(part, index, paths, labels)))
            for index, part in enumerate(self._circuit.client.parts())
        ]

    def _source(self, index: int, name: str, path: Path, numbers: list[int]) -> Source:
        """In format 2 an owner's ciphertexts are equally long, so a runner's threads can each find their own."""
        # The backend that does not encrypt writes only as many slots as a pattern has.
        if self._keys_label.format == 1 or not numbers or not self._circuit.backend.encrypts:
            return Source(name, numbers)
        span = span_of(path, index if self._circuit.client.residues else None)
        return Source(name, numbers, span.start, len(span) // len(numbers))

    def _foreign(self, path: Path, cause: str) -> T2Error:
        return T2Error(f"wrong circuit: {path} was made for another circuit than {self._circuit.folder}{cause}")

    def _open(self, path: Path) -> Label:
        label, client = verify(path, INPUTS, checks_sum=False), self._circuit.client
        if label.format == 1 and label.circuit != self._circuit.digest:
            raise self._foreign(path, "")
        require_same_keys(path, label, self._keys, self._keys_label)
        if label.format == 1:
            return label
        if label.owner not in client.owners() or len(label.ciphertexts) != len(self._digests):
            raise self._foreign(path, f": it is {label.owner}'s, and the owners are {', '.join(client.owners())}")
        if label.is_under_public_key and not (client.parties and client.parties.client_uses_public_key):
            raise self._foreign(path, f": this one needs the {KEY_HOLDER}'s inputs under the secret key")
        return label

    def _match_part(self, part: Client, index: int, files: Sequence[Path], labels: list[Label]) -> Matches:
        uploads, digests = part.uploads(), self._digests[index]

        def described(number: int) -> str:
            names = " and ".join(each.name for each in Interface(part).inputs_in(uploads[number]))
            return f"{uploads[number].owner}'s input {names}".strip()

        wanted: dict[str, list[int]] = {}
        for number, digest in enumerate(digests):
            wanted.setdefault(digest, []).append(number)
        suppliers: dict[int, Path] = {}
        matches = []
        for path, label in zip(files, labels, strict=True):
            held = digests if label.format == 1 else label.ciphertexts[index]
            # A circuit may ask for the same contents in several ciphertexts.
            left = {digest: iter(numbers) for digest, numbers in wanted.items()}
            own = [next(left[digest], -1) if digest in left else -1 for digest in held]
            for number in (number for number in own if number >= 0):
                if number in suppliers:
                    raise T2Error(f"repeated input: {suppliers[number]} and {path} both hold {described(number)}")
                suppliers[number] = path
            is_needed = any(each.owner == (label.owner or KEY_HOLDER) for each in uploads)
            if is_needed and max(own, default=-1) < 0:
                raise self._foreign(path, ", whose inputs lie otherwise. Encrypt again, or compile with --inputs-like")
            matches.append(own)
        if (missing := next((number for number in range(len(uploads)) if number not in suppliers), None)) is not None:
            owner = uploads[missing].owner
            own_files = [str(path) for path, label in zip(files, labels, strict=True) if label.owner == owner]
            raise T2Error(
                f"missing input: no file holds {described(missing)}"
                + (f" as this circuit needs it, not even {', '.join(own_files)}" if own_files else "")
                + f"; it comes from `t2 encrypt{f' --owner {owner}' * (owner != KEY_HOLDER)}`"
            )
        return matches
