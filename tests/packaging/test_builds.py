"""What a build makes under other options, and on other machines."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def meson(*words, **options):
    command = [sys.executable, "-m", "mesonbuild.mesonmain", *words]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)


def test_a_machine_without_a_gpu_builds_for_every_gpu(tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("it needs nvcc")
    (tmp_path / "nvidia-smi").symlink_to(shutil.which("false"))
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    meson("setup", tmp_path / "build", ROOT, "-Dtests=false", "-Dpython=disabled", env=env)
    entries = json.loads((tmp_path / "build/compile_commands.json").read_text())
    command = next(entry["command"] for entry in entries if entry["file"].endswith(".cu"))
    assert all(f"code=sm_{arch}" in command for arch in (75, 80, 90))


def test_plugins_and_backends_may_have_no_undefined_symbol(build_dir):
    rules = (build_dir / "build.ninja").read_text().split("\nbuild ")
    names = ("plugins/image.so:", "plugins/core.so:", "plugins/codec.so:", "plugins/random.so:")
    links = [rule for rule in rules if rule.startswith(names)]
    assert ["--no-undefined" in rule for rule in links] == [True] * 4
