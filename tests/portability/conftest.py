"""Digests of every operator's results, from which two machines or drivers can be compared."""

import os
import subprocess

import pytest
from PIL import Image


@pytest.fixture(scope="session")
def digests(rocket, tmp_path_factory):
    """Runs a digests program, and gives a dict of the cases that ran."""
    folder = tmp_path_factory.mktemp("images")
    with Image.open(rocket) as photograph:
        for sampling in range(3):
            photograph.save(folder / f"{sampling}.jpg", subsampling=sampling)
        photograph.save(folder / "progressive.jpg", progressive=True)
        photograph.convert("L").save(folder / "gray.jpg")
        photograph.save(folder / "lossless.png")

    def run(*command, cwd=None, **variables):
        env = os.environ | {name: str(value) for name, value in variables.items()}
        del env["OPDOCK_EXTRA_BACKEND"]
        printed = subprocess.check_output(
            [*command, *folder.iterdir()], env=env, cwd=cwd, text=True
        )
        found = dict(line.split("\t") for line in printed.splitlines())
        return {case: digest for case, digest in found.items() if digest != "refused"}

    return run
