"""Ways to make, decode and check image files."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps


@pytest.fixture(scope="session")
def photo(rocket):
    """A part of a photograph whose sides are no multiples of a JPEG block."""
    with Image.open(rocket) as whole:
        return Image.fromarray(np.asarray(whole)[300:375, 270:371])


@pytest.fixture(scope="session")
def saved():
    """Returns the bytes that Pillow writes."""

    def save(image, kind, **options):
        file = io.BytesIO()
        image.save(file, kind, **options)
        return file.getvalue()

    return save


@pytest.fixture
def check_against_pillow(opdock):
    """Checks the modes rgb and gray, and returns the rgb pixels."""

    def check(file):
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
        image.info.pop("transparency", None)  # Pillow warns as it drops it
        rgb = image.convert("RGB")
        assert_array_equal(opdock.run("codec.decode", file), np.asarray(rgb), strict=True)
        gray = np.asarray(rgb.convert("L"))[..., None]
        assert_array_equal(opdock.run("codec.decode mode=gray", file), gray, strict=True)
        return np.asarray(rgb)

    return check


@pytest.fixture
def refusal(opdock):
    """Returns the message with which a file is refused."""

    def refuse(file, attrs=""):
        return opdock.refuses(1, "run", f"codec.decode {attrs}", "-", "-o", "y.npy", input=file)

    return refuse
