"""Graphs and loaders call one Python operator at a time, unless it is concurrent."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opdock as od

SAMPLES = [np.full(4, at, np.int32) for at in range(24)]


class Shared:
    """A function that is not thread-safe."""

    def __init__(self):
        self.buffer = np.zeros(4, np.int32)

    def __call__(self, x):
        self.buffer[:] = x
        time.sleep(0.001)
        return self.buffer


def firsts(loader):
    return [int(sample[0]) for batch in loader for sample in batch.numpy()]


def test_operators_of_one_loader_may_share_their_state():
    shared = Shared()
    graph = od.trace(lambda x: od.python_op(shared)(od.python_op(shared)(x)))
    assert firsts(od.Loader(SAMPLES, graph, 2, prefetch=4)) == list(range(24))


def test_two_loaders_may_share_an_operator():
    op = od.python_op(Shared())
    loaders = [od.Loader(SAMPLES, od.trace(op), 2) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(firsts, loaders)) == [list(range(24))] * 2


def test_a_concurrent_operator_runs_on_several_threads():
    meeting = threading.Barrier(2, timeout=60)

    def meet(x):
        meeting.wait()
        return x

    graph = od.trace(od.python_op(meet, concurrent=True))
    assert firsts(od.Loader(SAMPLES, graph)) == list(range(24))


def test_an_operator_may_run_a_graph_and_a_loader_of_others():
    inner = od.trace(od.python_op(Shared()))
    outer = od.python_op(lambda x: inner(x) + next(iter(od.Loader([x], inner))).numpy()[0])
    assert firsts(od.Loader(SAMPLES[:4], od.trace(outer))) == [0, 2, 4, 6]


def test_a_seeded_global_generator_repeats(torch):
    def noise(x, *, seed):
        torch.manual_seed(seed)
        time.sleep(0.001)
        return torch.randint(1 << 30, (1,))

    graph = od.trace(od.python_op(noise))
    runs = [firsts(od.Loader(SAMPLES, graph, 2, prefetch=prefetch)) for prefetch in (1, 4)]
    assert runs[0] == runs[1]


def test_a_child_that_is_forked_during_a_call_gets_its_turn(python):
    code = """
        import os, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        inside, done = threading.Event(), threading.Event()
        def wait(x):
            if x == 0:
                inside.set()
                done.wait()
            return x
        graph = od.trace(od.python_op(wait))
        threading.Thread(target=graph, args=[np.int32(0)]).start()
        inside.wait()
        if (child := os.fork()) == 0:
            os._exit(int(graph(np.int32(7))))
        done.set()
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert python(code) == "7"


def test_a_buffer_on_the_gpu_is_reused_in_the_order_of_the_calls(cupy, delay):
    buffer = cupy.zeros(4, cupy.int32)

    def slow(x):
        buffer[:] = x
        delay(cupy.cuda.get_current_stream().ptr)
        return buffer

    loader = od.Loader(SAMPLES[:6], od.trace(od.python_op(slow)), device="cuda", prefetch=4)
    assert firsts(loader) == list(range(6))


def scribble(x):
    x += 1
    return x


def test_a_write_to_a_pytorch_input_does_not_go_unnoticed(torch):
    op, x = od.python_op(scribble, arrays="torch"), np.zeros(3)
    with torch.inference_mode():
        assert (op(x).tolist(), x.tolist()) == ([1] * 3, [0] * 3)
    with pytest.raises(ValueError, match="changed its input 0 in place"):
        op(x)


def test_a_write_to_a_cupy_input_stays_in_the_function(cupy):
    x = cupy.zeros(3)
    assert (od.python_op(scribble)(x).tolist(), x.tolist()) == ([1] * 3, [0] * 3)
