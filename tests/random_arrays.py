"""Random programs on whole arrays, each with the values that NumPy gives it."""

import random
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from support import program


def conv2d(image, kernels, stride, padding):
    padded = np.pad(image, [(0, 0)] * (image.ndim - 2) + [(padding, padding)] * 2)
    windows = sliding_window_view(padded, kernels.shape[2:], axis=(-2, -1))[..., ::stride, ::stride, :, :]
    return np.einsum("...chwij,ocij->...ohw", windows, kernels)


def avg_pool(image, side):
    return sliding_window_view(image, (side, side), axis=(-2, -1))[..., ::side, ::side, :, :].mean(axis=(-2, -1))


@dataclass
class Value:
    text: str
    array: np.ndarray
    # For all inputs in range, no element is larger than this.
    bound: float


class RandomArrays:
    """Applies random steps to a secret image. Every input's elements are within -2..2."""

    def __init__(self, seed, *, real, steps, secret_products=2, longest=7):
        self.draw, self.real, self.secret_products = random.Random(seed), real, secret_products
        self.declarations, self.inputs = [], {}
        self.longest = longest
        shape = [self.draw.randint(1, 3), self.draw.randint(2, longest), self.draw.randint(2, longest)]
        value = self.operand(shape, secret=True)
        for _ in range(steps):
            value = self.draw.choice(self.steps_for(value.array))(value)
        self.result = value
        self.source = program(f"print({value.text});", "\n".join(self.declarations))

    def operand(self, shape, *, secret):
        name = f"a{len(self.inputs)}"
        rng = np.random.default_rng(self.draw.getrandbits(32))
        array = rng.uniform(-2, 2, shape) if self.real else rng.integers(-2, 3, shape)
        kind = ("EncDouble" if self.real else "EncInt") if secret else ("double" if self.real else "int")
        self.declarations.append(f"input {kind} {name}{''.join(f'[{length}]' for length in shape)} in -2..2;")
        self.inputs[name] = array.tolist()
        return Value(name, array, 2)

    def factor(self, shape):
        secret = self.secret_products > 0 and self.draw.random() < 0.4
        self.secret_products -= secret
        return self.operand(shape, secret=secret)

    def stretchable(self, shape):
        return [self.draw.choice([length, length, 1]) for length in shape[self.draw.randint(0, len(shape)) :]]

    def steps_for(self, array):
        steps = [self.elementwise, self.matmul, self.reshape, self.transpose]
        if array.ndim > 1:
            steps += [self.reduce] + [self.pool] * self.real
        return steps + [self.convolve] * 4 * (array.ndim in (3, 4))

    def elementwise(self, x):
        shape = self.stretchable([self.draw.randint(1, 2) if length == 1 else length for length in x.array.shape])
        if self.draw.random() < 0.4:
            y = self.factor(shape)
            return Value(f"({y.text} * {x.text})", y.array * x.array, x.bound * y.bound)
        y = self.operand(shape, secret=self.draw.random() < 0.5)
        return Value(f"({x.text} - {y.text})", x.array - y.array, x.bound + y.bound)

    def matmul(self, x):
        shape, other = x.array.shape, self.draw.randint(1, self.longest - 2)
        on_left = self.draw.random() < 0.5
        inner = shape[-2] if on_left and len(shape) > 1 else shape[-1]
        matrix = [*self.stretchable(shape[:-2]), *([other, inner] if on_left else [inner, other])]
        y = self.factor([inner] if len(shape) > 1 and self.draw.random() < 0.3 else matrix)
        a, b = (y, x) if on_left else (x, y)
        return Value(f"matmul({a.text}, {b.text})", a.array @ b.array, inner * a.bound * b.bound)

    def convolve(self, x):
        channels, *sides = x.array.shape[-3:]
        stride, padding = self.draw.randint(1, 3), self.draw.randint(0, 2)
        kernel = [self.draw.randint(1, min(3, side + 2 * padding)) for side in sides]
        w = self.factor([self.draw.randint(1, 3), channels, *kernel])
        result = conv2d(x.array, w.array, stride, padding)
        return Value(f"conv2d({x.text}, {w.text}, {stride}, {padding})", result, w.array[0].size * x.bound * w.bound)

    def pool(self, x):
        side = self.draw.randint(1, min(3, *x.array.shape[-2:]))
        return Value(f"avg_pool({x.text}, {side})", avg_pool(x.array, side), x.bound)

    def reduce(self, x):
        axis = self.draw.randrange(-x.array.ndim, x.array.ndim)
        if self.real and self.draw.random() < 0.5:
            return Value(f"mean({x.text}, {axis})", x.array.mean(axis), x.bound)
        return Value(f"sum({x.text}, {axis})", x.array.sum(axis), x.bound * x.array.shape[axis])

    def reshape(self, x):
        first = self.draw.choice([length for length in range(1, x.array.size + 1) if x.array.size % length == 0])
        lengths = self.draw.choice([[-1], [first, -1], [1, x.array.size // first, first]])
        return Value(f"reshape({x.text}, {', '.join(map(str, lengths))})", x.array.reshape(lengths), x.bound)

    def transpose(self, x):
        return Value(f"transpose({x.text})", x.array.T, x.bound)
