"""Sources with a length and an index; samplers; and samples that are dicts or hold text."""

import pickle
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od

NEEDS_ALL = "it comes with ./dev test --all"


class Numbers:
    def __init__(self, count):
        self.count, self.offset, self.asked = count, 0, []

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        self.asked.append(index)
        return index + self.offset


def values(loader):
    return [value for batch in loader for value in batch.tolist()]


@pytest.fixture
def small():
    return od.trace(lambda data: od.ops.image.resize(od.ops.codec.decode(data), size=8))


@pytest.mark.parametrize(
    "options", [{"shuffle": True, "shard": (2, 3)}, {"shard": (1, 4)}, {"drop_last": True}]
)
def test_a_dataset_has_the_batches_and_states_of_a_folder(photos, augment, options):
    folder = od.ImageFolder(photos)

    class Pairs(Numbers):
        def __getitem__(self, index):
            return folder[index]

    ours, theirs = (
        od.Loader(s, augment, 3, arrays="numpy", **options) for s in (Pairs(23), folder)
    )
    assert len(ours) == len(theirs)
    for _ in range(2):
        for got, expected in zip(ours, theirs, strict=True):
            assert all(map(np.array_equal, got, expected))
            assert ours.state_dict() == theirs.state_dict()


def test_only_the_shards_samples_after_the_state_are_asked_for():
    source = Numbers(40)
    loader = od.Loader(source, None, 4, shard=(1, 2))
    assert source.asked == []
    loader.load_state_dict(loader.state_dict() | {"position": 12})
    assert values(loader) == source.asked == list(range(25, 40, 2))


def test_changes_between_epochs_are_seen(photos):
    source, files = Numbers(3), [tuple(od.ImageFolder(photos)[0])]
    loader, listed = od.Loader(source, None, 2), od.Loader(files)
    assert (values(loader), next(iter(listed))[1].tolist()) == ([0, 1, 2], [0])
    source.offset, source.count, files[0] = 10, 4, (files[0][0], 7)
    assert (values(loader), next(iter(listed))[1].tolist()) == ([10, 11, 12, 13], [7])
    assert loader.state_dict()["epoch"] == 2


def test_a_state_that_was_saved_without_a_length_resumes():
    iterated, indexed = od.Loader(lambda: range(9), None, 2), od.Loader(list(range(9)), None, 2)
    for _ in zip(range(2), iterated, strict=False):
        indexed.load_state_dict(iterated.state_dict())
    assert values(indexed) == [4, 5, 6, 7, 8]


def test_only_a_file_error_of_a_dataset_is_skipped():
    class Broken(Numbers):
        def __getitem__(self, index):
            if index == 2:
                raise self.offset("no such picture")
            return index

    source = Broken(5)
    for source.offset, on_error in [(KeyError, "skip"), (OSError, "raise")]:
        with pytest.raises(source.offset, match="no such picture"):
            values(od.Loader(source, on_error=on_error))
    loader = od.Loader(source, None, 2, on_error="skip")
    with pytest.warns(od.OpdockWarning, match="sample 2: OSError: no such picture"):
        got = values(loader)
    assert (len(got), set(got), loader.skipped[0].sample) == (5, {0, 1, 3, 4}, 2)


@pytest.mark.parametrize("is_found_by_graph", [False, True])
def test_the_exception_of_a_substitute_arrives_as_itself(
    rocket, small, tmp_path, is_found_by_graph
):
    if is_found_by_graph:
        (tmp_path / "bad.jpg").write_bytes(b"no image")

    class Samples:
        def __len__(self):
            return 100_000

        def __getitem__(self, index):
            if index > 100:
                raise KeyError(index)
            return tmp_path / "bad.jpg" if index == 1 else rocket

    with pytest.raises(KeyError):
        next(iter(od.Loader(Samples(), small, 4, on_error="skip")))


def test_a_stream_that_stalls_does_not_hold_up_a_substitute(rocket, small, tmp_path):
    taken, stalled = threading.Event(), []

    def stream():
        yield from [rocket] * 31 + [tmp_path / "missing.jpg"] + [rocket] * 32
        stalled.append(taken.wait(30))

    with pytest.warns(od.OpdockWarning, match="missing.jpg"):
        batches = [taken.set() for _ in od.Loader(stream, small, 32, on_error="skip")]
    assert (len(batches), stalled) == (2, [True])


