"""Writes the manual's contact sheet to the given path."""

import sys
from importlib.resources import files
from pathlib import Path

import opdock as od


def main() -> None:
    photo = files("skimage").joinpath("data/rocket.jpg").read_bytes()
    graph = od.trace(lambda image: od.recipes.deit(image, (120, 180)))
    sheet = od.preview(graph, photo, count=16, seed=18)
    file = od.ops.codec.encode(sheet, format="jpeg", quality=88)
    Path(sys.argv[1]).write_bytes(file.numpy().tobytes())


if __name__ == "__main__":
    main()
