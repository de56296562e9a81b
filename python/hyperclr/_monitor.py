"""What the library tells while it works."""

import logging
import shutil
import sys
from collections.abc import Callable
from typing import NamedTuple


class Epoch(NamedTuple):
    """What `train` gives its `on_epoch`."""

    epoch: int
    loss: float
    valid_ndcg: float
    train_seconds: float
    valid_seconds: float


class Watcher(NamedTuple):
    write: Callable[[str], object] | None = None
    columns: int = 0  # of a terminal
    on_epoch: Callable[..., object] | None = None


def _show(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


def watcher(verbose: bool, on_epoch: Callable[[Epoch], object] | None = None) -> Watcher:
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    return Watcher(
        _show if verbose else None,
        shutil.get_terminal_size().columns if on_terminal else 0,
        None if on_epoch is None else lambda *report: on_epoch(Epoch(*report)),
    )


LOGGING = Watcher(lambda line: logging.getLogger("hyperclr").warning(line.rstrip()))
