"""Shape formulas, inputs that are updated, bounded outputs, gradients and float8."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opdock as od

X = np.float32([-1, 2, 0, 3, -4, 5])


def test_a_formula_gives_the_shape(model):
    assert model.formula(np.zeros((5, 3, 6), "f")).shape == (3, 6, 3, 3, 1, 2, 1)
    assert model.formula(np.zeros(4, "f"), k=0, size=[3]).shape == (2, 1, 3, 3)
    assert [y.tolist() for y in model.row_sums([X.reshape(2, 3), X[None]])] == [[1, 4], [5]]
    with pytest.raises(ValueError, match=r"output 'y': .* needs in\[0\], but 'in' has 0 axes"):
        model.formula(np.float32(1))
    with pytest.raises(ValueError, match="overflows"):
        model.formula(X, k=2**62)
    with pytest.raises(ValueError, match="output 'y'"):
        model.formula(X, size=[-1])


def test_a_plain_call_updates_its_input(model, device):
    with od.fallback("allow"):
        cache = od.ops.core.copy(np.zeros((3, 6), "f"), device=device)
        item, slot = (od.ops.core.copy(each, device=device) for each in (X, np.int32(1)))
        updated, before = model.store(cache, item, slot)
        assert updated is cache
        assert_array_equal(model.store(cache, item, slot)[1], X)
    assert_array_equal(cache, [X * 0, X, X * 0])
    assert_array_equal(before, X * 0)


def test_an_update_in_other_layouts(model):
    total = np.ones((4, 6), "f")
    assert model.add_to.explain(total[0], X).copies == ()
    model.add_to(total[::2, ::-1], np.stack([X, X]))
    model.add_to([total[1], total[3]], X)
    assert_array_equal(total, [1 + X[::-1], 1 + X] * 2)
    assert_array_equal(model.add_to(total[1], total[1]), 2 + 2 * X)
    other = np.empty(6, "f")
    assert_array_equal(model.add_to(total[3], X, out=other), 1 + 2 * X)
    assert_array_equal(total[3], 1 + X)
    total.flags.writeable = False
    with pytest.raises(od.Error, match="read-only"):
        model.add_to(total[0], X)


def test_a_graph_never_changes_its_input(model):
    graph, total = (
        od.trace(lambda total, x: (model.add_to(total, x), model.add_to(total, total))),
        X.copy(),
    )
    assert_array_equal(graph(total, X + 1), [2 * X + 1, 2 * X])
    assert_array_equal(total, X)


def test_a_bounded_output_has_only_its_rows(model, device):
    with od.fallback("allow"):
        indices, count = model.positives([X, -X, X * 0], most=2, device=device)
    assert [each.tolist() for each in indices] == [[1, 3], [0, 4], []]
    assert [each.tolist() for each in count] == [2, 2, 0]
    whole = np.empty(6, np.int64)
    assert model.positives(X, out=(whole, None))[0].tolist() == [1, 3, 5, -1, -1, -1]
    with pytest.raises(od.PluginError, match="gave output 'indices' 2003 rows; expected 0 to 6"):
        model.overstates(X)


def test_a_loader_gives_bounded_outputs(model):
    graph = od.trace(lambda x: od.ops.core.copy(model.positives(x)[0]))
    assert [each.tolist() for each in next(iter(od.Loader([X, -X], graph, 2)))] == [
        [1, 3, 5],
        [0, 4],
    ]
    (batch,) = od.Loader([X, 2 * X], od.trace(lambda x: model.positives(x)[0]), 2)
    assert batch.tolist() == [[1, 3, 5]] * 2


@pytest.mark.parametrize(
    ("name", "dtype"), [("to_e4m3", "float8_e4m3fn"), ("to_e5m2", "float8_e5m2")]
)
def test_float8_is_that_of_ml_dtypes(model, name, dtype):
    kind = getattr(pytest.importorskip("ml_dtypes", reason="it comes with ./dev test --all"), dtype)
    every = np.arange(256, dtype="u1").view(kind)
    assert_array_equal(model.dequantize(every), every.astype("f"))
    x = (np.arange(1 << 17, dtype="u4") << 15).view("f")
    x = np.concatenate([x, (x.view("u4") + 1).view("f")])
    y = getattr(model, name)(x)
    assert y.dtype == kind
    with np.errstate(all="ignore"):
        assert_array_equal(y.astype("f"), x.astype(kind).astype("f"))
    graph = od.trace(lambda x: model.dequantize(od.ops.core.copy(x)))
    assert_array_equal(graph(every[::-1]), every[::-1].astype("f"))
    with pytest.raises(TypeError, match="expected float8_e4m3fn or float8_e5m2"):
        model.dequantize(X)


def test_a_kernels_state_is_made_once_and_released(model):
    first = model.stateful.prepare(value=4)
    value, live = first().tolist()
    assert (value, first().tolist()[1]) == (8, live)
    for _ in range(3):
        assert model.stateful.prepare(value=5)().tolist() == [10, live + 1]
        gc.collect()


def test_a_saved_graph_names_its_plugin(model, python, tmp_path):
    od.trace(lambda x: model.row_sums(od.ops.core.copy(x))).save(tmp_path / "graph.json")
    text = (tmp_path / "graph.json").read_text()
    assert '{"name":"model","version":"2.5","operators":["model.row_sums"]}' in text
    assert ("model.so" in text, '"name":"core"' in text) == (False, False)
    code = "try: od.Graph.load('graph.json')\nexcept od.NotFoundError as error: print(error)"
    assert "install or load plugin 'model', version 2.5" in python(code)


@pytest.mark.slow
class TestTorch:
    def compiled(self, torch, function):
        torch.compiler.reset()
        return torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")

    def test_one_compilation_serves_all_lengths(self, model, torch):
        sums, formula = od.torch.op("model.row_sums"), od.torch.op("model.formula")
        function = self.compiled(torch, lambda x: (sums(x) + x[:, 0], formula(x).shape))
        with torch._dynamo.config.patch(error_on_recompile=True):
            for length in range(20, 40):
                x = torch.ones(length, length + 3)
                total, shape = function(x)
                assert (total.tolist(), shape) == ([length + 4] * length, model.formula(x).shape)

    def test_an_exported_program_takes_any_length(self, model, torch):
        class Sums(torch.nn.Module):
            def forward(self, x):
                return od.torch.op("model.row_sums")(x) * x[:, 0]

        lengths = [{0: torch.export.Dim("length")}]
        program = torch.export.export(Sums(), (torch.ones(5, 3),), dynamic_shapes=lengths)
        assert program.module()(torch.ones(9, 3)).tolist() == [3] * 9

    def test_a_cache_is_updated(self, model, torch):
        store, add_to = od.torch.op("model.store"), od.torch.op("model.add_to")
        cache, item, slot = torch.zeros(4, 6), torch.tensor(X), torch.tensor(2, dtype=torch.int32)
        torch.library.opcheck(store, (cache.clone(), item, slot))
        torch.library.opcheck(add_to, (item.clone(), item))

        def step(cache):
            add_to(cache, torch.ones_like(cache))
            return store(cache, item, slot)

        assert torch.compile(step, fullgraph=True)(cache).tolist() == [1] * 6
        assert_array_equal(cache, [X * 0 + 1, X * 0 + 1, X, X * 0 + 1])
        with pytest.raises(od.UnsupportedError, match="has no gradient"):
            add_to(cache[0], item.clone().requires_grad_())

    def test_a_bounded_output_is_compiled_once(self, model, torch):
        positives = od.torch.op("model.positives")
        function = self.compiled(torch, lambda x: x[positives(x, most=4)[0]] * 2)
        with torch._dynamo.config.patch(
            error_on_recompile=True, capture_dynamic_output_shape_ops=True
        ):
            assert function(torch.tensor(X)).tolist() == [4, 6, 10]
            assert function(torch.tensor(-X[:5])).tolist() == [2, 8]
        lists = od.torch.op("model.positives", batch=True)([torch.tensor(X), torch.tensor(-X)])
        assert [each.tolist() for each in lists[0]] == [[1, 3, 5], [0, 4]]

    def test_the_descriptor_gives_the_gradient(self, model, torch):
        x = torch.nn.Parameter(torch.tensor(X))
        od.torch.op("model.power")(x, torch.full((6,), 2.0), exponent=3).sum().backward()
        assert_allclose(x.grad, 6 * X * X)

    def test_a_parameter_is_taken_where_no_gradient_is_recorded(self, model, torch):
        x = torch.nn.Parameter(torch.tensor(X))
        with pytest.raises(od.GradientError):
            model.row_sums(x)
        for context in (torch.no_grad, torch.inference_mode):
            with context():
                assert model.row_sums(x).item() == 5
                assert od.trace(lambda x: model.row_sums(x))(x).item() == 5

    def test_float8(self, model, torch):
        there, back = od.torch.op("model.to_e4m3"), od.torch.op("model.dequantize")
        x = torch.tensor(X) * 1.1
        assert model.to_e4m3(x).dtype == torch.float8_e4m3fn
        assert self.compiled(torch, lambda x: back(there(x)))(x).equal(
            x.to(torch.float8_e4m3fn).float()
        )


@pytest.mark.slow
class TestJax:
    @pytest.fixture(autouse=True)
    def on_the_cpu(self, jax):
        with jax.default_device(jax.devices("cpu")[0]), jax.enable_x64():
            yield

    def exported(self, jax, function, shape):
        spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape), "f")
        checks = [jax.export.DisabledSafetyCheck.custom_call("opdock")]
        return jax.export.export(jax.jit(function), platforms=["cpu"], disabled_checks=checks)(spec)

    def test_one_export_serves_all_lengths(self, model, jax):
        sums, formula = od.jax.op("model.row_sums"), od.jax.op("model.formula")
        exported = self.exported(jax, lambda x: (sums(x) + x[:, 0], formula(x)), "rows, columns")
        for x in (np.ones((3, 9), "f"), np.ones((8, 2), "f")):
            total, zeros = exported.call(x)
            assert (total.tolist(), zeros.shape) == (
                [x.shape[1] + 1] * len(x),
                model.formula(x).shape,
            )
        with pytest.raises(od.UnsupportedError, match="the extent rows is symbolic"):
            self.exported(jax, od.jax.op("image.gray"), "rows, 4, 3")

    def test_a_rule_that_refuses_most_lengths_is_applied_to_the_real_one(self, model, jax):
        exported = self.exported(jax, od.jax.op("model.sixes"), "n")
        assert exported.call(np.ones(102, "f")).tolist() == [0] * 102
        with pytest.raises(Exception, match="its length is 7"):
            exported.call(np.ones(7, "f")).block_until_ready()
        with pytest.raises(od.Error, match="64 stands in for a symbolic size"):
            self.exported(jax, od.jax.op("model.sixes"), "2*n + 1")

    def test_a_cache_is_updated_in_its_donated_memory(self, model, jax):
        store, cache = od.jax.op("model.store"), jax.numpy.zeros((2, 6), "f")
        assert_array_equal(store(cache, X, 1)[0], [X * 0, X])
        assert_array_equal(
            jax.vmap(store, (None, None, 0))(cache, X, np.int32([0, 1]))[0],
            [[X, X * 0], [X * 0, X]],
        )
        assert not cache.any()
        address = (own := cache + 1).unsafe_buffer_pointer()
        updated, _ = jax.jit(store, donate_argnums=0)(own, X, np.int32(0))
        assert (updated.unsafe_buffer_pointer(), updated.tolist()) == (
            address,
            [X.tolist(), [1] * 6],
        )

    def test_a_bounded_output_is_whole_beside_its_count(self, model, jax):
        indices, count = jax.jit(od.jax.op("model.positives"))(X)
        assert (indices.tolist(), count) == ([1, 3, 5, -1, -1, -1], 3)

    def test_the_descriptor_gives_the_gradient(self, model, jax):
        def loss(x, scale):
            return od.jax.op("model.power")(x, scale, exponent=3).sum()

        assert_allclose(jax.jit(jax.grad(loss))(X, X * 0 + 2), 6 * X * X)
        assert_allclose(jax.vmap(jax.grad(loss), (0, None))(np.stack([X, -X]), X), [3 * X**3] * 2)
        with pytest.raises(od.UnsupportedError, match="gives no gradient for 'scale'"):
            jax.grad(loss, 1)(X, X)

    def test_float8(self, model, jax):
        small = od.jax.op("model.to_e5m2")(X * 1.1)
        assert_array_equal(
            od.jax.op("model.dequantize")(small), (X * 1.1).astype(small.dtype).astype("f")
        )
