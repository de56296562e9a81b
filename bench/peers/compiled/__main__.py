"""The torch.compile peer. It answers the requests that bench/compare/workers.py describes."""

import sys
import time
from array import array
from collections.abc import Callable
from pathlib import Path

import torch

from bench.compare.arrays import write_arrays
from bench.peers.compiled.batches import Batch
from bench.peers.compiled.trainer import GraphedStep, Trainer


class Contender:
    def __init__(self, folder: Path, device: str, form: str, precision: str) -> None:
        self.folder, self.device = folder, device
        product_type = torch.bfloat16 if precision == "bf16" else torch.float32
        self.trainer = Trainer(folder, device, product_type, gpu=form == "gpu")
        self.step: Callable[[Batch], None] | None = None

    def now(self) -> float:
        if self.device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    def serve(self, request: str, count: int) -> list[float]:
        if request == "training":
            tensors = self.trainer.first_period()
            values = {name: array("f", x.flatten().tolist()) for name, x in tensors.items()}
            write_arrays(self.folder / "actual.training", values)
            return []
        if self.step is None:
            self.step = GraphedStep(self.trainer) if self.device == "cuda" else self.trainer.step
        start = self.now()
        for _ in range(count):
            self.trainer.run_period(self.step)
        return [(self.now() - start) / count / self.trainer.settings["period"]]


def main() -> None:
    folder, device, form, precision, threads = sys.argv[1:]
    torch.set_num_threads(int(threads))
    torch.set_flush_denormal(True)
    if device == "cuda" and precision == "bf16":
        torch.set_float32_matmul_precision("high")
    # Only answers go to standard output.
    answers, sys.stdout = sys.stdout, sys.stderr
    print(file=answers, flush=True)

    contender = None
    for line in sys.stdin:
        request, count = line.split()
        contender = contender or Contender(Path(folder), device, form, precision)
        print(*contender.serve(request, int(count)), file=answers, flush=True)


if __name__ == "__main__":
    main()
