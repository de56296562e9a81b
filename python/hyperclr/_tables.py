"""Results, as columns of NumPy arrays."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hyperclr import _core

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from hyperclr._model import Model

Column: TypeAlias = NDArray[Any]


def id_array(ids: Column | list[str]) -> Column:
    array = np.array(ids, dtype=object) if isinstance(ids, list) else ids
    array.flags.writeable = False
    return array


class _Table:
    _names: tuple[str, ...]
    _id_types: tuple[str, str]

    def to_dict(self) -> dict[str, Column]:
        """The columns by name."""
        return {name: column for name in self._names if (column := getattr(self, name)) is not None}

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_dict())

    def to_polars(self) -> "pl.DataFrame":
        import polars as pl

        types = dict(zip(("user", "item"), self._id_types, strict=True))
        return pl.DataFrame(
            pl.Series(name, column)
            if column.dtype != object
            else pl.Series(
                name,
                column.tolist(),
                pl.Categorical if types.get(name) == "category" else pl.String,
            )
            for name, column in self.to_dict().items()
        )

    def __len__(self) -> int:
        return len(self.to_dict()["item"])

    def __repr__(self) -> str:
        with np.printoptions(threshold=10, precision=4, linewidth=90):
            columns = "".join(f"\n  {name}={column}" for name, column in self.to_dict().items())
        return f"{type(self).__name__}({columns})"


class Recommendations(_Table):
    """A row for each item of each list, best first, as `hyperclr_recommend` prints them."""

    _names = ("user", "rank", "item", "score", "title")

    def __init__(self, model: "Model", lists: _core.Lists, has_users: bool) -> None:
        self._model = model
        self._lists = lists
        self._has_users = has_users
        self._id_types = model._id_types

    @cached_property
    def user(self) -> Column | None:
        """None for a list that is no user's."""
        if not self._has_users:
            return None
        users = id_array(self._lists.users(self._model.user_ids.dtype == object))
        return np.repeat(users, self._lists.lengths())

    @cached_property
    def rank(self) -> NDArray[np.int64]:
        """From 1."""
        lengths = self._lists.lengths()
        starts: Column = np.repeat(lengths.cumsum() - lengths, lengths)
        ranks: NDArray[np.int64] = np.arange(1, len(starts) + 1) - starts
        return ranks

    @cached_property
    def item(self) -> Column:
        """A list may repeat an item of the history that the model does not know."""
        ids = self._model.item_ids
        repeated = id_array(self._lists.repeated(ids.dtype == object))
        if len(repeated) > 0:
            alike = repeated.dtype == ids.dtype
            ids = np.concatenate([ids, repeated], dtype=ids.dtype if alike else object)
        return ids[self._lists.items()]

    @cached_property
    def score(self) -> NDArray[np.float32]:
        return self._lists.scores()

    @cached_property
    def title(self) -> Column | None:
        """None if the run has no titles."""
        titles = self._model.titles
        if titles is None:
            return None
        items = self._lists.items()
        return np.where(items < len(titles), titles.take(items, mode="clip"), "")

    @cached_property
    def popular(self) -> NDArray[np.bool_]:
        """Whether the row's history had no known item, and so got the popular ones."""
        return np.repeat(self._lists.popular().astype(bool), self._lists.lengths())

    @property
    def unknown_candidates(self) -> list[str]:
        """The `candidates` that the model does not know, once each, as text."""
        return self._lists.unknown_candidates

    def __len__(self) -> int:
        return len(self.score)


class Events(_Table):
    """A log as training sees it: filtered, by user, and oldest first."""

    _names = ("user", "item", "time")

    def __init__(
        self, user: Column, item: Column, time: Column | None, id_types: tuple[str, str]
    ) -> None:
        self.user = user
        self.item = item
        self.time = time  # in UTC; None if the log has no times
        self._id_types = id_types
