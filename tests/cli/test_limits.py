"""Input past each limit is refused within a second of processor time and a gigabyte of memory."""

import io
import json
import resource
import struct
import zlib
from pathlib import Path

import pytest
from PIL import Image


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))


@pytest.fixture
def capped(opdock):
    return opdock.having(OPDOCK_NUM_THREADS=2)


def npy(shape, padding=0):
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}{' ' * padding}\n"
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header.encode() + b"\0"


def png(height, width):
    """It has no more than its first bytes of pixels."""
    header = struct.pack(">IIBBBBB", width, height, 16, 6, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(bytes(100)), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def jpeg(side=8, **options):
    file = io.BytesIO()
    Image.new("L", (side, side)).save(file, "JPEG", **options)
    return file.getvalue()


def jpeg_of_many_scans():
    file = jpeg(512, progressive=True)[:-2]
    return file + file[file.rindex(b"\xff\xda") :] * 10_000 + b"\xff\xd9"


def graph(**fields):
    outputs = [{"name": "y", "value": "x"}]
    usual = {"format": "opdock.graph", "version": 1, "inputs": ["x"], "outputs": outputs}
    return json.dumps(usual | fields)


def nodes(count):
    return [
        {"id": at, "op": "core.copy", "version": 1, "inputs": ["x"], "outputs": [f"y{at}"]}
        for at in range(count)
    ]


FILES = {
    "rank": (lambda: npy((1,) * 17), "16"),
    "elements": (lambda: npy((2**40, 2**40)), "too large"),
    "missing elements": (lambda: npy((2**36,)), "truncated"),
    "header": (lambda: npy((1,), 2**20), "over the limit"),
    "PNG pixels": (lambda: png(2**14, 2**14 + 1), f"limit of {2**28} pixels"),
    "missing PNG pixels": (lambda: png(1, 2**27), "truncated"),
    "JPEG pixels": (
        lambda: jpeg().replace(b"\x08\0\x08\0\x08", b"\x08\xf0\0\xf0\0"),
        f"limit of {2**28} pixels",
    ),
    "JPEG scans": (jpeg_of_many_scans, "more than 500 scans"),
}

GRAPHS = {
    "bytes": (lambda: graph() + " " * 2**24, "16 MiB"),
    "nodes": (lambda: graph(nodes=nodes(10_001)), "over the limit of 10000"),
    "nesting": (lambda: '{"nodes":' + "[" * 2**23, "nested more than 32"),
    "fields": (lambda: graph(**{f"f{at}": 0 for at in range(10**5)}), "more than 1024 fields"),
    "parts": (lambda: graph(nodes=[[]] * 4_000_000), "more than 1000000"),
    "rank": (
        lambda: graph(constants=[{"name": "c", "dtype": "int8", "shape": [1] * 17, "values": [0]}]),
        "16",
    ),
    "missing elements": (
        lambda: graph(constants=[{"name": "c", "dtype": "int8", "shape": [2**36], "values": [0]}]),
        "values",
    ),
}


@pytest.mark.parametrize(("make", "cause"), FILES.values(), ids=FILES)
def test_an_input_past_a_limit(capped, make, cause):
    Path("x").write_bytes(make())
    assert cause in capped.refuses(1, "run", "core.copy", "x", "-o", "y.npy", preexec_fn=cap)


@pytest.mark.parametrize(("make", "cause"), GRAPHS.values(), ids=GRAPHS)
def test_a_graph_past_a_limit(capped, make, cause):
    Path("g.json").write_text(make())
    Path("x").write_bytes(npy((1,)))
    assert cause in capped.refuses(1, "run", "g.json", "x", "-o", "y.npy", preexec_fn=cap)


def test_an_endless_graph_file(capped):
    Path("g.json").symlink_to("/dev/zero")
    assert "16 MiB" in capped.refuses(1, "run", "g.json", "x", "-o", "y.npy", preexec_fn=cap)


def test_a_jpeg_with_a_million_segments_of_metadata_is_decoded(capped):
    Path("x").write_bytes(jpeg()[:2] + b"\xff\xe1\0\x09Exif\0\0?" * 10**6 + jpeg()[2:])
    capped("run", "core.copy", "x", "-o", "y.png", preexec_fn=cap)
    assert Image.open("y.png").getextrema() == ((0, 0),) * 3
