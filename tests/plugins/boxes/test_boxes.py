"""Boxes and points follow an image, and come back."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opdock as od

image, boxes, points = od.ops.image, od.ops.boxes, od.ops.points
BOX = np.array([[12, 8, 30, 20]], np.float32)
PART, BEYOND = np.array([4, 6, 30, 40]), np.array([-5, -3, 30, 60])


@pytest.mark.parametrize(
    ("step", "inputs", "told"),
    [
        (lambda x: image.resize(x, size=(80, 150), filter="nearest"), [], {}),
        (lambda x: image.resize(x, PART, True, size=(90, 80), filter="nearest"), [PART, True], {}),
        (lambda x: image.crop(x, PART), [PART], {}),
        (lambda x: image.crop(x, size=(33, 39)), [], {"step": "crop"}),
        (
            lambda x: image.crop(x, size=(33, 39), rounding="floor"),
            [],
            {"step": "crop", "rounding": "floor"},
        ),
        (lambda x: image.pad(x, size=(47, 61)), [], {"step": "pad"}),
        (
            lambda x: image.pad(x, size=64, anchor="top_right"),
            [],
            {"step": "pad", "anchor": "top_right"},
        ),
        (lambda x: image.pad(x, top=20, left=3), [], {"step": "pad", "top": 20, "left": 3}),
        (lambda x: image.pad(x, size=71, right=9), [], {"step": "pad", "right": 9}),
        (lambda x: image.window(x, BEYOND), [BEYOND], {}),
        (lambda x: image.flip(x), [], {"step": "flip"}),
        (lambda x: image.flip(x, False), [None, False], {"step": "flip"}),
        (lambda x: image.flip(x, axis="vertical"), [], {"step": "flip_vertical"}),
        (lambda x: image.rotate(x, angle=90, expand=True), [], {"step": "rotate", "angle": 90}),
        (
            lambda x: image.rotate(x, angle=-90, center=(20, 18)),
            [],
            {"step": "rotate", "angle": -90, "center": (20, 18)},
        ),
    ],
)
def test_a_box_stays_around_its_object_and_comes_back(step, inputs, told):
    x = np.zeros((40, 50), np.uint8)
    x[8:20, 12:30] = 1
    y = step(x)
    matrix = points.matrix(x, y, *inputs, **told)
    rows, columns = y.nonzero()
    moved = boxes.transform(BOX, matrix=matrix, inverse=True)
    assert_allclose(
        moved, [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]], 0, 1e-4
    )
    assert_allclose(boxes.transform(moved, matrix=matrix), BOX, 0, 1e-4)


def test_points_follow_a_perspective_warp(rng):
    matrix, x = [0.5, 0.1, 2, -0.1, 0.6, 5, 0.001, 0.002], rng.permutation(1200).reshape(30, 40)
    centres = np.stack(np.meshgrid(np.arange(10, 30), np.arange(20)), -1) + 0.5
    sources = points.transform(centres, matrix=matrix)
    assert_array_equal(
        image.warp(x, matrix=matrix)[:20, 10:30], x[tuple(sources.astype(int).T[::-1])].T
    )
    assert_allclose(points.transform(sources, matrix=matrix, inverse=True), centres, 0, 1e-4)


def test_vanished_boxes_go_with_their_labels():
    x = np.zeros((40, 50), np.uint8)
    clipped = boxes.clip(np.array([[-5, 2, 9, 99], [60, 0, 70, 9], [1, 1, 3, 3], [9, 9, 4, 4]]), x)
    kept, labels = boxes.keep(clipped, np.arange(8, dtype="i2").reshape(4, 2))
    assert (kept.tolist(), labels.tolist()) == ([[0, 2, 9, 40], [1, 1, 3, 3]], [[0, 1], [4, 5]])
    assert boxes.keep(clipped, min_area=5)[1].tolist() == [0]
    assert boxes.keep(clipped, None, x[:30])[1].tolist() == [2]


@pytest.mark.parametrize("none", [np.zeros((0, 4), "f"), np.zeros(0)])
def test_an_image_without_boxes(none):
    moved = (
        boxes.transform([none, BOX], matrix=[2, 0, 0, 0, 2, 0])
        if none.ndim > 1
        else [boxes.convert(none)]
    )
    assert [part.shape for part in boxes.keep(moved[0], np.zeros(0, int))] == [(0, 4), (0,)]


def test_formats_are_torchvisions(rng):
    ops = pytest.importorskip("torchvision.ops", reason="it comes with ./dev test --all")
    import torch

    given = rng.random((9, 4), np.float32) * 99
    for source in ("xyxy", "xywh", "cxcywh"):
        for target in ("xyxy", "xywh", "cxcywh"):
            expected = ops.box_convert(torch.tensor(given), source, target)
            assert_allclose(boxes.convert(given, source=source, target=target), expected, 0, 2e-5)
    assert boxes.convert(BOX, np.zeros((40, 60)), target="xywh")[0].tolist() == pytest.approx(
        [0.2, 0.2, 0.3, 0.3]
    )


def test_wrong_input_names_its_sample():
    same = [1, 0, 0, 0, 1, 0]
    for call, message in [
        (
            lambda: boxes.transform([BOX, BOX * np.nan], matrix=same),
            "sample 1: .*holds -?nan in row 0",
        ),
        (lambda: boxes.keep([BOX, BOX * np.inf]), "sample 1: .*holds inf"),
        (
            lambda: boxes.convert([BOX, BOX[:, :3]]),
            "sample 1: input 'boxes' has shape 1x3; expected Nx4",
        ),
        (lambda: boxes.keep([BOX, BOX], [np.ones(1), np.ones(2)]), "sample 1: .*there are 1 boxes"),
        (lambda: boxes.transform(BOX, matrix=[1, 2, 0, 2, 4, 0], inverse=True), "has no inverse"),
        (
            lambda: points.transform(np.ones(2), matrix=[*same, -1, 0]),
            r"takes \(1, 1\) to infinity",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_a_normalized_image_in_planes_is_not_read_as_three_rows():
    x = np.zeros((40, 50, 3), np.uint8)
    planes = image.normalize(x, mean=0, std=255)
    for call in (lambda: boxes.clip(BOX, planes), lambda: points.matrix(x, planes)):
        with pytest.raises(od.Error, match="3x40x50, which looks like CHW"):
            call()
    assert boxes.clip(BOX, planes.transpose(1, 2, 0)).tolist() == BOX.tolist()
