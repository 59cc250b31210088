"""The image processors of transformers, beside their Pillow back end."""

import io

import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_allclose
from PIL import Image

import opdock as od

pytestmark = pytest.mark.slow

MODELS = [
    "facebook/dinov2-small",
    "microsoft/resnet-50",
    "google/vit-base-patch16-224",
    "facebook/detr-resnet-50",
]
CLASSES = ["ViT", "DeiT", "CLIP", "Siglip", "ConvNext", "Detr", "Segformer", "Sam", "Qwen2VL"]


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers", reason="it comes with ./dev test --all")


@pytest.fixture(scope="module")
def images(photographs):
    coffee = skimage.data.coffee()
    return [coffee[:343], *photographs, coffee[:1, :1], coffee[200:204], coffee[:, 300:305]]


def compare(processor, batches, device="cpu"):
    graph = od.Graph.from_json(od.from_transform(processor).to_json())
    for batch in batches:
        expected = processor([Image.fromarray(x) for x in batch], return_tensors="np")
        with od.fallback("error"):
            results = graph(batch, device=device)
        results = dict(results.items()) if len(expected) > 1 else {graph.outputs[0].name: results}
        assert results.keys() == expected.keys()
        for name, value in expected.items():
            assert_allclose(np.asarray(results[name]), value, 0, 1e-6, err_msg=name, strict=True)


@pytest.mark.parametrize("name", MODELS)
def test_real_processors(transformers, images, name):
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")
    compare(processor, [images, images[-1:]])
    usual = transformers.AutoImageProcessor.from_pretrained(name)
    assert od.from_transform(usual).to_json() == od.from_transform(processor).to_json()


@pytest.mark.parametrize("name", CLASSES)
def test_each_class_with_its_defaults(transformers, images, name):
    compare(getattr(transformers, f"{name}ImageProcessorPil")(), [images])


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "WEBP"), ("LA", "PNG"), ("P", "GIF")])
def test_transparent_files_are_converted_as_by_the_processor(transformers, photographs, mode, kind):
    image, file = Image.fromarray(photographs[0]).convert(mode), io.BytesIO()
    if mode == "P":
        image.info["transparency"] = image.getpixel((0, 0))
    else:
        image.putalpha(image.convert("L").rotate(90))
    image.save(file, kind)
    for converts in (True, False):
        processor = transformers.CLIPImageProcessorPil(do_convert_rgb=converts)
        opened = Image.open(file) if converts else Image.open(file).convert("RGB")
        expected = processor(opened, return_tensors="np")["pixel_values"]
        for given in (processor, transformers.CLIPImageProcessor(do_convert_rgb=converts)):
            found = od.from_transform(given, decode=True)([file.getvalue()])
            assert_allclose(found.numpy(), expected, 0, 1e-6)


def test_alpha_is_dropped_where_the_release_of_transformers_drops_it(transformers, monkeypatch):
    def drop_alpha(_, image, **options):
        return np.asarray(image.convert("RGB"))

    monkeypatch.setattr(transformers.CLIPImageProcessorPil, "convert_to_rgb", drop_alpha)
    processor, file = transformers.CLIPImageProcessorPil(), io.BytesIO()
    Image.new("RGBA", (9, 8), (10, 20, 30, 0)).save(file, "PNG")
    expected = processor(Image.open(file).convert("RGB"), return_tensors="np")["pixel_values"]
    found = od.from_transform(processor, decode=True)([file.getvalue()])
    assert_allclose(found.numpy(), expected, 0, 1e-6)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ViT", {"size": {"max_height": 50, "max_width": 40}, "do_pad": True, "resample": 1}),
        ("ViT", {"do_resize": False, "do_rescale": False, "do_normalize": False, "do_pad": True}),
        (
            "CLIP",
            {
                "size": {"shortest_edge": 21},
                "crop_size": {"height": 30, "width": 18},
                "image_mean": 0.4,
            },
        ),
        (
            "DeiT",
            {
                "size": {"height": 9, "width": 20},
                "crop_size": 8,
                "do_normalize": False,
                "rescale_factor": 0.5,
            },
        ),
        ("ConvNext", {"size": {"shortest_edge": 40}, "crop_pct": 0.9}),
        (
            "Detr",
            {
                "size": {"shortest_edge": 30, "longest_edge": 45},
                "pad_size": {"height": 45, "width": 50},
            },
        ),
        ("Sam", {"size": {"longest_edge": 30}, "pad_size": {"height": 32, "width": 32}}),
        ("Qwen2VL", {"min_pixels": 900, "max_pixels": 9000, "patch_size": 4, "merge_size": 3}),
    ],
)
def test_other_settings_on_each_device(transformers, photographs, device, name, settings):
    compare(getattr(transformers, f"{name}ImageProcessorPil")(**settings), [photographs], device)


def test_what_is_not_understood_is_named(transformers):
    class Mine(transformers.ViTImageProcessor):
        pass

    odd = transformers.ViTImageProcessor()
    odd.do_flip_channel_order = True
    for processor, message in [
        (odd, "its setting do_flip_channel_order=True is not understood"),
        (transformers.SegformerImageProcessor(do_pad=True), "its setting do_pad=True"),
        (
            transformers.CLIPImageProcessor(size={"longest_edge": 9}),
            "its size is {'longest_edge': 9}",
        ),
        (
            transformers.DonutImageProcessor(),
            "DonutImageProcessor: expected the image processor of",
        ),
        (Mine(), "Mine: expected"),
    ]:
        with pytest.raises(od.UnsupportedError, match=message):
            od.from_transform(processor)
