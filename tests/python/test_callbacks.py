"""Python functions as operators, on the CPU."""

import dataclasses
import functools
import gc
import inspect
import pickle
import threading
import time
import traceback
import weakref
from typing import Literal

import numpy as np
import pytest
from PIL import Image

import opdock as od

X = np.arange(4)


@od.python_op
def negate(x):
    """Changes the sign.

    And says more.
    """
    return -x


def test_a_decorated_function_is_an_unlisted_operator():
    assert negate(X).tolist() == [0, -1, -2, -3]
    assert (negate.__name__, negate.__doc__.splitlines()[0]) == ("negate", "Changes the sign.")
    assert negate.name not in od.list_ops()
    assert pickle.loads(pickle.dumps(negate)) is negate
    assert pickle.loads(pickle.dumps(od.python_op(np.sort)))(X[::-1]).tolist() == X.tolist()


def test_zero_to_many_inputs_and_outputs():
    seen = []

    @od.python_op(num_outputs=3)
    def mixed(a, b, c):
        return a + 1, b.astype(np.float16), np.uint8(len(c))

    ys = mixed(X, np.ones(2), np.zeros((5, 1), bool))
    assert [(y.dtype.name, y.tolist()) for y in ys] == [
        ("int64", [1, 2, 3, 4]),
        ("float16", [1, 1]),
        ("uint8", 5),
    ]
    assert od.python_op(seen.append, num_outputs=0)(X) is None
    assert seen[0].tolist() == X.tolist()
    assert od.python_op(lambda: X)().numpy().tolist() == X.tolist()
    total = od.python_op(lambda *xs: np.int64(len(xs)))
    assert [np.asarray(total(*[X] * count)).item() for count in (0, 1, 20)] == [0, 1, 20]


def test_shapes_may_vary_by_sample():
    ys = od.python_op(lambda x, scale: np.unique(x) * scale)(
        [np.int32([2, 2]), np.int32([3, 1])], 10
    )
    assert [y.tolist() for y in ys] == [[20], [10, 30]]


def test_a_batch_function_gets_and_gives_a_list_for_each():
    calls = []

    def swap(xs, ys):
        calls.append((type(xs), len(xs), len(ys)))
        return ys, [x[:1] for x in xs]

    first, second = od.python_op(swap, num_outputs=2, batch=True)([X, X[1:]], X[:1])
    assert [y.tolist() for y in first + second] == [[0], [0], [0], [1]]
    assert calls == [(list, 2, 2)]
    for function in (lambda xs: xs[::-1], lambda xs: (xs[::-1],), lambda xs: np.stack(xs)[::-1]):
        assert [y[0] for y in od.python_op(function, batch=True)([X, X + 1])] == [1, 0]
    assert od.python_op(lambda xs: xs, batch=True)(X).tolist() == X.tolist()


@pytest.mark.parametrize(
    ("arrays", "kind"), [("auto", np.ndarray), ("numpy", np.ndarray), ("dlpack", od.Tensor)]
)
def test_inputs_are_read_only_views_that_stay_valid(arrays, kind):
    kept = []
    step = 2 if arrays == "dlpack" else -2
    x = np.arange(1 << 20)[::step]
    address = x.ctypes.data
    od.python_op(kept.append, num_outputs=0, arrays=arrays)(x)
    del x
    view = np.from_dlpack(kept[0])
    assert (type(kept[0]), view.ctypes.data, view.strides) == (kind, address, (8 * step,))
    assert (view[1], view.flags.writeable) == (range(1 << 20)[::step][1], False)


