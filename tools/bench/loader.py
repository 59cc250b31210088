"""JPEG files to training batches: decode, random crop, resize, flip and normalize."""

import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

import decode
import loader_peers
import opdock as od
import photos
import recipes
import sources
from epochs import batch_ms, batch_ms_in_turns, epoch_of, reaches
from loader_peers import BATCH, MEAN, SIZE, STD, Epoch, Files
from report import Row

EPOCHS_FOR_MEMORY = 100
PREFETCH = {"cpu": 2, "cuda": 4}  # the defaults


def train(data: od.GraphValue) -> tuple[object, object, object]:
    image = od.ops.codec.decode(data)
    box, flip = od.ops.random.crop_box(image), od.ops.random.coin(image)
    batch = od.ops.image.resize_normalize(image, box, flip, size=(SIZE, SIZE), mean=MEAN, std=STD)
    return batch, box, flip


def train_by_pillow(image: Image.Image, box: Any, flip: Any) -> Any:
    top, left, height, width = box
    part = image.crop((left, top, left + width, top + height))
    return np.asarray(part.resize((SIZE, SIZE), Image.Resampling.BILINEAR))[:, :: -1 if flip else 1]


def evaluate(data: od.GraphValue) -> object:
    image = od.ops.image.resize(od.ops.codec.decode(data), shorter=256, filter="bicubic")
    return od.ops.image.normalize(od.ops.image.crop(image, size=(SIZE, SIZE)), mean=MEAN, std=STD)


def evaluate_by_pillow(image: Image.Image) -> Any:
    width, height = (int(256 * side / min(image.size)) for side in image.size)
    top, left = round((height - SIZE) / 2), round((width - SIZE) / 2)
    whole = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))
    return whole[top : top + SIZE, left : left + SIZE]


def check(loader: od.Loader, files: Files, by_pillow: Callable[..., Any]) -> None:
    """The first batch against Pillow, in levels of 255."""
    images, *draws, _ = (field.numpy() for field in next(iter(loader)))
    for index, got, *drawn in zip(loader.indices, images, *draws, strict=True):
        image = ImageOps.exif_transpose(Image.open(files[index][0])).convert("RGB")
        if np.abs(got.transpose(1, 2, 0) * STD + MEAN - by_pillow(image, *drawn)).max() > 0.001:
            raise RuntimeError(f"the loader's result for {files[index][0]} is wrong")


def measure(name: str, files: Files, device: str, steps: Any, by_pillow: Any) -> Row:
    files = epoch_of(files, device)
    loader = od.Loader(od.FileList(files), od.trace(steps), BATCH, device=device, shuffle=True)
    check(loader, files, by_pillow)
    taken = batch_ms(lambda: sum(1 for _ in loader))
    rate = f"{BATCH / taken * 1e3:,.0f} images/s, limited by {loader.stats().limit}"
    return Row("Loader", f"{device}, {name}, {od.num_threads()} threads", taken, result=rate)


def training(files: Files, device: str, with_peers: bool) -> Row:
    row = measure("training", files, device, train, train_by_pillow)
    if with_peers:
        peers = loader_peers.epochs(epoch_of(files, "cpu"), device, od.num_threads())
        row.peers = {peer: batch_ms(epoch) for peer, epoch in peers}
    factor = min(row.peers.values(), default=0) / row.ours
    row.result = f"{factor:.1f}x; {row.result}" if factor else row.result
    if device != "cpu":
        return reaches(row, 120_000)
    return row.judge(row.result, "1.2x", factor >= 1.2) if factor else row


@contextlib.contextmanager
def on_threads(count: int, cores: int | None = None) -> Iterator[None]:
    """With `cores`, all threads of the process share that many, the loader's readers too."""
    allowed = os.sched_getaffinity(0)

    def confine(to: Iterable[int]) -> None:
        for thread in Path("/proc/self/task").iterdir():
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), to)

    od.set_num_threads(count)
    confine(sorted(allowed)[:cores])
    try:
        yield
    finally:
        confine(allowed)
        od.set_num_threads(0)


