"""What training frameworks expect of a loader beyond its batches."""

import sys
from collections.abc import Callable
from types import FrameType


class EpochSampler:
    """Lightning, timm and others set a DataLoader's epoch with `loader.sampler.set_epoch`."""

    def __init__(self, set_epoch: Callable[[int], None]) -> None:
        self.set_epoch = set_epoch


def is_fetched_early() -> bool:
    """Whether Lightning asks for a loop's first batch as it makes its iterator.

    It does that where it has no length. It then stays a batch ahead of the training, and leaves
    that batch out of its checkpoints.
    """
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if module.endswith(".loops.fetchers") and frame.f_code.co_name == "__iter__":
            return True
        frame = frame.f_back
    return False
