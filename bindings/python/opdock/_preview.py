"""Contact sheets of what a graph does to a sample."""

import os
from pathlib import Path
from typing import Any

from . import _native, _ops
from ._checks import whole_number
from ._graphs import Graph
from ._values import as_numpy


def preview(
    graph: Graph, *inputs: Any, count: int = 16, seed: int | None = None, device: Any = None
) -> _native.Tensor:
    """Runs the graph `count` times on one sample, and draws the images among its outputs.

    The sheet is uint8 HWC on the CPU, with any normalizing undone. A file, as bytes or a Path, is
    decoded first for a graph that takes an image.
    """
    tensors = []
    for at, given in enumerate(inputs):
        takes_image = at < len(graph.inputs) and not graph.inputs[at].host
        value = Path(given).read_bytes() if isinstance(given, os.PathLike) else given
        if takes_image and isinstance(value, bytes):
            value = _ops.op("codec.decode")(value)
        plain = None if hasattr(value, "__dlpack__") else as_numpy(value, [])
        tensors.append(_native.from_dlpack(value if plain is None else plain[0]))
    seed = None if seed is None else whole_number(seed, "preview: seed", 0, 2**64 - 1)
    count = whole_number(count, "preview: count", 1, 1024)
    return graph._handle.preview(tuple(tensors), count, device, seed)
