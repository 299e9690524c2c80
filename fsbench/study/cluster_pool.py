"""Running tasks on a dask.distributed scheduler. Workers return records; the driver stores them."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import fsbench
from fsbench.core.errors import InputError, RunError
from fsbench.core.progress import log
from fsbench.study.cells import SelectionCell
from fsbench.study.local_pool import ONE_THREAD, default_jobs, usable_gpus
from fsbench.study.tasks import WORKER_DIED, Outcome, Task

try:
    import distributed

    from fsbench.study.cluster_worker import (
        HoldValues,
        Parcel,
        other_version,
        perform_on_worker,
        worker_gpus,
    )
except ImportError as error:
    raise InputError(
        "--cluster needs Dask; install fsbench with its cluster extra: pip install '.[cluster]'."
    ) from error

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 10
TASKS_AHEAD = 2000
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


class ClusterPool:
    def __init__(self, address: str, device: str, jobs: int | None) -> None:
        self.device, self.exits = device, ExitStack()
        self.sent: dict[int, tuple[str, Any]] = {}  # by id; holding the values keeps the id theirs
        self.uploaded: set[str] = set()
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            target = self._start_local(jobs) if address == "local" else address
            self.client = self.exits.enter_context(_connect(target))
            self._require_workers(address)
        except BaseException:
            self.close()
            raise

    def _start_local(self, jobs: int | None) -> Any:
        gpus = usable_gpus(self.device)
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
        numbers = [name.partition(":")[2] for name in gpus]
        own_gpus = [
            {"CUDA_VISIBLE_DEVICES": visible[int(n)] if any(visible) else n} for n in numbers
        ]
        worker = {"nthreads": 1, "memory_limit": 0, "silence_logs": logging.CRITICAL} | LOOPBACK
        scheduler = {"port": 0, "dashboard": False} | LOOPBACK
        workers = {
            number: {"cls": distributed.Nanny, "options": worker | {"env": ONE_THREAD | env}}
            for number, env in enumerate(own_gpus or [{}] * (jobs or default_jobs(0)))
        }
        self.device = "cuda" if gpus else "cpu"
        spec = {"cls": distributed.Scheduler, "options": scheduler}
        return self.exits.enter_context(distributed.SpecCluster(workers, spec))

    def _require_workers(self, address: str) -> None:
        try:
            self.client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            log.info(f"No worker has joined {address} yet; waiting for one.")
            self.client.wait_for_workers(1)
        # A string is evaluated on each worker, so even one without fsbench can answer.
        answers = self.client.run(eval, "__import__('fsbench').__version__", on_error="return")
        for worker, version in answers.items():
            if version != fsbench.__version__:
                has = f"fsbench {version}" if isinstance(version, str) else "no fsbench"
                raise InputError(other_version(worker, has, fsbench.__version__))

    @cached_property
    def gpus(self) -> int:
        if self.device == "cpu":
            return 0
        counts = self.client.run(worker_gpus, self.device)
        return len(counts) if all(counts.values()) else 0

    def run(self, tasks: Sequence[Task], wanted: Iterable[Task]) -> Iterator[tuple[Task, Outcome]]:
        running: dict[Any, Task] = {}
        finished, waiting = distributed.as_completed(loop=self.client.loop), iter(wanted)
        while True:
            while len(running) < TASKS_AHEAD and (task := next(waiting, None)):
                future = self._submit(task)
                running[future] = task
                finished.add(future)
            if not running:
                return
            future = next(finished)
            yield running.pop(future), _outcome(future)
            future.release()

    def _submit(self, task: Task) -> Any:
        table = task.table
        if id(table.X) not in self.sent:
            # A plugin reaches each worker once, late joiners too, and outlives any one of them.
            name = f"fsbench-{self.client.id}-{len(self.sent)}"
            self.client.register_plugin(HoldValues(name, table.X, fsbench.__version__), name=name)
            self.sent[id(table.X)] = name, table.X
            self.exits.callback(self._forget, name)
        if isinstance(task.cells[0], SelectionCell):
            self._upload_source(task.cells[0].method.name)
        device = self.device if task.on_gpu else "cpu"
        parcel = Parcel(
            self.sent[id(table.X)][0], replace(table, X=table.X[:0]), task.cells, device
        )
        return self.client.submit(perform_on_worker, parcel, pure=False)

    def _upload_source(self, method: str) -> None:
        """A method from a file in the working folder; workers have no shared disk."""
        module = sys.modules.get(method.rpartition(":")[0].removesuffix(".py"))
        if module is None or method in self.uploaded:
            return
        from fsbench.selectors.foreign import import_class, source_files

        self.uploaded.add(method)
        for file in source_files(import_class(method)):
            if file.parent == Path.cwd():
                self.client.upload_file(str(file), load=False)

    def _forget(self, name: str) -> None:
        if self.client.status == "running":
            with suppress(OSError):
                self.client.unregister_worker_plugin(name)

    def close(self) -> None:
        self.exits.close()


def _connect(target: Any) -> Any:
    try:
        return distributed.Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(
            f"No Dask scheduler answers at {target} ({error}); start one with `dask scheduler`, "
            "or use --cluster local."
        ) from error


def _outcome(future: Any) -> Outcome:
    try:
        return future.result()
    except distributed.KilledWorker:
        return RunError(WORKER_DIED)
    except (CancelledError, OSError) as error:
        raise RunError(
            "The scheduler was lost. Finished results are stored; start it again and run the same "
            "command."
        ) from error
