"""Reading a log, and training on it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Unpack

import numpy as np

from hyperclr import _core
from hyperclr._logs import Device, File, Log, LogOptions, existing, reading, source_of, texts
from hyperclr._model import Model
from hyperclr._monitor import Epoch, watcher
from hyperclr._tables import Column, Events, id_array


def read(log: Log, *, verbose: bool = True, **log_options: Unpack[LogOptions]) -> Events:
    """Shows how a log is understood: its columns, filters, times and order."""
    source = source_of(log)
    types, users, items, offsets, numbers, times = _core.read(
        source, reading(log_options, source), watcher(verbose)
    )
    user: Column = np.repeat(id_array(users), np.diff(offsets))
    time = times.view("datetime64[us]") if len(times) > 0 else None
    return Events(user, id_array(items)[numbers], time, types)


def train(
    log: Log,
    *,
    out: File | None = None,
    model: str | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, str | float | bool] | None = None,
    config: File | None = None,
    split: str | None = None,
    target: str | Iterable[str] | None = None,
    valid: Log | None = None,
    test: Log | None = None,
    items: File | None = None,
    refit: bool = True,
    overwrite: bool = False,
    force: bool = False,
    resume: bool = False,
    init_from: File | None = None,
    device: Device = "auto",
    threads: int | None = None,
    verbose: bool = True,
    on_epoch: Callable[[Epoch], object] | None = None,
    **log_options: Unpack[LogOptions],
) -> Model:
    """Trains on a file, on several, or on a pandas or Polars frame.

    The keywords are the options of `hyperclr_train`. With `out`, the run is written to that folder,
    and `resume=True` continues it after Ctrl-C. Without, the model is in memory alone.
    `verbose` shows progress on standard error. What `on_epoch` raises ends the training.
    """
    source = source_of(log)
    shortcuts = {"epochs": epochs, "seed": seed}
    changes = {**(settings or {}), **{key: n for key, n in shortcuts.items() if n is not None}}
    options = reading(log_options, source) | {
        "out": out,
        "model": model,
        "settings": [f"{key}={value}" for key, value in changes.items()],
        "config": None if config is None else existing(config),
        "split": split,
        "target": [target] if isinstance(target, str) else texts("target", target),
        "items": None if items is None else existing(items),
        "refit": refit,
        "overwrite": overwrite,
        "force": force,
        "resume": resume,
        "init_from": None if init_from is None else existing(init_from),
        "device": device,
        "threads": threads,
    }
    parts = source, source_of(valid), source_of(test)
    return Model(_core.train(*parts, options, watcher(verbose, on_epoch)))
