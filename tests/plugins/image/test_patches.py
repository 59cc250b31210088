"""erase, blend, mix, window, smooth, and a resize's box, on each device."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage, stats

import opdock as od


@pytest.fixture
def run(device):
    def call(name, *inputs, **attributes):
        with od.fallback("error"):
            result = od.op(f"image.{name}")(*inputs, device=device, **attributes)
        return as_numpy(result)

    return call


def as_numpy(result):
    return (
        [as_numpy(x) for x in result]
        if isinstance(result, list | tuple)
        else od.from_dlpack(result).numpy()
    )


def random_image(rng, dtype, longest=70, channels=None):
    shape = (*rng.integers(1, longest, 2), channels or rng.integers(1, 5))
    return (
        rng.integers(0, 256, shape, dtype)
        if dtype == np.uint8
        else rng.normal(size=shape).astype(dtype)
    )


def random_box(rng, shape, least=0):
    corner = rng.integers(0, shape[:2])
    return np.int32([*corner, *rng.integers(least, shape[:2] - corner + 1)])


def part(box):
    return np.s_[box[0] : box[0] + box[2], box[1] : box[1] + box[3]]


def in_layout(x, layout):
    return np.ascontiguousarray(np.moveaxis(x, -1, -3)) if layout == "chw" else x


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("layout", ["hwc", "chw"])
def test_erase(run, rng, dtype, layout):
    images = [random_image(rng, dtype) for _ in range(20)]
    boxes = [random_box(rng, x.shape) for x in images]
    values = [rng.integers(0, 256, x.shape[2]) for x in images]
    results = run(
        "erase", [in_layout(x, layout) for x in images], boxes, value=values, layout=layout
    )
    for x, box, value, result in zip(images, boxes, values, results, strict=True):
        x[part(box)] = value
        assert_array_equal(result, in_layout(x, layout), strict=True)


def test_noise_is_normal_and_the_same_bits_on_each_device(run):
    x, boxes = np.zeros((2, 3, 200, 210), np.float32), np.int32([0, 5, 200, 200])
    result = run("erase", x, boxes, noise=True, layout="chw", seed=1)
    assert_array_equal(result, od.ops.image.erase(x, boxes, noise=True, layout="chw", seed=1))
    noise = result[..., 5:205]
    assert np.count_nonzero(result) == noise.size
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.001
    assert abs(np.corrcoef(noise[0].ravel(), noise[1].ravel())[0, 1]) < 0.01
    levels = run("erase", np.zeros((200, 210), np.uint8), boxes, noise=True, seed=1)[:, 5:205]
    assert stats.chisquare(np.bincount(levels.ravel())).pvalue > 0.001


def test_blend_is_pillows(run, rng):
    x, other = rng.integers(0, 256, (2, 6, 33, 35, 3), np.uint8)
    factors = np.array([0, 0.3, 0.7, 1, 1.6, -0.8])
    for at, result in enumerate(run("blend", x, other, factor=factors)):
        assert_array_equal(
            result, Image.blend(Image.fromarray(x[at]), Image.fromarray(other[at]), factors[at])
        )


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(
    ("pairs", "draws", "layout"),
    [("flip", "own", "chw"), ("flip", "pair", "hwc"), ("roll", "first", "hwc")],
)
def test_mix(run, rng, dtype, pairs, draws, layout):
    x = rng.integers(0, 256, (5, 21, 23, 3)).astype(dtype)
    labels, weights, cuts = (
        np.array([0, 3, 3, 1, 2]),
        np.array([0.5, 0.3, 0.7, 1, 0.1]),
        np.array([0, 1, 0, 0, 1], bool),
    )
    boxes = np.array([random_box(rng, x.shape[1:]) for _ in x])
    options = {
        "weight": weights,
        "cut": cuts,
        "classes": 4,
        "smoothing": 0.1,
        "pairs": pairs,
        "draws": draws,
        "layout": layout,
    }
    dense = run("mix", in_layout(x, layout), labels, boxes, **options)
    listed = run("mix", list(in_layout(x, layout)), list(labels), list(boxes), **options)
    soft = (np.eye(4) * 0.9 + 0.025).astype("f")[labels]
    for at in range(5):
        other = 4 - at if pairs == "flip" else (at - 1) % 5
        drawn = {"own": at, "pair": min(at, other), "first": 0}[draws]
        own_weight, other_weight = np.float32([weights[drawn], 1 - weights[drawn]])
        expected = x[at].copy() if cuts[drawn] else x[at] * own_weight + x[other] * other_weight
        if cuts[drawn]:
            expected[part(boxes[drawn])] = x[other][part(boxes[drawn])]
        expected = np.rint(expected).astype(dtype) if dtype == np.uint8 else expected
        for images, targets in (dense, listed):
            assert_array_equal(images[at], in_layout(expected, layout), strict=True)
            assert_array_equal(
                targets[at], soft[at] * own_weight + soft[other] * other_weight, strict=True
            )


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(
    ("border", "mode"),
    [
        ("fill", "constant"),
        ("replicate", "edge"),
        ("reflect101", "reflect"),
        ("reflect", "symmetric"),
    ],
)
def test_window(run, rng, dtype, border, mode):
    images = [random_image(rng, dtype, 50) for _ in range(12)]
    boxes = [np.int32([*rng.integers(-60, 30, 2), *rng.integers(1, 70, 2)]) for _ in images]
    for x, box, result in zip(
        images, boxes, run("window", images, boxes, border=border), strict=True
    ):
        padded = np.pad(x, [(100, 100), (100, 100), (0, 0)], mode)
        assert_array_equal(result, padded[part(np.add(box, [100, 100, 0, 0]))], strict=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("size", [(1, 3), (9, 5), (63, 63)])
def test_smooth(run, rng, dtype, size):
    images = [random_image(rng, dtype, longest) for longest in (3, 10, 40, 40, 150, 300)]
    sigmas = [5, 0.1, 2, 0.7, 30, 1.3]
    results = run("smooth", images, size=size, sigma=sigmas)
    assert all(map(np.array_equal, results, od.ops.image.smooth(images, size=size, sigma=sigmas)))
    for x, sigma, result in zip(images, sigmas, results, strict=True):
        expected = ndimage.gaussian_filter(
            x.astype(float), sigma, mode="mirror", radius=[n // 2 for n in size], axes=(0, 1)
        )
        assert_allclose(result, expected, 0, 0.5001 if dtype == np.uint8 else 1e-5)


@pytest.mark.parametrize("name", ["nearest", "bilinear", "bicubic"])
def test_a_resize_of_a_box_with_a_flag_and_a_shape_for_each(run, rng, name):
    images = [random_image(rng, np.uint8, channels=3) for _ in range(10)]
    boxes, flags = [random_box(rng, x.shape, 1) for x in images], [at % 2 == 0 for at in range(10)]
    shapes = rng.integers(1, 50, (10, 2)).tolist()
    results = run("resize", images, boxes, flags, shape=shapes, filter=name)
    for x, box, flag, shape, result in zip(images, boxes, flags, shapes, results, strict=True):
        expected = np.asarray(
            Image.fromarray(x[part(box)]).resize(shape[::-1], Image.Resampling[name.upper()])
        )
        assert_array_equal(result, expected[:, ::-1] if flag else expected, strict=True)


@pytest.mark.parametrize("name", ["crop", "resize"])
def test_the_box_reaches_the_decoder(rocket, device, name):
    def function(data):
        x = od.ops.codec.decode(data)
        box = od.ops.random.crop_box(x)
        return od.op(f"image.{name}")(x, box, **({"size": (9, 9)} if name == "resize" else {})), box

    graph = od.trace(function)
    steps = [step.name for step in graph.explain().steps]
    assert steps == [
        "codec.decode",
        "random.crop_box",
        "codec.decode",
        *["image.resize"] * (name == "resize"),
    ]
    result, box = as_numpy(graph(rocket.read_bytes(), device=device))
    expected = Image.fromarray(np.asarray(Image.open(rocket))[part(box)])
    assert_array_equal(result, expected.resize((9, 9), 2) if name == "resize" else expected)


X = np.zeros((4, 5, 3), np.uint8)
BOX = np.int32([0, 0, 2, 2])


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "message"),
    [
        ("erase", (X, np.int32([3, 0, 2, 2])), {}, "inside the image of 4x5"),
        ("erase", (X, np.int32([0, 0, -1, 2])), {}, "input 'box'"),
        ("erase", (X, BOX), {"value": (1, 2)}, "has 2 items"),
        ("erase", (X, BOX), {"value": 0.5}, "an integer from 0 to 255"),
        ("blend", (X, X[:2]), {"factor": 1}, "input 'other'"),
        ("mix", ([X, X], [0, 3]), {"classes": 3, "weight": 1}, "sample 1: input 'label' is 3"),
        ("mix", ([X, X[:2]], [0, 1]), {"classes": 3, "weight": 1}, "images of one size"),
        ("window", (X, np.int32([0, 0, 0, 1])), {}, "expected 1 to"),
        ("window", (X[:0], BOX), {"border": "reflect"}, "is empty"),
        ("smooth", (X,), {"size": 4, "sigma": 1}, "odd"),
        ("resize", (X, BOX), {"shorter": 3}, "takes a box only with a size"),
        ("resize", (X,), {"size": (1, 1), "shape": (2, 2)}, "or else 'shape'"),
    ],
)
def test_mistakes(name, inputs, attributes, message):
    with pytest.raises(od.Error, match=message):
        od.op(f"image.{name}")(*inputs, **attributes)