def resnet(files: Files, device: str) -> Row:
    """Steps of ResNet-50 in bfloat16 that the loader feeds, beside the same on one batch."""
    import torch
    import torchvision

    steps = 20
    model = torchvision.models.resnet50().to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, 0.9)

    def epoch(batches: Iterable[Any]) -> int:
        for images, _, _, labels in itertools.islice(batches, steps):
            with torch.autocast("cuda", torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
        torch.cuda.synchronize()
        return steps

    loader = od.Loader(
        epoch_of(files, device), od.trace(train), BATCH, device=device, shuffle=True, arrays="torch"
    )
    with on_threads(2):
        batches = iter(loader)
        first = next(batches)
        cached = batch_ms(lambda: epoch(itertools.repeat(first)))
        fed = batch_ms(lambda: epoch(batches))
    row = Row(
        "Loader", f"{device}, a step of ResNet-50, 2 threads", fed, peers={"one batch": cached}
    )
    return row.judge(f"{cached / fed:.1%} of the rate", "93%", cached / fed >= 0.93)


def with_bad_files(files: Files, cut: Path, device: str, source: Callable[[Files], Any]) -> Row:
    """Every hundredth file is truncated, and is skipped."""
    whole = Path(files[0][0]).read_bytes()
    cut.write_bytes(whole[: len(whole) // 2])
    mixed = [(str(cut), 0) if at % 100 == 0 else file for at, file in enumerate(files)]

    def epoch_over(some: Files) -> Epoch:
        loader = od.Loader(
            source(some), od.trace(train), BATCH, device=device, shuffle=True, on_error="skip"
        )
        return lambda: sum(1 for _ in loader)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", od.OpdockWarning)
        bad, good = batch_ms_in_turns(epoch_over(mixed), epoch_over(files), rounds=9, seconds=20)
    name = f"{device}, 1% bad files in a {source.__name__}"
    row = Row("Loader", name, bad, peers={"good files": good})
    kept = row.peers["good files"] / row.ours
    return row.judge(f"{kept:.0%} of the rate", "90%", kept >= 0.9)


def large_photos(path: Path, device: str) -> Iterator[Row]:
    """The evaluation graph on 12 megapixels. In flight are the prefetched batches, and one more."""
    path.write_bytes(photos.twelve_megapixels())
    command = [sys.executable, str(Path(__file__).with_name("large_photos.py")), str(path), device]
    peaks = map(int, subprocess.check_output(command).split())
    allowed = (PREFETCH[device] + 1) * BATCH * 3 * SIZE * SIZE * 4 + 1e9
    for where, peak in zip(dict.fromkeys(["cpu", device]), peaks, strict=False):
        row = Row("Loader", f"{device}, large photographs, memory of {where}", peak / 1e6, "MB")
        yield row.judge(
            f"files of {path.stat().st_size / 1e6:.1f} MB",
            f"{allowed / 1e6:.0f} MB",
            peak <= allowed,
        )


def used_bytes(device: str) -> int:
    if device == "cpu":
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    pool = od.pool_stats(device)
    return pool.used_bytes + pool.cached_bytes


def memory(files: Files, device: str) -> Row:
    """In flight are the prefetched batches with their inputs, and two that the consumer holds."""
    batch, prefetch = 64, PREFETCH[device]
    loader = od.Loader(files[: 6 * batch], od.trace(train), batch, device=device, shuffle=True)
    od.trim(device)
    before, peaks, decoded = used_bytes(device), [], 0
    for _ in range(EPOCHS_FOR_MEMORY):
        peaks.append(0)
        for _, boxes, _, _ in loader:
            peaks[-1] = max(peaks[-1], used_bytes(device) - before)
            decoded = max(decoded, 3 * int(boxes.numpy()[:, 2:].prod(1).sum()))
    encoded = sum(Path(path).stat().st_size for path, _ in files[:batch]) if device == "cpu" else 0
    needed = (
        (prefetch + 2) * batch * 3 * SIZE * SIZE * 4 + prefetch * decoded + (prefetch + 1) * encoded
    )
    early, peak = max(peaks[:10]), max(peaks)
    row = Row(
        "Loader",
        f"{device}, memory over {len(peaks)} epochs of batches of {batch}",
        peak / 1e6,
        "MB",
    )
    result = f"{peak / needed:.2f}x of those in flight; {early / 1e6:.0f} MB in the first ten"
    return row.judge(result, "1.5x", peak <= 1.5 * needed)


def gpu_rows(files: Files, device: str, wanted: Callable[[str], bool]) -> Iterator[Row]:
    if wanted(f"{device}, training on 4 cores"):
        with on_threads(4, cores=4):
            row = measure("training on 4 cores", files, device, train, train_by_pillow)
        yield reaches(row, 60_000)
    if wanted(f"{device}, evaluation"):
        yield reaches(measure("evaluation", files, device, evaluate, evaluate_by_pillow), 80_000)
    if wanted(f"{device}, a step of ResNet-50") and loader_peers.has("torchvision"):
        yield resnet(files, device)


def rows(own: Path | None, with_peers: bool, wanted: Callable[[str], bool]) -> Iterator[Row]:
    """The files are in the page cache. An epoch goes through them many times."""
    devices = ["cpu", *filter(decode.has, ["cuda"])]
    print(f"The photographs have {photos.describe(photos.load(own))}\n")
    with tempfile.TemporaryDirectory() as folder:
        files = [(f"{folder}/{index}.jpg", index) for index in range(photos.COUNT)]
        for (path, _), data in zip(files, photos.load(own), strict=True):
            Path(path).write_bytes(data)
        # Before the peers have left memory behind that the loader could reuse.
        yield from [memory(files, device) for device in devices if wanted(f"{device}, memory")]
        for device in devices:
            if wanted(f"{device}, training, "):
                yield training(files, device, with_peers)
            if wanted(f"{device}, from tar archives"):
                yield sources.from_archives(files, od.trace(train), device, with_peers)
            yield from recipes.rows(files, device, with_peers, wanted)
            if device != "cpu":
                yield from gpu_rows(files, device, wanted)
            if wanted(f"{device}, 1% bad files"):
                for source in (od.FileList, list):
                    cut = Path(folder, "cut.jpg")
                    yield with_bad_files(epoch_of(files, device), cut, device, source)
            if wanted(f"{device}, large photographs"):
                yield from large_photos(Path(folder, "large.jpg"), device)
        if wanted("vulkan, training, ") and decode.has("vulkan"):
            yield measure("training", files, "vulkan", train, train_by_pillow)
