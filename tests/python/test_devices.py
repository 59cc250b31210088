"""Streams, lifetimes and fallback, on a device whose queues run late."""

import threading
import time
import warnings
import weakref

import numpy as np
import pytest

import opdock as od


def on(mock, *values, stream=None):
    return od.from_dlpack(np.array(values, np.int32)).to(mock.device, stream=stream)


class Foreign:
    """Another library's device array: it has no current stream."""

    def __init__(self, tensor):
        self.tensor, self.streams = tensor, []

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        return self.tensor.__dlpack__(stream=stream, max_version=max_version)


def test_a_numpy_input_gives_a_tensor_on_another_device(kit, mock):
    y = kit.twice(np.int32([2]), device=mock.device)
    assert (type(y), y.device, y.numpy().tolist()) == (od.Tensor, mock.device, [4])


def test_calls_do_not_wait_and_streams_are_ordered(kit, mock):
    first, second = od.Stream(mock.device), od.Stream(mock.device)
    waits = mock.host_waits()
    with mock.holding(first):
        y = kit.twice(kit.twice(on(mock, 1, stream=first), stream=first), stream=int(second))
        time.sleep(0.01)
        assert mock.host_waits() == waits
    assert y.numpy().tolist() == [4]


def test_a_foreign_array_is_given_our_stream_and_held_for_its_work(kit, mock):
    stream = od.Stream(mock.device)
    x = Foreign(on(mock, 3))
    with mock.holding(stream):
        y = kit.twice(x, stream=stream)
        assert x.streams == [stream]
        del x
        litter = [on(mock, 99) for _ in range(8)]
        assert litter[-1].numpy().tolist() == [99]
    assert y.numpy().tolist() == [6]


def test_a_consumers_stream_may_end_before_the_capsule(kit, mock):
    stream = od.Stream(mock.device)
    x = on(mock, 3)
    capsule = x.__dlpack__(stream=stream)
    del stream
    assert kit.twice(x, out=x).numpy().tolist() == [6]
    del capsule, x
    od.trim(mock.device)
    assert od.pool_stats(mock.device).cached_bytes == 0


def test_a_dense_output_knows_of_the_writes_to_its_rows(kit, mock):
    stream = od.Stream(mock.device)
    dense, seen = od.empty((2, 1), "int32", mock.device), []
    reader = threading.Thread(target=lambda: seen.extend(dense.numpy().tolist()))
    xs = [on(mock, 1), on(mock, 2)]
    with mock.holding(stream):
        kit.twice(xs, out=dense, stream=stream)
        reader.start()
        time.sleep(0.02)
    reader.join()
    assert seen == [[2], [4]]


@pytest.mark.parametrize("wait", [lambda y, _: y.numpy(), lambda _, stream: stream.synchronize()])
def test_a_wait_releases_the_gil(kit, mock, wait):
    stream = od.Stream(mock.device)
    with mock.holding(stream):
        y = kit.twice(on(mock, 1), stream=stream)
        waiter = threading.Thread(target=wait, args=(y, stream))
        waiter.start()
        time.sleep(0.05)
        assert waiter.is_alive()
    waiter.join()


def test_a_stream_or_an_input_of_another_device_is_named(kit, mock):
    with pytest.raises(ValueError, match="the stream is on mock:0, but the call is on mock:1"):
        kit.twice(on(mock, 1), stream=od.Stream("mock:0"))
    with pytest.raises(ValueError, match="inputs must be on one device"):
        od.ops.core.add(on(mock, 1), np.int32([1]))


def test_fallback_warns_once_is_silent_or_raises(mock):
    op = od.python_op(lambda x: x[::-1] + 1, devices=["cpu"])
    x = on(mock, 1, 2)
    with od.fallback("error"):
        with pytest.raises(od.UnsupportedError, match="the fallback policy is 'error'"):
            op(x)
        with od.fallback("allow"):
            y = op(x)
        assert op.explain(x).fallback
    assert (y.device, y.numpy().tolist()) == (mock.device, [3, 2])
    with pytest.warns(od.OpdockWarning, match="runs on the CPU") as caught:
        op(x)
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        op(x)
        with pytest.raises(od.OpdockWarning):
            od.python_op(abs, devices=["cpu"])(x)


