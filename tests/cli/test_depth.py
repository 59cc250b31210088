"""The command keeps 16 bits where its whole chain can."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od


@pytest.fixture(params=["deep.png", "deep.tiff"])
def deep(opdock, rng, request):
    pixels = rng.integers(0, 2**16, (20, 30, 3), np.uint16)
    cv2.imwrite(request.param, pixels[..., ::-1])
    return request.param, pixels


def read(name):
    return cv2.imread(name, cv2.IMREAD_UNCHANGED)[..., ::-1]


def test_a_chain_that_moves_pixels_keeps_them(opdock, deep):
    name, pixels = deep
    opdock("run", "image.flip | image.resize size=9 | image.rotate angle=90", name, "-o", "y.png")
    assert_array_equal(
        read("y.png"), np.rot90(od.ops.image.resize(pixels[:, ::-1], size=9)), strict=True
    )
    opdock("run", "image.flip", "y.png", "-o", "y.png")
    assert read("y.png").dtype == np.uint16


@pytest.mark.parametrize(
    "words",
    [
        ["image.flip | image.invert | image.invert"],
        ["image.flip | image.rotate angle=0 filter=bilinear"],
        ["image.flip", "--decode", "mode=rgb"],
        ["image.flip | codec.encode format=webp lossless=true | codec.decode"],
    ],
)
def test_any_other_has_eight(opdock, deep, words):
    opdock("run", words[0], deep[0], *words[1:], "-o", "y.png")
    assert_array_equal(read("y.png"), (deep[1][:, ::-1] >> 8).astype("u1"), strict=True)


def test_a_jpeg_has_eight(opdock, deep):
    opdock("run", "image.flip", deep[0], "-o", "y.jpg")
    assert read("y.jpg").dtype == np.uint8
