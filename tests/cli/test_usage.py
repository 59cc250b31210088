"""Wrong usage exits with 2, before any input is read: none of these inputs exists."""

import shlex

import pytest


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", "a command is missing"),
        ("frob", "the commands are devices, list, info, manifest, run"),
        ("list --jsn", "--jsn"),
        ("info", "OP_OR_PLUGIN"),
        ("info image.sobol", "image.sobel"),
        ("info imag", "the plugins are boxes, codec, core, image"),
        ("config", "--cflags"),
        ("config --libs --plugin-dir", "--cflags"),
        ("run", "CHAIN"),
        ("run image.grey a -o y.png", "image.gray"),
        ("run 'image.gray | image.sobel bordr=zero' a -o y.png", "border"),
        ("run 'image.sobel border=replicat' a -o y.png", "replicate"),
        ("run 'image.sobel replicate' a -o y.png", "name=value"),
        ("run image.resize shorter=2 a -o y.png", 'in quotes: "image.resize shorter=2"'),
        ("run image.sobel border=zero a -o out/", "in quotes"),
        ("run core.stack .. -o y.npy", ".. is a folder, so -o must be one too"),
        ("run core.cast a -o y.npy", "dtype"),
        ("run '' a -o y.png", "step 1 of the chain is empty"),
        ("run 'image.gray |' a -o y.png", "step 2 of the chain is empty"),
        ("run 'image.gray || image.sobel' a -o y.png", "step 2 of the chain is empty"),
        ("""run 'image.gray weights="a | core.copy' a -o y.png""", "unclosed quote"),
        ("run core.add a -o y.npy", "core.add takes 2 inputs (a, b), but the command names 1 file"),
        ("run core.copy a b -o y.npy", "takes 1 input"),
        ("run core.stack -o y.npy", "one or more samples"),
        ("run 'core.copy | core.add' a -o y.npy", "but core.copy gives 1"),
        ("run core.copy a", "names 0 files with -o"),
        ("run core.copy a -o y.npy -o z.npy", "gives 1 output"),
        ("run core.copy a -o y.gif", "y.gif: the name does not tell the format"),
        ("run core.copy a -o y.npy --device cdua", "cuda"),
        ("run core.copy a -o y.npy --device cuda:x", "cuda:x"),
        ("run core.copy a -o y.npy --device ''", "unknown device"),
        ("run core.copy a -o y.npy --fallback never", "allow, warn or error"),
        ("run core.copy a -o y.npy --threads 0", "--threads"),
        ("run core.copy a -o y.npy --seed -1", "--seed"),
        ("run core.copy a -o y.npy --seed 18446744073709551616", "--seed"),
        ("run core.copy a -o y.npy --explian", "--explian"),
        ("run core.copy a -o y.npy --decode mode=grey", "gray"),
        ("run core.copy a -o y.jpg --encode quality=101", "quality"),
        ("run core.copy a -o y.npy --encode quality=80", "--encode applies only"),
        ("run codec.decode a -o y.npy --decode mode=gray", "--decode does not apply"),
        ("run codec.encode a -o y.jpg", "this name needs format=jpeg"),
    ],
)
def test_wrong_usage(opdock, line, expected):
    assert expected in opdock.refuses(2, *shlex.split(line))


@pytest.mark.parametrize("command", ["devices", "list", "info", "run", "config"])
def test_help(opdock, command):
    assert f"\n  {command} " in opdock.text("--help")
    assert f"Usage: opdock {command}" in opdock.text(command, "--help")


def test_options_may_come_anywhere(opdock, x, tmp_path):
    (tmp_path / "a,b").write_bytes((tmp_path / "x.npy").read_bytes())
    opdock("run", "--threads=1", "core.add", "x.npy", "-o", "[y,z].npy", "a,b", "--seed", "1")
    assert (tmp_path / "[y,z].npy").stat().st_size == (tmp_path / "x.npy").stat().st_size
