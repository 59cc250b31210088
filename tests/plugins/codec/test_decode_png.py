"""Every kind of PNG. Pillow writes few of them, so the tests write their own."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

GRAY, RGB, PALETTE, GRAY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GRAY: 1, RGB: 3, PALETTE: 1, GRAY_ALPHA: 2, RGBA: 4}
DEPTHS = {GRAY: [1, 2, 4, 8, 16], PALETTE: [1, 2, 4, 8]}
KINDS = [
    (colour, depth, transparent)
    for colour in CHANNELS
    for depth in DEPTHS.get(colour, [8, 16])
    for transparent in ([False, True] if colour <= PALETTE else [False])
]
# The first row and column of each interlacing pass, and its steps.
ADAM7 = zip([0, 0, 4, 0, 2, 0, 1], [0, 4, 0, 2, 0, 1, 0], strict=True)
PASSES = list(zip(ADAM7, [8, 8, 8, 4, 4, 2, 2], [8, 8, 4, 4, 2, 2, 1], strict=True))


def chunk(kind, body=b""):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def start(height, width, colour=RGB, depth=8, interlaced=False):
    header = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header)


def end(rows):
    return chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND")


def packed(samples, depth, interlaced=False):
    parts = [samples[y::dy, x::dx] for (y, x), dy, dx in PASSES] if interlaced else [samples]
    bits = np.arange(depth)[::-1]
    rows = (row for part in parts if part.size for row in part)
    return b"".join(b"\0" + np.packbits(row.reshape(-1, 1) >> bits & 1).tobytes() for row in rows)


def make_png(rng, colour, depth, transparent, interlaced):
    """Returns a file, and the pixels that it stands for."""
    top = 2**depth - 1
    samples = rng.integers(0, top + 1, (11, 13, CHANNELS[colour]))
    if colour == PALETTE:
        palette = rng.integers(0, 256, (top + 1, 4), np.uint8)
        palette[-1, 3] = 255  # tRNS may be shorter than the palette
        chunks = chunk(b"PLTE", palette[:, :3].tobytes())
        chunks += chunk(b"tRNS", palette[:-1, 3].tobytes()) if transparent else b""
        pixels = palette[samples[..., 0], : 3 + transparent]
    else:
        chunks = chunk(b"tRNS", samples[2, 3].astype(">u2").tobytes()) if transparent else b""
        alpha = top * (samples != samples[2, 3]).any(axis=2, keepdims=True)
        pixels = np.dstack([samples, alpha]) if transparent else samples
        pixels = pixels.astype(np.uint16) if depth == 16 else np.uint8(pixels * (255 // top))
    gamma = chunk(b"gAMA", struct.pack(">I", 100000))  # changes no stored value
    head = start(11, 13, colour, depth, interlaced) + gamma + chunks
    return head + end(packed(samples, depth, interlaced)), pixels


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("colour", "depth", "transparent"), KINDS)
def test_every_kind(opdock, check_against_pillow, rng, colour, depth, transparent, interlaced):
    file, pixels = make_png(rng, colour, depth, transparent, interlaced)
    assert_array_equal(opdock.run("codec.decode mode=unchanged", file), pixels, strict=True)
    high = np.uint8(pixels >> 8) if depth == 16 else pixels
    rgb = high[..., :3] if high.shape[2] > 2 else high[..., :1].repeat(3, axis=2)
    if (colour, depth) == (GRAY, 16):  # Pillow clips these instead of taking the high byte
        assert_array_equal(opdock.run("codec.decode", file), rgb, strict=True)
        assert_array_equal(opdock.run("codec.decode mode=gray", file), rgb[..., :1], strict=True)
    else:
        assert_array_equal(check_against_pillow(file), rgb, strict=True)


def test_png_named_jpg(opdock, saved, photo):
    Path("x.jpg").write_bytes(saved(photo, "PNG"))
    assert_array_equal(opdock.run("core.copy", "x.jpg"), np.asarray(photo), strict=True)


def test_wider_than_the_default_limit_of_libpng(check_against_pillow, saved):
    check_against_pillow(saved(Image.new("L", (1_000_001, 1), 7), "PNG"))


def test_truncated(refusal, saved, photo):
    file = saved(photo, "PNG")
    for length in [8, 20, 33, 45, len(file) // 2, len(file) - 30]:
        assert "truncated" in refusal(file[:length]), length


def test_corrupt(refusal, saved, photo):
    file = saved(photo, "PNG")
    for at in [18, 30, 41, len(file) // 2, len(file) - 30]:
        flipped = file[:at] + bytes([file[at] ^ 1]) + file[at + 1 :]
        assert "cannot decode the PNG" in refusal(flipped), at
    assert "cannot decode the PNG" in refusal(start(0, 4) + end(b""))
    assert "Not enough image data" in refusal(start(4, 4) + end(bytes(20)))
    assert "filter" in refusal(start(1, 1) + end(b"\x09abc"))


def test_max_pixels(refusal):
    assert f"limit of {2**28} pixels" in refusal(start(2**31 - 1, 2**31 - 1) + end(b""))
    assert "2x3, over the limit of 5" in refusal(start(2, 3) + end(bytes(20)), "max_pixels=5")


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("fault", ["small window", "no checksum", "half a checksum"])
def test_a_sloppy_zlib_stream_gives_pillows_pixels(check_against_pillow, rng, interlaced, fault):
    pixels = np.tile(rng.integers(0, 256, (4, 400, 3)), (10, 1, 1))
    stream = zlib.compress(packed(pixels, 8, interlaced))
    sloppy = {
        "small window": b"\x08\x1d" + stream[2:],
        "no checksum": stream[:-4],
        "half a checksum": stream[:-2],
    }[fault]
    file = start(40, 400, interlaced=interlaced) + chunk(b"IDAT", sloppy) + chunk(b"IEND")
    assert_array_equal(check_against_pillow(file), pixels)


@pytest.mark.parametrize("interlaced", [False, True])
def test_a_stream_that_lacks_more_than_its_checksum_is_refused(refusal, rng, interlaced):
    stream = zlib.compress(packed(rng.integers(0, 256, (9, 9, 3)), 8, interlaced), 0)
    file = start(9, 9, interlaced=interlaced) + chunk(b"IDAT", stream[:-5]) + chunk(b"IEND")
    assert "Not enough image data" in refusal(file)
