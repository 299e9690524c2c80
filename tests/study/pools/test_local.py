from concurrent.futures import Future

from fsbench.study.pools import local
from fsbench.study.pools.tasks import Queues, Task


def tasks_of(kinds):
    return [Task(None, [], kind == "G", 10.0, 0.0) for kind in kinds]


def test_cpu_workers_start_while_gpu_tasks_queue(monkeypatch):
    started, tasks = [], tasks_of("GGGCCCCCC")

    def submit(pool, task, device):
        started.append(device)
        future = Future()
        future.set_result([])
        return future

    monkeypatch.setattr(local, "usable_gpus", lambda device: ["cuda:0"])
    monkeypatch.setattr(local.LocalPool, "_submit", submit)
    deliveries = local.LocalPool("auto", jobs=2).run(tasks, tasks)
    first = next(deliveries)
    assert started == ["cuda:0", "cpu", "cpu", "cpu", "cpu"]
    assert {task for task, _ in (first, *deliveries)} == set(tasks)


def test_an_idle_gpu_does_not_read_ahead_through_the_cpu_tasks():
    tasks = tasks_of("GCC")
    queues = Queues(tasks, wanted := iter(tasks))
    assert (queues.next(True), queues.next(True)) == (tasks[0], None)
    assert list(wanted) == tasks[1:]
