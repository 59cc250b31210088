# python detect.py PHOTO RESULT.png [DEVICE]
"""Finds objects with DETR and draws their boxes. Saves the preprocessing as detr.json."""

import sys
from pathlib import Path

import torch
from PIL import Image, ImageDraw
from transformers import AutoImageProcessor, DetrForObjectDetection

import opdock as od

MODEL = "facebook/detr-resnet-50"


def main(photo: str, result: str, device: str = "cpu") -> None:
    graph = od.from_transform(AutoImageProcessor.from_pretrained(MODEL), decode=True)
    graph.save("detr.json")
    model = DetrForObjectDetection.from_pretrained(MODEL).to(device).eval()

    inputs = graph([Path(photo)], device=device)
    with torch.inference_mode():
        found = model(**{name: torch.from_dlpack(value) for name, value in inputs.items()})

    # The model's boxes are centres and sizes, as shares of the image. Its last class is "nothing".
    picture = Image.fromarray(od.ops.codec.decode(Path(photo)))
    corners = od.ops.boxes.convert(found.pred_boxes[0].cpu(), source="cxcywh")
    boxes = od.ops.boxes.transform(corners, matrix=[picture.width, 0, 0, 0, picture.height, 0])
    scores, classes = found.logits[0].softmax(-1)[:, :-1].max(-1)
    pen = ImageDraw.Draw(picture)
    for box, score, number in zip(boxes.tolist(), scores.tolist(), classes.tolist(), strict=True):
        if score > 0.9:
            name = model.config.id2label[number]
            print(name, *map(round, box))
            pen.rectangle(box, outline="red", width=2)
            pen.text((box[0] + 4, box[1] + 4), name, fill="red")
    picture.save(result)


if __name__ == "__main__":
    main(*sys.argv[1:])
