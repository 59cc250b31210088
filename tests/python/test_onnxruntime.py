"""Operators as custom operators of ONNX Runtime."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od

onnx = pytest.importorskip("onnx", reason="it comes with ./dev test --all")
onnxruntime = pytest.importorskip("onnxruntime", reason="it comes with ./dev test --all")
X = np.float32([-1, 2, 0, 3, -4, 5])


@pytest.fixture(autouse=True)
def library(build_dir):
    if not (path := build_dir / "runtime/libopdock_onnxruntime.so").exists():
        pytest.skip("this build lacks ONNX Runtime's header")
    return path


def node(name, inputs, outputs="y", **attributes):
    return onnx.helper.make_node(
        name, inputs.split(","), outputs.split(","), domain="opdock", **attributes
    )


def model_of(nodes, inputs, shapes=None, types=()):
    """Only its inputs and `types` have types. Its outputs are those of the last node."""
    helper = onnx.helper
    given = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(x.dtype), (shapes or {}).get(name, x.shape)
        )
        for name, x in inputs.items()
    ]
    graph = helper.make_graph(
        nodes, "test", given, list(map(helper.make_empty_tensor_value_info, nodes[-1].output))
    )
    graph.value_info.extend(helper.make_tensor_value_info(*each, None) for each in types)
    versions = [helper.make_opsetid("", 21), helper.make_opsetid("opdock", 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=10).SerializeToString()


def run(nodes, shapes=None, types=(), **inputs):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    od.onnxruntime.register(options, [each.op_type for each in nodes if each.domain])
    session = onnxruntime.InferenceSession(
        model_of(nodes, inputs, shapes, types), options, ["CPUExecutionProvider"]
    )
    return session.run(None, inputs)


@pytest.mark.parametrize("shape", [(20, 30, 3), ("height", "width", 3)])
def test_a_chain_whose_dtypes_follow_from_attributes(rng, shape):
    x = rng.integers(0, 256, (20, 30, 3), np.uint8)
    scaling = {
        "size": [8, 9],
        "mean": [1.0, 2.0, 3.0],
        "std": 2,
        "dtype": "float16",
        "filter": "bicubic",
    }
    nodes = [
        node("image.brightness", "x,factor", "bright"),
        node("image.resize_normalize", "bright,,flag", "small", **scaling),
        onnx.helper.make_node("Neg", ["small"], ["y"]),
    ]
    (y,) = run(nodes, {"x": shape}, x=x, factor=np.array(1.5), flag=np.array(True))
    expected = od.ops.image.resize_normalize(
        od.ops.image.brightness(x, factor=1.5), None, True, **scaling
    )
    assert_array_equal(y, -expected, strict=True)


def test_sizes_that_vary_cause_no_warning(capfd):
    x = np.zeros((4, 5, 3), np.uint8)
    options = onnxruntime.SessionOptions()
    od.onnxruntime.register(options, ["image.gray"])
    model = model_of([node("image.gray", "x")], {"x": x}, {"x": ("h", "w", 3)})
    assert onnxruntime.InferenceSession(model, options).run(None, {"x": x})[0].shape == (4, 5, 1)
    assert capfd.readouterr().err == ""


def test_shapes_that_only_a_run_tells(model, rocket):
    data = np.fromfile(rocket, np.uint8)
    (gray,) = run(
        [node("codec.decode", "data", "x"), node("image.gray", "x")],
        types=[("x", onnx.TensorProto.UINT8)],
        data=data,
    )
    assert_array_equal(gray, od.ops.image.gray(od.ops.codec.decode(data)), strict=True)
    assert [each.tolist() for each in run([node("model.positives", "x", "at,count")], x=X)] == [
        [1, 3, 5],
        3,
    ]
    assert run([node("model.row_sums", "x")], {"x": None}, x=X.reshape(2, 3))[0].tolist() == [1, 4]


def test_an_updated_input_is_the_models_and_stays(model):
    cache = np.zeros((2, 6), "f")
    updated, _ = run(
        [node("model.store", "cache,x,at", "new,old")], cache=cache, x=X, at=np.array(1, "i4")
    )
    assert (updated.tolist(), cache.any()) == ([[0] * 6, X.tolist()], False)


def test_a_python_operator_with_any_number_of_inputs(named):
    named(lambda *parts: sum(parts) > 0, "onnx_test.signs")
    nodes = [
        node("onnx_test.signs", "x,x,x", "signs"),
        onnx.helper.make_node("Not", ["signs"], ["y"]),
    ]
    assert_array_equal(run(nodes, types=[("signs", onnx.TensorProto.BOOL)], x=X)[0], X <= 0)


def test_a_float_attribute_is_the_number_that_was_written():
    origin = np.float32([[1e8, 0]])
    (y,) = run([node("points.transform", "x", matrix=[0.1, 0, -1e7, 0, 1, 0.0])], x=origin)
    assert y.tolist() == [[0, 0]]


def test_errors_name_their_cause():
    with pytest.raises(od.NotFoundError, match="did you mean"):
        run([node("image.grey", "x")], x=X)
    with pytest.raises(Exception, match="attribute 'border' is an integer"):
        run([node("image.sobel", "x", border=1)], x=X)
    for value in (onnx.numpy_helper.from_array(np.int64([3])), ["zero"]):
        with pytest.raises(Exception, match="attribute 'border' is no number, string or list"):
            run([node("image.sobel", "x", border=value)], x=X.reshape(2, 3))
    with pytest.raises(Exception, match="input 'x' has rank 1"):
        run([node("image.sobel", "x")], x=X)


def test_a_c_program_runs_a_plugins_operator(library, build_dir, tmp_path):
    (tmp_path / "model.onnx").write_bytes(
        model_of([node("model.row_sums", "x")], {"x": X.reshape(2, 3)})
    )
    options = json.loads((build_dir / "meson-info/intro-buildoptions.json").read_text())
    include = next(option["value"] for option in options if option["name"] == "onnxruntime_include")
    runtime = next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*"))
    (tmp_path / "libonnxruntime.so.1").symlink_to(runtime)
    source = Path(__file__).parents[2] / "examples/hosts/run_onnx.c"
    subprocess.run(["cc", f"-I{include}", source, runtime, "-o", "run"], cwd=tmp_path, check=True)
    env = {"OPDOCK_PLUGIN_PATH": build_dir / "tests/model.so", "LD_LIBRARY_PATH": tmp_path}
    command = ["./run", "model.onnx", library, "model.row_sums"]
    assert subprocess.check_output(command, cwd=tmp_path, env=env) == b"6 15 \n"
