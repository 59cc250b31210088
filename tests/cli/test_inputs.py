"""Input files: .npy in all its forms, images, pipes, and what is refused."""

import io
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

CODES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(literal, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(literal)) + literal.encode() + data


def with_shape(shape, descr="<f4"):
    return with_header(f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}}}")


def npz():
    file = io.BytesIO()
    np.savez(file, a=np.zeros(3))
    return file.getvalue()


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize(("byte_order", "layout"), [("<", "F"), (">", "C")])
def test_dtypes(opdock, rng, code, byte_order, layout):
    values = rng.uniform(0, 100, (3, 4, 5)) * (1 - 2j if code[0] == "c" else 1)
    values[0] = 0
    array = values.astype(byte_order + code, order=layout)
    assert_array_equal(opdock.run("core.copy", array), array.astype(code), strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (7,), (3, 0, 2), (1,) * 14 + (2, 3), (300, 301)])
@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_shapes_and_versions(opdock, rng, shape, version):
    array = rng.standard_normal(shape)
    assert_array_equal(opdock.run("core.copy", npy(array, version)), array, strict=True)


def test_header_of_another_writer(opdock):
    literal = '{ "shape":(2L,1L,) ,"fortran_order" : False,"descr":"<i4"}'
    got = opdock.run("core.copy", with_header(literal, struct.pack("<2i", -1, 7) + b"more"))
    assert_array_equal(got, np.array([[-1], [7]], np.int32), strict=True)


def test_any_set_byte_is_true(opdock):
    got = opdock.run("core.cast dtype=uint8", with_shape((3,), "|b1") + b"\0\1\xfe")
    assert got.tolist() == [0, 1, 1]


BAD = {
    "empty": (b"", "is empty"),
    "text": (b"hello", "not a JPEG, PNG, WebP"),
    "npz": (npz(), ".npz"),
    "object": (npy(np.array([None])), "object dtype"),
    "structured": (npy(np.zeros(2, "i4,f4")), "structured dtype"),
    "unicode": (npy(np.array(["a"])), "string dtype"),
    "bytes": (npy(np.array([b"a"])), "string dtype"),
    "date": (npy(np.zeros(2, "M8[s]")), "date or time"),
    "long double": (with_shape((1,), "<f16"), "dtype 'f16'"),
    "no dtype": (with_shape((1,), ""), "dtype ''"),
    "short data": (npy(np.zeros(10))[:-1], "takes 80 bytes, and it has 79"),
    "huge claim": (with_shape((2**50,)), "truncated"),
    "overflow": (with_shape((2**32, 2**32)), "too large"),
    "empty overflow": (with_shape((0, 2**62, 2**62)), "too large"),
    "huge extent": (with_shape((2**64,)), "too large"),
    "negative": (with_shape((-1,)), "an extent of 0 or more"),
    "rank": (with_shape((1,) * 17), "limit of 16"),
    "version": (b"\x93NUMPY\4\0" + bytes(100), "version is 4.0"),
    "huge header": (b"\x93NUMPY\2\0\xff\xff\xff\xff", "over the limit"),
    "missing key": (with_header("{'descr': '<f4', 'shape': ()}"), "damaged"),
    "repeated key": (with_header("{'shape': (), 'shape': ()}"), "each key once"),
    "open string": (with_header("{'descr"), "damaged"),
    "image": (b"\xff\xd8\xff" + bytes(100), "cannot decode the JPEG"),
}


@pytest.mark.parametrize("kind", BAD)
def test_bad_file(opdock, kind):
    content, cause = BAD[kind]
    Path("bad.npy").write_bytes(content)
    message = opdock.refuses(1, "run", "core.copy", "bad.npy", "-o", "y.npy")
    assert message.count("bad.npy") == 1
    assert cause in message


def test_array_cut_anywhere(opdock):
    whole = npy(np.arange(3, dtype=np.uint8))
    for length in [*range(6, 13), 60, 127, 128, 130]:
        cut = whole[:length]
        assert "truncated" in opdock.refuses(1, "run", "core.copy", "-", "-oy.npy", input=cut)


def test_a_file_may_be_named_like_an_attribute(opdock):
    np.save("k=1.npy", [3])
    assert opdock.run("core.copy", "k=1.npy").tolist() == [3]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone.png", "No such file"), ("/dev/zero", "it is not a JPEG")],
)
def test_unreadable(opdock, name, cause):
    assert f"{name}: {cause}" in opdock.refuses(1, "run", "core.copy", name, "-o", "y.npy")


@pytest.mark.parametrize(
    ("chain", "arrays", "expected"),
    [
        ("image.gray", [np.zeros((4, 6, 5), np.uint8)], ["0.npy: image.gray", "5 channels"]),
        ("image.sobel", [np.zeros((4, 6), np.int32)], ["0.npy: ", "int32", "uint8 or float32"]),
        ("core.add", [np.zeros(3), np.zeros(4)], ["0.npy, 1.npy: core.add"]),
        ("core.add", [np.zeros(3), np.zeros(3, np.int8)], ["int8", "float64"]),
        ("core.stack", [np.zeros(3), np.zeros(4), np.zeros(3)], ["error: 1.npy: core.stack"]),
        ("image.gray | image.gray", [np.zeros((4, 6, 3), np.uint8)], ["image.gray (node 1)"]),
    ],
)
def test_wrong_dtype_or_shape(opdock, chain, arrays, expected):
    names = [f"{index}.npy" for index in range(len(arrays))]
    for name, array in zip(names, arrays, strict=True):
        np.save(name, array)
    message = opdock.refuses(1, "run", chain, *names, "-o", "y.npy")
    assert [part for part in expected if part not in message] == []


@pytest.mark.parametrize("name", ["/dev/stdin", "-"])
def test_standard_input(opdock, rocket, name):
    opdock("run", "core.copy", name, "-o", "y.npy", input=rocket.read_bytes())
    with Image.open(rocket) as photo:
        assert_array_equal(np.load("y.npy"), np.asarray(photo), strict=True)


def test_process_substitution(opdock, x):
    reader, writer = os.pipe()
    with os.fdopen(writer, "wb") as pipe:
        pipe.write(npy(x))
    with os.fdopen(reader, "rb"):
        opdock("run", "core.add", f"/dev/fd/{reader}", "x.npy", "-o", "y.npy", pass_fds=[reader])
    assert_array_equal(np.load("y.npy"), x + x, strict=True)


def test_images_are_upright_rgb_unless_asked(opdock, rng):
    stored = rng.integers(0, 256, (5, 8, 4), np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(stored).save("x.png", exif=exif)
    assert_array_equal(opdock.run("core.copy", "x.png"), np.rot90(stored, -1)[..., :3])
    options = ["--decode", "mode=unchanged orient=false"]
    assert_array_equal(opdock.run("core.copy", "x.png", options=options), stored)
