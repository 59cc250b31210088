"""Makes a wheel self-contained: it gets the libraries that not every Linux has, and the licences of
all that is in it. The licences are those of Debian's, Ubuntu's or conda's packages.

Usage: bundle_wheel.py WHEEL FOLDER
"""

import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Compiled in from their headers.
HEADER_PACKAGES = ("libcli11-dev", "libfmt-dev", "nlohmann-json3-dev")
# A conda environment, whose libraries come before the system's.
CONDA = os.environ.get("OPDOCK_WHEEL_LIBRARIES")


def run_module(*words: str | Path) -> None:
    libraries = {"LD_LIBRARY_PATH": f"{CONDA}/lib"} if CONDA else {}
    subprocess.run([sys.executable, "-m", *words], env=os.environ | libraries, check=True)


def licences_of(library: str) -> list[Path]:
    """The library is a file's name, such as libjpeg.so.8.3.2."""
    for record in Path(CONDA, "conda-meta").glob("*.json") if CONDA else ():
        package = json.loads(record.read_text())
        if f"lib/{library}" in package["files"]:
            texts = Path(package["extracted_package_dir"], "info/licenses").rglob("*")
            return sorted(path for path in texts if path.is_file())
    owner = subprocess.run(["dpkg-query", "-S", f"*/{library}"], capture_output=True, text=True)
    return list(Path("/usr/share/doc", owner.stdout.partition(":")[0]).glob("copyright"))


def add_licences(root: Path) -> None:
    folder = next(root.glob("*.dist-info")) / "licenses"
    for package in HEADER_PACKAGES:
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / package.removesuffix("-dev"))
    for path in root.glob("*.libs/*"):
        library = re.sub(r"-[0-9a-f]{8}(?=\.so)", "", path.name)  # as auditwheel has marked it
        if library.startswith("libjbig"):
            sys.exit(f"the wheel would have {library}, which is under the GPL; use ./dev wheel")
        if not (texts := licences_of(library)):
            sys.exit(f"the wheel has {library}, whose licence is not known")
        (folder / library.partition(".")[0]).write_bytes(b"\n".join(map(Path.read_bytes, texts)))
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
