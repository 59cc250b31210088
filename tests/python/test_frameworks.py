"""PyTorch, JAX and TensorFlow on the CPU."""

import numpy as np
import pytest

import opdock as od


def test_results_have_the_type_of_the_first_input(torch, jax):
    x = np.float32([1, 2])
    kinds = {np.ndarray: x, torch.Tensor: torch.tensor(x), od.Tensor: od.from_dlpack(x)}
    kinds[jax.Array] = jax.device_put(x, jax.devices("cpu")[0])
    for kind, first in kinds.items():
        for second in kinds.values():
            y = od.ops.core.add(first, second)
            assert isinstance(y, kind)
            assert np.from_dlpack(y, device="cpu").tolist() == [2, 4]
        assert all(isinstance(y, kind) for y in od.ops.core.copy([first, first]))


def test_torch_memory_is_shared_both_ways_through_its_exchange_api(torch, monkeypatch):
    monkeypatch.delattr(torch.Tensor, "__dlpack__")
    x = torch.arange(12).reshape(3, 4)[1:, ::2]
    tensor = od.from_dlpack(x)
    assert tensor.data_ptr() == torch.from_dlpack(tensor).data_ptr() == x.data_ptr()
    assert od.ops.core.add(x, 0, out=x) is od.ops.core.add.prepare()(x, x, out=x) is x
    x.set_()
    assert tensor.numpy().tolist() == [[8, 12], [16, 20]]


@pytest.mark.parametrize("name", ["bool", "uint16", "float16", "bfloat16", "int64"])
def test_torch_dtypes_are_attributes_and_results(torch, name):
    dtype = getattr(torch, name)
    y = od.ops.core.cast(torch.tensor([0.0, 1.0]), dtype=dtype, device=torch.device("cpu"))
    assert (y.dtype, y.tolist()) == (dtype, [0, 1])


def test_torch_tensors_of_no_rank_or_size_work(torch):
    assert od.ops.core.add(torch.tensor(2.0), 1).item() == 3
    assert od.ops.core.copy(torch.zeros(0, 3)).shape == (0, 3)


@pytest.mark.parametrize("use", [od.from_dlpack, od.op("core.copy"), od.python_op(abs)])
def test_a_tensor_that_requires_grad_is_refused(torch, use):
    for x in (torch.ones(2, requires_grad=True), torch.nn.Parameter(torch.ones(2)) * 2):
        with pytest.raises(od.DLPackError, match=r"requires grad.*tensor\.detach\(\)"):
            use(x)
        with pytest.raises(ValueError, match="output 'y' requires grad"):
            od.ops.core.copy.prepare()(x.detach(), out=x)
    assert use(torch.nn.Parameter(torch.ones(2), requires_grad=False)).shape == (2,)


def test_a_torch_tensor_whose_memory_is_not_its_value_is_refused(torch):
    conjugate = torch.tensor([1 + 2j, 3 + 4j]).conj()
    for x in (conjugate, conjugate.imag, conjugate.imag[:1], conjugate.imag[0]):
        with pytest.raises(BufferError, match="resolve_conj"):
            od.ops.core.copy(x)
    for x in (torch.eye(2).to_sparse(), torch.empty(2, device="meta")):
        with pytest.raises(BufferError, match="input 'x' cannot be shared"):
            od.ops.core.copy(x)


def test_a_torch_function_is_an_operator_on_any_strides(torch):
    flip = od.python_op(lambda x: torch.flip(x, [0]) * 2, arrays="torch")
    assert flip(np.arange(4)[::-1]).tolist() == [0, 2, 4, 6]
    x = torch.arange(3)
    y = od.python_op(lambda x: x[1:], arrays="torch")(x)
    y += 1
    assert (x.tolist(), y.tolist()) == ([0, 1, 2], [2, 3])
    with pytest.raises(od.Error, match="output 'y' requires grad"):
        od.python_op(torch.nn.Linear(2, 2), arrays="torch")(torch.ones(2))


