"""Handling like items together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """The items with equal keys, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def map_alike(
    function: Callable[[list[Item]], Sequence[Result]],
    items: Sequence[Item],
    key: Callable[[Item], Hashable],
) -> list[Result]:
    """Call `function` once on each group of like items, and give results in the items' order."""
    results: dict[int, Result] = {}
    for positions in grouped(range(len(items)), lambda position: key(items[position])):
        results.update(zip(positions, function([items[p] for p in positions]), strict=True))
    return [results[position] for position in range(len(items))]
