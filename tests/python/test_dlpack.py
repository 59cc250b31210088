"""The DLPack protocol, as producer and consumer."""

import ctypes
import sys
import types

import numpy as np
import pytest

import opdock as od

READ_ONLY, IS_COPIED = 1, 2


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class Versioned(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, ctypes.c_void_p)),
        ("flags", ctypes.c_uint64),
        ("tensor", DLTensor),
    )


def pointer_in(capsule, name):
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)


def opened(capsule):
    managed = Versioned.from_address(pointer_in(capsule, b"dltensor_versioned"))
    managed.capsule = capsule
    return managed


class Producer:
    """Notes how it is asked, and lets a test change what it gives."""

    def __init__(self, array, change=None, device=None):
        self.array, self.change, self.device, self.asked = array, change, device, None

    def __dlpack_device__(self):
        return self.device or self.array.__dlpack_device__()

    def __dlpack__(self, **keywords):
        self.asked = keywords
        capsule = self.array.__dlpack__(**keywords)
        if self.change:
            self.change(opened(capsule))
        return capsule


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


def read_only(x):
    return np.broadcast_to(x, x.shape)


@pytest.mark.parametrize(
    ("max_version", "name"),
    [
        (None, "dltensor"),
        ((0, 8), "dltensor"),
        ((1, 0), "dltensor_versioned"),
        ((2, 0), "dltensor_versioned"),
    ],
)
def test_the_capsule_is_of_the_kind_asked_for_and_is_used_once(max_version, name):
    x = np.arange(3)
    before = sys.getrefcount(x)
    od.from_dlpack(x).__dlpack__(max_version=max_version)
    assert sys.getrefcount(x) == before
    capsule = od.from_dlpack(x).__dlpack__(max_version=max_version)
    assert f'"{name}"' in repr(capsule)
    tensor = od.from_dlpack(capsule)
    assert (tensor.data_ptr(), f'"used_{name}"' in repr(capsule)) == (x.ctypes.data, True)
    with pytest.raises(BufferError, match="has been consumed already"):
        od.from_dlpack(capsule)
    del tensor
    assert sys.getrefcount(x) == before


def test_read_only_is_said_or_refused():
    tensor = od.from_dlpack(read_only(np.arange(3)))
    assert opened(tensor.__dlpack__(max_version=(1, 0))).flags == READ_ONLY
    assert not np.from_dlpack(tensor).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        tensor.__dlpack__()
    assert not od.from_dlpack(tensor.__dlpack__(copy=True)).readonly
    with pytest.raises(ValueError, match="is read-only"):
        od.ops.core.copy(np.arange(3), out=Producer(tensor))


def test_copy_and_dl_device_are_honoured_as_producer():
    tensor = od.from_dlpack(np.arange(3))
    copied = opened(tensor.__dlpack__(max_version=(1, 0), copy=True))
    assert (copied.flags, copied.tensor.data != tensor.data_ptr()) == (IS_COPIED, True)
    same = opened(tensor.__dlpack__(max_version=(1, 0), copy=False, dl_device=(1, 0)))
    assert (same.flags, same.tensor.data) == (0, tensor.data_ptr())

    remote = tensor.to("mock:1")
    assert remote.__dlpack_device__() == (12, 1)
    assert np.from_dlpack(remote, device="cpu").tolist() == [0, 1, 2]
    assert od.from_dlpack(tensor.__dlpack__(dl_device=(12, 0))).device == "mock:0"
    with pytest.raises(BufferError, match="copy is False"):
        remote.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(BufferError, match=r"cannot copy to the DLPack device \(8, 0\)"):
        tensor.__dlpack__(dl_device=(8, 0))


@pytest.mark.parametrize(
    ("keywords", "kind"),
    [
        ({"stream": 5}, ValueError),
        ({"stream": "a"}, TypeError),
        ({"max_version": 1}, TypeError),
        ({"dl_device": "cpu"}, TypeError),
        ({"copy": 1}, TypeError),
    ],
)
def test_a_bad_request_is_refused(keywords, kind):
    with pytest.raises(kind) as caught:
        od.empty(1).__dlpack__(**keywords)
    assert isinstance(caught.value, od.Error)


