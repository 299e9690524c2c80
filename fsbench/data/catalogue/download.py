"""Downloads, with time-outs, retries, checksums and a progress bar."""

import json
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from fsbench.core.errors import RunError
from fsbench.core.progress import Advance, track
from fsbench.data.catalogue.hashes import matches

TIMEOUT_SECONDS = (4, 15)  # to connect, and of silence once connected
PAUSES_SECONDS = (0.25, 1.0)  # before the second attempt and the third


class DownloadError(RunError):
    """Says which address failed and why; the caller adds the way out."""


def download(urls: Sequence[str], path: Path, hashes: Sequence[str] = ()) -> Path:
    """Save at `path` the first of the addresses that gives the right file."""
    faults = []
    for url in urls:
        for pause in (0, *PAUSES_SECONDS):
            time.sleep(pause)
            try:
                _transfer(url, path)
            except (OSError, ValueError) as error:
                if type(error).__module__ == "builtins" and getattr(error, "errno", None):
                    raise  # the disk's fault, not the network's
                fault, is_passing = _diagnose(error)
            else:
                if matches(path, hashes):
                    return path
                fault, is_passing = "the file is damaged: its checksum is wrong", True
            if not is_passing:
                break
        faults.append(f"{url} ({fault})")
    raise DownloadError(f"Cannot download {' or '.join(faults)}.")


def download_json(url: str, folder: Path) -> Any:
    reply = download([url], folder / "reply.json").read_bytes()
    try:
        return json.loads(reply)
    except ValueError:
        raise DownloadError(f"The reply from {url} is not JSON: {reply[:40]!r}.") from None


def _transfer(url: str, path: Path) -> None:
    from pooch import HTTPDownloader

    with ExitStack() as stack:
        bar = _Bar(f"Downloading {path.name}", stack)
        HTTPDownloader(bar, chunk_size=1 << 16, timeout=TIMEOUT_SECONDS)(url, str(path), None)


def _diagnose(error: Exception) -> tuple[str, bool]:
    """The fault in a few words, and whether another attempt is worth the wait."""
    if (response := getattr(error, "response", None)) is not None:
        status = response.status_code
        return f"HTTP {status} {response.reason}".strip(), status >= 500 or status == 429
    if "timed out" in str(error):
        return "no answer in time", False
    if "IncompleteRead" in str(error) or "Connection broken" in str(error):
        return "the transfer was cut short", True
    if "SSL" in type(error).__name__:
        return "the secure connection failed", False
    if isinstance(error, ValueError):
        return "not a valid address", False
    return "no connection", True


class _Bar:
    """The part of tqdm's interface that pooch calls. It sets `total` before the first update."""

    def __init__(self, description: str, stack: ExitStack) -> None:
        self.description, self.stack = description, stack
        self.total = 0
        self.advance: Advance | None = None

    def update(self, amount: int) -> None:
        if self.advance is None:
            self.advance = self.stack.enter_context(track(self.description, self.total or None))
        self.advance(amount)

    def reset(self) -> None:
        self.advance = lambda amount: None  # pooch goes on to count the whole file again

    def close(self) -> None:
        self.stack.close()
