"""What the operator should give. `opdock check` derives the gradient from this too."""

from typing import Any

import numpy as np


def rms_norm(x: Any, weight: Any, eps: float) -> Any:
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + eps) * weight
