"""The GIL, threads, forks, exit and leaks."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opdock as od


def test_importing_and_calling_import_no_framework(python):
    code = """
        import sys, opdock as od
        loaded = lambda: sorted({"numpy", "torch", "cupy", "jax", "tensorflow"} & set(sys.modules))
        od.ops.core.copy(od.empty(1))
        print(loaded(), od.python_op(abs)(od.empty(0)).shape, loaded())
    """
    assert python(code, prelude="") == "[] (0,) ['numpy']"


def test_a_missing_library_is_named(python):
    code = """
        import sys
        sys.modules["torch"] = None
        try:
            od.python_op(abs, arrays="torch")(np.zeros(1))
        except ImportError as error:
            print(isinstance(error, od.Error), error)
    """
    assert python(code).startswith(
        "True a Python operator with arrays='torch' on this device needs torch"
    )


def test_a_kernel_runs_without_the_gil(kit):
    answer, started = np.zeros(1, np.int32), np.zeros(1, np.int32)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(kit.handshake, answer, out=started)
        while not started[0]:
            time.sleep(0.001)
        answer[0] = 1
        assert result.result() is started


def test_threads_share_operators(kit):
    function = od.python_op(lambda x: x + 1)

    def work(by):
        x = np.full(3, 1000, np.int32)
        return {function(kit.divide(x, by=by)[0])[0] for _ in range(50)}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(1, 101))) == [{1000 // by + 1} for by in range(1, 101)]
    assert threading.active_count() < 10


def test_a_deleter_runs_on_a_thread_that_python_does_not_know(python):
    code = """
        import ctypes, weakref
        x = np.arange(3)
        watch = weakref.ref(x)
        capsule = od.from_dlpack(x).__dlpack__(max_version=(1, 0))
        del x
        api, name = ctypes.pythonapi, b"used_dltensor_versioned"
        api.PyCapsule_GetPointer.restype = ctypes.c_void_p
        tensor = api.PyCapsule_GetPointer(ctypes.py_object(capsule), name[5:])
        api.PyCapsule_SetName(ctypes.py_object(capsule), name)
        deleter = ctypes.c_void_p.from_address(tensor + 16)
        libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
        print(watch() is None)
        libc.pthread_create(ctypes.byref(thread), None, deleter, ctypes.c_void_p(tensor))
        libc.pthread_join(thread, None)
        print(watch() is None)
    """
    assert python(code).split() == ["False", "True"]


def test_exit_is_quiet_with_live_objects_and_a_late_deleter(python):
    code = """
        import ctypes
        op = od.python_op(lambda x: x + 1, name="kept.op")
        kept = [op(np.arange(3)), op.prepare(), od.Stream("mock:0"), od.empty(3, device="mock:0")]
        kept += [od.from_dlpack(np.arange(3)).__dlpack__(), kept]

        # The C library calls this deleter after Python has ended.
        capsule = od.from_dlpack(np.arange(3)).__dlpack__(max_version=(1, 0))
        api = ctypes.pythonapi
        api.PyCapsule_GetPointer.restype = ctypes.c_void_p
        tensor = api.PyCapsule_GetPointer(ctypes.py_object(capsule), b"dltensor_versioned")
        api.PyCapsule_SetDestructor(ctypes.py_object(capsule), None)
        deleter = ctypes.c_void_p.from_address(tensor + 16)
        ctypes.CDLL(None).__cxa_atexit(deleter, ctypes.c_void_p(tensor), None)
        print("done")
    """
    assert python(code) == "done"


@pytest.mark.parametrize("round_", range(3))
def test_exit_is_quiet_while_daemon_threads_are_inside_calls(python, round_):
    code = """
        import threading, time
        x = np.zeros((64, 64), np.uint8)
        def busy(x):
            while True:
                od.ops.image.sobel(x)
        class Slow:
            def __dlpack__(self, **keywords):
                time.sleep(0.001)
                return x.__dlpack__(**keywords)
        def repeat(op, *inputs):
            while True:
                op(*inputs)
        jobs = [(od.ops.image.sobel, x), (od.python_op(busy), x), (od.python_op(np.sin), [x] * 9)]
        jobs += [(od.ops.core.copy, Slow()), (od.from_dlpack, Slow())]
        for job in jobs * 2:
            threading.Thread(target=repeat, args=job, daemon=True).start()
        class Lingers:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        last = Lingers()
        time.sleep(0.2)
        print("done")
    """
    assert python(code) == "done"


FORK = """
    import os, warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    od.set_num_threads(4)
    x = np.random.default_rng(0).integers(0, 256, (1000, 1000), np.uint8)
    edges = od.python_op(od.ops.image.sobel)
    expected, remote = edges(x), od.from_dlpack(x).to(DEVICE)
    if os.fork() == 0:
        print(np.array_equal(edges(x), expected))
        for use in (remote.numpy, lambda: od.ops.core.copy(x, device=DEVICE)):
            try:
                use()
            except od.DeviceError as error:
                print("after a fork" in str(error))
        del remote
    else:
        print(os.wait()[1], np.array_equal(remote.numpy(), x))
"""


def test_after_a_fork_the_cpu_works_and_a_device_says_why_not(python):
    assert python(FORK.replace("DEVICE", "'mock:0'")).split() == ["True"] * 3 + ["0", "True"]


def test_after_a_fork_cuda_says_why_not(python, cuda):
    assert python(FORK.replace("DEVICE", "'cuda'")).split() == ["True"] * 3 + ["0", "True"]


LEAKS = """
    import gc, sys
    def fail(x):
        raise ValueError("no")
    def attempt(function, *inputs, **keywords):
        try:
            function(*inputs, **keywords)
        except (TypeError, ValueError):
            pass
    x, y = MAKE(np.ones(8, np.float32)), MAKE(np.ones(8, np.float32))
    add, same, fails = od.op("core.add").prepare(), od.python_op(lambda x: x), od.python_op(fail)
    fresh = od.python_op(lambda xs, *, n=1: [x + n for x in xs], batch=True)
    def ten_calls():
        add(x, x, out=y), add(x, x), add([x, y], 1), od.ops.core.cast(x, dtype="int8")
        same(x), fresh([x, y]), od.from_dlpack(x).__dlpack__(), np.from_dlpack(od.from_dlpack(x))
        attempt(fails, x), attempt(add, x, "text")
    def state():
        gc.collect()
        references = [*map(sys.getrefcount, (x, y, add, same, fail))]
        return resident(), sys.getallocatedblocks(), references
    for _ in range(2000):
        ten_calls()
    before = state()
    for _ in range(100_000):
        ten_calls()
    after = state()
    print(after[0] - before[0] < 1 << 20, after[1] - before[1] < 1000, after[2] == before[2])
"""


@pytest.mark.slow
def test_a_million_calls_leak_nothing(python):
    assert python(LEAKS.replace("MAKE", "")) == "True True True"


@pytest.mark.slow
def test_a_million_calls_on_torch_tensors_leak_nothing(python, torch):
    assert python(LEAKS.replace("MAKE", "__import__('torch').tensor")) == "True True True"
