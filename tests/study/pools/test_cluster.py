"""A real scheduler and two worker processes on loopback."""

import os
import platform
import resource
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pytest

import fsbench
from fsbench.store.files import Store
from tests.helpers import (
    HOLDING_METHOD,
    Finished,
    holders,
    planted,
    start,
    stored,
    wait_until,
    write_csv,
)

distributed = pytest.importorskip("distributed")

DATA = "--data cohort.csv --target group --top 3 --format csv"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """The workers start in a folder of their own, as on a machine without the user's files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("workers"))
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
        cluster = distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options)
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def locally(cli, tmp_path, monkeypatch):
    write_csv(tmp_path / "cohort.csv", *planted(shift=1))

    def run(command):
        with monkeypatch.context() as patch:
            patch.setenv("FSBENCH_HOME", str(tmp_path / "local"))
            return cli(f"{command} --jobs 1").out

    return run


@pytest.fixture
def held(cli, client, locally, tmp_path, monkeypatch):
    """A driver whose workers have finished some fits and wait in others, and its command."""
    monkeypatch.syspath_prepend(tmp_path)
    module = f"travelling_{tmp_path.name}"
    Path(f"{module}.py").write_text(HOLDING_METHOD)
    Path("hold").touch()
    method = f"--method {module}:Holding --set folder={tmp_path}"
    command = f"evaluate {method} {DATA} --repeats 6 --classifier svc"
    client.wait_for_workers(2)
    driver = start(f"{command} --cluster {client.scheduler.address}")
    wait_until(lambda: holders(tmp_path) or driver.poll() is not None)
    yield driver, command
    Path("hold").unlink(missing_ok=True)
    driver.kill()


def data_held(client):
    """How many data sets each worker holds."""
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    return [sum(name.startswith("fsbench") for name in names) for names in plugins.values()]


def test_workers_compute_the_local_table(cli, client, locally, home):
    on_cluster = f"--cluster {client.scheduler.address} --device cpu"
    command = f"evaluate --method sabce --set epochs=40 --set learning_rate=0.03 {DATA} --repeats 4"
    assert cli(f"{command} {on_cluster}").out == locally(f"{command} --device cpu")
    store = Store(home / "runs")
    records = [*store.records("selections"), *store.records("evaluations")]
    assert {record.about["process"] for record in records} == set(client.run(os.getpid).values())
    assert data_held(client) == [0, 0]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Dask only retunes glibc")
def test_a_worker_reuses_the_memory_of_temporaries(cli, client, locally):
    def page_faults_of_temporaries():
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        for _ in range(100):
            np.ones(2**17)  # 256 pages
        return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before

    cli(f"train --method anova {DATA} --repeats 1 --cluster {client.scheduler.address}")
    assert client.submit(page_faults_of_temporaries).result() < 1000


def test_an_edited_method_is_run_as_edited(cli, client, locally):
    Path("edited.py").write_text(
        "import numpy as np\nimport edited_helper\n\n"
        "class Favourite:\n    def fit(self, X, y):\n"
        "        self.scores_ = np.arange(X.shape[1]) == edited_helper.COLUMN\n"
    )
    command = "select --method edited:Favourite --data cohort.csv --target group --top 1"
    for column in (2, 25):
        Path("edited_helper.py").write_text(f"COLUMN = {column}\n")
        driver = start(f"{command} --repeats 4 --format csv --cluster {client.scheduler.address}")
        (row,) = Finished(*driver.communicate()).rows
        assert (row["feature"], row["frequency"]) == (f"g{column}", "1.0")


def test_a_method_installed_in_another_version_is_refused(
    cli, client, locally, tmp_path, monkeypatch
):
    for side in ("ours", "theirs"):
        (tmp_path / side).mkdir()
        (tmp_path / side / "two_versions.py").write_text(f"{HOLDING_METHOD}# {side}\n")
    monkeypatch.syspath_prepend(tmp_path / "ours")
    client.run(lambda: sys.path.append(str(tmp_path / "theirs")))
    run = cli(f"train --method two_versions:Holding {DATA} --cluster {client.scheduler.address}", 2)
    assert "has another version of two_versions:Holding" in run.err


def test_a_lost_driver_resumes_and_its_data_are_freed(cli, client, held, locally):
    driver, command = held
    connected = client.cluster.scheduler.clients
    before = len(connected)
    driver.kill()
    wait_until(lambda: len(connected) < before)
    assert data_held(client) == [1, 1]

    Path("hold").unlink()
    resumed = cli(f"{command} --cluster {client.scheduler.address}")
    assert "Computing 4 fits; 2 stored already" in resumed.err
    assert resumed.out == locally(command)
    assert data_held(client) == [0, 0]


def test_a_killed_worker_costs_only_its_unfinished_fits(held, locally, home, tmp_path):
    driver, command = held
    finished = {path: path.read_bytes() for path in stored(home)}
    os.kill(holders(tmp_path)[0], signal.SIGKILL)
    Path("hold").unlink()
    out, err = driver.communicate()
    assert driver.returncode == 0, err
    assert out == locally(command)
    assert len(finished) == 2
    assert all(path.read_bytes() == content for path, content in finished.items())


def test_a_worker_with_another_version_is_refused(cli, client, locally, monkeypatch):
    monkeypatch.setattr(fsbench, "__version__", "9.9")
    run = cli(f"train --method anova {DATA} --cluster {client.scheduler.address}", 2)
    assert "but this is fsbench 9.9" in run.err


def test_an_unreachable_scheduler_is_an_error(cli, locally, monkeypatch):
    monkeypatch.setattr("fsbench.study.pools.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        run = cli(f"train --method anova {DATA} --cluster 127.0.0.1:{closed.getsockname()[1]}", 1)
    assert "No Dask scheduler answers" in run.err


def test_a_local_cluster_starts_and_ends_by_itself(locally):
    command = f"evaluate --method anova {DATA} --repeats 2 --classifier svc"
    driver = start(f"{command} --cluster local --jobs 1")
    out, err = driver.communicate()
    assert out == locally(command)
    assert "Traceback" not in err


def test_no_local_cluster_starts_for_stored_cells(cli, locally, monkeypatch):
    command = f"evaluate --method anova {DATA} --repeats 2 --classifier svc"
    first = cli(command).out
    monkeypatch.setattr("fsbench.study.pools.cluster.local_cluster", None)
    assert cli(f"{command} --cluster local").out == first


@pytest.mark.parametrize(
    ("visible", "gpus", "expected"),
    [
        ("", [], []),
        ("", ["cuda:0", "cuda:1"], ["0", "1"]),
        ("4,GPU-ab", ["cuda:0", "cuda:1"], ["4", "GPU-ab"]),
        ("4,6", ["cuda:1"], ["6"]),
    ],
)
def test_each_gpu_gets_a_local_worker_of_its_own_beside_those_of_jobs(
    visible, gpus, expected, monkeypatch
):
    from fsbench.study.pools.cluster_local import worker_environments

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    seen = [each.get("CUDA_VISIBLE_DEVICES") for each in worker_environments(gpus, 3)]
    assert seen == [*expected, None, None, None]


def test_a_scheduler_without_fsbench_is_named(cli, client, locally, monkeypatch):
    def lacking(*_):
        raise ModuleNotFoundError("fsbench")

    monkeypatch.setattr(distributed.Client, "run_on_scheduler", lacking)
    error = cli(f"train --method anova {DATA} --cluster {client.scheduler.address}", 2).err
    assert "has no fsbench; install it there" in error


def test_the_driver_gives_up_when_every_worker_has_left(cli, locally, monkeypatch):
    from fsbench.study.pools import cluster

    monkeypatch.setattr(cluster, "SECONDS_WITHOUT_WORKERS", 0)
    monkeypatch.setattr(cluster.ClusterPool, "_require_workers", lambda _: None)
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as empty:
        command = f"train --method anova {DATA} --device cpu --cluster {empty.scheduler_address}"
        assert "No worker is left" in cli(command, 1).err
