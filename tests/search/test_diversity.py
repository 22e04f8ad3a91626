import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.search.search import select_diverse


def cosine(vectors):
    unit = numpy.array(vectors, dtype=float)
    unit /= numpy.linalg.norm(unit, axis=1, keepdims=True)
    return lambda first, second: float(unit[first] @ unit[second])


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_a_different_result_overtakes_a_near_copy_on_any_scale(scale):
    similarity = cosine([[0, 0, 1], [1, 0.1, 0], [1, 0, 0]])
    assert select_diverse([5 * scale, 9 * scale, 10 * scale], similarity, 3) == [2, 0, 1]


def test_copies_go_last_and_still_fill_the_list():
    similarity = cosine([[1, 0], [1, 0], [0, 1], [1, 1], [1, 0]])
    assert select_diverse([9, 7, 0.002, 0.001, 8], similarity, 10) == [0, 2, 3, 4, 1]


def test_ties_keep_their_order_and_the_limit_holds():
    assert select_diverse([1, 1, 1], lambda *_: 0.0, 2) == [0, 1]
    assert select_diverse([1, 1, 1], lambda *_: 0.0, 0) == []
    assert select_diverse([], lambda *_: 0.0, 5) == []


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=8), st.integers(0, 10_000))
def test_each_pick_gives_the_largest_determinant(relevance, seed):
    items = range(len(relevance))
    similarity = cosine(numpy.random.default_rng(seed).normal(0.5, 1, (len(items), 12)))
    kernel = numpy.array([[relevance[i] * similarity(i, j) * relevance[j] for j in items] for i in items])
    order = select_diverse(relevance, similarity, len(items))
    for step in items:
        subsets = [[*order[:step], item] for item in order[step:]]
        volumes = [numpy.linalg.det(kernel[numpy.ix_(each, each)]) for each in subsets]
        assert volumes[0] == pytest.approx(max(volumes), rel=1e-6, abs=0)


@given(st.lists(st.floats(-1, 1), min_size=36, max_size=36))
def test_any_similarity_gives_each_item_once(table):
    order = select_diverse([1, 2, 6, 3, 4, 5], lambda first, second: table[6 * first + second], 6)
    assert (order[0], sorted(order)) == (2, [0, 1, 2, 3, 4, 5])
