"""Runs clang-tidy on every source of a build folder, CUDA too. Usage: tidy.py BUILD [FILE ...]

A source that was clean is not checked again until it, a header of ours or a tool has changed.
"""

import functools
import hashlib
import importlib.metadata
import importlib.util
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opdock-tidy"


def clang_flags(command: str, source: Path) -> list[str]:
    """The flags of a compile command that clang also understands."""
    words = shlex.split(command)
    flags = []
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word == "-isystem":
            flags += [word, following]
        elif word.startswith(("-I", "-D", "-std=", "-isystem", "-Wno-")):
            flags.append(word.replace("-isystem=", "-isystem"))
    if source.suffix == ".cu":
        toolkit = Path(shutil.which("nvcc") or "").resolve().parent.parent
        flags += ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-nocudalib"]
        flags += ["-std=c++20", "-Wno-unknown-cuda-version"]
    # One instruction set is enough to read Highway code in. GCC 12's own library calls functions
    # that it has deprecated.
    return ["-Wall", "-Wextra", *flags, "-DHWY_COMPILE_ONLY_STATIC", "-Wno-deprecated-declarations"]


def bridge_commands(commands: dict[Path, str]) -> dict[Path, str]:
    """For the sources that Meson does not compile, since they need a framework's headers."""

    def headers(package: str) -> str:
        spec = importlib.util.find_spec(package)
        if spec is None or spec.origin is None:
            sys.exit(f"{package} is missing; ./dev lint installs it")
        return shlex.join(["-isystem", str(Path(spec.origin).parent / "include")])

    ours = commands[ROOT / "tests/support/ops.cpp"]
    jax, tensorflow = (f"{ours} {headers(package)}" for package in ("jaxlib", "tensorflow"))
    return {
        ROOT / "bindings/jax/handler.cpp": jax,
        ROOT / "bindings/tensorflow/batches.cpp": ours,
        ROOT / "bindings/tensorflow/dataset_op.cpp": f"{tensorflow} -std=c++17",
        ROOT / "tests/fixtures/tensorflow_gpu.cpp": tensorflow,
    }


@functools.cache
def tools() -> str:
    """All that a verdict depends on, but for our own sources."""
    packages = sorted(f"{one.name} {one.version}" for one in importlib.metadata.distributions())
    listings = [["c++", "--version"], ["nvcc", "--version"], ["dpkg-query", "--show", "*-dev"]]
    printed = [subprocess.getoutput(shlex.join(command)) for command in listings]
    return repr([packages, printed, (ROOT / ".clang-tidy").read_text()])


def fingerprint(source: Path, flags: list[str], build: Path) -> str:
    """Of the source, its flags, and every header of ours that it may reach."""
    folders = [build / flag[2:] for flag in flags if flag.startswith("-I")]
    digest = hashlib.sha256(repr([tools(), flags]).replace(str(ROOT), "").encode())
    seen, left = {source}, [source]
    while left:
        text = (file := left.pop()).read_bytes()
        digest.update(hashlib.sha256(text).digest())
        for name in re.findall(rb'(?m)^#\s*include\s*["<](.*?)[">]', text):
            paths = ((folder / name.decode()).resolve() for folder in [file.parent, *folders])
            header = next((path for path in paths if path.is_file()), None)
            if header and ROOT in header.parents and header not in seen:
                seen.add(header)
                left.append(header)
    return digest.hexdigest()


def main() -> None:
    """Prints the findings, and fails if there are any."""
    build, wanted = Path(sys.argv[1]).resolve(), {Path(name).resolve() for name in sys.argv[2:]}
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {(build / entry["file"]).resolve(): entry["command"] for entry in reversed(entries)}
    commands |= bridge_commands(commands)
    CACHE.mkdir(parents=True, exist_ok=True)

    def is_clean(source: Path) -> bool:
        flags = clang_flags(commands[source], source)
        verdict = CACHE / fingerprint(source, flags, build)
        if verdict.exists():
            return True
        command = ["clang-tidy", "--quiet", str(source), "--", *flags]
        done = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            verdict.touch()
        else:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    ours = {path for path in commands if ROOT in path.parents and "site-packages" not in path.parts}
    sources = sorted(wanted or ours)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(is_clean, sources))
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    sys.exit(clean != len(sources))


if __name__ == "__main__":
    main()
