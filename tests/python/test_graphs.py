"""Tracing graphs, and calling them."""

import copy
import gc
import inspect
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od

image = od.ops.image


def edges(x):
    gray = image.gray(x)
    return image.sobel(gray, border="zero"), od.ops.core.add(image.threshold(gray, value=100), 3)


def halve(x):
    return x // 2


@pytest.fixture
def x(rng):
    return rng.integers(0, 256, (30, 41, 3), np.uint8)


def host(array):
    return np.asarray(array.numpy() if isinstance(array, od.Tensor) else array)


def test_a_graph_gives_what_its_function_does(x, device):
    results = od.trace(edges)(x, device=device)
    for got, expected in zip(results, edges(x), strict=True):
        assert_array_equal(host(got), expected, strict=True)
        assert isinstance(got, np.ndarray) == (device == "cpu")


def test_lists_are_ragged_batches_and_others_are_shared(x):
    graph = od.trace(lambda a, b: image.flip(a) * b)
    got = graph([x, x[:7]], b=np.uint8([1, 0, 2]))
    assert_array_equal(got[1], x[:7, ::-1] * np.uint8([1, 0, 2]), strict=True)
    assert graph([], x) == []


def test_out_is_filled_and_returned(x):
    graph = od.trace(lambda a: image.flip(image.flip(a), axis="vertical"))
    dense = np.empty((2, *x.shape), np.uint8)
    assert graph([x, x], out=dense) is dense
    assert_array_equal(dense[1], x[::-1, ::-1])
    assert_array_equal(graph(x, out=x), dense[0])


def test_names_come_from_the_function():
    class Pair(NamedTuple):
        low: object
        high: object

    def names(function, **options):
        graph = od.trace(function, **options)
        return [one.name for one in graph.inputs], [one.name for one in graph.outputs]

    assert names(lambda a, b, gain=2: (a, b * gain)) == (["a", "b"], ["y0", "y1"])
    assert names(lambda größe: {"mask": größe}) == (["x"], ["mask"])
    assert names(lambda *all: Pair(*all), num_inputs=2) == (["x0", "x1"], ["low", "high"])
    assert names(image.gray) == names(image.sobel.prepare(border="zero")) == (["x"], ["y"])


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "float32"])
def test_numbers_take_the_dtype_of_the_call(dtype):
    got = od.trace(lambda a: 2 * a + [1, 3])(np.array([4, 5], dtype))
    assert_array_equal(got, np.array([9, 13], dtype), strict=True)


def test_arrays_are_constants_as_they_were_at_the_trace(x, device):
    gains = np.uint8([1, 2, 3])
    graph = od.trace(lambda a: gains * image.crop(a, (1, 2, 3, 4)))
    gains[:] = 0
    assert_array_equal(host(graph(x, device=device)), x[1:4, 2:6] * np.uint8([1, 2, 3]))


def test_an_output_is_never_an_input_or_another_output(x):
    first, second, third = od.trace(lambda a: (a, (b := a + 0), b))(x)
    assert not np.shares_memory(first, x)
    assert not np.shares_memory(second, third)
    assert_array_equal(third, x)


def test_a_graph_in_a_trace_becomes_its_nodes(x):
    inner = od.trace(edges)
    outer = od.trace(lambda a: inner(image.flip(a))[0])
    assert_array_equal(outer(x), edges(x[:, ::-1])[0])
    assert [step.node for step in outer.explain().steps] == [0, 1, 2, 3, 4]


def test_random_values_follow_the_seed_the_epoch_and_the_index(x):
    graph = od.trace(lambda a: (od.ops.random.crop_box(a), od.ops.random.crop_box(a)))
    first, second = graph([x, x], seed=3, epoch=1, indices=[8, 5])
    assert_array_equal(graph(x, seed=3, epoch=1, indices=[5])[0], first[1])
    others = [second[1], first[0], graph(x, seed=3, indices=[5])[0], graph(x)[0], graph(x)[0]]
    assert len({tuple(box) for box in [first[1], *others]}) == 6


def test_a_moved_box_gives_the_bytes_of_the_plain_calls(photos, device):
    def crop(data, box):
        return image.resize_normalize(od.ops.codec.decode(data), box, size=(9, 7), mean=0, std=1)

    graph, data, box = (
        od.trace(crop),
        (photos / "ant/00.jpg").read_bytes(),
        np.int32([33, 21, 90, 75]),
    )
    assert "codec.decode(data, box)" in str(graph.explain())
    assert_array_equal(host(graph(data, box, device=device)), host(crop(data, box)), strict=True)


