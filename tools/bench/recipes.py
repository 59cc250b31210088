"""JPEG files through the recipes of DeiT and DINO, beside the same transforms in a DataLoader."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from PIL import Image, ImageFilter, ImageOps

import loader_peers
import opdock as od
from epochs import batch_ms, epoch_of, reaches
from loader_peers import BATCH, SIZE, Files
from report import Row


def deit() -> Any:
    import timm

    return timm.data.create_transform(
        SIZE,
        is_training=True,
        auto_augment="rand-m9-mstd0.5-inc1",
        interpolation="bicubic",
        re_prob=0.25,
        re_mode="pixel",
    )


def dino() -> Callable[[Image.Image], list[Any]]:
    import torch
    from torchvision import transforms as t

    def blur(image: Image.Image) -> Image.Image:
        return image.filter(ImageFilter.GaussianBlur(torch.empty(1).uniform_(0.1, 2).item()))

    def view(size: int, scale: tuple[float, float], blurring: float, solarizing: float) -> Any:
        return t.Compose(
            [
                t.RandomResizedCrop(size, scale, interpolation=t.InterpolationMode.BICUBIC),
                t.RandomHorizontalFlip(),
                t.RandomApply([t.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8),
                t.RandomGrayscale(0.2),
                t.RandomApply([blur], blurring),
                t.RandomApply([ImageOps.solarize], solarizing),
                t.ToTensor(),
                t.Normalize(od.recipes.MEAN, od.recipes.STD),
            ]
        )

    views = [view(SIZE, (0.4, 1), 1, 0), view(SIZE, (0.4, 1), 0.1, 0.2)]
    views += 8 * [view(96, (0.05, 0.4), 0.5, 0)]
    return lambda image: [one(image) for one in views]


def measure(name: str, files: Files, device: str, graph: od.Graph, peer: Any) -> tuple[Row, float]:
    """The first batch is checked against the CPU's, which the tests compare with the libraries."""
    source = od.FileList(epoch_of(files, device))
    loader = od.Loader(source, graph, BATCH, device=device, shuffle=True)
    on_cpu = od.Loader(source, graph, BATCH, shuffle=True)
    for got, expected in zip(next(iter(loader)), next(iter(on_cpu)), strict=True):
        if np.abs(got.numpy() - expected.numpy()).max() > 1e-4:
            raise RuntimeError(f"{name} on {device}: the result is wrong")
    taken = batch_ms(lambda: sum(1 for _ in loader))
    row = Row("Loader", f"{device}, {name}, {od.num_threads()} threads", taken)
    row.result = f"{BATCH / taken * 1e3:,.0f} images/s, limited by {loader.stats().limit}"
    if peer is None:
        return row, 0
    # Ten crops take a worker seconds for each batch, so that one batch for each is enough.
    few = epoch_of(files, "cpu")[: BATCH * od.num_threads() if name == "DINO" else None]
    epoch = loader_peers.data_loader(few, device, od.num_threads(), peer)
    row.peers = {"DataLoader": batch_ms(epoch)}
    factor = row.peers["DataLoader"] / taken
    row.result = f"{factor:.1f}x; {row.result}"
    return row, factor


def rows(
    files: Files, device: str, with_peers: bool, wanted: Callable[[str], bool]
) -> Iterator[Row]:
    if wanted(f"{device}, DeiT") and loader_peers.has("timm"):
        graph = od.from_transform(deit(), decode=True)
        row, factor = measure("DeiT", files, device, graph, deit() if with_peers else None)
        if device != "cpu":
            yield reaches(row, 80_000)
        else:
            yield row.judge(row.result, "2.5x", factor >= 2.5) if factor else row
    if device != "cpu" and wanted(f"{device}, DINO"):
        graph = od.trace(lambda data: od.recipes.dino(od.ops.codec.decode(data)))
        peer = dino() if with_peers and loader_peers.has("torchvision") else None
        row, factor = measure("DINO", files, device, graph, peer)
        yield row.judge(row.result, "30x", factor >= 30) if factor else row
