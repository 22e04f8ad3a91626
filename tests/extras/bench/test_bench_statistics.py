"""The bench's statistics, held to SciPy's."""

import numpy as np
import pytest
from scipy import stats

from sia.dispatch.advice_learning import holm
from sia.extras.bench import significance


@pytest.mark.parametrize("wins, losses", [(1, 0), (5, 0), (6, 0), (3, 3), (2, 9), (40, 22), (700, 610)])
def test_mcnemar_is_the_exact_binomial_test(wins, losses):
    assert significance.mcnemar(wins, losses) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


@pytest.mark.parametrize("size", [1, 2, 6, 15, 40])
def test_wilcoxon_without_ties(size):
    differences = np.random.default_rng(size).normal(0.3, 1, size)
    expected = stats.wilcoxon(differences, method="exact").pvalue
    assert significance.wilcoxon(differences) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_wilcoxon_with_ties_and_zeros(seed):
    differences = np.append(np.random.default_rng(seed).integers(-2, 4, 5), [0, 1, 1]).astype(float)
    expected = stats.wilcoxon(differences, method=stats.PermutationMethod(n_resamples=np.inf)).pvalue
    assert significance.wilcoxon(differences) == pytest.approx(expected)


def test_wilcoxon_on_many_ties_meets_the_normal_approximation():
    differences = np.random.default_rng(1).integers(-9, 11, 300).astype(float)
    expected = stats.wilcoxon(differences, method="approx").pvalue
    assert significance.wilcoxon(differences) == pytest.approx(expected, abs=0.003)


def test_no_difference_is_no_evidence():
    assert significance.mcnemar(0, 0) == significance.wilcoxon([0, 0]) == significance.wilcoxon([]) == 1


def test_rounding_error_breaks_no_tie():
    assert significance.signed_ranks([0.3 - 0.2, 0.1 - 0.2, 0.1 + 0.2 - 0.3]) == [3, -3]


def test_the_interval_is_the_percentile_bootstrap_and_is_seeded():
    values = np.random.default_rng(2).lognormal(size=40)
    expected = stats.bootstrap((values,), np.mean, method="percentile", rng=3).confidence_interval
    found = significance.estimate(values)
    assert (found["low"], found["high"]) == pytest.approx(tuple(expected), rel=0.02)
    assert found == significance.estimate(values[::-1])
    assert significance.estimate([1, 0]) == {"mean": 0.5, "low": None, "high": None}


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
