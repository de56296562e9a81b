"""Checks that a peer computes what the engine does, so that their times can be compared."""

import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.compare.arrays import read_arrays
from bench.compare.workers import ComparisonError, Launcher

TOLERANCE = 1e-4
# It has times, histories longer than a window, and more neighbours than the graphs keep. Its
# batches are of the usual size, because torch.compile plans for the first sizes that it meets.
SMALL_LOG = ["--synth", "400", "4500", "9000", "--set", "batch_tokens=1536"]


def relative_error(expected: Sequence[float], actual: Sequence[float]) -> float:
    if len(expected) != len(actual):
        return math.inf
    return math.dist(expected, actual) / math.hypot(*expected)


def errors(folder: Path, request: str) -> Iterator[tuple[str, float]]:
    """For each array that the engine gave, how far the peer's is from it."""
    answer = folder / f"actual.{request}"
    actual = read_arrays(answer)
    answer.unlink()
    for name, (ours, _) in read_arrays(folder / f"expected.{request}").items():
        theirs = actual[name].values
        if name in ("ifdg.columns", "prior.columns"):
            continue  # rounding picks among equal weights at a row's limit; the values show faults
        if name.endswith(".values"):
            yield name, relative_error(sorted(ours), sorted(theirs))
        elif request == "graphs":
            yield name, 0 if ours == theirs else math.inf
        else:
            yield name, relative_error(ours, theirs)


def check(launcher: Launcher, peer: str, log: list[str], forms: list[str]) -> float:
    """Returns the largest relative error, or raises. The engine's answers come from the CPU."""
    requests = ["gradients", "rank", "graphs"] if peer == "libtorch" else ["gradients"]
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
    return largest
