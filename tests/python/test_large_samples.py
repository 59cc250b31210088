"""Photographs of twelve megapixels, whose decoded pixels never all exist at once."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import opdock as od

pytestmark = pytest.mark.slow

EVALUATE = """
def evaluate(data):
    image = od.ops.image.resize(od.ops.codec.decode(data), shorter=256)
    return od.ops.image.normalize(od.ops.image.crop(image, size=(224, 224)), mean=128, std=64)
"""


@pytest.fixture(scope="module")
def large(rocket, tmp_path_factory):
    """Three files that are quick to decode, but as long as a camera's."""
    folder = tmp_path_factory.mktemp("large")
    whole = Image.open(rocket).resize((4032, 3024))
    for at, image in enumerate([whole, whole.transpose(Image.ROTATE_90), whole.rotate(180)]):
        image.save(folder / f"{at}.jpg", quality=30)
        with (folder / f"{at}.jpg").open("ab") as file:
            file.write(bytes(12 << 20))
    return [folder / f"{at}.jpg" for at in range(3)]


def test_memory_follows_the_outputs(python, large):
    code = f"""
files = {[str(path) for path in large]} * 22
graph = od.trace(evaluate)
before = resident()
assert sum(len(batch) for batch in od.Loader(files, graph, 33)) == 66
assert len(graph([open(files[0], "rb").read()] * 40)) == 40
print((peak_bytes() - before - 4 * 33 * 3 * 224 * 224 * 4) / 1e9)
"""
    assert float(python(EVALUATE + code)) < 1


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize("where", ["cpu", "cuda"])
def test_parts_change_no_byte_and_no_random_value(large, tmp_path, request, where):
    def function(data):
        image = od.ops.codec.decode(data)
        flag = od.ops.random.coin(image)
        return od.ops.image.flip(od.ops.image.resize(image, size=(8, 8)), flag), flag

    device = where if where == "cpu" else request.getfixturevalue(where)
    (tmp_path / "cut.jpg").write_bytes(large[0].read_bytes()[:100_000])
    files, graph = [*large, tmp_path / "cut.jpg"] * 3, od.trace(function)
    loader = od.Loader(files, graph, 12, device=device, on_error="skip", prefetch=4)
    (batch,) = loader
    assert [one.sample for one in loader.skipped] == [3, 7, 11]
    data = [files[index].read_bytes() for index in loader.indices]
    singly = [
        graph(one, seed=0, indices=[index]) for one, index in zip(data, loader.indices, strict=True)
    ]
    out = (
        np.empty((12, 8, 8, 3), np.uint8)
        if where == "cpu"
        else od.empty((12, 8, 8, 3), "uint8", device)
    )
    graph(data, device=device, seed=0, indices=loader.indices, out=(out, None))
    for got, field in [(batch[0], 0), (batch[1], 1), (od.from_dlpack(out), 0)]:
        assert_array_equal(got.numpy(), [one[field].numpy() for one in singly])
