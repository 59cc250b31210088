"""Names, plugins, help and stubs."""

import ast
import gc
import inspect
import pickle
import pydoc
import shutil

import numpy as np
import pytest

import opdock as od
from opdock import stubs


def test_devices_and_plugins_are_listed():
    assert od.devices()[0] == "cpu"
    assert {"cpu", "mock:0", "mock:1"} <= {info.name for info in od.describe_devices()}
    first_party = {"boxes", "codec", "core", "image", "points", "python", "random"}
    assert first_party <= {plugin.name for plugin in od.plugins()}
    assert od.op("image.sobel").plugin.version == od.__version__
    assert "image.gray" in od.list_ops()
    assert {"gray", "sobel"} <= set(dir(od.ops.image))


def test_a_wrong_name_gets_the_nearest():
    with pytest.raises(od.NotFoundError, match=r"did you mean 'image\.sobel'"):
        od.op("image.sobol")
    with pytest.raises(AttributeError, match=r"did you mean 'image\.sobel'") as caught:
        _ = od.ops.image.sobol
    assert isinstance(caught.value, od.Error)
    with pytest.raises(AttributeError, match=r"starts with 'imag\.'; there are .*image"):
        _ = od.ops.imag


def test_an_operator_is_one_object_and_pickles_by_name():
    assert pickle.loads(pickle.dumps(od.ops.image.sobel)) is od.op("image.sobel")


def test_unloading_removes_the_names_but_not_what_is_in_use(build_dir):
    first, second = (od.load(build_dir / "tests/late.so") for _ in range(2))
    (name,) = first.ops
    op = getattr(getattr(od.ops, first.name), name.partition(".")[2])
    first.unload()
    first.unload()
    assert od.op(name) is op
    second.unload()
    assert not hasattr(od.ops, first.name)
    with pytest.raises(od.NotFoundError):
        od.op(name)
    assert op.name == name
    assert op.prepare().op is op


def test_a_changed_plugin_runs_its_new_code_after_a_reload(build_dir, tmp_path):
    path = tmp_path / "a plugin é.so"
    for source, expected in (("answer.so", 42), ("answer_43.so", 43)):
        path.unlink(missing_ok=True)
        shutil.copy(build_dir / "tests" / source, path)
        with od.load(path) as plugin:
            result = od.op(plugin.ops[0])()
            assert (plugin.path, result.numpy().item()) == (str(path), expected)
        assert result.numpy().item() == expected
        del result
        gc.collect()


def test_a_plugin_that_cannot_load_is_named(build_dir, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere\.so") as caught:
        od.load(tmp_path / "nowhere.so")
    assert isinstance(caught.value, od.Error)
    with pytest.raises(od.PluginError, match=r"needs plugin ABI 2\.0"):
        od.load(build_dir / "tests/major_2.so")
    with pytest.raises(TypeError, match="expected a path"):
        od.load(3)


def test_the_signature_and_help_come_from_the_descriptor(kit):
    assert str(inspect.signature(kit.divide)) == (
        "(x, *, by: int, out=None, stream=None, device=None)"
    )
    assert str(inspect.signature(kit.shift.prepare())) == (
        "(x, box=None, flag=None, *, out=None, stream=None)"
    )
    assert "seed" in inspect.signature(kit.noise).parameters
    defaults = {attribute.name: attribute.default for attribute in kit.attributes.attributes}
    assert defaults == kit.attributes.prepare().attributes
    text = pydoc.render_doc(kit.divide, renderer=pydoc.plaintext)
    assert "divide(x, *, by: int" in text
    assert "Gives the quotient and the rest." in text
    assert "by (int; 1 to 100): The divisor." in text


def test_stubs_are_python_whatever_the_descriptors_hold(kit):
    tree = ast.parse(stubs.text())
    docs = [ast.get_docstring(node) for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    assert kit.attributes.__doc__ in docs


def test_settings_are_checked():
    before = od.num_threads()
    od.set_num_threads(np.int64(3))
    assert od.num_threads() == 3
    od.set_num_threads(before)
    for count, kind in ((-1, ValueError), (1 << 40, ValueError), (1.5, TypeError)):
        with pytest.raises(kind, match="number of threads"):
            od.set_num_threads(count)
    with pytest.raises(ValueError, match="expected 'warn', 'allow' or 'error'"):
        od.fallback("never")
