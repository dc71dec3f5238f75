"""Fits the model on four fifths of scikit-learn's digits. Writes it, and the other fifth, beside this file."""

import json
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

HIDDEN, STEPS, RATE, MOMENTUM, DECAY = 24, 3000, 0.03, 0.9, 2e-3
folder = Path(__file__).parent

images, digits = load_digits(return_X_y=True)
held_out = np.arange(len(images)) % 5 == 0
centre = images[~held_out].mean(axis=0)
features = np.column_stack([(images - centre) / 16, np.ones(len(images))])[~held_out]
wanted = np.eye(10)[digits[~held_out]]

# Gradient descent on the multinomial logistic loss. The last row of each layer is its bias.
random = np.random.default_rng(0)
layers = [random.normal(0, 0.2, (65, HIDDEN)), random.normal(0, 0.2, (HIDDEN + 1, 10))]
speeds = [np.zeros_like(layer) for layer in layers]
for _ in range(STEPS):
    sums = features @ layers[0]
    active = np.column_stack([sums**2, np.ones(len(sums))])
    odds = np.exp(active @ layers[1])
    residual = (odds / odds.sum(axis=1, keepdims=True) - wanted) / len(wanted)
    slopes = [features.T @ (2 * sums * (residual @ layers[1][:-1].T)), active.T @ residual]
    for layer, speed, slope in zip(layers, speeds, slopes, strict=True):
        speed[:] = MOMENTUM * speed - RATE * (slope + DECAY * layer)
        layer[:] += speed

weight = layers[0][:-1].T / 16
model = {
    "hidden_weight": weight,
    "hidden_bias": layers[0][-1] - weight @ centre,
    "digit_weight": layers[1][:-1].T,
    "digit_bias": layers[1][-1],
}
(folder / "model.json").write_text(json.dumps({name: value.round(4).tolist() for name, value in model.items()}) + "\n")
np.savetxt(folder / "pixels.csv", images[held_out].T, "%d", ",")
np.savetxt(folder / "digits.csv", digits[held_out], "%d")
