"""Batches have Pillow's pixels on every device, with no fallback."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import opdock as od


@pytest.fixture
def decode(device):
    def run(files, **options):
        with od.fallback("error"):
            images = od.ops.codec.decode(files, device=device, **options)
        assert all(image.device.startswith(device) for image in images)
        return [image.numpy() for image in images]

    return run


def assert_all_equal(images, expected):
    for sample, (image, wanted) in enumerate(zip(images, expected, strict=True)):
        assert_array_equal(image, wanted, strict=True, err_msg=f"sample {sample}")


@pytest.mark.parametrize("mode", ["rgb", "gray"])
def test_every_kind_in_one_batch(decode, pillow, saved, oriented, photo, host_files, mode):
    files = [saved(photo, "JPEG", subsampling=sampling) for sampling in range(3)]
    files += [oriented(photo, "JPEG", orientation) for orientation in range(1, 9)]
    files += [saved(photo.convert("L"), "JPEG"), *host_files]
    assert_all_equal(decode(files, mode=mode), [pillow(file, mode) for file in files])


def test_exact_false_gives_the_same(decode, pillow, saved, photo, host_files):
    files = [saved(photo, "JPEG"), *host_files]
    assert_all_equal(decode(files, exact=False), map(pillow, files))


def test_sixteen_bits(decode, saved, rng):
    images = [rng.integers(0, 1 << 16, (side, 7, 1), np.uint16) for side in (1, 5, 33)]
    files = [saved(Image.fromarray(image[..., 0]), "PNG") for image in images]
    assert_all_equal(decode(files, mode="unchanged"), images)


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("is_ragged", [False, True])
def test_a_batch_of_many_uploads(decode, pillow, saved, landscape, threads, is_ragged):
    images = [landscape(375 - n * is_ragged, 499).rotate(n) for n in range(24)]
    files = [saved(image, "JPEG", progressive=True) for image in images]
    od.set_num_threads(threads)
    try:
        assert_all_equal(decode(files), map(pillow, files))
    finally:
        od.set_num_threads(0)


def test_given_outputs(decode, pillow, saved, photo, device):
    files = [saved(photo.rotate(angle), "JPEG") for angle in (0, 10, 20)]
    dense = od.empty((3, 75, 101, 3), "uint8", device)
    od.ops.codec.decode(files, device=device, out=dense)
    assert_all_equal(dense.numpy(), map(pillow, files))


def test_bytes_with_a_stride(pillow, saved, photo, device):
    file = saved(photo, "JPEG")
    backwards = np.frombuffer(file[::-1], np.uint8)
    image = od.ops.codec.decode(backwards[::-1], device=device)
    assert_array_equal(od.from_dlpack(image).numpy(), pillow(file), strict=True)


@pytest.mark.parametrize("damage", ["no image", "cut header", "cut JPEG", "cut PNG", "no restart"])
def test_damage_names_its_samples_and_the_next_batch_works(decode, saved, photo, damage):
    good = saved(photo, "JPEG")
    bad = {
        "no image": b"hello",
        "cut header": good[:100],
        "cut JPEG": good[:-200],
        "cut PNG": saved(photo, "PNG")[:-200],
        "no restart": saved(photo, "JPEG", restart_marker_rows=1).replace(b"\xff\xd1", b""),
    }[damage]
    before = decode([good] * 3)
    with pytest.raises(od.DataError, match=r"codec\.decode: sample 1: ") as caught:
        decode([good, bad, good, bad])
    assert [error.sample for error in caught.value.errors] == [1, 3]
    assert_all_equal(decode([good] * 3), before)


def test_threads_share_a_prepared_operator(pillow, saved, landscape, device):
    decode = od.op("codec.decode").prepare(device=device)

    def work(index):
        files = [saved(landscape(100 + index, 150 + n), "JPEG") for n in range(6)]
        stream = None if device == "cpu" else od.Stream(device)
        for images in [decode(files, stream=stream) for _ in range(5)]:
            assert_all_equal([image.numpy() for image in images], map(pillow, files))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))


def test_content_tells_the_format(opdock, saved, photo, device):
    Path("photo.jpg").write_bytes(saved(photo, "PNG"))
    options = ["--device", device, "--fallback", "error"]
    assert_array_equal(opdock.run("codec.decode", "photo.jpg", options=options), photo)
