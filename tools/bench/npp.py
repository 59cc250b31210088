"""NVIDIA's NPP as a peer, where it is installed. A batch goes to it as one tall image."""

import ctypes
import math
from collections.abc import Callable

import torch

from toolkit import find_library


class _Context(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("processors", ctypes.c_int),
        ("threads_per_processor", ctypes.c_int),
        ("threads_per_block", ctypes.c_int),
        ("shared_bytes_per_block", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    )


class _Pair(ctypes.Structure):
    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int))


class _Rect(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int) for name in ("x", "y", "width", "height"))


Peers = dict[str, Callable[[], object]]


def _peer(part: str, name: str, *arguments: object) -> Peers:
    if (library := find_library(part)) is None:
        return {}
    function = library[name]
    gpu = torch.cuda.get_device_properties(0)
    counts = gpu.multi_processor_count, gpu.max_threads_per_multi_processor, 1024
    context = _Context(None, 0, *counts, 48 << 10, gpu.major, gpu.minor, 0, 0)

    def call(_keep_alive: object = arguments) -> None:
        status = function(*plain, context)
        if status < 0:
            raise RuntimeError(f"{name} failed with status {status}")

    plain = [ctypes.c_void_p(a.data_ptr()) if isinstance(a, torch.Tensor) else a for a in arguments]
    return {"NPP": call}


def gray(x: torch.Tensor) -> Peers:
    count, height, width, _ = x.shape
    y, size = torch.empty_like(x[..., 0]), _Pair(width, count * height)
    return _peer("nppicc", "nppiRGBToGray_8u_C3C1R_Ctx", x, 3 * width, y, width, size)


def planes(x: torch.Tensor) -> Peers:
    count, height, width, _ = x.shape
    y = x.new_empty(3, count * height, width)
    apart = (ctypes.c_void_p * 3)(*(plane.data_ptr() for plane in y))
    apart.memory = y  # type: ignore[attr-defined]
    size = _Pair(width, count * height)
    return _peer("nppidei", "nppiCopy_8u_C3P3R_Ctx", x, 3 * width, apart, width, size)


def transposed(x: torch.Tensor) -> Peers:
    height, width = x.shape
    y, size = x.new_empty(width, height), _Pair(width, height)
    return _peer("nppidei", "nppiTranspose_32f_C1R_Ctx", x, 4 * width, y, 4 * height, size)


def sobel(x: torch.Tensor) -> Peers:
    """Its magnitude is int16, so it writes twice the bytes."""
    count, height, width, _ = x.shape
    y, size = torch.empty_like(x, dtype=torch.int16), _Pair(width, count * height)
    mask_3x3, l2_norm, replicate = 200, 2, 2
    outputs = (None, 0, None, 0, y, 2 * width, None, 0)
    name = "nppiGradientVectorSobelBorder_8u16s_C1R_Ctx"
    return _peer(
        "nppif", name, x, width, size, _Pair(0, 0), *outputs, size, mask_3x3, l2_norm, replicate
    )


def blur(x: torch.Tensor) -> Peers:
    """Its 5x5 weights are not OpenCV's."""
    count, height, width, _ = x.shape
    y, size = torch.empty_like(x), _Pair(width, count * height)
    mask_5x5, replicate = 201, 2
    name = "nppiFilterGaussBorder_8u_C3R_Ctx"
    return _peer(
        "nppif", name, x, 3 * width, size, _Pair(0, 0), y, 3 * width, size, mask_5x5, replicate
    )


def shrink(x: torch.Tensor, to: tuple[int, int]) -> Peers:
    """By area, its one antialiased method that has a cheap filter."""
    count, height, width, _ = x.shape
    y, supersampling = x.new_empty(count, *to, 3), 8

    def side(images: torch.Tensor, rows: int, columns: int) -> tuple[object, ...]:
        return images, 3 * columns, _Pair(columns, count * rows), _Rect(0, 0, columns, count * rows)

    arguments = *side(x, height, width), *side(y, *to), supersampling
    return _peer("nppig", "nppiResize_8u_C3R_Ctx", *arguments)


def rotate(x: torch.Tensor, angle: float, kind: str) -> Peers:
    """A call for each image, about its centre. Its bytes differ, and it fills nothing."""
    _, height, width, _ = x.shape
    whole, method = _Rect(0, 0, width, height), {"nearest": 1, "bilinear": 2, "bicubic": 4}[kind]
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    shifts = (
        (width - cosine * width - sine * height) / 2,
        (height + sine * width - cosine * height) / 2,
    )
    turn = [*map(ctypes.c_double, (angle, *shifts)), method]
    calls = [
        _peer(
            "nppig",
            "nppiRotate_8u_C3R_Ctx",
            one,
            _Pair(width, height),
            3 * width,
            whole,
            y,
            3 * width,
            whole,
            *turn,
        )
        for one, y in zip(x, torch.empty_like(x), strict=True)
    ]
    return {"NPP": lambda: [call["NPP"]() for call in calls]} if calls[0] else {}
