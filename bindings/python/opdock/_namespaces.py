"""`opdock.ops`: the operators as attributes."""

from typing import Any

from . import _native
from ._errors import MissingNameError, NotFoundError
from ._ops import list_ops, op
from ._plugins import load, plugins


def _waiting() -> dict[str, str]:
    """The installed plugins that are not loaded yet, with their files."""
    loaded = {each.name for each in plugins()}
    return {name: path for name, path in _native.installed_plugins() if name not in loaded}


def _member_of(group: str) -> str | None:
    return next((each for each in list_ops() if each.startswith(group + ".")), None)


class Namespace:
    """The operators whose names start alike. It follows the registry as plugins come and go."""

    __slots__ = ("_groups", "_prefix")

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        # Each with the name of an operator in it, which is quicker to check than to list them all.
        self._groups: dict[str, tuple[Namespace, str]] = {}

    def __getattr__(self, word: str) -> Any:
        if word.startswith("__"):
            raise AttributeError(word)
        name = self._prefix + word
        try:
            if known := self._groups.get(word):
                op(known[1])
                return known[0]
            return op(name)
        except NotFoundError as error:
            reason = str(error)
        self._groups.pop(word, None)
        member = _member_of(name)
        if not member and (path := _waiting().get(name)):
            load(path)
            member = _member_of(name)
        if member:
            self._groups[word] = (group := Namespace(name + "."), member)
            return group
        if known or not self._prefix:
            reason = f"no operator's name starts with '{name}.'; there are {', '.join(dir(self))}"
        raise MissingNameError(reason)

    def __dir__(self) -> list[str]:
        inside = (
            name.removeprefix(self._prefix) for name in list_ops() if name.startswith(self._prefix)
        )
        return sorted(
            {rest.partition(".")[0] for rest in inside}.union(() if self._prefix else _waiting())
        )

    def __repr__(self) -> str:
        return f"<{('opdock.ops.' + self._prefix).rstrip('.')}: {', '.join(dir(self))}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Namespace, (self._prefix,)


ops = Namespace()
