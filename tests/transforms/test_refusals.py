"""What cannot be converted is an error that names it, or with python=True a Python operator."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import opdock as od


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Lambda(abs)", "Lambda: it has no native form. With python=True"),
        ("RandomApply([ElasticTransform()])", "ElasticTransform: it has no native form"),
        (
            "Compose([PILToTensor(), RandAugment()])",
            "RandAugment: the library warps a tensor otherwise",
        ),
        ("Compose([PILToTensor(), Resize(9, antialias=False)])", "Resize: on a tensor, only"),
        ("Compose([PILToTensor(), Normalize([0], [1])])", "Normalize: it gets uint8"),
        (
            "Compose([PILToTensor(), RandomErasing(value='random')])",
            "RandomErasing: it would put normal noise into uint8",
        ),
        ("RandomApply([Grayscale()])", "RandomApply: its images would differ in their channels"),
        ("Pad(1, fill=300)", "Pad: its fill is 300"),
        ("GaussianBlur(65)", "GaussianBlur: its kernel_size"),
    ],
)
def test_the_step_and_the_reason_are_named(tv, text, message):
    with pytest.raises(od.UnsupportedError, match=f"from_transform: torchvision.*{message}"):
        od.from_transform(eval(text, vars(tv).copy()))


def test_subclasses_and_functions_are_not_guessed_at(tv):
    class Resize(tv.Resize):
        pass

    with pytest.raises(od.UnsupportedError, match=r"<locals>\.Resize: it is a subclass of Resize"):
        od.from_transform(Resize(9))
    with pytest.raises(od.UnsupportedError, match="<lambda>: it has no native form"):
        od.from_transform(tv.Compose([lambda x: x]))


@pytest.mark.parametrize("given", [None, "resize", int])
def test_what_is_no_transform(given):
    with pytest.raises(od.ArgumentTypeError, match="is not a transform"):
        od.from_transform(given)


def test_mixing_that_is_not_understood(v2, timm_data):
    for transform, message in [
        (v2.MixUp(), "num_classes is None"),
        ([v2.MixUp(num_classes=2), v2.CutMix(num_classes=2)], "mixes the batch twice"),
        (v2.RandomChoice([v2.MixUp(num_classes=2), v2.Identity()]), "only some samples"),
        (timm_data.Mixup(multi_label=True), "multi_label"),
        (timm_data.create_transform(32, naflex=True), "ResizeToSequence"),
    ]:
        with pytest.raises(od.UnsupportedError, match=message):
            od.from_transform(transform)
    with pytest.raises(od.UnsupportedError, match=r"multi_label(?!.*python=True)"):
        od.from_transform(timm_data.Mixup(multi_label=True), python=True)


@pytest.mark.parametrize("python", [False, True])
def test_steps_that_cut_an_image_up_do_not_advise_python(tv, timm_data, python):
    for transform in [tv.FiveCrop(8), tv.TenCrop(8), timm_data.naflex_transforms.Patchify(4)]:
        with pytest.raises(od.UnsupportedError, match=r"apply it after the graph$"):
            od.from_transform([tv.ToTensor(), transform], python=python)


def test_python_runs_only_the_steps_that_need_it(tv, photographs, by_library, device):
    steps = [
        tv.Resize((20, 30), tv.InterpolationMode.LANCZOS),
        lambda x: x.convert("L"),
        tv.Pad(1),
        tv.PILToTensor(),
    ]
    steps += [
        tv.RandomApply([tv.RandomRotation((30, 30))], 0.999),
        tv.RandomInvert(1),
        tv.Lambda(lambda x: x / 2),
    ]
    transform = tv.Compose(steps)
    graph = od.from_transform(transform, python=True)
    names = [step.name for step in graph.explain().steps]
    assert {"image.window", "image.invert", "switch"} <= set(names)
    with od.fallback("error"):
        result = od.from_dlpack(graph(photographs[0], seed=0, device=device)).numpy()
    assert_array_equal(result, by_library(transform, photographs[0]), strict=True)


def test_the_usual_mistakes_of_a_move_from_dataloader_name_their_remedy(v2, photos):
    folder = od.ImageFolder(photos)
    for transform in (v2.RandomResizedCrop(8), v2.Resize((8, 8))):
        with pytest.raises(od.Error, match="decode=True in from_transform"):
            next(iter(od.Loader(folder, od.from_transform(transform))))
    graph = od.from_transform(transform, decode=True)
    with pytest.raises(od.Error, match="If these are pixels, do not decode them"):
        next(iter(od.Loader([Image.open(folder[0][0])], graph)))
    with pytest.raises(od.ArgumentTypeError, match="from_transform gives"):
        od.Loader(folder, transform)
    assert od.Loader(folder, graph).dataset.samples == list(folder)


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_only_bytes_are_scaled_as_bytes(tv, dtype):
    for steps in ([], [tv.Resize((4, 4))]):
        with pytest.raises(od.Error, match=f"dtype {dtype}, but this step scales it as uint8"):
            od.from_transform([*steps, tv.ToTensor()])(np.ones((9, 9, 3), dtype))
