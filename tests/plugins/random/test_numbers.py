"""Random numbers have their distributions, and never change."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import opdock as od

random = od.ops.random
MANY = np.empty((20_000, 1, 1, 1), np.uint8)
ONE = np.empty((30, 40, 3), np.uint8)


def draw(name, x=MANY, seed=0, **attributes):
    return od.from_dlpack(getattr(random, name)(x, seed=seed, **attributes)).numpy()


@pytest.mark.parametrize(
    ("name", "attributes", "distribution"),
    [
        ("uniform", {"low": -2, "high": 3}, stats.uniform(-2, 5)),
        ("normal", {"mean": 9, "std": 0.5}, stats.norm(9, 0.5)),
        *(
            ("beta", {"alpha": a, "beta": b}, stats.beta(a, b))
            for a, b in [(0.2, 0.2), (0.8, 0.8), (1, 1), (0.5, 4), (300, 20)]
        ),
    ],
    ids=lambda given: str(given) if isinstance(given, str | dict) else "",
)
def test_real_numbers(name, attributes, distribution):
    first, second = draw(name, count=2, **attributes).T
    assert min(stats.kstest(x, distribution.cdf).pvalue for x in (first, second)) > 0.001
    assert abs(stats.spearmanr(first, second).statistic) < 0.03


def test_a_tiny_alpha_gives_the_ends_and_no_nan():
    values = draw("beta", alpha=1e-6, beta=1e-6)
    assert (np.minimum(values, 1 - values) < 1e-9).mean() > 0.999
    assert values.mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("weights", [None, [1, 0, 2.5, 0.5]])
def test_choices_and_orders(weights):
    shares = np.array(weights or [1] * 4) / 4
    counts = np.bincount(draw("choice", count=4, weights=weights), minlength=4)
    assert not counts[shares == 0].any()
    assert stats.chisquare(counts[shares > 0], len(MANY) * shares[shares > 0]).pvalue > 0.001
    orders = Counter(
        tuple(order[:2]) for order in draw("permutation", count=4, weights=weights).tolist()
    )
    pairs = list(itertools.permutations(np.flatnonzero(shares).tolist(), 2))
    expected = [len(MANY) * shares[a] * shares[b] / (1 - shares[a]) for a, b in pairs]
    assert stats.chisquare([orders[pair] for pair in pairs], expected).pvalue > 0.001


def test_operators_with_one_key_are_independent():
    values = [draw(name) for name in ("uniform", "normal", "beta", "coin")] + [
        draw("choice", count=9)
    ]
    assert np.abs(np.corrcoef(values) - np.eye(5)).max() < 0.03


def test_erasing_boxes_fit_or_are_empty():
    boxes = draw(
        "erase_box", np.empty((5000, 3, 9, 20), np.uint8), layout="chw", p=0.7, scale=(0.1, 0.6)
    )
    assert (boxes >= 0).all()
    assert (boxes[:, :2] + boxes[:, 2:] <= (9, 20)).all()
    assert (boxes[:, 2:] < (9, 20)).all()
    assert (boxes[:, 2] > 0).mean() == pytest.approx(0.7, abs=0.03)


def test_the_values_for_a_seed_are_those_of_every_release():
    found = [draw(name, ONE, 7).tolist() for name in ("uniform", "normal", "beta")]
    found += [
        draw(name, ONE, 7, **options).tolist()
        for name, options in [
            ("beta", {"alpha": 0.3}),
            ("choice", {"count": 1000}),
            ("choice", {"weights": [*range(50)]}),
            ("permutation", {"count": 5}),
            ("permutation", {"weights": [1, 2, 3, 4]}),
            ("erase_box", {"p": 1}),
        ]
    ]
    assert found == [
        0.46314450203073354,
        -0.8999643683715716,
        0.3760368362909878,
        0.046887121720643,
        570,
        37,
        [0, 2, 4, 3, 1],
        [3, 1, 0, 2],
        [12, 6, 11, 26],
    ]


@pytest.mark.parametrize(
    ("name", "attributes", "message"),
    [
        ("uniform", {"low": 2}, "'low' is 2, above 'high'"),
        ("uniform", {"high": np.inf}, "'high'"),
        ("normal", {"std": -1}, "'std'"),
        ("normal", {"mean": np.nan}, "'mean'"),
        ("beta", {"alpha": 0}, "'alpha'"),
        ("choice", {}, "'count' or 'weights'"),
        ("choice", {"weights": [0, 0]}, "only zeros"),
        ("permutation", {"count": 3, "weights": [1]}, "has 1 items; expected 3"),
    ],
)
def test_bad_attributes(name, attributes, message):
    with pytest.raises(od.ArgumentValueError, match=message):
        draw(name, ONE, **attributes)
