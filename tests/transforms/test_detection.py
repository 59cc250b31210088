"""torchvision's v2 recipes move boxes, labels and masks with the image."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import opdock as od

ALL = ("image", "boxes", "labels", "mask")


def annotated(pixels, rng, count=5):
    """With a plane of the mask for each box."""
    height, width = pixels.shape[:2]
    corners = np.sort(rng.random((count, 2, 2)) * [width, height], 1).reshape(count, 4).astype("f")
    mask = rng.integers(0, 9, (count, height // 4 + 1, width // 4 + 1), np.uint8)
    return (
        pixels,
        corners,
        np.arange(count) + 10,
        mask.repeat(4, 1).repeat(4, 2)[:, :height, :width].copy(),
    )


def by_library(transform, pixels, boxes, labels, mask):
    import torch
    from torchvision import tv_tensors

    boxes = tv_tensors.BoundingBoxes(boxes.copy(), format="XYXY", canvas_size=pixels.shape[:2])
    target = {"boxes": boxes, "labels": torch.tensor(labels), "mask": tv_tensors.Mask(mask)}
    image, target = transform(Image.fromarray(pixels), target)
    return [np.asarray(part) for part in (image, *target.values())]


def compare(got, expected):
    assert_array_equal(got.image, expected[0], strict=True)
    assert_allclose(got.boxes, expected[1], 0, 1e-3, strict=True)
    assert_array_equal(got.labels, expected[2], strict=True)
    assert_array_equal(got.mask, expected[3], strict=True)


def make(v2, text):
    import torch
    from torchvision import tv_tensors

    return eval(
        f"Compose([{text}])", vars(v2) | vars(tv_tensors) | {"torch": torch, "pillow": Image}
    )


@pytest.mark.parametrize(
    "text",
    [
        "Resize(40), CenterCrop((30, 70)), SanitizeBoundingBoxes(4)",
        "Resize((33, 21), InterpolationMode.NEAREST_EXACT), ConvertBoundingBoxFormat('CXCYWH')",
        "RandomHorizontalFlip(), RandomVerticalFlip(), "
        "Pad((1, 2, 3, -4), {Mask: 255, 'others': 7})",
        "RandomCrop(30, pad_if_needed=True), SanitizeBoundingBoxes(), RandomCrop(20), "
        "SanitizeBoundingBoxes(2, 30)",
        "RandomShortestSize([20, 30, 40], 45), ClampBoundingBoxes(), "
        "ToDtype({Mask: torch.int64, 'others': None})",
        "RandomResize(20, 50), RandomApply([CenterCrop(15), SanitizeBoundingBoxes()]), "
        "ColorJitter(0.4, 0.3, 0.2, 0.1)",
    ],
)
def test_with_the_draws_replayed(v2, photographs, rng, text):
    from replay import Draws

    transform, draws = make(v2, text), Draws()
    graph = draws.convert(transform, inputs=ALL)
    for seed, pixels in enumerate(photographs * 6):
        sample = annotated(pixels, rng, seed % 6)
        draws.log.clear()
        got = graph(*sample, seed=seed)
        with draws.replayed():
            compare(got, by_library(transform, *sample))


@pytest.mark.parametrize("name", ["NEAREST", "NEAREST_EXACT"])
def test_the_mask_of_a_resized_crop(v2, photographs, rng, name):
    """No crop of twice the area fits, so each is the central one."""
    transform = v2.RandomResizedCrop((33, 21), (2, 2), interpolation=v2.InterpolationMode[name])
    graph = od.from_transform(transform, inputs=ALL)
    for pixels in photographs:
        sample = annotated(pixels, rng)
        compare(graph(*sample, seed=0), by_library(transform, *sample))


def test_the_boxes_of_warps(v2, photographs, rng):
    """The library samples a mask as a tensor, which picks a neighbour at a few pixels."""
    from replay import Draws

    for text in [
        "RandomRotation(40)",
        "RandomAffine(20, (0.1, 0.2), (0.8, 1.2), 9, fill=3)",
        "RandomPerspective(0.4, 0.99)",
    ]:
        transform, draws = make(v2, text), Draws()
        graph, sample = draws.convert(transform, inputs=ALL), annotated(photographs[0], rng)
        got = graph(*sample, seed=1)
        with draws.replayed():
            expected = by_library(transform, *sample)
        assert_array_equal(got.image, expected[0])
        assert_allclose(got.boxes, expected[1], 0, 1e-2)
        assert (got.mask != expected[3]).mean() < 0.002


def parameters_of(name, log, size):
    """What the library's make_params would have returned for the graph's draws."""
    height, width = size
    values = {
        kind: [v for own, _, v in log if own == kind] for kind in ("coin", "uniform", "permutation")
    }
    if name == "ScaleJitter":
        ratio = min(60 / height, 50 / width) * values["uniform"][0]
        return {"size": (int(height * ratio), int(width * ratio))}
    if name == "RandomZoomOut":
        ratio, at = values["uniform"]
        more = np.array([int(width * ratio) - width, int(height * ratio) - height])
        before = (more * at).astype(int)
        return {"padding": [*before.tolist(), *(more - before).tolist()]}
    drawn = {(a.get("low"), a.get("high")): v for own, a, v in log if own == "uniform"}
    ranges = {
        "brightness": (0.875, 1.125),
        "contrast": (0.5, 1.5),
        "saturation": (0.4, 1.6),
        "hue": (-0.05, 0.05),
    }
    order = next(iter(values["permutation"]), None)
    factors = {f"{key}_factor": drawn.get(bounds) for key, bounds in ranges.items()}
    return factors | {"contrast_before": values["coin"][2], "channel_permutation": order}


@pytest.mark.parametrize(
    "text",
    [
        "ScaleJitter((50, 60))",
        "RandomZoomOut((1, 2, 3), p=1)",
        "RandomPhotometricDistort(saturation=(0.4, 1.6))",
    ],
)
def test_with_their_parameters_replayed(v2, photographs, rng, text):
    from replay import Draws

    transform, draws = (
        make(v2, text.replace("(1, 2, 3)", "{Mask: 9, 'others': (1, 2, 3)}")).transforms[0],
        Draws(),
    )
    graph = draws.convert(transform, inputs=ALL)
    for seed, pixels in enumerate(photographs * 10):
        sample = annotated(pixels, rng)
        draws.log.clear()
        got = graph(*sample, seed=seed)
        given = parameters_of(type(transform).__name__, draws.log, pixels.shape[:2])
        transform.make_params = lambda _, given=given: given
        compare(got, by_library(transform, *sample))


@pytest.mark.parametrize(
    "text",
    [
        "RandomIoUCrop(), SanitizeBoundingBoxes()",
        "RandomZoomOut(), ScaleJitter((40, 40), (0.5, 2))",
        "RandomPhotometricDistort()",
    ],
)
def test_distributions(v2, photographs, rng, text):
    import torch
    from scipy.stats import ks_2samp

    def figures(image, boxes, labels, mask):
        assert len(boxes) == len(labels) == len(mask) > 0
        return np.round(
            [*image.shape[:2], *image.mean((0, 1)), *boxes[0], labels.sum(), mask.mean()], 2
        )

    transform, sample = make(v2, text), annotated(photographs[0][::2, ::2].copy(), rng, 3)
    torch.manual_seed(0)
    ours = od.from_transform(transform, inputs=ALL)(*([part] * 500 for part in sample), seed=0)
    theirs = [figures(*by_library(transform, *sample)) for _ in range(500)]
    assert ks_2samp(list(map(figures, *ours)), theirs, method="asymp").pvalue.min() > 0.001


def test_the_ssd_recipe_in_a_loader(v2, photographs, rng, device):
    text = "RandomPhotometricDistort(), RandomZoomOut(), RandomIoUCrop(), "
    text += "RandomHorizontalFlip(), Resize((30, 30)), "
    graph = od.from_transform(
        make(v2, text + "SanitizeBoundingBoxes(), PILToTensor()"), decode=True, inputs=ALL
    )
    graph, samples = od.Graph.from_json(graph.to_json()), []
    for at, pixels in enumerate(photographs * 4):
        _, boxes, labels, mask = annotated(pixels, rng, at % 4)
        Image.fromarray(pixels).save(file := io.BytesIO(), "png")
        samples.append(
            {
                "labels": labels.tolist(),
                "image": file.getvalue(),
                "boxes": boxes.tolist(),
                "mask": mask,
            }
        )
    with od.fallback("error"):
        (batch,) = od.Loader(samples, graph, 12, device=device, lists=ALL[1:])
    for at, sample in enumerate(samples):
        expected = graph(
            **{k: np.array(v) if k in ALL[1:] else v for k, v in sample.items()},
            seed=0,
            indices=[at],
        )
        for name in ALL:
            assert_array_equal(batch[name][at], expected[name])
        assert len(batch.boxes[at]) == len(batch.labels[at]) == len(batch.mask[at]) <= at % 4


def test_a_segmentation_mask_from_its_file(v2, photographs, rng, tmp_path):
    pixels, _, _, (mask,) = annotated(photographs[1], rng, 1)
    Image.fromarray(pixels).save(tmp_path / "image.png")
    indexed = Image.fromarray(mask)
    indexed.putpalette(rng.bytes(768))
    indexed.save(tmp_path / "mask.png")
    transform = make(v2, "Resize(50), CenterCrop(60)")
    graph = od.from_transform(transform, decode=True, inputs=("image", "mask"))
    expected = by_library(transform, pixels, np.zeros((0, 4), "f"), [], mask)
    got = graph(tmp_path / "image.png", tmp_path / "mask.png")
    assert_array_equal(got.image, expected[0], strict=True)
    assert_array_equal(got.mask, expected[3], strict=True)


def test_wrong_annotations_name_their_sample(v2, photographs, rng):
    graph, good = (
        od.from_transform(make(v2, "Resize(9)"), inputs=ALL),
        annotated(photographs[2], rng),
    )
    for at, bad, message in [
        (1, good[1] * np.inf, "holds inf"),
        (1, good[1][:, 1:], "expected Nx4"),
        (3, good[3][:, 1:], "the mask has shape 5x10x17, but its image is 11x17"),
    ]:
        with pytest.raises(ValueError, match=f"sample 1: .*{message}"):
            graph(*([part, bad if place == at else part] for place, part in enumerate(good)))


def test_what_boxes_cannot_follow_is_refused(v2):
    from torchvision import transforms

    for transform, inputs, message in [
        (transforms.Resize(9), ALL, "only torchvision's v2 moves"),
        (v2.ElasticTransform(), ALL, "it has no native form$"),
        (v2.MixUp(num_classes=2), ALL, "boxes and masks cannot follow"),
        (v2.RandomIoUCrop(), ("image", "mask"), "it needs boxes"),
        (v2.Resize(9), ("image", "labels"), "expected 'image', and any of"),
    ]:
        with pytest.raises(od.Error, match=message):
            od.from_transform(transform, inputs=inputs, python=True)


def test_annotations_as_json_and_pillow_give_them(v2):
    graph = od.from_transform([v2.RandomHorizontalFlip(1), v2.SanitizeBoundingBoxes()], inputs=ALL)
    graph = od.Graph.from_json(graph.to_json())
    image, indices = np.zeros((50, 60, 3), np.uint8), np.tri(50, 60, dtype=np.uint8) * 7
    mask = Image.fromarray(indices).convert("P")
    samples = [(image, *own, mask) for own in [([[1, 2, 30, 40]], [3]), ([[1.5, 2, 9, 8]], [4])]]
    samples.append((image, [], [], mask))
    (batch,) = od.Loader(samples, graph, 3, lists=["boxes", "labels"], arrays="numpy")
    alone = zip(*(graph(*sample) for sample in samples), strict=True)
    for _, boxes, labels, masks in (batch, graph(*map(list, zip(*samples, strict=True))), alone):
        assert [one.tolist() for one in boxes] == [[[30, 2, 59, 40]], [[51, 2, 58.5, 8]], []]
        assert [(one.dtype, one.tolist()) for one in labels] == [
            ("int64", x) for x in ([3], [4], [])
        ]
        assert_array_equal(masks, [indices[:, ::-1]] * 3)


def test_annotations_that_do_not_fit_their_boxes_are_errors(v2, rng):
    from torchvision import tv_tensors

    graph = od.from_transform(v2.Resize(9), inputs=ALL)
    image, boxes, labels, mask = annotated(np.zeros((50, 60, 3), np.uint8), rng, 3)
    coco = tv_tensors.BoundingBoxes(boxes, format="XYWH", canvas_size=(50, 60))
    for sample, message in [
        ((image, boxes[:2], labels[:2], mask), "3 planes, but there are 2 boxes"),
        ((image, boxes, labels[:2], mask), "'labels' has shape 2, but there are 3 boxes"),
        ((image, coco, labels, mask), "the boxes are XYWH; expected XYXY"),
    ]:
        with pytest.raises(od.Error, match=message):
            graph(*sample)
        with pytest.raises(od.Error, match=message):
            next(iter(od.Loader([sample], graph)))


@pytest.mark.parametrize(
    "before", ["", "PILToTensor(),", "ToImage(),", "ToImage(), ToPureTensor(),"]
)
@pytest.mark.parametrize("kind", ["Image", "torch.Tensor", "pillow.Image"])
def test_a_fill_for_one_kind_of_image_is_for_that_alone(v2, rng, before, kind):
    transform = make(v2, f"{before} Pad(2, {{{kind}: (1, 2, 3), 'others': 7}})")
    pixels = rng.integers(0, 256, (5, 6, 3), np.uint8)
    assert_array_equal(od.from_transform(transform)(pixels), transform(Image.fromarray(pixels)))


def test_a_warps_fill_is_that_for_pillows_images(v2, rng):
    transform = make(v2, "RandomRotation((30, 30), fill={Image: 1, pillow.Image: 2, 'others': 7})")
    pixels = rng.integers(0, 256, (15, 16, 3), np.uint8)
    assert_array_equal(od.from_transform(transform)(pixels), transform(Image.fromarray(pixels)))


def test_a_mask_may_be_a_list_of_planes_or_of_none(v2, rng):
    transform = make(v2, "RandomResizedCrop((8, 9)), SanitizeBoundingBoxes()")
    graph = od.from_transform(transform, inputs=ALL)
    image, boxes, labels, mask = annotated(rng.integers(0, 256, (20, 30, 3), np.uint8), rng)
    some, none = (image, boxes, np.int32(labels), list(mask > 4)), (image[:10], [], [], [])
    expected = graph(image, boxes, labels, mask > 4, seed=1).mask
    assert_array_equal(graph(*some, seed=1).mask, expected, strict=True)
    assert graph(*none).mask.shape == (0, 8, 9)
    for samples in ([some, none], [none, none]):
        loaded = next(iter(od.Loader(samples, graph, 2, lists=["mask"])))
        for masks in (loaded.mask, graph(*map(list, zip(*samples, strict=True))).mask):
            assert tuple(masks[1].shape) == (0, 8, 9)


@pytest.mark.filterwarnings("ignore::opdock.OpdockWarning")
def test_an_image_without_boxes_outlasts_the_skipping_of_another(v2, rocket):
    graph = od.from_transform(make(v2, "Resize(8), SanitizeBoundingBoxes()"), True, inputs=ALL[:3])
    file, boxes = rocket.read_bytes(), np.float32([[0, 0, 300, 300]])
    samples = [(file, [], []), (file[:5000] + b"\xff\xd9", boxes, [1]), (file, boxes, [2])]
    loader = od.Loader(samples, graph, 3, on_error="skip", lists=["labels"], arrays="numpy")
    (batch,) = loader
    assert [one.tolist() for one in batch.labels] == [samples[at][2] for at in loader.indices]
    assert len(loader.skipped) == 1
