"""opdock.tensorflow.Dataset on the CPU."""

import gc
import itertools
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od

pytestmark = pytest.mark.slow


@pytest.fixture
def make(tf, photos, augment):
    return lambda **options: od.Loader(
        od.ImageFolder(photos), augment, 5, **{"shuffle": True, "arrays": "numpy"} | options
    )


def same_batches(got, expected):
    got, expected = list(got), list(expected)
    assert len(got) == len(expected) > 0
    for batch, right in zip(got, expected, strict=True):
        for array, one in zip(batch, right, strict=True):
            assert_array_equal(array.numpy(), one, strict=True)


def counting(count):
    return lambda: (np.int32(at) for at in range(count))


def by_epoch(epoch):
    return (10 * epoch + at for at in range(3))


def flat(batches):
    return [value for batch in batches for value in batch.numpy().tolist()]


def test_each_iterator_is_an_epoch_of_the_loader(tf, make):
    loader, twin = make(), make()
    dataset = od.tensorflow.Dataset(loader)
    assert isinstance(dataset, tf.data.Dataset)
    assert dataset.element_spec == (
        tf.TensorSpec([None, 3, 16, 16], tf.float32),
        tf.TensorSpec([None], tf.int64),
    )
    assert len(dataset) == dataset.cardinality() == 5
    assert loader.state_dict() == twin.state_dict()
    same_batches(dataset, twin)
    same_batches(dataset.repeat(2), [*twin, *twin])
    assert od.tensorflow.Dataset(make(drop_last=True)).element_spec[1].shape == [5]


def test_iterators_are_independent(tf, make):
    dataset, twin = od.tensorflow.Dataset(make()), make()
    first, second = zip(*zip(iter(dataset), iter(dataset), strict=True), strict=True)
    same_batches(first, twin)
    same_batches(second, twin)


def test_later_steps_and_their_rewrites(tf, make):
    dataset = od.tensorflow.Dataset(make()).map(lambda x, y: (x + 1, y)).map(lambda x, y: (y, x))
    gc.collect()
    same_batches(dataset.prefetch(tf.data.AUTOTUNE), [(y, x + 1) for x, y in make()])


@pytest.mark.parametrize(
    "dtype",
    [
        "bool",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
        "float16",
        "bfloat16",
        "float32",
        "float64",
    ],
)
def test_every_dtype(tf, dtype):
    graph = od.trace(lambda x: od.ops.core.cast(x, dtype=dtype))
    dataset = od.tensorflow.Dataset(od.Loader(counting(3), graph, 2))
    assert dataset.cardinality() == tf.data.UNKNOWN_CARDINALITY
    got = tf.concat(list(dataset), 0)
    assert got.dtype == dtype
    assert_array_equal(got, tf.cast([0, 1, 2], dtype))


