"""Saved graphs, and runs into a folder."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import opdock as od

image = od.ops.image


def files_in(folder):
    return sorted(
        str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file()
    )


def picture(name, level):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), (level,) * 3).save(name, "PNG")


def test_a_graph_gives_pythons_bytes_for_each_file(opdock, photos, device):
    def crop(data):
        pixels = od.ops.codec.decode(data)
        box = od.ops.random.crop_box(pixels)
        return image.resize_normalize(pixels, box, size=(8, 8), mean=0, std=1)

    graph = od.trace(crop)
    graph.save("graph.json")
    done = opdock("run", "graph.json", photos, "-o", "out/", "--seed", "4", "--device", device)
    assert done.stderr.endswith("opdock: done: 23 of 23 files\n")
    names = files_in(photos)
    assert files_in("out") == [name.replace(".jpg", ".npy") for name in names]
    expected = graph([(photos / name).read_bytes() for name in names], seed=4)
    for name, right in zip(files_in("out"), expected, strict=True):
        assert_array_equal(np.load(Path("out", name)), right.numpy(), strict=True)


def test_a_graph_takes_files_as_a_chain_does(opdock, x, stored_graph):
    outputs = ["-o", "small.npy", "-o", "box.npy", "-o", "edges.png"]
    opdock("run", stored_graph, "x.npy", *outputs, "--seed", "1")
    assert_array_equal(np.load("box.npy"), od.Graph.load(stored_graph)(x, seed=1)[1])
    assert "gives 3 outputs (small, box, edges)" in opdock.refuses(
        2, "run", stored_graph, "x.npy", "-o", "y.npy"
    )
    assert "takes 1 input (image)" in opdock.refuses(2, "run", stored_graph, *outputs)
    assert "none.json: " in opdock.refuses(1, "run", "none.json", "x.npy", "-o", "y.npy")
    opdock("run", stored_graph, "x.npy", "-o", "out/")
    assert files_in("out") == ["x.box.npy", "x.edges.png", "x.small.npy"]


def test_formats(opdock, rocket):
    od.trace(lambda x: od.ops.codec.encode(x, format="jpeg")).save("graph.json")
    opdock("run", "graph.json", rocket, "-o", "a/")
    opdock("run", "image.gray", rocket, "-o", "a")
    opdock("run", "image.gray", rocket, "-o", "b/", "--format", "jpg", "--encode", "quality=5")
    found = [Image.open(name).format for name in ("a/rocket.jpg", "a/rocket.png", "b/rocket.jpg")]
    assert found == ["JPEG", "PNG", "JPEG"]
    assert "format=jpeg" in opdock.refuses(1, "run", "graph.json", rocket, "-o", "y.png")


def test_bad_files_are_reported_and_the_rest_is_done(opdock):
    picture("in/a b/Ж.PNG", 1)
    picture("in/z.jpg", 2)
    for name in ("in/bad.jpg", "in/._z.jpg", "in/Thumbs.db"):
        Path(name).write_text("hello")
    np.save("in/flat.npy", np.uint8([1]))
    Path("in/gone.png").symlink_to("nothing")
    os.mkfifo("in/pipe.png")
    lines = opdock("run", "image.gray", "in", "-o", "out", status=1).stderr.splitlines()
    for name, line in zip(["bad.jpg", "flat.npy", "gone.png", "pipe.png"], lines[:-1], strict=True):
        assert line.startswith("opdock: error: ")
        assert f"in/{name}: " in line
    assert lines[-1] == "opdock: done: 6 of 6 files, 4 failed"
    assert files_in("out") == ["a b/Ж.png", "z.png"]


def test_no_two_inputs_share_an_output(opdock):
    names = ["one/in/a.jpg", "one/in/a.png", "one/in/A.PNG", "one/in/a.png.jpg", "two/in/a.jpg"]
    for level, name in enumerate(names):
        picture(name, level)
    Path("empty").mkdir()
    assert (
        "warning: empty"
        in opdock("run", "core.copy", "one/in", "empty", "two/in/", "-o", "out").stderr
    )
    written = files_in("out")
    assert sorted(Image.open(f"out/{name}").getpixel((0, 0))[0] for name in written) == [
        0,
        1,
        2,
        3,
        4,
    ]
    assert len({name.lower() for name in written}) == 5
    assert "one/in/a.jpg.png" in written


def test_no_input_is_written_over(opdock):
    for level, name in enumerate(["in/a.png", "in/b.png", "in/c.png"]):
        picture(name, level)
    before = shutil.copytree("in", "before")
    assert "both an input and the output" in opdock.refuses(
        2, "run", "image.gray", "in", "-o", "in/."
    )
    assert "is an input" in opdock("run", "image.gray", "in/a.png", "-o", "in/", status=1).stderr
    Path("out").mkdir()
    Path("out/a.png").symlink_to("../in/b.png")
    Path("out/c.png").symlink_to("b.png")
    told = opdock("run", "image.gray", "in", "-o", "out", status=1).stderr
    assert "out/a.png is an input" in told
    assert "out/c.png is another result" in told
    opdock("run", "image.gray", "in", "-o", "in/gray/")
    assert "holds inputs" in opdock.refuses(2, "run", "image.gray", "in", "-o", "in/gray/")
    assert "both an input" in opdock.refuses(2, "run", "image.gray", "in", "before", "-o", ".")
    assert files_in("in/gray") == files_in(before)
    assert all(Path("in", n).read_bytes() == Path(before, n).read_bytes() for n in files_in(before))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["core.add", "in", "-o", "out"], "each file is run by itself"),
        (["core.stack", "in", "-o", "out"], "one for a whole batch"),
        (["core.copy", "in"], "needs one -o"),
        (["core.copy", "-o", "out/"], "no files or folders"),
        (["core.copy", "-", "-o", "out/"], "standard input has no name"),
        (["core.copy", "in", "-o", "out", "--encode", "quality=5"], "needs --format"),
        (["core.copy", "in", "-o", "out", "--format", "gif"], "expected png, jpg, webp or npy"),
        (["core.copy", "in/a.png", "-o", "b.png", "--format", "png"], "only to an output folder"),
    ],
)
def test_wrong_usage_makes_no_folder(opdock, words, message):
    picture("in/a.png", 0)
    assert message in opdock.refuses(2, "run", *words)


def test_a_terminal_shows_the_progress_in_place(opdock):
    for at in range(3):
        picture(f"in/{at}.png", at)
    Path("ops.py").write_text(
        "import time, opdock\nopdock.python_op(lambda x: time.sleep(0.1) or x, name='nap')"
    )
    ours, theirs = pty.openpty()
    words = ["run", "--plugin", "ops.py", "ops.nap", "in", "-o", "out"]
    subprocess.run([opdock.path, *words], stderr=theirs, env=opdock.env, check=True)
    shown = os.read(ours, 4096).decode()
    assert shown.startswith("opdock: 1 of 3 files\r\033[K")
    assert shown.endswith("\r\033[Kopdock: done: 3 of 3 files\r\n")
    os.close(ours), os.close(theirs)
