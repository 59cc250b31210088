"""core.formula computes as Python does."""

import math

import numpy as np
import pytest

import opdock as od

IMAGE = np.empty((30, 40, 3), np.uint8)
NAMES = {name: getattr(math, name) for name in ("floor", "ceil", "sin", "cos", "tan", "radians")}


def compute(formula, *values, **attributes):
    return (
        od.from_dlpack(od.ops.core.formula(IMAGE, *values, formula=formula, **attributes))
        .numpy()
        .tolist()
    )


def random_formula(rng, depth):
    if depth == 0:
        return str(rng.choice(["x0", "x1[1]", "shape[1]", "2.5", "1e-2", "7"]))
    a, b = (random_formula(rng, rng.integers(depth)) for _ in range(2))
    forms = [f"{a} {sign} {b}" for sign in "+-*"] + [
        f"({a}) / 3",
        f"-{a}",
        f"({a} <= {b})",
        f"min({a},{b})",
        f"max({a}, {b})",
    ]
    return str(rng.choice(forms + [f"{name}({a})" for name in [*NAMES, "abs", "int", "round"]]))


def test_random_formulas(rng):
    for _ in range(500):
        formula = random_formula(rng, 5).replace("<=", "+ 0 <=")
        values = {"x0": rng.normal(), "x1": rng.normal(size=2).tolist(), "shape": IMAGE.shape}
        assert compute(formula, values["x0"], np.array(values["x1"])) == eval(
            formula, NAMES | values
        ), formula


def test_names_lists_and_tables():
    assert compute(
        "a = x0 + 1; a = a * a; a == 9, pick(x0, 5, 6, 7), float32(0.1)", np.int32(2)
    ) == [1, 7, float(np.float32(0.1))]
    assert compute("i * x0", np.bool_(True), repeat=3, dtype="int32") == [0, 1, 2]
    assert compute("sqrt(i), exp(log(1))", repeat=2) == [[0, 1], [1, 1]]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "at character 1, expected a number"),
        ("1 +", "at character 4"),
        ("(1", "expected '\\)'"),
        ("1 2", "expected an operator"),
        ("a = 1", "expected ';'"),
        ("2 * foo", "character 5, expected a name that is known, and not 'foo'"),
        ("min(1)", "another number of arguments"),
        ("(" * 5000, "levels of nesting"),
        ("1" * 70_000, "over the limit"),
        ("x1", "reads x1, but got 1 values"),
        ("x0", "as one number"),
        ("x0[2]", "that has shape 2"),
        ("shape[3]", "reads shape\\[3\\]"),
        ("pick(2, 1, 1)", "pick got 2"),
        ("1 / 2", "gives 0.5"),
        ("1 / 0", "gives inf"),
    ],
    ids=lambda text: text[:12],
)
def test_mistakes(formula, message):
    with pytest.raises(od.Error, match=message):
        compute(formula, np.zeros(2), dtype="int32")
