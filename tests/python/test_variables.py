"""Attributes with a value for each sample: in calls, graphs, Python operators and the bridges."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import opdock as od

X = np.full((2, 2, 3), 100, np.uint8)


def levels(images):
    return [int(np.asarray(image).flat[0]) for image in images]


@pytest.mark.parametrize(
    "factor",
    [
        [1.3, 0.5],
        (1.3, 0.5),
        np.array([1.3, 0.5]),
        [np.float64(1.3), np.array(0.5)],
        np.array([[1.3, 9], [0.5, 9]])[:, 0],
    ],
)
def test_values_come_as_numbers_or_arrays(factor):
    brightness = od.ops.image.brightness
    assert levels(brightness([X, X[:1]], factor=factor)) == [130, 50]
    assert levels(brightness.prepare(factor=2)([X, X], factor=factor)) == [130, 50]


def test_one_value_serves_all_samples():
    for factor in (2, np.float32(2), np.array(2)):
        assert levels(od.ops.image.brightness([X, X], factor=factor)) == [200, 200]
    assert levels([od.ops.image.brightness(X, factor=np.array([2]))]) == [200]
    six, shift = [np.uint8([[1, 2]])] * 6, [1, 0, 1, 0, 1, 0]
    assert levels(od.ops.image.warp(six, matrix=shift)) == [2] * 6
    assert levels(od.ops.image.warp(six, matrix=np.array(shift))) == [2] * 6


@pytest.mark.parametrize(
    ("factor", "message", "sample"),
    [
        ([1, np.nan], "sample 1: attribute 'factor' is nan; expected a finite number", 1),
        ([1e7, 1], "sample 0: attribute 'factor' is 1e\\+07; expected", 0),
        ([1, 2, 3], "attribute 'factor' has shape 3; expected a list, or a first axis of 2", None),
        (["a", "b"], "attribute 'factor' is", None),
        (None, "attribute 'factor' is missing", None),
    ],
)
def test_a_wrong_value_is_named(factor, message, sample):
    with pytest.raises(od.Error, match=message) as raised:
        od.ops.image.brightness([X, X], factor=factor)
    assert raised.value.sample == sample


def test_a_graph_saves_a_variable_by_its_name(opdock):
    graph = od.trace(lambda x, k: od.ops.image.brightness(x, factor=k))
    graph.save("graph.json")
    saved = json.loads(Path("graph.json").read_text())
    assert (saved["nodes"][0]["inputs"], saved["nodes"][0]["variables"]) == (["x"], {"factor": "k"})
    for again in (graph, od.Graph.load("graph.json"), pickle.loads(pickle.dumps(graph))):
        assert levels(again([X, X], [0.5, 2.0])) == [50, 200]
    assert levels([opdock.run("graph.json", X, np.array(1.5))]) == [150]
    saved["nodes"][0]["variables"] = {"x": "k"}
    Path("graph.json").write_text(json.dumps(saved))
    with pytest.raises(od.Error, match="has no variable attribute 'x'"):
        od.Graph.load("graph.json")


def test_a_value_that_is_missing_is_found_before_anything_runs(opdock):
    with pytest.raises(od.Error, match="attribute 'factor' is missing"):
        od.trace(lambda x: od.ops.image.brightness(x))
    assert "'factor' is missing" in opdock.refuses(
        2, "run", "image.brightness", "no.png", "-o", "y.png"
    )


def test_a_loader_gives_each_sample_its_drawn_value_and_skips_a_wrong_one(device):
    draw = od.python_op(lambda x, seed: np.float32(seed % 20 / 10), devices=["cpu"])

    def jitter(x):
        factor = draw(x)
        return od.ops.image.brightness(x, factor=factor), factor

    with od.fallback("allow"):
        ((images, factors),) = od.Loader([X] * 9, od.trace(jitter), 9, device=device)
    assert levels(images.numpy()) == (factors.numpy() * np.float32(100)).astype(int).tolist()
    assert len(set(factors.numpy())) > 3

    graph = od.trace(lambda x, k: od.ops.image.brightness(x, factor=k))
    with pytest.warns(od.OpdockWarning, match="is nan"):
        (images,) = od.Loader([(X, 1.0), (X, np.nan), (X, 2.0)], graph, 3, on_error="skip")
    assert levels(images.numpy()) in ([100, 100, 200], [100, 200, 200])


def test_a_python_operator_gets_its_samples_value():
    one = od.python_op(lambda x, *, gain=1.0: x * gain, variable="gain")
    assert levels(one([X, X], gain=[0.5, 2])) == [50, 200]
    assert [each.variable for each in one.attributes] == [True]

    def each(xs, *, gain=1.0):
        return [x * k for x, k in zip(xs, gain, strict=True)]

    whole = od.python_op(each, batch=True, variable=["gain"])
    assert levels(whole([X, X], gain=[0.5, 2])) + levels(whole([X], gain=3)) == [50, 200, 300]
    with pytest.raises(od.Error, match="variable= names 'gian'"):
        od.python_op(each, variable="gian")


@pytest.mark.slow
def test_pytorch_compiles_a_tensor_of_values(torch):
    rotate, brightness = od.torch.op("image.rotate"), od.torch.op("image.brightness", batch=True)
    x = torch.randint(0, 256, (2, 9, 9, 3), dtype=torch.uint8)

    @torch.compile(fullgraph=True, backend="aot_eager")
    def augment(x, values):
        return rotate(x, angle=20 * values), rotate(x, angle=5.0), brightness([*x], factor=values)

    for values in (torch.tensor([0.5, 1.5]), torch.tensor([2.0, 0.25])):
        each, constant, listed = augment(x, values)
        assert torch.equal(each, od.ops.image.rotate(x, angle=20 * values))
        assert torch.equal(constant, od.ops.image.rotate(x, angle=5))
        assert torch.equal(torch.stack(listed), od.ops.image.brightness(x, factor=values.tolist()))
    assert torch.equal(rotate(x, angle=[3, 4]), od.ops.image.rotate(x, angle=[3, 4]))


@pytest.mark.slow
def test_pytorchs_backward_operator_gets_the_values_too(torch):
    options = {"variable": "gain", "shapes": lambda x, gain: x}
    forward = od.python_op(lambda x, *, gain=1.0: x * np.float32(gain), **options)
    backward = od.python_op(lambda grad, *, gain=1.0: grad * np.float32(gain), **options)
    x = torch.ones(2, requires_grad=True)
    od.torch.op(forward, backward)(x, gain=torch.tensor(3.0)).sum().backward()
    assert x.grad.tolist() == [3, 3]


@pytest.mark.slow
def test_jax_maps_over_values(jax):
    brightness, factors = od.jax.op("image.brightness"), jax.numpy.array([0.5, 2.0])
    images = jax.numpy.stack([X, X])
    assert levels(jax.jit(jax.vmap(lambda x, k: brightness(x, factor=k)))(images, factors)) == [
        50,
        200,
    ]
    assert levels(jax.jit(lambda x, k: brightness(x, factor=k))(images, factors)) == [50, 200]
    assert levels(brightness([*images], factor=factors)) == [50, 200]
    assert levels(brightness([*images], factor=[0.5, 2])) == [50, 200]
