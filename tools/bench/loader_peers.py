"""What the loader is compared with. Each peer is a function that runs an epoch."""

import ctypes
import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image

import opdock as od
from toolkit import find_library

BATCH, SIZE = 256, 224
MEAN = [123.675, 116.28, 103.53]
STD = [58.395, 57.12, 57.375]

Files = list[tuple[str, int]]
Epoch = Callable[[], int]  # returns the number of batches


def data_loader(files: Files, device: str, workers: int) -> Epoch:
    """torchvision's usual steps on Pillow's images, in processes that stay between epochs."""
    import torch
    from torchvision import transforms as t

    normalize = t.Normalize([x / 255 for x in MEAN], [x / 255 for x in STD])
    steps = t.Compose(
        [t.RandomResizedCrop(SIZE), t.RandomHorizontalFlip(), t.ToTensor(), normalize]
    )

    class Images:
        def __len__(self) -> int:
            return len(files)

        def __getitem__(self, index: int) -> tuple[Any, int]:
            return steps(Image.open(files[index][0]).convert("RGB")), files[index][1]

    options = {"num_workers": workers, "persistent_workers": True, "pin_memory": device != "cpu"}
    loader = torch.utils.data.DataLoader(
        Images(), BATCH, True, multiprocessing_context="fork", **options
    )

    def epoch() -> int:
        for images, _ in loader:
            last = images.to(device, non_blocking=True)
        last[0, 0, 0, 0].item()
        return len(loader)

    return epoch


def dali(files: Files, threads: int) -> Epoch:
    """Its CPU pipeline, with the decoder that crops."""
    from nvidia.dali import Pipeline, fn, types

    pipeline = Pipeline(BATCH, threads, device_id=None)
    with pipeline:
        paths, labels = map(list, zip(*files, strict=True))
        data, label = fn.readers.file(files=paths, labels=labels, random_shuffle=True)
        image = fn.decoders.image_random_crop(
            data, random_area=[0.08, 1.0], random_aspect_ratio=[3 / 4, 4 / 3]
        )
        image = fn.resize(image, size=[SIZE, SIZE])
        options = {"mean": MEAN, "std": STD, "dtype": types.FLOAT, "output_layout": "CHW"}
        pipeline.set_outputs(
            fn.crop_mirror_normalize(image, mirror=fn.random.coin_flip(), **options), label
        )
    pipeline.build()
    return lambda: sum(bool(pipeline.run()) for _ in range(len(files) // BATCH))


class _Target(ctypes.Structure):
    _fields_ = (("channels", ctypes.c_void_p * 4), ("pitches", ctypes.c_size_t * 4))


def nvjpeg(library: ctypes.CDLL, files: Files, device: str) -> Epoch:
    """The hardware back end decodes one batch from memory again and again, and nothing else."""
    hardware, interleaved_rgb = 3, 5

    def call(name: str, *arguments: object) -> None:
        if (status := library[f"nvjpeg{name}"](*arguments)) != 0:
            raise RuntimeError(f"nvjpeg{name} gave status {status}")

    data = [Path(path).read_bytes() for path, _ in files[:BATCH]]
    images = [
        od.empty((*Image.open(path).size[::-1], 3), "uint8", device) for path, _ in files[:BATCH]
    ]
    targets = (_Target * BATCH)(*(_Target((x.data_ptr(),), (x.strides[0],)) for x in images))
    pointers, sizes = (ctypes.c_char_p * BATCH)(*data), (ctypes.c_size_t * BATCH)(*map(len, data))
    stream, handle, state = od.Stream(device), ctypes.c_void_p(), ctypes.c_void_p()
    call("CreateEx", hardware, None, None, 0, ctypes.byref(handle))
    call("JpegStateCreate", handle, ctypes.byref(state))
    call("DecodeBatchedInitialize", handle, state, BATCH, 1, interleaved_rgb)

    def epoch(_keep_alive: object = images) -> int:
        for _ in range(len(files) // BATCH):
            call("DecodeBatched", handle, state, pointers, sizes, targets, ctypes.c_void_p(stream))
        stream.synchronize()
        return len(files) // BATCH

    return epoch


def _has(module: str) -> bool:
    found = all(importlib.util.find_spec(name) for name in (module.partition(".")[0], module))
    if not found:
        print(f"Skipped a peer of the loader: {module} is not installed\n")
    return found


def epochs(files: Files, device: str, exact: bool, threads: int) -> Iterator[tuple[str, Epoch]]:
    """Those that the row's target is about, each made when the one before is done."""
    if not exact:
        try:
            if library := find_library("nvjpeg"):
                yield "nvJPEG, decoding alone", nvjpeg(library, files, device)
        except RuntimeError as error:
            print(f"Skipped bare nvJPEG: {error}\n")
        return
    if _has("torchvision"):
        yield "DataLoader", data_loader(files, device, threads)
    if device == "cpu" and _has("nvidia.dali"):
        yield "DALI", dali(files, threads)
