"""Mixup and CutMix, as steps of a recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ._colour_steps import layout_of
from ._pictures import NotConvertible, Picture, call

# Each gives the top, left, bottom and right of the box, from `lam` and four uniform numbers.
_TIMM_BOX = (
    "rows = int(height * sqrt(1 - lam)); columns = int(width * sqrt(1 - lam)); "
    "top = floor(at[0] * height) - floor(rows / 2); "
    "left = floor(at[1] * width) - floor(columns / 2); "
    "bottom = top + rows; right = left + columns; "
)
_TORCHVISION_BOX = (
    "rows = int(0.5 * sqrt(1 - lam) * height); columns = int(0.5 * sqrt(1 - lam) * width); "
    "top = floor(at[0] * height) - rows; left = floor(at[1] * width) - columns; "
    "bottom = top + 2 * rows; right = left + 2 * columns; "
)
_BOUNDED_BOX = (
    "rows = int(height * least) + floor(at[2] * (int(height * most) - int(height * least))); "
    "columns = int(width * least) + floor(at[3] * (int(width * most) - int(width * least))); "
    "top = floor(at[0] * (height - rows + 1)); left = floor(at[1] * (width - columns + 1)); "
    "bottom = top + rows; right = left + columns; "
)
_CLIPPED = (
    "top = max(top, 0); left = max(left, 0); "
    "top, left, min(bottom, height) - top, min(right, width) - left"
)


@dataclass(frozen=True)
class Mixing:
    """A step for a whole batch. It is one of several ways, or none."""

    classes: int
    ways: Sequence[tuple[float, bool, float]]  # a probability, whether it cuts, and its alpha
    smoothing: float = 0
    is_timms: bool = True
    draws: str = "first"
    sides: Sequence[float] | None = None  # the bounds of a box's share of each, instead of by alpha
    corrects: bool = True  # the labels, for what lies of a box within the image

    def __call__(self, picture: Picture) -> Picture:
        if picture.dtype not in ("uint8", "float32"):
            raise NotConvertible(f"it comes after a conversion to {picture.dtype}")
        picture = picture.real("chw")
        shares = [share for share, _, _ in self.ways]
        way = picture.draw("choice", weights=[*shares, max(1 - sum(shares), 0)])
        lams = {
            f"lam{n}": picture.draw("beta", alpha=a, beta=a)
            for n, (_, _, a) in enumerate(self.ways)
        }
        lam = picture.compute(f"pick(way, {', '.join(lams)}, 1)", way=way, **lams)
        cuts = ", ".join(str(int(cuts)) for _, cuts, _ in self.ways)
        cut = picture.compute(f"pick(way, {cuts}, 0)", "int32", way=way)

        least, most = map(float, self.sides or (0, 0))
        corners = _BOUNDED_BOX if self.sides else (_TIMM_BOX if self.is_timms else _TORCHVISION_BOX)
        at = picture.draw("uniform", count=4)
        box = picture.compute(corners + _CLIPPED, "int32", lam=lam, at=at, least=least, most=most)
        if self.corrects or self.sides:
            formula = "pick(cut, lam, 1 - box[2] * box[3] / (height * width))"
            lam = picture.compute(formula, cut=cut, lam=lam, box=box)
        mixed, target = call(
            "image.mix",
            picture.held,
            picture.label,
            box,
            weight=lam,
            cut=cut,
            classes=self.classes,
            smoothing=self.smoothing,
            pairs="flip" if self.is_timms else "roll",
            draws=self.draws,
            layout=layout_of(picture),
        )
        return replace(picture, held=mixed, label=target)


def timm_ways(
    mixup: float, cutmix: float, p: float, switch_p: float
) -> list[tuple[float, bool, float]]:
    """An alpha of 0 turns its way off."""
    cutting = switch_p if mixup > 0 and cutmix > 0 else float(cutmix > 0)
    ways = [(p * (1 - cutting), False, mixup), (p * cutting, True, cutmix)]
    return [way for way in ways if way[2] > 0]
