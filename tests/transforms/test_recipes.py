"""The recipes need no library, and are those that the libraries' transforms convert to."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opdock as od
from opdock import recipes


def assert_same(function, transform, photographs):
    batch = photographs * 30
    for ours, theirs in zip(
        od.trace(function)(batch, seed=1), od.from_transform(transform)(batch, seed=1), strict=True
    ):
        assert_array_equal(ours, theirs, strict=True)


def test_those_of_torchvision(v2, photographs):
    import torch

    ending = [
        v2.ToImage(),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize(recipes.MEAN, recipes.STD),
    ]
    training = [v2.RandomResizedCrop(24), v2.RandomHorizontalFlip(), *ending]
    for function, transform in [
        (recipes.rand_augment, v2.RandAugment()),
        (recipes.trivial_augment_wide, v2.TrivialAugmentWide()),
        (recipes.auto_augment, v2.AutoAugment()),
        (lambda x: recipes.color_jitter(x, 1.2, 0, 0.3, 0.1), v2.ColorJitter(1.2, 0, 0.3, 0.1)),
        (
            lambda x: recipes.classify_eval(x, 24, shorter=29),
            [v2.Resize(29), v2.CenterCrop(24), *ending],
        ),
        (
            lambda x: recipes.random_erasing(recipes.classify_train(x, 24)),
            [*training, v2.RandomErasing()],
        ),
    ]:
        assert_same(function, transform, photographs)


def test_those_of_timm(timm_data, photographs):
    options = {
        "auto_augment": "rand-m9-mstd0.5-inc1",
        "interpolation": "bicubic",
        "re_prob": 0.25,
        "re_mode": "pixel",
    }
    transform = timm_data.create_transform(24, is_training=True, **options)
    assert_same(lambda x: recipes.deit(x, 24), transform, photographs)
    assert_same(recipes.timm_rand_augment, transform.transforms[2], photographs)
    ours = od.trace(lambda x, label: recipes.mix(recipes.deit(x, 24), label, 3))
    theirs = od.from_transform([transform, timm_data.Mixup(0.8, 1.0, num_classes=3)])
    for one, other in zip(
        *(graph(photographs, [0, 1, 2], seed=4) for graph in (ours, theirs)), strict=True
    ):
        assert_array_equal(one, other)


def test_dinos_crops_are_torchvisions_steps_and_pillows_blur(v2, photographs, by_library):
    import random

    import torch
    from PIL import ImageFilter
    from scipy.stats import ks_2samp

    def view(size, scale, blurring, solarizing):
        def blur(image):
            return image.filter(ImageFilter.GaussianBlur(random.uniform(0.1, 2)))

        steps = [
            v2.RandomResizedCrop(size, scale, interpolation=v2.InterpolationMode.BICUBIC),
            v2.RandomHorizontalFlip(),
        ]
        steps += [
            v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8),
            v2.RandomGrayscale(0.2),
        ]
        steps += [
            v2.RandomApply([blur], blurring),
            v2.RandomSolarize(128, solarizing),
            v2.ToImage(),
        ]
        return v2.Compose(
            [*steps, v2.ToDtype(torch.float32, scale=True), v2.Normalize(recipes.MEAN, recipes.STD)]
        )

    def figures(x):
        return [x.mean(), x.std(), np.abs(np.diff(x)).mean(), np.abs(x[0] - x[2]).mean()]

    torch.manual_seed(0), random.seed(0)
    ours = od.trace(lambda x: recipes.dino(x, 24, 12, small_crops=1))(
        [photographs[0]] * 600, seed=0
    )
    views = [view(24, (0.4, 1), 1, 0), view(24, (0.4, 1), 0.1, 0.2), view(12, (0.05, 0.4), 0.5, 0)]
    for crops, transform in zip(ours, views, strict=True):
        theirs = [figures(by_library(transform, photographs[0])) for _ in crops]
        assert ks_2samp([figures(x) for x in crops], theirs).pvalue.min() > 0.001


def test_dino_on_each_device(photographs, device):
    graph = od.trace(lambda x: recipes.dino(x, 24, 12))
    expected = graph(photographs, seed=2)
    assert [crops[0].shape for crops in expected] == [(3, 24, 24)] * 2 + [(3, 12, 12)] * 8
    with od.fallback("error"):
        results = graph(photographs, seed=2, device=device)
    for crops, wanted in zip(results, expected, strict=True):
        assert_allclose([od.from_dlpack(x).numpy() for x in crops], wanted, 0, 1e-6)


@pytest.mark.parametrize("name", ["deit", "auto_augment", "trivial_augment_wide", "classify_eval"])
def test_they_run_outside_a_trace_too(photographs, name):
    function = getattr(recipes, name)
    traced = od.trace(function)(photographs[0])
    assert (function(photographs[0]).shape, traced.dtype) == (
        traced.shape,
        function(photographs * 9)[0].dtype,
    )


def test_they_import_no_library(python):
    code = """
        import sys
        od.trace(od.recipes.deit)(np.zeros((9, 9, 3), np.uint8))
        print([name for name in ("torch", "timm", "PIL") if name in sys.modules])
    """
    assert python(code) == "[]"
