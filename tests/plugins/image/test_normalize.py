"""image.normalize against NumPy, and image.resize_normalize against its four steps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opdock as od

IMAGENET = {"mean": (123.675, 116.28, 103.53), "std": (58.395, 57.12, 57.375)}


def normalized(x, mean, std, dtype="float32", layout="chw", scale=1):
    y = ((x.astype(np.float32) * np.float32(scale) - np.float32(mean)) / np.float32(std)).astype(
        dtype
    )
    return np.moveaxis(y, -1, -3) if layout == "chw" else y


@pytest.mark.parametrize("source", [np.uint8, np.float32])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("layout", ["chw", "hwc"])
def test_normalize_has_numpys_bits(image, picture, rng, source, dtype, layout):
    for _ in range(30):
        x = picture(8, 700, source)
        mean, std = (rng.uniform(0.1, 130, rng.choice([1, x.shape[2]])).tolist() for _ in range(2))
        scale = rng.choice([1, 1 / 255, rng.uniform(-3, 3)])
        y = image.normalize(x, mean=mean, std=std, dtype=dtype, layout=layout, scale=scale)
        assert_array_equal(y, normalized(x, mean, std, dtype, layout, scale), strict=True)


@pytest.mark.parametrize("name", ["normalize", "resize_normalize"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_bytes_with_a_mean_and_std_for_0_to_1_need_a_scale(image, picture, name, dtype):
    x = picture(20, 300, channels=3)
    numbers = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225), "dtype": dtype}
    size = {"size": x.shape[:2]} if name == "resize_normalize" else {}
    with pytest.raises(ValueError, match="scale=1/255"):
        getattr(image, name)(x, **numbers, **size)
    for scale in (1 / 255, 1):
        y = getattr(image, name)(x, **numbers, **size, scale=scale)
        assert_array_equal(y, normalized(x, **numbers, scale=scale), strict=True)
    with pytest.raises(ValueError, match="'scale' is inf"):
        getattr(image, name)(x, **numbers, **size, scale=np.inf)


def test_the_command_takes_the_scale_as_its_error_spells_it(opdock, picture):
    x, chain = picture(9, 9).copy(), "image.normalize mean=0.5 std=0.25 scale=1/255"
    assert_array_equal(opdock.run(chain, x), normalized(x, 0.5, 0.25, scale=1 / 255))


@pytest.mark.parametrize("std", [1e-45, 1e-39, -3e-37, 1e-25, 3e38, -1.7e38, -1e-3])
def test_normalize_overflows_and_underflows_as_numpy_does(image, std):
    x = np.arange(256, dtype=np.uint8).reshape(1, 256, 1)
    for dtype in ("float32", "float16"):
        with np.errstate(over="ignore"):
            expected = normalized(x, 100, std, dtype)
        assert_array_equal(image.normalize(x, mean=100, std=std, dtype=dtype), expected)


@pytest.mark.parametrize("name", ["normalize", "resize_normalize"])
def test_bfloat16_is_rounded_to_even(device, picture, name):
    x = picture(20, 300, channels=3)
    size = {"size": x.shape[:2]} if name == "resize_normalize" else {}
    y = od.op(f"image.{name}")(x, **IMAGENET, **size, dtype="bfloat16", device=device)
    bits = normalized(x, **IMAGENET).view(np.uint32)
    rounded = ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)
    assert_array_equal(od.from_dlpack(od.ops.core.cast(y, dtype="float32")).numpy(), rounded)


def test_normalize_takes_hw_and_batches(image, picture, rng):
    x = rng.integers(0, 256, (4, 6, 7, 3), np.uint8)
    assert_array_equal(image.normalize(x, **IMAGENET), normalized(x, **IMAGENET), strict=True)
    assert image.normalize(x[0, ..., 0], mean=1, std=2).shape == (1, 6, 7)
    assert image.normalize(x[0, ..., 0], mean=1, std=2, layout="hwc").shape == (6, 7, 1)
    xs = [picture(30, 300) for _ in range(40)]
    for x, y in zip(xs, image.normalize(xs, mean=1, std=3), strict=True):
        assert_array_equal(y, normalized(x, 1, 3))


def four_steps(x, box, flag, size, filter, **attributes):
    ops = od.ops.image
    y = ops.resize(ops.crop(x, box), size=size, filter=filter)
    return ops.normalize(ops.flip(y, flag), **attributes)


@pytest.mark.parametrize("kind", ["bilinear", "bicubic", "nearest"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("layout", ["chw", "hwc"])
def test_the_fused_operator_equals_its_steps(image, picture, random_box, rng, kind, dtype, layout):
    xs = [picture(300, 300, channels=3) for _ in range(20)]
    boxes = [random_box(x) for x in xs]
    # A box that is resized downward first, and one with very large footprints.
    for shape, box in [((900, 30, 3), (3, 5, 890, 4)), ((9, 30_000, 3), (1, 1, 7, 29_000))] * 2:
        xs.append(rng.integers(0, 256, shape, np.uint8))
        boxes.append(np.int32(box))
    flags = [at % 3 == 0 for at in range(len(xs))]
    for size in [(37, 350), (3, 2)]:
        attributes = {"size": size, "filter": kind, "dtype": dtype, "layout": layout, **IMAGENET}
        ys = image.resize_normalize(xs, boxes, flags, **attributes)
        for x, box, flag, y in zip(xs, boxes, flags, ys, strict=True):
            assert_array_equal(y, four_steps(x, box, flag, **attributes), strict=True)


def test_the_fused_operator_reads_nothing_outside_the_box(image, picture, random_box):
    attributes = {"size": (21, 45), "filter": "bicubic", "mean": 0.5, "std": 0.5}
    for _ in range(30):
        x = picture(90, 90, np.float32)
        top, left, height, width = box = random_box(x)
        inside = np.s_[top : top + height, left : left + width]
        poisoned = np.full_like(x, np.nan)
        poisoned[inside] = x[inside]
        y = image.resize_normalize(poisoned, box, True, **attributes)
        assert_allclose(y, four_steps(x, box, True, **attributes), 0, 1e-5)


def test_the_fused_operator_without_a_box_or_a_flag_and_on_a_dense_batch(image, random_box, rng):
    x = rng.integers(0, 256, (3, 40, 50, 3), np.uint8)
    attributes = {"size": (16, 33), "filter": "bilinear", **IMAGENET}
    whole = (0, 0, 40, 50)
    y = image.resize_normalize(x, **attributes)
    assert_array_equal(y, four_steps(x, whole, False, **attributes))
    y = image.resize_normalize(x, flag=True, **attributes)
    assert_array_equal(y, four_steps(x, whole, True, **attributes))
    boxes, flags = np.stack([random_box(sample) for sample in x]), np.bool_([1, 0, 1])
    expected = [four_steps(*sample, **attributes) for sample in zip(x, boxes, flags, strict=True)]
    assert_array_equal(image.resize_normalize(x, boxes, flags, **attributes), expected)


def test_a_box_may_change_as_soon_as_the_call_returns(device, rng):
    x = od.from_dlpack(rng.integers(0, 256, (8, 1000, 1000, 3), np.uint8)).to(device)
    box, ys = np.int32([0, 0, 1000, 1000]), []
    for side in (1000, 900, 800):
        box[2:] = side
        ys.append(od.ops.image.resize_normalize(x, box, size=(50, 50), **IMAGENET))
        box[:] = 0
    for side, y in zip((1000, 900, 800), ys, strict=True):
        part = x.numpy()[:, :side, :side]
        assert_array_equal(
            y.numpy(), od.ops.image.resize_normalize(part, size=(50, 50), **IMAGENET)
        )
