"""Which part of a source a process takes."""

import sys
from typing import Any, Literal

from ._checks import whole_number
from ._errors import ArgumentTypeError, ArgumentValueError

Shard = tuple[int, int]
ShardChoice = Shard | Literal["auto", "source"] | None


def given_shard(choice: Any) -> Shard | None:
    """None where the shard is left to the process group."""
    if choice is None or (isinstance(choice, str) and choice in ("auto", "source")):
        return None
    if not isinstance(choice, tuple | list) or len(choice) != 2:
        kind = ArgumentValueError if isinstance(choice, str) else ArgumentTypeError
        raise kind(
            f'Loader: shard is {choice!r}; expected (index, number of shards), "auto" or "source"'
        )
    count = whole_number(choice[1], "Loader: the number of shards", 1, 2**31 - 1)
    return whole_number(choice[0], "Loader: the shard's index", 0, count - 1), count


def group_shard(is_meant: bool) -> Shard | None:
    """The rank and world size of `torch.distributed`, or None if it is not running."""
    distributed = sys.modules.get("torch.distributed")
    if not (distributed and distributed.is_available() and distributed.is_initialized()):
        return None
    rank, count = distributed.get_rank(), distributed.get_world_size()
    if count > 1 and not is_meant:
        raise ArgumentValueError(
            f"Loader: this process is one of {count} ranks, so say which samples it takes: "
            'shard="auto" for its share of a source that all ranks have, shard="source" if the '
            "source is already its own part, or shard=(0, 1) for all of them"
        )
    return rank, count


def shard_beside(sampler: Any, choice: ShardChoice) -> ShardChoice:
    """A sampler such as DistributedSampler has taken this rank's part already."""
    if getattr(sampler, "num_replicas", 1) == 1:
        return choice
    if choice is not None and choice != "source" and given_shard(choice) != (0, 1):
        raise ArgumentValueError(
            f"Loader: the sampler shards already, and shard={choice!r} would do so again; "
            "leave it out"
        )
    return choice or "source"
