"""The CPU workloads and their peers. Outputs exist already wherever a peer can take one."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

import opdock as od
import references
from references import Array

RANDOM = np.random.default_rng(0)


@dataclass
class Case:
    """An operator, its input, the right result, and other ways to get that."""

    op: od.Prepared
    x: Array
    expected: Array
    peers: dict[str, Callable[[], object]]


def pixels(*shape: int) -> Array:
    """Random bytes."""
    return RANDOM.integers(0, 256, shape, dtype=np.uint8)


def gray(height: int, width: int) -> Case:
    x, y = pixels(height, width, 3), pixels(height, width)
    image = Image.fromarray(x)
    peers: dict[str, Callable[[], object]] = {
        "OpenCV": lambda: cv2.cvtColor(x, cv2.COLOR_RGB2GRAY, y),
        "Pillow": lambda: image.convert("L"),
    }
    return Case(od.op("image.gray").prepare(), x, np.asarray(image.convert("L"))[..., None], peers)


def sobel(height: int, width: int) -> Case:
    x, y = pixels(height, width) // 4, pixels(height, width)
    dx, dy, length = (np.empty(x.shape, np.float32) for _ in range(3))

    def four_calls() -> Array:
        cv2.Sobel(x, cv2.CV_32F, 1, 0, dx)
        cv2.Sobel(x, cv2.CV_32F, 0, 1, dy)
        return cv2.convertScaleAbs(cv2.magnitude(dx, dy, length), y)

    def allocating() -> Array:
        parts = cv2.Sobel(x, cv2.CV_32F, 1, 0), cv2.Sobel(x, cv2.CV_32F, 0, 1)
        return cv2.convertScaleAbs(cv2.magnitude(*parts))

    return Case(
        od.op("image.sobel").prepare(),
        x,
        allocating(),
        {"OpenCV": four_calls, "OpenCV allocating": allocating},
    )


def blur(size: int, sigma: float) -> Callable[[int, int], Case]:
    def make(height: int, width: int) -> Case:
        x, y = pixels(height, width, 3), pixels(height, width, 3)
        return Case(
            od.op("image.gaussian_blur").prepare(size=size, sigma=sigma),
            x,
            cv2.GaussianBlur(x, (size, size), sigma),
            {"OpenCV": lambda: cv2.GaussianBlur(x, (size, size), sigma, y)},
        )

    return make


def threshold(height: int, width: int) -> Case:
    x, y = pixels(height, width, 3), pixels(height, width, 3)
    return Case(
        od.op("image.threshold").prepare(value=127),
        x,
        cv2.threshold(x, 127, 255, cv2.THRESH_BINARY)[1],
        {"OpenCV": lambda: cv2.threshold(x, 127, 255, cv2.THRESH_BINARY, y)},
    )


def normalize(height: int, width: int) -> Case:
    x = pixels(height, width, 3)
    return Case(
        od.op("image.normalize").prepare(mean=references.MEAN, std=references.STD),
        x,
        references.normalize(x),
        {"OpenCV": lambda: cv2.dnn.blobFromImage(x, 1 / 58, mean=references.MEAN)},
    )


def resize(size: tuple[int, int], kind: str) -> Callable[[int, int], Case]:
    def make(height: int, width: int) -> Case:
        x = pixels(height, width, 3)
        image, method = Image.fromarray(x), Image.Resampling[kind.upper()]
        peers: dict[str, Callable[[], object]] = {
            "Pillow": lambda: image.resize(size[::-1], method)
        }
        if importlib.util.find_spec("torchvision"):
            import torch
            from torchvision.transforms.v2 import InterpolationMode, functional

            torch.set_num_threads(1)
            turned = torch.from_numpy(x).permute(2, 0, 1)
            peers["torchvision"] = lambda: functional.resize(turned, size, InterpolationMode(kind))
        op = od.op("image.resize").prepare(size=size, filter=kind)
        return Case(op, x, references.resize(x, size, kind), peers)

    return make


def planes(height: int, width: int) -> Case:
    x, y = pixels(height, width, 3), pixels(3, height, width)
    turned, apart = x.transpose(2, 0, 1), list(y)
    return Case(
        od.op("core.copy").prepare(), turned, turned.copy(), {"OpenCV": lambda: cv2.split(x, apart)}
    )


def transposed(height: int, width: int) -> Case:
    x, y = RANDOM.random((height, width), np.float32), np.empty((width, height), np.float32)
    return Case(
        od.op("core.copy").prepare(), x.T, x.T.copy(), {"OpenCV": lambda: cv2.transpose(x, y)}
    )


def cast(height: int, width: int) -> Case:
    x = pixels(height, width, 3)
    y = x.astype(np.float16)
    return Case(
        od.op("core.cast").prepare(dtype="float16"), x, y.copy(), {"NumPy": lambda: np.copyto(y, x)}
    )


def layout(view: Callable[[Array], Array]) -> Callable[[int, int], Case]:
    """A copy of another view of an RGB image."""

    def make(height: int, width: int) -> Case:
        x = view(pixels(height, width, 3))
        y = x.copy()
        return Case(od.op("core.copy").prepare(), x, y.copy(), {"NumPy": lambda: np.copyto(y, x)})

    return make


IMAGE = ((1080, 1920), (1079, 1917))
# The name, the case, the usual and the awkward size, and the speed wanted over the best peer's.
WORKLOADS = [
    ("gray", gray, IMAGE, 1.3),
    ("Sobel magnitude", sobel, IMAGE, 5.0),
    ("Gaussian blur 5x5", blur(5, 0), IMAGE, 1.2),
    ("normalize to float32 CHW", normalize, IMAGE, 4.0),
    ("resize to 360x640", resize((360, 640), "bilinear"), IMAGE, 1.0),
    ("copy, HWC to CHW", planes, IMAGE, 1.0),
    ("copy, transposed float32", transposed, ((4096, 4096), (4093, 4091)), 1.2),
    ("Gaussian blur 5x5, sigma 1.5", blur(5, 1.5), IMAGE, None),
    ("Gaussian blur 23x23", blur(23, 0), IMAGE, None),
    ("resize to 224x224, bicubic", resize((224, 224), "bicubic"), IMAGE, 1.0),
    ("resize to 1440x2560", resize((1440, 2560), "bilinear"), IMAGE, 1.0),
    ("threshold", threshold, IMAGE, None),
    ("cast to float16", cast, IMAGE, None),
    (
        "copy, CHW to HWC",
        layout(lambda x: x.reshape(3, *x.shape[:2]).transpose(1, 2, 0)),
        IMAGE,
        None,
    ),
    ("copy, BGR to RGB", layout(lambda x: x[..., ::-1]), IMAGE, None),
    ("copy, mirrored", layout(lambda x: x[:, ::-1]), IMAGE, None),
    ("copy, turned a quarter", layout(np.rot90), IMAGE, None),
]
