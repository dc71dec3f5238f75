"""The server's step."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from t2.base.errors import T2Error
from t2.base.progress import say_once
from t2.compiling.t2c import checked_secrets
from t2.formats.circuit import CLIENT, EVALUATOR, SERVER, WrittenNumber
from t2.formats.envelope import ENCRYPTION_KEY, PUBLIC_KEYS, RESULT, check_replaceable, writing
from t2.formats.keys import lacking_keys
from t2.inputs.files import Inputs
from t2.parties.circuit_files import CircuitFiles, damage_in
from t2.parties.key_sets import open_key, require_same_keys
from t2.parties.served_part import ServedPart
from t2.parties.state_files import StateFile, next_state
from t2.parties.uploads import Uploads, checking_sums
from t2.runtime.checking import timers_of
from t2.runtime.printing import unprepared_constants
from t2.runtime.residues import combined, server_folders
from t2.runtime.rounds import Round
from t2.runtime.runner import Execution


@dataclass(frozen=True)
class Evaluated:
    seconds: float
    timers: list[float]
    # This is 0 for a program without state.
    round: int


class Evaluator:
    """A circuit with the keys and the inputs that the server has for it. Evaluations from several threads take turns.

    If it `lasts`, its runners stay alive from one evaluation to the next, until `close`.
    """

    def __init__(self, circuit: CircuitFiles, keys: Path, inputs: Inputs | None, threads: int, *, lasts: bool) -> None:
        self.circuit, self._keys, self._inputs, self._lasts = circuit, keys, inputs, lasts
        self._threads = threads
        public, self.label = open_key(keys, PUBLIC_KEYS, circuit)
        if self.label.format > 1 and (lacks := lacking_keys(self.label.params, circuit.params)):
            raise T2Error(f"{public} lacks {lacks}; the client adds them with `t2 keygen {circuit.folder} --extend`")
        key_files = {"public": public}
        if self._encrypts():
            encryption_key, label = open_key(public.parent, ENCRYPTION_KEY, circuit)
            require_same_keys(encryption_key, label, keys, self.label)
            key_files["encrypt"] = encryption_key
        self.uploads = Uploads(circuit, keys, self.label)
        self._secrets: Sequence[WrittenNumber] | None = None
        if inputs and not any(each.owner == EVALUATOR for each in circuit.client.declarations):
            raise T2Error("the program has no input `from server`; leave out --input")
        self._turn, self._cleanup, self._is_closed = threading.Lock(), ExitStack(), False
        servers = self._cleanup.enter_context(server_folders(circuit.client, circuit.folder))
        self._parts = [
            ServedPart(circuit, index, server / SERVER, key_files, self.label, Execution(threads))
            for index, server in enumerate(servers)
        ]

    def _encrypts(self) -> bool:
        client = self.circuit.client
        has_zeros = any(each.owner == EVALUATOR for part in client.parts() for each in part.inputs)
        return (
            client.params.scheme != "cggi"
            and client.parties is not None
            and (has_zeros or client.parties.flood_bits > 0)
        )

    def _own_secrets(self, round_: Round) -> Sequence[WrittenNumber]:
        if self._secrets is None:
            sampled = round_.header.clear.sampled if round_.header.clear else ""
            self._secrets = checked_secrets(
                self.circuit.folder / CLIENT, self._inputs or {}, EVALUATOR, sampled=sampled
            )
        return self._secrets

    def start(self) -> None:
        """Loads the keys and encodes the constants now, so that the first evaluation is as quick as the others."""
        for part in self._parts:
            part.prepare(1, self._own_secrets)

    def close(self) -> None:
        """Waits for an evaluation that is under way, and stops the runners."""
        with self._turn, self._cleanup:
            self._is_closed = True
            for part in self._parts:
                part.close()

    def _check_state(self, state: StateFile | None, out: Path) -> None:
        if self.circuit.client.has_state() and state is None:
            raise T2Error("the program has state; pass --new-state FILE the first time, and --state FILE after that")
        if state is not None and not self.circuit.client.has_state():
            raise T2Error("the program has no state; leave out --state and --new-state")
        if state is not None and state.path.resolve() == out.resolve():
            raise T2Error(f"{out} cannot hold both the state and the result")

    def evaluate(self, given: Sequence[Path], out: Path, state: StateFile | None, *, syncs: bool = True) -> Evaluated:
        """`syncs` says whether the result must be on the disk before this returns. The state always is."""
        circuit = self.circuit
        self._check_state(state, out)
        check_replaceable(out, RESULT)
        files = {f"in-{position}": path for position, path in enumerate(given)}
        label = self.label.for_another(RESULT, circuit.digest)
        with checking_sums(given, self._threads) as require_whole_uploads, ExitStack() as stack:
            sources = self.uploads.sources(files)
            stack.enter_context(self._turn)
            if self._is_closed:
                raise T2Error("this server is closed")
            # The state is replaced last, so a failure at any point leaves the old one.
            if state:
                state_label = stack.enter_context(next_state(circuit, state, self._keys, self.label))
                label = replace(label, round=state_label.round)
                files |= {"state": stack.enter_context(writing(state.path, state_label))}
                files |= {} if state.is_new else {"old-state": state.path}
            files["out"] = stack.enter_context(writing(out, label, syncs=syncs))
            results = []
            for part, own in zip(self._parts, sources, strict=True):
                part.prepare(max(label.round, 1), self._own_secrets)
                results.append(part.evaluate(own, files))
                if not self._lasts:
                    part.stop()
            require_whole_uploads()
        result = combined(results)
        if count := result.unprepared_constants:
            say_once(f"t2: note: {unprepared_constants(count)}")
        with damage_in(circuit.folder / CLIENT):
            seconds = result.samples[0]
            return Evaluated(seconds, timers_of(circuit.client, result.barriers, seconds), label.round)
