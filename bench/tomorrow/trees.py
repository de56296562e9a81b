"""The usual recipe of contests: simple rules give candidates, and LightGBM ranks them."""

from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from bench.tomorrow.cases import Cases, Lists, is_wanted, next_moments, time_at
from bench.tomorrow.counts import best_columns, followers, matrix

KEYS = ["user_id", "item_id"]


def item_features(past: Any, target: str | None) -> Any:
    by_item = past.assign(place=np.linspace(0, 1, len(past)), wanted=is_wanted(past, target))
    table = by_item.groupby("item_id").agg(
        events=("place", "size"),
        users=("user_id", "nunique"),
        first=("place", "min"),
        last=("place", "max"),
        wanted=("wanted", "mean"),
    )
    for part in (8, 32, 128):
        newest = past.item_id.iloc[-len(past) // part :].value_counts()
        table[f"newest_{part}"] = newest.reindex(table.index, fill_value=0) / len(past)
    table["rise"] = table.newest_32 * len(past) / (table.events + 3)
    table["repeats"] = table.events / table.users
    table[["events", "users"]] /= len(past)
    return table


def with_ages(histories: Any, target: str | None) -> Any:
    times = histories.groupby("user_id").timestamp
    return histories.assign(
        age=times.rank("dense", ascending=False) - 1,
        back=histories.groupby("user_id").cumcount(ascending=False),
        wait=times.transform("max") - histories.timestamp,
        wanted=is_wanted(histories, target),
    )


def own_features(events: Any) -> Any:
    return (
        events.assign(slow=0.9**events.age, quick=0.6**events.age)
        .groupby(KEYS, as_index=False)
        .agg(
            age=("age", "min"),
            wait=("wait", "min"),
            touches=("age", "size"),
            moments=("age", "nunique"),
            slow=("slow", "sum"),
            quick=("quick", "sum"),
            latest_wanted=("wanted", "last"),
        )
    )


def link_votes(past: Any, events: Any, users: Any, items: Any) -> dict[str, Any]:
    links = followers(past, items)
    rarity = past.item_id.value_counts()[items].to_numpy() ** -0.5
    links = (links + links.T / 2).multiply(rarity).multiply(rarity[:, None]).tocsr()
    recent = events[events.back < 20]
    places = users.get_indexer(recent.user_id), items.get_indexer(recent.item_id)
    weights = {"votes": 0.8**recent.back, "newest_votes": recent.age == 0}
    shape = (len(users), len(items))
    return {name: matrix(*places, weight, shape) @ links for name, weight in weights.items()}


def candidates(past: Any, cases: Cases, target: str | None) -> Any:
    """A row for each user and candidate, with its features."""
    events = with_ages(cases.histories, target)
    of_items, own = item_features(past, target), own_features(events)
    users, items = pd.Index(events.user_id.unique()), of_items.index
    votes = link_votes(past, events, users, items)
    linked = best_columns(votes["votes"], 60)
    trending = of_items.newest_32.nlargest(30).index
    sources = [
        own.sort_values("slow", ascending=False).groupby("user_id").head(120)[KEYS],
        pd.DataFrame({"user_id": users[linked.row], "item_id": items[linked.column]}),
        pd.MultiIndex.from_product([users, trending], names=KEYS).to_frame(index=False),
    ]
    of_users = events.groupby("user_id").agg(
        length=("age", "size"), user_moments=("age", "nunique"), distinct=("item_id", "nunique")
    )
    table = pd.concat(sources).drop_duplicates().merge(own, how="left", on=KEYS)
    table = table.join(of_items, on="item_id").join(of_users, on="user_id")
    table["regularity"] = table.moments / table.user_moments
    table["variety"] = table.distinct / table.length
    rows, columns = users.get_indexer(table.user_id), items.get_indexer(table.item_id)
    for name, scores in votes.items():
        scores.sort_indices()
        table[name] = np.where(columns >= 0, scores[rows, columns], 0)
    return table.sort_values("user_id", kind="stable", ignore_index=True)


def ranked_by_trees(past: Any, cases: Cases, target: str | None) -> Lists:
    """The trees learn from the newest tenth of the past, with counts from before it."""
    start = time_at(past, 0.9)
    lessons = next_moments(past, start, target)
    table = candidates(past[past.timestamp < start], lessons, target)
    pairs = zip(table.user_id, table.item_id, strict=True)
    hits = pd.Series([item in lessons.wanted[user] for user, item in pairs])
    useful = hits.groupby(table.user_id).transform("any")
    settings = {"objective": "lambdarank", "learning_rate": 0.04, "num_leaves": 15, "verbose": -1}
    settings |= {"min_data_in_leaf": 100, "feature_fraction": 0.6, "deterministic": True}
    data = lightgbm.Dataset(
        table[useful].drop(columns=KEYS).astype(np.float32),
        hits[useful].astype(int),
        group=table[useful].groupby("user_id").size(),
    )
    trees = lightgbm.train(settings, data, num_boost_round=200)

    table = candidates(past, cases, target)
    table["score"] = trees.predict(table.drop(columns=KEYS).astype(np.float32))
    best = table.sort_values("score", ascending=False, kind="stable").groupby("user_id").head(10)
    return dict(best.groupby("user_id").item_id.agg(list))
