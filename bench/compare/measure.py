"""Alternates the contenders on one log, in one precision."""

import math
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from bench.compare.arrays import read_arrays
from bench.compare.workers import Launcher, Worker, set_options

ENGINE, ONE_THREAD, LIBTORCH, COMPILED = "hyperclr", "one-thread", "libtorch", "compiled"
CONTENDERS = [ENGINE, ONE_THREAD, LIBTORCH, COMPILED]
MEASURES = ["step", "rank", "graphs"]


@dataclass(frozen=True)
class Plan:
    contenders: list[str]
    measures: list[str]
    rounds: int
    turn_seconds: float


@dataclass
class Case:
    """`samples` holds seconds or bytes, by row and then by contender, one for each round."""

    log: str
    settings: list[str]  # those that are not the defaults
    precision: str
    device: str
    threads: int
    dim: int = 0
    period: int = 0
    users: int = 0
    items: int = 0
    ranked_users: int = 0
    tokens: float = 0  # in a step, on average
    samples: dict[str, dict[str, list[float]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )

    def key(self) -> tuple[object, ...]:
        """Cases with other contenders or rows stay apart, so that a ratio never spans two runs."""
        cells = frozenset((row, name) for row in self.samples for name in self.samples[row])
        return self.device, self.log, self.threads, *self.settings, self.precision, cells


def alternate(case: Case, workers: dict[str, Worker], request: str, plan: Plan) -> None:
    """A first turn, not counted, warms each worker and tells how many repeats fill a turn."""
    per_repeat = case.period if request == "step" else 1
    counts = {
        name: math.ceil(plan.turn_seconds / (per_repeat * worker.ask(request)[0]))
        for name, worker in workers.items()
    }
    names = list(workers)
    for _ in range(plan.rounds):
        for name in names:
            time.sleep(0.02)  # until the last worker's threads have stopped spinning
            case.samples[request][name] += workers[name].ask(request, counts[name])
        names.append(names.pop(0))


def time_steps(case: Case, workers: dict[str, Worker], plan: Plan, batches: int) -> None:
    if COMPILED in workers:
        # Any batch may call for another compilation.
        workers[COMPILED].ask("step", math.ceil(batches / case.period))
        workers[COMPILED].forget_peak_memory()  # the compiler's
    alternate(case, workers, "step", plan)
    if case.device == "cpu":
        for name, worker in workers.items():
            case.samples["memory"][name].append(worker.peak_memory())


def measure(case: Case, log: list[str], launcher: Launcher, plan: Plan) -> None:
    most_scores = 1 if "rank" not in plan.measures else 10**10 if case.device == "cuda" else 2**28
    settings = set_options([*case.settings, f"precision={case.precision}"])
    ours = [*log, *settings, "--most-scores", str(most_scores)]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with launcher.engine([*ours, "--export", str(folder)]) as exporter:
            case.users, case.items, case.ranked_users = map(int, exporter.read())
        chosen = read_arrays(folder / "settings")
        case.dim, case.period = (int(chosen[name].values[0]) for name in ("dim", "period"))
        tokens = [len(read_arrays(path)["items"].values) for path in folder.glob("training*")]
        case.tokens = statistics.mean(tokens)

        workers = {}
        for name in plan.contenders:
            if name in (ENGINE, ONE_THREAD):
                worker = launcher.engine(ours, 1 if name == ONE_THREAD else None)
            else:
                worker = launcher.peer(name, folder, case.precision)
            workers[name] = stack.enter_context(worker)
        for name, worker in workers.items():
            worker.read()
            if case.device == "cpu":
                case.samples["bare"][name].append(worker.peak_memory())

        if "step" in plan.measures:
            time_steps(case, workers, plan, len(tokens))
        pair = {name: workers[name] for name in (ENGINE, LIBTORCH) if name in workers}
        for request in ("rank", "graphs"):
            if request in plan.measures:
                alternate(case, pair, request, plan)
