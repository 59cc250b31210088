"""The image processors of transformers, with the pixels of their Pillow back end."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import _colour_steps as colour
from . import _geometry_steps as geometry
from ._foreign_steps import filter_of
from ._pictures import NotConvertible, Picture, call

Outputs = dict[str, Any]

# These change nothing in an RGB image's outputs, or have been read into others.
_IDLE = {
    *(
        "default_to_square",
        "device",
        "disable_grouping",
        "do_convert_annotations",
        "do_convert_rgb",
    ),
    *("do_reduce_labels", "feature_extractor_type", "format", "image_processor_type"),
    *("image_seq_length", "mask_pad_size", "mask_size", "max_pixels", "min_pixels"),
    *("processor_class", "reduce_labels", "return_segmentation_masks", "return_tensors"),
}
_DETR_SIZE = (
    "short = min(height, width); long = max(height, width); "
    "exact = pick(long / short * least > most, least, most * short / long); a = round(exact); "
    "b = pick(short == a, int(exact * long / short), long); "
    "pick(width < height, a, b), pick(width < height, b, a)"
)
_QWEN_SIZE = (
    "a = round(height / unit) * unit; b = round(width / unit) * unit; "
    "way = pick(a * b > most, 2 * (a * b < least), 1); "
    "down = sqrt(height * width / most); up = sqrt(least / (height * width)); "
    "pick(way, a, max(1, floor(height / down / unit)) * unit, ceil(height * up / unit) * unit), "
    "pick(way, b, max(1, floor(width / down / unit)) * unit, ceil(width * up / unit) * unit)"
)


class _Settings:
    """Notes which are read, so that the rest can be refused."""

    def __init__(self, processor: Any) -> None:
        self._processor, self._read = processor, set(_IDLE)

    def __getitem__(self, name: str) -> Any:
        self._read.add(name)
        return getattr(self._processor, name, None)

    def excuse(self, *names: str) -> None:
        """Those of a step that may be turned off."""
        self._read.update(names)

    def sides(self, name: str, *forms: tuple[str, ...]) -> dict[str, int]:
        """A size that has the keys of one of the forms."""
        given = self[name] or {}
        entries = given if isinstance(given, dict) else vars(given)
        sides = {key: value for key, value in entries.items() if value and key not in _IDLE}
        if set(sides) not in map(set, forms):
            expected = "; or ".join(" and ".join(form) or "none" for form in forms)
            raise NotConvertible(f"its {name} is {sides}; expected {expected}")
        return sides

    def refuse_unread(self) -> None:
        for name, value in vars(self._processor).items():
            is_usual = name == "data_format" and getattr(value, "value", value) == "channels_first"
            if value and not (name.startswith("_") or name in self._read or is_usual):
                raise NotConvertible(f"its setting {name}={value!r} is not understood")


def _filter(settings: _Settings) -> str:
    return "bilinear" if settings["resample"] is None else filter_of(settings["resample"])


def _to_shorter(picture: Picture, side: int, name: str) -> Picture:
    return replace(picture.then("image.resize", shorter=side, filter=name), least=(side, side))


def _centre(picture: Picture, rows: int, columns: int) -> Picture:
    if geometry.fits(picture, (rows, columns)):
        return picture.then("image.crop", size=(rows, columns), rounding="floor")
    box = "floor((height - rows) / 2), floor((width - columns) / 2), rows, columns"
    return geometry.window(picture, box, rows=rows, columns=columns)


def _resize(picture: Picture, settings: _Settings) -> Picture:
    name, edges = _filter(settings), ("shortest_edge", "longest_edge")
    size = settings.sides(
        "size", ("height", "width"), edges[:1], edges, ("max_height", "max_width")
    )
    if "height" in size:
        return geometry.resize(picture, (size["height"], size["width"]), [name])
    if "max_height" in size:
        formula = "r = min(max_height / height, max_width / width); int(height * r), int(width * r)"
        return geometry.resize_by(picture, formula, [name], **size)
    if "longest_edge" in size:
        return geometry.resize_by(
            picture, _DETR_SIZE, [name], least=size[edges[0]], most=size[edges[1]]
        )
    return _to_shorter(picture, size["shortest_edge"], name)


def _resize_convnext(picture: Picture, settings: _Settings) -> Picture:
    side, share = settings.sides("size", ("shortest_edge",))["shortest_edge"], settings["crop_pct"]
    if side >= 384:
        return geometry.resize(picture, (side, side), [_filter(settings)])
    return _centre(_to_shorter(picture, int(side / share), _filter(settings)), side, side)


def _resize_sam(picture: Picture, settings: _Settings) -> Picture:
    side = settings.sides("size", ("longest_edge",))["longest_edge"]
    return picture.then("image.resize", longer=side, filter=_filter(settings))


def _resize_qwen(picture: Picture, settings: _Settings) -> Picture:
    areas = settings.sides("size", ("shortest_edge", "longest_edge"))
    values = {"least": areas["shortest_edge"], "most": areas["longest_edge"]}
    unit = settings["patch_size"] * settings["merge_size"]
    return geometry.resize_by(picture, _QWEN_SIZE, [_filter(settings)], unit=unit, **values)


def _resized(picture: Picture, settings: _Settings, resize: Callable[..., Picture]) -> Picture:
    settings.excuse("size", "resample", "crop_pct")
    return resize(picture, settings) if settings["do_resize"] else picture


def _cropped(picture: Picture, settings: _Settings) -> Picture:
    settings.excuse("crop_size")
    if not settings["do_center_crop"]:
        return picture
    size = settings.sides("crop_size", ("height", "width"))
    return _centre(picture, size["height"], size["width"])


def _planes(picture: Picture, settings: _Settings) -> Any:
    factor, mean, std = (settings[name] for name in ("rescale_factor", "image_mean", "image_std"))
    if settings["do_rescale"] or settings["do_normalize"]:
        picture = colour.to_floats(1 / factor if settings["do_rescale"] else 1)(picture)
    if settings["do_normalize"]:
        lists = ([x] if isinstance(x, int | float) else x for x in (mean, std))
        picture = colour.normalize(*lists)(picture)
    return replace(picture, is_tensor=True).finished()


def _batched(planes: Any, settings: _Settings, masked: bool = False) -> Outputs:
    size = settings.sides("pad_size", (), ("height", "width"))
    if not settings["do_pad"]:
        return {"pixel_values": call("core.stack", planes)}
    given = (size["height"], size["width"]) if size else None
    pixels, mask = call("image.collate", planes, size=given, masked=masked)
    return {"pixel_values": pixels} | ({"pixel_mask": mask} if masked else {})


def _integers(picture: Picture, formula: str) -> Any:
    numbers = picture.plain().compute(formula, "int32")
    return call("core.cast", call("core.stack", numbers), dtype="int64")


def _plain(picture: Picture, settings: _Settings) -> Outputs:
    return _batched(
        _planes(_cropped(_resized(picture, settings, _resize), settings), settings), settings
    )


def _convnext(picture: Picture, settings: _Settings) -> Outputs:
    picture = _cropped(_resized(picture, settings, _resize_convnext), settings)
    return {"pixel_values": call("core.stack", _planes(picture, settings))}


def _segformer(picture: Picture, settings: _Settings) -> Outputs:
    return {
        "pixel_values": call("core.stack", _planes(_resized(picture, settings, _resize), settings))
    }


def _detr(picture: Picture, settings: _Settings) -> Outputs:
    return _batched(_planes(_resized(picture, settings, _resize), settings), settings, masked=True)


def _sam(picture: Picture, settings: _Settings) -> Outputs:
    resized = _resized(picture, settings, _resize_sam)
    return _batched(_planes(_cropped(resized, settings), settings), settings) | {
        "original_sizes": _integers(picture, "height, width"),
        "reshaped_input_sizes": _integers(resized, "height, width"),
    }


def _qwen(picture: Picture, settings: _Settings) -> Outputs:
    picture, size = _resized(picture, settings, _resize_qwen), settings["patch_size"]
    layout = {"merge": settings["merge_size"], "repeat": settings["temporal_patch_size"]}
    floats = (
        picture
        if settings["do_rescale"] or settings["do_normalize"]
        else colour.to_floats(1)(picture)
    )
    return {
        "pixel_values": call("image.patches", _planes(floats, settings), size=size, **layout),
        "image_grid_thw": _integers(picture, f"1, floor(height / {size}), floor(width / {size})"),
    }


_PROCESSORS: dict[str, Callable[[Picture, _Settings], Outputs]] = {
    **dict.fromkeys(["ViT", "DeiT", "CLIP", "Siglip", "Bit"], _plain),
    "ConvNext": _convnext,
    "Detr": _detr,
    "Segformer": _segformer,
    "Sam": _sam,
    "Qwen2VL": _qwen,
}


def is_processor(transform: Any) -> bool:
    return any(kind.__module__.startswith("transformers.") for kind in type(transform).__mro__)


def mode_of(processor: Any) -> str:
    """For codec.decode. Some releases of transformers drop alpha, and others lay it over white."""
    if not getattr(processor, "do_convert_rgb", None) or not hasattr(processor, "process_image"):
        return "rgb"
    from PIL import Image

    clear = Image.new("RGBA", (5, 7))
    return "on_white" if processor.process_image(clear, do_convert_rgb=True).any() else "rgb"


def outputs_of(processor: Any, picture: Picture) -> Outputs:
    """Each is one tensor for the batch."""
    kind = type(processor)
    name = kind.__name__.removesuffix("Pil").removesuffix("Fast").removesuffix("ImageProcessor")
    if hasattr(processor, "image_processor"):
        raise NotConvertible("it takes text too; give its image_processor")
    if name not in _PROCESSORS or not kind.__module__.startswith("transformers."):
        raise NotConvertible(f"expected the image processor of {', '.join(_PROCESSORS)} itself")
    settings = _Settings(processor)
    outputs = _PROCESSORS[name](picture, settings)
    settings.refuse_unread()
    return outputs
