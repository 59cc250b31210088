"""Files' bytes to a model's inputs, beside the default processors of transformers."""

import io
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import decode
import loader_peers
import opdock as od
import photos
from report import Median, Row


def processors(backend: str) -> dict[str, Any]:
    """With the settings of facebook/dinov2-small, and the defaults of the others."""
    import transformers

    def make(name: str, **settings: Any) -> Any:
        return getattr(transformers, f"{name}ImageProcessor{backend}")(**settings)

    statistics = {"image_mean": od.recipes.MEAN, "image_std": od.recipes.STD}
    dino = make("Bit", size={"shortest_edge": 256}, **statistics)
    return {"DINOv2": dino, "DETR": make("Detr"), "Qwen2-VL": make("Qwen2VL")}


def request_ms(serve: Callable[[list[bytes]], object], requests: list[list[bytes]]) -> float:
    """The mean over the requests. The first round warms up."""
    times = []
    for _ in range(1 + 3):
        start = time.perf_counter()
        for request in requests:
            serve(request)
        times.append((time.perf_counter() - start) * 1e3 / len(requests))
    return Median(times[1:])


def opened(files: list[bytes]) -> list[Image.Image]:
    return [Image.open(io.BytesIO(file)).convert("RGB") for file in files]


def measure(name: str, requests: list[list[bytes]], device: str, with_peers: bool) -> Row:
    import torch

    usual, exact = processors("")[name], processors("Pil")[name]
    graph = od.from_transform(usual, decode=True)
    results: Any = graph(requests[0][:2], device=device)
    pixels = np.asarray(results["pixel_values"] if hasattr(results, "keys") else results)
    if (
        np.abs(pixels - exact(opened(requests[0][:2]), return_tensors="np")["pixel_values"]).max()
        > 1e-5
    ):
        raise RuntimeError(f"{name} on {device}: the result is wrong")

    def timed(serve: Callable[[list[bytes]], object]) -> float:
        wait = torch.cuda.synchronize if device == "cuda" else int
        return request_ms(lambda files: (serve(files), wait()), requests)

    def theirs(where: str) -> float:
        return timed(
            lambda files: usual(opened(files), return_tensors="pt", device=where).to(device)
        )

    row = Row(
        "Serving",
        f"{device}, {name}, {len(requests[0])} a request",
        timed(lambda files: graph(files, device=device)),
    )
    if not with_peers:
        return row
    row.peers = {
        f"transformers on {where}": theirs(where) for where in dict.fromkeys(["cpu", device])
    }
    factor, target = min(row.peers.values()) / row.ours, 1.5 if device == "cpu" else 5
    return row.judge(f"{factor:.1f}x", f"{target}x", factor >= target)


def rows(folder: Path | None, with_peers: bool, wanted: Callable[[str], bool]) -> Iterator[Row]:
    if not loader_peers.has("transformers"):
        return
    files = photos.load(folder)
    for device in ["cpu", *filter(decode.has, ["cuda"])]:
        for name in processors(""):
            for requests in ([[file] for file in files[:16]], [files[:32]]):
                if wanted(f"{device}, {name}, {len(requests[0])} a request"):
                    yield measure(name, requests, device, with_peers)
