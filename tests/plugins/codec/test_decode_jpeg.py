"""JPEG files decode to Pillow's pixels, and damaged ones are refused."""

import struct

import cv2
import jpeg_writer
import numpy as np
import pytest
from jpeg_samples import damaged, encode, of_any_tables, outcomes, random_file
from numpy.testing import assert_array_equal
from PIL import Image

import opdock as od


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("sampling", ["444", "422", "420", "440", "411"])
@pytest.mark.parametrize("restart_interval", [0, 3])
def test_colour(check_against_pillow, photo, progressive, sampling, restart_interval):
    options = {
        cv2.IMWRITE_JPEG_PROGRESSIVE: int(progressive),
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR: getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}"),
        cv2.IMWRITE_JPEG_RST_INTERVAL: restart_interval,
    }
    _, file = cv2.imencode(".jpg", np.asarray(photo), [n for pair in options.items() for n in pair])
    check_against_pillow(file.tobytes())


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_colour_spaces(opdock, check_against_pillow, saved, rng, mode, progressive):
    image = Image.frombytes(mode, (35, 41), rng.bytes(35 * 41 * len(mode)))
    file = saved(image, "JPEG", progressive=progressive, keep_rgb=mode == "RGB")
    rgb = check_against_pillow(file)
    unchanged = opdock.run("codec.decode mode=unchanged", file)
    assert_array_equal(unchanged, rgb[..., :1] if mode == "L" else rgb, strict=True)


@pytest.mark.parametrize("size", [(1, 1), (2, 33), (33, 1), (17, 17)])
def test_small_sizes(check_against_pillow, saved, photo, size):
    check_against_pillow(saved(photo.resize(size), "JPEG"))


@pytest.mark.parametrize("tables", [1, 2, 3])
def test_any_tables_and_factors(pillow, rng, tables):
    for file in of_any_tables(rng, tables):
        assert_array_equal(od.ops.codec.decode(file).numpy(), pillow(file), strict=True)


@pytest.mark.parametrize("scale", [2, 5, 10, 50])
def test_coefficients_that_no_pixels_give(pillow, rng, scale):
    file = jpeg_writer.write(rng, 40, 200, [(1, 1)], scale=scale)
    assert_array_equal(od.ops.codec.decode(file).numpy(), pillow(file), strict=True)


@pytest.mark.parametrize("size", [(1, 65500), (65500, 1)])
def test_the_longest_sides(pillow, rng, size):
    file = encode(rng.integers(0, 256, (*size, 3), np.uint8), "420")
    assert_array_equal(od.ops.codec.decode(file).numpy(), pillow(file), strict=True)


def test_a_damaged_file_is_refused_or_has_pillows_pixels(pillow, landscape, rng):
    files = [damaged(rng, random_file(rng, landscape, 60)) for _ in range(1000)]
    # Pillow waits for the marker at the end.
    files = [file for file in files if file.endswith(b"\xff\xd9")]
    taken = {at: got for at, got in outcomes(files, "cpu").items() if isinstance(got, bytes)}
    assert 0.2 < len(taken) / len(files) < 0.8
    for at, got in taken.items():
        assert got == pillow(files[at]).tobytes(), at


def test_whole_photograph(check_against_pillow, rocket):
    check_against_pillow(rocket.read_bytes())


@pytest.mark.parametrize("ending", [b"", b"\xff", b"\xff\xd9 and \xff\xd8 more"])
def test_odd_endings(opdock, check_against_pillow, saved, photo, ending):
    file = saved(photo, "JPEG")
    assert_array_equal(opdock.run("codec.decode", file[:-2] + ending), check_against_pillow(file))


def test_progressive_with_trailing_bytes(check_against_pillow, saved, photo):
    check_against_pillow(saved(photo, "JPEG", progressive=True) + b"more" * 100)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_truncated(refusal, saved, photo, options):
    file = saved(photo, "JPEG", **options)
    for length in [3, 30, 170, file.rindex(b"\xff\xda"), len(file) * 3 // 4, len(file) - 10]:
        assert "truncated" in refusal(file[:length]), length


@pytest.mark.parametrize("options", [{}, {"subsampling": 0}, {"restart_marker_blocks": 2}])
def test_a_scan_that_is_cut_anywhere_before_its_end_marker(saved, photo, options):
    file = saved(photo.crop((0, 0, 40, 24)), "JPEG", **options)
    for length in range(file.rindex(b"\xff\xda") + 14, len(file) - 2):
        with pytest.raises(od.DataError, match="truncated"):
            od.ops.codec.decode(file[:length])
    for length in (-2, -1):
        assert_array_equal(od.ops.codec.decode(file[:length]), od.ops.codec.decode(file))


def test_corrupt(refusal, saved, photo):
    file = saved(photo, "JPEG")
    frame = file.index(b"\xff\xc0")
    assert "Corrupt JPEG" in refusal(file[:-300] + b"\xff\xd9")
    assert "cannot decode the JPEG" in refusal(file[: frame + 5] + bytes(4) + file[frame + 9 :])


def test_max_pixels(opdock, refusal, saved, photo):
    file = saved(photo, "JPEG")
    assert opdock.run(f"codec.decode max_pixels={75 * 101}", file).shape == (75, 101, 3)
    assert "75x101, over the limit" in refusal(file, f"max_pixels={75 * 101 - 1}")
    size = file.index(b"\xff\xc0") + 5
    huge = file[:size] + struct.pack(">HH", 60000, 60000) + file[size + 4 :]
    assert f"limit of {2**28} pixels" in refusal(huge)


def test_no_image(refusal):
    assert "is empty" in refusal(b"")
    assert "not a JPEG, PNG" in refusal(b"hello")
