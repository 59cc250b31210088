"""The CUDA workloads, and the same in PyTorch, torchvision and NPP."""

import functools
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cv2
import torch
from torch import Tensor
from torchvision.transforms.v2 import InterpolationMode, functional

import npp
import opdock as od
import references
from references import MEAN, STD, Array


@dataclass
class Case:
    """An operator, its input, and the same in PyTorch."""

    op: od.Prepared
    x: Tensor | list[Tensor]
    reference: Callable[[Any], Tensor]
    others: Callable[[], npp.Peers] = field(default=dict)
    library: str = "PyTorch"
    exact: Callable[[Array], Array] | None = None  # for one image, where `reference` is not

    def input_bytes(self) -> int:
        return sum(x.nbytes for x in self.x) if isinstance(self.x, list) else self.x.nbytes


def pixels(*shape: int) -> Tensor:
    """Random bytes."""
    return torch.randint(0, 256, shape, dtype=torch.uint8, device="cuda")


def torch_gray(x: Tensor) -> Tensor:
    red, green, blue = x.int().split(1, dim=-1)
    return ((red * 19595 + green * 38470 + blue * 7471 + 0x8000) >> 16).to(torch.uint8)


def torch_sobel(x: Tensor) -> Tensor:
    wide = torch.nn.functional.pad(x.permute(0, 3, 1, 2).float(), (1, 1, 1, 1), mode="reflect")
    across = wide[..., 2:] - wide[..., :-2]
    smooth = wide[..., 2:] + 2 * wide[..., 1:-1] + wide[..., :-2]
    dx = across[..., 2:, :] + 2 * across[..., 1:-1, :] + across[..., :-2, :]
    dy = smooth[..., 2:, :] - smooth[..., :-2, :]
    length = (dx * dx + dy * dy).sqrt()
    if x.dtype == torch.uint8:
        length = length.round().clamp(max=255).to(torch.uint8)
    return length.permute(0, 2, 3, 1)


def torch_copy(x: Tensor) -> Tensor:
    return x.contiguous()


def gray(*size: int) -> Case:
    x = pixels(*size, 3)
    return Case(od.op("image.gray").prepare(), x, torch_gray, lambda: npp.gray(x))


def cast(*size: int) -> Case:
    return Case(od.op("core.cast").prepare(dtype="float16"), pixels(*size, 3), lambda x: x.half())


def planes(*size: int) -> Case:
    x = pixels(*size, 3)
    return Case(
        od.op("core.copy").prepare(), x.permute(0, 3, 1, 2), torch_copy, lambda: npp.planes(x)
    )


def transposed(*size: int) -> Case:
    x = torch.rand(size, device="cuda")
    return Case(od.op("core.copy").prepare(), x.T, torch_copy, lambda: npp.transposed(x))


def sobel(*size: int) -> Case:
    x = pixels(*size, 1) // 4
    return Case(od.op("image.sobel").prepare(), x, torch_sobel, lambda: npp.sobel(x))


def as_planes(function: Callable[..., Tensor], *arguments: object) -> Callable[[Tensor], Tensor]:
    """Calls a function of torchvision on a view of NHWC images."""
    return lambda x: function(x.permute(0, 3, 1, 2), *arguments).permute(0, 2, 3, 1)


def normalize(*size: int) -> Case:
    mean, std = (torch.tensor(numbers, device="cuda") for numbers in (MEAN, STD))
    return Case(
        od.op("image.normalize").prepare(mean=MEAN, std=STD, dtype="float16"),
        pixels(*size, 3),
        lambda x: ((x - mean) / std).half().permute(0, 3, 1, 2).contiguous(),
        exact=lambda x: references.normalize(x).astype("float16"),
    )


def blur(side: int, dtype: torch.dtype = torch.uint8) -> Callable[..., Case]:
    def make(*size: int) -> Case:
        x = pixels(*size, 3) if dtype == torch.uint8 else torch.rand(*size, 1, device="cuda")
        return Case(
            od.op("image.gaussian_blur").prepare(size=side),
            x,
            as_planes(functional.gaussian_blur, side),
            (lambda: npp.blur(x)) if (side, dtype) == (5, torch.uint8) else dict,
            "torchvision",
            lambda x: cv2.GaussianBlur(x, (side, side), 0).reshape(x.shape),
        )

    return make


