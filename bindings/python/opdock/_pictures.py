"""An image on its way through a recipe, with what is known of it before it exists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ._errors import UnsupportedError
from ._followers import Followers, follow
from ._followers import call as call
from ._switch import switch


class NotConvertible(UnsupportedError):
    """Says what about a step has no native form. Whoever knows the step adds its name."""


@dataclass(frozen=True)
class Resizing:
    """A resize that waits, since a flip and a normalizing after it can join its pass."""

    size: tuple[int, int]
    filter: str
    box: Any = None
    flag: Any = None


@dataclass(frozen=True)
class Picture:
    held: Any
    channels: int = 3
    dtype: str = "uint8"
    is_tensor: bool = False  # in the library; otherwise it is a Pillow image
    is_tv_image: bool = False  # that tensor is one of torchvision's tv_tensors
    is_planar: bool = False  # `held` is CHW
    divisor: float | None = None  # `held` is still uint8, and the floats are it over this
    resizing: Resizing | None = None  # that `held` has yet to go through
    least: tuple[int, int] = (1, 1)  # its height and width are at least these
    label: Any = None  # for a step that mixes a batch
    followers: Followers = field(default_factory=dict)
    mask_filter: str = "floor"
    box_format: str = "xyxy"  # in which the boxes end

    def resized(self) -> "Picture":
        if (waiting := self.resizing) is None:
            return self
        inputs = (self.held, waiting.box, waiting.flag)
        made = call("image.resize", *inputs, size=waiting.size, filter=waiting.filter)
        return replace(self, held=made, resizing=None)

    def normalized(self, mean: Sequence[float], std: Sequence[float], layout: str) -> "Picture":
        """Floats in that layout."""
        holds_bytes = bool(self.divisor) or self.dtype == "uint8"
        own = self if holds_bytes else self.plain()
        attributes = {"mean": mean, "std": std, "scale": 1 / (own.divisor or 1), "layout": layout}
        attributes["bytes_only"] = holds_bytes
        if waiting := own.resizing:
            attributes |= {"size": waiting.size, "filter": waiting.filter}
            made = call("image.resize_normalize", own.held, waiting.box, waiting.flag, **attributes)
        else:
            made = call("image.normalize", own.held, **attributes)
        changes: dict[str, Any] = {"dtype": "float32", "divisor": None, "resizing": None}
        return replace(own, held=made, is_planar=layout == "chw", **changes)

    def real(self, layout: str) -> "Picture":
        """With nothing left to wait for. It is in that layout if that costs no pass of its own."""
        if self.divisor:
            return replace(self, divisor=1).normalized([0], [self.divisor], layout)
        return self.resized()

    def plain(self) -> "Picture":
        """Real, and HWC."""
        own = self.real("hwc")
        if not own.is_planar:
            return own
        return replace(own, held=call("core.transpose", own.held, axes=(1, 2, 0)), is_planar=False)

    def finished(self) -> Any:
        """As the library gives it: CHW for a tensor."""
        own = self.real("chw")
        if own.is_planar or not own.is_tensor:
            return own.held
        return call("core.transpose", own.held, axes=(2, 0, 1))

    def then(self, name: str, *inputs: Any, **attributes: Any) -> "Picture":
        """After an operator on HWC."""
        if self.dtype not in ("uint8", "float32"):
            raise NotConvertible(f"it comes after a conversion to {self.dtype}")
        own = self.plain()
        made = call(name, own.held, *inputs, **attributes)
        followers = follow(own.followers, name, own.held, made, inputs, attributes, own.mask_filter)
        return replace(own, held=made, followers=followers)

    def in_floats(self, step: "Step") -> "Picture":
        """Bytes go through the step as floats from 0 to 1, and are rounded."""
        if self.dtype != "uint8":
            return step(self)
        made = step(self.normalized([0], [255], "hwc"))
        levels = replace(made.plain(), divisor=None).normalized([0], [1 / 255], "hwc")
        return replace(levels, held=call("core.cast", levels.held, dtype="uint8"), dtype="uint8")

    def draw(self, name: str, **attributes: Any) -> Any:
        """Those that depend on the size need a plain picture."""
        return call(f"random.{name}", self.held, **attributes)

    def compute(
        self, formula: str, dtype: str = "float64", repeat: int | None = None, **values: Any
    ) -> Any:
        """The formula may use the values by name; and `height` and `width`, of a plain picture."""
        first = 1 if self.is_planar else 0
        names = [f"height = shape[{first}]; width = shape[{first + 1}]; "]
        given: list[Any] = []
        for name, value in values.items():
            if isinstance(value, int | float):
                names.append(f"{name} = {value!r}; ")
            else:
                formula = formula.replace(f"{name}[", f"x{len(given)}[")
                names += [] if f"x{len(given)}[" in formula else [f"{name} = x{len(given)}; "]
                given.append(value)
        text = "".join(names) + formula
        return call("core.formula", self.held, *given, formula=text, dtype=dtype, repeat=repeat)


Step = Callable[[Picture], Picture]


def in_turn(steps: Sequence[Step]) -> Step:
    def run(picture: Picture) -> Picture:
        for step in steps:
            picture = step(picture)
        return picture

    return run


def branched(picture: Picture, index: Any, steps: Sequence[Step | None], *values: Any) -> Picture:
    """Each sample goes through the step at its index. Steps also take the values."""
    start = picture.plain()
    ends = [start] if None in steps else []

    def branch_for(step: Callable[..., Picture]) -> Callable[..., Any]:
        def branch(held: Any, *own: Any) -> Any:
            ends.append(step(replace(start, held=held), *own).plain())
            if ends[-1].label is not start.label:
                raise NotConvertible("it mixes a batch for only some samples")
            return ends[-1].held, *ends[-1].followers.values()

        return branch

    def passing(held: Any, *_: Any) -> Any:
        return held, *start.followers.values()

    branches = [passing if step is None else branch_for(step) for step in steps]
    results = switch(index, branches, start.held, *values)
    held, *moved = results if start.followers else [results]
    kinds = {(e.channels, e.dtype, e.is_tensor, e.is_tv_image, e.box_format) for e in ends}
    if len(kinds) > 1:
        raise NotConvertible("its images would differ in their channels or their type")
    heights, widths = zip(*(end.least for end in ends or [start]), strict=True)
    followers = dict(zip(start.followers, moved, strict=True))
    least = min(heights), min(widths)
    return replace((ends or [start])[0], held=held, least=least, followers=followers)


def sometimes(p: float, step: Step) -> Step:
    def run(picture: Picture) -> Picture:
        return branched(picture, picture.draw("coin", p=p), [None, step])

    return step if p >= 1 else (run if p > 0 else in_turn([]))


def one_of(steps: Sequence[Step | None], weights: Sequence[float] | None = None) -> Step:
    def run(picture: Picture) -> Picture:
        return branched(picture, picture.draw("choice", count=len(steps), weights=weights), steps)

    return run


def shuffled(
    steps: Sequence[Step], count: int | None = None, weights: Sequence[float] | None = None
) -> Step:
    """The first `count` of a random order; by default all."""

    def run(picture: Picture) -> Picture:
        order = picture.draw("permutation", count=len(steps), weights=weights)
        for turn in range(len(steps) if count is None else count):
            index = picture.compute(f"order[{turn}]", "int32", order=order)
            picture = branched(picture, index, steps)
        return picture

    return run if len(steps) > 1 else in_turn(steps)
