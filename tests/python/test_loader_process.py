"""A loader's threads and memory: early ends, Ctrl-C, exit and fork."""

import gc
import itertools
import weakref
from pathlib import Path

import numpy as np
import pytest

import opdock as od

ENDLESS = """
import itertools, os, signal, sys, threading, time
import numpy as np, opdock as od
def nap(x):
    time.sleep(0.01)
    return x
def endless(function=nap):
    return od.Loader(itertools.count, od.trace(od.python_op(function)), 4)
"""


def threads_of_loaders():
    names = (file.read_text() for file in Path("/proc/self/task").glob("*/comm"))
    return sum(name.startswith(("opdock-reader", "opdock-runner")) for name in names)


def test_leaving_a_loop_ends_the_threads_and_the_source():
    ended = []

    def samples():
        try:
            yield from itertools.count()
        finally:
            ended.append(True)

    loader = od.Loader(samples, batch_size=3)
    for _ in range(3):
        for batch in loader:
            assert (batch.numpy().tolist(), threads_of_loaders() > 0) == ([0, 1, 2], True)
            break
    assert len(ended) == 3


def test_a_loader_in_a_cycle_is_collected():
    class Data:
        def __init__(self):
            self.loader = od.Loader(self.samples)

        def samples(self):
            yield np.zeros(1)

    data = Data()
    assert len(list(data.loader)) == 1
    alive = weakref.ref(data)
    del data
    gc.collect()
    assert alive() is None


def test_threads_may_be_the_first_to_need_numpy(python, photos):
    code = f"""
        graph = od.trace(od.python_op(lambda data: data[:2]))
        print(len(list(od.Loader(od.ImageFolder({str(photos)!r}), graph, prefetch=4))))
    """
    assert python(code, "import opdock as od\n") == "23"


def test_ctrl_c_ends_a_wait_for_a_stuck_callback(python):
    code = """
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        def stuck(x):
            os.kill(os.getpid(), signal.SIGINT)
            threading.Event().wait()
        try:
            list(endless(stuck))
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert python(code, ENDLESS) == "interrupted"


@pytest.mark.parametrize(
    "code",
    [
        "running = iter(endless()); next(running)",
        "running = iter(endless())",
        "for batch in endless(): sys.exit()",
        "threading.Thread(target=lambda: all(x.size for x in endless()), daemon=True).start()",
    ],
)
def test_a_process_ends_quietly_with_a_live_loader(python, code):
    assert python(f"{code}\ntime.sleep(0.05)", ENDLESS) == ""


def test_a_process_ends_quietly_while_a_device_is_fed(python, photos, device):
    code = f"""
        graph = od.trace(lambda x: od.ops.image.resize(od.ops.codec.decode(x), size=(9, 9)))
        files = list(od.ImageFolder({str(photos)!r})) * 100
        running = iter(od.Loader(files, graph, 8, device={device!r}, prefetch=50))
        print(next(running)[0].shape)
    """
    assert python(code) == "(8, 9, 9, 3)"


def test_an_inherited_loader_raises_and_a_new_one_works(python):
    code = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        loader = endless()
        running = iter(loader)
        next(running)
        if os.fork() == 0:
            for use in (running.__next__, iter(loader).__next__, loader.state_dict):
                try:
                    use()
                except od.UnsupportedError as error:
                    print("fork" in str(error))
            print(next(iter(endless())).numpy().tolist())
            sys.exit()
        print(os.wait()[1], next(running).numpy().tolist())
    """
    assert python(code, ENDLESS).split("\n") == ["True"] * 3 + ["[0, 1, 2, 3]", "0 [4, 5, 6, 7]"]


@pytest.mark.slow
def test_memory_stays_flat_over_a_hundred_epochs(python, photos):
    code = f"""
        graph = od.trace(lambda x: od.ops.image.resize(od.ops.codec.decode(x), size=(224, 224)))
        loader = od.Loader(od.ImageFolder({str(photos)!r}), graph, 6, shuffle=True)
        peaks = [max(resident() for _ in loader) for _ in range(200)]
        print(max(peaks[100:]) - max(peaks[:100]))
    """
    assert int(python(code)) < 4 << 20
