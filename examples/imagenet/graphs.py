# python graphs.py FOLDER [DEVICE]
"""Reads a folder of class folders for an epoch of training, and saves the evaluation's graph."""

import sys

import opdock as od

MEAN = [255 * part for part in (0.485, 0.456, 0.406)]
STD = [255 * part for part in (0.229, 0.224, 0.225)]


def train(data: od.GraphValue) -> object:
    image = od.ops.codec.decode(data)
    box, flip = od.ops.random.crop_box(image), od.ops.random.coin(image)
    return od.ops.image.resize_normalize(image, box, flip, size=(224, 224), mean=MEAN, std=STD)


def evaluate(data: od.GraphValue) -> object:
    image = od.ops.image.resize(od.ops.codec.decode(data), shorter=256)
    return od.ops.image.normalize(od.ops.image.crop(image, size=(224, 224)), mean=MEAN, std=STD)


def main(root: str, device: str = "cpu") -> None:
    loader = od.Loader(od.ImageFolder(root), od.trace(train), 256, device=device, shuffle=True)
    for images, labels in loader:
        print(images.shape, labels.shape)
    print(loader.stats())
    od.trace(evaluate).save("evaluate.json")


if __name__ == "__main__":
    main(*sys.argv[1:])
