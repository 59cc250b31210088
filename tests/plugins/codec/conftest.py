"""Ways to make, decode and check image files."""

import io

import cv2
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


@pytest.fixture(scope="session")
def landscape(rocket):
    """Returns a part of a photograph, of that height and width."""
    with Image.open(rocket) as whole:
        pixels = np.asarray(whole)
    return lambda height, width: Image.fromarray(pixels[-height:, -width:])


@pytest.fixture(scope="session")
def pillow():
    """Returns the pixels that a file must give in the mode rgb or gray."""

    def decode(file, mode="rgb"):
        # Pillow wants the end marker of a JPEG, and ignores what follows any file.
        rgb = ImageOps.exif_transpose(Image.open(io.BytesIO(file + b"\xff\xd9"))).convert("RGB")
        return np.atleast_3d(rgb if mode == "rgb" else rgb.convert("L"))

    return decode


@pytest.fixture(scope="session")
def oriented(saved):
    """Returns a file with that EXIF orientation."""

    def save(image, kind, orientation):
        tags = Image.Exif()
        tags[0x0112] = orientation
        return saved(image, kind, exif=tags)

    return save


@pytest.fixture(scope="session")
def host_files(saved, oriented, photo):
    """A file of each kind that a GPU leaves to the host."""
    options = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_411]
    return [
        saved(photo, "JPEG", progressive=True),
        saved(photo.convert("CMYK"), "JPEG"),
        saved(photo, "JPEG", keep_rgb=True),
        cv2.imencode(".jpg", np.asarray(photo), options)[1].tobytes(),
        saved(photo.convert("P"), "PNG"),
        oriented(photo.convert("RGBA"), "PNG", 7),
    ]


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
