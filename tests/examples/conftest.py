"""An installation, used as its users would: through the path alone."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def shell(prefix, tmp_path):
    """Runs commands in an empty folder, with the installed `opdock` first on the path."""

    def run(commands, **variables):
        env = {k: v for k, v in os.environ.items() if not k.startswith("OPDOCK")}
        env |= {
            k: os.environ[k] for k in ("OPDOCK_VULKAN_VALIDATE", "OPDOCK_CACHE_DIR")
        } | variables
        env["PATH"] = os.pathsep.join([f"{prefix}/bin", sys.prefix + "/bin", env["PATH"]])
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def build(shell, tmp_path):
    """Builds an example with the command in its first line."""

    def run(name, compiler=None):
        source = Path(shutil.copy(Path(__file__).parents[2] / "examples" / name, tmp_path))
        command = re.search(r"^\W+(.*?)( \*/)?$", source.read_text(), re.M)[1]
        if compiler and not shutil.which(compiler):
            pytest.skip(f"{compiler} comes with ./dev test --all")
        shell(f"{compiler} {command.partition(' ')[2]}" if compiler else command)

    return run


@pytest.fixture(scope="session")
def nvcc(build_dir):
    if not (build_dir / "runtime/backends/cuda.so").exists():
        pytest.skip("this build has no CUDA")


@pytest.fixture(scope="session")
def glslang():
    if not shutil.which("glslangValidator"):
        pytest.skip("glslang is not installed")
