"""Classifies the held-out images in the clear and encrypted. Flags such as --backend go to `t2 run`."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

folder = Path(__file__).parent
pixels, digits = np.loadtxt(folder / "pixels.csv", delimiter=","), np.loadtxt(folder / "digits.csv")
model = json.loads((folder / "model.json").read_bytes())
active = (pixels.T @ np.transpose(model["hidden_weight"]) + model["hidden_bias"]) ** 2
clear = (active @ np.transpose(model["digit_weight"]) + model["digit_bias"]).argmax(axis=1)

command = [str(Path(sys.executable).with_name("t2")), "run", "digits.t2", f"--lanes={len(digits)}"]
command += [f"-DIMAGES={len(digits)}", "--input=pixel=pixels.csv", "--input=model.json", *sys.argv[1:]]
finished = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
if finished.returncode:
    sys.exit(finished.returncode)
scores = np.array([line.partition("=")[2].split() for line in finished.stdout.splitlines()], dtype=float)
encrypted = scores.argmax(axis=0)

print(f"in the clear: {(clear == digits).sum()} of {len(digits)} right")
print(f"encrypted: {(encrypted == digits).sum()} of {len(digits)} right, {(encrypted != clear).sum()} differ")
