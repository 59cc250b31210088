"""Converted transforms of torchvision give its pixels, for the same draws."""

import io
import itertools
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image

import opdock as od

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
NEAREST, BILINEAR, BICUBIC = 0, 2, 3

FIXED = [
    "Resize(40)",
    "Resize((31, 57), BICUBIC)",
    "Resize([200], NEAREST)",
    "Resize(60, max_size=70)",
    "CenterCrop(9)",
    "CenterCrop((101, 16))",
    "Compose([Resize(51), CenterCrop(44)])",
    "Pad(3, fill=(1, 2, 3))",
    "Pad((2, 30), padding_mode='reflect')",
    "Pad((-2, 4, 25, -1), padding_mode='symmetric')",
    "Pad([5], padding_mode='edge')",
    "Pad((-2, 4, 3, -1), fill=9)",
    "Grayscale()",
    "Grayscale(3)",
    "Compose([Grayscale(), Grayscale(3), RandomInvert(1)])",
    "Compose([Grayscale(), RandomEqualize(1), RandomRotation((30, 30), fill=7)])",
    "RandomPosterize(3, 1)",
    "RandomSolarize(99.5, 1)",
    "RandomAdjustSharpness(1.7, 1)",
    "RandomAutocontrast(1)",
    "RandomRotation((90, 90), center=(3, 4), expand=True)",
    "PILToTensor()",
    "Compose([PILToTensor(), RandomVerticalFlip(1), CenterCrop(12), ToPILImage()])",
]

RANDOM = [
    "RandomHorizontalFlip()",
    "RandomVerticalFlip(0.3)",
    "RandomCrop(10)",
    "RandomCrop(16, padding=4, padding_mode='reflect')",
    "RandomCrop((30, 120), padding=(1, 2, 3, 4), pad_if_needed=True, padding_mode='symmetric')",
    "RandomCrop(99, pad_if_needed=True, fill=(9, 8, 7))",
    "RandomRotation(180, BILINEAR, expand=True, fill=(9, 8, 7))",
    "RandomRotation(30, center=(5, 20))",
    "RandomAffine(30, (0.1, 0.3), (0.7, 1.4), (-10, 12, -5, 6), BICUBIC, fill=50)",
    "RandomAffine(0, shear=20, center=(0, 0))",
    "RandomAffine(0, (0.2, 0.3))",
    "RandomPerspective(0.6, 0.8)",
    "RandomPerspective(0.3, 0.9, NEAREST, fill=255)",
    "ColorJitter(0.4, 0.5, 0.6, 0.1)",
    "RandomGrayscale(0.5)",
    "RandomApply([RandomInvert(), RandomEqualize(0.7)], 0.6)",
    "RandomChoice([Pad(2), RandomSolarize(60), CenterCrop(8)], p=[1, 2, 3])",
    "RandomOrder([Pad(2, fill=200), RandomPosterize(2, 0.9), RandomAutocontrast(0.9)])",
]

WITHIN_ONE = [
    "GaussianBlur(7, 1.3)",
    "GaussianBlur((5, 9), 4)",
    "Compose([Resize(30), GaussianBlur(23, 2)])",
]
WITHIN_ONE += [
    f"Compose([PILToTensor(), {step}])"
    for step in [
        "Resize(40)",
        "Grayscale(3)",
        "RandomAutocontrast(1)",
        "RandomEqualize(1)",
        "RandomAdjustSharpness(1.5, 1)",
    ]
    + [
        f"ColorJitter({name}=({value}, {value}))"
        for name, value in [
            ("brightness", 1.3),
            ("contrast", 0.6),
            ("saturation", 1.4),
            ("hue", 0.2),
        ]
    ]
]


def make(tv, text):
    return eval(text, vars(tv) | globals())


def test_fixed_steps(tv, photographs, by_library, device):
    for text in FIXED:
        transform = make(tv, text)
        results = od.from_transform(transform)(photographs, device=device)
        for pixels, result in zip(photographs, results, strict=True):
            assert_array_equal(
                od.from_dlpack(result).numpy(), by_library(transform, pixels), text, strict=True
            )


@pytest.mark.parametrize("text", WITHIN_ONE)
def test_steps_that_the_library_computes_in_floats(tv, photographs, by_library, text):
    transform = make(tv, text)
    graph = od.from_transform(transform)
    for pixels in photographs:
        assert_allclose(graph(pixels).astype(int), by_library(transform, pixels), 0, 1)


