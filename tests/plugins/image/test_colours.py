"""The colour operators, and the blur, beside Pillow and torchvision."""

import colorsys

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

import opdock as od


def pillow_hue(image, shift):
    if image.mode == "L":
        return image
    hue, *rest = image.convert("HSV").split()
    turned = hue.point(lambda level: (level + int(255 * shift)) % 256)
    return Image.merge("HSV", (turned, *rest)).convert("RGB")


def enhanced(kind):
    return lambda image, factor: kind(image).enhance(factor)


def factor(rng):
    """Fusing, and float64, show at few factors; these are among them."""
    return rng.choice([0.6, 0.7, 0.8, 1.1, 1.2, 1.6, 1.7, 0, 1, -0.5, 30, rng.uniform(0, 2)])


# Pillow's function, the attribute, and a value of that.
OPERATORS = {
    "invert": (ImageOps.invert, None, None),
    "posterize": (ImageOps.posterize, "bits", lambda rng: int(rng.integers(0, 9))),
    "solarize": (
        ImageOps.solarize,
        "threshold",
        lambda rng: rng.choice([0, 256, 255.5, *rng.uniform(0, 256, 3), 77]),
    ),
    "equalize": (ImageOps.equalize, None, None),
    "autocontrast": (ImageOps.autocontrast, None, None),
    "brightness": (enhanced(ImageEnhance.Brightness), "factor", factor),
    "contrast": (enhanced(ImageEnhance.Contrast), "factor", factor),
    "saturation": (enhanced(ImageEnhance.Color), "factor", factor),
    "sharpness": (enhanced(ImageEnhance.Sharpness), "factor", factor),
    "hue": (pillow_hue, "shift", lambda rng: rng.uniform(-0.5, 0.5)),
    "blur": (
        lambda image, radius: image.filter(ImageFilter.GaussianBlur(float(radius))),
        "radius",
        lambda rng: rng.choice(
            [0, *rng.uniform(0.1, 2.4, 5), rng.uniform(2.4, 6), rng.uniform(6, 25)]
        ),
    ),
}


def with_pillow(name, x, *value):
    """Alpha is kept, except by the blur."""
    count = x.shape[-1] if name == "blur" or x.shape[-1] % 2 else x.shape[-1] - 1
    colours = Image.fromarray(np.ascontiguousarray(x[..., 0] if count == 1 else x[..., :count]))
    y = x.copy()
    y[..., :count] = np.asarray(OPERATORS[name][0](colours, *value)).reshape(*x.shape[:2], -1)
    return y


@pytest.fixture
def varied(picture, rng):
    """An image whose levels fill only some of the range."""

    def make(*size, **options):
        x = picture(*size, **options)
        x[...] = x // rng.choice([1, 1, 2, 5, 200]) + rng.integers(0, 50)
        return x

    return make


@pytest.mark.parametrize("name", OPERATORS)
def test_a_ragged_batch_with_a_value_for_each_equals_pillow(image, varied, rng, name):
    _, attribute, draw = OPERATORS[name]
    xs = [varied(40, 60) for _ in range(40)] + [varied(70, 700), varied(400, 90)]
    values = [[draw(rng)] if draw else [] for _ in xs]
    attributes = {attribute: [value for (value,) in values]} if draw else {}
    for x, value, y in zip(xs, values, getattr(image, name)(xs, **attributes), strict=True):
        assert np.array_equal(y, with_pillow(name, x, *value)), (x.shape, value)


