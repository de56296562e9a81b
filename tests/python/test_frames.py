"""A frame is read as the same rows in a CSV file are, and ids come back fit to join."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hyperclr
from support import BRIEF, model_bytes, program


def stamps(frame: Any) -> Any:
    return pd.to_datetime(frame.timestamp, unit="s")


PANDAS: dict[str, Callable[[Any], Any]] = {
    "plain": lambda f: f,
    "small integers": lambda f: f.astype({"user_id": "int16", "item_id": "uint8"}),
    "nullable": lambda f: f.astype("Int64"),
    "floats": lambda f: f.astype("float64").astype({"item_id": "float32"}),
    "text": lambda f: f.astype(str),
    "objects": lambda f: f.astype(object),
    "categories": lambda f: f.astype({"user_id": str}).astype("category"),
    "datetimes": lambda f: f.assign(timestamp=stamps(f).dt.as_unit("ns")),
    "zoned": lambda f: f.assign(timestamp=stamps(f).dt.tz_localize("UTC").dt.tz_convert("-05:00")),
    "index": lambda f: f.set_index(["timestamp", "user_id"]),
    "one block": lambda f: pd.DataFrame(np.ascontiguousarray(f), columns=f.columns, copy=False),
    "other columns": lambda f: f.assign(tags=[[1, 2]] * len(f), note=None, sale=True),
}
EPOCH = pl.from_epoch("timestamp")
POLARS: dict[str, Callable[[Any], Any]] = {
    "plain": lambda f: f,
    "lazy": lambda f: f.lazy(),
    "small integers": lambda f: f.cast({"user_id": pl.Int16, "item_id": pl.UInt8}),
    "text": lambda f: f.cast(pl.String),
    "categories": lambda f: f.cast(pl.String).cast({"item_id": pl.Categorical}),
    "chunks": lambda f: pl.concat([f[:7], f[7:]], rechunk=False),
    "zoned": lambda f: f.with_columns(EPOCH.dt.cast_time_unit("ms").dt.convert_time_zone("Japan")),
    "date and time": lambda f: f.with_columns(date=EPOCH.dt.date(), time=EPOCH.dt.time()).drop(
        "timestamp"
    ),
}


def rows(log: Any, **options: Any) -> list[tuple[str, ...]]:
    columns = hyperclr.read(log, **options).to_dict().values()
    return [tuple(map(str, row)) for row in zip(*columns, strict=True)]


@pytest.mark.parametrize("kind", PANDAS)
def test_pandas_types(kind: str, log: Path) -> None:
    assert rows(PANDAS[kind](pd.read_csv(log))) == rows(log)


@pytest.mark.parametrize("kind", POLARS)
def test_polars_types(kind: str, log: Path) -> None:
    assert rows(POLARS[kind](pl.read_csv(log))) == rows(log)


def test_a_frame_gives_the_programs_model(log: Path, run: Path, tmp_path: Path) -> None:
    frames = PANDAS["zoned"](pd.read_csv(log)), POLARS["categories"](pl.read_csv(log))
    for number, frame in enumerate(frames):
        hyperclr.train(frame, out=tmp_path / str(number), refit=False, **BRIEF)
        assert model_bytes(tmp_path / str(number)) == model_bytes(run)


def test_filters_and_ties_are_the_programs(tmp_path: Path) -> None:
    """Each basket is listed by item, which is the pattern that makes ties be shuffled."""
    random, size = np.random.default_rng(0), 70_000  # more than one slice
    frame = pd.DataFrame(
        {
            "Customer ID": random.integers(2000, size=size),
            "date": np.datetime64("2024-03-01") + random.integers(4, size=size),
            "sku": random.integers(100, 160, size=size),
            "event": random.choice(["buy", "cart", "view"], size),
        }
    ).sort_values(["date", "sku"])
    frame.to_csv(tmp_path / "log.csv", index=False)
    flags = "--where event=buy,cart --since 2024-03-02 --drop-user 7 --dedupe --min-count 9"
    printed = program("data", "sequences", tmp_path / "log.csv", *flags.split())
    options: dict[str, Any] = {
        "where": {"event": ["buy", "cart"]},
        "since": pd.Timestamp("2024-03-02"),
        "drop_users": [7],
        "dedupe": True,
        "min_count": 9,
    }
    users = [line.split("\t") for line in printed.splitlines()]
    assert [row[:2] for row in rows(frame, **options)] == [
        (user, item) for user, *items in users for item in items
    ]
    assert rows(frame, **options) != rows(frame, ties="file", **options)


BIG = 2**60 + 1  # no float holds it
DAYS = ["2024-03-01", "2024-03-02", "2024-03-03", None, "2024-03-05"]
GAPS = {"user": [BIG, None, BIG, BIG, BIG], "item": ["a", "b", None, "d", "e"], "time": DAYS}


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(GAPS, dtype=object),
        pd.DataFrame(GAPS, dtype=object).astype({"user": "Int64", "time": "datetime64[s]"}),
        pd.DataFrame(GAPS, dtype=object).astype({"user": "Int64"}).astype("category"),
        pl.DataFrame(GAPS)
        .cast({"item": pl.Categorical})
        .with_columns(pl.col("time").str.to_date()),
    ],
)
def test_null_ids_are_left_out_and_null_times_are_broken(frame: Any) -> None:
    with pytest.raises(RuntimeError, match="row 4: the time is empty.*skip_bad_rows=True"):
        hyperclr.read(frame)
    events = hyperclr.read(frame, skip_bad_rows=True)
    assert (events.user.tolist(), events.item.tolist()) == ([BIG, BIG], ["a", "e"])


def test_comparisons_and_further_filters() -> None:
    frame = pd.DataFrame({"user": "u", "item": list("abcd"), "price": [1, 2, 3, 4]})
    assert rows(frame, where="price>3") == [("u", "d")]
    assert rows(frame, where=["price>1", "item!=c"], drop_items=["d"]) == [("u", "b")]
    early = rows(frame.assign(time=DAYS[:3] + DAYS[4:]), until="2024-03-02")
    assert early == [("u", "a", "2024-03-01T00:00:00.000000")]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_a_control_character_breaks_only_its_row(make: Any) -> None:
    frame = make({"user": ["u", "u", "u"], "item": ["a", "b\0c", "d"]})
    assert rows(frame, skip_bad_rows=True) == [("u", "a"), ("u", "d")]


def test_datetimes_of_any_age_and_in_a_filter() -> None:
    texts = ["1969-07-20 20:17:40", "1971-01-01 00:00:00", "2024-03-12 15:50:00.000001"]
    frame = pd.DataFrame({"user": 1, "item": [1, 2, 3], "time": np.array(texts, "datetime64[us]")})
    assert np.array_equal(hyperclr.read(frame[::-1]).to_dict()["time"], frame.time)
    assert hyperclr.read(frame, where={"time": texts[2]}).item.tolist() == [3]


def test_columns_by_label() -> None:
    frame = pd.DataFrame([["tea", "ann", 2], ["mug", "ann", 1]])
    assert rows(frame, columns={"user": 1, "item": 0, "time": None}) == [
        ("ann", "tea"),
        ("ann", "mug"),
    ]


@pytest.mark.parametrize("ids", [["007", "7"], ["+1", "1"], ["é", "=1"], [-1, 2], [2**63, 1]])
def test_ids_come_back_exactly(ids: list[Any], tmp_path: Path) -> None:
    text = "".join(f"u,{item}\n" for item in ids)
    (tmp_path / "log.csv").write_text("user,item\n" + text, encoding="utf-8")
    assert hyperclr.read(tmp_path / "log.csv").item.tolist() == ids


@pytest.mark.parametrize("kind", ["plain", "small integers", "text", "categories"])
def test_lists_join_with_the_frame_after_loading(kind: str, log: Path, tmp_path: Path) -> None:
    keys: dict[str, Any] = {"left_on": ["user", "item"], "right_on": ["user_id", "item_id"]}
    everything: dict[str, Any] = {"k": 50, "seen": "keep"}
    frame = PANDAS[kind](pd.read_csv(log))
    hyperclr.train(frame, model="popular", out=tmp_path / "pandas")
    lists = hyperclr.load(tmp_path / "pandas").recommend_many(**everything)
    assert len(lists.to_pandas().merge(frame, **keys)) == len(frame)

    frame = POLARS[kind](pl.read_csv(log))
    hyperclr.train(frame, model="popular", out=tmp_path / "polars")
    lists = hyperclr.load(tmp_path / "polars").recommend_many(**everything)
    assert len(lists.to_polars().join(frame, **keys)) == len(frame)


def test_a_ready_made_split(log: Path, tmp_path: Path) -> None:
    program("data", "split", log, "--out", tmp_path)
    parts = [tmp_path / f"{part}.csv" for part in ("train", "valid", "test")]
    for name, (train, valid, test) in {"files": parts, "frames": map(pl.read_csv, parts)}.items():
        hyperclr.train(train, valid=valid, test=test, out=tmp_path / name, **BRIEF)
    assert model_bytes(tmp_path / "frames") == model_bytes(tmp_path / "files")
