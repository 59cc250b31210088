"""Runs the `opdock` command of this installation, with this Python for its .py plugins."""

import os
import sys
from pathlib import Path

from . import _native
from ._plugins import package_folders

_LIBRARY_DIRECTORY = 0


def main() -> None:
    """Becomes the command."""
    library = Path(_native.directory(_LIBRARY_DIRECTORY))
    places = [folder / "bin/opdock" for folder in library.parents[:2]]
    command = next(filter(Path.is_file, [*places, library.parent / "tools/cli/opdock"]), None)
    if command is None:
        sys.exit(f"opdock: error: {places[0]} is missing")
    os.environ.setdefault("OPDOCK_PYTHON", sys.executable)
    folders = [os.environ.get("OPDOCK_PACKAGE_PATH", ""), *package_folders()]
    os.environ["OPDOCK_PACKAGE_PATH"] = ":".join(filter(None, folders))
    os.execv(command, ["opdock", *sys.argv[1:]])


if __name__ == "__main__":
    main()
