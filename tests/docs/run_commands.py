"""Runs the shell examples of one page of the manual, on small stand-ins for the files they name.

    run_commands.py PROGRAMS PAGE

A block is left out only if the line before it is a comment such as <!-- not run: needs a GPU -->.
"""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(sh|console)\n(.*?)^```$", re.M | re.S)
PRELUDE = """
set -euo pipefail
curl() {
  command curl --silent --fail --noproxy '*' --retry 20 --retry-delay 1 --retry-connrefused "$@"
}
"""
DAY = 86_400
START = 1_706_745_600  # 2024-02-01
ITEMS = ["mug", "kettle", *(str(number) for number in range(1, 29))]


def commands_of(page: str) -> Iterator[str]:
    for left_out, kind, text in BLOCK.findall(page):
        if left_out:
            continue
        yield text if kind == "sh" else "\n".join(re.findall(r"^\$ (.*)$", text, re.M))


def events(days: range) -> list[tuple[int, str, int]]:
    """Each of 45 users touches an item a day, a few places on from the last."""
    return [
        (user, ITEMS[(7 * user + day * (1 + user % 3)) % len(ITEMS)], START + DAY * day + user)
        for user in range(1, 46)
        for day in days
    ]


def write_samples(folder: Path) -> None:
    def write(name: str, lines: list[str]) -> None:
        (folder / name).write_text("".join(f"{line}\n" for line in lines))

    def write_log(name: str, days: range) -> None:
        write(name, ["user,item,time", *(f"{u},{i},{t}" for u, i, t in events(days))])

    past = range(21, 35, 2)
    for name in ("orders.csv", "events.csv", "history.csv"):
        write_log(name, past)
    write_log("today.csv", range(36, 39))
    write_log("tue.csv", range(36, 39))
    write_log("wed.csv", range(39, 42))
    numbered = [(user, 1 + ITEMS.index(item)) for user, item, _ in events(past)]
    write("games.txt", [f"{user} {item}" for user, item in numbered])
    lines = [[user] + [i for u, i in numbered if u == user] for user in range(1, 46)]
    for name in ("beauty.txt", "lastfm.txt"):
        write(name, [" ".join(map(str, line)) for line in lines])
    write("sold-out.txt", ["mug"])


def with_free_port(script: str) -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    script = re.sub(r"(hyperclr_serve \S+)", rf"\1 --port {port}", script)
    return script.replace(":8080", f":{port}")


def with_its_runs(block: str) -> list[str]:
    """Each example stands alone, but may read a run that any page trains."""
    needed = {"runs/shop": "", "runs/study": "--no-refit"}
    return [
        f"build/bin/hyperclr_train orders.csv --out {run} --epochs 1 {options}"
        for run, options in needed.items()
        if run in block and not re.search(rf"--out {run}\b", block)
    ] + [block]


def run(programs: Path, block: str) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "build").mkdir()
        (folder / "build/bin").symlink_to(programs)
        write_samples(folder)
        script = with_free_port("\n".join([PRELUDE, *with_its_runs(block)]))
        path = f"{programs}{os.pathsep}{os.environ['PATH']}"
        with subprocess.Popen(
            ["bash", "-c", script.replace(" LOG", " orders.csv")],
            cwd=folder,
            env={**os.environ, "PATH": path},
            start_new_session=True,
        ) as shell:
            status = shell.wait()
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)  # a server that the example left running
        return status


def main(programs: str, page: str) -> int:
    blocks = list(commands_of(Path(page).read_text()))
    failed = [block for block in blocks if run(Path(programs).resolve(), block) != 0]
    for block in failed:
        print(f"This example of {page} failed:\n{block}")
    return 1 if failed or not blocks else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
