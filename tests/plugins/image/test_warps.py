"""image.warp and image.rotate, beside Pillow."""

import numpy as np
import pytest
from PIL import Image

import opdock as od

FILTERS = ["nearest", "bilinear", "bicubic"]


def with_pillow(x, method, *arguments, fill=0, **options):
    channels = x.shape[-1]
    source = Image.fromarray(np.ascontiguousarray(x.squeeze(2) if channels == 1 else x))
    colour = tuple(np.broadcast_to(fill, channels).tolist())
    y = getattr(source, method)(
        *arguments, fillcolor=colour[0] if channels == 1 else colour, **options
    )
    return np.asarray(y).reshape(y.height, y.width, channels)


def warped(x, matrix, kind, size=None, fill=0):
    method = Image.Transform.AFFINE if len(matrix) == 6 else Image.Transform.PERSPECTIVE
    size, resample = (size or x.shape[:2])[::-1], Image.Resampling[kind.upper()]
    return with_pillow(x, "transform", size, method, [*matrix], resample, fill=fill)


def rotated(x, angle, kind, **options):
    return with_pillow(x, "rotate", angle, Image.Resampling[kind.upper()], **options)


def random_matrix(rng):
    a, b, c, d, e, f = rng.uniform(-1, 1, 6) * [1.5, 1, 20, 1, 1.5, 20]
    return [
        (a, b, c + 20, d, e, f + 20),
        (1, 0.3 * b, 0, 0, 1, 0),
        (1, 0, c, 0, 1, 0),
        (1, 0, 0, 0, 1, round(f)),
        (round(a, 1), 0, round(c, 1), 0, round(e, 1), round(f, 1)),
        (0.5, 0, 0, 0.25, 2, 0),
        (5 * a, 4 * b, c, 5 * d, 4 * e, f),
        (1 + a / 5, b / 5, c / 4, d / 5, 1 + e / 5, f / 4, a / 90, d / 70),
        # Beyond the range of fixed point.
        (0.1, 40000, -20000, 0.3, 0.7, 0.1),
    ][rng.integers(9)]


@pytest.mark.parametrize("kind", FILTERS)
@pytest.mark.parametrize("size", [None, (45, 67)])
def test_warp_equals_pillow(image, picture, rng, kind, size):
    xs = [picture(70, 90) for _ in range(70)]
    matrices = [random_matrix(rng) for _ in xs]
    found = image.warp(xs, matrix=matrices, size=size, filter=kind, fill=99)
    for x, matrix, y in zip(xs, matrices, found, strict=True):
        assert np.array_equal(y, warped(x, matrix, kind, size, 99)), (x.shape, matrix)


@pytest.mark.parametrize("kind", FILTERS)
@pytest.mark.parametrize("expand", [False, True])
def test_rotate_equals_pillow(image, picture, rng, kind, expand):
    xs = [picture(70, 90) for _ in range(50)]
    xs += [x[: min(x.shape[:2]), : min(x.shape[:2])] for x in xs[:20]]
    angles = [
        rng.choice(
            [
                *rng.uniform(-400, 400, 3),
                15 * rng.integers(-30, 30),
                90 * rng.integers(-4, 5),
                -1e-20,
            ]
        )
        for _ in xs
    ]
    found = image.rotate(xs, angle=angles, filter=kind, expand=expand)
    for x, angle, y in zip(xs, angles, found, strict=True):
        assert np.array_equal(y, rotated(x, angle, kind, expand=expand)), (x.shape, angle)


