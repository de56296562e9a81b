"""Times whole runs on Beauty against the stored curve of RecBole's SASRec."""

import json
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench.compare.workers import ROOT, set_options

MOST_EPOCHS = 8


class Run(NamedTuple):
    ndcg: float
    cpu_seconds: float


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _run(trainer: list[str], settings: list[str], epochs: int) -> Run:
    """As RecBole ran: on one thread, and with no filter of seen items."""
    with tempfile.TemporaryDirectory() as name:
        out = Path(name) / "run"
        options = ["--device", "cpu", "--threads", "1", "--no-refit", "--epochs", str(epochs)]
        options += set_options([*settings, "filter_seen=false"])
        start = _children_seconds()
        subprocess.run([*trainer, *options, "--out", out], check=True, capture_output=True)
        seconds = _children_seconds() - start
        metrics = json.loads((out / "metrics.json").read_text())
    return Run(metrics["valid"]["full"]["ndcg@10"], seconds)


def table(trainer: list[str], settings: list[str]) -> str:
    """The shortest runs that reach RecBole's best validation score, with the ranker and without."""
    curve = (ROOT / "bench/peers/recbole_beauty.jsonl").read_text().splitlines()
    best = max(map(json.loads, curve), key=lambda epoch: epoch["ndcg@10"])
    goal, theirs = best["ndcg@10"], best["cpu_seconds"]
    lines = [
        "| | Epochs | Validation NDCG@10, full | CPU seconds | Ratio |",
        "|---|--:|--:|--:|--:|",
        f"| RecBole at its best | {best['epoch']} | {goal:.4f} | {theirs:,.0f} | |",
    ]
    for title, more in ("The defaults", []), ("`blend=false`", ["blend=false"]):
        for epochs in range(1, MOST_EPOCHS + 1):
            ndcg, seconds = _run(trainer, settings + more, epochs)
            if ndcg >= goal:
                break
        ratio = f"{theirs / seconds:,.0f}" if ndcg >= goal else "not reached"
        lines.append(f"| {title} | {epochs} | {ndcg:.4f} | {seconds:.1f} | {ratio} |")
    return "\n".join([*lines, ""])
