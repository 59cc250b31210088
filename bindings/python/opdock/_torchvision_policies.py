"""RandAugment, TrivialAugmentWide and AutoAugment, with torchvision's magnitudes."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._geometry_steps import Fill, warped
from ._pictures import Picture, Step, in_turn, one_of, sometimes

NAMES = [
    "Identity",
    "ShearX",
    "ShearY",
    "TranslateX",
    "TranslateY",
    "Rotate",
    "Brightness",
    "Color",
]
NAMES += ["Contrast", "Sharpness", "Posterize", "Solarize", "AutoContrast", "Equalize"]

_PLAIN = {"AutoContrast": "autocontrast", "Equalize": "equalize", "Invert": "invert"}
_ENHANCING = {
    "Brightness": "brightness",
    "Color": "saturation",
    "Contrast": "contrast",
    "Sharpness": "sharpness",
}

Policy = Sequence[Sequence[tuple[str, float, int | None]]]


def _single(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


def _spaced(first: float, last: float, count: int) -> list[float]:
    """As torch.linspace gives them in float32: each half from its own end."""
    first, last = _single(first), _single(last)
    step = _single(_single(last - first) / max(count - 1, 1))
    ends = (
        first + step * k if k < max(count // 2, 1) else last - step * (count - 1 - k)
        for k in range(count)
    )
    return [_single(number) for number in ends]


@dataclass(frozen=True)
class Operations:
    bins: int
    filter: str
    fill: Fill
    is_wide: bool = False
    is_v2: bool = True

    def values(self, name: str) -> list[float]:
        """For each bin, what the operator gets when the sign is positive."""
        if name == "Posterize":
            width = _single((self.bins - 1) / (6 if self.is_wide else 4))
            return [8 - round(_single(at / width)) for at in range(self.bins)]
        if name == "Solarize":
            return (
                [255 * x for x in _spaced(1, 0, self.bins)]
                if self.is_v2
                else _spaced(255, 0, self.bins)
            )
        if name == "Rotate":
            return _spaced(0, 135 if self.is_wide else 30, self.bins)
        if name.startswith("Translate"):
            return [int(x) for x in _spaced(0, 32, self.bins)]
        if name in _ENHANCING:
            return _spaced(0, 0.99 if self.is_wide else 0.9, self.bins)
        slopes = _spaced(0, 0.99 if self.is_wide else 0.3, self.bins)
        angles = [math.radians(math.degrees(math.atan(slope))) for slope in slopes]
        return [math.tan(x) if name == "ShearX" else math.sin(x) / math.cos(x) for x in angles]

    def formula(self, name: str, level: int | None) -> str:
        if not name.startswith("Translate") or self.is_wide:
            values = self.values(name)
            return (
                f"pick(bin, {', '.join(map(repr, values))})"
                if level is None
                else repr(values[level])
            )
        level = range(self.bins)[level or 0]
        last = f"float32(150 / 331 * {'width' if name == 'TranslateX' else 'height'})"
        step = f"float32({last} / {max(self.bins - 1, 1)})"
        is_early = level < max(self.bins // 2, 1)
        exact = f"{step} * {level}" if is_early else f"{last} - {step} * {self.bins - 1 - level}"
        return f"int(float32({exact}))"

    def step(self, name: str, level: int | None) -> Step:
        """Without a level, each sample draws its own."""

        def run(picture: Picture) -> Picture:
            if name == "Identity" or name in _PLAIN:
                return picture if name == "Identity" else picture.then(f"image.{_PLAIN[name]}")
            picture, value = picture.plain(), self.formula(name, level)
            drawn = {"bin": picture.draw("choice", count=self.bins)} if level is None else {}
            if name == "Posterize":
                return picture.then(
                    "image.posterize", bits=picture.compute(value, "int32", **drawn)
                )
            if name == "Solarize":
                unit = "" if picture.dtype == "uint8" else " / 255"
                return picture.then(
                    "image.solarize", threshold=picture.compute(value + unit, **drawn)
                )
            drawn["negative"] = picture.draw("coin", p=0.5)

            def signed(formula: str) -> Any:
                return picture.compute(f"m = {value} * (1 - 2 * negative); {formula}", **drawn)

            if name in _ENHANCING:
                return picture.then(f"image.{_ENHANCING[name]}", factor=signed("1 + m"))
            options = {"filter": self.filter, "fill": self.fill}
            if name == "Rotate":
                return warped(picture, "image.rotate", angle=signed("m"), **options)
            matrix = {
                "ShearX": "1, m, 0, 0, 1, 0",
                "ShearY": "1, 0, 0, m, 1, 0",
                "TranslateX": "1, 0, -m, 0, 1, 0",
                "TranslateY": "1, 0, 0, 0, 1, -m",
            }[name]
            return warped(picture, "image.warp", matrix=signed(matrix), **options)

        return run

    def any_one(self, level: int | None) -> Step:
        return one_of([self.step(name, level) for name in NAMES])

    def by_policy(self, policy: Policy) -> Step:
        return one_of(
            [
                in_turn([sometimes(p, self.step(name, level)) for name, p, level in pair])
                for pair in policy
            ]
        )
