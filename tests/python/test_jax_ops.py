"""opdock.jax.op: operators under jit and vmap."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od

pytestmark = pytest.mark.slow


@pytest.fixture(params=["cpu", "cuda"], autouse=True)
def where(request, jax):
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    with jax.default_device(device := jax.devices(request.param)[0]):
        yield device


@pytest.fixture
def photos(rng):
    return rng.integers(0, 256, (6, 23, 31, 3), np.uint8)


def same(got, expected):
    assert_array_equal(np.asarray(got), expected, strict=True)


def same_shape(x, *_, **__):
    return x


def test_operators_run_under_jit_and_without(jax, where, photos):
    def steps(op, x):
        edges = op("image.sobel")(op("image.gray")(x // 2), output="dx", border="replicate")
        return op("core.cast")(op("core.add")(edges, b=3), dtype=np.float16) * 2

    for x in (photos, photos[0, :9]):
        result = jax.jit(lambda x: steps(od.jax.op, x))(x)
        assert result.device == where
        same(result, steps(od.op, x))
        same(steps(od.jax.op, jax.numpy.asarray(x)), steps(od.op, x))


def test_every_dtype_crosses(jax):
    names = (
        "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64"
    )
    cast = od.jax.op("core.cast")
    with jax.enable_x64():
        for name in names.split():
            x = jax.numpy.asarray([0, 1, 100], name)
            same(cast(x, dtype="int32"), np.asarray(x).astype(np.int32))
            same(cast(np.int32([0, 1, 100]), dtype=name), np.asarray(x))
    with pytest.raises(od.UnsupportedError, match="output is int64, which needs jax_enable_x64"):
        cast(np.int32([1]), dtype="int64")


def test_a_native_call_is_one_custom_call_with_no_python_and_no_copy(jax, photos):
    function = jax.jit(jax.vmap(od.jax.op("image.gray")))
    program = function.lower(photos).compile()
    assert program.as_text().count("custom-call(") == 1
    assert "callback" not in program.as_text()
    assert " copy(" not in program.as_text()
    assert program.memory_analysis().temp_size_in_bytes == 0
    x, frames = jax.numpy.asarray(photos), []
    function(x)
    sys.setprofile(lambda frame, *_: frames.append(frame.f_code.co_filename))
    function(x).block_until_ready()
    sys.setprofile(None)
    assert not [name for name in frames if "opdock" in name and name != __file__]


def test_vmap_is_one_batch_call(jax, photos):
    sizes = []

    def add(xs, ys):
        sizes.append(len(xs))
        return [x + y for x, y in zip(xs, ys, strict=True)]

    op = od.jax.op(od.python_op(add, batch=True, shapes=same_shape))
    a, b = np.float32(photos[:3, 0, 0]), np.float32(photos[:4, 1, 1])
    same(jax.vmap(op, (1, None))(a.T, b[0]), a + b[0])
    same(jax.vmap(jax.vmap(op, (None, 0)), (0, None))(a, b), a[:, None] + b)
    same(jax.vmap(op)(a[:0], b[:0]), a[:0])
    assert sizes == [3, 12]


def test_host_side_inputs_and_outputs_lie_on_the_device(jax, photos):
    def augment(op, x, seed):
        box, flag = op("random.crop_box")(x, seed=seed), op("random.coin")(x, seed=seed)
        return op("image.resize_normalize")(x, box, flag, size=(5, 7), mean=0, std=1), box

    seeds = np.arange(6, dtype=np.uint32) + 2**31
    images, boxes = jax.jit(jax.vmap(lambda x, seed: augment(od.jax.op, x, seed)))(photos, seeds)
    for x, seed, image, box in zip(photos, seeds, images, boxes, strict=True):
        expected = augment(od.op, x, int(seed))
        same(box, expected[1])
        np.testing.assert_allclose(image, expected[0], atol=1e-5)
    same(od.jax.op("image.flip")(photos[0], flag=False), photos[0])


def test_a_seed_is_an_integer_or_a_key(jax, photos):
    crop_box, x = od.jax.op("random.crop_box"), photos[0]
    function = jax.jit(lambda seed: crop_box(x, seed=seed))
    for seed in (7, np.uint8(7), jax.random.key(7), jax.random.PRNGKey(7)):
        same(function(seed), od.ops.random.crop_box(x, seed=7))
    same(function(-2), od.ops.random.crop_box(x, seed=2**64 - 2))
    for seed in (2**63 + 5, np.int64(2**31 + 7), np.uint64(2**40 + 7)):
        same(crop_box(x, seed=seed), od.ops.random.crop_box(x, seed=int(seed)))
    with jax.enable_x64():
        same(function(np.int64(2**40 + 1)), od.ops.random.crop_box(x, seed=2**40 + 1))
    keys = jax.random.split(jax.random.key(0), 5)
    assert len({tuple(box.tolist()) for box in jax.vmap(function)(keys)}) == 5
    shared = jax.vmap(lambda x: crop_box(x, seed=7))(photos)
    same(shared, np.tile(od.ops.random.crop_box(x, seed=7), (6, 1)))
    with pytest.raises(TypeError, match=r"random\.crop_box: it is random, and so needs seed="):
        crop_box(x)
    with pytest.raises(TypeError, match=r"seed is float32\[\]; expected one integer, or one key"):
        function(1.0)


def test_a_list_is_a_ragged_batch(jax, photos):
    def steps(op, x):
        parts = op("image.flip")([x, x[:9], x[:, 4:]], [True, False, True])
        return op("core.stack")(op("image.resize")(parts, size=(4, 5)))

    expected = np.stack([steps(od.op, x) for x in photos])
    same(jax.jit(jax.vmap(lambda x: steps(od.jax.op, x)))(photos), expected)
    with pytest.raises(ValueError, match="lists of 1 and 2 samples"):
        od.jax.op("core.add")([photos], [photos, photos])


def test_a_cpu_operator_of_another_plugin_runs_anywhere(jax, kit, where):
    x = np.arange(7, dtype=np.int32)
    with od.fallback("allow"):
        quotient, rest = jax.jit(lambda x: od.jax.op("kit.divide")(x + 1, by=3))(x)
    same(quotient, (x + 1) // 3)
    same(rest, (x + 1) % 3)
    if where.platform != "cpu":
        with od.fallback("error"), pytest.raises(Exception, match=r"kit\.divide.*fallback"):
            od.jax.op("kit.divide")(x, by=3).__getitem__(0).block_until_ready()


def test_the_operator_runs_in_the_order_of_xlas_stream(jax, where):
    size = 64 if where.platform == "cpu" else 4096

    @jax.jit
    def function(x):
        slow = jax.lax.fori_loop(0, 20, lambda _, y: y @ x, x)
        return od.jax.op("core.add")(slow, slow).sum()

    for scale in (1.0, 2.0):
        assert function(scale * jax.numpy.eye(size)) == 2 * size * scale**21


def test_what_cannot_be_compiled_is_refused_by_name(jax, photos):
    with pytest.raises(od.UnsupportedError, match=r"codec\.decode cannot .* input 'data'"):
        od.jax.op("codec.decode")
    with pytest.raises(od.UnsupportedError, match=r"image\.crop cannot .* input 'box'"):
        jax.jit(od.jax.op("image.crop"))(photos[0], np.int32([0, 0, 1, 1]))
    with pytest.raises(od.ArgumentValueError, match=r"image\.gray: input 'x' has 2 channels"):
        jax.jit(od.jax.op("image.gray"))(photos[..., :2])
    with pytest.raises(TypeError, match="out= has no place here"):
        od.jax.op("image.gray")(photos, out=photos)


def test_a_kernels_failure_reaches_the_caller(jax, photos):
    op = od.jax.op("image.resize_normalize")
    boxes = np.int32([[0, 0, 2, 2], [0, 0, 99, 2]])
    function = jax.jit(jax.vmap(lambda x, box: op(x, box, size=(2, 2), mean=0, std=1)))
    with pytest.raises(Exception, match=r"image\.resize_normalize: sample 1: .*box"):
        function(photos[:2], boxes).block_until_ready()
    assert function(photos[:2], boxes[[0, 0]]).block_until_ready().shape == (2, 3, 2, 2)


def test_within_shard_map_a_result_varies_where_any_input_does(jax, python):
    code = """
        import jax
        from jax.sharding import Mesh, PartitionSpec as P
        add, mesh = od.jax.op("core.add"), Mesh(jax.devices(), "d")
        @jax.shard_map(mesh=mesh, in_specs=(P(), P(), P("d")), out_specs=P())
        def loss(weight, shared, own):
            return jax.lax.psum((weight * add(shared, own)).sum(), "d")
        print(jax.grad(loss)(1.0, np.float32([1, 1]), np.arange(8, dtype="float32")))
    """
    assert python(code, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="4") == "36.0"
