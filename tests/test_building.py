"""Backends are built on first use."""

import os
from concurrent.futures import ThreadPoolExecutor

from support import DISTANCE, require, t2


def test_two_commands_that_start_at_once_share_one_build(tmp_path):
    require("lattigo")
    flags = [*DISTANCE, "--backend", "lattigo"]
    environment = os.environ | {"T2_CACHE": str(tmp_path / "my cache")}
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: t2("run", *flags, env=environment), range(2)))
    assert [finished.stdout for finished in runs] == ["dec(distance) = 298\n"] * 2
    assert sum("building the Lattigo backend" in finished.stderr for finished in runs) == 1
