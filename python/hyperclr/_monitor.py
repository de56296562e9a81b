"""What the library tells while it works, in Python's words."""

import logging
import re
import shutil
import sys
from collections.abc import Callable
from typing import NamedTuple

_KEYWORDS = {
    "--no-refit": "refit=False",
    "--drop-user": "`drop_users`",
    "--drop-item": "`drop_items`",
    "--set": "`settings`",
    "--help": "the manual",
    **{
        f"--{flag}": f"{flag.replace('-', '_')}=True"
        for flag in ("dedupe", "force", "no-filters", "overwrite", "resume", "skip-bad-rows")
    },
    **{
        f"--{option}": f"`{option.replace('-', '_')}`"
        for option in (
            *("columns", "config", "date-order", "device", "format", "init-from", "items", "k"),
            *("min-count", "model", "out", "ranks", "since", "split", "test", "threads", "ties"),
            *("encoding", "until", "users", "valid", "where"),
        )
    },
}


def reworded(message: str) -> str:
    """The library's messages name the programs' options. This names the keywords instead."""
    return re.sub(r"(?<![^\s(])--[a-z-]+", lambda name: _KEYWORDS.get(name[0], name[0]), message)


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
    print(reworded(text), end="", file=sys.stderr, flush=True)


def watcher(verbose: bool, on_epoch: Callable[[Epoch], object] | None = None) -> Watcher:
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    return Watcher(
        _show if verbose else None,
        shutil.get_terminal_size().columns if on_terminal else 0,
        None if on_epoch is None else lambda *report: on_epoch(Epoch(*report)),
    )


LOGGING = Watcher(lambda line: logging.getLogger("hyperclr").warning(reworded(line.rstrip())))