def test_the_policy_belongs_to_the_thread_and_numbers_follow_the_arrays(kit, mock):
    results = []

    def elsewhere():
        with od.fallback("allow"):
            results.append(od.ops.core.add(on(mock, 1), 2).numpy().tolist())

    with od.fallback("error"):
        thread = threading.Thread(target=elsewhere)
        thread.start()
        thread.join()
        with pytest.raises(od.Error):
            kit.cpu_twice(on(mock, 1))
    assert results == [[3]]


def device_op(function, mock, **options):
    return od.python_op(function, arrays="dlpack", devices=[mock.device], **options)


def test_a_function_runs_on_the_calls_stream_without_a_wait(kit, mock):
    stream, seen = od.Stream(mock.device), []

    def four_times(x):
        seen.append((od.current_stream(), od.current_stream().device, x.readonly))
        return kit.twice(kit.twice(x))

    waits = mock.host_waits()
    with mock.holding(stream):
        y = device_op(four_times, mock)(on(mock, 1, stream=stream), stream=stream)
        assert mock.host_waits() == waits
    assert (y.numpy().tolist(), seen) == ([4], [(stream, mock.device, True)])
    assert od.current_stream() is None


def test_synchronize_waits_before_the_function(mock):
    stream, entered = od.Stream(mock.device), threading.Event()
    op = device_op(lambda x: entered.set(), mock, num_outputs=0, synchronize=True)
    thread = threading.Thread(target=op, args=(on(mock, 1),), kwargs={"stream": stream})
    with mock.holding(stream):
        thread.start()
        assert not entered.wait(0.05)
    thread.join()
    assert entered.is_set()


def test_two_threads_each_see_their_own_stream(mock):
    both_inside, seen = threading.Barrier(2), {}

    def look(x):
        both_inside.wait(30)
        seen[threading.current_thread()] = od.current_stream()
        both_inside.wait(30)
        return x

    op, streams = device_op(look, mock), [od.Stream(mock.device) for _ in range(2)]
    threads = [
        threading.Thread(target=op, args=(on(mock, 1),), kwargs={"stream": s}) for s in streams
    ]
    for action in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            action(thread)
    assert [seen[thread] for thread in threads] == streams


def test_a_kept_input_that_the_runtime_made_is_ready_on_other_streams(kit, mock):
    stream, other, results = od.Stream(mock.device), od.Stream(mock.device), []
    op = device_op(lambda x: results.append(kit.twice(x, stream=other)), mock, num_outputs=0)
    with mock.holding(stream):
        op(np.int32([5]), device=mock.device, stream=stream)
        time.sleep(0.02)
    assert results[0].numpy().tolist() == [10]


def test_a_result_on_the_wrong_device_is_named(mock):
    with pytest.raises(ValueError, match="made output 'y' on cpu; expected mock:1"):
        device_op(lambda x: np.zeros(1), mock)(on(mock, 1))
    with pytest.raises(ValueError, match="made output 'y' on mock:1; expected cpu"):
        od.python_op(lambda x: on(mock, 1))(np.zeros(1))


def test_a_device_buffer_that_a_function_reuses_is_copied_and_then_let_go(kit, mock):
    buffer = od.empty(1, "int32", mock.device)
    op = device_op(lambda x, buffer=buffer: kit.twice(x, out=buffer), mock)
    assert [y.numpy().item() for y in op([on(mock, 1), on(mock, 2)])] == [2, 4]
    watch = weakref.ref(buffer)
    del op, buffer
    assert watch() is None


def test_a_default_stream_is_true_and_equals_only_its_own_devices(mock):
    seen = []

    def note(x):
        seen.append(od.current_stream())
        return x

    op = od.python_op(note, arrays="dlpack", devices=["mock"])
    for device in ("mock:0", "mock:1", "mock:1"):
        op(np.zeros(1), device=device)
    assert all(seen)
    assert seen[0] != seen[1] == seen[2] == 0
    assert len(set(seen)) == 2
