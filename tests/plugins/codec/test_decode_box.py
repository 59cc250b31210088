"""A box gives that part of the whole image, whatever decodes it."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import opdock as od

decode = od.ops.codec.decode


def boxes_in(rng, height, width, count):
    """Half of the sides are short, and many lie at an edge."""

    def side(extent):
        length = rng.integers(1, min(extent, rng.choice([4, extent])) + 1)
        return np.clip(rng.integers(-9, extent + 9), 0, extent - length), length

    sides = [(side(height), side(width)) for _ in range(count)]
    return [np.int32([top, left, rows, columns]) for (top, rows), (left, columns) in sides]


def check(rng, file, count, **options):
    whole = decode(file, **options).numpy()
    boxes = [*boxes_in(rng, *whole.shape[:2], count), np.int32([0, 0, *whole.shape[:2]])]
    for got, box in zip(decode(file, boxes, **options), boxes, strict=True):
        top, left, height, width = box
        expected = whole[top : top + height, left : left + width]
        assert_array_equal(od.from_dlpack(got).numpy(), expected, str(box), strict=True)


@pytest.mark.parametrize("sampling", ["444", "422", "420", "440", "411"])
@pytest.mark.parametrize("size", [(75, 101), (64, 96), (33, 17), (2, 3)])
@pytest.mark.parametrize("restarts", [0, 2])
def test_each_sampling(rng, sampling, size, restarts):
    factor = getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")
    options = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factor, cv2.IMWRITE_JPEG_RST_INTERVAL, restarts]
    noise = rng.integers(0, 256, (*size, 3), np.uint8)
    check(rng, cv2.imencode(".jpg", noise, options)[1].tobytes(), 300)


@pytest.mark.parametrize("mode", ["rgb", "gray", "unchanged"])
def test_each_kind_of_file(rng, host_files, saved, oriented, photo, device, mode):
    files = [saved(photo.convert("L"), "JPEG"), *(oriented(photo, "JPEG", k) for k in range(1, 9))]
    if mode == "unchanged":
        files.append(saved(Image.frombytes("I;16", (9, 7), rng.bytes(126)), "PNG"))
    for file in host_files + files:
        check(rng, file, 6, mode=mode, device=device)


@pytest.mark.parametrize("sampling", [0, 1, 2, "gray"])
@pytest.mark.parametrize("restarts", [0, 1])
def test_whether_a_file_is_damaged_does_not_depend_on_the_box(
    rng, saved, landscape, device, sampling, restarts
):
    def outcome(*inputs):
        try:
            return od.from_dlpack(decode(*inputs, device=device)).numpy()
        except od.DataError as error:
            return str(error)

    refused = 0
    for _ in range(40):
        size = rng.integers(20, 200, 2)
        image = landscape(*size).convert("L" if sampling == "gray" else "RGB")
        options = {} if sampling == "gray" else {"subsampling": sampling}
        file = saved(image, "JPEG", quality=95, restart_marker_rows=restarts, **options)
        at = rng.integers(file.index(b"\xff\xda") + 14, len(file) - 2)
        damaged = (
            file[:at] + rng.bytes(rng.integers(3)) + file[at:-2][rng.integers(300) :] + file[-2:]
        )
        whole = outcome(damaged)
        refused += isinstance(whole, str)
        for box in [np.int32([0, 0, 1, 1]), *boxes_in(rng, *size, 6)]:
            top, left, height, width = box
            part = whole if isinstance(whole, str) else whole[top:, left:][:height, :width]
            assert_array_equal(outcome(damaged, box), part)
    assert refused > 10


def test_a_training_graph_refuses_a_file_with_a_piece_cut_out(saved, landscape):
    def train(data):
        image = decode(data)
        box = od.ops.random.crop_box(image)
        return od.ops.image.resize_normalize(image, box, size=(8, 8), mean=128, std=64)

    graph, file = od.trace(train), saved(landscape(427, 640), "JPEG", quality=90)
    for seed in range(50):
        with pytest.raises(od.DataError, match="premature end"):
            graph(file[:5000] + file[5000 + 4096 :], seed=seed)


def test_a_truncated_file_is_refused_wherever_the_box_lies(saved, photo):
    with pytest.raises(od.DataError, match="truncated"):
        decode(saved(photo, "JPEG")[:-40], (0, 0, 1, 1))


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ((0, 0, 75, 101), "inside the image of 101x75"),
        ((0, 0, 0, 1), "one pixel"),
        ((1, 1), "shape 2"),
    ],
)
def test_a_wrong_box_is_refused(oriented, photo, box, message):
    with pytest.raises(ValueError, match=message):
        decode(oriented(photo, "JPEG", 6), box)
