"""od.Tar, on archives that webdataset, GNU tar and Python wrote."""

import gzip
import io
import pickle
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, members, dialect=tarfile.PAX_FORMAT):
    with tarfile.open(path, "w", format=dialect) as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return Path(path)


def numbered(numbers, prefix=""):
    for n in numbers:
        yield from [(f"{prefix}{n}.jpg", bytes([n]) * 700), (f"{prefix}{n}.cls", b"%d\n" % n)]


def labels(loader):
    return [label for _, some in loader for label in some.tolist()]


def test_webdatasets_archives_give_what_the_folder_gives(photos, augment, device):
    wds = pytest.importorskip("webdataset", reason="it comes with ./dev test --all")
    folder = od.ImageFolder(photos)
    with wds.ShardWriter("train-%03d.tar", maxcount=5, verbose=0) as writer:
        for at, (path, label) in enumerate(folder):
            more = {"txt": f"é {at}", "json": {"at": [at]}, "cls": label}
            writer.write({"__key__": f"d.x/{at}", "jpg": Path(path).read_bytes(), **more})
    source = od.Tar("train-{000..004}.tar", fields=("png;jpg", "cls", "txt", "json", "__key__"))
    options = {"batch_size": 4, "shuffle": True, "shard": (1, 2), "device": device}
    loader = od.Loader(pickle.loads(pickle.dumps(source)), augment, **options)
    for got, expected in zip(loader, od.Loader(folder, augment, **options), strict=True):
        for ours, theirs in zip(got[: len(expected)], expected, strict=True):
            assert_array_equal(ours.numpy(), theirs.numpy(), strict=True)
        assert got["txt"] == [f"é {at}" for at in loader.indices]
        assert got.json == [{"at": [at]} for at in loader.indices]
        assert got["__key__"] == [f"d.x/{at}" for at in loader.indices]


@pytest.mark.parametrize("dialect", ["gnu", "pax", "ustar", "oldgnu", "v7"])
def test_gnu_tars_archives(dialect):
    folder = Path("data" if dialect == "v7" else "é" * 40 + "/" + "x" * 60)
    folder.mkdir(parents=True)
    for name, data in [*numbered(range(9)), ("README.md", b""), ("._3.jpg", b""), ("notes", b"")]:
        (folder / name.replace("5.jpg", "5.JPG")).write_bytes(data)
    if dialect != "ustar":  # whose links have no long names
        (folder / "4.jpg").unlink()
        (folder / "4.jpg").hardlink_to(folder / "3.jpg")
    subprocess.run(["tar", f"--format={dialect}", "-cf", "a.tar", folder.parts[0]], check=True)
    ((data, label),) = od.Loader(od.Tar("a.tar"), None, 20, arrays="numpy")
    expected = [0, 1, 2, 3, 4 if dialect == "ustar" else 3, 5, 6, 7, 8]
    assert_array_equal(data[label.argsort()], np.repeat(expected, 700).reshape(9, 700))


def test_patterns():
    for name in ["a8", "a9", "a10", "b08", "b09", "b10", "c{1..2}"]:
        write(f"{name}.tar", numbered([len(name)], name))
    for pattern, names in {
        "a{8..10}.tar": "a8 a9 a10",
        "b{10..09}.tar": "b10 b09",
        "{b0,a}{8..9}.tar": "b08 b09 a8 a9",
        "{a,b}?0*": "a10 b10",
        "c{1..2}.tar": "c{1..2}",
    }.items():
        source = od.Tar([Path(pattern)], "__key__")
        found = [key[:-1] for keys in od.Loader(source) for key in keys]
        assert found == [
            name.partition(".")[0][: -1 if "{" in name else None] for name in names.split()
        ]


