"""What `meson install` leaves, used from a prefix that has been moved."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

HOST = """
#include <opdock/opdock.h>
#include <stdio.h>

int main(void) {
  od_op* op;
  if (od_op_find("image.sobel", &op) != OD_OK) return 1;
  puts(od_op_plugin(op)->path);
  od_op_release(op);
  return 0;
}
"""


def output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def exported(library):
    return [line.split()[-1] for line in output("nm", "-D", "--defined-only", library).splitlines()]


def test_the_main_job_runs(prefix, rocket, tmp_path):
    output(prefix / "bin/opdock", "run", "image.gray", rocket, "-o", "gray.png", cwd=tmp_path)
    assert np.array_equal(Image.open(tmp_path / "gray.png"), Image.open(rocket).convert("L"))


def test_a_c99_host_builds_with_the_flags_of_config(prefix, tmp_path):
    (tmp_path / "host.c").write_text(HOST)
    flags = [output(prefix / "bin/opdock", "config", kind) for kind in ("--cflags", "--libs")]
    strict = ["-std=c99", "-pedantic-errors", "-Wall", "-Wextra", "-Werror"]
    output("cc", *strict, "host.c", *" ".join(flags).split(), "-o", "host", cwd=tmp_path)
    assert Path(output(tmp_path / "host").strip()) == prefix / "lib/opdock/plugins/image.so"


def test_each_header_stands_alone_and_no_struct_has_hidden_padding(prefix):
    include = prefix / "include"
    assert (include / "dlpack/LICENSE").is_file()
    check = ["-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{include}"]
    for header in (include / "opdock").glob("*.h"):
        output("cc", *check, "-xc", "-std=c99", "-pedantic-errors", "-Wpadded", header)
    for header in (include / "opdock").rglob("*.hpp"):
        output("c++", *check, "-xc++", "-std=c++20", "-", input=f'#include "{header}"')


def test_the_library_is_small_links_little_and_exports_only_its_api(prefix, tmp_path):
    library = prefix / "lib/libopdock.so.1"
    assert all(name.startswith("od_") for name in exported(library))
    needed = output("readelf", "-d", library)
    assert not any(name in needed for name in ("libcuda", "libvulkan", "libpython", "libhwy"))
    output("strip", "-o", tmp_path / "stripped", library)
    assert (tmp_path / "stripped").stat().st_size < 2_000_000


@pytest.mark.parametrize("name", ["core", "image", "codec", "random", "python"])
def test_a_plugin_exports_one_symbol_and_links_no_opdock_cuda_or_python(prefix, name):
    plugin = prefix / f"lib/opdock/plugins/{name}.so"
    assert exported(plugin) == ["opdock_plugin_entry"]
    needed = output("readelf", "-d", plugin)
    assert not any(name in needed for name in ("libopdock", "libcuda", "libpython"))


def test_the_package_and_a_python_file_work_from_the_moved_prefix(prefix, tmp_path):
    package = next(prefix.rglob("opdock/__init__.py")).parent
    (tmp_path / "ops.py").write_text(
        "import opdock\nprint(opdock.__file__, opdock.get_include())\n"
    )
    env = {"OPDOCK_PYTHON": sys.executable}
    found = output(prefix / "bin/opdock", "list", "--plugin", "ops.py", cwd=tmp_path, env=env)
    assert found.split()[:2] == [str(package / "__init__.py"), str(prefix / "include")]
