"""What a loader hands out, in which order, and what it does about bad files."""

import decimal
import json
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od

# How seed 1 begins epoch 0 of 23 samples, in every release.
GOLDEN = [7, 0, 14, 13, 11, 17, 9, 8]


@pytest.fixture(scope="module")
def folder(photos):
    return od.ImageFolder(photos)


@pytest.fixture(scope="module")
def numbered(folder):
    """The files, each with its index as its label."""
    return od.FileList((path, at) for at, (path, _) in enumerate(folder))


def labels_of(loader):
    return [np.asarray(batch[-1]).tolist() for batch in loader]


def by_label(loader):
    return {
        int(label): image.tobytes()
        for images, labels in loader
        for image, label in zip(images.numpy(), labels.numpy(), strict=True)
    }


def test_batches_are_the_graphs_outputs_and_then_the_labels(folder, augment, device):
    loader = od.Loader(folder, augment, 10, device=device, shuffle=True, seed=5)
    loader.set_epoch(3)
    sizes = []
    for images, labels in loader:
        files = [folder[index] for index in loader.indices]
        data = [Path(path).read_bytes() for path, _ in files]
        expected = augment(data, seed=5, epoch=3, indices=loader.indices)
        assert_array_equal(images.numpy(), np.stack(expected), strict=True)
        assert_array_equal(labels.numpy(), np.int64([label for _, label in files]), strict=True)
        assert {images.device, labels.device} == {od.empty(0, device=device).device}
        sizes.append(len(images))
    assert (sizes, len(loader)) == ([10, 10, 3], 3)


def test_ragged_per_batch_and_labelled_outputs(folder):
    def function(data, label):
        image = od.ops.codec.decode(data)
        return image, od.ops.core.stack(od.ops.image.resize(image, size=(2, 2))), label * 10

    images, stacked, tens = next(iter(od.Loader(folder, od.trace(function), 9, arrays="numpy")))
    assert [image.shape for image in images[:2]] == [(400, 190, 3), (364, 214, 3)]
    assert (stacked.shape, tens.tolist()) == ((9, 2, 2, 3), [0] * 8 + [10])


def test_the_shuffle_is_fixed_for_good_and_changes_with_the_epoch(numbered):
    loader = od.Loader(numbered, batch_size=23, shuffle=True, seed=1)
    (first,), (second,) = labels_of(loader), labels_of(loader)
    assert first[:8] == GOLDEN
    assert sorted(first) == sorted(second) == list(range(23))
    assert first != second
    loader.set_epoch(0)
    assert labels_of(loader) == [first]
    assert labels_of(od.Loader(numbered, batch_size=23, shuffle=True, seed=2)) != [first]


def test_every_order_of_a_few_files_is_as_likely(numbered):
    loader = od.Loader(numbered[:3], batch_size=3, shuffle=True)
    _, counts = np.unique([labels_of(loader)[0] for _ in range(600)], axis=0, return_counts=True)
    assert len(counts) == 6
    assert ((counts - 100) ** 2 / 100).sum() < 20  # chi-squared, at 0.1%


def test_drop_last(numbered):
    loader = od.Loader(numbered, batch_size=5, drop_last=True)
    assert (len(loader), labels_of(loader)[-1]) == (4, [15, 16, 17, 18, 19])
    assert labels_of(od.Loader(numbered, batch_size=24, drop_last=True)) == []


def test_a_sample_does_not_depend_on_batches_shards_or_threads(numbered, augment):
    expected = by_label(od.Loader(numbered, augment, 23))
    od.set_num_threads(1)
    try:
        shards = [
            od.Loader(numbered, augment, 3, shuffle=True, shard=(at, 2), prefetch=5)
            for at in (0, 1)
        ]
        assert by_label(shards[0]) | by_label(shards[1]) == expected
    finally:
        od.set_num_threads(0)
    assert by_label(shards[0])[shards[0].indices[0]] != expected[shards[0].indices[0]]


@pytest.mark.parametrize("taken", [0, 1, 3])
@pytest.mark.parametrize("is_iterable", [False, True])
def test_a_state_resumes_exactly(numbered, augment, taken, is_iterable):
    def make(**options):
        source = (lambda: iter(numbered)) if is_iterable else numbered
        return od.Loader(source, augment, 5, shard=(1, 2), **options)

    loader = make(seed=9, shuffle=not is_iterable)
    list(loader)
    running = iter(loader)
    for _ in range(taken):
        next(running)
    resumed = make()
    resumed.load_state_dict(json.loads(json.dumps(loader.state_dict())))
    iter(resumed).close()
    resumed.set_epoch(1)
    iter(resumed)
    assert list(by_label(resumed).items()) == list(by_label(running).items())
    assert list(by_label(resumed).items()) == list(by_label(loader).items())


