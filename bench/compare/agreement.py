"""Checks that a peer computes what the engine does, so that their times can be compared."""

import math
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.compare.arrays import Array, read_arrays
from bench.compare.workers import ComparisonError, Launcher, set_options

TOLERANCE = 1e-4
MOVED = "weights", "averages"
# It has times, histories longer than a window, and more neighbours than the graphs keep. Its
# batches are of the usual size, because torch.compile plans for the first sizes that it meets.
# A period has three of them, and at this rate one step's rounding spares the next.
SMALL_LOG = ["--synth", "400", "4500", "9000"]
SMALL_SETTINGS = ["batch_tokens=768", "sampled.refreshes=4", "lr=0.0001"]

Arrays = dict[str, Array]


def relative_error(expected: Sequence[float], actual: Sequence[float]) -> float:
    if len(expected) != len(actual):
        return math.inf
    return math.dist(expected, actual) / math.hypot(*expected)


def move_error(kind: str, start: Arrays, expected: Arrays, actual: Arrays) -> float:
    """Of the item table's moves or of the other weights', whichever is worse.

    Adam turns the rounding in a gradient near zero into a whole move, so errors are not squared.
    """
    error: dict[bool, float] = defaultdict(float)
    moves: dict[bool, float] = defaultdict(float)
    for name, (before, _) in start.items():
        ours, theirs = expected[f"{kind}/{name}"].values, actual[f"{kind}/{name}"].values
        error[name == "items"] += sum(abs(a - b) for a, b in zip(ours, theirs, strict=True))
        moves[name == "items"] += sum(abs(a - b) for a, b in zip(ours, before, strict=True))
    return max(error[part] / moves[part] for part in moves)


def errors(folder: Path, request: str) -> Iterator[tuple[str, float]]:
    """For each array that the engine gave, how far the peer's is from it."""
    answer = folder / f"actual.{request}"
    expected, actual = read_arrays(folder / f"expected.{request}"), read_arrays(answer)
    answer.unlink()
    if request == "training":
        for kind in MOVED:
            yield kind, move_error(kind, read_arrays(folder / "weights"), expected, actual)
    for name, (ours, _) in expected.items():
        theirs = actual[name].values
        if name == "ifdg.columns":
            continue  # rounding picks among equal weights at a row's limit; the values show faults
        if name.endswith(".values"):
            yield name, relative_error(sorted(ours), sorted(theirs))
        elif request == "graphs":
            yield name, 0 if ours == theirs else math.inf
        elif not name.startswith(MOVED):
            yield name, relative_error(ours, theirs)


def check(launcher: Launcher, peer: str, settings: list[str], forms: list[str]) -> None:
    """Raises if the peer disagrees. The engine's answers come from the CPU."""
    requests = ["training", "rank", "graphs"] if peer == "libtorch" else ["training"]
    log = [*SMALL_LOG, *set_options([*settings, *SMALL_SETTINGS])]
    largest = 0.0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([launcher.engine_program, *log, "--reference", folder], check=True)
        for form in forms:
            with launcher.peer(peer, folder, "fp32", form) as worker:
                worker.read()
                for request in requests:
                    worker.ask(request)
                    for array, error in errors(folder, request):
                        if not error <= TOLERANCE:
                            raise ComparisonError(
                                f"{peer} ({form} form) and the engine disagree on {request}: "
                                f"{array} differs by {error:.1e}, over {TOLERANCE:.0e}"
                            )
                        largest = max(largest, error)
    print(f"{peer} agrees on {', '.join(requests)} within {largest:.1e}", file=sys.stderr)
