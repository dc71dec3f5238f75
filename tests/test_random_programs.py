"""Random programs. `execute` fails unless a run matches the reference interpreter, to the contract's error."""

import random

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from random_programs import layered_program, programs
from support import execute, is_feasible, targets


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )


@pytest.mark.parametrize("target", [target for target in targets("int", "fp", "bin") if "plain" in target.id])
@seeded(50)
@given(st.data())
@pytest.mark.sweep(sample="plain-bin-cggi")
def test_circuit_in_the_clear_agrees_at_every_level(target, data):
    source, options = data.draw(programs(target["encoding"]))
    outputs = [execute(source, optimisation=level, **target, **options)["outputs"] for level in (0, 1, 2)]
    if target["encoding"] != "fp":
        assert outputs[0] == outputs[1] == outputs[2]


@pytest.mark.sweep(sample="radix-cggi")
@pytest.mark.parametrize("target", [target for target in targets("bridged", "radix") if "plain" in target.id])
@seeded(20)
@given(st.data())
def test_other_encodings_of_words_agree_with_timers_and_lanes(target, data):
    source, options = data.draw(programs("bin", size=2))
    source = source.replace(" / ", " - ") if target["scheme"] == "ckks" else source
    level = data.draw(st.integers(0, 2))
    outputs = execute(source, optimisation=level, insecure=True, **target, **options)["outputs"]
    assert outputs == execute(source, encoding="bin", **options)["outputs"]


@pytest.mark.sweep(sample="lattigo-fp")
@pytest.mark.parametrize("target", targets("int", "fp", plain=False))
@seeded(12)
@given(st.data())
def test_encrypted_arithmetic_agrees(target, data):
    source, options = data.draw(programs(target["encoding"]))
    level = data.draw(st.integers(0, 2))
    outputs = execute(source, optimisation=level, insecure=True, **target, **options)["outputs"]
    if target["encoding"] != "fp":
        assert outputs == execute(source, optimisation=0, insecure=True, **options)["outputs"]


@pytest.mark.parametrize("target", targets("bin", plain=False))
@seeded(4)
@given(st.data())
def test_encrypted_words_agree(target, data):
    source, options = data.draw(programs("bin", size=2))
    encrypted = execute(source, insecure=target["scheme"] != "cggi", **target, **options)
    assert encrypted["outputs"] == execute(source, encoding="bin", optimisation=0, **options)["outputs"]


def layered_records(target, seeds, levels, **settings):
    """For each seed whose program fits at all, its record at each level."""
    for seed in seeds:
        source, options = layered_program(random.Random(seed), target["encoding"])
        if is_feasible(source, optimisation=min(levels), **target, **options, **settings):
            yield [execute(source, optimisation=level, **target, **options, **settings) for level in levels]


@pytest.mark.parametrize("target", targets("int", "fp", "bin", schemes=["bfv", "ckks"]))
@pytest.mark.sweep(sample="seal-bin-bfv")
def test_layers_of_arrays_agree_however_they_are_packed(target):
    in_the_clear = target["backend"] == "plain"
    layouts = set()
    for records in layered_records(
        target, range(50 if in_the_clear else 8), (0, 1, 2) if in_the_clear else (2,), insecure=True
    ):
        assert target["encoding"] == "fp" or all(record["outputs"] == records[0]["outputs"] for record in records)
        layouts.add(records[-1]["circuit"]["layout"]["kind"])
    assert any(layout.startswith("packed") for layout in layouts)
