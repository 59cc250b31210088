# python predict.py FOLDER [--model NAME] [--device cuda] [--workers N]
"""Classifies the images below a folder with Ray Data, on this machine or on a cluster."""

import argparse
from typing import Any

import ray
import timm
import torch

import opdock as od


class Classifier:
    """Each of Ray's workers has one. It gets files' bytes, so it decodes on its own GPU."""

    def __init__(self, name: str, pretrained: bool, device: str) -> None:
        torch.manual_seed(0)
        self.model = timm.create_model(name, pretrained=pretrained).eval().to(device)
        self.model.requires_grad_(False)
        transform = timm.data.create_transform(**timm.data.resolve_model_data_config(self.model))
        self.graph, self.device = od.from_transform(transform, decode=True), device

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        images = torch.empty(
            (len(batch["path"]), *self.model.pretrained_cfg["input_size"]), device=self.device
        )
        self.graph(list(batch["bytes"]), device=self.device, out=images)
        return {"path": batch["path"], "label": self.model(images).argmax(1).cpu().numpy()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--model", default="resnet50.a1_in1k")
    parser.add_argument("--untrained", action="store_true", help="download no weights")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()

    ray.init(include_dashboard=False)
    files = ray.data.read_binary_files(
        options.folder, include_paths=True, file_extensions=["jpg", "jpeg", "png", "webp"]
    )
    labelled = files.map_batches(
        Classifier,
        fn_constructor_args=(options.model, not options.untrained, options.device),
        batch_size=256,
        compute=ray.data.ActorPoolStrategy(size=options.workers),
        num_gpus=int(options.device == "cuda"),
    )
    for row in labelled.iter_rows():
        print(f"{row['path']}: class {row['label']}")


if __name__ == "__main__":
    main()
