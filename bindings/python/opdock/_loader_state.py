"""A loader's state as a dict of plain numbers."""

from collections.abc import Mapping
from typing import Any

from ._checks import whole_number
from ._errors import ArgumentTypeError, DataError, VersionError

Parts = tuple[int, ...]

_VERSION = 1
# In the order of the native code, each with its least and its most.
FIELDS = {
    "seed": (0, 2**64 - 1),
    "epoch": (0, 2**32 - 1),
    "position": (0, 2**63 - 1),
    "source_size": (-1, 2**63 - 1),
    "num_shards": (1, 2**31 - 1),
    "shuffle": (0, 1),
}


def as_dict(parts: Parts) -> dict[str, int]:
    """As it is stored."""
    return {"version": _VERSION, **dict(zip(FIELDS, parts, strict=True))}


def as_parts(state: Any) -> Parts:
    """Checks a stored state."""
    if not isinstance(state, Mapping):
        raise ArgumentTypeError(f"the state is {state!r}; expected what state_dict gave")
    version = whole_number(state.get("version", 1), "the state's version", 1, 2**31 - 1)
    if version > _VERSION:
        raise VersionError(f"the state has version {version}, from a newer opdock")
    if odd := sorted(map(repr, set(state) ^ {"version", *FIELDS})):
        raise DataError(f"the state is not a loader's: it differs in {', '.join(odd)}")
    return tuple(whole_number(state[n], f"the state's {n}", *b) for n, b in FIELDS.items())
