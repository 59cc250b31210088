"""image.resize against Pillow and OpenCV."""

import ctypes
import itertools
import mmap

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import opdock as od

FILTERS = ["bilinear", "bicubic", "nearest"]


def pillow(x, size, kind):
    planes = [Image.fromarray(np.ascontiguousarray(plane)) for plane in np.moveaxis(x, 2, 0)]
    return np.dstack([p.resize(size[::-1], Image.Resampling[kind.upper()]) for p in planes])


def random_size(rng, most):
    return tuple(int(side) for side in rng.integers(1, most + 1, 2))


@pytest.mark.parametrize("kind", FILTERS)
def test_bytes_equal_pillows(image, picture, rng, kind):
    for _ in range(150):
        x, size = picture(300, 300), random_size(rng, rng.choice([4, 60, 400]))
        assert_array_equal(image.resize(x, size=size, filter=kind), pillow(x, size, kind))


@pytest.mark.parametrize("kind", FILTERS)
def test_floats_are_close_to_pillows(image, picture, rng, kind):
    for _ in range(50):
        x, size = picture(200, 200, np.float32), random_size(rng, rng.choice([4, 250]))
        assert_allclose(image.resize(x, size=size, filter=kind), pillow(x, size, kind), 0, 1e-5)


@pytest.mark.parametrize("kind", ["bilinear", "bicubic"])
def test_without_antialias_bytes_are_within_one_of_opencvs(image, picture, rng, kind):
    flag = {"bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}[kind]
    for _ in range(100):
        x, size = picture(300, 300), random_size(rng, 400)
        y = image.resize(x, size=size, filter=kind, antialias=False)
        expected = cv2.resize(np.ascontiguousarray(x), size[::-1], interpolation=flag)
        assert np.abs(y.astype(int) - expected.reshape(y.shape)).max() <= 1


@pytest.mark.parametrize("kind", FILTERS)
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((3000, 4000, 3), (8, 8)),
        ((8, 8, 3), (3000, 4000)),
        ((3000, 4000, 1), (1, 1)),
        ((1, 1, 4), (500, 700)),
        ((3000, 8, 3), (8, 4000)),
        ((8, 4000, 2), (3000, 8)),
        ((1, 300_000, 3), (2, 7)),
        ((300_000, 1, 3), (7, 2)),
        # One side shrinks by more than tiles hold, and the other grows, stays or shrinks.
        ((1, 200_000, 1), (200_000, 1)),
        ((8, 9000, 3), (2000, 2)),
        ((130, 9000, 4), (130, 2)),
        ((9000, 95, 2), (2, 300)),
        ((9000, 300, 3), (2, 300)),
        ((9000, 300, 1), (2, 299)),
        ((1500, 2000, 3), (64, 64)),
        # Either side of where Pillow changes the order of its passes.
        ((700, 7, 3), (33, 5)),
        ((701, 7, 3), (33, 5)),
        ((701, 7, 3), (702, 5)),
    ],
    ids=str,
)
def test_large_factors_equal_pillows(image, rng, shape, size, kind):
    x = rng.integers(0, 256, shape, np.uint8)
    x[: shape[0] // 3] //= 2
    x[:, : shape[1] // 3] //= 3
    assert_array_equal(image.resize(x, size=size, filter=kind), pillow(x, size, kind))


@pytest.mark.parametrize("kind", ["bilinear", "bicubic", "lanczos", "box", "hamming"])
def test_each_pair_of_factors_equals_pillow_in_a_box_and_flipped(image, rng, kind):
    factors = [0.05, 0.6, 1, 1.6, 3, 5.5, 14, 30, 150]
    for down, across in itertools.product(factors, factors):
        size = tuple(int(rng.integers(1, min(150, 900 // side) + 1)) for side in (down, across))
        sides = [max(1, round(side * by)) for side, by in zip(size, (down, across), strict=True)]
        top, left, step = *rng.integers(0, 3, 2), rng.choice([1, -1])
        x = rng.integers(0, 256, (top + sides[0], left + sides[1], rng.integers(1, 5)), np.uint8)
        y = image.resize(x, np.int32([top, left, *sides]), bool(step < 0), size=size, filter=kind)
        assert_array_equal(y, pillow(x[top:, left:], size, kind)[:, ::step], f"{sides=} {size=}")


def test_lanczos_keeps_all_six_taps_across_when_the_height_shrinks_far(image, rng):
    x = rng.integers(0, 256, (491, 118, 2), np.uint8)
    y = image.resize(x, size=(4, 176), filter="lanczos")
    assert_array_equal(y, pillow(x, (4, 176), "lanczos"))


@pytest.mark.parametrize("kind", ["bilinear", "box", "hamming"])
def test_enlarging_equals_pillow_across_tiles(image, picture, rng, kind):
    for _ in range(12):
        xs = [picture(90, 260) for _ in range(3)]
        size = int(rng.integers(90, 400)), int(rng.choice([272, rng.integers(260, 900)]))
        flags = [np.array(rng.random() < 0.5) for _ in xs]
        ys = image.resize(xs, None, flags, size=size, filter=kind)
        for x, y, flag in zip(xs, ys, flags, strict=True):
            assert_array_equal(y, pillow(x, size, kind)[:, :: -1 if flag else 1])


@pytest.mark.parametrize("kind", ["bilinear", "bicubic"])
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        *[((3000, 4000), (side, side)) for side in (1, 2, 8, 100)],
        ((9000, 95), (2, 300)),
        ((200_000, 1), (1, 200_000)),
    ],
    ids=str,
)
def test_floats_keep_their_precision_at_large_factors(image, rng, shape, size, kind):
    constants = [np.full((*shape, 1), value, np.float32) for value in (0.7, 133.51328)]
    for x in (rng.random((*shape, 1), np.float32), *constants):
        y = image.resize(x, size=size, filter=kind)
        assert_allclose(y, pillow(x, size, kind), 0, 1e-5 * x.max())


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_boxes_and_flags_hold_at_large_factors(image, rng, dtype):
    xs = [rng.integers(0, 256, (*size, 3)).astype(dtype) for size in [(40, 20_000), (9000, 100)]]
    xs += [xs[1][:, :5], xs[0][:, :9]]
    boxes = [np.int32([1, 2, x.shape[0] - 3, x.shape[1] - 2]) for x in xs]
    for size in [(2, 3), (2, 120), (50, 3)]:
        ys = image.resize_normalize(xs, boxes, True, size=size, mean=1, std=2)
        for x, y in zip(xs, ys, strict=True):
            expected = (pillow(x[1:-2, 2:], size, "bilinear")[:, ::-1].astype(float) - 1) / 2
            assert_allclose(y, expected.transpose(2, 0, 1), 0, 0 if dtype == np.uint8 else 128e-5)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_the_cpu_equals_pillow_at_each_factor_and_reads_only_its_rows(rng, channels):
    # Each row ends where a page begins that may not be read.
    height, pitch = 9, 8 * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, height * pitch), np.uint8).reshape(height, pitch)
    for row in pages:
        fence = ctypes.c_void_p(row[-mmap.PAGESIZE :].ctypes.data)
        assert ctypes.CDLL(None).mprotect(fence, mmap.PAGESIZE, 0) == 0
    for factor in [0.3, 0.9, 1, 1.7, 3, 3.6, 6, 8.6, 13, 19, 31, 70]:
        for kind in ["bilinear", "bicubic", "lanczos", "box"]:
            width = int(rng.integers(70, rng.choice([200, 5000])))
            x = pages[:, -mmap.PAGESIZE - width * channels : -mmap.PAGESIZE]
            x = x.reshape(height, width, channels)
            x[:] = rng.integers(0, 256, x.shape)
            size, step = (int(rng.integers(1, 20)), round(width / factor)), rng.choice([1, -1])
            y = od.ops.image.resize(x, None, bool(step < 0), size=size, filter=kind)
            assert_array_equal(y, pillow(x, size, kind)[:, ::step])


@pytest.mark.parametrize("kind", ["bicubic", "lanczos"])
def test_the_largest_weights_which_are_at_the_ends_of_short_rows(image, rng, kind):
    for width, size in itertools.product([2, 3, 4, 7], [(9, 3), (40, 11), (3, 500)]):
        x = rng.integers(0, 256, (width, width, 4), np.uint8)
        assert_array_equal(image.resize(x, size=size, filter=kind), pillow(x, size, kind))


def test_nearest_adds_up_its_steps_as_pillow_does(image, rng):
    pairs = [*rng.integers(1, 200, (300, 2)), *rng.integers(1, 100_000, (20, 2))]
    unlike_the_formula = 0
    for inputs, outputs in [*pairs, (60_000, 90_000), (70_000, 21_000), (1 << 16, 1 << 15)]:
        x = np.arange(inputs, dtype=np.float32).reshape(1, -1, 1)
        y = image.resize(x, size=(1, int(outputs)), filter="nearest", antialias=False)
        assert_array_equal(y, pillow(x, (1, outputs), "nearest"))
        formula = np.floor((np.arange(outputs) + 0.5) * (inputs / outputs))
        unlike_the_formula += not np.array_equal(y.ravel(), formula)
    assert unlike_the_formula > 20


def test_nearest_and_the_same_size_copy_special_floats(image):
    x = np.array([[np.inf, -0.0, np.nan, 1e-42, -np.inf]], np.float32)
    assert image.resize(x, size=(1, 5), filter="bicubic").tobytes()[:8] == x.tobytes()[:8]
    assert_array_equal(image.resize(x, size=(2, 10), filter="nearest"), x.repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize(
    ("row", "width", "attributes", "expected"),
    [
        ([0, 0, 0, 255, 0, 0, 0, 0], 2, {}, [46, 27]),
        ([0, 0, 0, 255, 0, 0, 0, 0], 2, {"antialias": False}, [0, 0]),
        ([0, 100], 4, {}, [0, 25, 75, 100]),
        ([0, 100], 4, {"antialias": False}, [0, 25, 75, 100]),
        ([0, 1, 2, 3, 4, 5], 2, {"filter": "nearest"}, [1, 4]),
    ],
)
def test_known_rows(image, row, width, attributes, expected):
    assert image.resize(np.uint8([row]), size=(1, width), **attributes).tolist() == [expected]


@pytest.mark.parametrize("kind", FILTERS)
@pytest.mark.parametrize("antialias", [True, False])
def test_a_constant_stays(image, kind, antialias):
    x = np.full((960, 1280, 3), 77, np.uint8)
    y = image.resize(x, size=(225, 300), filter=kind, antialias=antialias)
    assert_array_equal(y, np.full((225, 300, 3), 77, np.uint8), strict=True)


def test_shorter_truncates_the_longer_side(image, rng):
    xs = [rng.integers(0, 256, (*size, 3), np.uint8) for size in [(333, 499), (499, 333), (9, 9)]]
    ys = image.resize(xs, shorter=256)
    assert [y.shape[:2] for y in ys] == [(256, 383), (383, 256), (256, 256)]
    for x, y in zip(xs, ys, strict=True):
        assert_array_equal(y, pillow(x, y.shape[:2], "bilinear"))


def test_a_ragged_batch_may_mix_channels_and_factors(image, picture, rng):
    xs = [picture(200, 200) for _ in range(40)]
    xs += [rng.integers(0, 256, shape, np.uint8) for shape in [(900, 5, 3), (1500, 2000, 1)] * 2]
    for x, y in zip(xs, image.resize(xs, size=(11, 35), filter="bicubic"), strict=True):
        assert_array_equal(y, pillow(x, (11, 35), "bicubic"))


def test_a_dense_batch(image, rng):
    for shape in [(5, 37, 53, 3), (3, 640, 6, 2), (3, 21, 9000, 3), (2, 2000, 30, 1)]:
        x = rng.integers(0, 256, shape, np.uint8)
        expected = [pillow(sample, (20, 70), "bilinear") for sample in x]
        assert_array_equal(image.resize(x, size=(20, 70)), expected)
    assert image.resize(x[:0], size=(20, 70)).shape == (0, 20, 70, 1)


EXTREMES = [
    ((3000, 4000), (8, 8)),
    ((8, 8), (3000, 4000)),
    ((3000, 40), (40, 30_000)),
    ((9000, 1000), (1, 999)),
    ((1, 3_000_000), (1, 8)),
    ((1, 3_000_000), (1, 2_999_999)),
]


@pytest.mark.parametrize(("shape", "size"), [*EXTREMES, ((300_000, 8), (200_000, 9))], ids=str)
def test_gpu_scratch_is_under_twice_the_input_and_output(cuda, shape, size):
    x, y = od.empty((*shape, 3), "uint8", cuda), od.empty((*size, 3), "uint8", cuda)
    od.trim(cuda)
    before = od.pool_stats(cuda)
    od.ops.image.resize(x, size=size, filter="bicubic", out=y).numpy()
    after = od.pool_stats(cuda)
    grown = after.used_bytes + after.cached_bytes - before.used_bytes - before.cached_bytes
    assert grown < 2 * 3 * (np.prod(shape) + np.prod(size))


PEAK = """
x, y = np.ones((*{shape}, 3), np.uint8), np.ones((*{size}, 3), np.uint8)
od.set_num_threads(2)
od.ops.image.resize(x[:1, :1], size=(2, 2))
before = peak_bytes()
od.ops.image.resize(x, size={size}, filter="bicubic", out=y)
print((peak_bytes() - before) / (x.size + y.size))
"""


@pytest.mark.parametrize(("shape", "size"), EXTREMES, ids=str)
def test_cpu_scratch_is_under_twice_the_input_and_output(python, shape, size):
    assert float(python(PEAK.format(shape=shape, size=size))) < 2


@pytest.mark.slow
@pytest.mark.parametrize("lacking", ["", "shaderIntegerDotProduct"])
@pytest.mark.parametrize("kind", ["bicubic", "lanczos"])
def test_vulkan_shrinks_alike_without_dot_products(opdock, vulkan, rng, lacking, kind):
    x = rng.integers(0, 256, (90, 640, 3), np.uint8)
    y = opdock.having(OPDOCK_VULKAN_DISABLE=lacking).run(
        f"image.resize size=21,75 filter={kind}",
        x,
        options=("--device", vulkan, "--fallback", "error"),
    )
    assert_array_equal(y, pillow(x, (21, 75), kind))