@pytest.mark.filterwarnings("ignore:The transform `ToTensor")
@pytest.mark.parametrize(
    "steps",
    [
        "ToTensor()",
        "Resize(32, BICUBIC), CenterCrop(24), ToTensor(), Normalize(MEAN, STD)",
        "Resize((20, 30)), RandomHorizontalFlip(1), ToTensor(), "
        "Normalize(MEAN, STD), Normalize([1], [2])",
        "Grayscale(), ToTensor(), Normalize([0.5], [0.5]), Pad(2, fill=1), RandomVerticalFlip(1)",
        "PILToTensor(), ConvertImageDtype(torch.float32), Resize(9), RandomSolarize(0.3, 1)",
    ],
)
def test_conversions(tv, photographs, by_library, steps):
    transform = eval(f"Compose([{steps}])", vars(tv) | globals() | {"torch": __import__("torch")})
    graph = od.from_transform(transform)
    for pixels in photographs:
        assert_allclose(graph(pixels), by_library(transform, pixels), 0, 2e-6, strict=True)


def test_the_usual_start_and_end_of_v2(v2, photographs):
    import torch

    to_floats = [v2.ToImage(), v2.CenterCrop(10), v2.ToDtype(torch.float32, scale=True)]
    transform = v2.Compose(
        [*to_floats, v2.Normalize(MEAN, STD), v2.ToDtype(torch.float16), v2.ToPureTensor()]
    )
    assert_array_equal(
        od.from_transform(transform)(photographs[0]), transform(photographs[0]), strict=True
    )
    transform = torch.nn.Sequential(v2.Grayscale(), v2.RGB(), v2.Resize(None, max_size=50))
    assert_array_equal(
        od.from_transform(transform)(photographs[1]), transform(Image.fromarray(photographs[1]))
    )


@pytest.mark.parametrize("text", RANDOM)
def test_random_steps_with_their_draws_replayed(tv, photographs, by_library, text):
    from replay import Draws

    transform, draws = make(tv, text), Draws()
    graph = draws.convert(transform)
    for seed, pixels in enumerate(photographs * 8):
        draws.log.clear()
        result = graph(pixels, seed=seed)
        with draws.replayed():
            assert_array_equal(result, by_library(transform, pixels), strict=True)


def test_crops_and_erasing_with_their_boxes_replayed(v2, photographs, by_library):
    import torch
    from replay import Draws

    crop, erasing = (
        v2.RandomResizedCrop((24, 32), interpolation=BICUBIC),
        v2.RandomErasing(1, value=(1, 2, 3)),
    )
    transform, draws = (
        v2.Compose([crop, v2.RandomHorizontalFlip(), v2.PILToTensor(), erasing]),
        Draws(),
    )
    graph = draws.convert(transform)
    for seed, pixels in enumerate(photographs * 8):
        result = graph(pixels, seed=seed)
        box = dict(zip(["top", "left", "height", "width"], draws.take("crop_box")[1], strict=True))
        hole = dict(
            zip("ijhw", draws.take("erase_box")[1], strict=True),
            v=torch.tensor([1, 2, 3])[:, None, None],
        )
        draws.log.append(("coin", {}, True))
        with (
            draws.replayed(),
            mock.patch.object(crop, "make_params", lambda _, box=box: box),
            mock.patch.object(erasing, "make_params", lambda _, hole=hole: hole),
        ):
            assert_array_equal(result, by_library(transform, pixels), strict=True)


def operations_of(transform, image, bins):
    """For each name, the library's function of an image and a magnitude, and its magnitudes."""
    from torchvision.transforms import autoaugment

    height, width = image.height, image.width
    if hasattr(transform, "_AUGMENTATION_SPACE"):
        space = {
            name: (f(bins, height, width), signed)
            for name, (f, signed) in transform._AUGMENTATION_SPACE.items()
        }
        return space, lambda *words: transform._apply_image_or_video_transform(
            *words, transform.interpolation, transform._fill
        )
    is_wide = type(transform).__name__ == "TrivialAugmentWide"
    space = transform._augmentation_space(*[bins, (height, width)][: 2 - is_wide])
    return space, lambda *words: autoaugment._apply_op(
        *words, transform.interpolation, transform.fill
    )


def results_of(transform, image, bins, name, level):
    """With their probabilities. With no level, those of all."""
    space, apply = operations_of(transform, image, bins)
    magnitudes, signed = space[name]
    has_none = magnitudes is None or magnitudes.ndim == 0
    values = (
        [0.0]
        if has_none
        else (magnitudes.tolist() if level is None else [float(magnitudes[level])])
    )
    values += [-value for value in values] * signed
    return [(apply(image, name, value), 1 / len(values)) for value in values]


def assert_drawn_from(graph, pixels, results, count):
    """Each of the graph's images is one of the library's, and as often."""
    from scipy.stats import chisquare

    shares, counts = {}, {}
    for image, share in results:
        shares[image.tobytes()] = shares.get(image.tobytes(), 0) + share
    for result in graph([pixels] * count, seed=5):
        assert result.tobytes() in shares
        counts[result.tobytes()] = counts.get(result.tobytes(), 0) + 1
    expected = np.array(list(shares.values()))
    assert (
        chisquare([counts.get(key, 0) for key in shares], expected / expected.sum() * count).pvalue
        > 0.001
    )


