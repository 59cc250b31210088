"""Contact sheets, from Python and from the command."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import opdock as od


def crop(x):
    return od.ops.image.resize(x, od.ops.random.crop_box(x), size=(20, 30))


def normalized(x):
    return od.ops.image.normalize(crop(x), mean=od.recipes.MEAN, std=od.recipes.STD, scale=1 / 255)


def stacked(x):
    return od.ops.core.stack(normalized(x))


@pytest.mark.parametrize("function", [crop, normalized, stacked])
def test_a_sheet_has_the_samples_of_a_batch_with_their_colours(rocket, device, function):
    photo = np.asarray(Image.open(rocket))
    sheet = od.preview(od.trace(function), photo, count=5, seed=3, device=device).numpy()
    assert sheet.shape == (2 * 24 + 4, 3 * 34 + 4, 3)
    for at, expected in enumerate(od.trace(crop)([photo] * 5, seed=3)):
        top, left = 4 + 24 * (at // 3), 4 + 34 * (at % 3)
        assert_array_equal(sheet[top : top + 20, left : left + 30], expected)


def test_several_images_of_a_sample_are_a_row(rocket):
    graph = od.trace(
        lambda x: (*od.recipes.dino(x, 20, 10, small_crops=3), od.ops.random.crop_box(x))
    )
    assert od.preview(graph, rocket.read_bytes(), count=2).shape == (
        2 * 24 + 4,
        2 * 24 + 3 * 14 + 4,
        3,
    )


@pytest.mark.parametrize("decodes", [False, True])
def test_the_command_draws_the_same(opdock, rocket, decodes):
    graph = od.trace(lambda x: od.recipes.deit(od.ops.codec.decode(x) if decodes else x, 16))
    graph.save("graph.json")
    opdock("run", "graph.json", rocket, "--preview", "16", "--seed", "1", "-o", "grid.png")
    assert_array_equal(
        Image.open("grid.png"), od.preview(graph, rocket.read_bytes(), seed=1).numpy()
    )
    assert "takes 1 input" in opdock.refuses(
        2, "run", "graph.json", rocket, rocket, "--preview", "4", "-o", "two.png"
    )
    assert "1 to 1024" in opdock.refuses(
        1, "run", "graph.json", rocket, "--preview", "9999", "-o", "many.png"
    )


def test_a_graph_without_an_image(rocket):
    with pytest.raises(od.ArgumentValueError, match="no output of the graph is an image"):
        od.preview(od.trace(lambda x: od.ops.random.coin(x)), rocket.read_bytes())


def test_a_file_may_be_given_by_its_path(rocket):
    graph = od.trace(lambda x: od.ops.image.resize(x, size=8))
    by_path, by_bytes = (
        od.preview(graph, x, count=2) for x in (Path(rocket), Path(rocket).read_bytes())
    )
    assert np.array_equal(by_path, by_bytes)
