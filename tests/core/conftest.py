from uuid import uuid4

import pytest

from metalgo import engine


class Clock:
    """Time that passes only when an engine spends it."""

    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr("metalgo.run.perf_counter", clock := Clock())
    return clock


@pytest.fixture(autouse=True)
def empty_cache(private_cache, tmp_path_factory, monkeypatch):
    """Only named, not made: `tmp_path` would list every earlier test's folder."""
    monkeypatch.setenv("METALGO_CACHE", str(tmp_path_factory.getbasetemp() / f"cache-{uuid4().hex}"))


@pytest.fixture
def seen():
    """The items that each engine from `make` was called on."""
    return {}


@pytest.fixture
def make(clock, seen):
    """Make an engine that gives a number's parity, except where it is `wrong` or `crashes`."""

    def make(name, *, wrong=(), crashes=(), cost=1.0, version=None):
        seen[name] = []

        def parity(number):
            seen[name].append(number)
            clock.now += cost
            if number in crashes:
                raise RuntimeError("boom")
            return (number + (number in wrong)) % 2

        return engine(parity, name=name, version=version)

    return make


@pytest.fixture
def cases():
    return [(number, number % 2) for number in range(100)]