@pytest.mark.parametrize(
    ("text", "bins", "level"),
    [
        ("RandAugment(1)", 31, 9),
        ("RandAugment(1, 17, 21, BILINEAR, (1, 2, 3))", 21, 17),
        ("TrivialAugmentWide()", 31, None),
    ],
)
def test_policies_give_the_librarys_images_as_often(tv, photographs, text, bins, level):
    transform = make(tv, text)
    for pixels in photographs[2], np.tile(photographs[2][:3], (1, 20, 1))[:, :331]:
        image = Image.fromarray(pixels)
        names = operations_of(transform, image, bins)[0]
        results = [one for name in names for one in results_of(transform, image, bins, name, level)]
        assert_drawn_from(od.from_transform(transform), pixels, results, 8000)


@pytest.mark.parametrize("name", ["IMAGENET", "CIFAR10", "SVHN"])
def test_auto_augment_gives_the_librarys_images_as_often(tv, photographs, name):
    transform = tv.AutoAugment(tv.AutoAugmentPolicy[name], fill=[9, 8, 7])
    results = []
    for pair in getattr(transform, "_policies", None) or transform.policies:
        images = [(Image.fromarray(photographs[2]), 1.0)]
        for operation, p, level in pair:
            changed = [
                (made, share * p * own)
                for image, share in images
                for made, own in results_of(transform, image, 10, operation, level)
            ]
            images = [
                one
                for one in changed + [(image, share * (1 - p)) for image, share in images]
                if one[1] > 0
            ]
        results += images
    assert_drawn_from(od.from_transform(transform), photographs[2], results, 8000)


@pytest.mark.parametrize("kind", ["MixUp", "CutMix"])
def test_mixing_a_batch(v2, rng, kind):
    import torch
    from replay import Draws

    transform, draws = getattr(v2, kind)(alpha=0.7, num_classes=5), Draws()
    graph = draws.convert(transform)
    images, labels = rng.normal(size=(3, 3, 9, 14)).astype("f"), np.array([4, 0, 2])
    for seed in range(10):
        draws.log.clear()
        mixed, targets = graph(list(images), list(labels), seed=seed)
        lam, (y, x, _, _) = draws.take("beta")[1], draws.take("uniform")[1]
        draws.log = [("uniform", {"count": 2}, [x, y])]
        with draws.replayed(), mock.patch.object(transform._dist, "sample", lambda _, lam=lam: lam):
            expected = transform(torch.from_numpy(images), torch.from_numpy(labels))
        assert_array_equal(mixed, expected[0], strict=True)
        assert_array_equal(targets, expected[1], strict=True)


def test_a_choice_of_ways_to_mix_follows_the_other_steps(v2, photographs):
    import torch

    ways = v2.RandomChoice([v2.MixUp(num_classes=3), v2.CutMix(num_classes=3)])
    steps = [
        v2.Resize((8, 8)),
        v2.ToImage(),
        v2.ToDtype(torch.float32),
        v2.RandomApply([ways], 0.75),
    ]
    graph, kinds = od.from_transform(steps), []
    assert [one.name for one in (*graph.inputs, *graph.outputs)] == [
        "image",
        "label",
        "image",
        "target",
    ]
    plain = np.array(od.from_transform(steps[:3])(photographs))
    for seed in range(400):
        images, targets = map(np.array, graph(photographs, [0, 1, 2], seed=seed))
        assert_allclose(targets.sum(1), 1, 1e-6)
        is_cut = ((images == plain) | (images == np.roll(plain, 1, 0))).all()
        kinds.append("none" if targets[0, 0] == 1 else ("cut" if is_cut else "mixed"))
    shares = {kind: len(list(some)) / 400 for kind, some in itertools.groupby(sorted(kinds))}
    assert shares == pytest.approx({"none": 0.28, "cut": 0.345, "mixed": 0.375}, abs=0.07)


def test_the_preset_of_a_classifiers_weights(v2, photographs, by_library):
    from torchvision.models import EfficientNet_B0_Weights, ResNet50_Weights

    for weights in (ResNet50_Weights, EfficientNet_B0_Weights):
        preset = weights.DEFAULT.transforms()
        result = od.from_transform(preset)(photographs[1])
        assert np.abs(result - by_library(preset, photographs[1])).max() <= 2e-6


def test_a_file_is_turned_only_on_request_as_its_dataset_does_not_turn_it(v2, photographs):
    exif, saved = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(photographs[0]).save(saved, "PNG", exif=exif)
    file, same = saved.getvalue(), v2.Identity()
    assert np.array_equal(od.from_transform(same, decode=True)(file), photographs[0])
    upright = od.from_transform(same, decode=True, orient=True)(file)
    assert np.array_equal(upright, np.rot90(photographs[0], -1))
    both = od.from_transform(same, decode=True, inputs=("image", "mask"))
    assert np.array_equal(both(file, photographs[0][..., 0])["image"], photographs[0])
