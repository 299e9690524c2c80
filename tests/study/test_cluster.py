"""A real scheduler and two worker processes on loopback."""

import os
import signal
import socket
from pathlib import Path

import pytest

import fsbench
from fsbench.store import Store
from tests.helpers import HOLDING_METHOD, holders, planted, start, wait_until, write_csv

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


def test_workers_compute_the_local_table_even_if_one_is_killed(
    cli, client, locally, home, tmp_path, monkeypatch
):
    on_cluster = f"--cluster {client.scheduler.address} --device cpu"
    command = f"evaluate --method sabce --set epochs=40 --set learning_rate=0.03 {DATA} --repeats 4"
    assert cli(f"{command} {on_cluster}").out == locally(f"{command} --device cpu")
    store = Store(home / "runs")
    records = [*store.records("selections"), *store.records("evaluations")]
    assert {record.about["process"] for record in records} == set(client.run(os.getpid).values())
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not any(name.startswith("fsbench") for names in plugins.values() for name in names)

    monkeypatch.syspath_prepend(tmp_path)
    Path("travelling.py").write_text(HOLDING_METHOD)
    Path("hold").touch()
    method = f"--method travelling:Holding --set folder={tmp_path}"
    command = f"evaluate {method} {DATA} --repeats 6 --classifier svc"
    driver = start(f"{command} {on_cluster}")
    wait_until(lambda: holders(tmp_path) or driver.poll() is not None)
    os.kill(holders(tmp_path)[0], signal.SIGKILL)
    Path("hold").unlink()
    out, err = driver.communicate()
    assert driver.returncode == 0, err
    assert out == locally(command)


def test_a_worker_with_another_version_is_refused(cli, client, locally, monkeypatch):
    monkeypatch.setattr(fsbench, "__version__", "9.9")
    run = cli(f"train --method anova {DATA} --cluster {client.scheduler.address}", 2)
    assert "but this is fsbench 9.9" in run.err


def test_an_unreachable_scheduler_is_an_error(cli, locally, monkeypatch):
    monkeypatch.setattr("fsbench.study.cluster_pool.CONNECT_SECONDS", 0.3)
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
