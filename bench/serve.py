#!/usr/bin/env python3
"""Times hyperclr_serve with wrk, on a log's own histories, alone and beside waiting connections.

Options after the log, such as --format, say how to read it.
"""

import argparse
import json
import random
import re
import resource
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

BENCH = Path(__file__).resolve().parent
HOST = "127.0.0.1"
LONGEST_HISTORY = 10_000


def request_bodies(programs: Path, log: list[str]) -> str:
    """Every user's history, in shuffled order, as a line of JSON."""
    command = [str(programs / "hyperclr_data"), "sequences", *log]
    users = subprocess.check_output(command, text=True).rstrip("\n").split("\n")
    random.Random(0).shuffle(users)
    histories = (user.split("\t")[1:][-LONGEST_HISTORY:] for user in users)
    return "".join(json.dumps({"history": history, "k": 10}) + "\n" for history in histories)


@contextmanager
def server(programs: Path, run: str) -> Iterator[int]:
    """Serves the run, and yields the port."""
    command = [str(programs / "hyperclr_serve"), run, "--host", HOST, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            notes = ""
            for note in process.stderr or ():
                if listening := re.match(r"Listening on \S+:(\d+)", note):
                    yield int(listening[1])
                    return
                notes += note
            raise SystemExit(notes)
        finally:
            process.terminate()


@contextmanager
def waiting_connections(port: int, count: int) -> Iterator[None]:
    """Half stay idle, and half send a byte a second. Fails unless all are still open at the end."""
    request = b"POST /recommend HTTP/1.1\r\nContent-Length: 1000\r\n\r\n"
    finished = threading.Event()
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_connection((HOST, port))) for _ in range(count)
        ]
        slow = sockets[::2]
        for connection in slow:
            connection.sendall(request)

        def trickle() -> None:
            while slow and not finished.is_set():
                for connection in slow:
                    finished.wait(1 / len(slow))
                    connection.sendall(b" ")

        thread = threading.Thread(target=trickle)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()
        for connection in sockets:
            try:
                connection.recv(1, socket.MSG_DONTWAIT)
            except BlockingIOError:
                continue
            raise SystemExit("the server closed a waiting connection; lower --seconds")


def load(port: int, clients: int, seconds: int, bodies: str) -> dict[str, float]:
    command = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}", "-s", str(BENCH / "serve.lua")]
    output = subprocess.check_output([*command, f"http://{HOST}:{port}/recommend", "--", bodies])
    figures: dict[str, float] = json.loads(output.splitlines()[-1])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("log")
    parser.add_argument("--programs", type=Path, default=BENCH.parent / "build" / "bin")
    parser.add_argument("--waiting", type=int, default=1000, help="idle or slow connections")
    parser.add_argument("--seconds", type=int, default=8, help="under the server's 10 s deadline")
    options, reading = parser.parse_known_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    with tempfile.NamedTemporaryFile("w") as bodies, server(options.programs, options.run) as port:
        print(request_bodies(options.programs, [options.log, *reading]), end="", file=bodies)
        bodies.flush()
        print("| Clients | Waiting connections | Requests/s | p50 (ms) | p99 (ms) | Failed |")
        print("|--:|--:|--:|--:|--:|--:|")
        for waiting in (0, options.waiting):
            for clients in (1, 16):
                with waiting_connections(port, waiting):
                    result = load(port, clients, options.seconds, bodies.name)
                print(
                    f"| {clients} | {waiting:,} | {result['rate']:,.0f} | {result['p50'] / 1e3:.2f}"
                    f" | {result['p99'] / 1e3:.2f} | {result['failed']} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
