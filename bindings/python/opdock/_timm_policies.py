"""The operations of timm's RandAugment, AutoAugment and AugMix."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ._colour_steps import blended
from ._geometry_steps import Fill, warped
from ._pictures import NotConvertible, Picture, Step, branched, call, in_turn, one_of, sometimes

# For each name an operator, its attribute, and a formula for that. `m` is the level over 10, and
# `s` a random sign.
_FIXED = {"AutoContrast": "autocontrast", "Equalize": "equalize", "Invert": "invert"}
_VARYING = {
    "Rotate": ("rotate", "angle", "s * (m * 30)"),
    "ShearX": ("warp", "matrix", "1, s * (m * 0.3), 0, 0, 1, 0"),
    "ShearY": ("warp", "matrix", "1, 0, 0, s * (m * 0.3), 1, 0"),
    "TranslateX": ("warp", "matrix", "1, 0, s * (m * pixels), 0, 1, 0"),
    "TranslateY": ("warp", "matrix", "1, 0, 0, 0, 1, s * (m * pixels)"),
    "TranslateXRel": ("warp", "matrix", "1, 0, s * (m * share) * width, 0, 1, 0"),
    "TranslateYRel": ("warp", "matrix", "1, 0, 0, 0, 1, s * (m * share) * height"),
    "Posterize": ("posterize", "bits", "min(int(m * 4), 8)"),
    "PosterizeIncreasing": ("posterize", "bits", "max(4 - int(m * 4), 0)"),
    "PosterizeOriginal": ("posterize", "bits", "min(int(m * 4) + 4, 8)"),
    "Solarize": ("solarize", "threshold", "min(256, int(m * 256))"),
    "SolarizeIncreasing": ("solarize", "threshold", "256 - min(256, int(m * 256))"),
    "SolarizeAdd": ("lookup", "table", "min(255, i + (i < 128) * min(128, int(m * 110)))"),
    "Desaturate": ("saturation", "factor", "1 - min(1, 0.5 + 0.5 * m)"),
    "GaussianBlur": ("blur", "radius", "min(2, 0.1 + (2 - 0.1) * m)"),
    "GaussianBlurRand": ("blur", "radius", "0.1 + (2 * min(m, 1) - 0.1) * u"),
}
for _name in ("Color", "Contrast", "Brightness", "Sharpness"):
    _operator = "saturation" if _name == "Color" else _name.lower()
    _VARYING[_name] = (_operator, "factor", "m * 1.8 + 0.1")
    _VARYING[f"{_name}Increasing"] = (_operator, "factor", "max(0.1, 1 + s * (m * 0.9))")

INCREASING = ["AutoContrast", "Equalize", "Invert", "Rotate", "PosterizeIncreasing"]
INCREASING += ["SolarizeIncreasing", "SolarizeAdd", "ColorIncreasing", "ContrastIncreasing"]
INCREASING += ["BrightnessIncreasing", "SharpnessIncreasing", "ShearX", "ShearY"]
INCREASING += ["TranslateXRel", "TranslateYRel"]


@dataclass(frozen=True)
class Operation:
    name: str
    p: float
    level: float
    deviation: float  # of the level; with infinity it is uniform from 0
    filters: Sequence[str]
    fill: Fill
    most: float = 10
    pixels: float = 0
    share: float = 0.45

    def __call__(self, picture: Picture) -> Picture:
        if self.name not in (*_FIXED, *_VARYING):
            raise NotConvertible(f"its operation {self.name!r} is not known")
        if picture.is_tensor:
            raise NotConvertible(
                "it takes a Pillow image, and comes after the step that makes a tensor"
            )
        return sometimes(self.p, self.apply)(picture)

    def apply(self, picture: Picture) -> Picture:
        if self.name in _FIXED:
            return picture.then(f"image.{_FIXED[self.name]}")
        picture = picture.plain()
        operator, attribute, formula = _VARYING[self.name]
        values: dict[str, Any] = {"level": float(self.level)}
        if self.deviation == math.inf:
            values["level"] = picture.draw("uniform", low=0, high=self.level)
        elif self.deviation > 0:
            values["level"] = picture.draw("normal", mean=self.level, std=self.deviation)
        if "s * " in formula:
            values["positive"] = picture.draw("coin", p=0.5)
            formula = f"s = 2 * positive - 1; {formula}"
        if formula.endswith("* u"):
            values["u"] = picture.draw("uniform")
        constants = f"pixels = {float(self.pixels)}; share = {float(self.share)}; "
        formula = f"{constants}m = max(0, min(level, {float(self.most)})) / 10; {formula}"
        dtype = "int32" if operator in ("posterize", "lookup") else "float64"
        value = picture.compute(formula, dtype, 256 if operator == "lookup" else None, **values)
        if operator not in ("rotate", "warp"):
            return picture.then(f"image.{operator}", **{attribute: value})

        def by(name: str) -> Any:
            options = {"filter": name, "fill": self.fill}
            return lambda own, given: warped(
                own, f"image.{operator}", **{attribute: given}, **options
            )

        if len(self.filters) == 1:
            return warped(
                picture,
                f"image.{operator}",
                **{attribute: value},
                filter=self.filters[0],
                fill=self.fill,
            )
        index = picture.draw("choice", count=len(self.filters))
        return branched(picture, index, [by(name) for name in self.filters], value)


def aug_mix(operations: Sequence[Step], alpha: float, width: int, depth: int, blends: bool) -> Step:
    """Mixes `width` chains by Dirichlet weights, and that with the picture."""
    one = one_of(operations)

    def chain(picture: Picture) -> Picture:
        if depth > 0:
            return in_turn([one] * depth)(picture)
        more = picture.draw("choice", count=3)
        picture = one(picture)
        for turn in (1, 2):
            picture = branched(
                picture, picture.compute(f"more >= {turn}", "int32", more=more), [None, one]
            )
        return picture

    def run(picture: Picture) -> Picture:
        picture = picture.plain()
        # The share of each chain in it and those before it. Dirichlet's are independent.
        shares = [
            1.0,
            *(picture.draw("beta", alpha=alpha, beta=alpha * k) for k in range(1, width)),
        ]
        whole = picture.draw("beta", alpha=alpha, beta=alpha)
        if blends:
            factors, rest = [], whole
            for share in reversed(shares):
                # Of what the later chains leave: `rest` for the chains, and 1 - whole besides.
                formula = "rest * share / max(1 - whole + rest, 1e-300)"
                factors.append(picture.compute(formula, rest=rest, share=share, whole=whole))
                rest = picture.compute("rest * (1 - share)", rest=rest, share=share)
            made = picture
            for factor in reversed(factors):
                made = blended(made, chain(picture), factor)
            return made
        # The library drops the sum's fraction, where a cast rounds.
        mixed = chain(picture).normalized([0.499], [1], "hwc")
        for share in shares[1:]:
            mixed = blended(mixed, chain(picture).normalized([0.499], [1], "hwc"), share)
        levels = replace(picture, held=call("core.cast", mixed.held, dtype="uint8"))
        return blended(picture, levels, whole)

    return run
