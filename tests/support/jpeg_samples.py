"""Random JPEG files, good and damaged."""

import cv2
import jpeg_writer
import numpy as np

import opdock as od

SAMPLINGS = ["444", "422", "440", "420", "gray"]


def encode(pixels, sampling, quality=90, interval=0, optimize=0):
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_RST_INTERVAL, interval]
    options += [cv2.IMWRITE_JPEG_OPTIMIZE, optimize]
    if sampling != "gray":
        factor = getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")
        options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factor]
    pixels = np.asarray(pixels)[..., 1] if sampling == "gray" else np.asarray(pixels)
    return cv2.imencode(".jpg", pixels, list(map(int, options)))[1].tobytes()


def random_file(rng, landscape, longest):
    height, width = rng.integers(1, longest, 2)
    noise = rng.integers(0, 2, (height, width, 3), np.uint8) * 255
    pixels = noise if rng.random() < 0.3 else landscape(height, width)
    choices = [SAMPLINGS, [5, 50, 90, 100], [0, 0, 1, 7], [0, 1]]
    return encode(pixels, *(rng.choice(some) for some in choices))


def random_box(rng, shape):
    top, left = rng.integers(0, shape[:2])
    sides = rng.integers(1, [shape[0] - top + 1, shape[1] - left + 1])
    return np.int32([top, left, *sides])


def of_any_tables(rng, tables):
    luma_and_chroma = [((1, 2), (1, 2)), ((2, 2), (1, 2)), ((2, 2), (2, 1)), ((2, 1), (2, 1))]
    kinds = [[luma, chroma, chroma] for luma, chroma in [*luma_and_chroma, ((1, 1), (1, 1))]]
    files = [
        jpeg_writer.write(rng, 37, 50, factors, interval=interval, tables=tables, padding=padding)
        for factors in [*kinds, [(2, 2)], [(4, 3)]]
        for interval, padding in [(0, "1"), (2, "0")]
    ]
    files.append(jpeg_writer.write(rng, 200, 250, kinds[-1], tables=tables))
    return files


def damaged(rng, file):
    """Mostly in the scan."""
    at = int(rng.integers(2 if rng.random() < 0.2 else file.rindex(b"\xff\xda"), len(file)))
    junk = [b"", b"\xff", b"\xff\0" * 3, bytes(9), b"\xff\xd1", rng.bytes(1), rng.bytes(20)]
    return file[:at] + junk[rng.integers(len(junk))] + file[at + rng.choice([0, 1, 1, 40, 9999]) :]


def outcomes(files, device):
    """Each sample's pixels or its error. A bad header hides other samples' errors for one call."""
    found = {}
    while left := [at for at in range(len(files)) if at not in found]:
        try:
            images = od.ops.codec.decode(
                [files[at] for at in left], max_pixels=1 << 20, device=device
            )
            found |= {at: image.numpy().tobytes() for at, image in zip(left, images, strict=True)}
        except od.DataError as failure:
            found |= {left[error.sample]: str(error).split(": ", 2)[2] for error in failure.errors}
    return found
