"""What counts as an array, and opdock.Tensor."""

import array
import mmap
import pickle

import numpy as np
import pytest
from PIL import Image

import opdock as od

DTYPES = [np.dtype(code) for code in "?bhilqBHILQefdFD"]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_each_dtype_goes_there_and_back_without_a_copy(dtype):
    x = np.arange(6).astype(dtype).reshape(2, 3).T
    tensor = od.from_dlpack(x)
    assert (tensor.shape, tensor.strides, tensor.dtype) == ((3, 2), (1, 3), dtype.name)
    assert (tensor.device, tensor.ndim, tensor.size, tensor.nbytes) == ("cpu", 2, 6, x.nbytes)
    for view in (tensor.numpy(), np.asarray(tensor), np.from_dlpack(tensor)):
        assert view.ctypes.data == tensor.data_ptr() == x.ctypes.data
        assert (view.dtype, view.strides) == (x.dtype, x.strides)


def unaligned():
    x = np.zeros(13, np.uint8)[1:].view(np.float32)
    x[:] = [1, 2, 3]
    return x


def field():
    return np.array([(1, 2), (3, 4)], [("a", "u1"), ("b", "i4")])["b"]


@pytest.mark.parametrize(
    "x",
    [
        np.arange(4)[::-1],
        np.broadcast_to(np.arange(3.0), (2, 3)),
        np.asfortranarray(np.arange(6).reshape(2, 3)),
        np.array(7),
        np.float32(7),
        np.zeros((2, 0, 3)),
        np.arange(3, dtype=">i4"),
        unaligned(),
        field(),
        np.ma.array([1, 2]),
    ],
    ids=lambda x: f"{type(x).__name__}-{x.dtype}-{x.shape}",
)
def test_any_layout_is_read(x):
    y = od.ops.core.copy(x)
    assert (type(y), y.shape, y.tolist()) == (np.ndarray, x.shape, x.tolist())


@pytest.mark.parametrize("out", [np.zeros(2, ">i4"), field(), b"\0\0"])
def test_an_output_that_would_need_a_copy_is_refused(out):
    x = np.ones(2, np.uint8 if isinstance(out, bytes) else np.int32)
    with pytest.raises(od.Error, match=r"output 'y' is (in the other byte order|read-only)"):
        od.ops.core.copy(x, out=out)


def test_buffers_and_images_are_arrays_and_give_tensors():
    with mmap.mmap(-1, 2) as mapped:
        mapped[:] = b"\1\2"
        image = Image.frombytes("L", (2, 1), b"\1\2")
        for x in (b"\1\2", bytearray([1, 2]), memoryview(b"\0\1\2")[1:], mapped, image):
            y = od.ops.core.copy(x)
            assert (type(y), y.dtype, y.numpy().ravel().tolist()) == (od.Tensor, "uint8", [1, 2])
    out = array.array("f", [0])
    od.ops.core.copy(np.float32([3]), out=out)
    assert out[0] == 3
    with pytest.raises(TypeError, match="expected an array to write to"):
        od.ops.core.copy(np.zeros((1, 2), np.uint8), out=image)


@pytest.mark.parametrize("mode", ["P", "PA", "CMYK"])
def test_an_image_whose_values_are_not_its_colours_is_refused(mode):
    image = Image.new(mode, (2, 2))
    with pytest.raises(TypeError, match=rf"input 'x' .*its mode is '{mode}'; use convert"):
        od.ops.core.copy(image)
    with pytest.raises(TypeError, match=f"its mode is '{mode}'"):
        list(od.Loader([image]))


def test_a_string_is_not_taken_for_a_file(rocket):
    with pytest.raises(TypeError, match=r"an array, or for a file its bytes or its pathlib\.Path"):
        od.ops.codec.decode(str(rocket))


def test_an_attribute_given_by_position_is_named_as_the_cause():
    def pad(x):
        return od.ops.image.pad(x, (3, 3))

    x = np.zeros((2, 2), np.uint8)
    with pytest.raises(ValueError, match=r"attribute 'size' or 'shorter', by name"):
        od.ops.image.resize(x, (3, 3))
    for call in (lambda: pad(x), lambda: od.trace(pad)):
        with pytest.raises(TypeError, match="expected at most 1, and attributes by name"):
            call()


def test_bfloat16_is_a_tensor_unless_numpy_has_been_taught_it(python):
    pytest.importorskip("ml_dtypes", reason="it comes with ./dev test --all")
    code = """
        y = od.ops.core.cast(np.float32([1.5]), dtype="bfloat16")
        print(y, y.numpy(), y.numpy().dtype)
        z = od.ops.core.add(y.numpy(), 1)
        print(type(z).__name__, z, z.dtype.name)
    """
    assert python(code).splitlines() == [
        "opdock.Tensor([1.5], shape=(1,), dtype='bfloat16', device='cpu') [1.5] bfloat16",
        "ndarray [2.5] bfloat16",
    ]


def test_a_tensor_keeps_its_memory_and_its_protection():
    x = np.arange(1 << 20)
    x.flags.writeable = False
    tensor = od.from_dlpack(x)
    del x
    view = tensor.numpy()
    assert tensor.readonly
    del tensor
    assert view[-1] == (1 << 20) - 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True


def test_to_and_the_array_protocol_copy_only_when_they_must():
    tensor = od.from_dlpack(np.arange(3))
    assert tensor.to("cpu") is tensor
    assert tensor.to("cpu", copy=True).data_ptr() != tensor.data_ptr()
    assert np.array(tensor).ctypes.data != tensor.data_ptr()
    assert np.asarray(tensor, np.float32).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="copy"):
        np.asarray(tensor, np.float32, copy=False)
    with pytest.raises(ValueError, match="without a copy"):
        tensor.to("mock:0").__array__(copy=False)


def test_a_tensor_pickles_by_value_and_has_a_truth_value():
    tensor = od.from_dlpack(np.arange(6).reshape(2, 3).T).to("mock:1")
    copied = pickle.loads(pickle.dumps(tensor))
    assert (copied.device, copied.numpy().tolist()) == ("mock:1", [[0, 3], [1, 4], [2, 5]])
    assert [bool(od.from_dlpack(np.array(value))) for value in (0, 2)] == [False, True]


def test_empty_makes_a_tensor_or_names_the_fault():
    assert repr(od.empty(3, np.uint8)).endswith("shape=(3,), dtype='uint8', device='cpu')")
    assert len(od.empty((0, 2), device="mock:1")) == 0
    with pytest.raises(ValueError, match="expected extents from 0"):
        od.empty((-1,))
    with pytest.raises(TypeError, match="unknown dtype 'float'"):
        od.empty(1, "float")
    with pytest.raises(MemoryError, match="cannot allocate"):
        od.empty(1 << 56)
