"""The manual's Python and commands, run page by page, and its links and generated page."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import opdock as od

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}

# What the short examples take for granted.
GIVEN = """
import numpy as np, opdock as od
files = [open("in.jpg", "rb").read()] * 2
photo = image = od.ops.codec.decode(files[0]).numpy()
images, batch = [photo, photo[:100]], np.empty((2, 3, 224, 224), np.float32)
step, mean, std = 0, 128, 64
def preprocess(data):
    return od.ops.image.resize(od.ops.codec.decode(data), size=(8, 8))
"""


def blocks(page, language):
    """Without those that are files of examples/, which have their own tests."""
    examples = {path.read_text() for path in ROOT.glob("examples/*/*.py")}
    found = re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.S)
    return [block for block in found if block not in examples]


def commands(page):
    """Without synopses, and without those of plugins that tests/examples builds."""
    lines = "".join(blocks(page, "sh")).splitlines()
    return [
        line for line in lines if re.match(r"opdock (run|bench)(?!.*(\[--|mine\.so|target/))", line)
    ]


def for_this_machine(text):
    """The CPU stands in for a missing device."""
    for kind in ("cuda", "vulkan"):
        if f"{kind}:0" not in od.devices():
            text = re.sub(rf'(?<="){kind}(:0)?(?=")|(?<=--device ){kind}', "cpu", text)
    return text


@pytest.fixture
def run(opdock, build_dir, rocket, photos):
    """Runs a command among the files that the manual names."""
    for name in ("in.jpg", "photo.jpg", "a.png", "b.png", "c.png"):
        Image.open(rocket).save(name)
    for name in ("a.npy", "b.npy"):
        np.save(name, np.arange(3))
    for name in ("photos", "train"):
        shutil.copytree(photos, name)
    for name in ("graph.json", "edges.json"):
        od.trace(lambda x: od.ops.image.gray(x)).save(name)
    Path("ops.py").write_text(blocks("python-operators.md", "python")[0])
    env = opdock.env | {
        "PYTHONPATH": str(build_dir / "bindings/python"),
        "PATH": f"{opdock.path.parent}:{os.environ['PATH']}",
        "OPDOCK_CACHE_DIR": os.environ["OPDOCK_CACHE_DIR"],
        "OPDOCK_PYTHON": sys.executable,
    }
    return lambda *words: subprocess.run(words, env=env, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_runs(page, run):
    code = "".join(blocks(page, "python"))
    given = "" if "import numpy" in code else GIVEN
    Path("page.py").write_text(given + for_this_machine(code))
    assert run(sys.executable, "page.py").returncode == 0


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands_run(page, run):
    assert run("sh", "-exc", for_this_machine("\n".join(commands(page)))).returncode == 0


def test_the_graph_file_of_the_manual_runs():
    (text,) = blocks("graphs.md", "json")
    assert od.Graph.from_json(text)(np.uint8([[1], [2]])).tolist() == [[4], [2]]


def test_the_reference_is_current(run):
    written = run(sys.executable, ROOT / "scripts/write_reference.py").stdout
    assert written == PAGES["reference.md"].read_text()


def test_the_picture_can_be_made_again(run):
    run(sys.executable, ROOT / "scripts/make_picture.py", "picture.jpg")
    assert np.array_equal(Image.open("picture.jpg"), Image.open(ROOT / "docs/images/rocket.jpg"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES["README.md"].read_text()


def test_the_operator_that_the_manual_shows_is_the_real_file():
    assert blocks("development.md", "cpp") == [
        (ROOT / "plugins/image/ops/solarize.kit").read_text()
    ]
