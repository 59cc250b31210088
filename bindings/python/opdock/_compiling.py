"""Compiles the code that must match a framework's own build, once, and keeps the library."""

import fcntl
import hashlib
import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import _native
from ._errors import FileError, PluginError
from ._settings import get_include

_LIBRARY_DIRECTORY = 0
_SOURCES = Path(__file__).parent / "sources"
_FLAGS = ["-std=c++20", "-O2", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", "-w"]


def _cache() -> Path:
    if given := os.environ.get("OPDOCK_CACHE_DIR"):
        return Path(given).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "opdock"


def _run_compiler(name: str, arguments: Sequence[str | Path]) -> None:
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    try:
        done = subprocess.run(
            [*compiler, *arguments], capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise PluginError(
            f"opdock.{name} needs a C++20 compiler on its first use, and {compiler[0]} cannot "
            f"be run ({error.strerror}); install one, or name it in CXX"
        ) from error
    if done.returncode != 0:
        lines = done.stderr.splitlines()
        shown = "\n".join(([line for line in lines if "error" in line] or lines)[:10])
        raise PluginError(f"opdock.{name} cannot be compiled by {compiler[0]}:\n{shown}")


def _build(name: str, steps: Sequence[Sequence[str]], link: Sequence[str], library: Path) -> None:
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:
        objects = [Path(folder, f"{index}.o") for index in range(len(steps))]
        for arguments, made in zip(steps, objects, strict=True):
            _run_compiler(name, [*arguments, "-o", made])
        whole = Path(folder, library.name)
        _run_compiler(name, ["-shared", *objects, *link, "-o", whole])
        whole.replace(library)


def compiled(
    name: str, version: str, sources: Mapping[str, Sequence[str]], link: Sequence[str] = ()
) -> str:
    """The path of the library made from `sources/name`, for that version of the framework.

    Each source comes with its own flags.
    """
    folder = _SOURCES / name
    steps = [
        [*_FLAGS, *flags, "-I", get_include(), "-c", str(folder / file)]
        for file, flags in sources.items()
    ]
    # The library is loaded after libopdock, so it needs no path to it.
    link = [str(Path(_native.directory(_LIBRARY_DIRECTORY)) / "libopdock.so.1"), *link]
    digest = hashlib.sha256(ascii([version, _native.version, steps, link]).encode())
    for file in sorted([*folder.glob("*.?pp"), *Path(get_include(), "opdock").rglob("*.h*")]):
        digest.update(file.read_bytes())
    library = _cache() / f"{name}-{digest.hexdigest()[:24]}.so"
    if library.exists():
        return str(library)
    try:
        library.parent.mkdir(parents=True, exist_ok=True)
        # The ranks of a job all start at once.
        with (library.parent / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not library.exists():
                _build(name, steps, link, library)
    except OSError as error:
        raise FileError(
            f"opdock.{name} cannot keep its library in {library.parent} ({error.strerror}); name "
            "another folder in OPDOCK_CACHE_DIR"
        ) from error
    return str(library)
