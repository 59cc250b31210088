"""Plugins, frameworks and child processes for the tests of the package."""

import contextlib
import ctypes

import pytest

import opdock as od
from opdock._frameworks import CuPy


@pytest.fixture(scope="session")
def kit(build_dir):
    od.load(build_dir / "tests/kit.so")
    return od.ops.kit


@pytest.fixture(scope="module")
def model(build_dir):
    od.load(build_dir / "tests/model.so")
    return od.ops.model


class Mock:
    """Controls mock:1, whose queues run late on other threads."""

    device = "mock:1"

    def __init__(self, library):
        self._library = ctypes.CDLL(library)

    @contextlib.contextmanager
    def holding(self, stream):
        """What is queued on the stream meanwhile runs afterwards."""
        self._library.kit_hold(1, ctypes.c_void_p(stream))
        try:
            yield
        finally:
            self._library.kit_open()

    def host_waits(self):
        return self._library.kit_host_waits(1)


@pytest.fixture(scope="session")
def mock(kit, build_dir):
    return Mock(str(build_dir / "tests/kit.so"))


@pytest.fixture
def named():
    """Makes a Python operator that is in the registry until the test ends."""
    made = []

    def make(function, name, **options):
        made.append(od.python_op(function, name=name, **options))
        return made[-1]

    yield make
    for op in made:
        op.unregister()


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch", reason="PyTorch comes with ./dev test --all")


@pytest.fixture(scope="session")
def jax():
    return pytest.importorskip("jax", reason="JAX comes with ./dev test --all")


@pytest.fixture(scope="session")
def tf():
    return pytest.importorskip("tensorflow", reason="TensorFlow comes with ./dev test --all")


@pytest.fixture
def cupy(cuda):
    return pytest.importorskip("cupy", reason="CuPy comes with ./dev test --all, given a GPU")


SPIN = """
extern "C" __global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}
"""


@pytest.fixture
def delay(cupy):
    """Keeps the stream with that handle busy for about a tenth of a second."""
    kernel = cupy.RawKernel(SPIN, "spin")
    kernel.compile()
    using = CuPy().using

    def queue(handle):
        with using(int(handle), 0):
            kernel((1,), (1,), (cupy.int64(200_000_000),))

    yield queue
    cupy.cuda.Device().synchronize()


@pytest.fixture(scope="session")
def augment():
    """A graph for training, from a file's bytes to float32 of 3x16x16."""

    def train(data):
        image = od.ops.codec.decode(data)
        box, flag = od.ops.random.crop_box(image), od.ops.random.coin(image)
        return od.ops.image.resize_normalize(image, box, flag, size=(16, 16), mean=128, std=64)

    return od.trace(train)
