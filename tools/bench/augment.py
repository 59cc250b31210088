"""Times the colour and warp operators beside their peers, on the CPU and on a GPU."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
from PIL import Image

import cpu
import opdock as od
import vulkan
from augment_cases import WORKLOADS, Workload, check
from report import Row

# In the last, each image has a value of its own.
BATCHES = [(64, 1080, 1920), (61, 1079, 1917), (1024, 224, 224)]


def cpu_rows(with_peers: bool, wanted: Callable[[str], bool]) -> Iterator[Row]:
    """One image, and one thread on each side."""
    x = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    y, image = np.zeros_like(x), Image.fromarray(x)
    if with_peers:
        import torch
        from torchvision.transforms.v2 import functional

        torch.set_num_threads(1)
        planes = torch.from_numpy(x).permute(2, 0, 1).contiguous()
    cv2.setNumThreads(1)
    od.set_num_threads(1)
    for each in WORKLOADS:
        if not wanted(each.name):
            continue
        run = functools.partial(od.op(each.op), x, out=y, **each.arguments(each.value))
        check(each, x, each.value, run())
        row = Row("Colours and warps on the CPU", each.name, cpu.median_ms(run))
        if with_peers:
            peers = {
                "Pillow": functools.partial(each.pillow, image, each.value),
                "OpenCV": each.opencv and functools.partial(each.opencv, x, each.value, y),
                "torchvision": each.torchvision
                and functools.partial(each.torchvision, functional, planes, each.value),
            }
            row.peers = {name: cpu.median_ms(call) for name, call in peers.items() if call}
            speed, least = row.peers["Pillow"] / row.ours, min(row.peers.values()) / row.ours
            row.judge(
                f"{speed:.1f}x Pillow, {least:.1f}x the best", "3x, 1x", speed >= 3 and least >= 1
            )
        yield row
    od.set_num_threads(0)


def _gpu_peers(each: Workload, x: Any) -> dict[str, Callable[[], object]]:
    from torchvision.transforms.v2 import functional

    import npp

    peers = npp.rotate(x, each.value, each.fixed["filter"]) if "filter" in each.fixed else {}
    if each.torchvision:
        peers["torchvision"] = functools.partial(
            each.torchvision, functional, x.permute(0, 3, 1, 2), each.value
        )
    return peers


def gpu_rows(with_peers: bool, wanted: Callable[[str], bool]) -> Iterator[Row]:
    """CUDA as a share of a copy's rate, and Vulkan as one of CUDA's where the card has both."""
    import torch

    import gpu

    card = torch.cuda.get_device_name()
    twins = (
        d.name
        for d in od.describe_devices()
        if d.name.startswith("vulkan:") and d.description == card
    )
    devices = ["cuda", *list(twins)[:1]]
    streams = {device: od.Stream(device) for device in devices}
    for size in BATCHES:
        source = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
        x = torch.from_numpy(source).cuda()
        y, copy = torch.empty_like(x), gpu.copy_ms(2 * source.nbytes)
        tensors = {
            d: (od.from_dlpack(source).to(d), od.empty(source.shape, "uint8", d)) for d in devices
        }
        for each in WORKLOADS:
            if not wanted(each.name):
                continue
            values = each.values(size[0]) if size == BATCHES[-1] else np.full(size[0], each.value)
            run = functools.partial(
                od.op(each.op), **each.arguments(values if size == BATCHES[-1] else each.value)
            )
            by_clock = {}
            for device, (given, made) in tensors.items():
                queued = functools.partial(run, given, out=made, stream=streams[device])
                with od.fallback("error"):
                    found = queued().numpy()
                for at in (0, -1):
                    check(each, source[at], values[at].item(), found[at])
                by_clock[device] = vulkan.median_ms(queued, streams[device], 20, 7)
            label = f"{each.name}, {'x'.join(map(str, size))}"
            row = Row(
                f"Colours and warps on {card}",
                label,
                gpu.median_ms(functools.partial(run, x, out=y)),
            )
            if with_peers and size == BATCHES[0]:
                row.peers = {
                    n: gpu.median_ms(call, 3, 2) for n, call in _gpu_peers(each, x).items()
                }
            row.peers["a plain copy"] = copy
            share, target = copy / row.ours, each.share * (1 if size == BATCHES[0] else 0.75)
            yield row.judge(f"{share:.0%} of a copy", f"{target:.0%}", share >= target)
            for device in devices[1:]:
                share = by_clock["cuda"] / by_clock[device]
                row = Row(
                    row.section, "  on Vulkan", by_clock[device], peers={"CUDA": by_clock["cuda"]}
                )
                yield row.judge(f"{share:.0%} of CUDA", "60%", share >= 0.6)