def test_a_signature_gives_the_structure_and_is_checked(tf, make):
    images, labels = tf.TensorSpec([None, 3, None, None]), tf.TensorSpec([None], tf.int64)
    batch = next(iter(od.tensorflow.Dataset(make(), {"image": images, "label": labels})))
    same_batches([(batch["image"], batch["label"])], [next(iter(make()))])
    for signature, message in [
        ([images], "a batch has 2 arrays, but output_signature has 1"),
        ((images, tf.TensorSpec([None], tf.int32)), r"array 1 .* int64\[5\], but .* int32\[\?\]"),
        ((images, tf.TensorSpec([5], tf.int64)), r"array 1 .* int64\[3\], but .* int64\[5\]"),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            list(od.tensorflow.Dataset(make(), signature))
    with pytest.raises(TypeError, match=r"expected tf\.TensorSpecs"):
        od.tensorflow.Dataset(make(), (tf.float32, tf.int64))


def test_what_has_no_signature_says_why(tf, photos):
    ragged = od.Loader(od.ImageFolder(photos), od.trace(lambda x: od.ops.codec.decode(x)), 4)
    with pytest.raises(ValueError, match="differ in shape"):
        od.tensorflow.Dataset(ragged)
    with pytest.raises(tf.errors.InvalidArgumentError, match="differ in shape"):
        list(od.tensorflow.Dataset(ragged, (tf.TensorSpec(None, tf.uint8),) * 2))
    with pytest.raises(ValueError, match="no batch to look at"):
        od.tensorflow.Dataset(od.Loader(counting(0)))
    once = od.Loader(counting(3)(), None, 3)
    with pytest.raises(ValueError, match="would use it up"):
        od.tensorflow.Dataset(once)
    (batch,) = od.tensorflow.Dataset(once, tf.TensorSpec([3], tf.int32))
    assert_array_equal(batch, [0, 1, 2])


def test_python_callbacks_run_and_fail(tf):
    def halve(x):
        if x == 5:
            raise KeyError("five")
        return x / 2

    dataset = od.tensorflow.Dataset(od.Loader(counting(9), od.trace(od.python_op(halve)), 2))
    gc.collect()
    iterator = iter(dataset)
    assert [next(iterator).numpy().tolist() for _ in range(2)] == [[0, 0.5], [1, 1.5]]
    with pytest.raises(tf.errors.OpError, match="KeyError: 'five'"):
        next(iterator)


def test_a_bad_file_is_named(tf, rocket, augment, tmp_path):
    (tmp_path / "bad.jpg").write_text("hello")
    dataset = od.tensorflow.Dataset(od.Loader([(rocket, 0), (tmp_path / "bad.jpg", 1)], augment))
    with pytest.raises(tf.errors.DataLossError, match=r"bad\.jpg"):
        list(dataset)


def test_in_tf_function(tf):
    def total(dataset):
        result = 0
        for batch in dataset:
            result += tf.reduce_sum(batch)
        return result

    def new_dataset():
        return od.tensorflow.Dataset(od.Loader(counting(10), None, 3))

    assert tf.function(total)(new_dataset()) == 45
    inside = tf.function(lambda: total(new_dataset()))
    for _ in range(2):
        assert inside() == 45
        gc.collect()
    assert_array_equal(tf.function(lambda rest: next(rest))(iter(new_dataset())), [0, 1, 2])


def test_keras_fits(tf, make):
    layers, loader = tf.keras.layers, make()
    tf.keras.utils.set_random_seed(0)
    model = tf.keras.Sequential([layers.Flatten(), layers.Dense(1)])
    model.compile(tf.keras.optimizers.SGD(1e-3), "mse")
    losses = model.fit(od.tensorflow.Dataset(loader), epochs=6, verbose=0, shuffle=False)
    assert losses.history["loss"][-1] < losses.history["loss"][0]
    assert loader.stats().samples == 6 * 23


def test_a_checkpoint_of_an_iterator_resumes(tf, make, tmp_path):
    twin = make()
    expected = [*twin, *twin]
    iterator = iter(od.tensorflow.Dataset(loader := make()))
    same_batches(itertools.islice(iterator, 2), expected[:2])
    assert loader.state_dict()["position"] == 10
    path = tf.train.Checkpoint(iterator=iterator).write(tmp_path / "saved")
    dataset = od.tensorflow.Dataset(make(seed=9))
    tf.train.Checkpoint(iterator=(iterator := iter(dataset))).read(path)
    same_batches([*iterator, *dataset], expected[2:])


@pytest.mark.parametrize("taken", [0, 1, 3, 4])
@pytest.mark.parametrize("is_read", [False, True])
def test_a_checkpoint_resumes_from_anywhere_in_an_epoch(tf, tmp_path, taken, is_read):
    dataset = od.tensorflow.Dataset(od.Loader(by_epoch))
    next(iter(dataset))
    iterator = iter(dataset)
    assert flat(itertools.islice(iterator, taken)) == [10, 11, 12][:taken]
    path = tf.train.Checkpoint(iterator=iterator).write(tmp_path / "saved")
    dataset = od.tensorflow.Dataset(od.Loader(by_epoch))
    tf.train.Checkpoint(iterator=(iterator := iter(dataset))).read(path)
    if is_read or taken < 4:
        assert flat(iterator if is_read else dataset) == [10, 11, 12][taken:]
    assert flat(dataset) == [20, 21, 22]


def test_an_iterator_that_ends_does_not_give_out_the_epoch_of_another(tf):
    dataset = od.tensorflow.Dataset(od.Loader(by_epoch))
    first, second = iter(dataset), iter(dataset)
    begun = [next(first), next(second)]
    assert flat([*begun, *first, *dataset, *second]) == [0, 10, 1, 2, 20, 21, 22, 11, 12]


def test_iterators_that_begin_at_once_are_different_epochs(tf):
    dataset = od.tensorflow.Dataset(od.Loader(by_epoch))
    mixed = tf.data.Dataset.range(3).interleave(lambda _: dataset, 3, num_parallel_calls=3)
    assert sorted(flat(mixed)) == [0, 1, 2, 10, 11, 12, 20, 21, 22]


def test_a_loader_lasts_as_long_as_tensorflow_has_its_dataset(tf):
    loaders = [od.Loader(by_epoch) for _ in range(2)]
    alive = weakref.WeakSet(loaders)
    nested = tf.data.Dataset.from_tensor_slices([od.tensorflow.Dataset(each) for each in loaders])
    del loaders
    gc.collect()
    assert flat(nested.flat_map(lambda dataset: dataset)) == [0, 1, 2] * 2
    del nested
    gc.collect()
    od.tensorflow.Dataset(od.Loader(by_epoch))
    gc.collect()
    assert not alive


def test_an_exception_of_the_source_is_named(tf):
    samples = (np.int32({0: 0}[at]) for at in range(2))
    dataset = od.tensorflow.Dataset(od.Loader(samples), tf.TensorSpec([1], tf.int32))
    with pytest.raises(tf.errors.OpError, match="the source failed at sample 1: KeyError: 1"):
        list(dataset)


def test_a_skipped_file_is_logged(tf, rocket, augment, tmp_path, capfd):
    (tmp_path / "bad.jpg").write_text("hello")
    loader = od.Loader([(rocket, 0), (tmp_path / "bad.jpg", 1)], augment, on_error="skip")
    assert flat(labels for _, labels in od.tensorflow.Dataset(loader)) == [0, 0]
    assert f"skipped {tmp_path}/bad.jpg" in capfd.readouterr().err
    assert loader.stats().skipped == 1
    with pytest.warns(od.OpdockWarning, match=r"bad\.jpg"):
        od.ops.core.copy(np.zeros(1))  # Python hears of it at its next call


@pytest.mark.filterwarnings("error::opdock.OpdockWarning")
def test_a_loader_on_another_device(tf, make, mock):
    with od.fallback("allow"):
        loader = make(device=mock.device, arrays="opdock")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"is on mock:1, but .* on cpu"):
        iter(od.tensorflow.Dataset(loader))
    same_batches(od.tensorflow.Dataset(loader, fail_on_device_mismatch=False), make())
