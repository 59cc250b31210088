"""Other people's plugins: loading them, refusing them, and chains of their operators."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image


def names(plugins):
    return {plugin["name"] for plugin in plugins}


def test_plugin_option_before_and_after_the_command(opdock, demo, build_plugin):
    other = build_plugin("other")
    listed = opdock.json("--plugin", demo, "list", "--plugin", other, "--plugin", demo)
    assert names(listed) - names(opdock.json("list")) == {"demo", "other"}


def test_plugin_path(opdock, demo):
    for entry in [demo, demo.parent, f":{demo.parent}:"]:
        assert "demo" in names(opdock.having(OPDOCK_PLUGIN_PATH=entry).json("list"))
    assert "gone.so" in opdock.having(OPDOCK_PLUGIN_PATH="gone.so").refuses(1, "list")


def test_working_directory_is_not_searched(opdock, demo):
    shutil.copy(demo, "demo.so")
    assert "demo" not in names(opdock.having(OPDOCK_PLUGIN_PATH=":").json("list"))
    assert opdock.json("info", "demo.so")["name"] == "demo"


@pytest.mark.parametrize("words", [["list", "--plugin"], ["info"]])
def test_files_that_are_no_plugins(opdock, demo, words):
    whole = demo.read_bytes()
    Path("empty.so").touch()
    Path("text.so").write_text("hello " * 50)
    Path("cut.so").write_bytes(whole[: len(whole) // 2])
    Path("arch.so").write_bytes(whole[:18] + b"\x16\x00" + whole[20:])
    Path("folder.so").mkdir()
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", "foreign.so"], input=b"int x;", check=True)
    for name, cause in {
        "gone.so": "No such file",
        "empty.so": "is empty",
        "text.so": "not a shared library",
        "cut.so": "truncated",
        "arch.so": "another kind of processor",
        "folder.so": "not a regular file",
        "foreign.so": "opdock_plugin_entry",
    }.items():
        message = opdock.refuses(1, *words, name)
        assert name in message
        assert cause in message


@pytest.mark.parametrize(("flag", "needs"), [("-DABI_MAJOR=2", "2.0"), ("-DABI_MINOR=99", "1.99")])
def test_wrong_abi_version(opdock, build_plugin, flag, needs):
    message = opdock.refuses(1, "list", "--plugin", build_plugin("late", flag))
    assert f"late.so: it needs plugin ABI {needs}, and this runtime has 1." in message


def test_two_plugins_of_one_name(opdock, demo):
    shutil.copy(demo, "twin.so")
    message = opdock.refuses(1, "list", "--plugin", demo, "--plugin", "twin.so")
    assert "twin.so" in message
    assert "demo.so" in message


def test_several_outputs(opdock, demo, x):
    opdock("run", "demo.split", "x.npy", "-o", "a.png", "-o", "b.npy", "--plugin", demo)
    with Image.open("a.png") as image:
        assert_array_equal(np.asarray(image), x, strict=True)
    assert_array_equal(np.load("b.npy"), -x.astype(np.int16), strict=True)


def test_variadic_outputs_are_as_many_as_wanted(opdock, demo, x):
    assert_array_equal(opdock.run("demo.repeat | core.add", x, options=["--plugin", demo]), x + x)
    opdock("run", "demo.repeat", "x.npy", "-oa.npy", "-ob.npy", "-oc.npy", "--plugin", demo)
    for name in "abc":
        assert_array_equal(np.load(f"{name}.npy"), x, strict=True)


def test_optional_input(opdock, demo, x):
    options = ["--plugin", demo]
    assert_array_equal(opdock.run("demo.shift", x, options=options), x + 1)
    assert_array_equal(opdock.run("demo.shift", x, np.array(9, np.uint8), options=options), x + 9)
    message = opdock.refuses(2, "run", "demo.shift", "-o", "y.npy", *options)
    assert "takes 1 to 2 inputs (x, by?)" in message


def test_quotes_protect_a_bar(opdock, demo, x):
    chain = r'demo.shift say="a | \"b|\" \\" | core.copy'
    done = opdock("run", chain, "x.npy", "-o", "y.npy", "--plugin", demo)
    assert done.stderr == 'opdock: warning: a | "b|" \\\n'


def test_seed(opdock, demo):
    def draw(chain, seed):
        options = ["--plugin", demo, "--seed", str(seed)]
        return opdock.run(chain, np.zeros(4, np.uint32), options=options).tolist()

    assert draw("demo.noise", 7) == draw("demo.noise", 7) != draw("demo.noise", 2**64 - 1)
    # Steps that drew the same values would cancel.
    assert any(draw("demo.noise | demo.noise", 7))
