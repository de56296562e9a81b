"""A log cut in two, and the questions that its later part asks of its earlier one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Lists = dict[str, list[str]]


def read_log(path: Path) -> Any:
    """Oldest first. Events of one time are shuffled, so that their order tells nothing."""
    log = pd.read_csv(path, dtype=str, keep_default_na=False).astype({"timestamp": "int64"})
    log = log.sample(frac=1, random_state=0)
    return log.sort_values("timestamp", kind="stable", ignore_index=True)


def time_at(log: Any, share: float) -> int:
    return int(log.timestamp.iloc[int(share * len(log))])


def is_wanted(log: Any, target: str | None) -> Any:
    return log.event_type == target if target else pd.Series(True, log.index)


@dataclass
class Cases:
    """One for each user: what they had done, and the items that they then wanted."""

    histories: Any
    wanted: dict[str, set[str]]

    def ndcg(self, lists: Lists) -> float:
        discounts = 1 / np.log2(np.arange(2, 12))
        total = 0.0
        for user, items in self.wanted.items():
            hits = [place for place, item in enumerate(lists.get(user, [])[:10]) if item in items]
            total += discounts[hits].sum() / discounts[: len(items)].sum()
        return float(total / len(self.wanted))


def next_moments(log: Any, start: int, target: str | None) -> Cases:
    """A random moment of each user, from `start` on, that is not their first."""
    has_history = log.timestamp > log.groupby("user_id").timestamp.transform("min")
    later = log[has_history & is_wanted(log, target) & (log.timestamp >= start)]
    moments = later[["user_id", "timestamp"]].drop_duplicates().sample(frac=1, random_state=0)
    chosen = moments.drop_duplicates("user_id")
    asked_at = log.user_id.map(chosen.set_index("user_id").timestamp)
    wanted = later.merge(chosen).groupby("user_id").item_id.agg(set)
    return Cases(log[log.timestamp < asked_at], wanted.to_dict())


def half_baskets(log: Any, start: int, target: str | None) -> Cases:
    """Each basket from `start` on stands for a user, who has a random half and wants the rest."""
    lines = log[is_wanted(log, target) & (log.timestamp >= start)]
    lines = lines.assign(user_id=lines.user_id + "@" + lines.timestamp.astype(str))
    lines = lines.drop_duplicates(["user_id", "item_id"])
    baskets = lines.groupby("user_id")
    sizes = baskets.item_id.transform("size")
    given = baskets.cumcount() < sizes // 2
    wanted = lines[~given & (sizes > 1)].groupby("user_id").item_id.agg(set)
    return Cases(lines[given], wanted.to_dict())
