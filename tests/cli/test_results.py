"""Results of `opdock run` against Pillow, OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

BORDERS = {
    "reflect101": cv2.BORDER_REFLECT_101,
    "replicate": cv2.BORDER_REPLICATE,
    "zero": cv2.BORDER_CONSTANT,
}


def sobel(image, output="magnitude", border="reflect101"):
    dx = cv2.Sobel(image, cv2.CV_16S, 1, 0, borderType=BORDERS[border])
    dy = cv2.Sobel(image, cv2.CV_16S, 0, 1, borderType=BORDERS[border])
    length = np.hypot(dx.astype(np.float64), dy.astype(np.float64))
    return {"dx": dx, "dy": dy, "magnitude": np.rint(length).clip(0, 255).astype(np.uint8)}[output]


def on(device):
    return ["--device", device, "--fallback", "error"]


def test_edges_of_a_photograph(opdock, rocket, device):
    done = opdock("run", "image.gray | image.sobel", rocket, "-o", "edges.png", *on(device))
    assert (done.stdout, done.stderr) == (b"", "")
    with Image.open(rocket) as photo, Image.open("edges.png") as edges:
        assert_array_equal(np.asarray(edges), sobel(np.asarray(photo.convert("L"))), strict=True)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_threads_change_no_pixel(opdock, rocket, threads):
    edges = opdock.run("image.gray|image.sobel", rocket, options=["--threads", threads])
    with Image.open(rocket) as photo:
        assert_array_equal(edges[..., 0], sobel(np.asarray(photo.convert("L"))), strict=True)


@pytest.mark.parametrize("weights", ["pillow", "opencv"])
def test_gray_of_every_colour(opdock, tmp_path, device, weights):
    colours = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()
    if weights == "pillow":
        expected = np.asarray(Image.fromarray(colours).convert("L"))
    else:
        expected = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    gray = opdock.run(f"image.gray weights={weights}", colours, options=on(device))
    assert_array_equal(gray, expected[..., None], strict=True)
    for large in tmp_path.iterdir():  # pytest keeps the folders of its last runs
        large.unlink()


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("output", ["dx", "dy", "magnitude"])
@pytest.mark.parametrize("shape", [(37, 131), (19, 67, 3), (1, 1)])
def test_sobel(opdock, rng, shape, output, border):
    image = rng.integers(0, 90, shape, np.uint8)
    got = opdock.run(f"image.sobel output={output} border={border}", image)
    assert_array_equal(got, sobel(image, output, border), strict=True)


@pytest.mark.parametrize(
    ("output", "border"), [("dx", "zero"), ("dy", "replicate"), ("dx", "reflect101")]
)
def test_sobel_on_each_device(opdock, x, device, output, border):
    got = opdock.run(f"image.sobel output={output} border={border}", x, options=on(device))
    assert_array_equal(got, sobel(x, output, border), strict=True)


def test_add_broadcasts_and_wraps(opdock, x, device):
    row = x[0, :, :1]
    assert_array_equal(opdock.run("core.add", x, row, options=on(device)), x + row, strict=True)


def test_multiply_takes_fortran_order(opdock, rng, device):
    a = np.asfortranarray(rng.standard_normal((5, 7, 9), np.float32))
    b = rng.standard_normal((7, 1), np.float32)
    assert_array_equal(opdock.run("core.multiply", a, b, options=on(device)), a * b, strict=True)


def test_transpose_then_cast(opdock, x, device):
    got = opdock.run("core.transpose axes=2,0,1 | core.cast dtype=float16", x, options=on(device))
    assert_array_equal(got, x.transpose(2, 0, 1).astype(np.float16), strict=True)


def test_files_are_the_batch_of_stack(opdock, x, device):
    samples = [x, x[::-1], 255 - x]
    got = opdock.run("core.stack | core.copy", *samples, options=on(device))
    assert_array_equal(got, np.stack(samples), strict=True)


def test_stack_of_one(opdock, x):
    assert_array_equal(opdock.run("core.stack | core.stack", x), x[None, None], strict=True)
