"""opdock.torch.op: operators in torch.library, eager and compiled."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od

pytestmark = pytest.mark.slow


@pytest.fixture(params=["cpu", "cuda"])
def where(request, torch):
    torch.compiler.reset()
    return "cpu" if request.param == "cpu" else request.getfixturevalue("cuda")


@pytest.fixture
def photo(torch, rng, where):
    return torch.from_numpy(rng.integers(0, 256, (23, 31, 3), np.uint8)).to(where)


def traced(torch, function, **options):
    """Through all of torch.compile but Inductor, which takes seconds for each function."""
    return torch.compile(function, fullgraph=True, backend="aot_eager", **options)


def same_shape(x, *_, **__):
    return x


def same(got, expected):
    assert (got.dtype, got.device) == (expected.dtype, expected.device)
    assert got.equal(expected)


def test_every_operator_passes_opcheck_and_equals_a_plain_call(torch, photo):
    box, flag = torch.tensor([1, 2, 9, 12], dtype=torch.int32), torch.tensor(True)
    scaling = {"mean": [1.0, 2.0, 3.0], "std": 2.0}
    calls = {
        "core.add": ((photo, photo[:1]), {}),
        "core.cast": ((photo,), {"dtype": torch.float16}),
        "core.copy": ((photo.transpose(0, 1),), {}),
        "core.multiply": ((photo, photo), {}),
        "core.stack": ((photo,), {}),
        "core.transpose": ((photo,), {"axes": (2, 0, 1)}),
        "image.crop": ((photo,), {"size": (5, 7)}),
        "image.flip": ((photo, flag), {"axis": "vertical"}),
        "image.gaussian_blur": ((photo,), {"size": 3, "sigma": 1.5}),
        "image.gray": ((photo,), {}),
        "image.normalize": ((photo,), scaling | {"dtype": "bfloat16"}),
        "image.pad": ((photo,), {"size": (40, 40), "value": 3}),
        "image.resize": ((photo,), {"shorter": 9, "antialias": False}),
        "image.resize_normalize": ((photo, box.to(photo.device), flag), scaling | {"size": (4, 6)}),
        "image.sobel": ((photo,), {"output": "dx"}),
        "image.threshold": ((photo,), {"value": 99}),
        "core.formula": ((photo, [torch.tensor(2.0)]), {"formula": "x0 * shape[0]"}),
        "image.blend": ((photo, 255 - photo), {"factor": 0.3}),
        "image.erase": ((photo, box, torch.tensor(1)), {"noise": True}),
        "image.mix": ((photo, torch.tensor(1)), {"classes": 3, "weight": 0.4}),
        "image.smooth": ((photo,), {"size": (3, 5), "sigma": 1.2}),
        "image.blur": ((photo,), {"radius": 1.0}),
        "image.hue": ((photo,), {"shift": 0.1}),
        "image.lookup": ((photo, torch.arange(256) // 2), {}),
        "image.posterize": ((photo,), {"bits": 3}),
        "image.rotate": ((photo,), {"angle": 20.0, "expand": True}),
        "image.warp": ((photo,), {"matrix": [1.0, 0.2, 0.0, 0.0, 1.0, 0.0], "size": (5, 7)}),
        "image.channels": ((photo,), {"order": [2, 0]}),
        "image.collate": ((photo,), {}),
        "image.from_yuv": ((photo[:12, :10, 0],), {}),
        "image.letterbox": ((photo,), {"size": (16, 16)}),
        "image.masks_in": ((photo[..., 0], photo), {}),
        "image.masks_out": ((photo[None, ..., :1], photo[..., 0]), {}),
        "image.patches": ((photo[:8, :12].permute(2, 0, 1),), {"size": 4}),
    }
    for name in ("autocontrast", "equalize", "invert", "solarize"):
        calls[f"image.{name}"] = (photo,), {}
    for name in ("brightness", "contrast", "saturation", "sharpness"):
        calls[f"image.{name}"] = (photo,), {"factor": 1.3}
    # The window's box sets a shape.
    assert {*calls, "image.window"} == {
        name for name in od.list_ops() if name.startswith(("core.", "image."))
    }
    for name, (inputs, attributes) in calls.items():
        op = od.torch.op(name)
        registered = getattr(torch.ops.opdock, name.replace(".", "_"))
        torch.library.opcheck(registered.default, inputs, attributes)
        got = op(*inputs, **attributes)
        if name == "image.erase":
            inputs, attributes = inputs[:2], attributes | {"seed": 1}
        if name == "core.formula":
            inputs = photo, *inputs[1]
        torch.testing.assert_close(got, od.op(name)(*inputs, **attributes), rtol=0, atol=0)


def test_inductor_compiles_the_whole_function(torch, photo):
    def function(x):
        edges = od.torch.op("image.sobel")(od.torch.op("image.gray")(x // 2), border="replicate")
        return od.torch.op("core.cast")(edges.flip(0), dtype=torch.float32) + 1

    edges = od.ops.image.sobel(od.ops.image.gray(photo // 2), border="replicate")
    same(torch.compile(function, fullgraph=True)(photo), edges.flip(0).float() + 1)


def test_dynamic_sizes_specialise(torch, photo):
    resize = od.torch.op("image.resize")
    function = traced(torch, lambda x: resize(x, shorter=8) + 0, dynamic=True)
    for part in (photo, photo[:9], photo[:, :10], photo):
        same(function(part), od.ops.image.resize(part, shorter=8))


def test_an_exported_program_holds_the_operator(torch, photo):
    cast = od.torch.op("core.cast")

    class Model(torch.nn.Module):
        def forward(self, x):
            return cast(x, dtype=torch.int16) * 2

    program = torch.export.export(Model(), (photo,))
    assert cast in [node.target for node in program.graph.nodes]
    same(program.module()(photo), photo.short() * 2)


def test_a_random_operator_needs_a_seed_tensor(torch, photo):
    crop_box = od.torch.op("random.crop_box")
    function = traced(torch, lambda x, seed: crop_box(x, seed=seed))
    for seed in (3, 2**40, -1):
        expected = od.ops.random.crop_box(photo, seed=seed % 2**64)
        same(function(photo, torch.tensor(seed, device=photo.device)), expected)
    torch.library.opcheck(crop_box, (photo,), {"seed": torch.tensor(1)})
    with pytest.raises(TypeError, match=r"random.crop_box: it is random, and so needs seed="):
        crop_box(photo)
    with pytest.raises(TypeError, match=r"seed is torch.float32\[\]; expected one integer"):
        crop_box(photo, seed=torch.tensor(1.0))


def test_a_batch_is_a_list_for_each_input(torch, photo):
    parts = [photo, photo[:9], photo[:, 5:]]
    resize, stack = (od.torch.op(name, batch=True) for name in ("image.resize", "core.stack"))
    function = traced(torch, lambda xs: stack(resize(xs, size=(4, 5))))
    same(function(parts), torch.stack(od.ops.image.resize(parts, size=(4, 5))))
    torch.library.opcheck(torch.ops.opdock.image_resize_batch.default, (parts,), {"size": (4, 5)})
    same(od.torch.op("image.flip", batch=True)(parts, [])[1], parts[1].flip(1))


def test_shapes_that_depend_on_elements_are_refused_by_name(torch):
    x = torch.zeros(4, 4, dtype=torch.uint8)
    with pytest.raises(od.UnsupportedError, match=r"codec.decode cannot .* input 'data'"):
        od.torch.op("codec.decode")
    with pytest.raises(od.UnsupportedError, match=r"python\.lambda cannot .* no shape rule"):
        od.torch.op(od.python_op(lambda x: x))
    with pytest.raises(od.UnsupportedError, match=r"image.crop cannot .* input 'box'"):
        od.torch.op("image.crop")(x, torch.tensor([0, 0, 1, 1], dtype=torch.int32))
    with pytest.raises(Exception, match=r"codec\.encode cannot .* not know the shape of output"):
        traced(torch, lambda x: od.torch.op("codec.encode")(x))(x)
    with pytest.raises(od.NotFoundError, match=r"image\.sobel"):
        od.torch.op("image.sobl")


def test_errors_are_those_of_a_plain_call(torch):
    x = torch.zeros(4, 4, 5, dtype=torch.uint8)
    for given in (x, x.to("meta")):
        with pytest.raises(od.ArgumentValueError, match=r"image\.gray: input 'x' has 5 channels"):
            od.torch.op("image.gray")(given)


def test_another_plugins_signatures(torch, kit):
    x = torch.arange(7, dtype=torch.int32)
    divide = od.torch.op("kit.divide")
    torch.library.opcheck(divide, (x,), {"by": 3})
    quotient, rest = traced(torch, lambda x: divide(x, by=3))(x)
    assert (quotient.tolist(), rest.tolist()) == ((x // 3).tolist(), (x % 3).tolist())

    total = od.python_op(lambda *xs, word='"(': sum(xs) + len(word), shapes=same_shape)
    op = od.torch.op(total)
    torch.library.opcheck(op, ([x, x, x],))
    same(traced(torch, lambda x: op([x, x], word="'\n"))(x), 2 * x + 2)


def test_a_name_that_is_defined_again_is_another_operator(torch, named):
    ops = []
    for amount in (1, 2):
        made = named(lambda x, *, by=amount: x + by, "test.more", shapes=same_shape)
        ops.append(od.torch.op("test.more"))
        assert od.torch.op("test.more") is ops[-1]
        made.unregister()
    assert [op(torch.zeros(1)).item() for op in ops] == [1, 2]


def test_plain_names_are_those_that_exported_programs_hold(torch, named):
    named(lambda x: x + 1, "my_ops.more", shapes=same_shape)
    assert od.torch.op("image.gaussian_blur").name() == "opdock::image_gaussian_blur"
    assert od.torch.op("core.add", batch=True).name() == "opdock::core_add_batch"
    od.torch.op("my_ops.more")
    assert torch.ops.opdock.my_ops_more.default(torch.zeros(1)).item() == 1
    named(lambda x: x + 2, "my.ops_more", shapes=same_shape)
    assert od.torch.op("my.ops_more") is torch.ops.opdock.my_ops_more.default
    assert [od.torch.op(n)(torch.zeros(1)).item() for n in ("my_ops.more", "my.ops_more")] == [1, 2]


def test_a_loaded_program_runs_its_own_operators_in_any_order_of_registering(torch, python):
    code = """
        import os, torch, warnings
        warnings.simplefilter("ignore")
        amounts = {"a.b_c": 1, "a_b.c": 2, "a.b.c": 3, "a.b_batch": 4, "a.b": 5}
        ops = {}
        for name in sorted(amounts, reverse=os.path.exists("saved.pt2")):
            define = od.python_op(name=name, shapes=lambda x, by: x)
            made = define(lambda x, *, by=amounts[name]: x + by)
            ops[name] = od.torch.op(made, batch=name == "a.b")
        class Model(torch.nn.Module):
            def forward(self, x):
                return torch.cat([*(ops[n](x) for n in list(amounts)[:4]), *ops["a.b"]([x])])
        if not os.path.exists("saved.pt2"):
            torch.export.save(torch.export.export(Model(), (torch.zeros(1),)), "saved.pt2")
        print(torch.export.load("saved.pt2").module()(torch.zeros(1)).int().tolist())
    """
    assert python(code) == python(code) == "[1, 2, 3, 4, 5]"


def test_a_backward_operator_gives_the_gradients(torch, where):
    define = od.python_op(arrays="torch", shapes=same_shape)
    power = define(lambda x, scale, *, by=3: scale * x**by)
    slope = od.python_op(
        lambda grad, y, x, scale, *, by=0: (grad * by * y / x, grad * y / scale),
        num_outputs=2,
        arrays="torch",
        shapes=lambda grad, *_, by: (grad, grad),
    )
    op = od.torch.op(power, backward=slope)
    x, scale = (torch.rand(5, device=where).double().add(1).requires_grad_() for _ in range(2))
    torch.library.opcheck(op, (x, scale), {"by": 2})
    assert torch.autograd.gradcheck(op, (x, scale))
    traced(torch, lambda x: op(x, scale, by=2).sum())(x).backward()
    assert torch.allclose(x.grad, 2 * scale * x)


@pytest.mark.parametrize("batch", [False, True])
def test_a_native_backward_operator_gets_the_optional_input(torch, where, batch):
    flip = od.torch.op("image.flip", backward="image.flip", batch=batch)
    weights = torch.arange(6.0, device=where).reshape(2, 3)
    for flag in (True, False):
        x, given = torch.ones(2, 3, device=where, requires_grad=True), torch.tensor(flag)
        y = flip([x], [given], axis="vertical")[0] if batch else flip(x, given, axis="vertical")
        (y * weights).sum().backward()
        same(x.grad, weights.flip(0) if flag else weights)


def test_no_gradient_is_dropped_in_silence(torch):
    flip, x = od.torch.op("image.flip"), torch.ones(2, 2, requires_grad=True)
    with torch.no_grad():
        assert not flip(x).requires_grad
    with pytest.raises(od.UnsupportedError, match=r"image\.flip: input 'x' requires grad, but no"):
        flip(x).sum().backward()
    dual = torch.autograd.forward_ad
    with dual.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        flip(dual.make_dual(x.detach(), x.detach()))
    with pytest.raises(TypeError, match=r"it takes 'b'; expected any of 'y', 'x', 'flag'"):
        od.torch.op("image.flip", backward="core.add")


def test_the_kernel_sees_the_callers_memory_and_its_result_is_the_callers(torch, where):
    seen = []

    def look(x):
        y = x + 1
        seen.extend([x.data_ptr(), y.data_ptr()])
        return y

    x = torch.zeros(64, device=where)
    y = od.torch.op(od.python_op(look, arrays="torch", shapes=same_shape))(x)
    assert seen == [x.data_ptr(), y.data_ptr()]


def test_work_goes_on_the_current_stream(torch, cuda, delay):
    add = od.torch.op("core.add")
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        x = torch.zeros(1 << 20, device=cuda)
        add(x.add_(0), x)
        delay(stream.cuda_stream)
        assert add(x.add_(3), x).unique().tolist() == [6]


def test_a_cuda_graph_replays_the_operators(torch, cuda, rng):
    gray, resize = od.torch.op("image.gray"), od.torch.op("image.resize")
    x = torch.zeros(2, 90, 70, 3, dtype=torch.uint8, device=cuda)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = resize(gray(x), size=(20, 30))
    for _ in range(2):
        pixels = rng.integers(0, 256, x.shape, np.uint8)
        x.copy_(torch.from_numpy(pixels))
        graph.replay()
        assert_array_equal(y.cpu(), od.ops.image.resize(od.ops.image.gray(pixels), size=(20, 30)))


def test_inductors_cuda_graphs_leave_out_what_needs_the_host(torch, cuda, rng):
    from torch._dynamo.utils import counters

    sobel, flip = od.torch.op("image.sobel"), od.torch.op("image.flip")
    torch.compiler.reset()
    counters.clear()
    captured = torch.compile(lambda x: sobel(x // 2) + 1, fullgraph=True, mode="reduce-overhead")
    mixed = torch.compile(
        lambda x: sobel(flip(x // 2, x[0, 0] > 127)) + 1, fullgraph=True, mode="reduce-overhead"
    )
    for function in (captured, mixed):
        for round_ in range(5):
            pixels = rng.integers(0, 256, (40, 50), np.uint8)
            pixels[0, 0] = 255 * (round_ % 2)
            flips = function is mixed and round_ % 2
            expected = od.ops.image.sobel((pixels // 2)[:, :: -1 if flips else 1]) + 1
            assert_array_equal(function(torch.from_numpy(pixels).to(cuda)).cpu(), expected)
        assert function is mixed or counters["inductor"]["cudagraph_skips"] == 0
    assert torch._inductor.cudagraph_trees.get_manager(0, False).roots
