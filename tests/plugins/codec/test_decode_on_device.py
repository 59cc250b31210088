"""A GPU decodes sequential JPEGs itself, and for any bytes gives what the host gives."""

from collections import Counter
from pathlib import Path

import jpeg_writer
import numpy as np
import pytest
from jpeg_samples import (
    SAMPLINGS,
    damaged,
    encode,
    of_any_tables,
    outcomes,
    random_box,
    random_file,
)
from numpy.testing import assert_array_equal
from PIL import Image

import opdock as od

ON_DEVICE = "on the device"


@pytest.fixture(params=["cuda", pytest.param("vulkan", marks=pytest.mark.slow)])
def gpu(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def decode(gpu, tmp_path):
    """Returns the images, and which decoders took them. A loader's pinned files give the same."""

    def run(files, boxes=None, **options):
        images = od.ops.codec.decode(files, *([boxes] if boxes else []), device=gpu, **options)
        images = [image.numpy() for image in images]
        paths = [tmp_path / f"{at}.jpg" for at in range(len(files))]
        for path, file in zip(paths, files, strict=True):
            path.write_bytes(file)
        if boxes:
            graph = od.trace(lambda data, box: od.ops.codec.decode(data, box, **options))
        else:
            graph = od.trace(lambda data: od.ops.codec.decode(data, **options))
        samples = list(zip(paths, boxes, strict=True)) if boxes else paths
        loader = od.Loader(lambda: iter(samples), graph, len(files), device=gpu)
        (batch,) = loader
        loaded = [one.numpy() for one in batch] if isinstance(batch, list) else batch.numpy()
        assert all(map(np.array_equal, loaded, images))
        return images, loader.stats().counts["codec.decode (node 0)"]

    return run


@pytest.fixture
def check(decode):
    """The device takes all files, and gives the host's pixels."""

    def run(files, boxes=None, **options):
        images, counts = decode(files, boxes, **options)
        expected = od.ops.codec.decode(files, *([boxes] if boxes else []), **options)
        for sample, (image, wanted) in enumerate(zip(images, expected, strict=True)):
            assert_array_equal(image, wanted.numpy(), strict=True, err_msg=f"sample {sample}")
        assert counts == {ON_DEVICE: len(files)}
        return images

    return run


@pytest.mark.parametrize("mode", ["rgb", "gray"])
def test_random_files_have_pillows_pixels(check, pillow, landscape, rng, mode):
    files = [random_file(rng, landscape, longest) for longest in [40] * 60 + [300] * 10]
    for image, file in zip(check(files, mode=mode), files, strict=True):
        assert_array_equal(image, pillow(file, mode), strict=True)


def test_every_small_size(check, rng):
    sizes = [(height, width) for height in (1, 2, 3, 16, 17) for width in (1, 2, 3, 4, 5, 6, 17)]
    noises = [rng.integers(0, 256, (*size, 3), np.uint8) for size in sizes]
    check([encode(noise, sampling) for noise in noises for sampling in SAMPLINGS])


@pytest.mark.parametrize("mode", ["rgb", "gray", "unchanged"])
def test_boxes_in_every_orientation(check, saved, photo, rng, mode):
    tags, files = Image.Exif(), []
    for tags[0x0112] in range(1, 9):
        files += [saved(photo, "JPEG", exif=tags, subsampling=kind) for kind in range(3)]
        files.append(saved(photo.convert("L"), "JPEG", exif=tags, restart_marker_blocks=3))
    shapes = [image.shape for image in check(files, mode=mode)]
    check(files * 3, [random_box(rng, shape) for shape in shapes * 3], mode=mode)
    assert {image.shape[:2] for image in check(files, orient=False)} == {(75, 101)}


@pytest.mark.parametrize("tables", [1, 2, 3])
def test_any_tables_and_factors(decode, gpu, pillow, rng, tables):
    files = of_any_tables(rng, tables)
    images, counts = decode(files)
    for image, file in zip(images, files, strict=True):
        assert_array_equal(image, pillow(file), strict=True)
    # Such codes take long to fall into step, and lavapipe cuts a shader's loops short.
    is_emulated = any(d.name == gpu and "llvmpipe" in d.description for d in od.describe_devices())
    assert counts[ON_DEVICE] >= len(files) - 4 * is_emulated


def test_oddities_of_real_files(check, saved, photo):
    file, restarting = saved(photo, "JPEG"), saved(photo, "JPEG", restart_marker_rows=1)
    endings = [b"", b"\xff", b"\xff\xff\xd9", b"stray bytes\xff\xd9", b"\xff\xd9" + 30 * restarting]
    files = [whole[:-2] + ending for whole in (file, restarting) for ending in endings]
    files += [restarting[:-2] + b"\xff\xd4\xff\xd9", restarting.replace(b"\xff\xd1", b"??\xff\xd1")]
    files.append(file.replace(b"\xff\xc0", b"stray\xff\xff\xc0"))
    files.append(saved(photo, "JPEG", icc_profile=bytes(200_000), comment=b"\xff\xda"))
    check(files)


@pytest.mark.parametrize("interval", [0, 1, 200])
def test_a_file_of_many_groups(check, landscape, gpu, interval):
    tiles = (8, 7, 1) if gpu == "cuda" else (1, 2, 1)
    file = encode(np.tile(landscape(427, 640), tiles), "420", 95, interval)
    check([file])
    check([file], [np.int32([400, 1000, 20, 30])])


@pytest.mark.parametrize("size", [(1, 65500), (65500, 1)])
def test_the_longest_sides(check, rng, size):
    check([encode(rng.integers(0, 256, (*size, 3), np.uint8), "420")])


def test_the_pixel_limit(cuda, landscape):
    file = encode(np.tile(landscape(256, 512), (64, 32, 1)), "420")
    image = od.ops.codec.decode(file, device=cuda).numpy()
    assert image.shape == (16384, 16384, 3)
    assert np.array_equal(image, od.ops.codec.decode(file).numpy())


@pytest.mark.parametrize(("count", "size"), [(5200, (64, 67)), (9, (4000, 3000))])
def test_a_batch_of_many_waves(cuda, pillow, saved, photo, count, size):
    kinds = [saved(photo.rotate(30 * n).resize(size), "JPEG") for n in range(3)]
    expected = [pillow(file) for file in kinds]
    images = od.ops.codec.decode([kinds[n % 3] for n in range(count)], device=cuda)
    for sample, image in enumerate(images):
        assert np.array_equal(image.numpy(), expected[sample % 3]), sample


def test_the_host_takes_the_rest_and_says_why(decode, saved, photo, host_files, rng):
    restarting = saved(photo, "JPEG", restart_marker_rows=1)
    files = [
        *host_files,
        restarting,
        restarting.replace(b"\xff\xd1", b"\xff\xff\xd1"),
        jpeg_writer.write(rng, 20, 20, [(1, 1)], scale=50),
    ]
    images, counts = decode(files)
    assert all(map(np.array_equal, images, [one.numpy() for one in od.ops.codec.decode(files)]))
    kinds = ["a progressive JPEG", "a CMYK JPEG", "an RGB JPEG", "a JPEG with unusual sampling"]
    kinds += ["a PNG", "a PNG", "a JPEG with missing or misplaced restart markers"]
    kinds.append("a JPEG with coefficients that no pixels give")
    assert counts == Counter([ON_DEVICE, *(f"on the host: {kind}" for kind in kinds)])


def test_a_flat_image_is_right_whoever_takes_it(decode, gpu):
    side = 4000 if gpu == "cuda" else 400
    flat = np.full((side, side, 3), 255, np.uint8)
    images, _ = decode([encode(flat, kind, optimize=n) for kind in ("444", "420") for n in (0, 1)])
    assert all(np.array_equal(image, flat) for image in images)


def test_damaged_files_give_the_hosts_pixels_or_its_error(gpu, landscape, rng):
    good = [random_file(rng, landscape, longest) for longest in [50] * 30 + [250] * 2]
    files = [damaged(rng, file) for file in good * (100 if gpu == "cuda" else 6)]
    expected = outcomes(files, "cpu")
    assert outcomes(files, gpu) == expected
    assert 0.2 < np.mean([isinstance(one, str) for one in expected.values()]) < 0.8


def test_explain_counts_each_decoders_files(opdock, saved, photo, gpu):
    for options, line in [
        ({}, ON_DEVICE),
        ({"progressive": True}, "on the host: a progressive JPEG"),
    ]:
        Path("in.jpg").write_bytes(saved(photo, "JPEG", **options))
        words = ["codec.decode", "in.jpg", "-o", "y.npy", "--device", gpu, "--explain"]
        assert f"  count: 1 {line}\n" in opdock.text("run", *words)
