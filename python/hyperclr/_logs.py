"""Logs, ids and the options for reading, as the library takes them."""

import errno
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Union, get_args

import numpy as np

from hyperclr._frames import Frame, PandasFrame, PolarsFrame, spell

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

File: TypeAlias = str | os.PathLike[str]
Log: TypeAlias = Union[File, Sequence[File], "pd.DataFrame", "pl.DataFrame", "pl.LazyFrame"]
Id: TypeAlias = Union[str, int, float, "np.integer[Any]"]
Time: TypeAlias = Union[str, float, date, "np.datetime64"]
Role: TypeAlias = Literal["user", "item", "time", "type", "basket", "quantity"]
Device: TypeAlias = Literal["auto", "cpu", "cuda"]


class LogOptions(TypedDict, total=False):
    """How to read a log. What is left out stays as an earlier run remembers it."""

    format: str
    columns: Mapping[Role, str | int | None]
    ties: Literal["auto", "file", "shuffle"]
    date_order: Literal["auto", "dmy", "mdy", "ymd"]
    encoding: str
    skip_bad_rows: bool
    where: Mapping[str, object] | str | Sequence[str]
    since: Time
    until: Time
    drop_users: Iterable[Id]
    drop_items: Iterable[Id]
    dedupe: bool
    min_count: int
    no_filters: bool


def existing(file: File) -> Path:
    path = Path(file)
    in_archive = any(parent.is_file() for parent in path.parents)
    if not (path.exists() or in_archive or file == "-"):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(file))
    return path


def source_of(log: Log | None) -> list[Path] | Frame:
    if log is None:
        return []
    if isinstance(log, str | os.PathLike):
        return [existing(log)]
    if isinstance(log, list | tuple):
        if not log:
            raise ValueError("the list of log files is empty; name one or more")
        return [existing(file) for file in log]
    # Whoever holds a frame has imported its package.
    if (pandas := sys.modules.get("pandas")) and isinstance(log, pandas.DataFrame):
        return PandasFrame(log)
    if (polars := sys.modules.get("polars")) and isinstance(log, polars.DataFrame):
        return PolarsFrame(log)
    if polars and isinstance(log, polars.LazyFrame):
        return PolarsFrame(log.collect())
    raise TypeError(f"a log is a path, a list of paths or a DataFrame, not {type(log).__name__}")


def texts(name: str, values: Any) -> list[str] | None:
    if values is None:
        return None
    if isinstance(values, str | bytes | os.PathLike) or not isinstance(values, Iterable):
        raise TypeError(f"`{name}` takes a list, not one {type(values).__name__}")
    return [spell(value) for value in (values.tolist() if hasattr(values, "tolist") else values)]


def _column(label: object, source: list[Path] | Frame) -> str:
    """The library takes digits for a place from 1, but a frame's own label comes first."""
    names = [name for name, _ in source.headings] if isinstance(source, Frame) else []
    if str(label).isdigit() and str(label) in names:
        return str(names.index(str(label)) + 1)
    return str(label)


def reading(options: LogOptions, source: list[Path] | Frame) -> dict[str, Any]:
    if unknown := options.keys() - LogOptions.__annotations__.keys():
        raise TypeError(
            f"there is no keyword argument {min(unknown)!r}; a model's settings go in `settings`"
        )
    given: dict[str, Any] = dict(options)
    columns, where = given.get("columns") or {}, given.get("where") or {}
    if not isinstance(columns, Mapping):
        raise TypeError("`columns` takes a dict")
    if not isinstance(where, Mapping):
        given["conditions"] = [where] if isinstance(where, str) else texts("where", where)
        where = {}
    for role, label in columns.items():
        if role not in get_args(Role):
            raise ValueError(f"the keys of `columns` are {', '.join(get_args(Role))}, not {role!r}")
        given[f"{role}_column"] = "none" if label is None else _column(label, source)
    given["where"] = [
        (_column(label, source), texts("where", kept if _is_several(kept) else [kept]))
        for label, kept in where.items()
    ]
    for name in ("drop_users", "drop_items"):
        given[name] = texts(name, given.get(name))
    for name in ("since", "until"):
        if given.get(name) is not None:
            given[name] = spell(given[name])
    return given


def _is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)
