"""Output files: their formats, and that they appear whole or not at all."""

import io
import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

COPY = ["run", "core.copy", "x.npy", "-o"]
SPLIT = ["run", "demo.split", "x.npy"]

pytestmark = pytest.mark.usefixtures("x")


def mode_of(name):
    return stat.S_IMODE(Path(name).stat().st_mode)


@pytest.mark.parametrize(
    ("name", "kind"), [("y.png", "PNG"), ("y.PnG", "PNG"), ("y.JPG", "JPEG"), ("é y.jpeg", "JPEG")]
)
def test_format_follows_the_name(opdock, name, kind):
    opdock(*COPY, name)
    with Image.open(name) as image:
        assert (image.format, image.size) == (kind, (50, 40))


def test_npy_is_what_numpy_writes(opdock):
    name = "y" * 251 + ".NPY"
    opdock(*COPY, name)
    assert Path(name).read_bytes() == Path("x.npy").read_bytes()


def test_encode_as_an_option_or_a_step(opdock):
    opdock(*COPY, "a.jpg", "--encode", "quality=30")
    expected = Path("a.jpg").read_bytes()
    run = ["run", "codec.encode format=jpeg quality=30", "x.npy", "-o"]
    for name in ["b.jpg", "b.bin"]:
        opdock(*run, name)
        assert Path(name).read_bytes() == expected
    assert opdock(*run, "-").stdout == opdock(*run, "/dev/stdout").stdout == expected


@pytest.mark.parametrize(
    ("chain", "name", "expected"),
    [
        ("image.sobel output=dx", "y.png", ["int16", "core.cast", ".npy"]),
        ("core.stack", "y.jpg", ["rank 4", ".npy"]),
        ("core.cast dtype=bfloat16", "y.npy", ["bfloat16", "core.cast dtype=float32"]),
    ],
)
def test_result_that_the_format_cannot_hold(opdock, chain, name, expected):
    Path(name).write_text("old")
    message = opdock.refuses(1, "run", chain, "x.npy", "-o", name)
    assert [part for part in [name, *expected] if part not in message] == []
    assert Path(name).read_text() == "old"


def test_output_may_replace_its_input(opdock, x):
    opdock("run", "core.add", "x.npy", "x.npy", "-o", "x.npy")
    assert_array_equal(np.load("x.npy"), x + x, strict=True)


def test_permissions(opdock):
    opdock(*COPY, "y.npy", umask=0o027)
    assert mode_of("y.npy") == 0o640
    Path("y.npy").chmod(0o604)
    opdock(*COPY, "y.npy", umask=0o027)
    assert mode_of("y.npy") == 0o604


@pytest.mark.parametrize("exists", [True, False])
def test_link_is_written_through(opdock, x, exists):
    Path("sub").mkdir()
    Path("y.npy").symlink_to("sub/next")
    Path("sub/next").symlink_to("real")
    if exists:
        Path("sub/real").write_text("old")
    opdock(*COPY, "y.npy")
    assert Path("y.npy").is_symlink()
    assert Path("sub/next").is_symlink()
    assert_array_equal(np.load("sub/real"), x, strict=True)


def test_fifo_is_not_replaced(opdock, x):
    os.mkfifo("y.npy")
    with os.fdopen(os.open("y.npy", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        opdock(*COPY, "y.npy")
        assert_array_equal(np.load(io.BytesIO(reader.read())), x, strict=True)
    assert Path("y.npy").is_fifo()


def test_unwritable_names_are_refused_before_reading(opdock):
    Path("folder.png").mkdir()
    Path("loop.png").symlink_to("loop.png")
    Path("locked.png").write_text("old")
    Path("locked.png").chmod(0o444)
    for name, cause in {
        "gone/y.png": "the folder gone does not exist",
        "folder.png": "Is a directory",
        "x.npy/y.png": "Not a directory",
        "loop.png": "Too many levels",
        "locked.png": "the file is read-only",
    }.items():
        message = opdock.refuses(1, "run", "core.copy", "no such input", "-o", name)
        assert f"cannot write {name}: {cause}" in message
    assert Path("locked.png").read_text() == "old"


def test_file_size_limit(opdock, demo):
    def limit():  # between the sizes of the two outputs
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    Path("a.npy").write_text("old")
    message = opdock.refuses(1, *SPLIT, "-oa.npy", "-ob.npy", "--plugin", demo, preexec_fn=limit)
    assert "cannot write b.npy: File too large" in message
    assert Path("a.npy").read_text() == "old"


def test_full_device(opdock, demo):
    with Path("/dev/full").open("wb") as full:
        Path("b.npy").symlink_to("/dev/stdout")
        message = opdock.refuses(1, *SPLIT, "-oa.npy", "-ob.npy", "--plugin", demo, stdout=full)
        assert "cannot write b.npy: No space left" in message
        assert "standard output" in opdock.refuses(1, *COPY, "y.npy", "--explain", stdout=full)


def test_no_output_appears_if_another_cannot_be_encoded(opdock, demo):
    assert "b.png" in opdock.refuses(1, *SPLIT, "-oa.png", "-ob.png", "--plugin", demo)


def test_one_file_for_two_outputs(opdock, demo):
    assert "two outputs" in opdock.refuses(2, *SPLIT, "-oa.npy", "-o./a.npy", "--plugin", demo)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_leaves_nothing_behind(opdock, demo, number):
    # With no reader on the FIFO, the tool waits there while it holds a temporary file.
    os.mkfifo("b.npy")
    Path("a.npy").write_text("old")
    before = set(Path().iterdir())
    with subprocess.Popen(
        [opdock.path, *SPLIT, "-oa.npy", "-ob.npy", "--plugin", demo],
        env=opdock.env,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        try:
            deadline = time.monotonic() + 30
            while set(Path().iterdir()) == before:
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.005)
            process.send_signal(number)
            assert process.wait(30) == -number
        finally:
            process.kill()
    assert set(Path().iterdir()) == before
    assert Path("a.npy").read_text() == "old"
