"""The results, as a table and as JSON."""

import json
import statistics
from dataclasses import fields
from pathlib import Path
from typing import Any

from bench.compare.measure import COMPILED, CONTENDERS, ENGINE, LIBTORCH, Case

ROWS = {
    "step": "Training step",
    "rank": "Full ranking",
    "graphs": "Graph building",
    "memory": "Peak memory in training",
    "bare": "  before any data is read",
}


def summary(case: Case) -> dict[str, Any]:
    """A ratio is a contender's median over the engine's, and a spread is range over median."""
    rows: dict[str, Any] = {}
    for row, by_contender in case.samples.items():
        rows[row] = {}
        for name, samples in by_contender.items():
            median = statistics.median(samples)
            cell = {"median": median, "spread": (max(samples) - min(samples)) / median}
            if name != ENGINE and ENGINE in by_contender:
                cell["ratio"] = median / statistics.median(by_contender[ENGINE])
            rows[row][name] = cell
    return rows


def _text(row: str, cell: dict[str, float]) -> str:
    if row in ("memory", "bare"):
        amount = f"{cell['median'] / 2**20:.0f} MiB"
    else:
        milliseconds = 1e3 * cell["median"]
        amount = f"{milliseconds:.{3 if milliseconds < 10 else 1}f} ms ±{cell['spread'] / 2:.0%}"
    return amount + (f" {cell['ratio']:.2f}×" if "ratio" in cell else "")


def table(case: Case) -> str:
    rows = summary(case)
    names = [name for name in CONTENDERS if any(name in cells for cells in rows.values())]
    lines = [["", *names]]
    for row, title in ROWS.items():
        if row not in rows:
            continue
        cells = [rows[row].get(name, {}) for name in names]
        users = f", {case.ranked_users:,} of {case.users:,} users" if row == "rank" else ""
        lines.append([title + users, *(_text(row, cell) if cell else "" for cell in cells)])

    setup = [case.log, f"dim {case.dim}", *case.settings, case.precision, case.device]
    if case.device == "cpu":
        setup.append(f"{case.threads} threads")
    heading = f"{', '.join(setup)}: {case.items:,} items, {case.tokens:,.0f} tokens a step"
    heading += f", {case.period} steps a period"
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = ("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return "\n".join([heading, *padded, ""])


def overview(cases: list[Case]) -> str:
    """Steps and memory as a Markdown table, with a line for each case."""
    lines = [
        "| Log | Precision | Step, ms | LibTorch | Compiled | Peak, MiB | LibTorch, MiB | Ratio |",
        "|---|---|--:|--:|--:|--:|--:|--:|",
    ]
    columns = [
        ("step", ENGINE, "median", 1e3, 1),
        ("step", LIBTORCH, "ratio", 1, 2),
        ("step", COMPILED, "ratio", 1, 2),
        ("memory", ENGINE, "median", 2**-20, 0),
        ("memory", LIBTORCH, "median", 2**-20, 0),
        ("memory", LIBTORCH, "ratio", 1, 2),
    ]
    for case in cases:
        rows, cells = summary(case), [case.log, case.precision]
        for row, name, key, unit, digits in columns:
            value = rows.get(row, {}).get(name, {}).get(key)
            cells.append("" if value is None else f"{value * unit:.{digits}f}")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join([*lines, ""])


def load(path: Path) -> list[Case]:
    names = [field.name for field in fields(Case)]
    return [Case(**{name: case[name] for name in names}) for case in json.loads(path.read_text())]


def save(path: Path, case: Case) -> None:
    """Adds the case to the file, in place of an earlier measurement of the same."""
    cases = {old.key(): old for old in (load(path) if path.exists() else [])}
    cases[case.key()] = case
    partial = path.with_name(path.name + ".partial")
    entries = [vars(c) | {"rows": summary(c)} for c in cases.values()]
    partial.write_text(json.dumps(entries, indent=1) + "\n")
    partial.replace(path)
