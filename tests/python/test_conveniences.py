"""What a notebook expects of a Tensor and of a call."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import opdock as od


def test_a_tensor_prints_its_values(device):
    tensor = od.from_dlpack(np.array([[1, 2], [3, 40]], np.uint8)).to(device)
    lines = [
        "opdock.Tensor([[ 1,  2],",
        f"               [ 3, 40]], shape=(2, 2), dtype='uint8', device='{tensor.device}')",
    ]
    assert repr(tensor).splitlines() == lines
    assert len(repr(od.empty((900, 900), "uint8", device))) < 400


def test_indexing_is_numpys(device, rng):
    array = rng.integers(0, 99, (4, 5, 3), np.int16)
    tensor = od.from_dlpack(array).to(device)
    keys = np.s_[1, -1, :, ::-1, 1:3, ..., None, 9:, np.int64(2), ::2]
    for _ in range(100):
        key = tuple(keys[at] for at in rng.permutation(len(keys))[: rng.integers(1, 4)])
        assert_array_equal(tensor[key].numpy(), array[key], strict=True)
        assert tensor[key].device == tensor.device
    for key in ([2, 0], array[:, :, 0] > 50):
        assert_array_equal(tensor[key].numpy(), array[key], strict=True)
    assert (int(tensor[1][2][0]), float(tensor[1, 2, 0])) == (array[1, 2, 0],) * 2
    assert [row.tolist() for row in tensor] == array.tolist()
    with pytest.raises(IndexError, match="index 4 is out of bounds"):
        tensor[4]


def test_a_view_shares_memory_and_outlives_its_tensor(device):
    tensor = od.from_dlpack(np.zeros((3, 4), np.uint8)).to(device)
    od.ops.core.copy(od.from_dlpack(np.ones(4, np.uint8)).to(device), out=tensor[1])
    column = tensor[:, 2]
    del tensor
    assert column.tolist() == [0, 1, 0]


def test_numpy_and_pillow_take_a_tensor(rocket, device):
    image = od.ops.codec.decode(rocket, device=device)
    expected = np.asarray(Image.open(rocket))
    assert_array_equal(np.asarray(image), expected, strict=True)
    assert_array_equal(Image.fromarray(image), expected)
    assert_array_equal(Image.fromarray(image[::-2, 5:, 1]), expected[::-2, 5:, 1])


def test_paths_one_size_and_wide_boxes(rocket):
    image, box = od.ops.codec.decode(rocket.read_bytes()), np.array([5, 7, 30, 41])
    assert_array_equal(od.ops.codec.decode([rocket, rocket], box)[1], image[5:35, 7:48])
    expected = od.ops.image.resize(od.ops.image.crop(image, box), size=(24, 24))
    assert_array_equal(od.ops.image.resize(image, box, size=24), expected, strict=True)
    with pytest.raises(ValueError, match="'box' holds 4294967296"):
        od.ops.image.crop(image, np.array([2**32, 0, 1, 1]))
    with pytest.raises(FileNotFoundError, match=r"none\.jpg: cannot read the file"):
        od.ops.codec.decode(rocket.with_name("none.jpg"))


def test_a_named_operator_is_replaced_by_its_next_definition(named):
    first = named(lambda x: x + 1, "cell.step")
    graph = od.trace(lambda x: od.ops.cell.step(x))
    named(lambda x: x + 2, "cell.step")
    x = np.zeros(1)
    assert [od.ops.cell.step(x)[0], first(x)[0], graph(x)[0]] == [2, 1, 1]
    with pytest.raises(ValueError, match="is taken by a plugin's operator"):
        named(lambda x: x, "image.gray")
