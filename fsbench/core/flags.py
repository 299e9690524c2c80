"""Marks a dataclass's field as a command-line option of the same name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flag:
    metavar: str  # empty for a switch
    help: str
    least: int | None = None
