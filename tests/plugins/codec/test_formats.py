"""WebP, GIF, BMP, TIFF and AVIF have Pillow's pixels; and so have a palette's indices."""

import io
import struct

import bmp_writer
import numpy as np
import pytest
import tifffile
from jpeg_writer import lossless
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

import opdock as od

decode = od.ops.codec.decode

MODES = {
    "BMP": "1 L P RGB RGBA",
    "GIF": "1 L LA P RGB RGBA",
    "WEBP": "L LA P RGB RGBA",
    "AVIF": "L RGB RGBA",
    "TIFF": "1 L LA P PA RGB RGBA CMYK I F",
}
OPTIONS = {
    "WEBP": [{"lossless": True}, {"quality": 30}],
    "AVIF": [{"subsampling": "4:4:4"}, {"subsampling": "4:2:2", "range": "limited"}],
    "GIF": [{"interlace": False}, {"transparency": 3}, {"optimize": False}],
    "TIFF": [{"compression": name} for name in ("tiff_lzw", "tiff_adobe_deflate", "packbits")],
}


def in_mode(photo, mode):
    photo = photo.copy()
    if mode in ("I", "F"):
        return Image.fromarray((np.asarray(photo)[..., 0] * 1.7 - 30).astype(mode.lower() + "4"))
    made = photo.convert("P").convert("PA") if mode == "PA" else photo.convert(mode)
    if "A" in mode:
        made.putalpha(photo.convert("L").rotate(90))
    return made


