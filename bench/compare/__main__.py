"""Times the engine against its peers. Run it through scripts/bench.sh, which builds them."""

import argparse
import itertools
import os
import subprocess
import sys
from pathlib import Path

from bench.compare import agreement, recbole, report
from bench.compare.measure import (
    COMPILED,
    CONTENDERS,
    LIBTORCH,
    MEASURES,
    ONE_THREAD,
    Case,
    Plan,
    measure,
)
from bench.compare.workers import ROOT, ComparisonError, Launcher

SKIPPED = 77
REAL_LOGS = {
    "beauty": ["beauty.txt", "--format", "lines"],
    "games": ["games.txt", "--format", "pairs"],
    "lastfm": ["lastfm.txt", "--format", "lines"],
    "books": ["books.csv.gz"],
}
# The users, items and events of the paper's two logs that are not public.
SHAPES = {
    "taobao-shape": ["75282", "189671", "1168594"],
    "books-shape": ["52406", "41264", "1856747"],
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench.sh", description="Times the engine against its peers."
    )

    def add_list(name: str, choices: list[str]) -> None:
        parser.add_argument(name, nargs="+", choices=choices, default=choices, help="default: all")

    add_list("--logs", [*REAL_LOGS, *SHAPES])
    add_list("--precisions", ["fp32", "bf16"])
    add_list("--contenders", CONTENDERS)
    add_list("--measures", MEASURES)
    add = parser.add_argument
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="changes a setting")
    add("--recbole", action="store_true", help="also times whole runs to RecBole's best score")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="default: all cores")
    add("--rounds", type=positive, default=5, help="turns for each contender; default: 5")
    add("--turn-ms", type=positive, default=300, help="a turn's least length; default: 300")
    add("--data", type=Path, default=os.getenv("HYPERCLR_DATA"), help="default: $HYPERCLR_DATA")
    add("--json", type=Path, help="adds the results to this file, after each case")
    add("--show", type=Path, metavar="JSON", help="prints the chosen cases of a file, and ends")
    add(
        "--check",
        choices=["first", "only", "never"],
        default="first",
        help="that the peers agree with the engine",
    )
    add(
        "--worker",
        type=Path,
        default=ROOT / "build/bin/hyperclr_bench_worker",
        help="a prebuilt hyperclr_bench_worker",
    )
    add("--peers", type=Path, default=ROOT / "build/peers", help=argparse.SUPPRESS)
    return parser.parse_args()


def log_arguments(name: str, data: Path | None) -> list[str]:
    if name in SHAPES:
        return ["--synth", *SHAPES[name]]
    file, *reading = REAL_LOGS[name]
    if data is None or not (data / file).is_file():
        raise ComparisonError(
            f"{file} is missing; name its folder with --data or HYPERCLR_DATA (docs/results.md "
            "says where to get it), or choose other --logs"
        )
    return ["--log", str(data / file), *reading]


def run(options: argparse.Namespace) -> int:
    chosen = list(itertools.product(options.logs, options.precisions))
    if options.show:
        cases = [case for case in report.load(options.show) if (case.log, case.precision) in chosen]
        print(*map(report.table, cases), report.overview(cases), sep="\n")
        return 0
    if not (options.peers / "libtorch_peer").exists():
        print("The peers are not built; scripts/bench.sh builds them.", file=sys.stderr)
        return SKIPPED

    on_cpu = options.device == "cpu"
    logs = (
        {}
        if options.check == "only"
        else {name: log_arguments(name, options.data) for name in options.logs}
    )
    launcher = Launcher(
        options.worker.resolve(), options.peers.resolve(), options.device, options.threads
    )
    for peer in LIBTORCH, COMPILED:
        if peer in options.contenders and options.check != "never":
            forms = (
                ["gpu"] if not on_cpu else ["cpu", "gpu"] if options.check == "only" else ["cpu"]
            )
            agreement.check(launcher, peer, options.set, forms)
    if options.check == "only":
        return 0

    contenders = [
        name
        for name in options.contenders
        if name != ONE_THREAD or (on_cpu and options.threads > 1)
    ]
    cases = []
    for log, precision in chosen:
        first = precision == options.precisions[0]  # the graphs do not depend on it
        measures = [name for name in options.measures if name != "graphs" or first]
        case = Case(log, options.set, precision, options.device, options.threads)
        measure(
            case,
            logs[log],
            launcher,
            Plan(contenders, measures, options.rounds, options.turn_ms / 1e3),
        )
        print(report.table(case), flush=True)
        if options.json:
            report.save(options.json, case)
        cases.append(case)
    print(report.overview(cases), flush=True)
    if options.recbole:
        trainer = launcher.engine_program.with_name("hyperclr_train")
        beauty = log_arguments("beauty", options.data)[1:]
        print(recbole.table([str(trainer), *beauty], options.set))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(run(parse_options()))
    except (ComparisonError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"scripts/bench.sh: {error}")
