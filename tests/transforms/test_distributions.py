"""Converted transforms draw as their libraries do. Each test is seeded."""

import random

import numpy as np
import pytest
from PIL import Image

import opdock as od

COUNT = 1200


def assert_alike(transform, pixels, graph=None):
    """Compares the distributions of several figures of the images."""
    import torch
    from scipy.stats import ks_2samp

    def figures(image):
        x = np.asarray(image, float)
        flat = x.reshape(-1)
        return np.round(
            [
                x.mean(),
                x.std(),
                flat.size,
                flat[0],
                flat[flat.size // 3],
                np.abs(np.diff(x, axis=1)).mean(),
                (x == 0).mean(),
            ],
            3,
        )

    torch.manual_seed(0), random.seed(0), np.random.seed(0)
    theirs = [figures(transform(Image.fromarray(pixels))) for _ in range(COUNT)]
    ours = [figures(x) for x in (graph or od.from_transform(transform))([pixels] * COUNT, seed=0)]
    assert ks_2samp(ours, theirs, method="asymp").pvalue.min() > 0.0005


@pytest.fixture
def small(photographs):
    return np.ascontiguousarray(photographs[0][::4, ::4])


@pytest.mark.filterwarnings("ignore:The transform `ToTensor")
@pytest.mark.parametrize(
    "steps",
    [
        "RandomResizedCrop(16), RandomHorizontalFlip(0.3)",
        "RandomCrop(30, 3, True)",
        "RandomRotation((-20, 50), expand=True)",
        "RandomAffine(10, (0.1, 0.4), (0.5, 1.2), 15)",
        "RandomPerspective()",
        "ColorJitter(0.9, 0.3)",
        "ColorJitter(0, 0, 2, 0.4)",
        "GaussianBlur(9), RandomGrayscale(0.2)",
        "RandAugment(3)",
        "RandomChoice([Pad(1), Pad(2)], p=[1, 3]), RandomApply([Pad(4)], 0.2)",
        "RandomOrder([CenterCrop(9), Pad(2), Resize(12)])",
        "ToTensor(), RandomErasing()",
        "ToTensor(), RandomErasing(0.8, (0.3, 0.9), (1, 5), 'random')",
    ],
)
def test_torchvision(v2, small, steps):
    assert_alike(eval(f"Compose([{steps}])", vars(v2).copy()), small)


@pytest.mark.parametrize(
    "options",
    [
        {"auto_augment": "rand-m6-mstd2-tweights", "interpolation": "random"},
        {"auto_augment": "augmix-m5-w4"},
        {"train_crop_mode": "rkrr"},
        {"re_prob": 0.8, "re_mode": "rand", "re_count": 3},
        {"re_prob": 0.6},
    ],
    ids=str,
)
def test_timm(timm_data, small, options):
    assert_alike(timm_data.create_transform(20, is_training=True, **options), small)
