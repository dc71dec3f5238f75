"""Fits the network on four fifths of scikit-learn's digits, and writes it with the other fifth to digits.npz."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

images, digits = load_digits(return_X_y=True)
held_out = np.arange(len(images)) % 5 == 0
network = MLPClassifier([32], alpha=0.1, max_iter=2000, random_state=0).fit(images[~held_out] / 16, digits[~held_out])
np.savez_compressed(
    Path(__file__).with_name("digits.npz"),
    pixels=images[held_out],
    digits=digits[held_out],
    hidden_weight=network.coefs_[0] / 16,
    hidden_bias=network.intercepts_[0],
    digit_weight=network.coefs_[1],
    digit_bias=network.intercepts_[1],
)
