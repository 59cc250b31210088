# python train_timm.py FOLDER [--model NAME] [--device cuda] [--epochs N]
"""Trains a timm model with DeiT's recipe. FOLDER has train/ and val/, each of class folders."""

import argparse
from pathlib import Path

import timm
import torch

import opdock as od


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="deit_tiny_patch16_224")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--epochs", type=int, default=300)
    options = parser.parse_args()

    train = od.ImageFolder(options.folder / "train")
    val = od.ImageFolder(options.folder / "val", classes=train.classes)
    recipe = timm.data.create_transform(
        options.size,
        is_training=True,
        auto_augment="rand-m9-mstd0.5-inc1",
        interpolation="bicubic",
        re_prob=0.25,
        re_mode="pixel",
    )
    mixup = timm.data.Mixup(0.8, 1.0, num_classes=len(train.classes))
    plain = timm.data.create_transform(options.size, interpolation="bicubic")

    def load(files: od.ImageFolder, transform: object, shuffle: bool) -> od.Loader:
        graph = od.from_transform(transform, decode=True)
        return od.Loader(
            files, graph, options.batch_size, device=options.device, shuffle=shuffle, arrays="torch"
        )

    training, evaluation = load(train, [recipe, mixup], True), load(val, plain, False)
    model = timm.create_model(options.model, num_classes=len(train.classes)).to(options.device)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-3, options.epochs * len(training))
    for epoch in range(options.epochs):
        model.train()
        for images, targets in training:
            with torch.autocast("cuda", torch.bfloat16, enabled=images.is_cuda):
                loss = torch.nn.functional.cross_entropy(model(images), targets)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
        model.eval()
        with torch.no_grad():
            right = sum(int((model(x).argmax(1) == labels).sum()) for x, labels in evaluation)
        print(f"epoch {epoch}: loss {loss.item():.3f}, accuracy {right / len(val):.1%}")


if __name__ == "__main__":
    main()
