import os
import subprocess
import sys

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


def test_one_job_limits_a_library_that_was_loaded_since_the_last_call(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    script = (
        "from threadpoolctl import threadpool_info\n"
        "from metalgo_kit.parallel import parallel_map\n"
        "parallel_map(abs, [1], jobs=1)\n"
        "import scipy.linalg\n"
        "(pools,) = parallel_map(lambda _: threadpool_info(), [1], jobs=1)\n"
        "assert all(pool['num_threads'] == 1 for pool in pools), pools"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_error_in_a_worker_arrives_as_itself():
    def fail(item):
        raise InputError(f"bad {item}")

    with pytest.raises(InputError, match="bad"):
        parallel_map(fail, "ab", jobs=2)
