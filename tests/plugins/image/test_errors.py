"""Bad arguments of the image operators are named, with their sample."""

import re

import numpy as np
import pytest

import opdock as od

RGB = np.zeros((20, 30, 3), np.uint8)
FUSED = {"size": (8, 8), "mean": 0, "std": 1}
MOST = 2**31 - 1


@pytest.mark.parametrize(("name", "attributes"), [("crop", {}), ("resize_normalize", FUSED)])
@pytest.mark.parametrize(
    "box",
    [
        (-1, 0, 5, 5),
        (0, -1, 5, 5),
        (16, 0, 5, 5),
        (0, 26, 5, 5),
        (0, 0, 0, 5),
        (3, 3, 5, -1),
        (MOST, 0, MOST, 5),
        (0, 1, 5, MOST),
    ],
)
def test_a_box_outside_the_image(image, name, attributes, box):
    good = np.int32([15, 25, 5, 5])
    call = getattr(image, name)
    with pytest.raises(ValueError, match=rf"sample 1.*'box' is \(top {box[0]}, .*20x30") as caught:
        call([RGB] * 3, [good, np.int32(box), good], **attributes)
    assert caught.value.sample == 1
    with pytest.raises(ValueError, match="'box' of image 2"):
        call(np.stack([RGB] * 3), np.int32([good, good, box]), **attributes)
    assert not call(RGB, good, **attributes).any()


@pytest.mark.parametrize("name", ["crop", "pad", "resize", "resize_normalize"])
@pytest.mark.parametrize(
    "size", [(0, 5), (5, -1), (5, 5, 5), (1, 2**40), (2**20, 2**20), (2**62,) * 2]
)
def test_a_zero_or_huge_size(image, name, size):
    attributes = FUSED if name == "resize_normalize" else {}
    with pytest.raises(ValueError, match=f"image.{name}.*'size'"):
        getattr(image, name)(RGB, **attributes | {"size": size})


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "message"),
    [
        ("gaussian_blur", [RGB], {"size": 4}, "'size' is 4; expected an odd number"),
        ("gaussian_blur", [RGB], {"size": 33}, "'size'"),
        ("gaussian_blur", [RGB], {"sigma": -1}, "'sigma' is -1"),
        ("gaussian_blur", [RGB], {"sigma": np.nan}, "'sigma'"),
        ("threshold", [RGB], {"value": np.nan}, "'value'"),
        ("normalize", [RGB], {"mean": 0, "std": (1, 0, 1)}, "'std' holds 0"),
        ("normalize", [RGB], {"mean": 0, "std": 1e-60}, "'std' is 1e-60"),
        ("normalize", [RGB], {"mean": 1e60, "std": 1}, "'mean' is 1e+60"),
        ("resize_normalize", [RGB], FUSED | {"std": 0}, "'std' is 0"),
        ("resize_normalize", [RGB, None, np.bool_([1, 0])], FUSED, "'flag' has shape 2"),
        ("resize", [RGB], {}, "either attribute 'size' or 'shorter'"),
        ("resize", [RGB], {"size": (2, 2), "shorter": 2}, "not both"),
        ("resize", [RGB], {"shorter": 0}, "'shorter'"),
        ("resize", [RGB], {"shorter": 2**30}, "20x30 into 1073741824x1610612736, over the"),
        ("resize", [RGB[:0]], {"size": (2, 2)}, "'x' is 0x30 pixels"),
        ("resize", [RGB.transpose(2, 0, 1)], {"size": (2, 2)}, "30 channels (shape 3x20x30)"),
        ("crop", [RGB], {}, "either input 'box' or attribute 'size'"),
        ("crop", [RGB, (0, 0, 1)], {}, "'box' has shape 3; expected 4"),
        ("crop", [np.stack([RGB] * 2), np.int32([[0, 0, 1, 1], [0, 0, 1, 2]])], {}, "ragged"),
        ("pad", [RGB], {"size": (40, 40), "value": 256}, "'value' holds 256"),
        ("flip", [RGB[0, 0]], {}, "rank 1"),
    ],
)
def test_a_bad_argument_is_named(image, name, inputs, attributes, message):
    with pytest.raises(ValueError, match=f"image.{name}.*{re.escape(message)}") as caught:
        getattr(image, name)(*inputs, **attributes)
    assert isinstance(caught.value, od.Error)


@pytest.mark.parametrize(
    ("name", "attributes", "message"),
    [
        ("normalize", {"mean": (1, 2, 3), "std": 1}, "'mean' has 3 items, but input 'x' has 2"),
        ("resize_normalize", FUSED | {"std": (1, 2, 3)}, "'std' has 3 items"),
        ("crop", {"size": (20, 30)}, "'size' is 20x30, which does not fit in the image of 19x30"),
    ],
)
def test_an_attribute_that_one_sample_does_not_fit(image, name, attributes, message):
    with pytest.raises(ValueError, match=f"sample 2.*{re.escape(message)}"):
        getattr(image, name)([RGB, RGB, RGB[1:, :, :2]], **attributes)


def test_outputs_that_overlap_are_named():
    outs = [np.empty_like(RGB) for _ in range(2)]
    with pytest.raises(ValueError, match="output 'y' of sample 0 and output 'y' of sample 2"):
        od.ops.image.flip([RGB] * 3, out=[*outs, outs[0]])