def on_white(image):
    white = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(white, image.convert("RGBA")))[..., :3]


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_each_level_at_each_opacity_lies_on_white_as_in_pillow(saved, device, photo, mode):
    level, alpha = np.indices((256, 256), np.uint8)
    image = Image.fromarray(np.dstack([level, ~level, level // 2, alpha])).convert(mode)
    files = [saved(image, "PNG"), saved(photo, "JPEG")]
    clear, opaque = decode(files, mode="on_white", device=device)
    assert_array_equal(clear.numpy(), on_white(image), strict=True)
    assert_array_equal(opaque.numpy(), decode(files[1]), strict=True)


@pytest.fixture
def check(rng):
    def compare(file):
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
        rgb = np.asarray(image.convert("RGBA" if "transparency" in image.info else "RGB"))[..., :3]
        assert_array_equal(decode(file), rgb, strict=True)
        assert_array_equal(
            decode(file, mode="gray").numpy()[..., 0], Image.fromarray(rgb).convert("L")
        )
        top, left = (rng.integers(side) for side in rgb.shape[:2])
        box = np.array([top, left, rgb.shape[0] - top, 1])
        assert_array_equal(decode(file, box), rgb[top:, left : left + 1])
        unchanged = decode(file, mode="unchanged").numpy()
        if image.mode not in ("I", "F"):
            assert_array_equal(decode(file, box, mode="on_white"), on_white(image)[top:, [left]])
            mode = ["L", "LA", "RGB", "RGBA"][unchanged.shape[2] - 1]
            assert (
                "A" in mode
                or not image.has_transparency_data
                or image.convert("RGBA").getextrema()[3][0] == 255
            )
            image, original = image.convert(mode), image
        assert_array_equal(unchanged, np.atleast_3d(image), strict=True)
        image = image if image.mode in ("I", "F") else original
        if image.mode in ("1", "L", "P", "I", "F") and not file.startswith(b"\0\0\0"):
            assert_array_equal(decode(file, mode="indices"), np.asarray(image))

    return compare


@pytest.mark.parametrize(("kind", "mode"), [(k, m) for k in MODES for m in MODES[k].split()])
def test_what_pillow_writes(check, saved, photo, kind, mode):
    for options in [{}, *OPTIONS.get(kind, [])]:
        for size in [(0, 0, 101, 75), (5, 5, 6, 6), (0, 0, 9, 17)]:
            check(saved(in_mode(photo.crop(size), mode), kind, **options))


@pytest.mark.parametrize("kind", ["WEBP", "TIFF", "AVIF"])
def test_orientations(check, oriented, photo, kind):
    upright = decode(oriented(photo, kind, 1))
    for orientation in range(1, 9):
        check(file := oriented(photo, kind, orientation))
        assert_array_equal(decode(file, orient=False), upright)


@pytest.mark.parametrize("kind", ["WEBP", "GIF", "TIFF", "AVIF"])
def test_the_first_of_several_frames(check, saved, photo, kind):
    first = Image.new("RGBA", photo.size)
    first.paste(photo.crop((0, 0, 30, 20)), (10, 40))
    for frame in (photo, first):
        check(saved(frame, kind, save_all=True, append_images=[frame.rotate(40)]))


def test_a_gif_frame_that_is_not_its_canvas(check, saved, photo):
    for options in ({}, {"transparency": 5}):
        file = bytearray(saved(photo.convert("P"), "GIF", **options))
        frame = file.index(b",\0\0\0\0e\0")
        file[6:10], file[frame + 1 : frame + 5] = struct.pack("<HH", 120, 70), b"\7\0\3\0"
        check(bytes(file))


def test_other_bitmaps(check, rng):
    indices, words = rng.integers(0, 3, (6, 11), np.uint8), rng.integers(0, 2**32, (6, 11), "u4")
    short, palette = bmp_writer.padded(words.astype("<u2")), bmp_writer.PALETTE
    nibbles = bmp_writer.padded(indices[:, :10:2] * 16 + indices[:, 1::2])
    for file in [
        bmp_writer.with_runs(indices, 8),
        bmp_writer.with_runs(indices, 4),
        bmp_writer.bitmap(10, -6, 4, nibbles, extra=palette[:16].tobytes()),
        bmp_writer.bitmap(10, 6, 4, nibbles, extra=palette[:16, :3].tobytes(), header=12),
        bmp_writer.bitmap(11, 6, 16, short),
        bmp_writer.bitmap(11, 6, 16, short, 3, struct.pack("<3I", 0xF800, 0x7E0, 0x1F)),
        bmp_writer.bitmap(
            11,
            6,
            32,
            words.tobytes(),
            3,
            struct.pack("<4I", 255, 255 << 8, 255 << 16, 255 << 24),
            124,
        ),
    ]:
        check(file)


def as_tiff(array, **options):
    tifffile.imwrite(file := io.BytesIO(), array, **options)
    return file.getvalue()


def test_other_tiffs(check, saved, photo):
    pixels, with_alpha = np.asarray(photo), np.asarray(in_mode(photo, "RGBA"))
    planes = {"photometric": "rgb", "planarconfig": "separate"}
    for file in [
        as_tiff(pixels, tile=(32, 48), compression="zlib", predictor=True),
        as_tiff(pixels.transpose(2, 0, 1), rowsperstrip=7, **planes),
        as_tiff(pixels.transpose(2, 0, 1), tile=(16, 16), compression="zlib", **planes),
        as_tiff(pixels[..., 0], photometric="miniswhite", bigtiff=True),
        as_tiff(pixels[..., 0] > 90, tile=(16, 32), compression="zlib"),
        as_tiff(pixels[..., 0].astype("i2") * 3 - 90, byteorder=">"),
        as_tiff(with_alpha, extrasamples=["assocalpha"]),
        saved(photo, "TIFF", compression="jpeg"),
        saved(photo.convert("YCbCr"), "TIFF", compression="jpeg"),
        saved(photo.convert("YCbCr"), "TIFF", compression="tiff_lzw"),
        saved(photo.convert("1"), "TIFF", compression="group4"),
    ]:
        check(file)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits(rng, order, channels):
    deep = rng.integers(0, 2**16, (9, 7, channels), np.uint16)
    file = as_tiff(deep.squeeze(), byteorder=order, photometric="rgb" if channels > 1 else None)
    assert_array_equal(decode(file, mode="unchanged"), deep, strict=True)
    assert_array_equal(decode(file), np.broadcast_to(deep[..., :3] >> 8, (9, 7, 3)))


@pytest.mark.parametrize("mode", ["1", "L", "P", "I;16"])
def test_the_indices_of_a_png(saved, photo, mode, device):
    image = photo.convert("L").convert(mode) if mode != "P" else photo.quantize(11)
    for options in ({}, {"transparency": 1}):
        file = saved(image, "PNG", **options)
        assert_array_equal(decode(file, mode="indices", device=device).numpy(), np.asarray(image))


def test_the_indices_of_a_jpeg_and_of_colours(saved, photo, device):
    file = saved(photo.convert("L"), "JPEG")
    assert_array_equal(
        decode(file, mode="indices", device=device).numpy(), Image.open(io.BytesIO(file))
    )
    with pytest.raises(od.DataError, match="must be gray or have a palette, but it is RGB"):
        decode(saved(photo, "PNG"), mode="indices", device=device)


def test_a_batch_of_all_formats(saved, photo, pillow, device):
    files = [saved(photo, kind) for kind in [*MODES, "JPEG"]]
    for file, image in zip(files, decode(files, device=device), strict=True):
        assert_array_equal(image.numpy(), pillow(file))


@pytest.mark.parametrize("kind", MODES)
def test_bad_files_are_errors(saved, photo, rng, kind):
    file = saved(photo, kind)
    with pytest.raises(od.DataError, match="75x101, over the limit of 99 pixels"):
        decode(file, max_pixels=99)
    for end in (14, len(file) // 2, len(file) - 20):
        with pytest.raises(od.DataError, match=f"(?i)cannot decode the {kind}"):
            decode(file[:end])
    shapes = set()
    for _ in range(200):
        damaged = bytearray(file)
        damaged[rng.integers(6, 1000)] = rng.integers(256)
        try:
            shapes.add(decode(damaged, max_pixels=10**6).shape)
        except od.DataError:
            shapes.add(None)
    assert {(75, 101, 3), None} <= shapes


def test_unknown_kinds_are_named(saved, photo):
    for file, message in [
        (b"\0\0\0\x18ftypheic", "is a HEIC file; expected JPEG, PNG, WebP"),
        (b"<!DOCTYPE html>", "is an HTML"),
        (saved(photo.convert("LAB"), "TIFF"), "its colours are of kind 8"),
        (as_tiff(np.zeros((4, 5, 3), "f"), photometric="rgb"), "3 samples of 32 bits, as floats"),
    ]:
        with pytest.raises(od.DataError, match=message):
            decode(file)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_lossless_jpeg_is_right_or_names_the_library(photo, channels):
    pixels = np.asarray(photo)[:20, :30, :channels]
    file = lossless(pixels)
    assert_array_equal(np.atleast_3d(Image.open(io.BytesIO(file))), pixels)
    try:
        decoded = decode(file)
    except od.DataError as error:
        if "lossless, which needs a build with libjpeg-turbo 3" not in str(error):
            raise
        pytest.skip("it was built with libjpeg-turbo 2; the wheel's test covers this")
    assert_array_equal(decoded, np.broadcast_to(pixels, (20, 30, 3)))


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_encoding_webp(photo, mode):
    image = in_mode(photo, mode)
    expected = np.asarray(image.convert("RGBA")).astype(int)

    def again(**options):
        file = od.ops.codec.encode(np.asarray(image), format="webp", **options).tobytes()
        return len(file), np.abs(
            np.asarray(Image.open(io.BytesIO(file)).convert("RGBA")) - expected
        ).mean()

    (small, rough), (large, fine) = again(quality=20), again(quality=95)
    assert small < large
    assert 0 == again(lossless=True)[1] < fine < min(rough, 3)


def test_the_command_and_folders_take_them(opdock, saved, photo, pillow, tmp_path):
    (folder := tmp_path / "in/cats").mkdir(parents=True)
    for kind in MODES:
        (folder / f"{kind}.{kind.lower()}").write_bytes(saved(photo, kind))
    (folder / "named.jpg").write_bytes(saved(photo, "WEBP"))
    opdock("run", "core.copy", "in", "-o", "out/", "--format", "webp", "--encode", "lossless=true")
    loader = od.Loader(od.ImageFolder("in"), od.trace(lambda x: decode(x)), 9, arrays="numpy")
    for path, loaded in zip(sorted(folder.iterdir()), next(iter(loader))[0], strict=True):
        assert_array_equal(Image.open(f"out/cats/{path.stem}.webp"), pillow(path.read_bytes()))
        assert_array_equal(loaded, pillow(path.read_bytes()))


@pytest.mark.parametrize("kind", ["WEBP", "GIF"])
def test_the_command_replaces_no_animation(opdock, saved, photo, tmp_path, kind):
    file = saved(photo, kind, save_all=True, append_images=[photo.rotate(40)])
    (tmp_path / "a.webp").write_bytes(file)
    assert "further frames" in opdock.refuses(1, "run", "image.flip", "a.webp", "-o", "a.webp")
    assert (tmp_path / "a.webp").read_bytes() == file
