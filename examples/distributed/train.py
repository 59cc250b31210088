# torchrun --nproc-per-node 2 train.py FOLDER [--cuda]
"""Trains a small network on a folder of class folders, and goes on from its last checkpoint."""

import argparse
import os
import sys
from pathlib import Path

import torch
from torch import distributed, nn

import opdock as od


def augment(data: od.GraphValue) -> object:
    image = od.ops.codec.decode(data)
    box, flip = od.ops.random.crop_box(image), od.ops.random.coin(image)
    return od.ops.image.resize_normalize(image, box, flip, size=(32, 32), mean=128, std=64)


def train(options: argparse.Namespace, device: str) -> None:
    folder = od.ImageFolder(options.folder)
    # A loader that shuffles an ImageFolder reads only its rank's shard.
    loader = od.Loader(
        folder, od.trace(augment), options.batch_size, device=device, shuffle=True, arrays="torch"
    )
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Conv2d(3, 16, 3, stride=2),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(16, len(folder.classes)),
    ).to(device)
    optimizer = torch.optim.Adam(network.parameters(), 0.02)
    parts = {"network": network, "optimizer": optimizer, "loader": loader}
    step = 0
    if options.checkpoint.exists():
        saved = torch.load(options.checkpoint, map_location="cpu")
        step = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    model = nn.parallel.DistributedDataParallel(network)

    while step < options.steps:
        for images, labels in loader:
            loss = nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            step += 1
            rank = distributed.get_rank()
            sys.stdout.write(f"step {step} rank {rank} loss {loss:.6f} of {list(loader.indices)}\n")
            sys.stdout.flush()
            # The loader's state is the same on every rank, so one checkpoint serves all.
            if rank == 0 and (step % 100 == 0 or step == options.steps):
                states = {name: part.state_dict() for name, part in parts.items()}
                partial = options.checkpoint.with_suffix(".partial")
                torch.save({"step": step, **states}, partial)
                partial.replace(options.checkpoint)
            if step == options.steps:
                break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cuda", action="store_true", help="use a GPU for each rank, and NCCL")
    parser.add_argument("--steps", type=int, default=1000, help="the step after which to stop")
    parser.add_argument("--batch-size", type=int, default=64, help="for each rank")
    parser.add_argument("--checkpoint", type=Path, default=Path("checkpoint.pt"))
    options = parser.parse_args()
    device = f"cuda:{os.environ['LOCAL_RANK']}" if options.cuda else "cpu"
    if options.cuda:
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if options.cuda else "gloo")
    try:
        train(options, device)
    finally:
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