def test_a_dict_goes_to_the_graph_by_name_and_the_rest_comes_back(photos, device):
    paths = [path for path, _ in od.ImageFolder(photos)][:3]

    def both(image, mask):
        resized = (od.ops.image.resize(od.ops.codec.decode(x), size=4) for x in (image, mask))
        return dict(zip(["pixels", "mask"], resized, strict=True))

    others = [
        {"id": 7, "caption": text, "tags": tags}
        for text, tags in [("é", ["a"]), ("", None), ("\0", {"b": 1})]
    ]
    samples = [
        more | {"mask": Path(paths[0]), "image": path}
        for more, path in zip(others, paths, strict=True)
    ]
    graph = od.trace(both)
    (batch,) = od.Loader(samples, graph, 3, device=device)
    assert batch.keys() == ("pixels", "mask", "id", "caption", "tags")
    assert (batch["id"].tolist(), batch[3], batch.tags) == (
        [7] * 3,
        ["é", "", "\0"],
        [["a"], None, {"b": 1}],
    )
    expected = graph(Path(paths[2]), Path(paths[0]))
    assert_array_equal(batch["pixels"][2].numpy(), expected["pixels"])
    assert_array_equal(
        (lambda mask, **_: mask)(**pickle.loads(pickle.dumps(batch)))[1].numpy(), expected.mask
    )


def test_tuples_with_text_and_further_paths(rocket, small, tmp_path):
    (note := tmp_path / "note").write_bytes(b"abc")
    ((image, caption, data),) = od.Loader([(rocket, "a rocket", note)], small)
    assert (image.shape, caption, data.tobytes()) == ((1, 8, 8, 3), ["a rocket"], b"abc")
    with pytest.raises(od.NotFoundError, match=r"^\S*missing: cannot read"):
        list(od.Loader([(rocket, tmp_path / "missing")], small))


def test_keys_that_do_not_fit_are_named(rocket, small):
    for samples, message in [
        ([{"a": rocket, "b": rocket}], "the graph takes 'data', but a sample's keys are 'a', 'b'"),
        ([{"data": rocket}, {"data": rocket, "c": 1}], "sample 1 differs .* in the key 'c'"),
    ]:
        with pytest.raises(TypeError, match=message):
            list(od.Loader(samples, small, 2))


def test_lists_make_the_type_independent_of_the_data():
    boxes = [[[1.0, 2, 3, 4]], [[5.0, 6, 7, 8]], [], [[1.0, 1, 2, 2]] * 2]
    samples = [{"id": at, "boxes": own} for at, own in enumerate(boxes)]
    assert [type(batch.boxes) for batch in od.Loader(samples, None, 2)] == [od.Tensor, list]
    for lists in (["boxes"], [1], "boxes", [-1]):
        batches = od.Loader(samples, None, 2, lists=lists, arrays="numpy")
        assert [[own.shape for own in b.boxes] for b in batches] == [[(1, 4)] * 2, [(0, 4), (2, 4)]]
    with pytest.raises(ValueError, match="lists has 'box', but a batch has 'id', 'boxes'"):
        list(od.Loader(samples, lists=["box"]))


def test_a_sampler_gives_the_order_and_repeats_are_augmented_otherwise(photos, augment):
    loader = od.Loader(od.ImageFolder(photos), augment, 4, sampler=[5, 5, 0, 22], arrays="numpy")
    ((images, *_, labels),) = loader
    assert (loader.indices, labels.tolist(), len(loader)) == ((5, 5, 0, 22), [0, 0, 0, 2], 1)
    assert not np.array_equal(images[0], images[1])


def test_wrong_samplers():
    for options, message in [
        ({"sampler": [3]}, "the sampler gave index 3, but the source has 3 samples"),
        ({"sampler": [[0, 1]]}, "expected one index at a time"),
        ({"sampler": iter([0])}, "expected indices that have a length"),
        ({"sampler": [0], "shuffle": True}, "not both"),
    ]:
        with pytest.raises(od.Error, match=message):
            list(od.Loader(Numbers(3), **options))


