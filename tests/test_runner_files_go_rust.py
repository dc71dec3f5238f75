"""Files of format 2, public-key encryption, state and flooding in the Lattigo and TFHE-rs runners, through job.json."""

import json
import math
import statistics
import subprocess
from pathlib import Path

import pytest

from parties import compile_for
from support import program
from t2.toolchain.build import ensure_built
from t2.toolchain.catalogue import all_backends

# The harness's line is longer than any buffer that a runner reads with.
FIRST_LINE = b"x" * 100_001 + b"\n"
DEGREE = 1024
RINGS = ["bfv", "bgv", "ckks", "conjugate-invariant"]
CUBE = program("EncInt y = a * b * a; rotate_left(y, 1); print_batched(y, 2);", "input EncInt a in 0..9, b in 0..9;")
AND = {"weights": [1, 1], "offset": 0, "table": [0, 0, 1]}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    return Path(name).read_bytes()[len(FIRST_LINE) :]


def write(name, payload=b""):
    Path(name).write_bytes(FIRST_LINE + payload)


def operation(name, *args, immediate=0, like=None):
    return (like or {}) | {"op": name, "args": list(args), "with": immediate}


class Runner:
    """Takes steps in the current folder, under the parameters of a compiled program."""

    def __init__(self, target, source, inputs, *flags):
        client = compile_for(target, source, inputs, *flags)
        self.program, self.params = ensure_built(all_backends()[target["backend"]]), client["params"]
        self.header, *self.operations = map(json.loads, Path("circuit/server.jsonl").read_text().splitlines())
        self.slots, self.file_format = client["outputs"][0], 2
        self.set_circuit(self.operations, self.header["outputs"])

    def set_circuit(self, operations, outputs, **header):
        lines = [self.header | header | {"outputs": outputs}, *operations]
        Path("server.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))

    def write_job(self, **fields):
        job = {"format": 1, "params": self.params, "inputs": [], "outputs": [], "threads": 2, "repeats": 1}
        Path("job.json").write_text(json.dumps(job | {"repeat_seconds": 0, "file_format": self.file_format} | fields))

    def start(self, **fields):
        self.write_job(**fields)
        return subprocess.run([self.program, "."], capture_output=True, text=True, check=False, timeout=600)

    def run(self, **fields):
        finished = self.start(**fields)
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout.splitlines()[-1])["result"]

    def refusal(self, **fields):
        finished = self.start(**fields)
        assert finished.returncode == 1, finished.stderr
        message = json.loads(finished.stdout.splitlines()[-1])
        return message["refused"], message["reason"]

    def keygen(self):
        for name in ("secret", "public", "encrypt"):
            write(name)
        self.run(step="keygen")

    def encrypt(self, name, inputs, *, publicly=False, **fields):
        """An owner works without the secret key."""
        write("out")
        absent = Path("secret" if publicly else "encrypt")
        hidden = absent.rename("hidden")
        self.run(step="encrypt", inputs=inputs, public_inputs=list(range(len(inputs))) * publicly, **fields)
        hidden.rename(absent)
        Path("out").rename(name)
        return read(name)

    def evaluate(self, sources, **fields):
        write("out")
        write("state")
        self.run(step="eval", sources=listed(sources), **fields)
        return read("out")

    def decrypt(self, payload, count=1):
        write("in", payload)
        return self.run(step="decrypt", ciphertexts=count, outputs=[self.slots] * count)["outputs"]


def listed(sources):
    return [{"file": name, "inputs": inputs} for name, inputs in sources.items()]