def test_copy_and_device_are_honoured_as_consumer():
    x = np.arange(3)
    assert od.from_dlpack(x, copy=False, device="cpu").data_ptr() == x.ctypes.data
    assert od.from_dlpack(x, copy=True).data_ptr() != x.ctypes.data
    assert od.from_dlpack(x, device="mock:1").numpy().tolist() == [0, 1, 2]
    for source, device in ((x, "mock:1"), (x.astype(">i4"), None)):
        with pytest.raises(BufferError, match="needs a copy"):
            od.from_dlpack(source, device=device, copy=False)


def test_a_producer_on_a_device_that_we_lack_is_asked_for_a_copy():
    metal = Producer(np.arange(3), device=(8, 0))
    assert od.from_dlpack(metal, device="cpu", copy=True).numpy().tolist() == [0, 1, 2]
    assert metal.asked.pop("max_version") >= (1, 3)
    assert metal.asked == {"dl_device": (1, 0), "copy": True}


def test_any_producer_is_an_input_and_an_output_and_gives_tensors():
    x, out = np.arange(3), np.zeros(3, int)
    loose = types.SimpleNamespace(__dlpack__=x.__dlpack__)
    for source in (Producer(x), OldProducer(x), loose, x.__dlpack__()):
        y = od.ops.core.copy(source)
        assert (type(y), y.numpy().tolist()) == (od.Tensor, [0, 1, 2])
    od.ops.core.copy(x, out=OldProducer(out))
    assert out.tolist() == [0, 1, 2]


def test_offsets_and_missing_strides_are_read():
    def change(managed):
        managed.tensor.byte_offset, managed.tensor.shape[0], managed.tensor.strides = 8, 3, None

    x = Producer(np.arange(8, dtype=np.int32), change)
    assert od.ops.core.copy(x).numpy().tolist() == od.from_dlpack(x).numpy().tolist() == [2, 3, 4]


def test_a_negative_stride_that_lost_its_sign_is_mended():
    def change(managed):
        managed.tensor.strides[0] = (2**64 - 4) // 4

    x = Producer(np.arange(4, dtype=np.int32)[::-1], change)
    assert od.ops.core.copy(x).numpy().tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.version.__setitem__(0, 2), r"is of DLPack 2\."),
        (lambda m: m.tensor.shape.__setitem__(0, -1), "has a negative extent"),
        (lambda m: setattr(m.tensor, "ndim", 99), "has rank 99"),
        (lambda m: setattr(m.tensor, "data", None), "its data is NULL"),
        (lambda m: m.tensor.device.__setitem__(0, 8), "no backend for DLPack device type 8"),
    ],
)
@pytest.mark.parametrize("use", [od.from_dlpack, od.op("core.copy"), od.python_op(abs)])
def test_a_bad_tensor_is_named_and_ended(use, change, message):
    x = np.arange(3)
    source = Producer(x, change)
    before = sys.getrefcount(x)
    with pytest.raises(od.Error, match=message):
        use(source)
    assert sys.getrefcount(x) == before


def test_a_producers_refusal_is_passed_on():
    with pytest.raises(
        BufferError, match=r"input 'x' cannot be shared through DLPack \(BufferError"
    ):
        od.ops.core.copy(Producer(np.zeros(1, "U1")))

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        od.ops.core.copy(Producer(np.zeros(1), interrupt))
    with pytest.raises(TypeError, match="returned int, not a capsule"):
        od.from_dlpack(types.SimpleNamespace(__dlpack__=lambda **_: 3))


class Exchange(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("previous", ctypes.c_void_p),
        ("allocate", ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 4)),
        ("managed_from", ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)),
        ("managed_to", ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)),
        ("view_from", ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)),
        ("stream", ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_void_p)),
    )


