"""Folders, lists of files and iterables as a loader's sources."""

import os
import pickle
import re
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import opdock as od


def make(root, *names):
    """Each file holds its own name."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))


class Indexed:
    """A dataset that is no iterable, and has an item for any index."""

    def __init__(self, items):
        self.items = items

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        return self.items[index % len(self)]


def contents(source):
    loader = od.Loader(source, arrays="numpy")
    return [(os.fsdecode(data.tobytes()), int(label[0])) for data, label in loader]


def test_a_real_folder(tmp_path):
    kept = ["Zoo/B.JPG", "a b/c d.Jpeg", "a b/deep/er/e.png", "猫/ねこ.jpg", "猫/\udcff.jpg"]
    stray = [".DS_Store", "Zoo/._B.JPG", "Zoo/Thumbs.db", "Zoo/notes.txt", "__MACOSX/Zoo/x.jpg"]
    make(tmp_path, *kept, *stray, ".ipynb_checkpoints/x.jpg", "Zoo/@eaDir/B.JPG/thumb.jpg")
    folder = od.ImageFolder(tmp_path)
    assert folder.classes == ["Zoo", "a b", "猫"]
    assert contents(folder) == list(zip(kept, [0, 1, 1, 2, 2], strict=True))
    assert folder[-1] == (str(tmp_path / kept[-1]), 2)
    assert list(pickle.loads(pickle.dumps(folder))) == folder[:]


def test_links_are_followed_but_not_in_circles(tmp_path):
    make(tmp_path, "elsewhere/a.jpg", "root/own/b.jpg")
    (tmp_path / "root/linked").symlink_to("../elsewhere")
    (tmp_path / "root/own/c.jpg").symlink_to("../../elsewhere/a.jpg")
    (tmp_path / "root/own/loop").symlink_to("..")
    expected = [("elsewhere/a.jpg", 0), ("root/own/b.jpg", 1), ("elsewhere/a.jpg", 1)]
    assert contents(od.ImageFolder(tmp_path / "root")) == expected


def test_the_order_is_torchvisions(tmp_path, torch):
    from torchvision.datasets import ImageFolder

    make(tmp_path, "b/x/2.jpg", "b/x-y/1.jpg", "b/x/z/0.jpg", "b/z.jpg", "B/10.jpg", "B/9.jpg")
    assert list(od.ImageFolder(tmp_path)) == ImageFolder(tmp_path).samples


def test_what_is_left_out_is_said(tmp_path):
    make(tmp_path, "loose.jpg", "a/b.jpg", "a/c.heic", "a/d.npy")
    (tmp_path / "b").symlink_to("unmounted")
    with pytest.warns(od.OpdockWarning) as caught:
        assert len(od.ImageFolder(tmp_path)) == 1
    assert [Path(str(one.message).rpartition(" ")[2]).name for one in caught] == [
        "loose.jpg",
        "c.heic",
        "b",
    ]
    (tmp_path / "b").unlink()
    assert contents(od.ImageFolder(tmp_path, extensions="NPY")) == [("a/d.npy", 0)]
    assert len(od.ImageFolder(tmp_path, [".jpg"], labels=False)) == 2


@pytest.mark.parametrize("name", ["a.heif", "a.JXL", "a.jpg_large", "a", "a.jpg?size=2", "a.1"])
def test_an_image_of_any_name_is_not_left_out_in_silence(tmp_path, rocket, recwarn, name):
    make(tmp_path, "cat/b.jpg", "cat/README", "cat/b.xml", *(f"cat/{at}.txt" for at in range(99)))
    os.mkfifo(tmp_path / "cat/pipe")
    assert (len(od.ImageFolder(tmp_path)), len(recwarn)) == (1, 0)
    (tmp_path / "cat" / name).write_bytes(rocket.read_bytes())
    with pytest.warns(od.OpdockWarning, match=f"1 file is left out.*{re.escape(name)}$"):
        od.ImageFolder(tmp_path)


@pytest.mark.parametrize("stray", ["backup/.keep", "__pycache__/x.pyc", "backup/deep/notes.txt"])
def test_a_class_without_images_shifts_no_label(tmp_path, stray):
    make(tmp_path, "cat/a.jpg", "dog/b.jpg", stray)
    with pytest.raises(ValueError, match=f"{stray.partition('/')[0]}: this class has no.*classes="):
        od.ImageFolder(tmp_path)
    assert od.ImageFolder(tmp_path, classes=["cat", "dog"]).targets == [0, 1]


def test_classes_fix_the_labels(tmp_path):
    make(tmp_path, "a/x.jpg", "c/y.jpg")
    folder = od.ImageFolder(tmp_path, classes=["a", "b", "c"])
    for same in (folder, pickle.loads(pickle.dumps(folder))):
        assert (contents(same), same.classes) == ([("a/x.jpg", 0), ("c/y.jpg", 2)], ["a", "b", "c"])
    assert contents(od.ImageFolder(tmp_path, classes={"a": 1, "c": 0})) == [
        ("c/y.jpg", 0),
        ("a/x.jpg", 1),
    ]
    for classes, message in [
        (["a", "b"], "c: this folder has samples, but classes= lacks 'c'"),
        (["a", "c", "a"], "'a' twice"),
        ({"a", "c"}, "in the order of their labels"),
        ({"a": 1, "c": 2}, "the labels 0, 1 and so on"),
        ("ac", "a list of names"),
        ([], "classes is empty"),
    ]:
        with pytest.raises(od.Error, match=message):
            od.ImageFolder(tmp_path, classes=classes)


def test_a_folder_without_classes_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="none"):
        od.ImageFolder(tmp_path / "none")
    make(tmp_path, "a.jpg")
    with pytest.raises(od.NotFoundError, match=r"no file in a class folder.*outside the class"):
        od.ImageFolder(tmp_path)


def test_relative_paths_outlast_a_change_of_directory(tmp_path, monkeypatch):
    make(tmp_path, "root/a/b.jpg")
    monkeypatch.chdir(tmp_path)
    sources = [od.ImageFolder("root"), od.FileList(["root/a/b.jpg"], [0])]
    monkeypatch.chdir("root")
    sources += pickle.loads(pickle.dumps(sources))
    assert [contents(source) for source in sources] == [[("root/a/b.jpg", 0)]] * 4


def test_each_form_of_a_list(tmp_path):
    make(tmp_path, "a 1", "b")
    pairs = [(tmp_path / "a 1", np.int16(-4)), [str(tmp_path / "b"), 2**40]]
    (tmp_path / "list.txt").write_text(
        f"a 1 -4\n\n{tmp_path}/b\t{2**40} ", "utf-8-sig", newline="\r\n"
    )
    for source in [
        pairs,
        dict(pairs),
        Indexed(pairs),
        od.FileList(iter(pairs)),
        od.FileList(["a 1", b"b"], np.int64([-4, 2**40]), root=tmp_path),
        od.FileList(tmp_path / "list.txt"),
    ]:
        assert contents(source) == [("a 1", -4), ("b", 2**40)]
        assert len(od.Loader(source, shuffle=True)) == 2
    assert list(od.Loader(od.FileList([]))) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], [1]), "2 files, but 1 labels"),
        (([("a", 1), "b"],), "2 files, but 1 labels"),
        (([("a", "cat")],), "label 0 is 'cat'; expected an integer"),
        (([("a", 1)], [1]), "have their own"),
        ((["a", "b"], {0: 5, 1: 7}), "both must be lists"),
        ((["a", "b"], {5, 7}), "both must be lists"),
        (({"a", "b"}, [5, 7]), "both must be lists"),
        ((["a\0"],), "zero byte"),
        (([""],), "path 0 is empty"),
        (([3],), "is 3; expected a path"),
        ((__file__,), "line 1 is .*; expected a path and an integer label"),
        ((os.devnull,), "the list of files is empty"),
        (("no such list",), "No such file"),
    ],
)
def test_a_wrong_list_is_refused(arguments, message):
    with pytest.raises(od.Error, match=message):
        od.FileList(*arguments)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("a.jpg, 3", "a.jpg"),
        ("a.jpg,3", "a.jpg"),
        ("a.jpg ; 3", "a.jpg"),
        ('"a b.jpg" 3', "a b.jpg"),
        ('"a, ""b"".jpg","3"', 'a, "b".jpg'),
        ("cat\\a.jpg 3", "cat/a.jpg"),
        ("# made in May\n# in 2024\n#b.jpg 1\na.jpg 3", "a.jpg"),
        # Files that really have such names.
        ("#1.jpg 3", "#1.jpg"),
        ("a\\b.jpg 3", "a\\b.jpg"),
        ('"a" 3', '"a"'),
        ("a, 3", "a,"),
    ],
)
def test_a_line_as_people_write_it(tmp_path, line, name):
    make(tmp_path, name)
    (tmp_path / "list.txt").write_text(line)
    assert contents(od.FileList(tmp_path / "list.txt")) == [(name, 3)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("path,label", "expected a path and an integer label"),
        ("a.jpg 0 1", "it has more than two columns"),
        ("7,a.jpg,1", "it has more than two columns"),
        ("C:\\photos\\a.jpg 0", "the path is Windows' own"),
    ],
)
def test_a_line_that_cannot_be_meant_is_named_on_opening(tmp_path, line, cause):
    make(tmp_path, "a.jpg")
    (tmp_path / "list.txt").write_text(f"\n{line}")
    with pytest.raises(od.DataError, match=f"line 2 is .*; {cause}"):
        od.FileList(tmp_path / "list.txt")


def test_a_set_of_files_has_one_order_in_every_process():
    names = [f"{at:02}.jpg" for at in range(30)]
    assert [path for path, _ in od.FileList(set(names))] == names


def test_an_iterable_gives_files_bytes_arrays_and_numbers(photos, augment):
    path = photos / "ant/00.jpg"

    def samples():
        yield path, 3, 0.5, [1, 2], np.zeros(2)
        yield path.read_bytes(), 4, 1.5, [3, 4], np.ones(3)[::-1]

    ((images, labels, weights, pairs, ragged),) = od.Loader(samples, augment, 2, arrays="numpy")
    assert (images.shape, labels.dtype, labels.tolist()) == ((2, 3, 16, 16), np.int64, [3, 4])
    assert (weights.tolist(), pairs.tolist()) == ([0.5, 1.5], [[1, 2], [3, 4]])
    assert [one.tolist() for one in ragged] == [[0, 0], [1, 1, 1]]


def test_an_iterable_may_reuse_its_buffer_and_keep_to_one_thread():
    def rows():
        buffer, database = np.zeros(1), sqlite3.connect(":memory:")
        try:
            for at in range(200):
                buffer[:] = database.execute("select ?", [at]).fetchone()
                yield buffer
        finally:
            database.close()

    batches = od.Loader(rows, batch_size=3, arrays="numpy")
    assert np.concatenate(list(batches)).ravel().tolist() == list(range(200))


def test_a_dataset_ends_at_its_length():
    assert [x.tolist() for x in od.Loader(Indexed([4, 5, 6]), None, 2, arrays="numpy")] == [
        [4, 5],
        [6],
    ]


def test_an_iterable_is_told_the_epoch():
    class Samples(list):
        def set_epoch(self, epoch):
            self[:] = [epoch]

    for source in (Samples([0]), lambda epoch: [epoch]):
        loader = od.Loader(source, arrays="numpy")
        loader.set_epoch(7)
        assert [batch.item() for _ in range(2) for batch in loader] == [7, 8]


def test_a_second_loop_over_an_iterator_is_refused():
    loader = od.Loader(iter(range(99)))
    next(iter(loader))
    with pytest.raises(ValueError, match="read ahead"):
        list(loader)


def test_an_iterable_has_no_length_and_a_spent_iterator_is_named():
    loader = od.Loader(iter(range(3)), batch_size=2, arrays="numpy")
    with pytest.raises(TypeError, match="no length"):
        len(loader)
    assert [batch.tolist() for batch in loader] == [[0, 1], [2]]
    with pytest.raises(ValueError, match="used up"):
        list(loader)
    with pytest.raises(ValueError, match="cannot be shuffled"):
        od.Loader(lambda: range(3), shuffle=True)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([1, {2}], "field 0 of sample 1 is of type set"),
        ([(1, 2), (1,)], "sample 1: it has 1 field, but the batch's first sample has 2"),
        ([1, 2.5], "sample 1: field 0 .*float64"),
        ([()], "sample 0 is an empty tuple"),
    ],
)
def test_a_wrong_sample_is_named(samples, message):
    with pytest.raises(od.Error, match=message):
        list(od.Loader(samples, batch_size=2))


@pytest.mark.slow
def test_ten_million_files_take_memory_in_proportion(python):
    peak = python("""
        count = 10_000_000
        files = od.FileList((f"class/{at:08}.jpg", at) for at in range(count))
        loader = od.Loader(files, batch_size=1000, shuffle=True, shard=(1, 8))
        assert (len(loader), files[-1]) == (1250, ("class/09999999.jpg", count - 1))
        print(peak_bytes() // count)
    """)
    assert int(peak) < 100