def resize(to: tuple[int, int], kind: str = "bilinear") -> Callable[..., Case]:
    def make(*size: int) -> Case:
        x = pixels(*size, 3)
        return Case(
            od.op("image.resize").prepare(size=to, filter=kind),
            x,
            as_planes(functional.resize, to, InterpolationMode(kind)),
            (lambda: npp.shrink(x, to)) if to[0] < size[1] else dict,
            "torchvision",
            functools.partial(references.resize, size=to, kind=kind),
        )

    return make


def ragged(*size: int) -> Case:
    count, height, width = size
    draw = random.Random(0).randint
    xs = [pixels(draw(300, 450), draw(400, 600), 3) for _ in range(count)]

    def with_torchvision(xs: list[Tensor]) -> Tensor:
        ys = torch.stack([functional.resize(x.permute(2, 0, 1), (height, width)) for x in xs])
        return functional.normalize(ys.float(), MEAN, STD).half()

    fused = od.op("image.resize_normalize")
    return Case(
        fused.prepare(size=(height, width), mean=MEAN, std=STD, dtype="float16"),
        xs,
        with_torchvision,
        library="torchvision",
        exact=lambda x: references.normalize(references.resize(x, (height, width))).astype(
            "float16"
        ),
    )


def simple(
    name: str, reference: Callable[[Tensor], Tensor], **attributes: Any
) -> Callable[..., Case]:
    return lambda *size: Case(od.op(name).prepare(**attributes), pixels(*size, 3), reference)


def layout(view: Callable[..., Tensor]) -> Callable[..., Case]:
    """A copy of the view that is made from a batch's size."""
    return lambda *size: Case(od.op("core.copy").prepare(), view(*size), torch_copy)


def sobel_of(channels: int, dtype: torch.dtype) -> Callable[..., Case]:
    return lambda *size: Case(
        od.op("image.sobel").prepare(), (pixels(*size, channels) // 4).to(dtype), torch_sobel
    )


BATCH = ((64, 1080, 1920), (61, 1079, 1917))
AND_SMALL = (*BATCH, (1024, 224, 224))
# The name, the case, the usual size and the awkward ones, and the share wanted.
Workload = tuple[str, Callable[..., Case], tuple[tuple[int, ...], ...], float | None]
WORKLOADS: list[Workload] = [
    ("gray", gray, BATCH, 0.85),
    ("cast to float16", cast, BATCH, 0.85),
    ("copy, HWC to CHW", planes, BATCH, 0.80),
    ("copy, transposed float32", transposed, ((8192, 8192), (8191, 8189)), 0.80),
    ("Sobel magnitude", sobel, AND_SMALL, 0.85),
    ("normalize to float16 CHW", normalize, BATCH, 0.85),
    ("Gaussian blur 5x5", blur(5), AND_SMALL, 0.70),
    ("resize to 360x640", resize((360, 640)), BATCH, 0.60),
    ("resize_normalize, ragged", ragged, ((256, 224, 224), (251, 223, 221)), 0.35),
    ("Gaussian blur 9x9", blur(9), BATCH, None),
    ("Gaussian blur 23x23", blur(23), AND_SMALL, 0.25),
    ("Gaussian blur 5x5, one channel of float32", blur(5, torch.float32), BATCH, None),
    ("resize to 224x224, bicubic", resize((224, 224), "bicubic"), BATCH, 0.40),
    ("resize to 64x64, bicubic", resize((64, 64), "bicubic"), BATCH, None),
    ("resize to 1440x2560", resize((1440, 2560)), BATCH, 0.50),
    (
        "threshold",
        simple("image.threshold", lambda x: (x > 127).byte() * 255, value=127),
        BATCH,
        None,
    ),
    ("flip", simple("image.flip", lambda x: x.flip(2)), BATCH, None),
    ("Sobel magnitude, RGB", sobel_of(3, torch.uint8), BATCH, None),
    ("Sobel magnitude, float32", sobel_of(1, torch.float32), BATCH, None),
    (
        "copy, CHW to HWC",
        layout(lambda n, h, w: pixels(n, 3, h, w).permute(0, 2, 3, 1)),
        BATCH,
        None,
    ),
    ("copy, cropped", layout(lambda n, h, w: pixels(n, h, w + 9, 3)[:, :, 5:-4]), BATCH, None),
    ("copy, RGBA to RGB", layout(lambda *size: pixels(*size, 4)[..., :3]), BATCH, None),
    ("copy, transposed gray", layout(lambda *size: pixels(*size).transpose(1, 2)), BATCH, None),
    ("copy, transposed RGB", layout(lambda *size: pixels(*size, 3).transpose(1, 2)), BATCH, None),
]
