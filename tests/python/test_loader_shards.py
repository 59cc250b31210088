"""Which samples each shard gets, with and without a process group."""

import itertools
import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import opdock as od


@pytest.fixture(scope="module")
def numbered(photos):
    return [(path, at) for at, (path, _) in enumerate(od.ImageFolder(photos))]


def labels_of(loader):
    return [np.asarray(batch[-1]).tolist() for batch in loader]


def flat(shards):
    return [label for shard in shards for batch in shard for label in batch]


@pytest.mark.parametrize("count", [1, 4, 23, 30])
@pytest.mark.parametrize("kind", ["files", "shuffled", "iterable"])
def test_padded_shards_cover_each_sample_in_equal_batches(numbered, count, kind):
    source = numbered if kind != "iterable" else lambda: iter(numbered)
    options = {"shuffle": True} if kind == "shuffled" else {"pad": True}
    shards = [
        labels_of(od.Loader(source, None, 4, shard=(at, count), **options)) for at in range(count)
    ]
    assert len({tuple(map(len, shard)) for shard in shards}) == 1
    assert (set(flat(shards)), len(flat(shards))) == (set(range(23)), -(-23 // count) * count)


@pytest.mark.parametrize("kind", ["files", "shuffled", "iterable"])
def test_other_shards_have_each_sample_once_in_as_many_batches(numbered, kind):
    options = {"shuffle": True, "pad": False} if kind == "shuffled" else {}
    for size, count, batch in itertools.product([2, 9, 10, 12, 13, 23], [1, 3, 4], [1, 2, 3, 8]):
        files = numbered[:size]
        source = files if kind != "iterable" else files.__iter__
        loaders = [
            od.Loader(source, None, batch, shard=(at, count), **options) for at in range(count)
        ]
        shards = [labels_of(loader) for loader in loaders]
        assert sorted(flat(shards)) == list(range(size))
        assert all(1 <= len(one) <= batch for shard in shards for one in shard)
        if size >= count and (batch > 1 or size % count == 0):
            assert {len(shard) for shard in shards} == {-(-size // (count * batch))}
        if kind != "iterable":
            assert list(map(len, loaders)) == list(map(len, shards))


@pytest.mark.parametrize("is_iterable", [False, True])
def test_unpadded_shards_drop_the_same_batches(numbered, is_iterable):
    source = numbered.__iter__ if is_iterable else numbered
    for at in range(4):
        loader = od.Loader(source, None, 3, shard=(at, 4), drop_last=True)
        assert labels_of(loader) == [[at, at + 4, at + 8]]


@pytest.mark.parametrize("is_iterable", [False, True])
@pytest.mark.parametrize("batch", [1, 2, 3])
def test_one_state_resumes_every_unpadded_shard(numbered, is_iterable, batch):
    source = numbered[:18].__iter__ if is_iterable else numbered[:18]

    def make(at):
        return od.Loader(source, None, batch, shard=(at, 4))

    whole = [labels_of(make(at)) for at in range(4)]
    for saver in (0, 3):
        loader = make(saver)
        for taken, _ in enumerate(loader, 1):
            for at in range(4):
                resumed = make(at)
                resumed.load_state_dict(loader.state_dict())
                assert labels_of(resumed) == whole[at][taken:]


@pytest.fixture
def join(monkeypatch):
    """Makes this process that rank of a stand-in for torch.distributed."""

    def become(rank, count):
        group = SimpleNamespace(is_available=lambda: True, is_initialized=lambda: True)
        group.get_rank, group.get_world_size = lambda: rank, lambda: count
        monkeypatch.setitem(sys.modules, "torch.distributed", group)

    return become


def test_among_ranks_only_a_shuffled_folder_needs_no_shard(photos, numbered, join):
    folder = od.ImageFolder(photos)
    join(1, 4)
    assert od.Loader(folder, shuffle=True).shard == (1, 4)
    for source, shuffle in [(folder, False), (numbered, True), (numbered.__iter__, False)]:
        with pytest.raises(ValueError, match=r'"auto".*"source".*\(0, 1\)'):
            od.Loader(source, shuffle=shuffle)
    assert flat([labels_of(od.Loader(numbered, shard=(0, 1)))]) == list(range(23))
    assert flat([labels_of(od.Loader(numbered, shard="auto"))]) == list(range(1, 23, 4))
    join(0, 1)
    assert len(od.Loader(numbered)) == 23


def test_a_process_group_that_starts_later_counts(photos, numbered, join):
    early = od.Loader(od.ImageFolder(photos), batch_size=12, shuffle=True)
    unsaid = od.Loader(numbered)
    early.set_epoch(5)
    join(1, 2)
    late = od.Loader(od.ImageFolder(photos), batch_size=12, shuffle=True)
    late.set_epoch(5)
    assert (len(early), early.shard) == (1, (1, 2))
    assert [early.indices for _ in early] == [late.indices for _ in late]
    with pytest.raises(ValueError, match='shard="auto"'):
        list(unsaid)


@pytest.mark.parametrize("is_iterable", [False, True])
def test_a_source_that_is_split_already_is_whole_and_draws_its_own(numbered, join, is_iterable):
    graph = od.trace(lambda data: od.ops.random.crop_box(od.ops.codec.decode(data)))
    source = numbered.__iter__ if is_iterable else numbered
    boxes, orders = [], []
    for rank in range(3):
        join(rank, 3)
        loader = od.Loader(source, graph, 23, shard="source", shuffle=not is_iterable)
        ((drawn, labels),) = loader
        assert sorted(loader.indices) == list(range(23))
        assert labels.numpy().tolist() == list(loader.indices)
        boxes.append(drawn.numpy()[np.argsort(loader.indices)])
        orders.append(loader.indices)
    for one, other in itertools.combinations(boxes, 2):
        assert (one == other).all(axis=1).sum() <= 2
    assert len(set(orders)) == (1 if is_iterable else 3)


TWO_RANKS = """
    import json, os, sys, torch
    from accelerate import Accelerator
    from torch import distributed, multiprocessing
    def work(rank):
        distributed.init_process_group("gloo", "file://" + os.path.abspath("store"), rank=rank,
                                       world_size=2)
        folder = od.ImageFolder(os.environ["PHOTOS"])
        own = list(range(20 * rank, 20 * rank + 20))
        seen = {}
        for name, loader in {
            "shuffled": od.Loader(folder, None, 11, shuffle=True, pad=False),
            "auto": od.Loader(folder, None, 11, shard="auto"),
            "source": od.Loader(own, None, 8, shard="source"),
        }.items():
            seen[name] = []
            for batch in loader:
                distributed.all_reduce(torch.ones(1))
                seen[name] += batch.numpy().tolist() if name == "source" else loader.indices
        # Accelerate hands a loader back as it is.
        os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank))
        os.environ.update(WORLD_SIZE="2", MASTER_ADDR="127.0.0.1")
        prepared = Accelerator(cpu=True).prepare(od.Loader(list(range(9)), None, 2, shard="auto"))
        seen["prepared"] = [value for batch in prepared for value in batch.tolist()]
        json.dump(seen, open(f"{rank}.json", "w"))
        distributed.destroy_process_group()
    multiprocessing.start_processes(work, nprocs=2, start_method="fork")
"""


@pytest.mark.slow
def test_two_real_ranks_lose_and_repeat_nothing(python, torch, photos, tmp_path):
    python(TWO_RANKS, PHOTOS=str(photos), GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1")
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    for name, size in {"shuffled": 23, "auto": 23, "source": 40, "prepared": 9}.items():
        assert sorted(first[name] + second[name]) == list(range(size))
