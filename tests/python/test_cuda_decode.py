"""Decoding keeps to the order of its stream, whichever decoder takes a file."""

import io

import numpy as np
import pytest
from PIL import Image

import opdock as od


@pytest.fixture
def decode(cuda):
    return od.op("codec.decode").prepare(device=cuda)


def filled(level):
    """A gray JPEG of 96x128 pixels, all of that level. The host decodes those of odd tens."""
    file = io.BytesIO()
    Image.new("L", (128, 96), level).save(file, "JPEG", quality=100, progressive=level // 10 % 2)
    return np.frombuffer(bytearray(file.getvalue()), np.uint8)


def levels(images):
    return set(images.unique().tolist())


def test_earlier_work_and_a_slow_consumer_see_their_own_batch(torch, delay, decode):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        images = torch.zeros((8, 96, 128, 3), dtype=torch.uint8, device="cuda")
        seen = torch.zeros((7, *images.shape), dtype=torch.uint8, device="cuda")
        # The second round allocates nothing, which would wait for the device.
        for _ in range(2):
            for batch in range(7):
                decode([filled(30 * batch)] * 8, out=images)
                if batch % 3 == 0:
                    delay(stream.cuda_stream)
                seen[batch].copy_(images)
            assert [levels(part) for part in seen] == [{30 * n} for n in range(7)]


def test_a_call_returns_early_and_its_bytes_may_then_change(torch, delay, decode):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        images = torch.zeros((8, 96, 128, 3), dtype=torch.uint8, device="cuda")
        for level in [20, 30, 40, 50, 60, 70, 80]:
            files = [filled(level) for _ in range(8)]
            delay(stream.cuda_stream)
            decode(files, out=images)
            was_queued = not stream.query()
            for file in files:
                file[:] = 0
            assert levels(images) == {level}
            # The first of each kind may wait, as it loads kernels and fills the pools.
            assert was_queued or level < 40
