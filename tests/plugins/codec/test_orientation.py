"""Images come out upright, wherever their orientation is recorded."""

import itertools
import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, PngImagePlugin

import opdock as od


def exif(orientation, byte_order=">"):
    tags = Image.Exif()
    tags.endian = byte_order
    tags[0x010F] = "A maker"
    tags[0x0112] = orientation
    return tags.tobytes()


def xmp(orientation):
    return f'<x:xmpmeta><rdf:Description tiff:Orientation="{orientation}"/></x:xmpmeta>'


def assert_turned(pixels):
    assert pixels.shape == (101, 75, 3)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("kind", "byte_order"), [("JPEG", "<"), ("JPEG", ">"), ("PNG", ">")])
def test_exif(check_against_pillow, saved, photo, kind, byte_order, orientation):
    pixels = check_against_pillow(saved(photo, kind, exif=exif(orientation, byte_order)))
    assert pixels.shape == ((101, 75, 3) if orientation >= 5 else (75, 101, 3))


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA", "I;16"])
def test_unchanged_and_unturned(opdock, saved, rng, mode):
    image = Image.frombytes(mode, (45, 37), rng.bytes(45 * 37 * 4))
    file = saved(image, "PNG", exif=exif(8))
    stored = np.atleast_3d(image)
    assert_array_equal(opdock.run("codec.decode mode=unchanged", file), np.rot90(stored))
    assert_array_equal(opdock.run("codec.decode mode=unchanged orient=false", file), stored)


def test_exif_after_the_pixels(check_against_pillow, saved, photo):
    file = saved(photo, "PNG", exif=exif(6))
    first, last = file.index(b"eXIf") - 4, file.index(b"IDAT") - 4
    moved = file[:first] + file[last:-12] + file[first:last] + file[-12:]
    assert_turned(check_against_pillow(moved))


@pytest.mark.parametrize("packet", [xmp(6), "<tiff:Orientation>7</tiff:Orientation>"])
def test_xmp_in_jpeg(check_against_pillow, saved, photo, packet):
    assert_turned(check_against_pillow(saved(photo, "JPEG", xmp=packet.encode())))


def test_exif_comes_before_xmp(check_against_pillow, saved, photo):
    assert_turned(check_against_pillow(saved(photo, "JPEG", exif=exif(5), xmp=xmp(3).encode())))


@pytest.mark.parametrize("compressed", [False, True])
def test_xmp_in_png(check_against_pillow, saved, photo, compressed):
    texts = PngImagePlugin.PngInfo()
    texts.add_itxt("XML:com.adobe.xmp", xmp(8), zip=compressed)
    assert_turned(check_against_pillow(saved(photo, "PNG", pnginfo=texts)))


@pytest.mark.parametrize("compressed", [False, True])
def test_raw_profile_of_imagemagick(check_against_pillow, saved, photo, compressed):
    digits = exif(6).hex("\n", -36)
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Raw profile type exif", f"\nexif\n{len(exif(6)):8}\n{digits}\n", zip=compressed)
    assert_turned(check_against_pillow(saved(photo, "PNG", pnginfo=texts)))


@pytest.mark.parametrize(
    "tags",
    [exif(0), exif(9), exif(6)[:20], b"Exif\0\0MM\0*\xff\xff\xff\xf0", b"Exif\0\0nonsense"],
    ids=["zero", "nine", "cut", "far directory", "nonsense"],
)
def test_damaged_exif_counts_as_none(opdock, saved, photo, tags):
    expected = opdock.run("codec.decode", saved(photo, "JPEG"))
    assert_array_equal(opdock.run("codec.decode", saved(photo, "JPEG", exif=tags)), expected)


ITEMS = {1: "B", 2: "B", 3: "H", 4: "I", 5: "II", 6: "b", 7: "B", 8: "h", 9: "i", 10: "ii"}
ITEMS |= {11: "f", 12: "d", 13: "I", 14: "I", 16: "Q"}


@pytest.mark.filterwarnings("ignore:Metadata Warning")
@pytest.mark.parametrize("kind", ITEMS)
@pytest.mark.parametrize("order", "<>")
def test_any_type_and_count_of_the_tag_is_read_as_pillow_does(saved, pillow, photo, kind, order):
    ratios = [(6, 1), (12, 2), (13, 2), (6, 0)] + [(-6, -1)] * (kind == 10)
    values = ratios if len(ITEMS[kind]) == 2 else [(6,), (0,)] + [(6.5,)] * (kind in (11, 12))
    for value, count in itertools.product(values, (1, 2, 3)):
        data = struct.pack(order + ITEMS[kind], *value).ljust(
            count * struct.calcsize(ITEMS[kind]), b"\1"
        )
        field = data.ljust(4, b"\0") if len(data) <= 4 else struct.pack(order + "I", 26)
        tiff = {"<": b"II", ">": b"MM"}[order] + struct.pack(
            order + "HIHHHI", 42, 8, 1, 0x112, kind, count
        )
        tags = b"Exif\0\0" + tiff + field + bytes(4) + data
        file = saved(photo, "JPEG", exif=tags, xmp=xmp(3).encode())
        assert_array_equal(od.ops.codec.decode(file).numpy(), pillow(file), f"{value} x{count}")
