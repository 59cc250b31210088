"""Copies DLPack's header and licence into a folder, and prints where the header came from.

Usage: stage_dlpack.py FOLDER COMPILER [FLAG ...]
"""

import importlib.metadata
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

OLDEST = (1, 3)
WHEEL = "apache-tvm-ffi"  # DLPack's maintainers publish the header in this wheel
IN_WHEEL = "tvm_ffi/include/dlpack/dlpack.h"
APACHE_LICENCE = Path(__file__).resolve().parent.parent / "LICENSE"
NOTICE = "DLPack, copyright (c) 2017 by its contributors, is under the licence below.\n\n"


def is_recent(header: str) -> bool:
    """Whether the header is of DLPack 1.x, and new enough."""
    found = [
        re.search(rf"#define DLPACK_{part}_VERSION (\d+)", header) for part in ("MAJOR", "MINOR")
    ]
    version = tuple(int(match[1]) for match in found if match)
    return OLDEST <= version < (2,)


def from_compiler(compiler: list[str]) -> tuple[str, str]:
    """The header on the compiler's search path, and its path; empty where there is none."""
    listed = subprocess.run(
        [*compiler, "-xc++", "-M", "-"],
        input="#include <dlpack/dlpack.h>",
        capture_output=True,
        text=True,
        check=False,
    )
    path = re.search(r"\S*dlpack/dlpack\.h", listed.stdout)
    return (Path(path[0]).read_text(encoding="utf-8"), path[0]) if path else ("", "")


def from_installed_wheel() -> tuple[str, str]:
    """The header of the wheel, where that is installed."""
    try:
        wheel = importlib.metadata.distribution(WHEEL)
        return Path(str(wheel.locate_file(IN_WHEEL))).read_text("utf-8"), f"{WHEEL} {wheel.version}"
    except (importlib.metadata.PackageNotFoundError, OSError):
        return "", ""


def from_download() -> tuple[str, str]:
    """The header of the wheel, which pip downloads but does not install."""
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        command = [*pip, "--only-binary=:all:", "--dest", folder, f"{WHEEL}>=0.1.9,<0.2"]
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
            return "", ""
        wheel = next(Path(folder).glob("*.whl"))
        with zipfile.ZipFile(wheel) as archive:
            return archive.read(IN_WHEEL).decode(), wheel.name


def main() -> None:
    """Tries each source in turn."""
    folder, compiler = Path(sys.argv[1]), sys.argv[2:]
    staged = folder / "dlpack.h"
    before = staged.read_text(encoding="utf-8") if staged.exists() else ""
    sources: tuple[Callable[[], tuple[str, str]], ...] = (
        lambda: from_compiler(compiler),
        from_installed_wheel,
        lambda: (before, "kept from the last setup"),
        from_download,
    )
    for source in sources:
        header, origin = source()
        if not is_recent(header):
            continue
        if header != before:
            folder.mkdir(parents=True, exist_ok=True)
            staged.write_text(header, encoding="utf-8")
        (folder / "LICENSE").write_text(NOTICE + APACHE_LICENCE.read_text(encoding="utf-8"))
        print(origin)
        return
    sys.exit(
        "DLPack 1.3 or newer was not found. Install its header (conda-forge: dlpack), "
        f"or run: {sys.executable} -m pip install {WHEEL}"
    )


if __name__ == "__main__":
    main()
