"""--device, --fallback and --explain. On the mock backend, operators run by fallback."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

EDGES = "image.gray | image.sobel"


@pytest.fixture
def mocked(opdock, build_dir):
    return opdock.having(OPDOCK_EXTRA_BACKEND=build_dir / "tests/mock.so")


def transfers(explanation):
    return re.findall(r"^(upload|download) .*: (\d+) bytes?, (\S+) -> (\S+)$", explanation, re.M)


def test_devices_are_listed(mocked):
    listed = {device["name"]: device for device in mocked.json("devices")}
    for name in ["cpu", "mock:0", "mock:1"]:
        assert (listed[name]["available"], listed[name]["reason"]) == (True, None)


def test_missing_cuda_is_an_error_with_its_reason(opdock, x):
    hidden = opdock.having(CUDA_VISIBLE_DEVICES="")
    (cuda,) = (device for device in hidden.json("devices") if device["name"] == "cuda")
    assert not cuda["available"]
    assert f"not available: {cuda['reason']}" in hidden.text("devices")
    run = ["run", "core.copy", "x.npy", "-o", "y.npy", "--device", "cuda"]
    assert cuda["reason"] in hidden.refuses(1, *run)


def test_missing_ordinal(mocked, x):
    run = ["run", "core.copy", "x.npy", "-o", "y.npy", "--device", "mock:2"]
    assert "no device mock:2" in mocked.refuses(1, *run)


def test_fallback_warns_once_an_operator_but_not_of_codecs(mocked, rocket):
    chain = f"{EDGES} | image.sobel"
    warnings = mocked("run", chain, rocket, "-o", "y.png", "--device", "mock").stderr
    assert re.findall(r"^opdock: warning: (\S+):", warnings, re.M) == ["image.gray", "image.sobel"]


def test_fallback_allowed_is_silent_and_exact(mocked, rocket):
    got = mocked.run(EDGES, rocket, options=["--device", "mock:1", "--fallback", "allow"])
    assert_array_equal(got, mocked.run(EDGES, rocket), strict=True)


def test_fallback_refused(mocked, rocket):
    options = ["-o", "y.png", "--device", "mock:0", "--fallback", "error"]
    message = mocked.refuses(1, "run", EDGES, rocket, *options)
    assert "image.gray" in message
    assert "fallback" in message


@pytest.mark.parametrize("chain", [EDGES, f"codec.decode | {EDGES} | codec.encode"])
def test_fallbacks_in_a_row_stay_on_the_host(mocked, rocket, chain):
    told = mocked.text("run", chain, rocket, "-o", "y.png", "--device", "mock:1", "--explain")
    assert transfers(told) == []
    assert re.findall(r"^([a-z]+\.[a-z]+) .*?on (\S+)$", told, re.M) == [
        ("codec.decode", "cpu"),
        ("image.gray", "mock:1"),
        ("image.sobel", "mock:1"),
        ("codec.encode", "cpu"),
    ]
    assert re.findall(r"fallback: (\w+)", told) == ["no", "yes", "yes", "no"]


def test_one_upload_and_one_download(mocked, build_dir):
    np.save("x.npy", np.int32([1, 2]))
    chain = "kit.cpu_twice | kit.twice | kit.twice | kit.cpu_twice | kit.cpu_twice"
    options = ["--plugin", build_dir / "tests/kit.so", "--device", "mock:1", "--explain"]
    told = mocked.text("run", chain, "x.npy", "-o", "y.npy", *options)
    assert transfers(told) == [("upload", "8", "cpu", "mock:1"), ("download", "8", "mock:1", "cpu")]
    assert np.load("y.npy").tolist() == [32, 64]


def test_explanation_of_the_main_job(opdock, rocket, device):
    told = opdock.text("run", EDGES, rocket, "-o", "y.png", "--device", device, "--explain")
    assert len(transfers(told)) == (0 if device == "cpu" else 2)
    assert told.count("fallback: no\n  copies: none\n") == 4
    step = told[told.index("image.sobel on") : told.index("codec.encode")]
    assert f"kernel: {device.partition(':')[0]}" in step
    assert step.count("not chosen: ") == len(opdock.json("info", "image.sobel")["kernels"]) - 1


def test_host_inputs_stay_on_the_host(opdock, x, vulkan):
    np.save("flag.npy", np.True_)
    options = ["--device", vulkan, "--explain"]
    told = opdock.text("run", "image.flip", "x.npy", "flag.npy", "-o", "y.npy", *options)
    assert [(kind, int(size)) for kind, size, *_ in transfers(told)] == [
        ("upload", x.size),
        ("download", x.size),
    ]
    assert "'flag'" not in told
    assert_array_equal(np.load("y.npy"), x[:, ::-1], strict=True)
