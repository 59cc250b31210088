"""JPEG files like ImageNet's, made from scikit-image's photographs; or the user's own."""

import functools
import io
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files as package_files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

COUNT = 1000
SOURCES = ["astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "ihc.png"]

# Of a sample of 1,000 ImageNet files: the shares of each sampling, and quantiles. Those at 0.25,
# 0.75 and 0.85, and the pixels below the median, are estimates.
SAMPLINGS = {"4:4:4": 0.77, "4:2:0": 0.20, "gray": 0.02, "4:2:2": 0.01}
PIXELS = {0: 6e3, 0.05: 35e3, 0.25: 166e3, 0.5: 187e3, 0.85: 2e5, 0.95: 39e4, 0.99: 85e4, 1: 38e5}
BYTES = {0: 3e3, 0.05: 16e3, 0.25: 70e3, 0.5: 107e3, 0.75: 14e4, 0.95: 212e3, 0.99: 374e3, 1: 724e3}


@functools.cache
def source(index: int) -> NDArray[np.uint8]:
    return np.asarray(Image.open(str(package_files("skimage") / "data" / SOURCES[index])))[..., :3]


def picture(seed: int, height: int, width: int) -> Image.Image:
    """A part of a photograph, which is mirrored as often as it takes."""
    rng = np.random.default_rng(seed)
    whole = source(seed % len(SOURCES))
    top, left = rng.integers(0, 200, 2)
    room = [(0, max(top + height - whole.shape[0], 0)), (0, max(left + width - whole.shape[1], 0))]
    mirrored = np.pad(whole, [*room, (0, 0)], "symmetric")
    return Image.fromarray(mirrored[top : top + height, left : left + width])


def saved(image: Image.Image, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", **options)
    return file.getvalue()


def of_size(image: Image.Image, size: float, **options: object) -> bytes:
    """At the quality that comes nearest to that many bytes."""
    low, high, tried = 30, 100, []
    while low <= high:
        quality = (low + 3 * high) // 4
        tried.append(saved(image, quality=quality, **options))
        low, high = (quality + 1, high) if len(tried[-1]) < size else (low, quality - 1)
    return min(tried, key=lambda file: abs(len(file) - size))


def make(seed: int, pixels: float, ratio: float, sampling: str, size: float) -> bytes:
    height = round((pixels / ratio) ** 0.5)
    image = picture(seed, height, round(pixels / height))
    if sampling == "gray":
        return of_size(image.convert("L"), size, optimize=True)
    return of_size(image, size, optimize=True, subsampling=str(sampling))


def progressive(file: bytes) -> bytes:
    return of_size(Image.open(io.BytesIO(file)), len(file), progressive=True, subsampling=0)


def with_a_tenth_progressive(files: list[bytes]) -> list[bytes]:
    mixed = list(files)
    with ProcessPoolExecutor() as pool:
        mixed[::10] = pool.map(progressive, files[::10])
    return mixed


@functools.cache
def like_imagenet() -> list[bytes]:
    """Each has Huffman tables of its own. Larger images tend to be larger files."""
    rng = np.random.default_rng(0)

    def spread(quantiles: dict[float, float], order: NDArray[np.float64]) -> NDArray[np.float64]:
        ranks = order.argsort().argsort() / (COUNT - 1)
        return np.exp(np.interp(ranks, list(quantiles), np.log(list(quantiles.values()))))

    order = rng.normal(size=COUNT)
    pixels, sizes = spread(PIXELS, order), spread(BYTES, order + 0.3 * rng.normal(size=COUNT))
    samplings = rng.choice(list(SAMPLINGS), COUNT, p=list(SAMPLINGS.values()))
    ratios = rng.choice([4 / 3, 3 / 2, 3 / 4, 2 / 3, 1], COUNT, p=[0.45, 0.25, 0.14, 0.08, 0.08])

    # Pillow holds the GIL while it encodes.
    with ProcessPoolExecutor() as pool:
        return list(pool.map(make, range(COUNT), pixels, ratios, samplings, sizes, chunksize=8))


def load(folder: Path | None) -> list[bytes]:
    """Up to COUNT of the JPEG files below the folder, spread over all that it has."""
    if folder is None:
        return like_imagenet()
    paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in (".jpg", ".jpeg"))
    if not paths:
        raise SystemExit(f"--photos: there is no .jpg or .jpeg file below {folder}")
    return [paths[at * len(paths) // COUNT].read_bytes() for at in range(COUNT)]


@functools.cache
def twelve_megapixels() -> bytes:
    """As a phone saves it: 4:2:0, with the standard's tables, in about 4 MB."""
    return of_size(picture(0, 3024, 4032), 4e6, subsampling="4:2:0")


def describe(files: list[bytes]) -> str:
    sizes = np.array([len(file) for file in files])
    pixels = np.array([np.prod(Image.open(io.BytesIO(file)).size) for file in files])
    return (
        f"{sizes.mean() / 1e3:.0f} KB on average; at the median {np.median(pixels):,.0f} pixels, "
        f"and {np.median(8 * sizes / pixels):.1f} bits for each"
    )
