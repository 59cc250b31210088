"""examples/distributed, under torchrun on this machine."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples/distributed/train.py"
FILES = 27


@pytest.fixture
def torchrun(tmp_path, build_dir, rng):
    """Returns {(step, rank): (loss, indices)}. The classes are noisy red, green and blue."""
    pytest.importorskip("torch", reason="PyTorch comes with ./dev test --all")
    for at in range(FILES):
        pixels = rng.integers(0, 128, (40, 50, 3), np.uint8)
        pixels[..., at % 3] += 100
        (folder := tmp_path / "data" / "rgb"[at % 3]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{at}.jpg")
    env = os.environ | {"PYTHONPATH": str(build_dir / "bindings/python")}
    env |= {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}

    def run(ranks, *options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
        command += ["--master-addr=127.0.0.1", f"--master-port={port}", EXAMPLE, "data"]
        done = subprocess.run(
            [*command, "--batch-size=4", *options],
            cwd=tmp_path,
            env=env,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stderr
        lines = re.findall(r"step (\d+) rank (\d) loss (\S+) of (\[.*?\])", done.stdout)
        return {(int(s), int(r)): (float(loss), json.loads(of)) for s, r, loss, of in lines}

    return run


def test_two_ranks_cover_the_data_learn_and_resume(torchrun):
    whole = torchrun(2, "--steps=24", "--checkpoint=whole.pt")
    assert sorted(whole) == [(step, rank) for step in range(1, 25) for rank in (0, 1)]
    epochs = [[v for (step, _), v in whole.items() if (step - 1) // 4 == at] for at in range(6)]
    for epoch in epochs:
        indices = [index for _, batch in epoch for index in batch]
        assert (len(indices), set(indices)) == (FILES + 1, set(range(FILES)))
    assert whole[1, 0][1] != whole[5, 0][1]
    assert mean(loss for loss, _ in epochs[-1]) < mean(loss for loss, _ in epochs[0]) / 4

    first, rest = torchrun(2, "--steps=10"), torchrun(2, "--steps=24")
    assert min(rest) == (11, 0)
    assert first | rest == whole


def test_one_rank_learns_on_a_gpu(torchrun, cuda):
    steps = torchrun(1, "--steps=35", "--cuda")
    assert steps[35, 0][0] < steps[1, 0][0] / 4
