"""Runs a library's random transform with the draws that its converted graph made."""

import contextlib
import random
from unittest import mock

import numpy as np
import torch

import opdock as od
from opdock._pictures import Picture


class Draws:
    """Of one sample, in the order in which they were made."""

    def __init__(self):
        self.log = []

    def convert(self, transform, **options):
        """The graph notes its draws here as it runs."""
        draw = Picture.draw

        def noted(picture, name, **attributes):
            value = draw(picture, name, **attributes)
            note = od.python_op(lambda x: self.log.append((name, attributes, x.tolist())), 0)
            note(value, device="cpu")
            return value

        with mock.patch.object(Picture, "draw", noted):
            return od.from_transform(transform, **options)

    def take(self, name, suits=lambda attributes: True):
        at = next(at for at, entry in enumerate(self.log) if entry[0] == name and suits(entry[1]))
        return self.log.pop(at)[1:]

    def has(self, name, **attributes):
        return any(
            own == name and attributes.items() <= given.items() for own, given, _ in self.log
        )

    def coin(self, *_):
        return 0.0 if self.take("coin")[1] else 0.9999999

    def uniform(self, low, high):
        low, high = float(low), float(high)
        if low == high:
            return low
        if self.has("uniform", low=low, high=high):
            return self.take("uniform", lambda a: (a.get("low"), a.get("high")) == (low, high))[1]
        bounds, value = self.take("uniform", lambda a: "count" not in a)
        own_low, own_high = bounds.get("low", 0), bounds.get("high", 1)
        return low + (high - low) * (value - own_low) / (own_high - own_low)

    def below(self, count):
        """From a choice of that many, or else from the next of a list of uniform numbers."""
        if self.has("choice", count=count):
            return self.take("choice", lambda a: a.get("count") == count)[1]
        fractions = next(v for name, a, v in self.log if name == "uniform" and "count" in a and v)
        return int(fractions.pop(0) * count)

    def choose(self, items, count=None, replace=True, p=None):
        if not replace:
            return [items[at] for at in self.take("permutation")[1][:count]]
        return [items[self.below(len(items))] for _ in range(count)]

    def shuffle(self, items):
        items[:] = [items[at] for at in self.take("permutation")[1]]

    @contextlib.contextmanager
    def replayed(self):
        draws, empty = self, torch.empty

        class Blank:
            def uniform_(self, low, high):
                return torch.tensor([draws.uniform(low, high)], dtype=torch.float64)

        def randint(*bounds, size=None):
            low, high = [0, *(bound for bound in bounds if isinstance(bound, int))][-2:]
            return torch.tensor([low + self.below(high - low)])

        patches = {
            (torch, "rand"): lambda *_: torch.tensor([self.coin()]),
            (torch, "empty"): lambda *size, **more: (
                Blank() if size == (1,) else empty(*size, **more)
            ),
            (torch, "randint"): randint,
            (torch, "randperm"): lambda count: torch.tensor(self.take("permutation")[1]),
            (torch, "multinomial"): lambda p, count: self.below(len(p)),
            (random, "random"): self.coin,
            (random, "uniform"): self.uniform,
            (random, "gauss"): lambda mean, std: self.take(
                "normal", lambda a: a == {"mean": mean, "std": std}
            )[1],
            (random, "randint"): lambda low, high: low + self.below(high + 1 - low),
            (random, "choice"): lambda items: items[self.below(len(items))],
            (random, "choices"): lambda items, weights: [items[self.below(len(items))]],
            (random, "shuffle"): self.shuffle,
            (np.random, "choice"): self.choose,
        }
        with contextlib.ExitStack() as stack:
            for (module, name), stand_in in patches.items():
                stack.enter_context(mock.patch.object(module, name, stand_in))
            yield
