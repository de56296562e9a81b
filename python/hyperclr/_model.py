"""Using a trained model."""

import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from hyperclr import _core
from hyperclr._frames import spell
from hyperclr._logs import (
    Device,
    File,
    Id,
    Log,
    LogOptions,
    Time,
    existing,
    reading,
    source_of,
    texts,
)
from hyperclr._monitor import LOGGING, watcher
from hyperclr._tables import Column, Recommendations, id_array

Ids: TypeAlias = Iterable[Id] | None
Seen: TypeAlias = Literal["auto", "keep", "drop"]


def _list_options(k: int, candidates: Ids, exclude: Ids, seen: Seen = "auto") -> dict[str, Any]:
    return {
        "k": k,
        "candidates": texts("candidates", candidates),
        "exclude": texts("exclude", exclude),
        "seen": seen,
    }


class Model:
    """Comes from `train` or `load`. Any number of threads may use it at once."""

    def __init__(self, core: _core.Model) -> None:
        self._core = core
        self._id_types = core.id_types()

    def recommend(
        self,
        user: Id | None = None,
        *,
        history: Ids = None,
        times: Iterable[Time] | None = None,
        types: Iterable[str] | None = None,
        k: int = 10,
        candidates: Ids = None,
        exclude: Ids = None,
        seen: Seen = "auto",
    ) -> Recommendations:
        """The next items for a user of the log, for a history (oldest first), or for both.

        `times` place the history among the user's stored events; without them, it follows those.
        `types` name its kinds of event. An unknown user without a history raises KeyError. With no
        known event, the answer is the popular items.
        """
        if user is None and history is None:
            raise TypeError("give a user or a history; recommend_many() answers every user")
        if isinstance(user, Iterable) and not isinstance(user, str):
            raise TypeError("give one user; a list is a `history`, or recommend_many()'s users")
        options = _list_options(k, candidates, exclude, seen)
        options["user"] = None if user is None else spell(user)
        options["history"] = texts("history", history)
        options["times"] = texts("times", times)
        options["types"] = texts("types", types)
        return Recommendations(self, self._core.recommend(options, LOGGING), user is not None)

    def recommend_many(
        self,
        users: Ids = None,
        *,
        histories: Log | None = None,
        k: int = 10,
        candidates: Ids = None,
        exclude: Ids = None,
        seen: Seen = "auto",
        **log_options: Unpack[LogOptions],
    ) -> Recommendations:
        """A list for each of these users, for each user of another log, or by default for all."""
        if histories is not None and users is not None:
            raise ValueError("give `users` or `histories`, not both")
        source = source_of(histories)
        options = reading(log_options, source) | _list_options(k, candidates, exclude, seen)
        if histories is None and log_options:
            raise ValueError("the options for reading apply only to `histories`; leave them out")
        options["users"] = texts("users", users)
        return Recommendations(self, self._core.recommend_many(source, options, LOGGING), True)

    def together(
        self, basket: Iterable[Id], *, k: int = 10, candidates: Ids = None, exclude: Ids = None
    ) -> Recommendations:
        """What else goes in a basket with these items."""
        options = _list_options(k, candidates, exclude) | {"together": texts("basket", basket)}
        return Recommendations(self, self._core.recommend(options, LOGGING), False)

    def similar(
        self, item: Id, *, k: int = 10, candidates: Ids = None, exclude: Ids = None
    ) -> Recommendations:
        """The other items, by the cosine of their embeddings with this one's."""
        lists = self._core.similar(spell(item), _list_options(k, candidates, exclude))
        return Recommendations(self, lists, False)

    def evaluate(
        self,
        log: Log | None = None,
        *,
        k: int | Iterable[int] = (1, 5, 10, 20),
        ranks: File | None = None,
        users: int | Literal["all"] | None = None,
        device: Device = "auto",
        threads: int | None = None,
        verbose: bool = True,
        **log_options: Unpack[LogOptions],
    ) -> dict[str, Any]:
        """Scores beside the rules' on a newer log, or on the test events if there was no refit.

        The result is what `hyperclr_eval --json` prints. `ranks` names a CSV file to write.
        `users` is the most to score, as a seeded sample; by default, the run's score.users.
        """
        source = source_of(log)
        cutoffs = list(k) if isinstance(k, Iterable) else [k]
        options = {"k": cutoffs, "ranks": ranks, "device": device, "threads": threads}
        options["users"] = 2**31 - 1 if users == "all" else users
        report = self._core.evaluate(
            source, reading(log_options, source) | options, watcher(verbose)
        )
        return dict(json.loads(report))

    def save(self, folder: File, *, overwrite: bool = False, force: bool = False) -> None:
        """Writes a run folder, for `load` and the programs."""
        self._core.save(folder, overwrite, force)

    @cached_property
    def user_ids(self) -> Column:
        return id_array(self._core.user_ids())

    @cached_property
    def item_ids(self) -> Column:
        return id_array(self._core.item_ids())

    @cached_property
    def titles(self) -> Column | None:
        """One for each of `item_ids`, if the run has any."""
        titles = self._core.titles()
        return id_array(titles) if titles else None

    @property
    def item_embeddings(self) -> NDArray[np.float32]:
        """A row for each of `item_ids`. It is a read-only view of the model."""
        return self._core.item_embeddings()

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, with the automatic ones as they were chosen."""
        return dict(json.loads(self._core.settings()))

    @property
    def metrics(self) -> dict[str, Any]:
        """The run's metrics.json. Its scores are from before any refit."""
        return dict(json.loads(self._core.metrics()))

    def __repr__(self) -> str:
        sizes = f"{len(self.user_ids)} users, {len(self.item_ids)} items"
        return f"<hyperclr.Model {self.settings['model']}: {sizes}>"

    def __reduce__(self) -> str:
        raise TypeError("a Model cannot be pickled; use its save() and hyperclr.load()")


def load(folder: File, *, device: Device = "cpu", threads: int | None = None) -> Model:
    """Opens a run folder. `device` and `threads` are those that will recommend."""
    return Model(_core.load(existing(folder), {"device": device, "threads": threads}, LOGGING))