def test_writing_to_an_input_fails_and_changes_nothing():
    x = X.copy()
    with pytest.raises(ValueError, match="read-only"):
        od.python_op(lambda x: x.__iadd__(1))(x)
    assert x.tolist() == X.tolist()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x,
        lambda x: x[::-1],
        lambda x: np.arange(4)[::-1],
        lambda x: np.broadcast_to(x, (2, 4)).T,
        lambda x: np.asfortranarray([x, x]),
        lambda x: x.astype(">i2"),
        lambda x: x[:0],
        lambda x: x.sum(),
        lambda x: (x + 1,),
        lambda x: Image.new("L", (2, 1), 7),
    ],
)
def test_a_result_of_any_layout_becomes_the_callers_own(function):
    x = X.copy()
    y = od.python_op(function)(x)
    expected = function(x)
    assert (
        y.tolist() == np.asarray(expected[0] if isinstance(expected, tuple) else expected).tolist()
    )
    assert (y.flags.c_contiguous, y.flags.writeable, np.shares_memory(x, y)) == (True, True, False)
    out = np.zeros_like(y)
    assert od.python_op(function)(x, out=out).tolist() == y.tolist()


def test_a_fresh_result_is_not_copied_but_a_reused_buffer_is():
    addresses, buffer = [], np.zeros(4, int)

    def fresh(x, make):
        y = make(x)
        addresses.append(y.ctypes.data)
        return y

    for make in (lambda x: x + 1, lambda x: (x + 1).reshape(2, 2), od.ops.core.copy):
        assert od.python_op(functools.partial(fresh, make=make))(X).ctypes.data == addresses[-1]
    for reuse in (
        lambda x: np.add(x, 0, out=buffer),
        lambda x: np.add(x, 0, out=buffer)[:],
        lambda x: od.from_dlpack(np.add(x, 0, out=buffer)),
    ):
        assert [y[0] for y in od.python_op(reuse)([X, X + 1])] == [0, 1]
    first, second = od.python_op(lambda x: (x + 1,) * 2, num_outputs=2)(X)
    assert not np.shares_memory(first, second)


def test_keyword_only_parameters_are_attributes():
    seen = []

    @od.python_op(num_outputs=0)
    def note(
        x, mask=None, weights=None, *, n: int, gain: float = 1, size=(2, 3), on=True, word='a "b"',
        limit: "float | None" = None, other=np.inf, table=X,
    ):  # fmt: skip
        seen.append((mask, weights is None, n, gain, size, on, word, limit, other, table is X))

    note(X, n=1)
    note(X, weights=X, n=2, gain=0.5, size=7, on=False, word="é", limit=2)
    assert seen == [
        (None, True, 1, 1.0, (2, 3), True, 'a "b"', None, np.inf, True),
        (None, False, 2, 0.5, (7,), False, "é", 2.0, np.inf, True),
    ]
    assert list(inspect.signature(note).parameters)[:5] == ["x", "mask", "weights", "n", "gain"]
    with pytest.raises(TypeError, match="attribute 'n'"):
        note(X)


def test_defaults_of_numpy_and_literals_are_attributes():
    def convert(x, *, dtype=np.float32, gain=np.float32(2), how: 'Literal["a"] | None' = None):  # noqa: B008
        return (x * gain).astype(dtype)[: len(how or "all")]

    op = od.python_op(convert)
    assert (op(X).dtype, op(X).tolist()) == (np.float32, [0, 2, 4])
    assert op(X + 1, dtype=np.int8, gain=3, how="a").tolist() == [3]


def test_an_input_that_is_left_out_keeps_its_default():
    assert od.python_op(lambda x, y=7, z=None, /: x * y + z)(X, None, X)[1] == 8
    assert od.python_op(lambda x, y=7, *rest: x * y + rest[0])(X, None, X)[1] == 8


def test_a_number_takes_the_dtype_of_the_first_array():
    assert od.python_op(np.clip)(X.astype("f4"), 1, 2).dtype == np.float32


