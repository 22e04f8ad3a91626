"""K-means on vectors of length 1, with the number of clusters chosen by silhouette. It is seeded."""

from collections.abc import Mapping, Sequence

import numpy
from numpy.typing import NDArray

Matrix = NDArray[numpy.float32]
Labels = NDArray[numpy.intp]

_MOST_CLUSTERS = 8
_STARTS = 5
_ROUNDS = 30
# Under this, the texts have no groups to speak of.
_LEAST_SILHOUETTE = 0.04


def dense(vectors: Sequence[Mapping[str, float]]) -> Matrix:
    columns = {key: place for place, key in enumerate(sorted({key for each in vectors for key in each}))}
    rows = numpy.zeros((len(vectors), len(columns)), dtype=numpy.float32)
    for row, each in zip(rows, vectors, strict=True):
        row[[columns[key] for key in each]] = list(each.values())
    return rows


def _members(labels: Labels, k: int) -> Matrix:
    return numpy.eye(k, dtype=numpy.float32)[labels]


def _sums(rows: Matrix, labels: Labels, k: int) -> Matrix:
    """A column for each cluster. A matrix product would start threads, which crawl on a busy machine."""
    return numpy.stack([rows[labels == each].sum(axis=0) for each in range(k)], axis=1)


def _k_means(alike: Matrix, k: int, random: numpy.random.Generator) -> tuple[float, Labels]:
    """From a k-means++ start. A centre is a sum of rows, so the rows' cosines are all that it needs."""
    seeds = [int(random.integers(len(alike)))]
    while len(seeds) < k:
        far = numpy.maximum(1 - alike[seeds].max(axis=0).astype(float), 1e-9)
        seeds.append(int(random.choice(len(alike), p=far / far.sum())))
    labels = alike[seeds].argmax(axis=0)
    for _ in range(_ROUNDS):
        members, sums = _members(labels, k), _sums(alike, labels, k)
        lengths = numpy.sqrt(numpy.maximum((sums * members).sum(axis=0), 1e-9))
        before, labels = labels, (sums / lengths).argmax(axis=1)
        if (before == labels).all():
            break
    return float(lengths.sum()), labels


def _silhouette(alike: Matrix, labels: Labels, k: int) -> float:
    members, own = _members(labels, k), (numpy.arange(len(labels)), labels)
    sums, sizes = _sums(1 - alike, labels, k), members.sum(axis=0)
    within, between = sums[own] / (sizes[labels] - 1), sums / sizes
    between[own] = numpy.inf
    nearest = between.min(axis=1)
    return float(((nearest - within) / numpy.maximum(numpy.maximum(nearest, within), 1e-3)).mean())


def split(rows: Sequence[Sequence[float]] | Matrix, least: int) -> list[int]:
    """Each row's cluster. No cluster has fewer than `least` rows."""
    matrix = numpy.asarray(rows, dtype=numpy.float32)
    alike, random = matrix @ matrix.T, numpy.random.default_rng(0)
    best, found = _LEAST_SILHOUETTE, [0] * len(matrix)
    for k in range(2, min(_MOST_CLUSTERS, len(matrix) // least) + 1):
        _, labels = max((_k_means(alike, k, random) for _ in range(_STARTS)), key=lambda each: each[0])
        is_even = numpy.bincount(labels, minlength=k).min() >= least
        if is_even and (score := _silhouette(alike, labels, k)) > best:
            best, found = score, labels.tolist()
    return found
