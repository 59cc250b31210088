"""Runs RMSNorm as a node of an ONNX model."""

import numpy as np
import onnx
import onnxruntime

import opdock as od

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 21, "opdock": 1]>
    normalize (float[length, 32] x, float[32] weight) => (float[length, 32] y) {
        normal = opdock.rms_norm <eps = 1e-5> (x, weight)
        y = Relu(normal)
    }
""")
model.graph.node[0].op_type = "norms.rms_norm"  # ONNX's text has no way to write the dot

options = onnxruntime.SessionOptions()
od.onnxruntime.register(options, ["norms.rms_norm"])
session = onnxruntime.InferenceSession(model.SerializeToString(), options)

x = np.random.default_rng(0).standard_normal((7, 32), np.float32)
(y,) = session.run(None, {"x": x, "weight": np.full(32, 2, np.float32)})
expected = np.maximum(2 * x / np.sqrt(np.mean(x * x, -1, keepdims=True) + 1e-5), 0)
print(f"{abs(y - expected).max():.6f} from NumPy's result")