def test_a_state_of_version_1_opens_and_others_are_refused(numbered):
    state = {"version": 1, "seed": 1, "epoch": 0, "position": 5, "shuffle": True}
    state |= {"source_size": 23, "num_shards": 1}
    loader = od.Loader(numbered, batch_size=3)
    loader.load_state_dict(state)
    assert loader.state_dict() == state
    assert labels_of(loader)[0] == GOLDEN[5:]
    for change, message in [
        ({"version": 2}, "newer opdock"),
        ({"source_size": 24}, "24 samples, but this source has 23"),
        ({"num_shards": 2}, "2 shards, but this loader has 1"),
        ({"position": 24}, "outside the epoch"),
        ({"epoch": "1"}, "epoch is '1'"),
        ({"more": 1}, "'more'"),
    ]:
        with pytest.raises(od.Error, match=message):
            loader.load_state_dict(state | change)


@pytest.fixture
def damaged(photos, tmp_path):
    """Files 1, 4 and 6 are cut short, gone and no image."""
    files = od.ImageFolder(shutil.copytree(photos, tmp_path / "copy"))
    paths = [Path(path) for path, _ in files]
    paths[1].write_bytes(paths[1].read_bytes()[:-500])
    paths[4].unlink()
    paths[6].write_text("hello")
    return od.FileList(paths, range(23))


@pytest.mark.parametrize(
    ("bad", "cause"), [(1, "truncated"), (4, "No such file"), (6, "not a JPEG")]
)
def test_a_bad_file_raises_in_its_turn_with_its_path(damaged, augment, device, bad, cause):
    files = [damaged[at] for at in (0, 2, 3, bad)]
    running = iter(od.Loader(files, augment, 2, device=device))
    assert next(running)[1].numpy().tolist() == [0, 2]
    with pytest.raises(od.Error, match=f"^{damaged[bad][0]}: .*{cause}") as caught:
        next(running)
    assert caught.value.sample == 3


@pytest.mark.parametrize("is_iterable", [False, True])
def test_a_skipped_file_is_reported_and_replaced_from_its_shard(
    damaged, augment, device, is_iterable
):
    def run(shard, **options):
        source = (lambda: iter(damaged)) if is_iterable else damaged
        loader = od.Loader(
            source, augment, 4, shard=(shard, 2), pad=True, on_error="skip", **options
        )
        with pytest.warns(od.OpdockWarning, match=r"skipped .*\.jpg: "):
            labels = labels_of(loader)
        assert loader.stats().skipped == len(loader.skipped)
        return np.ravel(labels), [(one.sample, one.path) for one in loader.skipped]

    for shard, bad in enumerate([[4, 6], [1]]):
        labels, skipped = run(shard, device=device)
        assert skipped == [(at, damaged[at][0]) for at in bad]
        assert len(labels) == 12
        assert set(labels[:11]) <= set(range(shard, 23, 2)) - set(bad) | {0}
        assert_array_equal(run(shard, prefetch=1)[0], labels)


@pytest.mark.filterwarnings("ignore:skipped")
def test_a_truncated_jpeg_is_skipped_before_the_graph_with_the_graphs_error(
    damaged, augment, device, tmp_path
):
    unended = tmp_path / "unended.jpg"
    unended.write_bytes(Path(damaged[0][0]).read_bytes()[:-2])
    files = [(str(unended), 9), damaged[1], damaged[2], damaged[3]]
    with pytest.raises(od.Error) as raised:
        list(od.Loader(files, augment, 4, device=device))
    loader = od.Loader(files, augment, 4, device=device, on_error="skip")
    assert labels_of(loader)[0][0] == 9
    [skipped] = loader.skipped
    assert (skipped.sample, f"{skipped.path}: {skipped.message}") == (1, str(raised.value))
    counts = loader.stats().counts
    assert device == "cpu" or list(counts.values()) == [{"on the device": 4}]


@pytest.mark.filterwarnings("ignore:skipped")
def test_a_truncated_jpeg_that_no_branch_decodes_is_not_skipped(damaged):
    def steps(data, label):
        def decoded(data):
            return od.ops.codec.encode(od.ops.codec.decode(data), format="png")

        return od.switch(label, [lambda data: data, decoded], data)

    files = [(damaged[1][0], 0), (damaged[0][0], 1)]
    loader = od.Loader(files, od.trace(steps), 2, device="cpu", on_error="skip")
    assert len(list(loader)) == 1
    assert not loader.skipped


@pytest.mark.filterwarnings("ignore:skipped")
def test_an_iterable_skips_at_any_batch_size_and_resumes_alike(damaged, augment):
    files = [damaged[at] for at in [1, 6, *range(23), *range(23)]]
    loader = od.Loader(lambda: iter(files), augment, on_error="skip")
    labels = labels_of(loader)
    assert (labels[:3], len(labels)) == ([[0]] * 3, 48)
    for position in (3, 29, 47, 48):
        loader.load_state_dict(loader.state_dict() | {"epoch": 0, "position": position})
        assert labels_of(loader) == labels[position:]
    loader.load_state_dict(loader.state_dict() | {"position": 49})
    with pytest.raises(ValueError, match="ended after 48 samples"):
        list(loader)


