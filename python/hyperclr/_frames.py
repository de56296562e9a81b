"""Gives the library a pandas or Polars frame, a slice of a column at a time."""

from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# 64-bit integers (microseconds, for a time), floats, or cells of text with a NUL between each two.
Values: TypeAlias = NDArray[Any] | str


def spell(value: object) -> str:
    """A value as a log's cell. 7.0 is 7, since nulls turn a column of integers into floats."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _joined(cells: list[Any]) -> str:
    """A cell's own NUL becomes another control character, which is as little use in an id."""
    return "\0".join(spell(cell).replace("\0", "\1") for cell in cells)


class Frame:
    """Each heading is a name and a type: integer, float, time, text, category or other."""

    headings: list[tuple[str, str]]
    rows: int

    def fetch(self, column: int, first: int, count: int) -> Values:
        raise NotImplementedError


class PandasFrame(Frame):
    def __init__(self, frame: Any) -> None:
        named = [name for name in frame.index.names if name is not None and name not in frame]
        self._columns = [column for _, column in frame.items()]
        self._columns += [frame.index.get_level_values(name).to_series() for name in named]
        self.headings = [(str(column.name), self._type_of(column)) for column in self._columns]
        self.rows = len(frame)

    @staticmethod
    def _type_of(column: Any) -> str:
        categories = getattr(column.dtype, "categories", None)
        if categories is not None:
            return "integer" if categories.dtype.kind in "iu" else "category"
        types = {"i": "integer", "u": "integer", "f": "float", "M": "time"}
        if column.dtype.kind in types:
            return types[column.dtype.kind]
        is_text = any(isinstance(value, str) for value in column.iloc[:100])
        return "text" if is_text else "other"

    def fetch(self, column: int, first: int, count: int) -> Values:
        part = self._columns[column].iloc[first : first + count]
        match self.headings[column][1]:
            case "time":
                values = part.to_numpy("datetime64[us]", na_value=np.datetime64("NaT", "us"))
                return np.ascontiguousarray(values).view(np.int64)
            case "float":
                is_single = getattr(part.dtype, "itemsize", 8) == 4
                values = part.to_numpy(np.float32 if is_single else np.float64, na_value=np.nan)
                return np.ascontiguousarray(values)
            case "integer" if not part.hasnans:
                values = np.asarray(part)
                unsigned = values.dtype.kind == "u"
                return np.ascontiguousarray(values, np.uint64 if unsigned else np.int64)
            case "text" | "category":
                with suppress(TypeError):  # a null, or another value that is no text
                    joined = "\0".join(np.asarray(part, dtype=object).tolist())
                    if joined.count("\0") == count - 1:
                        return joined
        return _joined(part.astype(object).to_numpy(na_value=None).tolist())


class PolarsFrame(Frame):
    def __init__(self, frame: Any) -> None:
        self._columns = frame.get_columns()
        self.headings = [(column.name, self._type_of(column.dtype)) for column in self._columns]
        self.rows = len(frame)

    @staticmethod
    def _type_of(dtype: Any) -> str:
        import polars as pl

        if dtype.is_integer() and "128" not in str(dtype):
            return "integer"
        if dtype in (pl.Float32, pl.Float64):
            return "float"
        if dtype in (pl.Datetime, pl.Date):
            return "time"
        if dtype in (pl.String, pl.Enum):
            return "text"
        return "category" if dtype == pl.Categorical else "other"

    def fetch(self, column: int, first: int, count: int) -> Values:
        part = self._columns[column].slice(first, count)
        match self.headings[column][1]:
            case "time":
                values = part.dt.epoch("us").fill_null(np.iinfo(np.int64).min).to_numpy()
                return np.ascontiguousarray(values)
            case "float":
                return np.ascontiguousarray(part.to_numpy())
            case "integer" if not part.has_nulls():
                unsigned = part.dtype.is_unsigned_integer()
                return np.ascontiguousarray(part.to_numpy(), np.uint64 if unsigned else np.int64)
            case "text" | "category":
                joined: str = part.cast(str).fill_null("").str.join("\0").item()
                if joined.count("\0") == count - 1:
                    return joined
        return _joined(part.to_list())
