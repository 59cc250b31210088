"""Loads and unloads plugins."""

import os
import sys
from pathlib import Path
from types import TracebackType

from . import _native
from ._checks import FilePath, encoded_path, missing_as_file_error
from ._descriptions import PluginInfo
from ._ops import forget


def package_folders() -> list[str]:
    """Where installed plugins are looked for: Python's path, but not the working directory."""
    folders = [entry for entry in sys.path if isinstance(entry, str) and entry.startswith("/")]
    return [each for each in folders if Path(each).is_dir() and not Path(each).samefile(".")]


for _folder in package_folders():
    _native.add_package_folder(os.fsencode(_folder))


def plugins() -> list[PluginInfo]:
    """Every loaded plugin, in the order of their names."""
    return [PluginInfo(*parts) for parts in _native.plugins()]


class Plugin:
    """One load of a plugin. It stays loaded until `unload`, or the end of a `with`."""

    def __init__(self, address: int, info: PluginInfo) -> None:
        self._address = [address]
        self.name, self.version, self.doc, self.path = info.name, info.version, info.doc, info.path

    @property
    def ops(self) -> list[str]:
        """The names of its operators."""
        return [name for name, plugin in _native.operators() if plugin == self.name]

    def unload(self) -> None:
        """Undoes this load; the last one removes the names. Operators in use keep working."""
        try:
            address = self._address.pop()
        except IndexError:
            return
        _native.unload(address)
        forget()

    def __enter__(self) -> "Plugin":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.unload()

    def __reduce__(self) -> tuple[object, ...]:
        return load, (self.path,)

    def __repr__(self) -> str:
        return f"<opdock.Plugin {self.name} from {self.path}>"


def load(path: FilePath) -> Plugin:
    """Loads a shared library, or a .py file of Python operators. No folder is searched."""
    encoded = encoded_path(path, "the plugin's path")
    forget()
    with missing_as_file_error(path):
        address, parts = _native.load(encoded)
    return Plugin(address, PluginInfo(*parts))
