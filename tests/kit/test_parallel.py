import os

import pytest

from metalgo.errors import InputError
from metalgo_kit.parallel import parallel_map


@pytest.mark.parametrize(("items", "jobs"), [([1], 2), ([1, 2], 1), ([], None)])
def test_one_item_or_one_job_starts_no_pool(items, jobs):
    assert parallel_map(lambda _: os.getpid(), items, jobs=jobs) == [os.getpid()] * len(items)


def test_workers_keep_the_order_and_use_one_thread_each(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    results = parallel_map(lambda n: (n, os.environ["OMP_NUM_THREADS"]), range(9), jobs=2)
    assert results == [(n, "1") for n in range(9)]


def test_an_error_in_a_worker_arrives_as_itself():
    def fail(item):
        raise InputError(f"bad {item}")

    with pytest.raises(InputError, match="bad"):
        parallel_map(fail, "ab", jobs=2)