@pytest.mark.parametrize("kind", FILTERS)
def test_a_photograph_with_its_flat_parts_equals_pillow(image, rocket, kind):
    photo, fill = np.asarray(Image.open(rocket)), (124, 116, 104)
    x, angles = np.stack([photo, photo[::-1], photo // 64 * 64, photo]), [30, 0, -7.3, 180]
    expected = [rotated(one, a, kind, fill=fill) for one, a in zip(x, angles, strict=True)]
    assert np.array_equal(image.rotate(x, angle=angles, filter=kind, fill=fill), expected)
    matrices = [
        (1, 0.21, 0, 0, 1, 0),
        (1, 0, 0, -0.3, 1, 0),
        (1, 0, 33.3, 0, 1, 0),
        (0.3, 0, 1, 0, 0.3, 1),
    ]
    expected = [warped(one, m, kind) for one, m in zip(x, matrices, strict=True)]
    assert np.array_equal(image.warp(x, matrix=matrices, filter=kind), expected)


@pytest.mark.parametrize(
    ("kind", "matrix", "given", "expected"),
    [
        ("bilinear", (1, 0, 0.1, 0, 1, 0), [[220, 110, 10]], [[209, 99, 10]]),
        ("bicubic", (1, 0, 0.5, 0, 1, 0), [[0, 101, 101, 0]], [[50, 126, 50, 0]]),
        ("nearest", (0.6, 0, 0.1, 0, 1, 0), [[10, 20, 30, 40, 50]], [[10, 20, 20, 30, 30]]),
        (
            "nearest",
            (1, 0.7, 0.45, 0, 1, 0),
            [[10, 20, 30], [40, 50, 60]],
            [[20, 30, 0], [60, 0, 0]],
        ),
    ],
)
def test_the_cases_that_other_arithmetic_gets_wrong(image, kind, matrix, given, expected):
    assert image.warp(np.uint8(given), matrix=matrix, filter=kind).tolist() == expected


def test_the_sine_and_cosine_are_rounded_as_pillows_are(image):
    turned = image.rotate(np.uint8([[10, 20], [30, 40]]), angle=45, filter="bilinear")
    assert turned.tolist() == [[14, 29], [20, 35]]


@pytest.mark.parametrize("kind", FILTERS)
def test_singular_and_huge_matrices_and_tiny_images_equal_pillow(image, rng, kind):
    matrices = [
        (0, 0, 0, 0, 0, 0),
        (1, 1, 0, 1, 1, 0),
        (0, 0, 0.5, 0, 0, 0.5),
        (1e-300, 0, 0, 0, 1e-300, 0),
    ]
    matrices += [
        (1e300, 0, 0, 0, 1, 0),
        (1e9, -1e9, 0, 1, 1, 0),
        (1, 0, -1e18, 0, 1, 3e9),
        (7e4, 1, -35000, 0, 1, 0),
    ]
    matrices += [(1, 0, 0, 0, 1, 0, -0.3, 0.01), (1, 0, 1, 0, 1, 1, -2, 0)]
    for shape in [(1, 1, 3), (1, 40, 1), (33, 35, 4)]:
        x = rng.integers(1, 256, shape, np.uint8)
        found = image.warp([x] * len(matrices), matrix=matrices, filter=kind, size=(34, 37))
        for matrix, y in zip(matrices, found, strict=True):
            assert np.array_equal(y, warped(x, matrix, kind, (34, 37))), (shape, matrix)
    empty = np.zeros((0, 5, 3), np.uint8)
    assert image.warp(empty, matrix=matrices[1], size=(1, 2), filter=kind, fill=7).tolist() == [
        [[7] * 3] * 2
    ]
    assert image.rotate(empty, angle=10, filter=kind).shape == empty.shape


def test_an_image_too_wide_for_fixed_point_equals_pillow(image, rng):
    x, matrix = rng.integers(0, 256, (3, 40000, 1), np.uint8), (1.0001, 0.1, 0.3, 1e-5, 0.9, 0)
    assert np.array_equal(image.warp(x, matrix=matrix), warped(x, matrix, "nearest"))


@pytest.mark.parametrize("kind", FILTERS)
def test_floats_equal_pillows_of_each_channel(image, picture, rng, kind):
    for _ in range(8):
        x, matrix = 3 * picture(40, 50, np.float32, 3) - 1, random_matrix(rng)
        expected = np.dstack([warped(x[..., [c]], matrix, kind, fill=c / 2) for c in range(3)])
        assert np.allclose(
            image.warp(x, matrix=matrix, filter=kind, fill=(0, 0.5, 1)), expected, 0, 1e-5
        )


def test_the_colour_of_clear_floats_does_not_spread(image):
    x = np.float32([[[1, 0, 0, 1], [0, 1, 0, 0]]])
    found = image.warp(x, matrix=(1, 0, 0.5, 0, 1, 0), size=(1, 1), filter="bilinear")
    assert found.tolist() == [[[1, 0, 0, 0.5]]]


@pytest.mark.parametrize(
    ("name", "attributes", "message"),
    [
        ("warp", {"matrix": (1,) * 7}, "'matrix' has 7 items; expected 6 or 8"),
        (
            "warp",
            {"matrix": (1, 0, np.inf, 0, 1, 0)},
            "'matrix' holds inf; expected a finite number",
        ),
        ("warp", {}, "attribute 'matrix' is missing"),
        (
            "rotate",
            {"angle": 1, "fill": (1, 2)},
            "'fill' has 2 items, but input 'x' has 3 channels",
        ),
        ("rotate", {"angle": 1, "fill": 0.5}, "'fill' holds 0.5; for uint8, expected an integer"),
        ("rotate", {"angle": [1, 2, 3]}, "'angle' has 3 values, but input 'x' has shape 2x9x9x3"),
        (
            "rotate",
            {"angle": [0, 45], "expand": True},
            "images 0 and 1 of input 'x' get other sizes",
        ),
    ],
)
def test_errors_name_their_cause(name, attributes, message):
    with pytest.raises(od.Error, match=message):
        od.op(f"image.{name}")(np.zeros((2, 9, 9, 3), np.uint8), **attributes)


@pytest.mark.slow
def test_only_a_device_without_float64_falls_back(opdock, vulkan, rocket):
    x, tool = (
        np.asarray(Image.open(rocket))[:40, :50],
        opdock.having(OPDOCK_VULKAN_DISABLE="shaderFloat64"),
    )
    strictly = ("--device", vulkan, "--fallback", "error")
    assert np.array_equal(tool.run("image.invert", x, options=strictly), 255 - x)
    assert (
        "shaderFloat64"
        in tool("run", "image.rotate angle=9", "input0", "-o", "y.npy", *strictly, status=1).stderr
    )
    found = tool.run("image.rotate angle=9", x, options=(*strictly[:3], "allow"))
    assert np.array_equal(found, rotated(x, 9, "nearest"))
