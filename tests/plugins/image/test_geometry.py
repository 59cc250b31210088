"""Sizes, the rarer filters, padding, letterboxing, batches and YUV, beside their references."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import opdock as od


def by_pillow(pixels, size, name):
    channels = (Image.fromarray(np.ascontiguousarray(plane)) for plane in pixels.transpose(2, 0, 1))
    return np.dstack([one.resize(size[::-1], Image.Resampling[name.upper()]) for one in channels])


@pytest.mark.parametrize("name", ["lanczos", "box", "hamming"])
def test_the_filters_have_pillows_bytes(image, picture, rng, name):
    pictures = [picture(90, 130) for _ in range(12)] + [picture(3, 3000), picture(900, 5)]
    sizes = rng.integers(1, 100, (len(pictures), 2))
    for pixels, size, result in zip(
        pictures, sizes, image.resize(pictures, shape=sizes, filter=name), strict=True
    ):
        assert_array_equal(result, by_pillow(pixels, tuple(size), name), strict=True)
    floats = picture(40, 50, np.float32)
    assert_allclose(
        image.resize(floats, size=(23, 61), filter=name), by_pillow(floats, (23, 61), name), 0, 1e-5
    )


def test_known_values(image):
    row, pair = np.uint8([[0, 100, 255]]), np.uint8([[[255, 0, 0, 255], [0, 255, 0, 10]]])
    for name, expected in {"box": [50, 255], "hamming": [28, 212], "lanczos": [23, 209]}.items():
        assert image.resize(row, size=(1, 2), filter=name).tolist() == [expected]
    assert image.resize(pair, size=1, premultiply=True).ravel().tolist() == [245, 9, 0, 133]
    assert image.resize(pair, size=1).ravel().tolist() == [128, 128, 0, 133]


@pytest.mark.parametrize("name", ["bilinear", "lanczos", "nearest"])
def test_premultiplied_alpha_is_pillows(image, picture, rng, name):
    pictures = [picture(40, 60, channels=channels) for channels in (2, 4, 4, 3)]
    pictures.append(rng.integers(0, 3, (19, 31, 4), np.uint8))
    for pixels, result in zip(
        pictures, image.resize(pictures, size=(19, 31), filter=name, premultiply=True), strict=True
    ):
        assert_array_equal(
            result, Image.fromarray(pixels).resize((31, 19), Image.Resampling[name.upper()])
        )


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        ((375, 500), {"longer": 1024}, (768, 1024)),
        ((1000, 333), {"longer": 100}, (100, 33)),
        ((1, 1000), {"longer": 100}, (1, 100)),
        ((300, 640), {"shorter": 800, "max_size": 1333}, (625, 1333)),
        ((480, 640), {"shorter": 800, "max_size": 1333}, (800, 1066)),
        ((50, 20), {"max_size": 99}, (50, 20)),
        ((350, 500), {"multiple": 28}, (336, 504)),
        ((9, 500), {"longer": 250, "multiple": 32}, (32, 256)),
    ],
)
def test_sizes(shape, options, expected):
    assert od.ops.image.resize(np.zeros(shape, np.uint8), **options).shape == expected


def test_requests_that_contradict_each_other():
    x = np.zeros((4, 4), np.uint8)
    for options in ({"size": 3, "multiple": 2}, {"longer": 3, "shorter": 2}):
        with pytest.raises(ValueError, match="not both"):
            od.ops.image.resize(x, **options)
    with pytest.raises(ValueError, match="only for the filters bilinear and bicubic"):
        od.ops.image.resize(x, size=2, filter="box", antialias=False)
    with pytest.raises(
        TypeError, match="int64; expected uint8, uint16 or float32, or filter=nearest"
    ):
        od.ops.image.resize(x.astype(int), size=2)
    with pytest.raises(
        ValueError, match="'value' holds 128; for int8, expected an integer from -128 to 127"
    ):
        od.ops.image.pad(x.astype("i1"), size=9, value=128)


def any_pixels(rng, dtype, channels):
    return rng.integers(0, 100, (*rng.integers(7, 40, 2), channels)).astype(dtype)


@pytest.mark.parametrize(
    ("dtype", "channels"),
    [("u1", 3), ("f4", 1), ("u1", 7), ("u2", 3), ("i8", 1), ("f2", 2), ("c16", 1), ("?", 5)],
)
def test_moving_any_pixels(image, rng, dtype, channels):
    x = any_pixels(rng, dtype, channels)[::-1]
    height, width = x.shape[:2]

    def same(got, expected):
        assert_array_equal(got, expected, strict=True)

    def padded(down, across, **options):
        return np.pad(x, [down, across, (0, 0)], **options or {"constant_values": 1})

    same(image.crop(x, np.array([1, 2, 5, 4])), x[1:6, 2:6])
    same(image.crop(x, size=(height - 3, width), rounding="floor"), x[1:-2])
    same(image.flip([x, x[1:]])[1], x[1:, ::-1])
    same(image.flip(np.stack([x, x]), [False, True], axis="vertical")[1], x[::-1])
    same(image.pad(x, top=1, right=4, value=1), padded((1, 0), (0, 4)))
    same(
        image.pad(x, multiple=16, anchor="top_left", value=1),
        padded((0, -height % 16), (0, -width % 16)),
    )
    same(
        image.pad(x, size=50, anchor="bottom_left", left=2, value=1),
        padded((50 - height, 0), (2, 48 - width)),
    )
    same(
        image.window(x, np.array([-3, 2, height + 9, width]), border="reflect"),
        padded((3, 6), (0, 2), mode="symmetric")[:, 2:],
    )
    same(image.channels(x, order=[channels - 1, 0, 0]), x[..., [-1, 0, 0]])

    places = Image.fromarray(np.arange(1, height * width + 1, dtype="i4").reshape(height, width))
    pixels = np.concatenate([np.ones((1, channels), dtype), x.reshape(-1, channels)])
    same(
        image.resize(x, size=(31, 17), filter="nearest"),
        pixels[np.array(places.resize((17, 31), 0))],
    )
    same(
        image.rotate(x, angle=33, expand=True, fill=1),
        pixels[np.array(places.rotate(33, expand=True))],
    )
    matrix = [0.9, 0.1, -2, 0.2, 1.1, 1, 0.004, 0.002]
    same(
        image.warp(x, matrix=matrix, fill=1),
        pixels[np.array(places.transform(places.size, Image.PERSPECTIVE, matrix))],
    )


def test_floor_is_pytorchs_nearest(image, rng):
    torch = pytest.importorskip("torch", reason="it comes with ./dev test --all")
    for dtype in ("u1", "f8") * 10:
        x, size = any_pixels(rng, dtype, 1)[..., 0], rng.integers(1, 90, 2).tolist()
        expected = torch.nn.functional.interpolate(torch.tensor(x)[None, None].float(), size)[0, 0]
        assert_array_equal(image.resize(x, size=size, filter="floor"), expected)


@pytest.mark.parametrize("name", ["bilinear", "bicubic", "lanczos", "box"])
def test_sixteen_bits_have_pillows_values(image, rng, name):
    for shape, size in [((31, 40, 3), (17, 55)), ((9, 40, 1), (9, 13)), ((700, 3, 2), (20, 5))]:
        x = rng.integers(10000, 50000, shape, np.uint16)
        expected = by_pillow(x, size, name)
        assert_array_equal(
            image.resize(x, None, True, size=size, filter=name), expected[:, ::-1], strict=True
        )
        scaling = {"mean": 0.5, "std": 0.25, "scale": 1 / 65535}
        floats = (expected.transpose(2, 0, 1) / 65535 - 0.5) * 4
        assert_allclose(
            image.resize_normalize(x, size=size, filter=name, **scaling), floats, 0, 1e-6
        )
        assert_allclose(image.normalize(expected, **scaling), floats, 0, 1e-6)
    edge = image.resize(np.uint16([[0, 0, 65535, 65535]]), size=(1, 16), filter=name)[0]
    assert edge[:8].max() < 32768 <= edge[8:].min()  # an overshoot does not wrap around
    with pytest.raises(ValueError, match=r"uint16, from 0 to 65535, .* scale=1/65535"):
        image.normalize(x, mean=0.5, std=0.25)


def test_letterbox_has_opencvs_bytes(device, picture):
    pictures = [picture(150, 150) for _ in range(30)] + [picture(128, 96)[:1].repeat(128, 0)]
    with od.fallback("error"):
        results = od.ops.image.letterbox(pictures, size=(64, 48), device=device)
    for pixels, result, matrix in zip(pictures, *results, strict=True):
        height, width = pixels.shape[:2]
        rows, columns = (
            max(1, round(side * min(64 / height, 48 / width))) for side in (height, width)
        )
        top, left = (64 - rows) // 2, (48 - columns) // 2
        expected = np.full((64, 48, pixels.shape[2]), 114, np.uint8)
        expected[top : top + rows, left : left + columns] = np.atleast_3d(
            cv2.resize(pixels, (columns, rows))
        )
        assert_array_equal(result, expected, strict=True)
        corners = od.ops.points.transform(
            np.array([[left, top], [left + columns, top + rows]]), matrix=matrix
        )
        assert_allclose(corners, [[0, 0], [width, height]], 0, 1e-4)


def test_letterbox_options(rng):
    frame = rng.random((108, 192, 3), np.float32)
    boxed, matrix = od.ops.image.letterbox(frame, size=640, multiple=32, value=0.5)
    assert (boxed.shape, matrix.tolist()) == (
        (384, 640, 3),
        pytest.approx([0.3, 0, 0, 0, 0.3, -3.6]),
    )
    assert_allclose(boxed[12:-12], cv2.resize(frame, (640, 360)), 0, 1e-5)
    assert_array_equal(
        od.ops.image.letterbox(frame, size=200, enlarge=False)[0][46:-46, 4:-4], frame
    )


@pytest.mark.parametrize("dtype", ["u1", "f4", "f2"])
def test_a_batch_is_padded_to_its_largest(device, rng, dtype):
    images = [any_pixels(rng, dtype, 3) for _ in range(4)]
    size = np.max([x.shape[:2] for x in images], 0)
    room = [[(0, more) for more in size - x.shape[:2]] for x in images]
    expected = np.stack(
        [np.pad(x, [*r, (0, 0)], constant_values=7) for x, r in zip(images, room, strict=True)]
    )
    for layout, axes in {"hwc": (0, 1, 2), "chw": (2, 0, 1)}.items():
        batch, mask = od.ops.image.collate(
            [x.transpose(axes) for x in images], layout=layout, value=7, device=device
        )
        assert_array_equal(batch, [x.transpose(axes) for x in expected], strict=True)
        assert_array_equal(
            mask,
            [np.pad(np.ones(x.shape[:2], int), r) for x, r in zip(images, room, strict=True)],
            strict=True,
        )
    assert od.ops.image.collate(images, layout="hwc", size=41, multiple=8)[0].shape == (
        4,
        48,
        48,
        3,
    )
    with pytest.raises(ValueError, match=r"sample 1: .* does not fit attribute 'size'"):
        od.ops.image.collate([images[0][:2, :2], images[1]], layout="hwc", size=5)


def test_patches(image, rng):
    images = [rng.random((3, 12, 18), np.float32), rng.random((3, 6, 6), np.float32)]
    blocks = [
        x.reshape(3, -1, 2, 3, x.shape[2] // 6, 2, 3).transpose(1, 4, 2, 5, 0, 3, 6) for x in images
    ]
    expected = np.concatenate([x.reshape(-1, 3, 1, 9).repeat(2, 2).reshape(-1, 54) for x in blocks])
    assert_array_equal(image.patches(images, size=3, merge=2, repeat=2), expected, strict=True)
    assert_array_equal(
        image.patches(
            [x.transpose(1, 2, 0) for x in images], size=3, merge=2, repeat=2, layout="hwc"
        ),
        expected,
    )
    with pytest.raises(ValueError, match="sample 1: input 'x' is 6x5; expected multiples of 3"):
        image.patches([images[0], images[1][..., 1:]], size=3)


@pytest.mark.parametrize("layout", ["nv12", "i420"])
def test_yuv_is_opencvs(image, rng, layout):
    frames = [
        rng.integers(0, 256, (3 * rows, 2 * columns + 9), np.uint8)[:, :-9]
        for rows, columns in [(1, 1), (7, 33), (12, 5)]
    ]
    code = getattr(cv2, f"COLOR_YUV2RGB_{layout.upper()}")
    for frame, result in zip(frames, image.from_yuv(frames, layout=layout), strict=True):
        assert_array_equal(result, cv2.cvtColor(frame.copy(), code), strict=True)
    with pytest.raises(ValueError, match="an even width"):
        image.from_yuv(frames[1][:, 1:])


@pytest.mark.parametrize("extent", ["limited", "full"])
@pytest.mark.parametrize(
    ("matrix", "red", "blue"),
    [("bt601", 0.299, 0.114), ("bt709", 0.2126, 0.0722), ("bt2020", 0.2627, 0.0593)],
)
def test_yuv_follows_the_standards(image, rng, matrix, red, blue, extent):
    frame = rng.integers(16, 256, (30, 40), np.uint8)
    y, (u, v) = (
        frame[:20] * 1.0,
        (frame[20:, at::2].repeat(2, 0).repeat(2, 1) - 128.0 for at in (0, 1)),
    )
    if extent == "limited":
        y, u, v = (y - 16) * 255 / 219, u * 255 / 224, v * 255 / 224
    r, b = y + 2 * (1 - red) * v, y + 2 * (1 - blue) * u
    expected = np.dstack([r, (y - red * r - blue * b) / (1 - red - blue), b]).clip(0, 255)
    is_opencvs = (matrix, extent) == ("bt601", "limited")
    assert_allclose(
        image.from_yuv(frame, matrix=matrix, range=extent),
        expected,
        0,
        0.75 if is_opencvs else 0.501,
    )
