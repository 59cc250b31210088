"""What the loader is compared with. Each peer is a function that runs an epoch."""

import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image

BATCH, SIZE = 256, 224
MEAN = [123.675, 116.28, 103.53]
STD = [58.395, 57.12, 57.375]

Files = list[tuple[str, int]]
Epoch = Callable[[], int]  # returns the number of batches


def crop_and_flip() -> Any:
    from torchvision import transforms as t

    normalize = t.Normalize([x / 255 for x in MEAN], [x / 255 for x in STD])
    return t.Compose([t.RandomResizedCrop(SIZE), t.RandomHorizontalFlip(), t.ToTensor(), normalize])


def data_loader(files: Files, device: str, workers: int, steps: Any) -> Epoch:
    """The steps on Pillow's images, in processes that stay between epochs."""
    import torch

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
            for view in images if isinstance(images, list) else [images]:
                last = view.to(device, non_blocking=True)
        last[0, 0, 0, 0].item()
        return len(loader)

    return epoch


def web_dataset(path: Path, device: str, workers: int) -> Epoch:
    """Each worker reads the archive once."""
    import torch
    import webdataset

    samples = webdataset.WebDataset([str(path)] * workers, shardshuffle=False).shuffle(200)
    pairs = samples.decode("pil").to_tuple("jpg", "cls").map_tuple(crop_and_flip(), int)
    options = {"num_workers": workers, "persistent_workers": True, "pin_memory": device != "cpu"}
    loader = torch.utils.data.DataLoader(pairs, BATCH, multiprocessing_context="fork", **options)
    return lambda: sum(len(images.to(device)) for images, _ in loader) // BATCH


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


def has(module: str) -> bool:
    found = all(importlib.util.find_spec(name) for name in (module.partition(".")[0], module))
    if not found:
        print(f"Skipped a peer of the loader: {module} is not installed\n")
    return found


def epochs(files: Files, device: str, threads: int) -> Iterator[tuple[str, Epoch]]:
    """Each is made when the one before is done."""
    if has("torchvision"):
        yield "DataLoader", data_loader(files, device, threads, crop_and_flip())
    if device == "cpu" and has("nvidia.dali"):
        yield "DALI", dali(files, threads)
