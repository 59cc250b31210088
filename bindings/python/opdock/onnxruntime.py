"""Operators as custom operators of ONNX Runtime, in the domain `opdock`, under their full names."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _native, _ops
from ._errors import UnsupportedError

__all__ = ["register"]

_LIBRARY_DIRECTORY = 0


def register(session_options: Any, names: str | Iterable[str | _ops.Op] | None = None) -> None:
    """Makes operators available to the sessions that are made with these options.

    Args:
        session_options: An `onnxruntime.SessionOptions`.
        names: One operator or several; by default all that are loaded. They run on the CPU.
    """
    library = Path(_native.directory(_LIBRARY_DIRECTORY), "libopdock_onnxruntime.so")
    if not library.exists():
        raise UnsupportedError(
            "this opdock was built without ONNX Runtime's header; install the wheel, or build "
            "with -Donnxruntime_include=FOLDER"
        )
    given = _ops.list_ops() if names is None else [names] if isinstance(names, str) else names
    found = [_ops.op(each.name if isinstance(each, _ops.Op) else each).name for each in given]
    session_options.add_session_config_entry("opdock.operators", ",".join(dict.fromkeys(found)))
    session_options.register_custom_ops_library(str(library))
