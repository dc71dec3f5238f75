"""Every run is checked against the reference interpreter, so a random program only has to come out `ok`."""

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from random_programs import programs
from support import execute, targets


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
def test_circuit_in_the_clear_agrees_at_every_level(target, data):
    source, options = data.draw(programs(target["encoding"]))
    outputs = [execute(source, optimisation=level, **target, **options)["outputs"] for level in (0, 1, 2)]
    if target["encoding"] != "fp":
        assert outputs[0] == outputs[1] == outputs[2]


@pytest.mark.parametrize("target", targets("int", "fp", plain=False))
@seeded(12)
@given(st.data())
def test_encrypted_arithmetic_agrees(target, data):
    source, options = data.draw(programs(target["encoding"]))
    level = data.draw(st.integers(0, 2))
    assert execute(source, optimisation=level, insecure=True, **target, **options)["status"] == "ok"


@pytest.mark.parametrize("target", targets("bin", plain=False))
@seeded(4)
@given(st.data())
def test_encrypted_words_agree(target, data):
    source, options = data.draw(programs("bin", size=2))
    assert execute(source, insecure=target["scheme"] != "cggi", **target, **options)["status"] == "ok"