def ring(name):
    scheme = name if name in ("bfv", "bgv") else "ckks"
    target = {"backend": "lattigo", "encoding": "fp" if scheme == "ckks" else "int", "scheme": scheme}
    runner = Runner(target, CUBE, {"a": 1, "b": 1}, "--lanes", "2", "-O0", "--ring-degree", DEGREE)
    if name == "conjugate-invariant":
        # A ring of half the degree has the same roots of unity, and so the same primes.
        runner.params |= {"ring_degree": DEGREE // 2, "slots": DEGREE // 2}
    return runner


def gates():
    target = {"backend": "tfhe", "encoding": "bin", "scheme": "cggi"}
    runner = Runner(target, program("print(a & b);", "input EncInt a, b;"), {"a": 1, "b": 1}, "-w", "1")
    runner.set_circuit([*input_operations(2), operation("bootstrap", 0, 1)], [2], combinations=[AND])
    return runner


def input_operations(count, like=None):
    return [operation("input", immediate=number, like=like) for number in range(count)]


def close_to(*rows):
    return [pytest.approx(row, abs=0.01) for row in rows]


def bits(*values):
    return [[[value]] for value in values]


A, B = [[2, 3]], [[5, 7]]
CUBED = close_to([63, 20])


@pytest.mark.parametrize("name", RINGS)
def test_a_ring_takes_inputs_from_the_client_and_an_owner(name):
    runner = ring(name)
    runner.keygen()
    client, owner = runner.encrypt("in-0", [B, A, A]), runner.encrypt("in-1", [B], publicly=True)
    assert runner.decrypt(client, 3) == close_to(*B, *A, *A)
    assert runner.decrypt(owner) == close_to(*B)
    assert len(read("encrypt")) < len(owner)
    # Equal seeds would give away the difference of two messages.
    each = len(client) // 3
    assert len({client[end - 32 : end] for end in (each, 2 * each, 3 * each)}) == 3
    # A circuit with no `zero` or `flood` needs no encryption key.
    Path("encrypt").unlink()
    result = runner.evaluate({"in-0": [-1, 0, 2], "in-1": [1]})
    assert runner.decrypt(result) == CUBED

    job = {"inputs": [A, B], "outputs": [runner.slots]}
    whole, before = runner.run(**job, public_inputs=[1]), runner.run(**job, file_format=1)["bytes"]
    assert whole["outputs"] == CUBED
    sizes = {"keys": len(read("public")), "inputs": each + len(owner), "outputs": len(result)}
    assert whole["bytes"].items() >= sizes.items()
    assert sizes["keys"] < before["keys"] / 2
    assert 2 * each < before["inputs"] / 2
    assert sizes["outputs"] < before["outputs"]


def test_a_live_server_loads_more_of_a_key_when_a_later_circuit_rotates_higher():
    runner = ring("ckks")
    runner.keygen()
    runner.encrypt("in-0", [A])
    top = runner.operations[0]
    assert top["level"] > 1
    steps, lower = runner.params["rotation_keys"][0], top | {"level": 1}
    fresh = operation("input", like=top)
    low = [fresh, operation("drop_level", 0, like=lower), operation("rotate", 1, immediate=steps, like=lower)]
    runner.set_circuit(low, [2])
    runner.write_job(step="serve", sources=listed({"in-0": [0]}))
    with subprocess.Popen([runner.program, "."], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def wait(order=None):
            if order:
                print(order, file=server.stdin, flush=True)
            assert any("result" in json.loads(line) for line in server.stdout)

        wait()
        write("out")
        wait("eval")
        # The rest must come from the file that it opened, and not from another of that name.
        Path("public").unlink()
        runner.set_circuit([fresh, operation("rotate", 0, immediate=steps, like=top)], [1])
        wait("prepare")
        wait("eval")
    assert runner.decrypt(read("out"), 2) == close_to([3, 2], [3, 2])


@pytest.mark.parametrize("name", RINGS)
def test_a_state_goes_on_exactly_as_in_memory(name):
    runner = ring(name)
    runner.keygen()
    runner.encrypt("in-0", [A, B])
    in_memory = runner.evaluate({"in-0": [0, 1]})
    # The last product has three parts, and in CKKS it is below the top level.
    cut = max(index for index, each in enumerate(runner.operations) if each["op"] == "multiply")
    runner.set_circuit(runner.operations[: cut + 1], [0, 0, cut])
    assert runner.decrypt(runner.evaluate({"in-0": [0, 1]}, kept=2)) == close_to(*A)
    Path("state").rename("in-1")

    def resume(**changes):
        rest = [each | {"args": [arg - cut for arg in each["args"]]} for each in runner.operations[cut + 1 :]]
        runner.set_circuit([operation("input", like=runner.operations[cut] | changes), *rest], [len(rest)])

    resume()
    assert runner.evaluate({"in-1": [-1, 0]}) == in_memory
    product = runner.operations[cut]
    for changes, fault in [({"level": product["level"] - 1}, "it is at level"), ({"scale": 2}, "its scale is")]:
        resume(**changes)
        file, reason = runner.refusal(step="eval", sources=listed({"in-1": [-1, 0]}))
        assert file == "in-1"
        assert reason.startswith(f"ciphertext 2 is not valid: {fault}")


@pytest.mark.parametrize("name", RINGS)
def test_a_zero_and_a_flood_are_fresh_each_time(name):
    runner = ring(name)
    runner.keygen()
    runner.encrypt("in-0", [A, B])
    first, last, end = runner.operations[0], runner.operations[-1], len(runner.operations)
    more = [operation("zero", like=first), operation("add", end, 0, like=first), operation("flood", end - 1, like=last)]
    runner.set_circuit(runner.operations + more, [end, end + 1, end + 2])
    results = [runner.evaluate({"in-0": [0, 1]}) for _ in range(2)]
    assert runner.decrypt(results[0], 3) == close_to([0, 0], *A) + CUBED
    # These bytes are of the zero's first part, and of the flood's second, which its noise alone would not change.
    assert results[0][100:200] != results[1][100:200]
    assert results[0][-100:] != results[1][-100:]


@pytest.mark.parametrize("name", ["bfv", "bgv"])
@pytest.mark.parametrize("width", [20, 63, 64, 100])
def test_a_flood_spends_the_noise_budget_asked(name, width):
    runner = ring(name)
    first = runner.operations[0]
    runner.set_circuit([first, operation("flood", 0, immediate=width, like=first)], [1])
    result = runner.run(inputs=[A], outputs=[runner.slots])
    assert result["outputs"] == A
    room = math.log2(math.prod(runner.params["primes"]) / runner.params["plain_modulus"] / 2)
    assert result["noise_budget"] == pytest.approx(room - width, abs=0.1)


@pytest.mark.parametrize("name", ["ckks", "conjugate-invariant"])
def test_the_errors_of_reals_are_those_of_a_rounding_and_of_the_flood(name):
    runner, width = ring(name), 16
    first, slots = runner.operations[0], list(range(runner.params["slots"]))
    runner.set_circuit([first, operation("flood", 0, immediate=width, like=first)], [0, 1])
    owned, flooded = runner.run(inputs=[[[0]]], public_inputs=[0], outputs=[slots, slots])["outputs"]

    def coefficient_bits(errors):
        # In both rings, a slot's real part has DEGREE / 2 times a coefficient's variance, or twice that.
        weight = DEGREE / 2 if name == "ckks" else DEGREE
        return math.log2(math.sqrt(statistics.fmean(error**2 for error in errors) / weight) * first["scale"])

    assert coefficient_bits(owned) == pytest.approx(math.log2(DEGREE / 18) / 2, abs=0.5)
    assert coefficient_bits(flooded) == pytest.approx(width - math.log2(3) / 2, abs=0.3)


@pytest.mark.parametrize("name", RINGS)
def test_extended_keys_serve_old_ciphertexts(name):
    runner = ring(name)
    needed = runner.params
    runner.params = needed | {"relinearisation_key": False, "rotation_keys": [3]}
    runner.keygen()
    runner.params = needed
    runner.encrypt("in-0", [A])
    sources = {"in-0": [0], "in-1": [1]}
    assert runner.refusal(step="eval", sources=listed(sources)) == ("public", "the relinearisation key is missing")
    write("public")
    runner.run(step="extend", params=needed | {"rotation_keys": [3, 1, 0, 1]})
    runner.encrypt("in-1", [B], publicly=True)
    assert runner.decrypt(runner.evaluate(sources)) == CUBED


@pytest.mark.parametrize("name", ["bgv", "ckks"])
def test_damaged_ring_files_are_refused_by_name(name):
    runner = ring(name)
    runner.keygen()
    sent = runner.encrypt("in-0", [A, B])
    runner.set_circuit([*runner.operations, operation("zero", like=runner.operations[0])], [0])
    evaluation, second = {"step": "eval", "sources": listed({"in-0": [0, 1]})}, len(sent) // 2

    def fault(file, payload, job):
        whole = read(file)
        write(file, payload)
        refused, reason = runner.refusal(**job)
        write(file, whole)
        assert refused == file
        return reason

    def patched(payload, start, patch):
        return payload[:start] + patch + payload[start + len(patch) :]

    ones = b"\xff" * 24
    for payload, reason in [
        (sent[:second], "it is incomplete"),
        (sent[:-1], "it is incomplete"),
        (patched(sent, second, b"\x04"), "it has other parameters"),
        (patched(sent, second + 1, b"\xff"), "it has other parameters"),
        (patched(sent, second + 2, ones[:8]), "its scale is impossible"),
        (patched(sent, second + 10, ones[:8]), "it has other parameters"),
        (patched(sent, second + 100, ones), "a residue is not below its modulus"),
    ]:
        assert fault("in-0", payload, evaluation) == f"ciphertext 2 is not valid: {reason}"
    for file, job in [("public", evaluation), ("encrypt", evaluation), ("secret", {"step": "encrypt", "inputs": [A]})]:
        key = read(file)
        assert fault(file, b"", job).endswith("is missing")
        assert fault(file, key[:-1], job).endswith("is incomplete")
        assert fault(file, patched(key, 100, ones), job).endswith("a residue is not below its modulus")
        assert fault(file, patched(key, 16 * (file == "public"), ones[:8]), job).endswith("has other parameters")
    assert fault("public", patched(read("public"), 8, ones[:8]), evaluation).endswith("has other parameters")


@pytest.mark.parametrize(
    ("encoding", "flags", "count"), [("fp", ["--bootstrap"], 12), ("radix", ["-w", "4"], 1)], ids=["refresh", "look-up"]
)
def test_the_keys_of_a_bootstrap_are_seeded_too(encoding, flags, count):
    body = f"EncInt y = a; for (int i = 0; i < {count}; i++) y *= a; print_batched(y, 2);"
    target = {"backend": "lattigo", "encoding": encoding, "scheme": "ckks"}
    runner = Runner(target, program(body, "input EncInt a in 0..1;"), {"a": 1}, "--lanes", "2", "-O0", *flags)
    assert {"refresh", "blind_rotate"} & {each["op"] for each in runner.operations}
    inputs = [[[1, 0]]] * sum(each["op"] == "input" for each in runner.operations)
    outputs = [runner.slots] * len(runner.header["outputs"])
    before = runner.run(inputs=inputs, outputs=outputs, file_format=1)
    assert any(value > 0.5 for output in before["outputs"] for value in output)
    runner.keygen()
    assert len(read("public")) < before["bytes"]["keys"] / 2
    runner.encrypt("in-0", inputs, publicly=True)
    result = runner.evaluate({"in-0": list(range(len(inputs)))})
    assert runner.decrypt(result, len(outputs)) == close_to(*before["outputs"])


def test_gates_take_owners_constants_and_state_under_extended_keys():
    runner = gates()
    runner.keygen()
    # Each file has a second batch.
    values = [number % 3 % 2 for number in range(2051)]
    client, owner = runner.encrypt("in-0", bits(*values)), runner.encrypt("in-1", bits(*values), publicly=True)
    for payload in (client, owner):
        assert runner.decrypt(payload, len(values)) == [[value] for value in values]
    assert runner.encrypt("again", bits(*values))[3:19] != client[3:19]
    assert len(read("encrypt")) < 20_000

    constants = [{"weights": [], "offset": offset, "table": []} for offset in (0, 1)]
    operations = [*input_operations(2), operation("linear", immediate=1), operation("linear", immediate=2)]
    operations += [operation("bootstrap", *pair) for pair in [(0, 1), (0, 2), (1, 3), (3, 3), (2, 3)]]
    runner.set_circuit(operations, [*range(2, 9), 4, 1], combinations=[AND, *constants])
    result = runner.evaluate({"in-0": [-1, 0], "in-1": [-1] * 2050 + [1]}, kept=2)
    assert runner.decrypt(result, 7) == [[0], [1], [1], [0], [1], [1], [0]]

    Path("state").rename("in-2")
    old_keys = read("public")
    write("public")
    runner.run(step="extend")
    assert read("public")[:16] != old_keys[:16]
    runner.set_circuit([*input_operations(2), operation("bootstrap", 0, 1)], [2], combinations=[AND])
    for sources, wanted in [({"in-2": [0, 1]}, 1), ({"in-2": [0], "in-1": [1]}, 0)]:
        result = runner.evaluate(sources)
        assert runner.decrypt(result) == [[wanted]]

    job = {"inputs": bits(*values, *values), "outputs": [runner.slots]}
    sizes = {"keys": len(old_keys), "inputs": len(client) + len(owner), "outputs": len(result)}
    assert runner.run(**job, public_inputs=list(range(len(values))))["bytes"].items() >= sizes.items()
    before = runner.run(**job, file_format=1)["bytes"]
    assert sizes["keys"] < before["keys"] / 2
    assert sizes["inputs"] < before["inputs"] / 100


def test_an_owners_bit_is_less_noisy_than_a_bootstrap():
    runner, count = gates(), 64
    job = {"inputs": bits(*[1, 0] * (count // 2)), "outputs": [[0]] * count, "public_inputs": list(range(1, count))}
    inputs = input_operations(count)
    runner.set_circuit(inputs, list(range(count)))
    fresh = runner.run(**job)
    assert fresh["outputs"] == [[1], [0]] * (count // 2)
    runner.set_circuit([*inputs, *[operation("bootstrap", 0, 1)] * 4], [*range(count, count + 4)], combinations=[AND])
    assert 0 < fresh["noise_variance"] < runner.run(**job)["noise_variance"] / 1e6


def test_damaged_files_of_gates_are_refused_by_name():
    runner = gates()
    runner.keygen()
    for publicly in (False, True):
        sent = runner.encrypt("in", bits(1, 1), publicly=publicly)
        for payload, count, reason in [
            (sent[:-1], 2, "1 is not valid: it is too short"),
            (sent, 3, "3 is not valid: it is too short"),
            (b"\x09" + sent[1:], 2, "1 is not valid: there is no form 9"),
            (sent[:1] + b"\xff\xff" + sent[3:], 2, "1 is not valid: a batch cannot have 65535"),
            (sent[:1] + b"\0\0" + sent[3:], 2, "1 is not valid: a batch cannot have 0"),
        ]:
            write("in", payload)
            file, found = runner.refusal(step="decrypt", ciphertexts=count)
            assert (file, found[: len("ciphertext ") + len(reason)]) == ("in", f"ciphertext {reason}")
    write("in-0", sent[:-1])
    assert runner.refusal(step="eval", sources=listed({"in-0": [0, 1]}))[0] == "in-0"
    for file, job in [
        ("public", {"step": "eval"}),
        ("encrypt", {"step": "encrypt", "inputs": bits(1), "public_inputs": [0]}),
        ("secret", {"step": "extend"}),
    ]:
        write(file, read(file)[:-1])
        assert runner.refusal(**job)[0] == file
