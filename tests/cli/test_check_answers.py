"""`opdock check` finds wrong answers, and right ones pass."""

import json
import sys
from pathlib import Path

import pytest

REFERENCE = ("--reference", str(Path(__file__).parents[1] / "fixtures/answers.py"))


@pytest.fixture
def check(opdock, build_dir):
    def run(plugin, names, *options, status):
        wanted = [word for name in names for word in ("--op", f"{plugin}.{name}")]
        words = "check", build_dir / f"tests/{plugin}.so", "--json", *wanted, *options
        done = opdock.having(OPDOCK_PYTHON=sys.executable)(*words, status=status)
        return [op["devices"][0] for op in json.loads(done.stdout)["operators"]]

    return run


@pytest.mark.parametrize(
    ("name", "options", "kind", "message"),
    [
        ("wrong_formula", REFERENCE, "reference", "output 'y' differs in 1 of"),
        ("narrow_sum", REFERENCE, "reference", "output 'y' differs"),
        ("overflows", REFERENCE, "reference", "output 'y' differs"),
        ("divides_by_zero", REFERENCE, "reference", "with zeros, output 'y' differs"),
        ("wrong_gradient", (), "gradient", "the gradient of input 'x' is"),
        ("wrong_gradient", REFERENCE, "gradient", "but differences give"),
        ("lost_tail", (), "gradient", "the gradient of input 'x' is 0 at"),
        ("lost_clamp", (), "gradient", "but differences give 0"),
        ("lost_gradient", (), "gradient", "unknown operator 'answers.absent'"),
        ("crashes_on_ties", (), "crash", "with ties, the process died of signal 6"),
        ("all_nan", (), "nan", "output 'y' is all NaN"),
        ("leaks", (), "leak", "each call leaves about 32 bytes of the heap behind"),
    ],
)
def test_a_planted_fault_is_caught_and_replayed(check, name, options, kind, message):
    (result,) = check("answers", [name], *options, status=1)
    (finding,) = result["findings"]
    assert (finding["kind"], message in finding["message"]) == (kind, True), finding
    assert ("--reference" in finding["replay"]) == bool(options)
    case = ["--test", finding["case"]["test"], "--inputs", finding["case"]["inputs"]]
    assert check("answers", [name], *options, *case, status=1)[0]["findings"][0]["kind"] == kind
    assert name != "narrow_sum" or "bfloat16" in finding["case"]["inputs"]


@pytest.mark.parametrize("options", [("--seed", "1"), REFERENCE, (*REFERENCE, "--seed", "2")])
def test_their_honest_twins_pass(check, options):
    names = [
        "gelu",
        "mean",
        "softmax",
        "softmax_backward",
        "relu",
        "logarithm",
        "unit",
        "frees",
        "tolerant",
    ]
    assert [result["status"] for result in check("answers", names, *options, status=0)] == [
        "passed"
    ] * 9


def test_updates_bounds_and_float8_pass(check):
    names = ["store", "add_to", "positives", "power", "to_e4m3", "dequantize", "row_sums"]
    assert all(result["cases"] > 10 for result in check("model", names, status=0))
    assert check("model", ["overstates"], status=1)[0]["findings"][0]["kind"] == "shape-rule"


@pytest.mark.parametrize(
    ("source", "note"),
    [("", "it has no function 'relu'"), ("def relu(x): return x.nothing", "has no attribute")],
)
def test_an_operator_that_the_reference_never_ran_is_unchecked(check, source, note):
    Path("mine.py").write_text(source)
    (result,) = check("answers", ["relu"], "--reference", "mine.py", status=1)
    assert (result["status"], note in result["note"]) == ("unchecked", True)


@pytest.mark.parametrize(("source", "message"), [(None, "No such file"), ("def (", "SyntaxError")])
def test_a_reference_that_cannot_run_is_an_error(opdock, source, message):
    if source:
        Path("mine.py").write_text(source)
    error = opdock.having(OPDOCK_PYTHON=sys.executable).refuses(
        1, "check", "--op", "core.add", "--reference", "mine.py"
    )
    assert "cannot run the reference mine.py" in error
    assert message in error
