"""The CUDA toolkit's libraries, as peers."""

import ctypes
import ctypes.util
import os
from pathlib import Path


def find_library(name: str) -> ctypes.CDLL | None:
    """From the toolkit, or else from the system's search path."""
    folder = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64"
    path = next(map(str, folder.glob(f"lib{name}.so*")), None) or ctypes.util.find_library(name)
    return None if path is None else ctypes.CDLL(path)
