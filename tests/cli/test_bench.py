"""`opdock bench` and --trace. They check what is reported, never how fast it is."""

import json
from pathlib import Path

import pytest


@pytest.fixture
def mocked(opdock, build_dir):
    return opdock.having(OPDOCK_EXTRA_BACKEND=build_dir / "tests/mock.so")


def spans_in(file):
    events = json.loads(Path(file).read_text())["traceEvents"]
    devices = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    spans = [event for event in events if event["ph"] == "X"]
    assert all(span["ts"] >= 0 and span["dur"] >= 0 for span in spans)
    return [(devices[span["pid"]], span["cat"], span["name"]) for span in spans]


def test_the_figures_follow_from_the_shapes_and_the_time(opdock, device):
    words = ("image.gray weights=opencv", "--shape", "4x108x192x3", "--dtype", "uint8")
    report = opdock.json("bench", *words, "--device", device, "--trace", "t.json")
    assert (report["inputs"], report["attrs"]) == ("uint8[4,108,192,3]", "weights=opencv")
    (row,) = report["results"]
    assert (row["bytes"], row["fallback"], row["kernel"]) == (
        4 * 108 * 192 * 4,
        False,
        f"{device.partition(':')[0]} rows",
    )
    assert 0 < row["least_ms"] <= row["ms"] <= row["most_ms"]
    assert row["gb_per_s"] == pytest.approx(row["bytes"] / row["ms"] / 1e6)
    assert row["share"] == pytest.approx(row["gb_per_s"] / row["copy_gb_per_s"])
    assert (row["device"], "kernel", "image.gray") in spans_in("t.json")


@pytest.mark.parametrize(
    ("words", "heading"),
    [
        (["core.add", "--shape", "9x5", "--shape", "5"], "core.add on float32[9,5] float32[5]"),
        (["core.cast", "--shape", "9"], "core.cast dtype=float16 on uint8[9]"),
        (["core.stack", "--batch", "3"], "core.stack on uint8[48,64,3], 3 times in a batch"),
        (["codec.decode"], "codec.decode on uint8[68]=137,80,"),
    ],
)
@pytest.mark.slow
def test_what_is_not_given_comes_from_the_example(opdock, words, heading):
    first, second = opdock.text("bench", *words, "--device", "cpu").splitlines()
    assert first.startswith(heading)
    assert "% of a copy" in second


@pytest.mark.parametrize(
    ("status", "words", "message"),
    [
        (2, ["image.grey"], "did you mean 'image.gray'"),
        (2, ["image.gray weight=1"], "did you mean 'weights'"),
        (2, ["image.gray", "--shape", "4,4"], "'4,4' is no shape"),
        (2, ["image.gray", "--dtype", "u8"], "--dtype is 'u8'"),
        (2, ["image.gray", "--shape", "1", "--shape", "2"], "takes 1 input"),
        (1, ["image.gray", "--shape", "4x4x5"], "has 5 channels"),
        (1, ["image.gray", "--shape", "99999999x99999999x3"], "cannot allocate"),
    ],
)
def test_a_wrong_benchmark_is_refused(opdock, status, words, message):
    assert message in opdock.refuses(status, "bench", *words)


def test_a_trace_of_a_run_shows_each_device(mocked, rocket, vulkan):
    words = ("run", "image.gray", rocket, "-o", "gray.png")
    mocked(*words, "--device", vulkan, "--trace", "t.json")
    spans = spans_in("t.json")
    assert [name for device, kind, name in spans if kind == "call"] == [
        "codec.decode",
        "image.gray",
        "codec.encode",
    ]
    assert [kind for device, kind, name in spans if device == vulkan and kind != "call"] == [
        "copy",
        "kernel",
        "copy",
    ]
    assert "reads or writes" in mocked.refuses(2, *words, "--trace", "gray.png")
