"""A real Dask cluster on loopback, whose workers have a working folder and a cache of their own."""

import os
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import joblib
import pytest

from metalgo.errors import InputError, MetalgoError, UsageError
from metalgo_kit.outside import UserFunction
from metalgo_kit.parallel import WorkerDied, as_completed, parallel_map
from metalgo_kit.streams import warn

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def for_apps(*always, among=("ecg", "seg", "ocr", "compress", "table")):
    cases = [pytest.param(name, marks=() if name in always else pytest.mark.thorough) for name in among]
    return pytest.mark.parametrize("app", cases, indirect=True)


def local_cluster(workers, **options):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "allowed_failures": 1},
        silence_logs=50,
        **options,
    )


@pytest.fixture(autouse=True)
def slow_connections(monkeypatch):
    monkeypatch.setattr("metalgo_kit.cluster._SECONDS_TO_CONNECT", 120)


@pytest.fixture(scope="module")
def address(tmp_path_factory, trapped):
    home = tmp_path_factory.mktemp("worker")
    with (
        # Otherwise a killed worker that is slow to come back, or is killed again, is closed for good.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1 day"}),
        local_cluster(2, env=trapped | {"METALGO_CACHE": str(home)}) as cluster,
    ):
        with distributed.Client(cluster, set_as_default=False) as client:
            client.run(os.chdir, home)
        yield cluster.scheduler_address


@pytest.fixture
def dask_backend(address):
    with distributed.Client(address), joblib.parallel_config(backend="dask"):
        yield


@for_apps("ecg")
def test_run_gives_the_local_outputs_though_a_worker_is_killed(app, metalgo, files, address):
    Path("kill-worker").touch()
    result = metalgo(f"{app.run} -o out --scheduler {address}")
    assert result.status == 0, result.err
    assert not Path("kill-worker").exists()
    assert files("out") == app.expected


@for_apps()
def test_compare_gives_the_local_figures_though_a_worker_is_killed(app, error_counts, address):
    line = app.labelled.format("compare")
    Path("kill-worker").touch()
    assert error_counts(f"{line} --scheduler {address}") == error_counts(f"{line} --jobs 1")
    assert not Path("kill-worker").exists()


@for_apps(among=("ecg", "seg", "ocr", "table"))
def test_fit_gives_the_local_figures_though_a_worker_is_killed(app, error_counts, address):
    line = app.labelled.format("fit")
    Path("kill-worker").touch()
    assert error_counts(f"{line} -o far --scheduler {address}") == error_counts(f"{line} -o near --jobs 1")
    assert not Path("kill-worker").exists()


@pytest.mark.parametrize("trap", ["crash", pytest.param("kill-workers", marks=pytest.mark.thorough)])
def test_an_item_that_kills_every_worker_fails_alone(dask_backend, tmp_path, monkeypatch, trap):
    monkeypatch.chdir(tmp_path)
    paths = [Path(f"{name}.txt") for name in "abcd"]
    for path in *paths, Path(trap):
        path.write_text(path.stem)
    results = dict(as_completed(Path.read_text, paths, jobs=None, label="", quiet=True))
    assert isinstance(results.pop(1), WorkerDied)
    assert results == {0: "a", 2: "c", 3: "d"}


def test_joblibs_dask_backend_is_honoured_and_errors_and_warnings_come_back(dask_backend, capsys):
    def fail(item):
        raise InputError(f"bad {item}")

    (cache,) = parallel_map(lambda text: warn(text) or os.environ["METALGO_CACHE"], ["far away"])
    assert Path(cache).name.startswith("worker")
    assert "warning: far away" in capsys.readouterr().err
    with pytest.raises(InputError, match="bad a"):
        parallel_map(fail, "a")


@pytest.mark.thorough
def test_workers_that_outlive_a_command_load_an_edited_engine(address, tmp_path):
    from metalgo_kit.cluster import connected

    for text in "old", "edited":
        (tmp_path / "mine.py").write_text(f"def read(item): return {text!r}")
        with connected(address):
            assert parallel_map(UserFunction("mine:read", str(tmp_path)), range(4)) == [text] * 4


def test_a_worker_with_another_version_is_refused(dask_backend, monkeypatch):
    monkeypatch.setattr("metalgo_kit.cluster.version", lambda name: "0.0.1")
    with pytest.raises(UsageError, match=r"must have metalgo 0\.0\.1, not"):
        parallel_map(abs, [1])


def test_a_cluster_that_has_no_worker_ends_the_run(monkeypatch):
    from metalgo_kit.cluster import connected

    monkeypatch.setattr("metalgo_kit.cluster._SECONDS_BETWEEN_CHECKS", 0.05)
    monkeypatch.setattr("metalgo_kit.cluster._SECONDS_WITHOUT_WORKERS", 0.05)
    with (
        local_cluster(0) as cluster,
        connected(cluster.scheduler_address),
        pytest.raises(MetalgoError, match="start one with `dask worker`"),
    ):
        parallel_map(abs, [1])


def test_a_cluster_that_closes_ends_the_run(monkeypatch):
    from metalgo_kit.cluster import active_client, connected

    monkeypatch.setattr("metalgo_kit.cluster._SECONDS_TO_CONNECT", 1)  # also how long it tries to reconnect
    with local_cluster(0) as cluster, ExitStack() as connection:
        while not active_client():
            with suppress(UsageError):
                connection.enter_context(connected(cluster.scheduler_address))
        cluster.close()
        with pytest.raises(MetalgoError, match="connection to the scheduler is lost"):
            parallel_map(abs, [1])


def test_a_scheduler_that_does_not_answer(metalgo, monkeypatch):
    monkeypatch.setattr("metalgo_kit.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"127.0.0.1:{mute.getsockname()[1]}"
        result = metalgo(f"ecg run in -o out --scheduler {address}")
    assert result.status == 2
    assert f"none answers at {address}" in result.err


def test_without_dask_the_extra_is_named(metalgo, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = metalgo("ecg run in -o out --scheduler unused")
    assert result.status == 2
    assert "`cluster` extra" in result.err
