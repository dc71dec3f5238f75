"""Splits each long sweep between `make test`, which runs a sample of it, and `make test-slow`, which runs the rest."""

import os
from collections import defaultdict

import pytest

# On a slow machine a progress bar would appear among the messages that tests read.
os.environ["TQDM_DISABLE"] = "1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    sweeps = defaultdict(list)
    for item in items:
        if item.get_closest_marker("sweep"):
            sweeps[item.nodeid.partition("[")[0]].append(item)
    for name, cases in sweeps.items():
        wanted = cases[0].get_closest_marker("sweep").kwargs["sample"]
        sample = next((case for case in cases if wanted in case.callspec.id), None)
        # Any other command may have picked some cases by name.
        if sample is None and config.option.markexpr == "not slow":
            raise pytest.UsageError(f"{name} has no case with {wanted!r} in its name, so `make test` would run none")
        for case in cases:
            if case is not sample:
                case.add_marker(pytest.mark.slow)
