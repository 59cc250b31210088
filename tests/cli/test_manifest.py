"""A plugin's manifest, and plugins that packages ship."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

MARKER = (
    '#include <stdio.h>\n__attribute__((constructor)) static void mark(void) { fopen("ran", "w"); }'
)


@pytest.fixture
def plugin(opdock):
    """It leaves a file behind whenever any of its code runs."""
    Path("mark.c").write_text(MARKER)
    flags = opdock.text("config", "--cflags").strip()
    source = Path(__file__).parents[1] / "fixtures/answer.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", flags, source, "mark.c", "-o", "answer.so"], check=True
    )
    return Path("answer.so")


def has_run():
    found = Path("ran").exists()
    Path("ran").unlink(missing_ok=True)
    return found


def test_a_manifest_is_read_without_running_the_plugin(opdock, plugin):
    assert "has no manifest" in opdock.refuses(1, "info", plugin, "--json", "--no-load")
    loaded = opdock.json("info", plugin)
    for _ in range(2):
        opdock("manifest", plugin)
    subprocess.run(["strip", plugin], check=True)
    assert has_run()
    assert opdock.json("info", plugin) == loaded
    assert not has_run()
    assert opdock.text("info", plugin).startswith("answer")


def test_a_damaged_file_is_refused(opdock, plugin, rng):
    opdock("manifest", plugin)
    whole = plugin.read_bytes()
    start = whole.index(b'{\n  "name"')
    for damaged in (whole[:-70], whole[:30], whole[:start] + b"[" * 900 + whole[start + 900 :]):
        plugin.write_bytes(damaged)
        assert "cannot read the manifest of answer.so" in opdock.refuses(
            1, "info", plugin, "--json"
        )


def test_an_installed_plugin_is_loaded_only_for_its_own_names(opdock, plugin, tmp_path):
    Path("site/some/package").mkdir(parents=True)
    Path("site/some-1.0.dist-info").mkdir()
    entries = "[console_scripts]\r\nimage = some.package\r\n\r\n"
    entries += "[opdock.plugins]\r\nanswer = some.package\r\ngone = none"
    Path("site/some-1.0.dist-info/entry_points.txt").write_text(entries)
    shutil.move(plugin, "site/some/package")
    tool = opdock.having(OPDOCK_PACKAGE_PATH=tmp_path / "site")
    assert "answer is installed" in tool.text("list")
    assert "unknown operator" in tool.refuses(2, "info", "other.get")
    assert "none/gone.so" in tool("run", "gone.op", "-o", "y.npy", status=2).stderr
    assert not has_run()
    name = tool.json("info", "answer")["operators"][0]["name"]
    node = {"id": 0, "op": name, "version": 1, "outputs": ["y"]}
    graph = {
        "format": "opdock.graph",
        "version": 2,
        "inputs": ["x"],
        "nodes": [node],
        "outputs": [{"name": "y", "value": "y"}],
    }
    Path("graph.json").write_text(
        json.dumps(graph | {"plugins": [{"name": "answer", "path": "site/some/package/answer.so"}]})
    )
    assert has_run()
    assert "path" in opdock("run", "graph.json", "x.npy", "-o", "y.npy", status=1).stderr
    assert not has_run()
    assert tool.json("info", name)["plugin"] == "answer"