@pytest.mark.parametrize("name", OPERATORS)
def test_each_image_of_nhwc_has_its_own_value_and_its_own_statistics(image, rng, rocket, name):
    _, attribute, draw = OPERATORS[name]
    photo = np.asarray(Image.open(rocket))
    x = np.stack([photo[9 * at :][:160, :224] // (1 + at % 3) for at in range(7)])
    values = [[draw(rng)] if draw else [] for _ in x]
    found = getattr(image, name)(x, **({attribute: np.array(values)[:, 0]} if draw else {}))
    assert np.array_equal(
        found, [with_pillow(name, one, *v) for one, v in zip(x, values, strict=True)]
    )
    found = getattr(image, name)(photo, **({attribute: values[0][0]} if draw else {}))
    assert np.array_equal(found, with_pillow(name, photo, *values[0]))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_equalize_counts_long_runs_of_one_level_and_narrow_ranges(image, rng, channels):
    for pixels in [511, 512, 577, 3968, 4032, 4100, 8191, 12_345]:
        low = rng.integers(0, 256, channels)
        x = rng.integers(
            low, np.minimum(low + rng.choice([2, 60, 256]), 256), (1, pixels, channels)
        )
        x[:, : pixels * 2 // 3] = rng.choice([0, 63, 64, 128, 200], channels)
        x = x.astype(np.uint8)
        assert np.array_equal(image.equalize(x), with_pillow("equalize", x))


def test_equalize_counts_a_large_image_that_is_mostly_flat(image, rng):
    x = np.full((2100, 2600, 3), 200, np.uint8)
    x[::7] = rng.integers(0, 256, x[::7].shape)
    assert np.array_equal(image.equalize(x), with_pillow("equalize", x))


@pytest.mark.parametrize(
    ("name", "attributes", "given", "expected"),
    [
        ("autocontrast", {}, [[1, 26, 37]], [[0, 177, 254]]),
        ("equalize", {}, [[0] * 300 + [1] * 200 + [2]], [[0] * 300 + [255] * 201]),
        ("brightness", {"factor": 0.7}, [[90, 170]], [[63, 119]]),
        ("contrast", {"factor": 1.1}, [[250, 30]], [[255, 19]]),
        ("contrast", {"factor": 0.1}, [[251, 192]], [[224, 219]]),
        ("saturation", {"factor": 1.1}, [[[220, 150, 50]]], [[[226, 149, 39]]]),
        (
            "sharpness",
            {"factor": 0},
            [[0, 0, 0], [0, 100, 0], [0, 0, 9]],
            [[0, 0, 0], [0, 39, 0], [0, 0, 9]],
        ),
        ("hue", {"shift": 0}, [[[170, 60, 0]]], [[[170, 56, 0]]]),
        ("blur", {"radius": 1}, [[190, 80], [0, 170]], [[120, 115], [92, 113]]),
        ("solarize", {}, [[127, 128]], [[127, 127]]),
    ],
)
def test_the_cases_that_other_arithmetic_gets_wrong(image, name, attributes, given, expected):
    assert getattr(image, name)(np.uint8(given), **attributes).tolist() == expected


@pytest.mark.slow
@pytest.mark.parametrize("shift", [0, -0.37])
def test_hue_equals_pillow_on_every_colour(image, shift):
    colours = np.arange(2**24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()
    assert np.array_equal(image.hue(colours, shift=shift), with_pillow("hue", colours, shift))


def test_autocontrast_is_right_for_every_pair_of_extremes(image):
    low, high = (ends[:, None].astype(float) for ends in np.triu_indices(256, 1))
    if image.device != "cpu" and "llvmpipe" in str(od.describe_devices()):
        low, high = low[::37], high[::37]
    x = np.clip(np.arange(256.0), low, high)
    scale = 255 / (high - low)
    expected = np.clip(x * scale - low * scale, 0, 255).astype(np.uint8)
    assert np.array_equal(
        image.autocontrast(x.astype(np.uint8)[:, None, :, None])[:, 0, :, 0], expected
    )


def test_lookup_equals_pillows_point(image, picture, rng):
    for _ in range(20):
        x = picture(30, 200)
        channels = x.shape[-1]
        table = rng.integers(0, 256, (rng.choice([1, channels]), 256))
        flat = np.broadcast_to(table, (channels, 256)).ravel().tolist()
        expected = np.asarray(Image.fromarray(x.squeeze(2) if channels == 1 else x).point(flat))
        for given in (table.astype(np.uint8), table.astype(np.int32).ravel(), flat):
            assert np.array_equal(image.lookup(x, given), expected.reshape(x.shape))
    levels = image.lookup(np.float32([[0, 0.5, 1, -3, 7]]), 255 - np.arange(256))
    assert np.allclose(levels, [[1, 128 / 255, 0, 1, 0]], 0, 1e-6)


def test_lookup_refuses_a_table_that_does_not_fit(image):
    x = np.zeros((2, 2, 3), np.uint8)
    with pytest.raises(od.Error, match="'table' has shape 255; expected 256 entries, or 3x256"):
        image.lookup(x, np.arange(255))
    with pytest.raises(od.Error, match="sample 1: input 'table' holds 256; expected 0 to 255"):
        image.lookup([x, x], [np.arange(256), np.arange(1, 257)])


def gray_of(x):
    return x if x.shape[-1] == 1 else x @ np.array([[0.299], [0.587], [0.114]])


def smoothed(x):
    y, height, width = x.copy(), *(max(side - 2, 0) for side in x.shape[:2])
    nine = (
        sum(x[top:, left:][:height, :width] for top in range(3) for left in range(3))
        if height and width
        else 0
    )
    y[1:-1, 1:-1] = (nine + 4 * x[1:-1, 1:-1]) / 13
    return y


def stretched(x):
    low, high = x.min((0, 1)), x.max((0, 1))
    return np.where(low == high, x, (x - low) / np.where(low == high, 1, high - low))


def hue_turned(x, shift):
    def turn(pixel):
        hue, *rest = colorsys.rgb_to_hsv(*pixel)
        return colorsys.hsv_to_rgb((hue + shift) % 1, *rest)

    return x if x.shape[-1] == 1 else np.apply_along_axis(turn, 2, x)


def blending(base):
    return lambda x, factor: np.clip(base(x) + factor * (x - base(x)), 0, 1)


FORMULAS = {
    "invert": (lambda x: 1 - x, []),
    "posterize": (lambda x, bits: np.minimum(np.floor(x * 2**bits), 2**bits - 1) / 2**bits, [3]),
    "solarize": (lambda x, threshold: np.where(x < threshold, x, 1 - x), [0.25]),
    "equalize": (lambda x: with_pillow("equalize", (x * 255.999).astype(np.uint8)) / 255, []),
    "autocontrast": (stretched, []),
    "brightness": (blending(np.zeros_like), [1.3]),
    "contrast": (blending(lambda x: gray_of(x).mean()), [1.7]),
    "saturation": (blending(gray_of), [0.4]),
    "sharpness": (blending(smoothed), [1.9]),
    "hue": (hue_turned, [-0.3]),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_floats_follow_the_formula_unrounded(image, picture, name):
    formula, value = FORMULAS[name]
    xs = [picture(30, 70, np.float32) for _ in range(12)]
    found = getattr(image, name)(xs, **({OPERATORS[name][1]: value[0]} if value else {}))
    for x, y in zip(xs, found, strict=True):
        expected, colours = x.astype(float), 1 if x.shape[-1] < 3 else 3
        expected[..., :colours] = formula(expected[..., :colours], *value)
        assert np.allclose(y, expected, 0, 1e-5), x.shape


@pytest.mark.parametrize("radius", [0.7, 2, 9.5])
def test_the_blur_of_floats_has_that_variance_and_is_near_that_of_bytes(image, picture, radius):
    point = np.zeros((1, 101), np.float32)
    point[0, 50] = 1
    spread = image.blur(point, radius=radius)[0]
    assert np.allclose([spread.sum(), spread @ np.arange(-50, 51) ** 2], [1, radius**2], 1e-4)
    x = picture(50, 90)
    rounded = image.blur(x, radius=radius)
    assert np.abs(255 * image.blur(np.float32(x / 255), radius=radius) - rounded).max() <= 3


@pytest.mark.parametrize("name", OPERATORS)
def test_empty_images_stay_empty(image, rng, name):
    _, attribute, draw = OPERATORS[name]
    for shape in [(0, 5, 3), (5, 0), (0, 4, 4, 1)]:
        attributes = {attribute: draw(rng)} if draw else {}
        assert getattr(image, name)(np.zeros(shape, np.uint8), **attributes).shape == shape


def test_a_threshold_for_bytes_is_refused_on_floats(image):
    with pytest.raises(od.Error, match="'threshold' is 128; for float32, expected 0 to 1"):
        image.solarize(np.ones((2, 2), np.float32), threshold=128)
    assert image.solarize(np.float32([[0.25, 0.75]])).tolist() == [[0.25, 0.25]]
