import pytest
import torch
from scipy import stats

from fsbench.engine.devices import training_on
from fsbench.engine.loop import Batches, Noise, Schedule, take_rows
from fsbench.engine.stack import in_stacks
from tests.helpers import problem, stack_of

CPU = torch.device("cpu")


def test_each_epoch_gives_every_row_once_in_a_new_order():
    stack = stack_of([problem(n=13, seed=seed) for seed in range(2)])
    batches, numbers = Batches(stack, 5, epochs=2), torch.arange(13).repeat(2, 1)
    first, second = (torch.cat([rows for (rows,) in batches.epoch(numbers)], 1) for _ in range(2))
    assert (first.sort().values == numbers).all()
    assert not torch.equal(first, second)
    assert not torch.equal(*first)


@pytest.mark.parametrize("view", [lambda t: t, lambda t: t[:, :4], lambda t: t[:1].expand_as(t)])
def test_rows_are_taken_from_any_layout(view):
    table, rows = view(torch.arange(36).view(2, 6, 3)), torch.tensor([[3, 0], [1, 1]])
    assert torch.equal(take_rows(table, rows), torch.stack([table[m][rows[m]] for m in range(2)]))


@pytest.mark.parametrize(("kind", "law"), [("normal", stats.norm), ("gumbel", stats.gumbel_r)])
def test_noise_follows_its_law_from_step_to_step(kind, law):
    noise = Noise(stack_of([problem()]), 6, kind)
    assert stats.kstest([noise.draw(2, 3)[0, 1, 1] for _ in range(2000)], law.cdf).pvalue > 0.01


def test_a_schedule_counts_alike_on_the_host_and_on_the_device():
    schedule = Schedule(torch.arange(3))
    assert [schedule.next() for _ in range(5)] == [schedule._next_on_device() for _ in range(5)]


def test_a_stack_is_halved_until_it_fits():
    sizes = []

    def train(members):
        sizes.append(len(members))
        if len(members) > 2:
            raise torch.OutOfMemoryError
        return list(members)

    assert in_stacks(range(9), train, 1, CPU) == list(range(9))
    assert sizes == [9, 4, 2, 2, 2, 2, 1]


def test_denormals_are_flushed_only_while_training():
    tiny = torch.tensor([1e-30])
    with training_on(CPU):
        flushed = (tiny * 1e-10).view(torch.int32).item()
    assert flushed == 0
    assert (tiny * 1e-10).item() > 0
