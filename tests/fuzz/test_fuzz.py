"""Runs each libFuzzer target from a few valid inputs: briefly and from a fixed seed, or for
OPDOCK_FUZZ_SECONDS from any. `./dev fuzz` builds them."""

import io
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from bmp_writer import with_runs
from PIL import Image, PngImagePlugin

ROOT = Path(__file__).parents[2]
TARGETS = ROOT / "build-address/tests/fuzz"
RUNS = 30_000
IMAGE_RUNS = 2_000


def chains():
    yield b"1image.gray weights=opencv | image.sobel border=replicate output=dx"
    yield b"1image.resize size=224,224 antialias=false|image.normalize mean=0.5,1,2e3 std=1"
    yield b'2core.add | core.cast dtype="float16" | core.transpose axes=2,0,1'
    yield b"3core.stack | image.pad size=4,4 value=-1 | image.flip | image.crop size=1,2"
    yield b'1codec.decode mode="r\\gb" max_pixels=9 | random.crop_box scale=0.1,1'
    yield b"1image.gaussian_blur size=3 sigma=1.5 | image.threshold value=3 | codec.encode"
    yield b'1core.formula formula="a = shape[0] / 2; pick(a < 3, -a, max(a, 1e3)), i" repeat=2'


def graphs():
    text = (ROOT / "tests/fixtures/graph_v1.json").read_text()
    yield text.encode()
    yield (ROOT / "tests/fixtures/graph_v2.json").read_bytes()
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


def jpegs():
    """Each is taken by the CPU's decoder and the GPU's. One has several groups of pieces."""
    rng = np.random.default_rng(0)
    photo = skimage.data.chelsea()
    for number, sampling in enumerate(["444", "422", "440", "420"] * 3):
        pixels = photo[100 : 101 + 3 * number, 150 : 187 - 3 * number]
        options = {
            cv2.IMWRITE_JPEG_SAMPLING_FACTOR: getattr(
                cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}"
            ),
            cv2.IMWRITE_JPEG_QUALITY: [5, 75, 100][number % 3],
            cv2.IMWRITE_JPEG_RST_INTERVAL: number // 4,
            cv2.IMWRITE_JPEG_OPTIMIZE: number % 2,
        }
        file = cv2.imencode(".jpg", pixels, [n for pair in options.items() for n in pair])[1]
        yield rng.bytes(2) + bytes(4) + file.tobytes()
    exif = Image.Exif()
    exif[0x0112] = 7
    for pixels, options in [
        (photo[:20, :30], {"exif": exif, "qtables": [[300] * 64]}),
        (photo[:144, :200, 0], {"quality": 95}),
    ]:
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "jpeg", **options)
        yield rng.bytes(6) + file.getvalue()


def images():
    photo = Image.fromarray(skimage.data.chelsea()[100:109, 150:163])
    modes = {"bmp": "1 L P RGB RGBA", "gif": "P", "tiff": "1 P LA RGB CMYK I;16 F", "webp": "RGBA"}
    for kind, names in modes.items():
        for mode in names.split():
            file = io.BytesIO()
            photo.convert(mode).save(file, kind)
            yield file.getvalue()
    yield with_runs(np.asarray(photo)[..., 0] // 64, 4)


def archives():
    yield b"a-{08..11}-{x,y}.tar"
    for dialect in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        file = io.BytesIO()
        with tarfile.open(fileobj=file, mode="w", format=dialect) as archive:
            image, link = tarfile.TarInfo(60 * "a/" + "b.jpg"), tarfile.TarInfo("c.png")
            image.size, link.type, link.linkname = 3, tarfile.LNKTYPE, "c.cls"
            archive.addfile(image, io.BytesIO(b"abc"))
            archive.addfile(tarfile.TarInfo("c.cls"))
            archive.addfile(link)
        yield file.getvalue()[:3584]


SEEDS = {"chain": chains, "exif": metadata, "graph": graphs, "npy": arrays, "tensor": tensors}
SEEDS |= {"jpeg": jpegs, "image": images, "tar": archives}


@pytest.mark.slow
def test_the_jpeg_decoders_take_their_seeds_under_the_sanitizers(tmp_path, rocket):
    seeds = [*jpegs(), bytes(6) + rocket.read_bytes(), b"\1\x27bad!" + rocket.read_bytes()]
    done = run("jpeg", write(seeds, tmp_path), OPDOCK_FUZZ_SEEDS="1")
    assert done.stderr.count("Executed") == len(seeds)


def write(seeds, folder):
    paths = [folder / f"seed{number}" for number in range(len(seeds))]
    for path, seed in zip(paths, seeds, strict=True):
        path.write_bytes(seed)
    return paths


def run(name, words, seconds=0, **variables):
    if not (TARGETS / name).exists():
        pytest.skip("it is built by ./dev fuzz")
    options = ["-timeout=10", "-malloc_limit_mb=256", f"-artifact_prefix={TARGETS}/{name}-"]
    # Older sanitizers cannot start under the widest address randomisation of newer kernels.
    launcher = ["setarch", "--addr-no-randomize"]
    if not shutil.which("setarch") or subprocess.run([*launcher, "true"]).returncode != 0:
        launcher = []
    # libFuzzer limits ru_maxrss, which starts at the parent's. `timeout` is a small parent.
    parent = ["timeout", str(seconds + 600)]
    variables |= {"UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1", "PATH": os.environ["PATH"]}
    done = subprocess.run(
        [*parent, *launcher, TARGETS / name, *options, *words],
        env=variables,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr[-5000:]
    return done


@pytest.mark.slow
@pytest.mark.parametrize("name", SEEDS)
def test_no_input_breaks_it(name, tmp_path):
    write(list(SEEDS[name]()), tmp_path)
    seconds = int(os.environ.get("OPDOCK_FUZZ_SECONDS", "0"))
    runs = IMAGE_RUNS if name in ("jpeg", "image", "tar") else RUNS
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={runs}", "-seed=1"]
    done = run(name, [*length, tmp_path], seconds)
    first, last = map(int, re.findall(r"(?:INITED|DONE) +cov: (\d+)", done.stderr))
    assert last > first
    print(f"{name}: {done.stderr.splitlines()[-1]}, {last} edges")