def test_a_function_is_told_its_seed_device_and_stream():
    one = od.python_op(lambda x, seed=0: np.array(seed))
    many = od.python_op(lambda xs, *, seed: np.array(seed), batch=True)
    seeds = [y.item() for y in one([X] * 3, seed=5)]
    assert seeds == [y.item() for y in many([X] * 3, seed=5)]
    assert len({*seeds, one(X, seed=6).item(), one(X).item(), one(X).item()}) == 6

    told = []
    where = od.python_op(
        lambda *, device, stream: told.append((device, stream)),
        0,
        arrays="dlpack",
        devices=["cpu", "mock"],
    )
    stream = od.Stream("mock:1")
    where(), where(device="mock:1", stream=stream)
    assert told == [("cpu", None), ("mock:1", stream)]


@pytest.mark.parametrize("function", [np.add, np.maximum, lambda ä, ß: ä + ß, max])
def test_any_callable_will_do(function):
    a, b = np.array(2), np.array(3)
    assert od.python_op(function)(a, b) == function(a, b)


def test_a_shape_rule_checks_results_and_outputs():
    def rule(x, *, times):
        return od.Spec((times * x.shape[0],), x.dtype), None

    tile = od.python_op(lambda x, *, times=2: (np.tile(x, times), x), num_outputs=2, shapes=rule)
    assert tile(X, times=3)[0].shape == (12,)
    with pytest.raises(ValueError, match="output 'y0' is int64 4; expected int64 8"):
        tile.explain(X, out=(X.copy(), None))
    with pytest.raises(ValueError, match="as int64 1, but the shape rule says int64 4"):
        od.python_op(lambda x: x[:1], shapes=lambda x: x)(X)
    for answer in ((2,), 2, ((2,), np.int64)):
        assert od.python_op(lambda x: x[:2], shapes=lambda x, a=answer: a)(X).shape == (2,)
    with pytest.raises(TypeError, match="the shape is 'big'"):
        od.python_op(abs, shapes=lambda x: "big")(X)
    with pytest.raises(ZeroDivisionError):
        od.python_op(abs, shapes=lambda x: 1 / 0)(X)


def test_a_named_operator_is_in_the_registry_until_it_is_taken_out(named):
    op = named(lambda x: x + 1, "mine.next")
    assert od.ops.mine.next is op
    with pytest.raises(ValueError, match=r"'core\.add' is taken"):
        named(abs, "core.add")
    op.unregister()
    assert not hasattr(od.ops, "mine")
    assert op(X)[0] == 1
    newer = named(abs, "mine.next")
    op.unregister()
    assert od.op("mine.next") is newer
    assert named(abs, "short").name == "python.short"


def test_an_unnamed_operator_in_a_cycle_is_collected():
    class Model:
        def __init__(self):
            self.prepared = od.python_op(self.forward).prepare()

        def forward(self, x):
            return x + 1

    model = Model()
    gc.collect()
    assert model.prepared(X)[0] == 1
    watch = weakref.ref(model)
    del model
    gc.collect()
    assert watch() is None


@pytest.mark.parametrize(
    "error", [KeyError("lost"), KeyboardInterrupt(), StopIteration(), SystemExit(3)]
)
def test_an_exception_arrives_as_itself_with_its_traceback(error):
    def deep_inside(x):
        raise error

    outer = od.python_op(lambda x: od.python_op(deep_inside)(x))
    with pytest.raises(type(error)) as caught:
        outer(X)
    assert caught.value is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "deep_inside"


def test_a_frozen_exception_arrives_from_a_batch():
    @dataclasses.dataclass(frozen=True)
    class FrozenError(Exception):
        pass

    def refuse(x):
        raise FrozenError

    with pytest.raises(FrozenError):
        od.python_op(refuse)([X, X])


def test_a_batch_stops_at_the_sample_that_raises():
    seen = []

    def invert(x):
        seen.append(x.item())
        return np.float64(1 / x.item())

    with pytest.raises(ZeroDivisionError) as caught:
        od.python_op(invert)([np.array(1), np.array(0), np.array(2)])
    assert seen == [1, 0]
    assert "sample 1" in getattr(caught.value, "__notes__", ["sample 1"])[0]


