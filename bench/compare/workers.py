"""Each contender is a process that does timed work on request.

It prints an empty line once its libraries are loaded. Then it answers each line "REQUEST COUNT"
with a line of numbers. Times are in seconds, and are means over COUNT repeats.

    step      a training step, as a mean over COUNT whole periods
    rank      ranking the users' validation targets against every item
    graphs    building the graphs
    training  nothing; a peer writes the loss and Adam's state after its first period to its folder
"""

import ctypes.util
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parents[2]


class ComparisonError(Exception):
    """A failure that ends with its message alone."""


def set_options(settings: list[str]) -> list[str]:
    return [word for setting in settings for word in ("--set", setting)]


class Worker:
    def __init__(self, name: str, command: list[str], environment: dict[str, str]) -> None:
        self.name = name
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | environment,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def read(self) -> list[float]:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise ComparisonError(f"{self.name} ended with status {self._process.wait()}")
        return [float(word) for word in line.split()]

    def ask(self, request: str, count: int = 1) -> list[float]:
        print(request, count, file=self._process.stdin, flush=True)
        return self.read()

    def peak_memory(self) -> float:
        """The most bytes that have been resident."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def forget_peak_memory(self) -> None:
        Path(f"/proc/{self._process.pid}/clear_refs").write_text("5")


@dataclass(frozen=True)
class Launcher:
    engine_program: Path
    peer_folder: Path  # where bench/peers/build.sh built
    device: str
    threads: int

    def engine(self, arguments: list[str], threads: int | None = None) -> Worker:
        hardware = ["--device", self.device, "--threads", str(threads or self.threads)]
        return Worker("hyperclr", [str(self.engine_program), *arguments, *hardware], {})

    def peer(self, name: str, folder: Path, precision: str, form: str | None = None) -> Worker:
        program = {
            "libtorch": [str(self.peer_folder / "libtorch_peer")],
            "compiled": [sys.executable, "-m", "bench.peers.compiled"],
        }[name]
        form = form or ("gpu" if self.device == "cuda" else "cpu")
        preloads = [str(self.peer_folder / "mkl_any_vendor.so")]
        if self.device == "cpu":
            allocator = ctypes.util.find_library("tcmalloc_minimal")
            if allocator is None:
                raise ComparisonError("the peers need tcmalloc; install libtcmalloc-minimal4")
            preloads.append(allocator)
        environment = {
            "LD_PRELOAD": " ".join(preloads),
            "THP_MEM_ALLOC_ENABLE": "1",
            "PYTHONPATH": str(ROOT),
            "TORCHINDUCTOR_CACHE_DIR": str(self.peer_folder / "inductor"),
            "TORCHINDUCTOR_SIZE_ASSERTS": "0",
            "TORCHINDUCTOR_VEC_ISA_OK": "1",  # spares the trial programs at every start
        }
        arguments = [str(folder), self.device, form, precision, str(self.threads)]
        return Worker(name, program + arguments, environment)
