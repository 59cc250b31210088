"""Runs each libFuzzer target from a few valid inputs: briefly and from a fixed seed, or for
OPDOCK_FUZZ_SECONDS from any. `./dev fuzz` builds them."""

import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

ROOT = Path(__file__).parents[2]
TARGETS = ROOT / "build-address/tests/fuzz"
RUNS = 30_000


def chains():
    yield b"1image.gray weights=opencv | image.sobel border=replicate output=dx"
    yield b"1image.resize size=224,224 antialias=false|image.normalize mean=0.5,1,2e3 std=1"
    yield b'2core.add | core.cast dtype="float16" | core.transpose axes=2,0,1'
    yield b"3core.stack | image.pad size=4,4 value=-1 | image.flip | image.crop size=1,2"
    yield b'1codec.decode mode="r\\gb" max_pixels=9 | random.crop_box scale=0.1,1'
    yield b"1image.gaussian_blur size=3 sigma=1.5 | image.threshold value=3 | codec.encode"


def graphs():
    text = (ROOT / "tests/fixtures/graph_v1.json").read_text()
    yield text.encode()
    yield text.encode("utf-16")
    yield text.replace("[64.0]", '["inf",1e-3]').replace('"uint8"', '"float16"').encode()


def arrays():
    grid = np.arange(6).reshape(2, 3)
    for array in (grid.astype(">f4").T, grid > 2, grid.astype("c8"), np.uint16(1), grid[:0]):
        for version in ((1, 0), (3, 0)):
            file = io.BytesIO()
            np.lib.format.write_array(file, np.asarray(array), version)
            yield file.getvalue().removeprefix(b"\x93NUMPY")


def metadata():
    exif = Image.Exif()
    exif[0x0112] = 6
    xmp = '<rdf:Description tiff:Orientation="3"/><tiff:Orientation>8</tiff:Orientation>'
    yield exif.tobytes()
    yield xmp.encode()
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Raw profile type exif", f"\nexif\n9\n{exif.tobytes().hex()}", zip=True)
    texts.add_itxt("XML:com.adobe.xmp", xmp)
    for kind, options in [
        ("png", {"exif": exif}),
        ("png", {"pnginfo": texts}),
        ("jpeg", {"exif": exif, "xmp": xmp.encode()}),
    ]:
        file = io.BytesIO()
        Image.new("L", (1, 1)).save(file, kind, **options)
        yield file.getvalue()


def tensors():
    yield bytes([0, 0, 1, 8, 1, 0, 3, 4, 15, 5, 3, 3, 1])
    yield bytes([0, 1, 2, 32, 1, 3, 2, 7, 255, 9, 7])
    yield bytes([32, 0, 0, 64, 1, 0, 1, 128, *(2**40).to_bytes(8, "little"), 0])


SEEDS = {"chain": chains, "exif": metadata, "graph": graphs, "npy": arrays, "tensor": tensors}


@pytest.mark.slow
@pytest.mark.parametrize("name", SEEDS)
def test_no_input_breaks_it(name, tmp_path):
    if not (TARGETS / name).exists():
        pytest.skip("it is built by ./dev fuzz")
    for number, seed in enumerate(SEEDS[name]()):
        (tmp_path / f"seed{number}").write_bytes(seed)
    seconds = os.environ.get("OPDOCK_FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={RUNS}", "-seed=1"]
    options = ["-timeout=10", "-malloc_limit_mb=256", f"-artifact_prefix={TARGETS}/{name}-"]
    # Older sanitizers cannot start under the widest address randomisation of newer kernels.
    launcher = ["setarch", "--addr-no-randomize"]
    if not shutil.which("setarch") or subprocess.run([*launcher, "true"]).returncode != 0:
        launcher = []
    # libFuzzer limits ru_maxrss, which starts at the parent's. `timeout` is a small parent.
    parent = ["timeout", str(int(seconds or 0) + 600)]
    done = subprocess.run(
        [*parent, *launcher, TARGETS / name, *length, *options, tmp_path],
        env={"UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1", "PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr[-5000:]
    first, last = map(int, re.findall(r"(?:INITED|DONE) +cov: (\d+)", done.stderr))
    assert last > first
    print(f"{name}: {done.stderr.splitlines()[-1]}, {last} edges")
