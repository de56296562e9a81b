#!/usr/bin/env python3
"""Times the programs, the C++ library and the Python package on the same work, in turns.

It needs a build with HYPERCLR_BENCH, and a Python with hyperclr, pandas and polars. A program is
timed from start to exit, and a library from its first call to its last.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl

import hyperclr

Timer = Callable[[], float]


def timed(work: Callable[[], object]) -> Timer:
    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return seconds


def tasks(programs: Path, folder: Path, log: Path | None) -> dict[str, dict[str, Timer]]:
    def run(name: str, *arguments: object) -> None:
        command = [str(programs / f"hyperclr_{name}"), *map(str, arguments)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def program(name: str, *arguments: object) -> Timer:
        return timed(partial(run, name, *arguments))

    def library(*arguments: object) -> Timer:
        command = [str(programs / "hyperclr_bench_api"), *map(str, arguments)]
        return lambda: float(subprocess.check_output(command))

    def synth(name: str, users: int, items: int, events: int) -> Path:
        sizes = "--users", users, "--items", items, "--events", events
        run("data", "synth", *sizes, "--out", folder / name)
        return folder / name

    def reading(frame: hyperclr.Log) -> Timer:
        return timed(lambda: hyperclr.read(frame, verbose=False))

    events = log or synth("log.csv", 20_000, 10_000, 200_000)
    out = folder / "run"
    run("train", events, "--epochs", 1, "--out", out)
    user = hyperclr.load(out).user_ids[0]

    numbers, words = synth("numbers.csv", 100_000, 30_000, 1_000_000), folder / "words.csv"
    spelled = pl.read_csv(numbers).select(
        user=pl.format("user-{}", "user_id"),
        item=pl.format("item-{}", "item_id"),
        time=pl.from_epoch("timestamp"),
    )
    spelled.write_csv(words, datetime_format="%Y-%m-%d %H:%M:%S")

    return {
        "Train: an epoch, scores and refit": {
            "program": program("train", events, "--epochs", 1, "--out", out, "--overwrite"),
            "C++": library("train", events, out),
            "Python": timed(
                lambda: hyperclr.train(events, epochs=1, out=out, overwrite=True, verbose=False)
            ),
        },
        "Load, and recommend for one user": {
            "program": program("recommend", out, "--user", user),
            "C++": library("one", out, user),
            "Python": timed(lambda: hyperclr.load(out).recommend(user).item),
        },
        "Load, and recommend for all users": {
            "program": program("recommend", out, "--all"),
            "C++": library("all", out),
            "Python": timed(lambda: hyperclr.load(out).recommend_many().to_pandas()),
        },
        "Read a million rows of integers": {
            "program": program("data", "stats", numbers),
            "C++": library("read", numbers),
            "pandas": reading(pd.read_csv(numbers)),
            "Polars": reading(pl.read_csv(numbers)),
        },
        "Read a million rows of text and datetimes": {
            "program": program("data", "stats", words),
            "pandas": reading(pd.read_csv(words, parse_dates=["time"])),
            "Polars": reading(spelled),
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", nargs="?", type=Path, help="a CSV log; a generated one by default")
    parser.add_argument("--programs", type=Path, default=Path(__file__).parents[1] / "build/bin")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print("| Task | Through | Median seconds | Against the program |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for task, timers in tasks(arguments.programs, Path(folder), arguments.log).items():
            rounds = [[timer() for timer in timers.values()] for _ in range(arguments.rounds)]
            medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
            for name, median in zip(timers, medians, strict=True):
                print(f"| {task} | {name} | {median:.3f} | {median / medians[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