def test_the_exchange_api_lends_gives_takes_and_allocates():
    api = Exchange.from_address(
        pointer_in(od.Tensor.__dlpack_c_exchange_api__, b"dlpack_exchange_api")
    )
    tensor, view = od.from_dlpack(np.arange(3)), DLTensor()
    managed, made = ctypes.c_void_p(), ctypes.py_object()
    assert (api.version[0], api.view_from(tensor, ctypes.byref(view))) == (1, 0)
    assert (view.data, view.shape[0]) == (tensor.data_ptr(), 3)
    assert api.managed_from(tensor, ctypes.byref(managed)) == 0
    assert api.managed_to(managed, ctypes.byref(made)) == 0
    assert made.value.data_ptr() == tensor.data_ptr()

    assert api.allocate(ctypes.byref(view), ctypes.byref(managed), None, None) == 0
    api.managed_to(managed, ctypes.byref(made))
    assert (made.value.shape, made.value.dtype) == ((3,), "int64")
    errors = []
    report = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p)
    view.device[0] = 8
    keep = report(lambda _, kind, message: errors.append(message))
    assert api.allocate(ctypes.byref(view), ctypes.byref(managed), None, keep) == -1
    assert b"no backend" in errors[0]
    with pytest.raises(BufferError, match="read-only"):
        api.view_from(od.from_dlpack(read_only(np.arange(3))), ctypes.byref(view))

    def note_stream(x):
        api.stream(12, 1, ctypes.byref(managed))
        return x

    stream = od.Stream("mock:1")
    od.python_op(note_stream, arrays="dlpack", devices=["mock"])(tensor.to("mock:1"), stream=stream)
    assert managed.value == stream


def test_tvm_ffi_and_opdock_exchange_through_the_api():
    tvm_ffi = pytest.importorskip("tvm_ffi", reason="it comes with ./dev test --all")
    tensor = od.from_dlpack(np.arange(3))
    echoed = tvm_ffi.get_global_func("testing.echo")(tensor)
    assert (type(echoed), echoed.data_ptr()) == (od.Tensor, tensor.data_ptr())
    assert od.ops.core.copy(tvm_ffi.from_dlpack(tensor)).numpy().tolist() == [0, 1, 2]


def test_out_is_refused_where_the_exchange_api_says_read_only():
    """Only the managed form has flags."""
    array, held = read_only(np.zeros(3)), []

    def give(_, result):
        held.append(opened(array.__dlpack__(max_version=(1, 0))))
        copy = Versioned(held[-1].version, flags=held[-1].flags, tensor=held[-1].tensor)
        held.append(copy)
        ctypes.c_void_p.from_address(result).value = ctypes.addressof(copy)
        return 0

    def lend(_, result):
        held.append(opened(array.__dlpack__(max_version=(1, 0))))
        ctypes.memmove(result, ctypes.byref(held[-1].tensor), ctypes.sizeof(DLTensor))
        return 0

    kinds = dict(Exchange._fields_)
    api = Exchange(
        (1, 3), managed_from=kinds["managed_from"](give), view_from=kinds["view_from"](lend)
    )
    name = b"dlpack_exchange_api"
    wrap = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    capsule = wrap(("PyCapsule_New", ctypes.pythonapi))(ctypes.addressof(api), name, None)
    frozen = type("Frozen", (), {"__dlpack_c_exchange_api__": capsule})()
    assert od.ops.core.copy(frozen).numpy().tolist() == [0, 0, 0]
    with pytest.raises(od.Error, match="read-only"):
        od.op("core.copy").prepare()(frozen, out=frozen)


def test_out_is_refused_where_its_producer_gives_a_copy():
    def mark(managed):
        managed.flags |= IS_COPIED

    with pytest.raises(BufferError, match="gives only a copy"):
        od.ops.core.copy(np.ones(3), out=Producer(np.zeros(3), mark))


def test_pinned_memory_is_given_as_the_device_that_was_asked_for():
    def pin(managed):
        managed.tensor.device[0] = 3

    pinned = od.from_dlpack(Producer(np.arange(3), pin))
    for asked, kind in [(None, 3), ((3, 0), 3), ((1, 0), 1)]:
        given = opened(pinned.__dlpack__(max_version=(1, 0), dl_device=asked)).tensor
        assert (given.device[0], given.data) == (kind, pinned.data_ptr())