def test_a_sample_that_only_differs_from_the_first_is_not_skipped(numbered):
    graph = od.trace(lambda data: od.ops.core.stack(od.ops.codec.decode(data)))
    with pytest.raises(ValueError, match=f"first sample is {numbered[0][0]}"):
        list(od.Loader(numbered, graph, 2, on_error="skip"))


def test_skipping_ends_where_no_file_is_good(damaged, augment):
    with pytest.raises(od.Error, match="no good sample was found"):
        list(od.Loader([damaged[1], damaged[6]], augment, 2, on_error="skip"))


@pytest.mark.parametrize(
    ("raised", "caught"), [(KeyError, KeyError), (StopIteration, RuntimeError)]
)
def test_a_callbacks_exception_is_never_skipped(numbered, raised, caught):
    def check(data, label):
        if label == 7:
            raise raised
        return label

    loader = od.Loader(numbered, od.trace(od.python_op(check)), 2, on_error="skip")
    with pytest.raises(caught) as found:
        list(loader)
    assert numbered[7][0] in (found.value.__cause__ or found.value).__notes__[0]
    assert loader.state_dict()["position"] == 6


def test_an_exception_of_the_source_arrives_as_itself():
    with pytest.raises(ZeroDivisionError):
        list(od.Loader((1 / x for x in (2, 1, 0)), batch_size=2))


def test_batches_that_are_kept_stay_as_they_were():
    source = (np.full(1 << 18, at, np.uint8) for at in range(40))
    kept = list(od.Loader(source, od.trace(lambda x: x + 1), 2, arrays="numpy"))
    assert [(batch.min(), batch.max()) for batch in kept] == [
        (at, at + 1) for at in range(1, 41, 2)
    ]


def test_torch_and_jax_arrays(folder, augment, torch, jax):
    expected, labels = next(iter(od.Loader(folder, augment, 9, arrays="numpy")))
    for arrays, kind in [("torch", torch.Tensor), ("jax", jax.Array)]:
        batch = next(iter(od.Loader(folder, augment, 9, arrays=arrays)))
        assert all(isinstance(field, kind) for field in batch)
        assert_array_equal(batch[0].tolist(), expected)
        assert batch[1].tolist() == labels.tolist()


@pytest.mark.parametrize("label", [3_000_000_000, -(2**31) - 1, np.uint64(2**32), 1e39])
def test_jax_gets_a_label_whole_or_not_at_all(jax, label):
    loader = od.Loader([(np.zeros(1, np.uint8), label)], arrays="jax")
    with pytest.raises(ValueError, match="jax_enable_x64"):
        list(loader)
    with jax.enable_x64():
        assert next(iter(loader))[1].tolist() == [label]


def test_the_policy_is_that_of_the_loaders_making(folder, augment, mock):
    with od.fallback("error"):
        loader = od.Loader(folder, augment, device=mock.device)
    with pytest.raises(od.UnsupportedError, match="fallback"):
        list(loader)


@pytest.mark.parametrize("slow", ["read", "python.nap (node 0)", "consumer"])
def test_stats_name_the_stage_that_limits_the_rate(slow):
    def nap(x, stage="python.nap (node 0)"):
        time.sleep(0.02 * (stage == slow))
        return x

    graph = od.trace(od.python_op(nap))
    loader = od.Loader((nap(at, "read") for at in range(20)), graph)
    assert loader.stats().limit is None
    assert len([nap(batch, "consumer") for batch in loader]) == loader.stats().batches == 20
    assert f"limited by {slow}" in str(loader.stats())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size is 0"),
        ({"shard": (2, 2)}, "index is 2; expected 0 to 1"),
        ({"shard": 1}, r"expected \(index, number of shards\)"),
        ({"shard": "rank"}, '"auto" or "source"'),
        ({"prefetch": 0}, "prefetch is 0"),
        ({"seed": -1}, "seed is -1"),
        ({"on_error": "ignore"}, "'raise' or 'skip'"),
        ({"arrays": "pandas"}, "expected one of"),
        ({"arrays": "numpy", "device": "mock:0"}, "cannot be on mock:0"),
        ({"arrays": "cupy"}, "cannot be on cpu"),
        ({"device": "mock:5"}, "no device mock:5"),
        ({"graph": print}, "opdock.trace"),
        ({"graph": od.trace(lambda a, b, c: a)}, "the graph has 3 inputs"),
        ({"source": "photos"}, "ImageFolder"),
        ({"source": 3}, "of type int"),
    ],
)
def test_wrong_arguments_are_refused(folder, options, message):
    with pytest.raises(od.Error, match=message):
        od.Loader(**{"source": folder} | options)


def test_a_generator_keeps_its_thread_local_values_between_samples():
    local = threading.local()

    def samples():
        local.value = 7
        with decimal.localcontext(decimal.Context(prec=3)):
            for _ in range(4):
                yield local.value, decimal.getcontext().prec

    (batch,) = od.Loader(samples, None, 4, arrays="numpy")
    assert [field.tolist() for field in batch] == [[7] * 4, [3] * 4]
