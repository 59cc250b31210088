"""JPEG files to training batches: decode, random crop, resize, flip and normalize."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import decode
import loader_peers
import opdock as od
from loader_peers import BATCH, MEAN, SIZE, STD
from report import Row

EPOCHS_FOR_MEMORY = 100
PREFETCH = 2


def graph_for(exact: bool) -> od.Graph:
    def train(data: od.GraphValue) -> tuple[object, object, object]:
        image = od.ops.codec.decode(data, exact=exact)
        box, flip = od.ops.random.crop_box(image), od.ops.random.coin(image)
        batch = od.ops.image.resize_normalize(
            image, box, flip, size=(SIZE, SIZE), mean=MEAN, std=STD
        )
        return batch, box, flip

    return od.trace(train)


def check(loader: od.Loader, files: list[tuple[str, int]], exact: bool) -> None:
    """The first batch against Pillow, in levels of 255."""
    images, boxes, flips, _ = (field.numpy() for field in next(iter(loader)))
    for index, got, (top, left, height, width), flip in zip(
        loader.indices, images, boxes, flips, strict=True
    ):
        part = Image.open(files[index][0]).crop((left, top, left + width, top + height))
        pixels = np.asarray(part.resize((SIZE, SIZE), Image.Resampling.BILINEAR))
        apart = np.abs(got.transpose(1, 2, 0) * STD + MEAN - pixels[:, :: -1 if flip else 1])
        if apart.max() > (0.001 if exact else 4):
            raise RuntimeError(f"the loader's result for {files[index][0]} is wrong")


def batch_ms(epoch: Callable[[], int]) -> float:
    """Over whole epochs, with their start and end. The first warms up."""
    times = []
    for _ in range(1 + 3):
        start = time.perf_counter()
        batches = epoch()
        times.append((time.perf_counter() - start) * 1e3 / batches)
    return statistics.median(times[1:])


def measure(files: list[tuple[str, int]], device: str, exact: bool, with_peers: bool) -> Row:
    loader = od.Loader(
        files, graph_for(exact), BATCH, device=device, shuffle=True, prefetch=PREFETCH
    )
    check(loader, files, exact)
    taken = batch_ms(lambda: sum(1 for _ in loader))
    name = f"{device}, exact={exact}, {od.num_threads()} threads, a batch of {BATCH}"
    rate = f"{BATCH / taken * 1e3:,.0f} images/s, limited by {loader.stats().limit}"
    row = Row("Loader", name, taken, result=rate)
    peers = loader_peers.epochs(files, device, exact, od.num_threads()) if with_peers else ()
    row.peers = {peer: batch_ms(epoch) for peer, epoch in peers}
    if not row.peers:
        return row
    factor = min(row.peers.values()) / taken
    target = 1.2 if device == "cpu" else (2.5 if exact else 0.9)
    return row.judge(f"{factor:.2f}x; {rate}", f"{target}x", factor >= target)


def with_bad_files(files: list[tuple[str, int]], cut: Path, device: str) -> Row:
    """Every hundredth file is truncated, and is skipped."""
    cut.write_bytes(Path(files[0][0]).read_bytes()[:20_000])
    mixed = [(str(cut), 0) if at % 100 == 0 else file for at, file in enumerate(files)]

    def epoch_ms(some: list[tuple[str, int]]) -> float:
        loader = od.Loader(
            some, graph_for(True), BATCH, device=device, shuffle=True, on_error="skip"
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", od.OpdockWarning)
            return batch_ms(lambda: sum(1 for _ in loader))

    row = Row(
        "Loader", f"{device}, 1% bad files", epoch_ms(mixed), peers={"good files": epoch_ms(files)}
    )
    kept = row.peers["good files"] / row.ours
    return row.judge(f"{kept:.0%} of the rate", "90%", kept >= 0.9)


def large_photos(small: str, path: Path, device: str) -> Iterator[Row]:
    """The evaluation graph on 12 megapixels. In flight are the prefetched batches, and one more."""
    pixels = np.asarray(Image.open(small).resize((1008, 756)))
    Image.fromarray(np.tile(pixels, (4, 4, 1))).save(path, quality=95)
    command = [sys.executable, str(Path(__file__).with_name("large_photos.py")), str(path), device]
    peaks = map(int, subprocess.check_output(command).split())
    allowed = (PREFETCH + 1) * BATCH * 3 * SIZE * SIZE * 4 + 1e9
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


def memory(files: list[tuple[str, int]], device: str) -> Row:
    """In flight are the prefetched batches with their inputs, and two that the consumer holds."""
    batch = 64
    loader = od.Loader(
        files[: 6 * batch], graph_for(True), batch, device=device, shuffle=True, prefetch=PREFETCH
    )
    od.trim(device)
    before, peaks, decoded = used_bytes(device), [], 0
    for _ in range(EPOCHS_FOR_MEMORY):
        peaks.append(0)
        for _, boxes, _, _ in loader:
            peaks[-1] = max(peaks[-1], used_bytes(device) - before)
            decoded = max(decoded, 3 * int(boxes.numpy()[:, 2:].prod(1).sum()))
    encoded = sum(Path(path).stat().st_size for path, _ in files[:batch]) if device == "cpu" else 0
    needed = (
        (PREFETCH + 2) * batch * 3 * SIZE * SIZE * 4 + PREFETCH * decoded + (PREFETCH + 1) * encoded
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


def rows(with_peers: bool, wanted: Callable[[str], bool]) -> Iterator[Row]:
    """The files are in the page cache. An epoch goes through them many times."""
    devices = ["cpu", *[name for name in od.devices() if name.startswith("cuda")][:1]]
    if len(devices) == 1:
        print("Skipped the loader's CUDA rows: there is no CUDA device\n")
    with tempfile.TemporaryDirectory() as folder:
        files = [(f"{folder}/{index}.jpg", index) for index in range(2 * BATCH)]
        for (path, _), data in zip(files, decode.jpegs("4:2:0", len(files)), strict=True):
            Path(path).write_bytes(data)
        # Before the peers have left memory behind that the loader could reuse.
        yield from [memory(files, device) for device in devices if wanted(f"{device}, memory")]
        epoch = files * (3 * od.num_threads())
        for device, exact in [
            ("cpu", True),
            *((gpu, e) for gpu in devices[1:] for e in (True, False)),
        ]:
            if wanted(f"{device}, exact={exact}"):
                yield measure(epoch, device, exact, with_peers)
        for device in devices:
            if wanted(f"{device}, 1% bad files"):
                yield with_bad_files(epoch, Path(folder, "cut.jpg"), device)
            if wanted(f"{device}, large photographs"):
                yield from large_photos(files[0][0], Path(folder, "large.jpg"), device)
