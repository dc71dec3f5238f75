"""Helpers for tests that take the client's and the server's steps, in the current folder."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

from support import require, t2_here
from t2.formats import envelope

KEYGEN = ("keygen", "circuit", "--keys", "keys")
ENCRYPT = ("encrypt", "circuit", "--keys", "keys", "-o", "sent")
EVAL = ("eval", "circuit", "--keys", "keys/public", "sent", "-o", "result")
DECRYPT = ("decrypt", "circuit", "--keys", "keys", "result")


def done(*arguments):
    finished = t2_here(*arguments)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def refusal(*arguments):
    finished = t2_here(*arguments)
    assert (finished.returncode, finished.stdout) == (1, "")
    assert not list(Path().rglob("*.unfinished"))
    return finished.stderr


def compile_for(target, source, inputs, *flags, out="circuit"):
    """A ring scheme gets a small ring. The circuit keeps the inputs, so `t2 encrypt` needs none."""
    require(target["backend"])
    Path("p.t2").write_text(source)
    Path("inputs.json").write_text(json.dumps(inputs))
    chosen = [f"--{key}={value}" for key, value in target.items()] + ["--insecure"] * (target["scheme"] != "cggi")
    done("compile", "p.t2", "--input", "inputs.json", "-o", out, *chosen, *flags)
    return json.loads(Path(out, "client.json").read_text())


def change_parameters(folder, **changes):
    path = Path(folder, "client.json")
    client = json.loads(path.read_text())
    client["params"] |= changes
    # Without its digest, an altered circuit counts as a new one.
    client.pop("digest", None)
    path.write_text(json.dumps(client))


@contextmanager
def editing(folder):
    """Gives the header and the operations of a circuit, and writes them back."""
    path = Path(folder, "server.jsonl")
    header, *operations = map(json.loads, path.read_text().splitlines())
    yield header, operations
    path.write_text("".join(json.dumps(line) + "\n" for line in (header, *operations)))
    change_parameters(folder)


def payload_of(path):
    return Path(path).read_bytes()[envelope.HEADER_BYTES :]


def reseal(path, payload):
    """Replaces what a file of keys or ciphertexts holds, and gives it a right checksum."""
    with Path(path).open("rb") as file:
        kind = json.loads(file.readline())["t2"]
    with envelope.writing(Path(path), envelope.verify(Path(path), kind)) as draft, draft.open("ab") as file:
        file.write(payload)


def keys_with(place, **changes):
    """What a file of keys holds, when they are made for the circuit with other parameters."""
    shutil.copytree("circuit", "other", dirs_exist_ok=True)
    change_parameters("other", **changes)
    done("keygen", "other", "--keys", "other keys", "--force")
    return payload_of(Path("other keys", place))
