"""The conformance suite: each program in programs/ on every backend, scheme and encoding that it names."""

import re
from pathlib import Path

import pytest

from support import execute, expectations, targets


def cases():
    for path in sorted(Path(__file__).with_name("programs").glob("*.t2")):
        source = path.read_text(encoding="utf-8")
        header = {key: words.split() for key, words in re.findall(r"// (encodings|schemes): (.*)", source)}
        for target in targets(*header["encodings"], schemes=header.get("schemes")):
            (options,) = target.values
            if options["backend"] == "plain" or "// plain only" not in source:
                for level in (0, 1, 2) if options["backend"] == "plain" else (0, 2):
                    name = f"{path.stem}-{target.id}-O{level}"
                    yield pytest.param(source, options | {"optimisation": level}, id=name, marks=target.marks)


@pytest.mark.parametrize(("source", "options"), list(cases()))
def test_prints_the_values_in_its_comments(source, options):
    record = execute(source, **options)
    printed = [value for output in record["outputs"] for value in output]
    expected = expectations(source)
    if options["encoding"] == "fp":
        # The run has already held each value to its own planned precision.
        assert printed == pytest.approx(expected, rel=2e-4, abs=1e-3)
    else:
        assert printed == expected
