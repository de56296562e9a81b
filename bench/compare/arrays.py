"""Named arrays, in the files that array_file.h describes."""

from array import array
from pathlib import Path
from typing import Any, NamedTuple

_TYPE_CODES = {"int32": "i", "int64": "q", "float32": "f", "float64": "d"}


class Array(NamedTuple):
    values: "array[Any]"
    width: int


def read_arrays(path: Path) -> dict[str, Array]:
    arrays = {}
    with path.open("rb") as file:
        while header := file.readline():
            name, kind, count, width = header.decode().split()
            arrays[name] = Array(array(_TYPE_CODES[kind]), int(width))
            arrays[name].values.fromfile(file, int(count))
    return arrays


def write_arrays(path: Path, vectors: dict[str, "array[float]"]) -> None:
    with path.open("wb") as file:
        for name, values in vectors.items():
            file.write(f"{name} float32 {len(values)} 0\n".encode())
            values.tofile(file)
