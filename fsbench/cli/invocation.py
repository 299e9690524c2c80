"""The command as it was typed, for a report's last line."""

import shlex
from contextvars import ContextVar

from fsbench.core.text import well_formed

arguments: ContextVar[list[str]] = ContextVar("arguments")

# Options that change where or how the same results are computed or printed.
WITHOUT_EFFECT = ("--jobs", "--cluster", "--format")


def command_line() -> str:
    words, kept = iter(arguments.get([])), ["fsbench"]
    for word in words:
        if word in WITHOUT_EFFECT:
            next(words, None)
        elif word != "--debug" and word.partition("=")[0] not in WITHOUT_EFFECT:
            kept.append(word)
    return well_formed(shlex.join(kept))
