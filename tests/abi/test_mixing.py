"""Plugins, hosts and runtimes of different versions and compilers, together."""

import platform
import shutil
import subprocess

import pytest

# The key is the first word of Philox4x32-10 for a counter and a key of zeros.
PRINTED = """\
old.add 2 of old, cpu int32
27 17 7; input 'x': 12 bytes
3 14
2 2 old.add: expected a vector
old.key 1 of old, cpu
6627e8d5
"""


def run(host, plugin, library_folder):
    env = {"LD_LIBRARY_PATH": str(library_folder)}
    done = subprocess.run([host, plugin], env=env, capture_output=True, text=True)
    return done.stdout + done.stderr


@pytest.fixture
def compile_pair(released, build_dir, dlpack_flag, tmp_path):
    """The fixtures' sources, built with some compiler against some headers."""

    def build(compiler, include):
        if not shutil.which(compiler):
            pytest.skip(f"{compiler} comes with ./dev test --all")
        host, plugin = (tmp_path / f"{compiler}-{include.name}-{kind}" for kind in ("host", "so"))
        command = [compiler, "-std=c99", "-O2", "-Wall", "-Werror", f"-I{include}", dlpack_flag]
        subprocess.run(
            [*command, "-shared", "-fPIC", released / "plugin.c", "-o", plugin], check=True
        )
        link = [f"-L{build_dir}/runtime", "-lopdock"]
        subprocess.run([*command, released / "host.c", *link, "-o", host], check=True)
        return host, plugin

    return build


@pytest.fixture
def committed(released):
    folder = released / platform.machine()
    if not folder.is_dir():
        pytest.skip(f"no binaries of 1.0 were kept for {platform.machine()}")
    return folder / "host", folder / "plugin.so"


@pytest.fixture(scope="module")
def later_runtime(later_source, dlpack_flag):
    runtime = later_source / "runtime"
    defines = ['-DOPDOCK_VERSION="1.7.0"']
    defines += [f'-DOPDOCK_{folder}_FROM_LIBDIR="."' for folder in ("INCLUDE", "PACKAGES")]
    command = ["c++", "-std=c++20", "-fPIC", "-w", *defines, "-I../abi", "-I.", dlpack_flag]
    sources = [path for path in runtime.rglob("*.cpp") if not {"cuda", "vulkan"} & {*path.parts}]
    # As one file, which reads each header once.
    (runtime / "all.cc").write_text("".join(f'#include "{path}"\n' for path in sorted(sources)))
    link = ["-shared", "-pthread", "-Wl,--version-script=exports.map", "-ldl"]
    subprocess.run([*command, "all.cc", *link, "-o", "libopdock.so.1"], cwd=runtime, check=True)
    return runtime


def test_the_released_binaries_run_on_todays_runtime(committed, build_dir, opdock):
    assert run(*committed, build_dir / "runtime") == PRINTED
    assert opdock.json("check", committed[1])["passed"] == 2


def test_the_released_binaries_run_on_a_later_runtime(committed, later_runtime):
    assert run(*committed, later_runtime) == PRINTED


def test_later_code_that_needs_nothing_new_runs_on_todays_runtime(
    compile_pair, later_source, released, build_dir
):
    new_host, new_plugin = compile_pair("gcc", later_source / "abi")
    old_host, old_plugin = compile_pair("gcc", released / "include")
    for pair in ((old_host, new_plugin), (new_host, old_plugin), (new_host, new_plugin)):
        assert run(*pair, build_dir / "runtime") == PRINTED


def test_gcc_and_clang_mix(compile_pair, released, build_dir):
    gcc, clang = (compile_pair(name, released / "include") for name in ("gcc", "clang"))
    for pair in ((gcc[0], clang[1]), (clang[0], gcc[1])):
        assert run(*pair, build_dir / "runtime") == PRINTED
