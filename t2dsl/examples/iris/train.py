"""Fits the example's model in the clear and prints it: python train.py > model.json"""

import json
from pathlib import Path

import numpy as np

flowers = np.loadtxt(Path(__file__).with_name("flowers.csv"), delimiter=",", skiprows=1)
species = np.eye(3).repeat(50, axis=0)
centre = flowers.mean(axis=0)
features = np.column_stack([flowers - centre, np.ones(len(flowers))])

# Gradient descent on the multinomial logistic loss, with a small ridge penalty.
model = np.zeros((5, 3))
for _ in range(20_000):
    odds = np.exp(features @ model)
    residual = odds / odds.sum(axis=1, keepdims=True) - species
    model -= 0.2 * (features.T @ residual + model) / len(flowers)

weight = model[:4].T
print(json.dumps({"weight": weight.round(4).tolist(), "bias": (model[4] - weight @ centre).round(4).tolist()}))
