"""Tuples that also answer to their items' names."""

import collections
import functools
from collections.abc import Iterable
from typing import Any


class _ByName:
    _names: tuple[str, ...]

    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._names))

    def items(self) -> list[tuple[str, Any]]:
        return [(name, self[name]) for name in self.keys()]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self._names:
            raise KeyError(f"{key!r} is not among {', '.join(map(repr, self._names))}")
        place = self._names.index(key) if isinstance(key, str) else key
        return super().__getitem__(place)  # type: ignore[misc]

    def __contains__(self, key: Any) -> bool:
        return key in (self._names if isinstance(key, str) else self[:])

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (self._names, self[:])


@functools.lru_cache(256)
def _class_for(names: tuple[str, ...]) -> Any:
    """A named tuple, since frameworks know how to rebuild those."""
    fields: Any = collections.namedtuple("Named", names, rename=True)  # type: ignore[misc]
    return type("Named", (_ByName, fields), {"_names": names, "__module__": __name__})


def named(names: tuple[str, ...], values: Iterable[Any]) -> Any:
    """Pickles name this function."""
    return _class_for(names)._make(values)
