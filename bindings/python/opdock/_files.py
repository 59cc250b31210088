"""Runs a .py file of operators for the Python plugin."""

import contextlib
import dataclasses
import importlib
import importlib.machinery
import importlib.util
import sys
import types
from collections.abc import Iterator
from pathlib import Path

from ._callbacks import PythonOp, loading


@dataclasses.dataclass
class _Imported:
    """The modules that a file brought in from its own folder, with the times of their sources."""

    file: Path
    sources: dict[str, tuple[Path, int]]

    def suits(self, file: Path) -> bool:
        """Whether loading that file may use them as they are."""
        is_unchanged = all(_changed_at(path) == time for path, time in self.sources.values())
        return file != self.file and file.parent == self.file.parent and is_unchanged


_imported: list[_Imported] = []


def _changed_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else -1


def _sources_in(folder: Path, names: set[str]) -> dict[str, tuple[Path, int]]:
    paths = {name: Path(getattr(sys.modules.get(name), "__file__", None) or "") for name in names}
    return {
        name: (path, _changed_at(path))
        for name, path in paths.items()
        if path.suffix == ".py"
        and path.is_relative_to(folder)
        and path.relative_to(folder).parts[0].removesuffix(".py") == name.partition(".")[0]
    }


def _finder_without_plain_libraries(folder: str) -> importlib.machinery.FileFinder:
    kinds = importlib.machinery
    tagged = [suffix for suffix in kinds.EXTENSION_SUFFIXES if suffix != ".so"]
    return kinds.FileFinder(
        folder, (kinds.ExtensionFileLoader, tagged), (kinds.SourceFileLoader, kinds.SOURCE_SUFFIXES)
    )


@contextlib.contextmanager
def _beside(file: Path) -> Iterator[None]:
    """Lets the file import its neighbours: never another folder's, or older code of its own."""
    for earlier in [each for each in _imported if not each.suits(file)]:
        _imported.remove(earlier)
        for name in earlier.sources:
            sys.modules.pop(name, None)
    # The modules of a folder that is on the path anyway are the program's own.
    if any(Path(entry).resolve() == file.parent for entry in sys.path if isinstance(entry, str)):
        yield
        return
    known, wrote_none = set(sys.modules), sys.dont_write_bytecode
    # A plain .so is more likely a native plugin, such as random.so, than a module. So the folder
    # comes first for all other modules, and last for those.
    first, last = str(file.parent), f"{file.parent}/"
    sys.path_importer_cache[first] = _finder_without_plain_libraries(first)
    sys.path[:] = [first, *sys.path, last]
    sys.dont_write_bytecode = True  # a cached .pyc can miss a change made within the same second
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_none
        sys.path[:] = [entry for entry in sys.path if entry not in (first, last)]
        sys.path_importer_cache.pop(first, None)
        _imported.append(_Imported(file, _sources_in(file.parent, set(sys.modules) - known)))


def run_file(path: str, plugin: int) -> None:
    """Its named operators, and the unnamed ones in its public variables, become the plugin's."""
    module = types.ModuleType(f"opdock_file_{plugin:x}")
    module.__file__ = path
    source = importlib.util.decode_source(Path(path).read_bytes())
    code = compile(source, path, "exec", dont_inherit=True)
    outer, loading.plugin = loading.plugin, plugin
    try:
        with _beside(Path(path)):
            sys.modules[module.__name__] = module  # where dataclasses look for it
            try:
                exec(code, vars(module))
            finally:
                sys.modules.pop(module.__name__, None)
    finally:
        loading.plugin = outer
    for name, value in list(vars(module).items()):
        is_public = name.isascii() and not name.startswith("_")
        if is_public and isinstance(value, PythonOp) and not value._definition.is_listed:
            PythonOp._add(dataclasses.replace(value._definition, name=name, is_listed=True), plugin)
