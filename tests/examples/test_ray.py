"""examples/ray, on a Ray of this machine alone."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

EXAMPLE = Path(__file__).parents[2] / "examples/ray/predict.py"


@pytest.mark.slow
def test_each_file_gets_the_class_that_timms_transform_gives_it(tmp_path, build_dir, rng):
    pytest.importorskip("ray.data", reason="it comes with ./dev test --all")
    import timm

    (photos := tmp_path / "photos").mkdir()
    for at in range(12):
        pixels = rng.integers(0, 256, (2, 2 + at, 3), "uint8")
        Image.fromarray(pixels).resize((90 + at, 70)).save(photos / f"{at}.jpg")

    env = os.environ | {"PYTHONPATH": str(build_dir / "bindings/python"), "RAY_ADDRESS": "local"}
    # It reports to nobody, and listens on the loopback address alone.
    env |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    # Reading needs a core beside the model's.
    env |= {"RAY_OVERRIDE_RESOURCES": '{"CPU": 2}'}
    command = [sys.executable, EXAMPLE, photos, "--model", "test_vit", "--untrained"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    model = runpy.run_path(str(EXAMPLE))["Classifier"]("test_vit", False, "cpu").model
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    expected = {
        str(path): str(model(transform(Image.open(path))[None]).argmax().item())
        for path in photos.rglob("*.jpg")
    }
    assert len(set(expected.values())) > 1
    assert dict(re.findall(r"(\S+): class (\d+)", done.stdout)) == expected