def test_a_torch_buffer_that_a_function_reuses_is_copied_and_a_fresh_one_is_not(torch):
    buffer, array = torch.zeros(2, dtype=torch.int64), np.zeros(2, int)
    for reuse in (
        lambda x: buffer.copy_(x)[:],
        lambda x: buffer.copy_(x).detach(),
        lambda x: buffer.copy_(x).data[:],
        lambda x: torch.from_numpy(array).copy_(x),
    ):
        ys = od.python_op(reuse, arrays="torch")([np.array([1, 1]), np.array([2, 2])])
        assert [y.tolist() for y in ys] == [[1, 1], [2, 2]]

    addresses = []

    def fresh(x, *, view=False):
        y = x + 1
        addresses.append(y.data_ptr())
        return y.view(1, 2) if view else y

    for view in (False, True):
        assert od.python_op(fresh, arrays="torch")(buffer, view=view).data_ptr() == addresses[-1]


def test_a_dlpack_input_never_has_strides_that_torch_lacks(torch):
    op = od.python_op(lambda x: torch.from_dlpack(x) + 1, arrays="dlpack")
    assert op(np.arange(4)[::-1]).tolist() == [4, 3, 2, 1]


def test_a_jax_array_is_shared_but_never_written(jax):
    x = jax.device_put(np.float32([1, 2]), jax.devices("cpu")[0])
    assert od.from_dlpack(x).data_ptr() == x.unsafe_buffer_pointer()
    with pytest.raises(ValueError, match="output 'y' is read-only"):
        od.ops.core.add(x, x, out=x)
    y = od.python_op(lambda _: x)(np.zeros(1))
    y += 1
    assert x.tolist() == [1, 2]


def test_jax_does_not_narrow_a_result(jax):
    x = jax.numpy.float32([3e9])
    y = od.ops.core.cast(x, dtype="int64")
    assert (type(y), y.numpy().tolist()) == (od.Tensor, [3_000_000_000])
    assert od.ops.core.cast(x, dtype=jax.numpy.bfloat16).dtype == jax.numpy.bfloat16


def test_a_jax_tracer_is_refused(jax):
    with pytest.raises(od.Error, match=r"core\.copy: input 'x' "):
        jax.jit(lambda x: od.ops.core.copy(x))(jax.numpy.ones(2))


@pytest.mark.slow
def test_tensorflow_tensors_are_shared_but_never_written(tf):
    x = tf.constant([1, 2, 3], tf.uint8)
    assert od.from_dlpack(x).data_ptr() == np.from_dlpack(x).ctypes.data
    with pytest.raises(ValueError, match="output 'y' is read-only"):
        od.ops.core.add(x, x, out=x)
    # The second result of a batch is not aligned.
    for y in (od.ops.core.add(x, x), *od.ops.core.add([x, x], x)):
        assert isinstance(y, tf.Tensor)
        assert (y * y).numpy().tolist() == [4, 16, 36]
    for dtype in ("bool", "int64", "float16", "bfloat16"):
        for part in (x, x[0], x[:0]):
            y = od.ops.core.cast(part, dtype=dtype)
            assert (y.dtype, y.shape) == (dtype, part.shape)
            assert y.numpy().tobytes() == tf.cast(part, dtype).numpy().tobytes()
    with pytest.raises(od.Error, match=r"core\.copy: input 'x' "):
        tf.function(lambda x: od.ops.core.copy(x), autograph=False)(x)


@pytest.mark.parametrize("way", ["plain", "prepared", "view", "list", "dense", "graph"])
def test_autograd_sees_a_write_by_out(torch, way):
    weight, x = torch.ones(2, 3, requires_grad=True), torch.ones(2, 3)
    y, other = (weight * x).sum(), torch.full((2, 3), 5.0)
    copy = od.ops.core.copy
    copy.explain(other, out=x)
    y.backward(retain_graph=True)
    {
        "plain": lambda: copy(other, out=x),
        "prepared": lambda: copy.prepare()(other.numpy(), out=x),
        "view": lambda: copy(other[0], out=x[1]),
        "list": lambda: copy(list(other), out=list(x)),
        "dense": lambda: copy(list(other), out=x),
        "graph": lambda: od.trace(copy)(other, out=x),
    }[way]()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()
    with torch.inference_mode():
        assert copy(other, out=torch.empty(2, 3)).equal(other)
