"""Uploads of wide words, and those that threads read and check side by side."""

import json
from pathlib import Path

import numpy as np
import pytest

from parties import ENCRYPT, EVAL, KEYGEN, compile_for, decrypted, done, refusal
from support import program, targets

SEAL = {"backend": "seal", "encoding": "bridged", "scheme": "bgv"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("count", "file"), [(3, "a.json"), (3, "a.npz"), (10_001, "a.npz")])
def test_words_past_63_bits_are_encrypted_from_a_file(count, file):
    words = np.random.default_rng(0).integers(1 << 63, 1 << 64, count, np.uint64)
    np.savez("a.npz", a=words)
    Path("a.json").write_text(json.dumps({"a": words.tolist()}))
    compile_for(SEAL, program("print(a * a);", f"input EncUint<64> a[{count}];"), {})
    for step in (KEYGEN, (*ENCRYPT, "--input", file), EVAL):
        done(*step)
    assert [list(map(int, printed)) for printed in decrypted()] == [(words * words).tolist()]


@pytest.mark.parametrize("target", targets("int", schemes=["bgv"], plain=False))
def test_threads_read_and_write_many_ciphertexts_in_their_order(target):
    values = list(range(40))
    compile_for(target, program("print(a * a);", "input EncInt a[40] in 0..39;"), {"a": values}, "-O0")
    for step in (KEYGEN, ENCRYPT, (*EVAL, "--threads", "4")):
        done(*step)
    assert decrypted() == [[value * value for value in values]]


@pytest.mark.parametrize("position", [-1, -40, 10, 1030])
def test_damage_that_is_found_during_an_evaluation_leaves_no_result(monkeypatch, position):
    monkeypatch.setattr("t2.parties.uploads.FEWEST_BYTES_CHECKED_MEANWHILE", 0)
    compile_for(SEAL | {"encoding": "int"}, program("print(a * a);", "input EncInt a in 0..9;"), {"a": 3})
    for step in (KEYGEN, ENCRYPT, (*EVAL, "--threads", "2")):
        done(*step)
    assert decrypted() == [[9]]
    Path("result").unlink()
    sent = bytearray(Path("sent").read_bytes())
    sent[position] ^= 1
    Path("sent").write_bytes(sent)
    assert "sent was altered" in refusal(*EVAL, "--threads", "2")
    assert not Path("result").exists()
