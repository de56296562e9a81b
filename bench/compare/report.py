"""The results, as a table and as JSON."""

import json
import statistics
from dataclasses import fields
from pathlib import Path
from typing import Any

from bench.compare.measure import CONTENDERS, ENGINE, ONE_THREAD, Case

ROWS = {
    "step": "Training step",
    "rest": "  without its catalogue loss",
    "loss": "  its catalogue loss alone",
    "rank": "Full ranking",
    "graphs": "Graph building",
    "memory": "Peak memory in training",
    "bare": "  before any data is read",
}


def summary(case: Case) -> dict[str, Any]:
    """A ratio is a contender's median over the engine's, and a spread is range over median."""
    flops = 6 * case.tokens * case.items * case.dim
    floor = flops / case.peak_flops[case.precision] if case.peak_flops else None
    rows: dict[str, Any] = {}
    for row, by_contender in case.samples.items():
        rows[row] = {}
        for name, samples in by_contender.items():
            median = statistics.median(samples)
            cell = {"median": median, "spread": (max(samples) - min(samples)) / median}
            if name != ENGINE and ENGINE in by_contender:
                cell["ratio"] = median / statistics.median(by_contender[ENGINE])
            if floor and row == "step" and name != ONE_THREAD:
                cell["times_floor"] = median / floor
            if floor and row == "loss" and name != ONE_THREAD:
                cell["share_of_peak"] = flops / median / case.peak_flops["fp32"]
            rows[row][name] = cell
    return {"floor_seconds": floor, "rows": rows}


def _text(row: str, cell: dict[str, float]) -> str:
    if row in ("memory", "bare"):
        amount = f"{cell['median'] / 2**20:.0f} MiB"
    else:
        milliseconds = 1e3 * cell["median"]
        amount = f"{milliseconds:.{3 if milliseconds < 10 else 1}f} ms ±{cell['spread'] / 2:.0%}"
    return amount + (f" {cell['ratio']:.2f}×" if "ratio" in cell else "")


def table(case: Case) -> str:
    results = summary(case)
    rows = results["rows"]
    names = [name for name in CONTENDERS if any(name in cells for cells in rows.values())]
    lines = [["", *names]]
    for row, title in ROWS.items():
        if row not in rows:
            continue
        cells = [rows[row].get(name, {}) for name in names]
        users = f", {case.ranked_users:,} of {case.users:,} users" if row == "rank" else ""
        lines.append([title + users, *(_text(row, cell) if cell else "" for cell in cells)])
        for key, label, style in (
            ("times_floor", "  over the floor", "{:.2f}×"),
            ("share_of_peak", "  its share of the fp32 peak", "{:.0%}"),
        ):
            if any(key in cell for cell in cells):
                lines.append([label, *(style.format(c[key]) if key in c else "" for c in cells)])

    heading = f"{case.log}, dim {case.dim}, {case.precision}, {case.device}"
    heading += f": {case.items:,} items, {case.tokens:,.0f} tokens a step"
    if floor := results["floor_seconds"]:
        heading += f", {case.threads} threads, floor {1e3 * floor:.1f} ms"
        heading += f" at {case.peak_flops[case.precision] / 1e9:.0f} GFLOP/s"
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = ("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return "\n".join([heading, *padded, ""])


def load(path: Path) -> list[Case]:
    names = [field.name for field in fields(Case)]
    return [Case(**{name: case[name] for name in names}) for case in json.loads(path.read_text())]


def save(path: Path, case: Case) -> None:
    """Adds the case to the file, in place of an earlier measurement of the same."""
    cases = {old.key(): old for old in (load(path) if path.exists() else [])}
    cases[case.key()] = case
    partial = path.with_name(path.name + ".partial")
    partial.write_text(json.dumps([vars(c) | summary(c) for c in cases.values()], indent=1) + "\n")
    partial.replace(path)