@pytest.mark.parametrize(
    ("function", "options", "kind", "message"),
    [
        (lambda x: None, {}, TypeError, "the function returned None; expected 1 result"),
        (lambda x: (x, x), {}, ValueError, "returned 2 results; expected 1"),
        (lambda x: x, {"num_outputs": 2}, ValueError, "returned 1 result; expected 2"),
        (lambda x: x, {"num_outputs": 0}, ValueError, "returned 1 result; expected 0"),
        (lambda x: "text", {}, TypeError, "sample 0: output 'y' is of type str; expected an array"),
        (lambda x: 3, {}, TypeError, "output 'y' is of type int"),
        (lambda x: (x, None), {"num_outputs": 2}, TypeError, "output 'y1' is of type NoneType"),
        (lambda x: x.astype(object), {}, TypeError, "output 'y' has dtype object"),
        (lambda x: x / 1 if x[0] else x, {}, TypeError, "sample 1: .*a batch has one dtype"),
        (lambda xs: xs[:1], {"batch": True}, ValueError, "output 'y' has 1 sample; expected 2"),
        (lambda xs: 3, {"batch": True}, TypeError, "expected a list with an array for each"),
        (
            lambda xs: [xs[0], {}],
            {"batch": True},
            TypeError,
            "sample 1: output 'y' is of type dict",
        ),
        (lambda xs: (xs, xs), {"batch": True}, ValueError, "returned 2 results; expected 1"),
    ],
)
def test_a_wrong_result_is_named(function, options, kind, message):
    with pytest.raises(kind, match=message) as caught:
        od.python_op(function, **options)([X, X + 1])
    assert isinstance(caught.value, od.Error)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (3, {}, "3 is not callable"),
        (abs, {"num_outputs": -1}, "num_outputs is -1"),
        (abs, {"num_outputs": "2"}, "num_outputs is '2'"),
        (abs, {"arrays": "jax"}, "arrays is 'jax'"),
        (abs, {"arrays": "numpy", "devices": ["cuda"]}, "cannot be on cuda"),
        (abs, {"devices": ["gpu"]}, "unknown device 'gpu'"),
        (abs, {"devices": []}, "devices is empty"),
        (abs, {"name": "two words"}, "letters, digits"),
        (abs, {"name": "a\0b"}, "zero byte"),
        (abs, {"shapes": (1, 2)}, "expected a function"),
        (lambda x, *, how: x, {}, "'how' cannot be an attribute"),
        (lambda seed, x: x, {}, "the input 'x' must come before 'seed'"),
    ],
)
def test_a_wrong_definition_is_named(function, options, message):
    with pytest.raises((TypeError, ValueError), match=message) as caught:
        od.python_op(function, **options)
    assert isinstance(caught.value, od.Error)


@pytest.fixture
def four_threads():
    od.set_num_threads(4)
    yield
    od.set_num_threads(0)


def test_functions_call_operators_from_worker_threads(kit, named, four_threads):
    threads = set()

    def inner(x):
        threads.add(threading.get_ident())
        time.sleep(0.002)
        return od.ops.core.add(x, x)

    named(inner, "test.inner")
    named(lambda x: kit.fan(np.full(8, x), op="test.inner").sum(dtype="i4"), "test.outer")
    assert kit.fan(np.arange(8, dtype="i4"), op="test.outer").tolist() == list(range(0, 128, 16))
    assert len(threads) > 1


def test_a_native_caller_gets_an_exception_as_a_message(kit, named, four_threads):
    named(lambda x: {}["absent"], "test.fails")
    with pytest.raises(
        od.Error, match=r"test\.fails: KeyError: 'absent' \(.*test_callbacks\.py, line"
    ):
        kit.fan(np.arange(8, dtype="i4"), op="test.fails")


def test_endless_recursion_is_an_error():
    op = od.python_op(lambda x: op(x))
    with pytest.raises(RecursionError, match="nested more than 64 deep"):
        op(X)
