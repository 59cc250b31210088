"""The libraries that are compiled on first use."""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import opdock as od
from opdock import _compiling


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(_compiling, "_SOURCES", tmp_path)
    monkeypatch.setenv("OPDOCK_CACHE_DIR", str(tmp_path / "my cache"))
    (tmp_path / "demo").mkdir()
    path = tmp_path / "demo/answer.cpp"
    path.write_text('#include <opdock/base.h>\nextern "C" OD_EXPORT int answer() { return N; }\n')
    return path


def build(version="1", number=42):
    return _compiling.compiled("demo", version, {"answer.cpp": [f"-DN={number}"]})


def test_a_library_is_made_once_for_each_version_flag_and_source(source, monkeypatch):
    with ThreadPoolExecutor(4) as ranks:
        (first,) = set(ranks.map(build, "1111"))
    assert ctypes.CDLL(first).answer() == 42
    assert ctypes.CDLL(build(number=7)).answer() == 7
    assert build("2") != first
    with monkeypatch.context() as without:
        without.setenv("CXX", "false")
        assert build() == first
    source.write_text(source.read_text().replace("N;", "-N;"))
    assert ctypes.CDLL(build()).answer() == -42


def test_each_failure_names_its_cause_and_keeps_nothing(source, tmp_path, monkeypatch):
    with pytest.raises(od.Error, match=r"(?s)opdock\.demo cannot be compiled .*undeclared_name"):
        build(number="undeclared_name")
    monkeypatch.setenv("CXX", "no-such-compiler -O1")
    with pytest.raises(od.Error, match=r"no-such-compiler cannot be run .* name it in CXX"):
        build()
    assert [path.name for path in (tmp_path / "my cache").iterdir()] == ["demo.lock"]
    monkeypatch.setenv("OPDOCK_CACHE_DIR", os.fspath(source / "below"))
    with pytest.raises(OSError, match=r"answer\.cpp/below .* OPDOCK_CACHE_DIR"):
        build()
