"""The programs, which are the reference for all that the package does."""

import csv
import io
import os
import subprocess
from pathlib import Path
from typing import Any

import hyperclr

ROOT = Path(__file__).resolve().parents[2]
BRIEF: dict[str, Any] = {"epochs": 2, "settings": {"dim": 16}, "device": "cpu", "threads": 1}
BRIEF_FLAGS = ("--epochs", 2, "--set", "dim=16", "--device", "cpu", "--threads", 1)


def program(name: str, *arguments: object) -> str:
    path = Path(os.environ["HYPERCLR_PROGRAMS"]) / f"hyperclr_{name}"
    return subprocess.check_output([path, *map(str, arguments)], text=True)


def model_bytes(run: Path) -> bytes:
    return (run / "model.safetensors").read_bytes()


def expect_printed(lists: hyperclr.Recommendations, *arguments: object) -> None:
    """The lists are what hyperclr_recommend prints, with the same bits in each score."""
    rows = list(csv.DictReader(io.StringIO(program("recommend", *arguments))))
    assert len(lists) == len(rows) > 0
    for name, column in lists.to_dict().items():
        if name == "score":
            assert list(column) == [column.dtype.type(row[name]) for row in rows]
        else:
            assert [str(value) for value in column] == [row[name] for row in rows]
