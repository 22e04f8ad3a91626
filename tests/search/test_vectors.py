import subprocess
import sys

import numpy
import pytest

from sia.base.errors import Refusal
from sia.search.vectors import Vectors


@pytest.fixture
def path(tmp_path):
    file = tmp_path / "cache" / "vectors.db"
    with Vectors(str(file)) as vectors:
        vectors.reset("compass", 2)
        vectors.add(["north", "right", "east", "west"], [[0, 1], [2, 0], [1, 0], [-1, 0]])
    return file


def test_vectors_are_kept_by_key(path):
    with Vectors(str(path)) as vectors:
        assert vectors.model == "compass"
        assert vectors.missing(["up", "east", "down", "up"]) == ["up", "down"]
        vectors.remove(["west", "unknown"])
        vectors.add(["north"], numpy.array([[0, 0.5]], dtype=numpy.float32))
        vectors.add([], [])
        assert vectors.keys() == {"north", "right", "east"}
        assert {key: list(row) for key, row in vectors.get(["north", "west"]).items()} == {"north": [0, 0.5]}


def test_the_nearest_come_first_and_ties_go_by_key(path):
    with Vectors(str(path)) as vectors:
        assert vectors.nearest([3, 0], 9) == [("east", 1), ("right", 1), ("north", 0), ("west", -1)]
        assert vectors.nearest([0, 0], 1) == [("east", 0)]
        assert vectors.nearest([1, 0], 0) == []


def test_a_new_model_starts_empty_and_the_old_one_finds_nothing(path):
    with Vectors(str(path)) as vectors:
        vectors.reset("globe", 3)
        vectors.add(["up"], [[0, 0, 1]])
        assert (vectors.model, vectors.keys(), vectors.nearest([1, 0], 5)) == ("globe", {"up"}, [])


def test_a_bad_batch_stores_nothing(path):
    with Vectors(str(path)) as vectors:
        with pytest.raises(ValueError, match="2 dimensions"):
            vectors.add(["good", "bad"], [[1, 1], [1, 1, 1]])
        assert vectors.missing(["good"]) == ["good"]


def test_the_first_pass_keeps_close_neighbours(path):
    matrix = numpy.random.default_rng(1).normal(size=(2000, 128))
    with Vectors(str(path)) as vectors:
        vectors.reset("noise", 128)
        vectors.add(map(str, range(2000)), matrix)
        found = vectors.nearest(matrix[7] + matrix[900] + matrix[1999], 3)
    assert {key for key, _ in found} == {"7", "900", "1999"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"not a database" * 500,
        lambda data: data[:5000],
        lambda data: data[:32768].ljust(len(data), b"\xff"),
        lambda data: data[:63] + b"\x09" + data[64:],
    ],
    ids=["other bytes", "cut short", "late pages", "another format"],
)
def test_a_damaged_file_starts_empty(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with Vectors(str(path)) as vectors:
        assert (vectors.nearest([1, 0], 5), vectors.keys(), vectors.model) == ([], set(), None)
        vectors.reset("compass", 2)
        vectors.add(["east"], [[1, 0]])
        assert vectors.nearest([1, 0], 5) == [("east", 1)]


def test_a_link_is_replaced_and_its_target_left_alone(path):
    before = path.read_bytes()
    link = path.with_name("link.db")
    link.symlink_to(path)
    with Vectors(str(link)) as vectors:
        assert vectors.model is None
        vectors.reset("other", 2)
    assert (path.read_bytes(), link.is_symlink()) == (before, False)


def test_a_folder_in_the_way_is_refused(tmp_path):
    with pytest.raises(Refusal, match="cannot be used"), Vectors(str(tmp_path)):
        pass


def test_processes_share_a_new_file_and_import_nothing_heavy(tmp_path):
    script = """
import sys
from sia.search.vectors import Vectors
with Vectors(sys.argv[1]) as vectors:
    for number in range(15):
        key = f"{sys.argv[2]}{number}"
        vectors.add([key], [[1, number]])
        assert key in vectors.keys()
assert not {"numpy", "sqlite3"} & set(sys.modules)
"""
    file = str(tmp_path / "vectors.db")
    writers = [subprocess.Popen([sys.executable, "-c", script, file, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    with Vectors(file) as vectors:
        assert len(vectors.keys()) == 45
