"""Trains on the oldest nine tenths of a log, and scores lists for what came after (NDCG@10).

    python -m bench.tomorrow TRIAL LOG WORK [--target TYPE] [-- TRAIN OPTION...]

next      HyperCLR beside LightGBM, and the score that a run on the whole log prints
nights    a chain of warm starts, one for each of the last days, beside a fresh run
together  completing baskets, beside the best of three kinds of co-occurrence

LOG is a CSV file with user_id, item_id and timestamp in whole seconds or milliseconds. It needs
lightgbm, pandas and scipy.
"""

import argparse
from pathlib import Path
from typing import Any

from bench.tomorrow.cases import half_baskets, is_wanted, next_moments, read_log, time_at
from bench.tomorrow.counts import co_occurrence
from bench.tomorrow.programs import Programs, printed_score
from bench.tomorrow.trees import ranked_by_trees

Scores = dict[str, float]


def next_items(log: Any, start: int, target: str | None, programs: Programs) -> Scores:
    past, cases = log[log.timestamp < start], next_moments(log, start, target)
    return {
        "HyperCLR": cases.ndcg(programs.next_items(programs.train(past, "past"), cases)),
        "LightGBM": cases.ndcg(ranked_by_trees(past, cases, target)),
        "printed": printed_score(programs.train(log, "whole")),
    }


def nights(log: Any, start: int, target: str | None, programs: Programs) -> Scores:
    past, cases = log[log.timestamp < start], next_moments(log, start, target)
    days = past.timestamp // (86_400_000 if start > 10**11 else 86_400)
    last_days = days.unique()[-14:]
    run = programs.train(past[days < last_days[0]], "nightly")
    scores = {"before the nights": cases.ndcg(programs.next_items(run, cases))}
    for day in last_days:
        programs.train(past[days == day], "nightly", earlier=run)
    scores["after 14 nights"] = cases.ndcg(programs.next_items(run, cases))
    return scores | {"fresh": cases.ndcg(programs.next_items(programs.train(past, "past"), cases))}


def together(log: Any, start: int, target: str | None, programs: Programs) -> Scores:
    past, cases = log[log.timestamp < start], half_baskets(log, start, target)
    bought = past[is_wanted(past, target)]
    return {
        "HyperCLR": cases.ndcg(programs.together(programs.train(past, "past"), cases)),
        "co-occurrence": max(cases.ndcg(co_occurrence(bought, cases, e)) for e in (0, 0.25, 0.5)),
    }


def main() -> None:
    trials = {"next": next_items, "nights": nights, "together": together}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trial", choices=trials)
    parser.add_argument("log", type=Path)
    parser.add_argument("work", type=Path, help="a folder for the runs")
    parser.add_argument("options", nargs="*", help="for hyperclr_train")
    parser.add_argument("--target")
    parser.add_argument("--programs", type=Path, default="build/bin")
    given = parser.parse_intermixed_args()
    given.work.mkdir(parents=True, exist_ok=True)
    options = given.options + (["--target", given.target] if given.target else [])
    log = read_log(given.log)
    programs = Programs(given.programs, given.work, options)
    for name, score in trials[given.trial](log, time_at(log, 0.9), given.target, programs).items():
        print(f"{name:<20}{score:.4f}")


if __name__ == "__main__":
    main()
