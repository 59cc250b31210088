"""A loader as a `tf.data.Dataset`."""

from . import _bridging

_bridging.need_extra("tensorflow")

import ctypes
import functools
import uuid
from collections.abc import Iterator
from typing import Any, ClassVar

import tensorflow as tf

from ._compiling import compiled
from ._errors import ArgumentTypeError, ArgumentValueError, OutOfMemoryError
from ._loader import Loader

__all__ = ["Dataset"]


@functools.cache
def _library() -> tuple[Any, ctypes.CDLL]:
    flags, link = tf.sysconfig.get_compile_flags(), tf.sysconfig.get_link_flags()
    sources = {"dataset_op.cpp": flags, "batches.cpp": [*flags, "-std=c++20"]}
    path = compiled("tensorflow", f"{tf.__version__} {tf.version.GIT_VERSION}", sources, link)
    ops, functions = tf.load_op_library(path), ctypes.CDLL(path)
    functions.opdock_tensorflow_share.argtypes = ctypes.c_char_p, ctypes.c_void_p, ctypes.c_char_p
    functions.opdock_tensorflow_share.restype = ctypes.c_void_p
    functions.opdock_tensorflow_release.argtypes = (ctypes.c_void_p,)
    functions.opdock_tensorflow_is_used.argtypes = (ctypes.c_char_p,)
    functions.opdock_tensorflow_is_used.restype = ctypes.c_bool
    return ops, functions


class _Token:
    """The name by which a graph finds the loader, while this or TensorFlow's dataset lasts."""

    # A loader keeps its iterable, and TensorFlow may have a dataset after Python has dropped it.
    _outlived: ClassVar[dict[bytes, Loader]] = {}

    def __init__(self, loader: Loader, functions: ctypes.CDLL) -> None:
        self._loader, self._functions, self.name = loader, functions, uuid.uuid4().hex.encode()
        self._shared = functions.opdock_tensorflow_share(
            self.name, loader._handle.address(), (loader.device or "cpu").encode()
        )
        if self._shared is None:
            raise OutOfMemoryError("Dataset: out of memory")

    def __del__(self) -> None:
        self._functions.opdock_tensorflow_release(self._shared)
        self._outlived[self.name] = self._loader
        for name in list(self._outlived):
            if not self._functions.opdock_tensorflow_is_used(name):
                self._outlived.pop(name, None)


def _inferred_signature(loader: Loader) -> Any:
    advice = "so give it an output_signature"
    if isinstance(loader.source, Iterator):
        raise ArgumentValueError(f"Dataset: a look at the iterator would use it up, {advice}")
    batch = loader._peek()
    if batch is None:
        raise ArgumentValueError(f"Dataset: the loader has no batch to look at, {advice}")
    specs = []
    outputs = loader.graph.outputs if loader.graph else ()
    for at, field in enumerate(batch if isinstance(batch, tuple) else [batch]):
        if isinstance(field, list):
            raise ArgumentValueError(
                f"Dataset: the samples in array {at} of a batch differ in shape, which a tf.Tensor "
                "cannot hold; resize or pad them in the graph"
            )
        shape = list(field.shape)
        # Only a per-batch output may have a first axis that is not the samples.
        is_fixed = at < len(outputs) and outputs[at].per_batch and shape[:1] != [loader.batch_size]
        if shape and not loader._options["drop_last"] and not is_fixed:
            shape[0] = None
        specs.append(tf.TensorSpec(shape, field.dtype))
    return tuple(specs) if isinstance(batch, tuple) else specs[0]


class Dataset(tf.data.Dataset):  # type: ignore[misc, unused-ignore]
    """The loader's batches, on the device of the enclosing `tf.device`. An iterator is an epoch.

    Args:
        loader: Its `arrays` is not used.
        output_signature: Any structure with a `tf.TensorSpec` for each array of a batch, to which
            each batch is held. By default it is that of the first batch, with any batch size.
        fail_on_device_mismatch: With False, batches are copied from the loader's device.
    """

    def __init__(
        self, loader: Loader, output_signature: Any = None, *, fail_on_device_mismatch: bool = True
    ) -> None:
        if not isinstance(loader, Loader):
            raise ArgumentTypeError(f"Dataset: loader is {loader!r}; expected an opdock.Loader")
        if output_signature is None:
            output_signature = _inferred_signature(loader)
        # To tf.data a list is one tensor.
        if isinstance(output_signature, list):
            output_signature = tuple(output_signature)
        specs = tf.nest.flatten(output_signature)
        if not specs or not all(isinstance(spec, tf.TensorSpec) for spec in specs):
            raise ArgumentTypeError(
                f"Dataset: output_signature is {output_signature!r}; expected tf.TensorSpecs"
            )
        self._signature, self._token = output_signature, _Token(loader, _library()[1])
        if not tf.executing_eagerly():
            # A traced function outlives this object.
            tf.compat.v1.add_to_collection("opdock_loaders", self._token)
        super().__init__(
            _library()[0].opdock_dataset(
                loader=self._token.name,
                fail_on_device_mismatch=bool(fail_on_device_mismatch),
                output_types=[spec.dtype for spec in specs],
                output_shapes=[spec.shape for spec in specs],
            )
        )

    @property
    def element_spec(self) -> Any:
        return self._signature

    def _inputs(self) -> list[Any]:
        return []
