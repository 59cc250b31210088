"""od.switch sends each sample through one branch: eagerly, in a graph or file, and in a loader."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od

image, random = od.ops.image, od.ops.random


def nested(x, outer, inner):
    def brighter(y, k):
        return od.switch(k, [None, lambda z: image.brightness(z, factor=2)], image.flip(y))

    return od.switch(outer, [lambda y, k: y, lambda y, k: image.invert(y), brighter], x, inner)


def by_numpy(x, outer, inner):
    return [x, 255 - x, np.minimum(x[:, ::-1] * (1.0 + inner), 255)][outer].astype(np.uint8)


@pytest.fixture
def images(rng):
    return [rng.integers(0, 256, (3 + at % 4, 5, 3), np.uint8) for at in range(12)]


def arrays(values):
    return [od.from_dlpack(value).numpy() for value in values]


@pytest.mark.parametrize("form", ["eager", "graph", "file", "pickle", "within"])
def test_each_sample_takes_its_branch(images, rng, device, form):
    graph = od.trace(nested)
    function = {
        "eager": nested,
        "graph": graph,
        "file": od.Graph.from_json(graph.to_json()),
        "pickle": pickle.loads(pickle.dumps(graph)),
        "within": od.trace(lambda x, a, b: od.switch(1, [graph, graph], x, a, b)),
    }[form]
    given = [od.from_dlpack(x).to(device) for x in images]
    for count in (12, 12, 2, 1):
        outer, inner = rng.integers(0, 3, count), rng.integers(0, 2, count).astype(bool)
        with od.fallback("error"):
            results = function(given[:count], list(outer), list(inner))
        for result, *sample in zip(arrays(results), images, outer, inner, strict=False):
            assert_array_equal(result, by_numpy(*sample), strict=True)
    assert_array_equal(arrays([function(given[0], 2, True)])[0], by_numpy(images[0], 2, True))


def test_a_branch_is_one_call_and_none_copies_nothing(images):
    calls, seen = [], []
    branch = od.python_op(lambda xs: calls.append(len(xs)) or [x + 1 for x in xs], batch=True)
    spy = od.python_op(lambda x: seen.append(x.ctypes.data) or x.sum())
    index = [at % 3 for at in range(12)]
    od.trace(lambda x, k: spy(od.switch(k, [None, branch, branch], x)))(images, index)
    assert calls == [4, 4]
    assert seen[::3] == [x.ctypes.data for x in images[::3]]
    assert od.switch(index, [None, branch, None], images)[0] is images[0]


def test_an_output_that_was_passed_on_is_still_the_callers_alone(images):
    graph = od.trace(
        lambda x, k: od.switch(k, [lambda y: (y, y), lambda y: (image.invert(y),) * 2], x)
    )
    first, second = graph(images[:2], [0, 1])
    for one, other in [(first[0], images[0]), (first[0], second[0]), (first[1], second[1])]:
        assert_array_equal(one, other)
        assert not np.shares_memory(one, other)
    in_place = [x.copy() for x in images[:2]]
    od.trace(lambda x, k: od.switch(k, [None, image.invert], x))(in_place, [0, 1], out=in_place)
    assert_array_equal(in_place[1], 255 - images[1])


def test_branches_use_outer_values_constants_and_host_side_results(images, device):
    def function(x, k):
        factor = random.uniform(x, low=2, high=2)
        gain = od.switch(k, [lambda: 0.5, lambda: factor])
        return od.switch(
            k, [lambda: np.ones((1, 1, 3), np.uint8), lambda: image.brightness(x, factor=gain)]
        ), gain

    results, gains = map(arrays, od.trace(function)(images[:3], [0, 1, 0], device=device))
    assert [gain.item() for gain in gains] == [0.5, 2, 0.5]
    assert [result.tolist() for result in results[::2]] == [[[[1, 1, 1]]]] * 2
    assert_array_equal(results[1], np.minimum(2.0 * images[1], 255))


def test_only_a_branchs_samples_travel_to_its_device(images, device):
    seen = []
    on_host = od.python_op(lambda x: seen.append(len(x)) or x // 2, devices=["cpu"])

    def function(x, k):
        x = image.invert(x)
        return image.invert(od.switch(k, [None, lambda y: on_host(y, device="cpu")], x))

    results = arrays(od.trace(function)(images[:3], [0, 1, 0], device=device))
    assert seen == [4]
    assert_array_equal(results[1], 255 - (255 - images[1]) // 2)
    assert_array_equal(results[2], images[2])


@pytest.mark.parametrize("is_traced", [False, True])
def test_random_values_do_not_depend_on_other_samples_branches(images, is_traced):
    def function(x, k):
        options = {} if is_traced else {"seed": 3}
        inner = [lambda y: od.switch(0, [lambda z: random.normal(z, **options)], y)]
        return od.switch(k, [lambda y: random.uniform(y, **options), *inner], x)

    def last(index):
        return arrays(
            od.trace(function)(images[:4], index, seed=3)
            if is_traced
            else function(images[:4], index)
        )

    values = [last(index)[-1].item() for index in ([0, 0, 0, 1], [1, 1, 1, 1], [1, 0, 1, 1])]
    assert values == [values[0]] * 3
    assert len({value.item() for value in last([1] * 4)}) == 4


def test_a_loader_replaces_bad_samples_within_branches(tmp_path, photos):
    def function(data):
        def decoded(own):
            x = od.ops.codec.decode(own)
            return od.switch(random.coin(x), [None, image.invert], image.resize(x, size=(4, 4)))

        return od.switch(
            random.choice(data, count=2), [decoded, lambda own: image.flip(decoded(own))], data
        )

    paths = sorted(photos.rglob("*.jpg"))
    for at in (1, 2, 9):
        paths[at] = tmp_path / f"{at}.jpg"
        paths[at].write_bytes(paths[0].read_bytes()[: 5 if at == 2 else -400])
    graph = od.trace(function)
    loader = od.Loader(paths, graph, 8, on_error="skip", arrays="numpy")
    with pytest.warns(od.OpdockWarning, match="skipped"):
        batches = [(batch, list(loader.indices)) for batch in loader]
    for batch, indices in batches:
        files = [paths[index].read_bytes() for index in indices]
        assert_array_equal(batch, arrays(graph(files, seed=0, indices=indices)))


def test_large_samples_go_through_a_switch_in_parts():
    def function(x, k):
        grow = [lambda y: image.resize(y, size=(6000, 6000), filter="nearest")] * 2
        return image.crop(od.switch(k, [None, *grow], x), size=(1, 3))

    pixels = [np.full((1, 3, 4), at, np.uint8) for at in range(9)]
    results = od.trace(function)(pixels, [0, 1, 1, 0, 1, 2, 1, 1, 0])
    assert [result[0, 1, 0] for result in results] == list(range(9))


@pytest.mark.parametrize("is_traced", [False, True])
@pytest.mark.parametrize(
    ("index", "error", "message"),
    [
        ([0, 2], od.ArgumentValueError, "sample 1: the index is 2; expected 0 to 1"),
        ([-1, 0], od.ArgumentValueError, "sample 0: the index is -1"),
        ([0.0, 1.0], od.ArgumentTypeError, "expected an integer or a bool"),
    ],
)
def test_a_bad_index(images, is_traced, index, error, message):
    def function(x, k):
        return od.switch(k, [None, image.invert], x)

    with pytest.raises(error, match=message):
        (od.trace(function) if is_traced else function)(images[:2], index)


def test_what_a_trace_refuses(images):
    leaked = []
    for branches, message in [
        ([None, lambda y: (y, y)], "branch 1 has 2 results, but the first has 1"),
        ([None, od.ops.core.stack], "cannot be in a branch"),
        (
            [lambda y: leaked.append(image.invert(y)) or y, lambda y: image.flip(leaked[0])],
            "only some samples have it",
        ),
        ([None, 3], "branch 1 is 3"),
        ([], "expected a list of functions"),
    ]:
        with pytest.raises(od.Error, match=message):
            od.trace(lambda x, branches=branches: od.switch(random.coin(x), branches, x))
    graph = od.trace(
        lambda x, k: od.switch(k, [None, lambda y: od.ops.core.cast(y, dtype="int32")], x)
    )
    with pytest.raises(
        od.ArgumentTypeError, match=r"merge \(node 2\): sample 1: the result is int32"
    ):
        graph(images[:2], [0, 1])
    with pytest.raises(od.ArgumentTypeError, match="as a list, not as NHWC"):
        od.trace(lambda x: od.switch(random.coin(x), [None, None], x))(
            np.zeros((2, 3, 3, 3), np.uint8)
        )


def test_only_a_graph_with_a_switch_needs_the_second_format():
    assert json.loads(od.trace(image.invert, 1).to_json())["version"] == 1
    assert json.loads(od.trace(nested).to_json())["version"] == 2


STORED = Path(__file__).parents[1] / "fixtures/graph_v2.json"


def test_the_stored_file_gives_its_bytes_in_any_order_of_its_nodes(images, rng):
    document = json.loads(STORED.read_text())
    for _ in range(3):
        results = od.Graph.from_json(json.dumps(document))(
            images[:3], [2, 2, 1], [True, False, True]
        )
        for result, *sample in zip(results, images, [2, 2, 1], [True, False, True], strict=False):
            assert_array_equal(result, by_numpy(*sample))
        rng.shuffle(document["nodes"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 1', "a switch needs format version 2"),
        ('"branches":3', '"branches":2', "has no branch 2"),
        ('"branches":3', '"branches":4', "3 values for 4 branches"),
        ('"branch":["switch#0",1]', '"branch":["x",1]', "'x' is not a switch"),
        ('"branch":["switch#0",1]', '"branch":["switch#0",0]', "only some samples have it"),
        ('"branch":["switch#0",1]', '"branch":["switch#0",-1]', "a branch's number"),
        ('"value":"merged#6"', '"value":"switch#0"', "only a merge takes"),
        ('"switch":"outer"', '"switch":"merged#6"', "there is a cycle"),
    ],
)
def test_a_damaged_file(old, new, message):
    assert old in STORED.read_text()
    with pytest.raises(od.Error, match=message):
        od.Graph.from_json(STORED.read_text().replace(old, new))


def test_the_command_runs_it_and_the_plan_shows_it(opdock, images):
    result = opdock.run(str(STORED), images[0], np.array(2), np.array(True))
    assert_array_equal(result, by_numpy(images[0], 2, True))
    assert "node 1 on cpu in branch 1 of switch#0: y#1 = image.invert(x)" in str(
        od.Graph.load(STORED).explain()
    )
