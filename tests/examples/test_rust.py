"""The Rust crate, its examples and its manual page."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
GRADIENTS = (
    "[[40, 80, 80, 40],\n [40, 80, 80, 40]]\n[[-40, -80, -80, -40],\n [-40, -80, -80, -40]]\n"
)


@pytest.fixture(scope="module")
def target():
    """The folder that cargo builds into."""
    if "OPDOCK_TEST_RUST" not in os.environ:
        pytest.skip("Rust has not been set up: need_rust in scripts/rust.sh does that for ./dev")
    return Path(os.environ["CARGO_TARGET_DIR"]) / "debug"


@pytest.fixture(scope="module")
def cargo(tool, target, build_dir):
    def run(package, *words, succeeds=True, program=tool.path):
        variables = {"OPDOCK": str(program), "OPDOCK_EXTRA_BACKEND": f"{build_dir}/tests/mock.so"}
        done = subprocess.run(
            ["cargo", *words],
            cwd=ROOT / package,
            env=tool.env | variables | {"RUST_BACKTRACE": "0"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    return run


@pytest.fixture(scope="module")
def demo(cargo, target):
    cargo("examples/rust_plugin", "build")
    return target / "libdemo.so"


@pytest.fixture(scope="module")
def faulty(cargo, target):
    cargo("bindings/rust", "build", "--example", "fixture")
    return target / "examples/libfixture.so"


def output_of(*command, env=None):
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_crate_passes_its_tests(cargo):
    counts = re.findall(r"test result: ok\. (\d+) passed", cargo("bindings/rust", "test"))
    # Unit tests, tests/host, tests/process.rs and the documentation's.
    assert [int(count) > 0 for count in counts] == [True] * 4


def test_the_host_runs_without_cargo(cargo, target):
    cargo("examples/rust_host", "build")
    assert output_of(target / "host", env={}) == GRADIENTS


@pytest.mark.parametrize("shape", [(), (0, 3), (37, 53)])
def test_the_plugin_scales(opdock, demo, rng, shape):
    x = np.asarray(rng.normal(size=shape), np.float32).T
    y = opdock.run("demo.scale factor=3", x, options=("--plugin", demo))
    np.testing.assert_array_equal(y, x * np.float32(3), strict=True)


def test_the_plugin_declares_an_example(opdock, demo):
    assert re.search(
        r"float32\[37,53\] +factor=3", opdock.text("info", "demo.scale", "--plugin", demo)
    )


def test_the_plugin_exports_one_symbol_and_links_nothing_of_opdock(demo):
    exported = output_of("nm", "--dynamic", "--defined-only", demo)
    assert [line.split()[-1] for line in exported.splitlines()] == ["opdock_plugin_entry"]
    assert " od_" not in output_of("nm", "--dynamic", "--undefined-only", demo)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", demo))
    assert needed
    assert not any("opdock" in library for library in needed)


def test_a_panic_is_an_error(opdock, faulty):
    np.save("x.npy", np.float32([1]))
    words = ("run", "--plugin", faulty, "fixture.misbehave how=panic", "x.npy", "-o", "y.npy")
    message = opdock(*words, status=1).stderr
    line = r"^opdock: error: .*fixture.misbehave \(node 0\): panicked: boom 1$"
    assert re.search(line, message, re.M)
    assert not Path("y.npy").exists()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("panic", "panicked: no description"),
        ("zero", "holds a zero byte"),
        ("variadic", "has a variadic or per-batch output"),
        ("untyped", "attribute 'nothing' has no type"),
        ("like", "'other' is like 'nobody'"),
    ],
)
def test_a_faulty_description_fails_the_load(opdock, faulty, fault, words):
    message = opdock.having(FIXTURE_FAULT=fault)("list", "--plugin", faulty, status=1).stderr
    assert words in message.partition("opdock: error: ")[2]


def test_an_installation_may_have_spaces_and_no_link(cargo, target, tool, tmp_path):
    """As a wheel under such a folder has."""
    folder = tmp_path / "site packages - copy"
    folder.mkdir()
    (folder / "include").symlink_to(tool.text("config", "--cflags").strip().removeprefix("-I"))
    library = Path(tool.text("config", "--plugin-dir").strip()).parents[1] / "libopdock.so.1"
    (folder / library.name).symlink_to(library)
    cflags = shlex.quote(f"-I{folder}/include")
    libs = shlex.quote(f"-L{folder} -Wl,-rpath,{folder} -l:{library.name}")
    program = folder / "opdock"
    program.write_text(
        f'#!/bin/sh\nif [ "$2" = --libs ]; then echo {libs}; else echo {cflags}; fi\n'
    )
    program.chmod(0o755)

    cargo("examples/rust_host", "build", program=program)
    assert f"[{folder}]" in output_of("readelf", "--dynamic", target / "host")
    assert output_of(target / "host", env={}) == GRADIENTS


def test_a_missing_installation_is_explained(cargo, tmp_path):
    message = cargo("examples/rust_host", "build", succeeds=False, program=tmp_path / "nothing")
    assert f"`{tmp_path}/nothing config --libs` failed" in message
    assert "set OPDOCK" in message


def test_the_manual_shows_the_examples():
    shown = re.findall(r"```(?:rust|toml)\n(.*?)```", (ROOT / "docs/rust.md").read_text(), re.S)
    files = ["host/src/main.rs", "host/build.rs", "plugin/src/lib.rs", "plugin/Cargo.toml"]
    assert shown == [(ROOT / f"examples/rust_{file}").read_text() for file in files]


def test_the_raw_bindings_are_those_of_todays_headers(target, build_dir, tmp_path):
    """Each constant's value, each struct's size and its members' offsets, and each function."""
    generated = ROOT / "bindings/rust/src/generated.rs"
    headers = re.sub(
        r"(?s)/\*.*?\*/", "", "".join(h.read_text() for h in (ROOT / "abi/opdock").glob("*.h"))
    )
    facts = [(name, name) for name in re.findall(r"(\bOD_\w+) = ", headers)]
    for name in re.findall(r"struct (od_\w+) \{", headers):
        facts.append((f"sizeof(struct {name})", f"size_of::<{name}>()"))
        body = re.search(rf"(?s)pub struct {name} \{{(.*?)\n\}}", generated.read_text())[1]
        for member in re.findall(r"(?m)^    pub (\w+):", body):
            facts.append(
                (
                    f"offsetof(struct {name}, {member.rstrip('_')})",
                    f"std::mem::offset_of!({name}, {member})",
                )
            )
    functions = re.findall(r"OD_EXPORT [^(;]*\b(od_\w+)\(", headers)
    assert [name for name in functions if f"pub fn {name}(" not in generated.read_text()] == []

    lines = "".join(f'printf("%ld\\n", (long)({c}));' for c, _ in facts)
    includes = "".join(
        f"#include <{h}>\n" for h in ("opdock/opdock.h", "opdock/plugin.h", "stdio.h")
    )
    (tmp_path / "a.c").write_text(f"{includes}int main(void) {{ {lines} }}")
    lines = "".join(f'println!("{{}}", {rust});' for _, rust in facts)
    (tmp_path / "b.rs").write_text(f"{generated.read_text()}fn main() {{ {lines} }}")
    output_of("cc", f"-I{build_dir}/runtime/opdock/include", tmp_path / "a.c", "-o", tmp_path / "a")
    output_of("rustc", "-Awarnings", "--edition=2021", tmp_path / "b.rs", "-o", tmp_path / "b")
    assert output_of(tmp_path / "a") == output_of(tmp_path / "b") != ""
