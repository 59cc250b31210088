"""Runs opdock's operators on NumPy, PyTorch, CuPy and JAX arrays, with no copy.

import opdock as od

edges = od.ops.image.sobel(od.ops.image.gray(photo))
"""

import importlib as _importlib
from typing import TYPE_CHECKING as _TYPE_CHECKING

from . import _native, recipes
from ._callbacks import PythonOp, python_op
from ._descriptions import (
    Argument,
    Attribute,
    Copy,
    Explanation,
    Kernel,
    KernelChoice,
    PluginInfo,
)
from ._devices import (
    DeviceInfo,
    PoolStats,
    Stream,
    current_stream,
    describe_devices,
    devices,
    pool_stats,
    set_pool_cap,
    trim,
)
from ._errors import (
    ArgumentTypeError,
    ArgumentValueError,
    DataError,
    DeviceError,
    DLPackError,
    Error,
    FileError,
    GradientError,
    MissingFileError,
    MissingLibraryError,
    NotFoundError,
    OpdockWarning,
    OutOfMemoryError,
    PluginError,
    UnsupportedError,
    VersionError,
)
from ._graphs import Graph, GraphPlan, GraphStep
from ._loader import Loader, LoaderStats, Skipped
from ._namespaces import ops
from ._native import Tensor, empty, from_dlpack
from ._ops import Op, Prepared, list_ops, op
from ._plugins import Plugin, load, plugins
from ._preview import preview
from ._recording import GraphValue
from ._settings import fallback, get_include, num_threads, set_num_threads
from ._sources import FileList, ImageFolder
from ._switch import switch
from ._tar import Tar
from ._tracing import trace
from ._transforms import from_transform
from ._values import Spec

__version__: str = _native.version

if _TYPE_CHECKING:
    from . import jax as jax
    from . import onnxruntime as onnxruntime
    from . import tensorflow as tensorflow
    from . import torch as torch
else:

    def __getattr__(name: str) -> object:
        """The bridges import their frameworks, so each waits for its first use."""
        if name in ("jax", "onnxruntime", "tensorflow", "torch"):
            return _importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Argument",
    "ArgumentTypeError",
    "ArgumentValueError",
    "Attribute",
    "Copy",
    "DLPackError",
    "DataError",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "Explanation",
    "FileError",
    "FileList",
    "GradientError",
    "Graph",
    "GraphPlan",
    "GraphStep",
    "GraphValue",
    "ImageFolder",
    "Kernel",
    "KernelChoice",
    "Loader",
    "LoaderStats",
    "MissingFileError",
    "MissingLibraryError",
    "NotFoundError",
    "Op",
    "OpdockWarning",
    "OutOfMemoryError",
    "Plugin",
    "PluginError",
    "PluginInfo",
    "PoolStats",
    "Prepared",
    "PythonOp",
    "Skipped",
    "Spec",
    "Stream",
    "Tar",
    "Tensor",
    "UnsupportedError",
    "VersionError",
    "current_stream",
    "describe_devices",
    "devices",
    "empty",
    "fallback",
    "from_dlpack",
    "from_transform",
    "get_include",
    "list_ops",
    "load",
    "num_threads",
    "op",
    "ops",
    "plugins",
    "pool_stats",
    "preview",
    "python_op",
    "recipes",
    "set_num_threads",
    "set_pool_cap",
    "switch",
    "trace",
    "trim",
]
