"""What the peers count in a log."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bench.tomorrow.cases import Cases, Lists


def matrix(rows: Any, columns: Any, values: Any, shape: tuple[int, int]) -> Any:
    """Entries at one place add up. Those in a negative row or column are left out."""
    kept = (rows >= 0) & (columns >= 0)
    values = np.broadcast_to(np.asarray(values, np.float32), len(rows))
    return sparse.csr_array((values[kept], (rows[kept], columns[kept])), shape)


def best_columns(scores: Any, count: int) -> Any:
    """The rows and columns of each row's greatest entries, greatest first."""
    entries = scores.tocoo()
    table = pd.DataFrame({"row": entries.row, "column": entries.col, "score": entries.data})
    return table.sort_values("score", ascending=False, kind="stable").groupby("row").head(count)


def followers(past: Any, items: Any, reach: int = 10) -> Any:
    """Σ 1 / distance over the times that one item follows another."""
    numbers = pd.Series(items.get_indexer(past.item_id), past.index)
    shape = (len(items), len(items))
    links = sparse.csr_array(shape, dtype=np.float32)
    for distance in range(1, reach + 1):
        earlier = numbers.groupby(past.user_id).shift(distance, fill_value=-1)
        links += matrix(earlier.to_numpy(), numbers.to_numpy(), 1 / distance, shape)
    return links


def co_occurrence(past: Any, cases: Cases, exponent: float) -> Lists:
    """Σ baskets with both / (baskets with one × baskets with the other)^exponent."""
    items = pd.Index(past.item_id.unique())
    baskets = past.groupby(["user_id", "timestamp"]).ngroup().to_numpy()
    shape = (int(baskets.max()) + 1, len(items))
    lines = matrix(baskets, items.get_indexer(past.item_id), 1, shape).sign()
    scaled = lines.multiply(lines.sum(axis=0) ** -exponent).tocsr()
    rows, names = pd.factorize(cases.histories.user_id)
    given = matrix(rows, items.get_indexer(cases.histories.item_id), 1, (len(names), len(items)))
    scores = given @ (scaled.T @ scaled)
    best = best_columns(scores - scores.multiply(given), 10)
    return {names[row]: list(items[own]) for row, own in best.groupby("row").column}
