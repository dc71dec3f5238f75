"""What a runner is asked to do, and what it prints."""

from msgspec import UNSET, Struct, UnsetType

from t2.formats.report import Amount, Number, Observations, Params


class Source(Struct):
    """A file of ciphertexts for `eval`, and for each the number of the input that it is, or -1 to skip it."""

    file: str
    inputs: list[int]
    # If there is a stride, each ciphertext has that many bytes, and the first is `start` bytes past the first line.
    start: int = 0
    stride: int = 0


class Job(Struct):
    format: int
    params: Params
    # For each output ciphertext, the slots to read.
    outputs: list[list[int]]
    # For each input ciphertext, its rows of slots.
    inputs: list[list[list[Number]]]
    # If given, the inputs are in inputs.bin, and these are the rows of each, and the slots in a row.
    input_shapes: list[tuple[int, int]] | UnsetType = UNSET
    threads: int = 1
    repeats: int = 1
    repeat_seconds: float = 0
    prepared_bytes: int | UnsetType = UNSET
    # If `step` is set, the runner takes only that step, and reads `ciphertexts` ciphertexts.
    step: str | UnsetType = UNSET
    ciphertexts: int | UnsetType = UNSET
    rehearsed_gpus: int | UnsetType = UNSET
    file_format: int | UnsetType = UNSET
    # The inputs that are encrypted under the public key.
    public_inputs: list[int] | UnsetType = UNSET
    sources: list[Source] | UnsetType = UNSET
    # How many of the circuit's last outputs are the state.
    kept: int | UnsetType = UNSET


class Result(Observations):
    """A runner's outputs and measurements. A runner that takes one step leaves out those of the other steps."""

    outputs: list[list[Number]] = []
    seconds: dict[str, Amount] = {}
    samples: list[Amount] = []
    barriers: list[float] = []
    bytes: dict[str, Amount] = {}
    library: str = ""


class Message(Struct):
    """One line of a runner's output: its progress, a file that it refuses, or its result."""

    step: str = ""
    done: int | None = None
    total: int = 1
    refused: str = ""
    reason: str = ""
    result: Result | None = None
