"""What each framework's bridge adds to a call."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import opdock as od
from python_calls import median_us, optional
from report import Median, Row

SECTION = "Bridges"
CHAIN = 100


def added(workload: str, times: dict[str, float]) -> Row:
    row = Row(SECTION, workload, times.pop("ours"), "us", times)
    more = row.ours - min(times.values())
    return row.judge(f"{more:+.1f} us", "+10 us", more < 10)


def torch_row(torch: Any, device: str) -> Row:
    a, b = (torch.full((8,), value, device=device) for value in (1.0, 2.0))
    names = {"bridge": od.torch.op("core.add"), "plain": od.op("core.add"), "a": a, "b": b}
    if names["bridge"](a, b).tolist() != [3] * 8:
        raise RuntimeError("PyTorch: the result is wrong")
    wait = tuple if device == "cpu" else torch.cuda.synchronize
    times = median_us({"ours": "bridge(a, b)", "a plain call": "plain(a, b)"}, 200, wait, **names)
    return added(f"PyTorch, core.add of 8 floats, {device}", times)


def jax_rows(jax: Any, device: str) -> Iterator[Row]:
    add = od.jax.op("core.add")

    def chain(x: Any) -> Any:
        total = x
        for _ in range(CHAIN):
            total = add(total, x)
        return total

    x = jax.device_put(np.ones(8, np.float32), jax.devices(device)[0])
    names = {"many": jax.jit(chain), "one": jax.jit(add), "own": jax.jit(jax.numpy.add), "x": x}
    if names["many"](x).tolist() != [CHAIN + 1] * 8:
        raise RuntimeError("JAX: the result is wrong")
    calls = {"many": "many(x)", "ours": "one(x, x)", "jnp.add": "own(x, x)"}
    times = median_us({n: f"{c}.block_until_ready()" for n, c in calls.items()}, 100, **names)
    each = (times.pop("many") - times["ours"]) / (CHAIN - 1)
    tensor, out = (od.from_dlpack(np.ones(8, np.float32), device=device) for _ in range(2))
    plain = {"add": od.op("core.add").prepare(), "x": tensor, "out": out}
    peer = median_us({"a plain call": "add(x, x, out=out)"}, 200, out.numpy, **plain)
    yield added(f"JAX, each further core.add in a jitted function, {device}", {"ours": each} | peer)
    yield added(f"JAX, a jitted function of one core.add and its wait, {device}", times)


def tensorflow_row(tf: Any) -> Row:
    """The batches are ready before the clock starts."""
    count = 1000
    samples = np.ones((count + 1, 8), np.float32)
    datasets = {
        "ours": od.tensorflow.Dataset(od.Loader(samples, prefetch=count)),
        "from_tensor_slices": tf.data.Dataset.from_tensor_slices(samples[:, None]),
    }
    times: dict[str, list[float]] = {name: [] for name in datasets}
    for _ in range(9):
        for name, dataset in datasets.items():
            iterator = iter(dataset)
            if next(iterator).numpy().tolist() != [[1] * 8]:
                raise RuntimeError("TensorFlow: the result is wrong")
            time.sleep(0.3)
            start = time.perf_counter()
            for _ in range(count):
                next(iterator)
            times[name].append((time.perf_counter() - start) / count * 1e6)
    medians: dict[str, float] = {name: Median(each) for name, each in times.items()}
    return added("TensorFlow, the next batch of 8 floats, cpu", medians)


def rows() -> Iterator[Row]:
    devices = ["cpu", *["cuda"] * ("cuda:0" in od.devices())]
    if torch := optional("torch"):
        yield from (torch_row(torch, device) for device in devices)
    if jax := optional("jax"):
        for device in devices:
            yield from jax_rows(jax, device)
    if tf := optional("tensorflow"):
        yield tensorflow_row(tf)