def test_callbacks_and_outside_plugins_are_nodes(kit, mock):
    python = od.python_op(halve, devices=["cpu"])
    graph = od.trace(
        lambda a: kit.divide(kit.twice(kit.cpu_twice(python(a)), device="mock:1"), by=3)
    )
    plan = graph.explain()
    assert [(step.source, step.device) for step in plan.transfers[:2]] == [
        ("cpu", "mock:1"),
        ("mock:1", "cpu"),
    ]
    with od.fallback("allow"):
        assert [one.numpy().tolist() for one in graph(np.int32([5]))] == [[2], [2]]
    with od.fallback("error"), pytest.raises(od.UnsupportedError, match=r"halve \(node 0\)"):
        graph(np.int32([5]))


def test_a_graph_keeps_its_unnamed_operators_and_lets_them_go():
    def function(a):
        return a + 1

    graph, alive = od.trace(od.python_op(function)), weakref.ref(function)
    function.cycle = graph
    del function
    gc.collect()
    assert graph(np.int8([1])).tolist() == [2]
    del graph
    gc.collect()
    assert alive() is None


def test_a_callbacks_exception_arrives_as_itself():
    graph = od.trace(od.python_op(lambda a: a[{0: 0}[a.size - 1] :]))
    with pytest.raises(KeyError):
        graph([np.zeros(1), np.zeros(2)])


@pytest.mark.parametrize("again", [copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))])
def test_graphs_pickle(x, stored_graph, stored_graph_saved_again, again):
    traced = od.trace(lambda a: od.python_op(halve)(edges(a)[0]) * np.uint8([2]))
    assert_array_equal(again(again(traced))(x), edges(x)[0] // 2 * 2, strict=True)
    assert again(od.Graph.load(stored_graph)).to_json() == stored_graph_saved_again


def test_other_threads_run_on_while_one_traces(x):
    def function(a):
        with ThreadPoolExecutor() as pool:
            return image.flip(a), pool.submit(image.gray, x).result()

    assert_array_equal(od.trace(function)(x)[1], image.gray(x))


def test_results_have_the_type_of_the_first_input(torch, x):
    got = od.trace(edges)(torch.from_numpy(x))[0]
    assert torch.equal(got, torch.from_numpy(edges(x)[0]))


@pytest.mark.parametrize(
    ("function", "kind", "message"),
    [
        (lambda a: np.sqrt(a), TypeError, "ufunc"),
        (lambda a: np.asarray(a), TypeError, "python_op"),
        (lambda a: a.shape, TypeError, "no elements or shape"),
        (lambda a: a or a, TypeError, "no elements or shape"),
        (lambda a: a * (a != 3), TypeError, "has only"),
        (lambda a: 1 - a, TypeError, "image.normalize"),
        (lambda a: None, TypeError, "returned None"),
        (lambda a: "text", TypeError, "output 'y' cannot be a graph's constant"),
        (lambda a: {"a b": a}, ValueError, "an output is named 'a b'"),
        (lambda a: image.gray(a, seed=1), TypeError, "seed= has no place in a trace"),
        (lambda a: image.gray(a, weight="x"), od.Error, "weights"),
        (lambda a: image.gray(a, a), TypeError, "image.gray"),
        (lambda a: image.gray(a, x=a), TypeError, "given twice"),
        (lambda a: image.gray([a, a]), TypeError, "describes one sample"),
        (lambda a: od.trace(lambda b: a + b), ValueError, "belongs to another trace"),
        (lambda a: (image.gray(a), od.ops.image.crop(a, a)), TypeError, "no dtype suits"),
        (lambda *a: a, TypeError, "give num_inputs"),
    ],
)
def test_a_wrong_trace_is_refused_and_ends(function, kind, message, x):
    with pytest.raises(kind, match=message):
        od.trace(function)
    assert image.gray(x).shape == (30, 41, 1)


def test_a_wrong_call_is_refused(x):
    graph, leaked = od.trace(edges), []
    od.trace(lambda a: leaked.append(a) or a)
    for inputs, options, message in [
        ((x, x), {}, r"its inputs are \(x\); got 2 by position"),
        ((), {"y": x}, "got 0 by position, 'y'"),
        (("text",), {}, "graph: input 'x' is of type str"),
        (([x, x[..., :2]],), {}, r"image.gray \(node 0\): sample 1: input 'x' has 2 channels"),
        ((x,), {"epoch": 1}, "need a seed"),
        ((x,), {"seed": 1, "indices": [1, 2]}, "2 indices, but the batch has 1"),
        (leaked, {}, "within its trace"),
    ]:
        with pytest.raises(od.Error, match=message):
            graph(*inputs, **options)


def test_an_input_named_as_an_option_goes_by_the_name_in_the_signature():
    graph = od.trace(lambda seed: seed + seed)
    assert next(iter(inspect.signature(graph).parameters)) == "seed_"
    assert graph(seed_=np.array([2])).tolist() == [4]
