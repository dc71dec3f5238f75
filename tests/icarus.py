"""What Icarus Verilog prints for a design: the independent judge of the Verilog front end."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def simulate(sources, top, inputs, outputs, clock=None, cycles=1):
    """`inputs` gives each port, or each register by its dotted name, a value for each run. One list for each run."""
    if shutil.which("iverilog") is None and not os.environ.get("CI"):
        pytest.skip("Icarus Verilog is not installed")
    runs = len(next(iter(inputs.values())))
    lines = ["module bench; reg tick = 0;"]
    for run in range(runs):
        ports = [f".{name}({values[run]})" for name, values in inputs.items() if "." not in name]
        ports += [f".{clock}(tick)"] * bool(clock)
        lines += [f"initial #10 run{run}.{name} = {values[run]};" for name, values in inputs.items() if "." in name]
        lines.append(f"{top} run{run}({', '.join(ports)});")
    lines.append(f"initial begin repeat ({cycles}) begin #100 tick = 1; #100 tick = 0; end #100;")
    lines += [f'$display("%0d", run{run}.{name});' for run in range(runs) for name in outputs]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bench.v").write_text("\n".join([*lines, "end endmodule\n"]))
        built = subprocess.run(
            ["iverilog", "-o", "bench", "-s", "bench", "bench.v", *sources],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert built.returncode == 0, built.stderr
        printed = list(map(int, subprocess.check_output(["vvp", "-n", "bench"], cwd=folder).split()))
    return [printed[run * len(outputs) : (run + 1) * len(outputs)] for run in range(runs)]
