"""Plugins and inputs for the tests of the tool."""

import subprocess
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def build_plugin(tool, tmp_path_factory):
    """Compiles demo_plugin.c as a plugin's author would, and returns the library's path."""

    def build(name, *flags):
        library = tmp_path_factory.mktemp("plugin") / f"{name}.so"
        source = Path(__file__).with_name("demo_plugin.c")
        cflags = tool.text("config", "--cflags").strip()
        command = ["cc", "-std=c99", "-shared", "-fPIC", cflags, f'-DNAME="{name}"', *flags]
        subprocess.run([*command, source, "-o", library], check=True)
        return library

    return build


@pytest.fixture(scope="session")
def demo(build_plugin):
    return build_plugin("demo")


@pytest.fixture
def x(opdock, rng):
    """A uint8 image of 40x50x3, which is also in x.npy."""
    image = rng.integers(0, 256, (40, 50, 3), np.uint8)
    np.save("x.npy", image)
    return image
