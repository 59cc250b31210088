"""Runs the functions of `opdock check --reference`. Each request is JSON."""

import inspect
import json
import os
import runpy
from typing import Any

import numpy as np

import opdock as od

_functions: dict[str, Any] = {}


@od.python_op
def load(*, request: str) -> Any:
    _functions.update(runpy.run_path(os.fsdecode(bytes(json.loads(request)["file"]))))
    return np.array(True)


@od.python_op
def has(*, request: str) -> Any:
    return np.array(json.loads(request)["name"] in _functions)


@od.python_op
def run(*inputs: Any, request: str) -> Any:
    """The function gets the attributes that it has parameters for."""
    asked, given = json.loads(request), iter(inputs)
    if (function := _functions.get(asked["name"])) is None:
        raise LookupError(f"it has no function {asked['name']!r}")
    parameters = inspect.signature(function).parameters
    takes_all = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    attributes = {
        name: float(value["float"]) if isinstance(value, dict) else value
        for name, value in asked["attributes"].items()
        if takes_all or name in parameters
    }
    with np.errstate(all="ignore"):
        arrays = (next(given).copy() if is_given else None for is_given in asked["given"])
        results = function(*arrays, **attributes)
    return np.asarray((results if isinstance(results, tuple) else (results,))[asked["output"]])
