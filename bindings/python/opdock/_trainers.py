"""What training frameworks expect of a loader beyond its batches."""

import sys
from collections.abc import Callable
from types import FrameType


class EpochSampler:
    """Lightning, timm and others set a DataLoader's epoch with `loader.sampler.set_epoch`."""

    def __init__(self, set_epoch: Callable[[int], None]) -> None:
        self.set_epoch = set_epoch


def epoch_fetched_early() -> int | None:
    """Lightning's epoch, if it asks for a loop's first batch as it makes its iterator.

    It does that where it has no length, and before it sets the epoch. It then stays a batch ahead
    of the training, and leaves that batch out of its checkpoints.
    """
    frame: FrameType = sys._getframe(1)
    while caller := frame.f_back:
        module = str(frame.f_globals.get("__name__"))
        if module.endswith(".loops.fetchers") and frame.f_code.co_name == "__iter__":
            return int(caller.f_locals["self"].trainer.fit_loop.epoch_progress.current.processed)
        frame = caller
    return None
