"""The server's runner for one residue of a circuit, or for the whole of a circuit that has no residues."""

import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from t2.base.errors import T2Error
from t2.formats.circuit import SERVER, WrittenNumber
from t2.formats.envelope import PUBLIC_KEYS, Label, verify
from t2.formats.job import Result, Source
from t2.formats.keys import with_keys_of
from t2.parties import steps
from t2.parties.circuit_files import CircuitFiles, check_operations, damage_in
from t2.runtime.checking import job_for
from t2.runtime.live_runner import LiveRunner
from t2.runtime.rounds import Round
from t2.runtime.runner import Execution, write_job


class ServedPart:
    def __init__(
        self, circuit: CircuitFiles, index: int, server: Path, keys: dict[str, Path], label: Label, execution: Execution
    ) -> None:
        self._circuit, self._index, self._server, self._execution = circuit, index, server, execution
        self._keys, self._label, self._part = keys, label, circuit.client.parts()[index]
        params = with_keys_of(self._part.params, label.params[index]) if label.params else self._part.params
        self._job = replace(job_for(self._part, []), params=params, outputs=[], step="serve", file_format=label.format)
        self._scratch = tempfile.TemporaryDirectory(prefix="t2-")
        self._folder = Path(self._scratch.name)
        self._runner: LiveRunner | None = None
        # The round whose circuit the runner has prepared, and the ciphertexts of state that this round reads.
        self._round, self._recalled = 0, 0

    @cached_property
    def _last_round(self) -> int:
        with damage_in(self._circuit.folder / SERVER):
            return Round.last_number(self._server)

    @contextmanager
    def _using(self, files: dict[str, Path], read_in_place: Collection[str] = ()) -> Iterator[None]:
        """Gives the runner files. After any failure its state is unknown, so the next query starts another."""
        written = files.keys() & {"out", "state"}
        try:
            with steps.files_of_part(self._circuit, self._index, self._folder, files, written, read_in_place):
                yield
        except BaseException:
            self.stop()
            raise

    def _write_circuit(self, number: int, secrets_for: Callable[[Round], Sequence[WrittenNumber]]) -> None:
        path, kept = self._folder / SERVER, 0
        path.unlink(missing_ok=True)
        with damage_in(self._circuit.folder / SERVER):
            if self._part.parties:
                round_ = Round.read(self._server, number)
                self._recalled, kept = round_.recalled, len(round_.header.kept)
                round_.write(self._part, secrets_for(round_), path, keeps_state=True)
            else:
                path.symlink_to(self._server.resolve())
            check_operations(self._part, path, recalled=self._recalled, kept=kept)
        self._job = replace(self._job, kept=kept)
        write_job(self._folder, self._job, self._execution)

    def prepare(self, number: int, secrets_for: Callable[[Round], Sequence[WrittenNumber]]) -> None:
        """Makes the runner ready for a round, unless it is. `secrets_for` gives the server's own inputs."""
        number = min(number, self._last_round) if number > 1 else 1
        if self._runner and number == self._round:
            return
        # The files of keys are about to be read again, perhaps long after they were checked.
        if self._round and not self._runner and verify(self._keys["public"], PUBLIC_KEYS) != self._label:
            raise T2Error(f"{self._keys['public']} has changed since this server started; start another")
        with self._using(self._keys):
            self._write_circuit(number, secrets_for)
            if self._runner:
                self._runner.ask("prepare")
            else:
                self._runner = LiveRunner(steps.runner_of(self._circuit, self._part.params.device), self._folder)
                self._runner.wait()
        self._round = number

    def evaluate(self, sources: list[Source], files: dict[str, Path]) -> Result:
        assert self._runner, "a part is prepared before it evaluates"
        if self._recalled:
            first = len(self._part.uploads())
            sources = [*sources, Source("old-state", list(range(first, first + self._recalled)))]
        with self._using(files, [source.file for source in sources if source.stride]):
            write_job(self._folder, replace(self._job, sources=sources), self._execution)
            return self._runner.ask("eval")

    def stop(self) -> None:
        if runner := self._runner:
            self._runner = None
            runner.stop()

    def close(self) -> None:
        self.stop()
        self._scratch.cleanup()
