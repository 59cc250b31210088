"""Which loop a state resumes, and the states that release 1.0 saved."""

import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import opdock as od

STORED = json.loads((Path(__file__).parents[1] / "fixtures/loader_v1.json").read_text())


@pytest.fixture
def make(photos):
    """Six shuffled batches an epoch."""

    def loader(state=None):
        made = od.Loader(od.ImageFolder(photos), batch_size=4, shuffle=True)
        if state is not None:
            made.load_state_dict(state)
        return made

    return loader


def run(loader, steps=None):
    return [loader.indices for _ in islice(loader, steps)]


@pytest.fixture
def epochs(make):
    loader = make()
    return [run(loader) for _ in range(8)]


@pytest.mark.parametrize("inner", [1, 2, None], ids=["a look", "a few batches", "a whole epoch"])
@pytest.mark.parametrize("step", [0, 2, 5])
def test_a_loop_inside_another_leaves_the_state_to_that(make, epochs, inner, step):
    loader, states = make(), []
    for at, _ in enumerate(loader):
        if at == step:
            run(loader, inner)
        states.append(loader.state_dict())
    assert run(loader) == epochs[1]
    for at, state in enumerate(states):
        resumed = make(state)
        assert (run(resumed), run(resumed)) == (epochs[0][at + 1 :], epochs[1])


def test_looks_inside_a_loop_differ(make):
    loader = make()
    assert len({run(loader, 1)[0] for _ in loader}) == 6


@pytest.mark.parametrize("position", [0, 8, 20])
@pytest.mark.parametrize("is_kept", [False, True])
def test_a_look_after_loading_does_not_use_up_the_resume(make, epochs, position, is_kept):
    state = make().state_dict() | {"epoch": 2, "position": position}
    loader = make(state)
    for _ in range(2):
        looking = iter(loader)
        next(looking)
        if not is_kept:
            looking.close()
            assert loader.state_dict() == state
    assert (run(loader), run(loader)) == (epochs[2][position // 4 :], epochs[3])


def test_a_program_that_only_looks_moves_on_after_loading(make):
    loader = make(make().state_dict())
    assert len({run(loader, 1)[0] for _ in range(10)}) == 6


def test_an_iterator_that_is_kept_and_never_used_again_does_not_hold_the_state(make, epochs):
    loader = make()
    forgotten = iter(loader)
    next(forgotten)
    assert (run(loader), run(loader)) == (epochs[1], epochs[2])
    assert run(make(loader.state_dict())) == epochs[3]
    del forgotten
    assert run(loader) == epochs[3]


def test_after_a_break_one_state_has_the_rest_and_the_other_the_next_loop(make, epochs):
    loader = make()
    run(loader, 3)
    assert run(make(loader.state_dict())) == epochs[0][3:]
    resumed = make(loader.next_state_dict())
    rounds = [epoch[:3] for epoch in epochs[1:4]]
    assert [run(resumed, 3) for _ in rounds] == [run(loader, 3) for _ in rounds] == rounds


@pytest.mark.parametrize("stop", range(1, 7))
def test_rounds_of_fixed_steps_resume_from_any_step(make, stop):
    def train(loader, step, end):
        seen = []
        while step < end:
            loader.set_epoch(step // 3)
            seen += run(loader, min(3 - step % 3, end - step))
            step = min(end, step + 3 - step % 3)
        return seen

    loader = make()
    first = train(loader, 0, stop)
    assert first + train(make(loader.state_dict()), stop, 12) == train(make(), 0, 12)


def test_the_epoch_may_be_set_after_iter_and_during_the_loop_before(make, epochs):
    loader = make()
    running = iter(loader)
    loader.sampler.set_epoch(4)
    next(running)
    assert loader.indices == epochs[4][0]
    loader.set_epoch(7)
    next(running)
    assert run(make(loader.state_dict())) == epochs[4][2:]
    list(running)
    assert run(loader) == epochs[7]


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize("case", STORED["cases"])
def test_a_graph_and_a_state_of_release_1_0_give_its_batches(tmp_path, case):
    files = [(tmp_path / f"{at}.png", at) for at in range(23)]
    for path, at in files:
        pixels = np.arange(300).reshape(10, 10, 3) * (at + 1) % 251
        Image.fromarray(pixels.astype(np.uint8)).save(path)
    for at in (5, 22):
        files[at][0].write_text("bad")
    source = files if case["source"] == "files" else files.__iter__
    graph = od.Graph.from_json(json.dumps(STORED["graph"]))
    options = {"shard": case["shard"], "on_error": "skip", "arrays": "numpy"}
    loader = od.Loader(source, graph, 2, pad=None if case["state"]["shuffle"] else True, **options)
    loader.load_state_dict(case["state"])
    assert [[y.tolist(), int(x.astype(np.int64).sum())] for x, y in loader] == case["batches"]
