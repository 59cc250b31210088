"""Python operators for hosts that are not Python, and .py files of them."""

import ctypes
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import opdock as od

OPS = '''
import dataclasses

import numpy as np
import opdock as od

kept = []

@dataclasses.dataclass
class Settings:
    top: int = 255

@od.python_op(name="mine.running_sum")
def running_sum(x):
    """Adds every input so far."""
    kept.append(x)
    return od.ops.core.copy(sum(kept))

@od.python_op
def invert(x, *, top=Settings().top):
    print("inverting")
    return top - x

od.python_op(lambda x: np.int32(1 // 0), name="fails")

if __name__ == "__main__":
    raise SystemExit("not as a plugin")
'''


@pytest.fixture
def cli(opdock):
    Path("ops.py").write_text(OPS)
    np.save("x.npy", np.uint8([[0, 10], [20, 30]]))
    return opdock.having(OPDOCK_PYTHON=sys.executable)


def test_c_code_in_the_process_calls_a_named_operator(named, build_dir, capfd):
    library = ctypes.CDLL(str(build_dir / "tests/libhost.so"))
    named(lambda x: x[::-1] * 2, "test.reverse")
    assert library.run_named(b"test.reverse") == 0
    assert capfd.readouterr().out == "6 4 2\n" * 2


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("mine.running_sum", ["1 2 3", "2 4 6"]),
        ("ops.fails", ["ops.fails: ZeroDivisionError: "] * 2),
    ],
)
def test_a_c_host_loads_a_file(cli, build_dir, name, lines):
    command = [build_dir / "tests/host", "ops.py", name]
    done = subprocess.run(command, env=cli.env, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    found = done.stdout.splitlines()
    assert [line[: len(start)] for line, start in zip(found, lines, strict=True)] == lines


def test_the_command_runs_and_describes_a_file(cli):
    words = ("run", "ops.invert top=100 | core.transpose axes=1,0", "x.npy", "-o", "y.npy")
    assert cli.text(*words, "--plugin", "ops.py") == "inverting\n"
    assert np.load("y.npy").tolist() == [[100, 80], [90, 70]]
    assert "Adds every input so far." in cli.text("info", "mine.running_sum", "--plugin", "ops.py")
    message = cli.refuses(1, "run", "ops.fails", "x.npy", "-o", "z.npy", "--plugin", "ops.py")
    assert "ZeroDivisionError" in message
    assert "ops.py, line 24" in message


def test_the_commands_own_log_is_kept(cli, build_dir):
    tool = cli.having(
        OPDOCK_PYTHON=sys.executable,
        OPDOCK_PLUGIN_PATH="ops.py",
        OPDOCK_EXTRA_BACKEND=build_dir / "tests/mock.so",
    )
    done = tool("run", "ops.invert", "x.npy", "-o", "y.npy", "--device", "mock:1")
    assert done.stderr.startswith("opdock: warning: ops.invert: it has no mock kernel")
    assert np.load("y.npy").tolist() == [[255, 245], [235, 225]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def broken(:\n", "SyntaxError: "),
        ("\nimport not_a_module\n", "No module named 'not_a_module'"),
        ("import sys\nsys.exit(0)\n", "SystemExit: 0"),
        ("import opdock\nopdock.python_op(abs, name='core.add')\n", "'core.add' is taken"),
    ],
)
def test_a_bad_file_is_named(cli, source, message):
    Path("bad.py").write_text(source)
    found = cli.refuses(1, "list", "--plugin", "bad.py")
    assert "cannot load plugin bad.py: " in found
    assert message in found


@pytest.mark.parametrize(
    ("program", "reason"), [("/nowhere/python", "cannot be run"), ("true", "did not answer")]
)
def test_a_python_that_cannot_start_is_named(cli, program, reason):
    message = cli.having(OPDOCK_PYTHON=program).refuses(1, "list", "--plugin", "ops.py")
    assert f"cannot start Python: {program} {reason}" in message


def test_the_command_starts_no_python_without_such_a_file(cli):
    assert "image.sobel" in cli.having(OPDOCK_PYTHON="/nowhere/python").text("list")


def test_a_file_is_a_plugin_in_python_too(tmp_path):
    path = tmp_path / "my ops.py"
    (tmp_path / "neighbour_of_ops.py").write_text("ONE = 1\n")
    before = list(sys.path)
    for step, encoding in ((1, "utf-8-sig"), (2, "utf-8")):
        source = f"""
            import opdock
            from neighbour_of_ops import ONE  # é
            add = opdock.python_op(lambda x: x + ONE * {step})
        """
        path.write_text(textwrap.dedent(source), encoding=encoding, newline="\r\n")
        with od.load(path) as plugin:
            assert plugin.ops == ["my_ops.add"]
            assert od.ops.my_ops.add(np.arange(1)).tolist() == [step]
    assert "my_ops.add" not in od.list_ops()
    assert sys.path == before


def test_a_file_gets_its_own_neighbours_as_they_are_now(tmp_path):
    for folder, value in (("first", 1), ("second", 2), ("second", 3), ("second", 3)):
        (tmp_path / folder).mkdir(exist_ok=True)
        source = f"import opdock\nopdock.python_op(lambda x: x + {value}, name='beside.add')\n"
        (tmp_path / folder / "beside.py").write_text(source)
        (tmp_path / folder / "top.py").write_text("import beside\n")
        with od.load(tmp_path / folder / "top.py"):
            assert od.ops.beside.add(np.arange(1)).tolist() == [value]


def test_a_native_plugin_beside_a_file_hides_no_module(python, build_dir, tmp_path):
    (folder := tmp_path / "plugins").mkdir()
    for name in ("colorsys", "helper"):
        (folder / f"{name}.so").write_bytes((build_dir / "plugins/random.so").read_bytes())
    (folder / "helper.py").write_text("VALUE = 7")
    (folder / "mine.py").write_text(
        "import colorsys, helper\nprint(colorsys.ONE_THIRD, helper.VALUE)"
    )
    assert python("od.load('plugins/mine.py')") == f"{1 / 3} 7"


def test_a_file_that_fails_leaves_nothing(tmp_path):
    path = tmp_path / "half.py"
    path.write_text("import opdock\nopdock.python_op(abs, name='half.done')\n1 / 0\n")
    with pytest.raises(od.PluginError, match=r"ZeroDivisionError.*half\.py, line 3"):
        od.load(path)
    assert "half.done" not in od.list_ops()


def test_the_plugin_path_may_name_a_file_or_nothing(python, tmp_path):
    (tmp_path / "ops.py").write_text(OPS)
    code = """
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            print(od.ops.mine.running_sum(np.arange(2)), "gone.so" in str(caught[0].message))
    """
    path = os.pathsep.join(str(tmp_path / name) for name in ("ops.py", "gone.so"))
    assert python(code, OPDOCK_PLUGIN_PATH=path) == "[0 1] True"
