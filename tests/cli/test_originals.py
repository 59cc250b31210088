"""A run destroys no picture of the user's, and mixes up no folders."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image


def picture(name, level=0):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), (level,) * 3).save(name)


def levels_in(folder):
    paths = Path(folder).rglob("*.png")
    return {str(path.relative_to(folder)): np.asarray(Image.open(path)).max() for path in paths}


@pytest.mark.parametrize("output", ["p/", "link/"])
def test_a_neighbour_of_the_inputs_is_not_replaced(opdock, output):
    for name, level in {"p/a.jpg": 10, "p/b.jpg": 20, "p/a.png": 99}.items():
        picture(name, level)
    Path("link").symlink_to("p")
    done = opdock("run", "image.gray", "p/a.jpg", "p/b.jpg", "-o", output, status=1)
    assert f"{output}a.png exists in a folder of inputs; give -o another" in done.stderr
    assert levels_in("p") == {"a.png": 99, "b.png": 20}


SPELT_OUT = "codec.decode | image.flip | codec.encode"


@pytest.mark.parametrize(
    ("chain", "mode", "lost"),
    [(chain, "I;16", "16 bits") for chain in ("image.invert", SPELT_OUT)]
    + [(chain, mode, "alpha") for chain in ("image.flip", SPELT_OUT) for mode in ("RGBA", "LA")],
)
def test_an_input_that_decoding_reduces_is_not_replaced(opdock, rng, chain, mode, lost):
    image = Image.frombytes(mode, (5, 4), rng.bytes(80))
    image.save("d.png")
    Path("link.png").symlink_to("d.png")
    for output in ("d.png", "link.png"):
        message = opdock.refuses(1, "run", chain, "d.png", "-o", output)
        assert f"whose {lost} it lacks" in message
        assert "mode=unchanged" in message
    assert_array_equal(Image.open("d.png"), image)


def test_an_animation_is_not_replaced_by_its_first_frame(opdock):
    first, second = (Image.new("RGB", (4, 4), colour) for colour in ("red", "blue"))
    first.save("a.png", save_all=True, append_images=[second])
    assert "further frames" in opdock.refuses(1, "run", "image.flip", "a.png", "-o", "a.png")


def test_an_input_that_loses_nothing_is_replaced(opdock, rng):
    pixels = rng.integers(0, 256, (4, 5, 4), np.uint8)
    Image.fromarray(pixels).save("d.png")
    opdock("run", "image.flip", "d.png", "-o", "d.png", "--decode", "mode=unchanged")
    assert_array_equal(Image.open("d.png"), pixels[:, ::-1])
    opdock("run", "codec.decode mode=unchanged | image.flip | codec.encode", "d.png", "-o", "d.png")
    assert_array_equal(Image.open("d.png"), pixels)
    Image.fromarray(pixels[..., :3]).convert("RGBA").save("opaque.png")
    opdock("run", "image.flip", "opaque.png", "-o", "opaque.png")
    assert_array_equal(Image.open("opaque.png"), pixels[:, ::-1, :3])


def test_folders_of_one_name_are_kept_apart(opdock):
    folders = ["train/images", "val/images", "a/x/raw", "b/x/raw", "c/train", "more/other"]
    for level, folder in enumerate(folders):
        picture(f"data/{folder}/{level}.png", level)
    opdock("run", "image.gray", *(f"data/{folder}" for folder in folders), "-o", "out/")
    names = ["data/train/images", *folders[1:-1], "other"]
    assert levels_in("out") == {f"{name}/{level}.png": level for level, name in enumerate(names)}


def test_an_unreadable_folder_is_reported_and_the_rest_go_on(opdock):
    for name in ("in/a/x.png", "in/b/x.png", "in/c/x.png", "locked/x.png"):
        picture(name)
    for name in ("in/b", "locked"):
        Path(name).chmod(0)
    # The superuser may read any folder, but not from a namespace in which it is nobody.
    launcher = ["unshare", "--user"] if os.geteuid() == 0 else []
    if subprocess.run([*launcher, "true"], capture_output=True).returncode != 0:
        pytest.skip("no folder can be made unreadable for the superuser here")
    command = [*launcher, opdock.path, "run", "image.gray", "locked", "in", "-o", "out/"]
    done = subprocess.run(command, env=opdock.env, capture_output=True, text=True)
    for name in ("in/b", "locked"):
        Path(name).chmod(0o700)
        assert f"{name}: cannot list the folder: Permission denied" in done.stderr
    assert (done.returncode, sorted(levels_in("out"))) == (1, ["in/a/x.png", "in/c/x.png"])


@pytest.mark.parametrize("option", [["--explain"], ["--trace", "-"]])
def test_nothing_else_is_printed_into_a_result(opdock, option):
    picture("a.png")
    message = opdock.refuses(2, "run", "codec.encode", "a.png", "-o", "-", *option)
    assert f"{option[0]} prints to standard output too" in message


SHARED = """
import time
import numpy as np, opdock as od

buffer = np.zeros((8, 8, 3), np.uint8)

@od.python_op
def through(x):
    buffer[:] = x
    time.sleep(0.005)
    return buffer
"""


def test_a_python_operator_takes_a_folders_files_one_at_a_time(opdock, build_dir):
    Path("ops.py").write_text(SHARED)
    for level in range(12):
        picture(f"in/{level}.png", level)
    tool = opdock.having(OPDOCK_PYTHON=sys.executable, PYTHONPATH=build_dir / "bindings/python")
    tool("run", "--plugin", "ops.py", "ops.through", "in", "-o", "out/")
    assert levels_in("out") == levels_in("in")
