"""The colour and warp workloads: each as Pillow, torchvision and OpenCV do it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from references import Array

TABLE = np.random.default_rng(0).integers(0, 256, (3, 256), np.uint8)


@dataclass
class Workload:
    """Its peers take an image and the attribute's value; OpenCV's also an output."""

    name: str
    share: float  # of a copy's rate, on CUDA
    pillow: Callable[[Image.Image, Any], Image.Image]
    torchvision: Callable[[Any, Any, Any], Any] | None  # it takes `functional` first
    opencv: Callable[[Array, Any, Array], object] | None = None
    attribute: str | None = None
    value: float = 0
    spread: tuple[float, float] = (0, 0)  # of the values, where each image has its own
    fixed: dict[str, Any] = field(default_factory=dict)

    @property
    def op(self) -> str:
        return "image." + self.name.partition(",")[0]

    def values(self, count: int) -> Array:
        values = np.random.default_rng(0).uniform(*self.spread, count)
        return values.astype(int) if isinstance(self.value, int) else values

    def arguments(self, value: Any) -> dict[str, Any]:
        return self.fixed | ({self.attribute: value} if self.attribute else {})


def pillow_hue(image: Image.Image, shift: float) -> Image.Image:
    hue, *rest = image.convert("HSV").split()
    turned = Image.fromarray(np.asarray(hue) + np.uint8(int(255 * shift) % 256))
    return Image.merge("HSV", (turned, *rest)).convert("RGB")


def opencv_hue(x: Array, shift: float, y: Array) -> object:
    cv2.add(cv2.cvtColor(x, cv2.COLOR_RGB2HSV_FULL, y), np.array([255 * shift, 0, 0, 0]), y)
    return cv2.cvtColor(y, cv2.COLOR_HSV2RGB_FULL, y)


def enhancement(name: str, kind: Any, share: float, opencv: Any = None) -> Workload:
    return Workload(
        name,
        share,
        lambda image, factor: kind(image).enhance(factor),
        lambda tv, x, factor: getattr(tv, f"adjust_{name}")(x, factor),
        opencv,
        "factor",
        1.3,
        (0.6, 1.4),
    )


def rotation(kind: str, flag: int, share: float) -> Workload:
    def with_opencv(x: Array, angle: float, y: Array) -> object:
        matrix = cv2.getRotationMatrix2D((x.shape[1] / 2, x.shape[0] / 2), angle, 1)
        return cv2.warpAffine(x, matrix, x.shape[1::-1], y, flag)

    return Workload(
        f"rotate, {kind}",
        share,
        lambda image, angle: image.rotate(angle, Image.Resampling[kind.upper()]),
        None
        if kind == "bicubic"
        else lambda tv, x, angle: tv.rotate(x, angle, {"nearest": 0, "bilinear": 2}[kind]),
        with_opencv,
        "angle",
        20.0,
        (-30, 30),
        {"filter": kind},
    )


WORKLOADS = [
    Workload(
        "invert",
        0.9,
        lambda image, _: ImageOps.invert(image),
        lambda tv, x, _: tv.invert(x),
        lambda x, _, y: cv2.bitwise_not(x, y),
    ),
    Workload(
        "solarize",
        0.9,
        ImageOps.solarize,
        lambda tv, x, at: tv.solarize(x, at),
        None,
        "threshold",
        128,
        (0, 256),
    ),
    Workload(
        "posterize",
        0.9,
        ImageOps.posterize,
        lambda tv, x, bits: tv.posterize(x, bits),
        None,
        "bits",
        4,
        (1, 8),
    ),
    enhancement(
        "brightness", ImageEnhance.Brightness, 0.9, lambda x, k, y: cv2.convertScaleAbs(x, y, k)
    ),
    Workload(
        "lookup",
        0.9,
        lambda image, _: image.point(TABLE.ravel().tolist()),
        None,
        lambda x, _, y: cv2.LUT(x, TABLE.T[None].copy(), y),
        fixed={"table": TABLE},
    ),
    enhancement("saturation", ImageEnhance.Color, 0.8),
    Workload(
        "hue",
        0.5,
        pillow_hue,
        lambda tv, x, shift: tv.adjust_hue(x, shift),
        opencv_hue,
        "shift",
        0.1,
        (-0.1, 0.1),
    ),
    Workload(
        "equalize",
        0.5,
        lambda image, _: ImageOps.equalize(image),
        lambda tv, x, _: tv.equalize(x),
        lambda x, _, y: cv2.merge([cv2.equalizeHist(plane) for plane in cv2.split(x)], y),
    ),
    Workload(
        "autocontrast",
        0.5,
        lambda image, _: ImageOps.autocontrast(image),
        lambda tv, x, _: tv.autocontrast(x),
    ),
    enhancement("contrast", ImageEnhance.Contrast, 0.5),
    enhancement("sharpness", ImageEnhance.Sharpness, 0.55),
    Workload(
        "blur",
        0.2,
        lambda image, radius: image.filter(ImageFilter.GaussianBlur(radius)),
        lambda tv, x, sigma: tv.gaussian_blur(x, 13, sigma),
        lambda x, sigma, y: cv2.GaussianBlur(x, (0, 0), sigma, y),
        "radius",
        2.0,
        (0.1, 2),
    ),
    rotation("nearest", cv2.INTER_NEAREST, 0.45),
    rotation("bilinear", cv2.INTER_LINEAR, 0.25),
    rotation("bicubic", cv2.INTER_CUBIC, 0.1),
]


def check(workload: Workload, x: Array, value: Any, y: Array) -> None:
    """Of one image."""
    if not np.array_equal(y, np.asarray(workload.pillow(Image.fromarray(x), value))):
        raise RuntimeError(f"{workload.name}: the result is not Pillow's")