def test_the_shuffle_is_global_and_resumes():
    paths = [write(f"{at}.tar", numbered(range(10 * at, 10 * at + 10))) for at in range(10)]
    loader = od.Loader(od.Tar(paths), None, 10, shuffle=True, seed=3)
    whole = labels(loader)
    assert sorted(whole) == list(range(100))
    assert len({label // 10 for label in whole[:10]}) > 4
    loader.set_epoch(0)
    for _ in zip(range(3), loader, strict=False):
        state = loader.state_dict()
    resumed = od.Loader(od.Tar(paths), None, 7)
    resumed.load_state_dict(state)
    assert labels(resumed) == whole[30:]


def test_archives_that_were_joined_and_keys_that_come_again():
    Path("c.tar").write_bytes(2 * write("a.tar", numbered([1, 2])).read_bytes())
    assert labels(od.Loader(od.Tar("c.tar"))) == [1, 2, 1, 2]


def cut_at(size):
    return lambda file: file[:size]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (cut_at(3 * 2560 + 600), r"a\.tar: 3\.jpg: the archive is truncated in it"),
        (cut_at(3 * 2560), r"a\.tar: the archive is truncated after 2\.cls"),
        (cut_at(3 * 2560 + 100), r"a\.tar: the archive is truncated after 2\.cls"),
        (cut_at(3 * 2560 + 1536), r"a\.tar: 3: it has no member that ends in \.cls"),
        (lambda file: file.replace(b"3.jpg", b"3.jpx"), r"a\.tar: .*damaged header after 2\.cls"),
        (lambda file: file.replace(b"3\n", b"x\n"), r"a\.tar: 3\.cls: it is not an integer"),
    ],
)
def test_damage_is_named_and_can_be_skipped(change, message):
    path = write("a.tar", numbered(range(4)), tarfile.GNU_FORMAT)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(od.DataError, match=message):
        labels(od.Loader(od.Tar(path)))
    loader = od.Loader(od.Tar(path), on_error="skip")
    with pytest.warns(od.OpdockWarning, match="skipped a.tar"):
        assert set(labels(loader)) == {0, 1, 2}
    assert loader.skipped[0].sample == 3


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("txt", b"\xe9", "it is not UTF-8"),
        ("json", b"{", "it is not JSON"),
        ("jpg", b"?", "codec.decode"),
    ],
)
def test_a_bad_member_is_named(name, data, message):
    graph = od.trace(lambda data: od.ops.codec.decode(data)) if name == "jpg" else None
    with pytest.raises(od.DataError, match=rf"a\.tar: k\.{name}: {message}"):
        list(od.Loader(od.Tar(write("a.tar", [(f"k.{name}", data)]), name), graph))


def test_a_huge_stated_size_takes_no_memory():
    info = tarfile.TarInfo("0.jpg")
    info.size = 2**50
    for dialect in (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        Path("a.tar").write_bytes(info.tobuf(dialect) + bytes(2048))
        with pytest.raises(od.DataError, match=r"0\.jpg: the archive is truncated in it"):
            list(od.Loader(od.Tar("a.tar", "jpg")))


def test_refusals(rocket):
    Path("a.tar.gz").write_bytes(gzip.compress(write("a.tar", numbered([1])).read_bytes()))
    for arguments, message in [
        (["a.tar.gz"], r"a\.tar\.gz: it is compressed by gzip, .* with gzip -d"),
        ([rocket], "it is no tar archive"),
        (["a.tar", ["jpeg"]], r"no member ends in \.jpeg; they end in \.cls or \.jpg"),
        (["b{1..2}.tar"], r"b[12]\.tar: cannot read the file"),
        (["b*.tar"], r"no file matches b\*\.tar"),
        (["{0..999}{0..9999}"], "over a million paths"),
        (["s3://bucket/a.tar"], "is no file; download it"),
        ([[]], "needs an archive"),
        (["a.tar", ["jpg;"]], "a field is 'jpg;'"),
    ]:
        with pytest.raises(od.Error, match=message):
            od.Tar(*arguments)
