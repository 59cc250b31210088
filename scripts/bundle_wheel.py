"""Makes a wheel self-contained: it gets the libraries that not every Linux has, and the licences of
all that is in it. The licences are those of Debian's and Ubuntu's packages.

Usage: bundle_wheel.py WHEEL FOLDER
"""

import importlib.metadata
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Compiled in from their headers.
HEADER_PACKAGES = ("libcli11-dev", "libfmt-dev", "nlohmann-json3-dev")
# By the start of a bundled library's name.
LIBRARY_PACKAGES = {
    "libhwy": "libhwy-dev",
    "libjpeg": "libjpeg-dev",
    "libpng16": "libpng-dev",
}


def run_module(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *words], check=True)


def add_licences(root: Path) -> None:
    folder = next(root.glob("*.dist-info")) / "licenses"
    bundled = [path.name.partition("-")[0] for path in root.glob("*.libs/*")]
    if unknown := set(bundled) - set(LIBRARY_PACKAGES):
        sys.exit(f"the wheel has {', '.join(sorted(unknown))}, whose licence is not known")
    for package in (*HEADER_PACKAGES, *(LIBRARY_PACKAGES[name] for name in bundled)):
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / package.removesuffix("-dev"))
    nanobind = importlib.metadata.files("nanobind") or []
    for file in (file for file in nanobind if file.name == "LICENSE"):
        name = "robin-map" if "robin_map" in file.parts else "nanobind"
        (folder / name).write_bytes(file.read_binary())


def main() -> None:
    wheel, target = map(Path, sys.argv[1:])
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_module("auditwheel", "repair", "--wheel-dir", folder, wheel)
        run_module("wheel", "unpack", "--dest", folder / "open", next(folder.glob("*.whl")))
        root = next((folder / "open").iterdir())
        add_licences(root)
        run_module("wheel", "pack", "--dest-dir", target, root)


if __name__ == "__main__":
    main()