@pytest.mark.parametrize("has_generator", [False, True])
def test_a_weighted_sampler_resumes_and_shards(torch, has_generator):
    def loader(**options):
        generator = torch.Generator().manual_seed(1) if has_generator else None
        sampler = torch.utils.data.WeightedRandomSampler([0, 1, 9], 200, generator=generator)
        return od.Loader(Numbers(3), None, 10, sampler=sampler, **options)

    before, whole = torch.get_rng_state(), loader()
    first, second = values(whole), values(whole)
    assert first != second
    assert first.count(0) == 0 < first.count(1) < 40
    assert torch.get_rng_state().equal(before)
    resumed = loader()
    resumed.load_state_dict(whole.state_dict() | {"epoch": 1, "position": 30})
    assert values(resumed) == second[30:]
    assert values(loader(shard=(1, 2))) == first[1::2]


def test_a_distributed_sampler_is_not_sharded_again(torch):
    source = Numbers(10)
    sampler = torch.utils.data.DistributedSampler(source, 2, 1)
    loader = od.Loader(source, None, 2, sampler=sampler)
    loader.sampler.set_epoch(3)
    assert (values(loader), sampler.epoch) == (list(sampler), 3)
    with pytest.raises(ValueError, match="the sampler shards already"):
        od.Loader(source, sampler=sampler, shard="auto")


def test_torchvisions_datasets(torch, photos, small):
    from torchvision.datasets import ImageFolder

    subset = torch.utils.data.Subset(ImageFolder(photos), range(0, 23, 2))
    graph = od.trace(lambda image: od.ops.image.resize(image, size=8))
    (got,) = od.Loader(subset, graph, 12, shuffle=True, arrays="numpy")
    (expected,) = od.Loader(od.ImageFolder(photos)[::2], small, 12, shuffle=True, arrays="numpy")
    assert all(map(np.array_equal, got, expected))


@pytest.mark.slow
@pytest.mark.parametrize("is_embedded", [False, True])
def test_hugging_faces_datasets(photos, small, is_embedded):
    datasets = pytest.importorskip("datasets", reason=NEEDS_ALL)
    paths, labels = zip(*od.ImageFolder(photos), strict=True)
    images = [{"bytes": Path(p).read_bytes() if is_embedded else None, "path": p} for p in paths]
    table = datasets.Dataset.from_dict({"label": labels, "image": images, "text": paths})
    table = table.cast_column("image", datasets.Image(decode=False))
    loader = od.Loader(table, small, 23, shuffle=True, arrays="numpy")
    (got,), (expected,) = loader, od.Loader(od.ImageFolder(photos), small, 23, shuffle=True)
    assert_array_equal(got[0], expected[0])
    assert_array_equal(got["label"], expected["label"])
    assert got["text"] == [paths[at] for at in loader.indices]


def test_a_concurrent_operator_runs_on_all_threads_at_once():
    meeting = threading.Barrier(6, timeout=20)

    def meet(x):
        meeting.wait()
        return x

    operator = od.python_op(meet, concurrent=True)
    od.set_num_threads(6)
    try:
        loader = od.Loader(list(range(6)), od.trace(lambda x: operator(x)), 6)
        assert values(loader) == list(range(6))
    finally:
        od.set_num_threads(0)


def test_a_list_of_files_without_labels_gives_no_labels(photos):
    some = list(od.ImageFolder(photos, labels=False))[:2]
    graph = od.trace(lambda data: od.ops.image.resize(od.ops.codec.decode(data), size=4))
    assert next(iter(od.Loader(some, graph, 2))).shape == (2, 4, 4, 3)


def test_a_batch_knows_which_names_it_has():
    batch = next(iter(od.Loader([{"x": np.zeros(2), "label": 1}] * 2, None, 2)))
    assert ("label" in batch, "other" in batch) == (True, False)


def test_a_list_of_files_without_labels_is_indexed_again_in_each_epoch(photos):
    files = list(od.ImageFolder(photos, labels=False))
    some = files[:1]
    loader = od.Loader(some, None, 1)
    for file in files[:2]:
        some[0] = file
        (batch,) = loader
        assert batch[0].numpy().tobytes() == Path(file[0]).read_bytes()


@pytest.mark.parametrize("label", [0, -(2**63), 2**63 - 1, 2**63, True])
def test_labels_and_bytes_are_as_numpy_has_them(label):
    samples = [(b"", label), (b"a\0b", label)]
    ((files, labels),) = od.Loader(samples, batch_size=2, arrays="numpy")
    assert [file.tobytes() for file in files] == [b"", b"a\0b"]
    assert_array_equal(labels, np.asarray([label, label]), strict=True)
