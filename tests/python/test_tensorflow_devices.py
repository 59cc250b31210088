"""opdock.tensorflow.Dataset with TensorFlow's devices, which each need a process of their own.

The GPUs are the mock backend's two devices, so TensorFlow places and runs the GPU kernel.
"""

import subprocess
import textwrap
from pathlib import Path

import pytest

import opdock as od

pytestmark = pytest.mark.slow

# TensorFlow writes to stderr as it starts.
PRELUDE = """\
import os, sys, traceback
errors = os.fdopen(os.dup(2), "w")
os.dup2(os.open("tensorflow.log", os.O_WRONLY | os.O_CREAT), 2)
sys.excepthook = lambda *error: traceback.print_exception(*error, file=errors) or errors.flush()
import numpy as np, opdock as od, tensorflow as tf
def numbers(device=None, **options):
    samples = lambda: ((np.full(999, at, np.float16), np.int32(at)) for at in range(12))
    return od.Loader(samples, None, 2, device=device, **options)
def refusal(function):
    try:
        function()
    except tf.errors.InvalidArgumentError as error:
        return error.message
"""


@pytest.fixture
def run(tf, python):
    return lambda code, **variables: python(code, PRELUDE, CUDA_VISIBLE_DEVICES="", **variables)


@pytest.fixture(scope="module")
def gpus(tf, build_dir, tmp_path_factory):
    library = tmp_path_factory.mktemp("plugin") / "gpus.so"
    source = Path(__file__).parents[1] / "fixtures/tensorflow_gpu.cpp"
    flags = [*tf.sysconfig.get_compile_flags(), "-std=c++20", "-I", od.get_include()]
    link = [build_dir / "runtime/libopdock.so", *tf.sysconfig.get_link_flags()]
    subprocess.run(["c++", *flags, "-shared", "-fPIC", source, *link, "-o", library], check=True)
    return {"TF_PLUGGABLE_DEVICE_LIBRARY_PATH": str(library)}


@pytest.mark.parametrize(("hidden", "gpu"), [(0, "GPU:1"), (1, "GPU:0")])
def test_the_gpu_kernel_writes_to_the_selected_gpu(run, gpus, hidden, gpu):
    code = f"""
        tf.config.set_visible_devices(tf.config.list_physical_devices("GPU")[{hidden}:], "GPU")
        with tf.device("{gpu}"):
            dataset = od.tensorflow.Dataset(numbers("mock:1"))
        batches = list(dataset)
        assert [y.numpy().tolist() for _, y in batches] == np.arange(12).reshape(6, 2).tolist()
        assert all((x.numpy().T == y.numpy()).all() for x, y in batches)
        assert tf.function(lambda rest: next(rest))(iter(dataset))[1].numpy().tolist() == [0, 1]
        print(*set(array.backing_device[-5:] for batch in batches for array in batch))
    """
    assert run(code, **gpus) == gpu


def test_a_mismatch_is_an_error_unless_it_is_allowed(run, gpus):
    code = """
        for home in ("cpu", "mock:0"):
            with tf.device("GPU:1"):
                print(refusal(lambda: iter(od.tensorflow.Dataset(numbers(home)))))
                copied = od.tensorflow.Dataset(numbers(home), fail_on_device_mismatch=False)
            x, y = list(copied)[-1]
            assert (x.backing_device[-5:], x.numpy()[:, -1].tolist()) == ("GPU:1", [10, 11])
        with tf.device("GPU:1"):
            dataset = od.tensorflow.Dataset(numbers("mock:1"))
        print(refusal(lambda: list(dataset.map(lambda x, y: y))))
    """
    lines = run(code, **gpus).splitlines()
    pairs = [("cpu", "mock:1"), ("mock:0", "mock:1"), ("mock:1", "cpu")]
    for line, (home, used) in zip(lines, pairs, strict=True):
        assert f"the loader is on {home}, but TensorFlow reads the dataset on {used}." in line


DISTRIBUTE = """
strategy = tf.distribute.MirroredStrategy(DEVICES)
# That would launch TensorFlow's own CUDA kernels.
strategy.extended.experimental_enable_get_next_as_optional = HOME is None
def make(context):
    shard = context.input_pipeline_id, context.num_input_pipelines
    return od.tensorflow.Dataset(numbers(HOME and f"mock:{shard[0]}", shard=shard))
dataset = strategy.distribute_datasets_from_function(make, OPTIONS)
parts = [strategy.experimental_local_results(batch) for batch in dataset]
print([[y.numpy().tolist() for _, y in step] for step in parts])
print([x.backing_device[-5:] for x, _ in parts[0]])
"""


def test_distribute_datasets_from_function(run):
    setup = """
        two = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], two)
        DEVICES, HOME, OPTIONS = ["CPU:0", "CPU:1"], None, None
    """
    labels, devices = run(textwrap.dedent(setup) + DISTRIBUTE).splitlines()
    assert labels == "[[[0, 1], [2, 3]], [[4, 5], [6, 7]], [[8, 9], [10, 11]]]"
    assert devices == "['CPU:0', 'CPU:1']"


def test_a_dataset_on_each_replicas_gpu(run, gpus):
    setup = """
        DEVICES, HOME = ["GPU:0", "GPU:1"], True
        OPTIONS = tf.distribute.InputOptions(
            experimental_place_dataset_on_device=True,
            experimental_fetch_to_device=False,
            experimental_replication_mode=tf.distribute.InputReplicationMode.PER_REPLICA,
        )
    """
    labels, devices = run(textwrap.dedent(setup) + DISTRIBUTE, **gpus).splitlines()
    assert labels == "[[[0, 2], [1, 3]], [[4, 6], [5, 7]], [[8, 10], [9, 11]]]"
    assert devices == "['GPU:0', 'GPU:1']"


def test_the_process_ends_with_live_iterators(run):
    code = """
        import itertools
        endless = lambda: map(np.int32, itertools.count())
        dataset = od.tensorflow.Dataset(od.Loader(endless, od.trace(od.python_op(lambda x: -x)), 9))
        for _ in range(20):
            next(iter(dataset))
        kept = iter(dataset.prefetch(50))
        print(next(kept).numpy()[-1])
    """
    assert run(code) == "-8"
