"""Writes the README's picture to the given path. Every step is an operator."""

import sys
from importlib.resources import files
from pathlib import Path

import numpy as np

import opdock as od

SIZE = (200, 300)


def main() -> None:
    image = od.ops.image
    photo = od.ops.codec.decode(files("skimage").joinpath("data/rocket.jpg").read_bytes()).numpy()
    edges = image.sobel(image.gray(photo))
    part = image.flip(image.crop(photo, np.array([130, 180, 200, 300], np.int32)))
    panels = image.resize([photo, np.broadcast_to(edges, photo.shape), part], size=SIZE)
    sheet = np.empty((SIZE[0], 3, SIZE[1], 3), np.uint8)
    od.ops.core.copy(panels, out=sheet.swapaxes(0, 1))
    file = od.ops.codec.encode(sheet.reshape(SIZE[0], -1, 3), format="jpeg", quality=88)
    Path(sys.argv[1]).write_bytes(file.tobytes())


if __name__ == "__main__":
    main()
