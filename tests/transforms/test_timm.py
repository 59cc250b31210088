"""Whatever timm's create_transform returns gives its pixels, for the same draws."""

from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opdock as od


def spare_unused_draws(operations):
    """The library draws a level even for an operation that takes none."""
    for operation in operations:
        if operation.level_fn is None:
            operation.magnitude_std = 0


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"interpolation": "bicubic", "crop_pct": 0.95},
        {"crop_mode": "squash"},
        {"crop_mode": "border"},
        {"input_size": (3, 32, 48)},
        {"crop_border_pixels": 2},
        {"use_prefetcher": True},
        {"normalize": False},
        {"is_training": True, "no_aug": True},
    ],
    ids=str,
)
def test_evaluation(timm_data, photographs, by_library, options):
    transform = timm_data.create_transform(**{"input_size": 40} | options)
    graph = od.from_transform(transform)
    for pixels in photographs:
        assert_allclose(graph(pixels), by_library(transform, pixels), 0, 2e-6, strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {"auto_augment": "rand-m9-mstd0.5-inc1", "interpolation": "bicubic"},
        {"auto_augment": "rand-m15-mmax20-n3-mstd101", "interpolation": "random", "vflip": 0.5},
        {"auto_augment": "rand-m7-t3aw", "color_jitter": None},
        {"auto_augment": "rand-tweights"},
        {"train_crop_mode": "rkrc", "color_jitter": None},
        {"train_crop_mode": "rkrr", "color_jitter": None, "interpolation": "random"},
        {"color_jitter": (0.1, 0.2, 0.3, 0.1), "color_jitter_prob": 0.8, "grayscale_prob": 0.3},
        {"auto_augment": "original-mstd0.5"},
        {"auto_augment": "v0r"},
        {"auto_augment": "3a", "color_jitter": None},
    ],
    ids=str,
)
def test_training_with_the_draws_replayed(timm_data, photographs, by_library, options):
    from replay import Draws

    transform = timm_data.create_transform(32, is_training=True, use_prefetcher=True, **options)
    draws, crop = Draws(), transform.transforms[0]
    graph = draws.convert(transform)
    # An operation that never applies draws nothing here.
    for pair in getattr(transform.transforms[2], "policy", []):
        pair[:] = [operation for operation in pair if operation.prob > 0]
        spare_unused_draws(pair)
    for step in transform.transforms:
        spare_unused_draws(getattr(step, "ops", []))
    if hasattr(crop, "scale"):
        crop.get_params = lambda *_: draws.take("crop_box")[1]
    for seed, pixels in enumerate(photographs * 40):
        draws.log.clear()
        result = graph(pixels, seed=seed)
        with draws.replayed():
            assert_array_equal(result, by_library(transform, pixels), strict=True)


@pytest.mark.parametrize("blends", [0, 1])
def test_aug_mix_with_the_draws_replayed(timm_data, photographs, by_library, blends):
    from replay import Draws

    transform, draws = (
        timm_data.auto_augment.augment_and_mix_transform(f"augmix-m5-b{blends}"),
        Draws(),
    )
    graph = draws.convert(transform)
    spare_unused_draws(transform.ops)
    for seed in range(20):
        draws.log.clear()
        result = graph(photographs[2], seed=seed)
        second, third, whole = (draws.take("beta")[1] for _ in range(3))
        weights = [(1 - second) * (1 - third), second * (1 - third), third]
        stand_ins = {
            "dirichlet": lambda _, w=weights: w,
            "beta": lambda *_, m=whole: m,
            "randint": lambda *_: 1 + draws.below(3),
        }
        with draws.replayed(), mock.patch.multiple(np.random, **stand_ins):
            assert_allclose(result.astype(int), by_library(transform, photographs[2]), 0, 1)


@pytest.mark.parametrize(
    "options",
    [{}, {"mode": "elem"}, {"mode": "pair", "correct_lam": False}, {"cutmix_minmax": (0.2, 0.8)}],
    ids=str,
)
def test_mixup_gives_the_librarys_batch_for_its_weights_and_boxes(timm_data, rng, options):
    import torch
    from scipy.stats import ks_2samp

    transform = timm_data.Mixup(0.8, 1.0, prob=0.9, num_classes=6, **options)
    graph = od.from_transform(transform)
    images, labels = rng.normal(size=(4, 2, 9, 14)).astype("f"), np.array([4, 0, 2, 5])

    def figures(mixed, targets):
        """The first's weight, its part from the last, where that starts, and how others differ."""
        weights = (targets[range(4), labels] - 0.1 / 6) / 0.9
        assert_allclose(targets.sum(1), 1, 1e-6)
        for at, weight in enumerate(weights):
            if not ((mixed[at] == images[at]) | (mixed[at] == images[3 - at])).all():
                assert_allclose(
                    mixed[at], weight * images[at] + (1 - weight) * images[3 - at], 0, 2e-6
                )
        taken = mixed[0, 0] == images[3, 0]
        return np.round(
            [
                weights[0],
                taken.mean(),
                taken.argmax(),
                weights[0] - weights[1],
                weights[0] - weights[3],
            ],
            4,
        )

    np.random.seed(0)
    theirs = [
        figures(*(x.numpy() for x in transform(torch.tensor(images), torch.tensor(labels))))
        for _ in range(1500)
    ]
    ours = [
        figures(*map(np.array, graph(list(images), list(labels), seed=seed)))
        for seed in range(1500)
    ]
    assert ks_2samp(ours, theirs, method="asymp").pvalue.min() > 0.001


def test_the_deit_recipe_has_no_python_and_no_fallback(timm_data, photos, device):
    transform = timm_data.create_transform(
        32,
        is_training=True,
        auto_augment="rand-m9-mstd0.5-inc1",
        interpolation="bicubic",
        re_prob=0.25,
        re_mode="pixel",
    )
    graph = od.Graph.from_json(
        od.from_transform(
            [transform, timm_data.Mixup(0.8, 1, num_classes=3)], decode=True
        ).to_json()
    )
    assert [step.kind for step in graph.explain().steps][:1] == ["shapes"]
    folder = od.ImageFolder(photos)
    expected = od.Loader(folder, graph, 12, arrays="numpy")
    with od.fallback("error"):
        loader = od.Loader(folder, graph, 12, device=device)
        assert graph.explain(device=device).transfers == ()
    for (images, targets), (wanted_images, wanted_targets) in zip(loader, expected, strict=True):
        assert_allclose(images.numpy(), wanted_images, 0, 1e-6, strict=True)
        assert_array_equal(targets.numpy(), wanted_targets, strict=True)
