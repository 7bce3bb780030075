import os
import threading

import pytest

from metalgo import compare, engine
from metalgo.evaluate import cache


class Uses:
    """Answers 0 after asking for a step, whether or not that fails."""

    name, version = "uses", "1"

    def __init__(self, step):
        self.step = step

    def __call__(self, items, run):
        return [0 for _ in run.ask(self.step, items)]


def test_a_hit_gives_the_same_figures_without_running(make, seen, cases):
    first = compare([make("a", wrong=[1], version="1")], cases)
    assert compare([make("a", version="1")], cases)["a"] == first["a"]
    assert seen["a"] == []


@pytest.mark.parametrize(("name", "version", "shift"), [("b", "1", 0), ("a", "2", 0), ("a", "1", 2)])
def test_name_version_and_content_are_in_the_key(make, seen, cases, name, version, shift):
    compare([make("a", version="1")], cases)
    compare([make(name, version=version)], [(item + shift, truth) for item, truth in cases])
    assert len(seen[name]) == 100


def test_what_is_never_cached(make, cases):
    compare([make("unversioned")], cases)
    compare([make("failing", crashes=[3], version="1")], cases)
    compare([Uses(make("failing step", crashes=[3]))], cases)
    assert not list(cache.folder().glob("*"))


def test_a_hit_still_charges_for_steps(make, seen, cases):
    seconds = [compare([Uses(make("step", cost=2))], cases)["uses"].seconds for _ in range(2)]
    assert (seconds, seen["step"]) == ([200, 200], [])


def test_a_damaged_entry_is_worked_out_again(make, cases):
    compare([make("a", version="1")], cases)
    (entry,) = cache.folder().iterdir()
    entry.write_bytes(b"damaged")
    assert compare([make("a", wrong=[1], version="1")], cases)["a"].errors == 1


def test_items_that_cannot_be_hashed_go_uncached():
    assert compare([engine(bool, version="1")], [(threading.Lock(), True)])["bool"].error == 0


def test_trimming_drops_the_least_recently_used():
    for age, key in enumerate("abc"):
        cache.store(key, bytes(1000))
        os.utime(cache.folder() / f"{key}.outputs", (age, age))
    (cache.folder() / "notes.txt").write_bytes(bytes(5000))
    cache.load("a")
    cache.trim(2500)
    assert {path.stem for path in cache.folder().iterdir()} == {"a", "c", "notes"}
