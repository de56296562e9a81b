"""Erasing users from a run."""

from collections.abc import Iterable

from hyperclr import _core
from hyperclr._logs import File, Id, existing, texts
from hyperclr._monitor import watcher


def forget(folder: File, users: Iterable[Id], *, verbose: bool = True) -> int:
    """Erases users from a finished run, in place, and returns how many events that erased.

    They also stay out of every run that starts from it. A model that is already loaded stays as it
    was, and the shared weights may still reflect their events.
    """
    return _core.forget(existing(folder), texts("users", users) or [], watcher(verbose))
