"""JPEG files in memory to whole images, on the CPU and on a GPU."""

import importlib.util
import io
import itertools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

import opdock as od
import photos
from epochs import batch_ms_in_turns
from report import Median, Row

BATCH = 256
CALLS_A_ROUND = 12
SECTION = "Decoding"


def call_ms(
    call: Callable[[Any, int], object], batches: list[Any], wait: Callable[[], object], lanes: int
) -> float:
    """By the host's clock, with a thread for each lane. Two rounds warm up."""

    def in_lane(lane: int) -> None:
        for batch in itertools.islice(itertools.cycle(batches), lane, lane + CALLS_A_ROUND):
            call(batch, lane)

    times = []
    with ThreadPoolExecutor(lanes) as pool:
        for _ in range(2 + 7):
            start = time.perf_counter()
            list(pool.map(in_lane, range(lanes)))
            wait()
            times.append((time.perf_counter() - start) * 1e3 / CALLS_A_ROUND / lanes)
    return Median(times[2:])


def torchvision_ms(batches: list[list[bytes]], lanes: int) -> dict[str, float]:
    """Nothing where it is not installed, or cannot decode on CUDA."""
    if importlib.util.find_spec("torchvision") is None:
        return {}
    import torch
    from torchvision.io import decode_jpeg

    data = [[torch.frombuffer(bytearray(f), dtype=torch.uint8) for f in some] for some in batches]
    try:
        taken = call_ms(
            lambda files, _: decode_jpeg(files, device="cuda"), data, torch.cuda.synchronize, lanes
        )
    except RuntimeError as error:
        print(f"Skipped torchvision's decoder: {error}\n")
        return {}
    return {"torchvision": taken}


def measure(
    name: str, batches: list[list[bytes]], device: str, with_peers: bool, lanes: int = 1
) -> Row:
    streams = [od.Stream(device) for _ in range(lanes)]
    decode = od.op("codec.decode").prepare(device=device)
    for file, image in zip(batches[0], decode(batches[0]), strict=True):
        expected = ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGB")
        if not np.array_equal(image.numpy(), np.asarray(expected)):
            raise RuntimeError(f"{name} on {device}: the result is wrong")
    taken = call_ms(
        lambda files, lane: decode(files, stream=streams[lane]),
        batches,
        lambda: list(map(od.Stream.synchronize, streams)),
        lanes,
    )
    peers = torchvision_ms(batches, lanes) if with_peers and device == "cuda" else {}
    rate = f"{len(batches[0]) / taken * 1e3:,.0f} images/s"
    return Row(SECTION, f"{device}, {name}", taken, peers=peers, result=rate)


def on_cpu(files: list[bytes], with_peers: bool) -> Row:
    """A file at a time, which takes one thread on each side."""

    def by_pillow(file: bytes) -> Image.Image:
        image = Image.open(io.BytesIO(file))
        image.load()
        return image

    def each_file(decoder: Callable[[bytes], object]) -> Callable[[], int]:
        return lambda: sum(1 for _ in map(decoder, files))

    decode = od.op("codec.decode").prepare(orient=False)
    for file in files:
        if not np.array_equal(decode(file).numpy(), np.asarray(by_pillow(file).convert("RGB"))):
            raise RuntimeError("decoding on the CPU: the result is wrong")
    peers: dict[str, Callable[[bytes], object]] = {
        "Pillow": by_pillow,
        "OpenCV": lambda file: cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR),
    }
    decoders: list[Callable[[bytes], object]] = [decode, *(peers.values() if with_peers else ())]
    ours, *theirs = batch_ms_in_turns(*map(each_file, decoders), rounds=9, seconds=20)
    row = Row(SECTION, "cpu, one photograph", ours, peers=dict(zip(peers, theirs, strict=False)))
    row.result = f"{min(theirs) / ours:.1f}x" if theirs else ""
    return row


def in_batches(files: list[bytes]) -> list[list[bytes]]:
    return [(2 * files)[at : at + BATCH] for at in range(0, len(files), BATCH)]


def has(device: str) -> bool:
    try:
        od.empty(0, device=device)
    except od.Error as error:
        print(f"Skipped decoding on {device}: {error}\n")
        return False
    return True


def rows(folder: Path | None, with_peers: bool) -> Iterator[Row]:
    devices = [device for device in ("cuda", "vulkan") if has(device)]
    files = photos.load(folder)
    print(f"The photographs have {photos.describe(files)}\n")
    yield on_cpu(files[:BATCH], with_peers)
    if not devices:
        return
    large, mixed = photos.twelve_megapixels(), photos.with_a_tenth_progressive(files)
    on_cuda = None
    for device in devices:
        yield measure(f"{BATCH} photographs", in_batches(files), device, with_peers)
        row = measure("the same from 4 threads", in_batches(files), device, False, 4)
        if device == "cuda":
            on_cuda = row.judge(row.result, "180,000", BATCH / row.ours >= 180).ours
        elif on_cuda:
            share = on_cuda / row.ours
            row.judge(f"{row.result}; {share:.0%} of CUDA", "50%", share >= 0.5)
        yield row
        yield measure("with a tenth progressive", in_batches(mixed), device, False, 4)
        row = measure(f"12 megapixels in {len(large) / 1e6:.1f} MB", [[large]], device, with_peers)
        yield row.judge(row.result, "2.5 ms", row.ours <= 2.5) if device == "cuda" else row
