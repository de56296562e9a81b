"""Living in Python's process: its signals, its threads and fork()."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import hyperclr
from support import BRIEF, model_bytes


def expect_ctrl_c_to_stop(work: Callable[[], object], cue: threading.Event | None = None) -> None:
    """The work would take many seconds. The key is pressed by a thread, which needs the GIL."""
    pressed: list[float] = []

    def press() -> None:
        if cue is not None:
            cue.wait(60)
        time.sleep(0.2)
        pressed.append(time.process_time())
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        work()
    signal.signal(signal.SIGINT, previous)
    assert time.process_time() - pressed[0] < 1  # not the clock's, which a busy machine stretches


class Cue(threading.Event):
    """Stands in for standard error, and is set by these words."""

    def __init__(self, words: str, monkeypatch: pytest.MonkeyPatch) -> None:
        super().__init__()
        self.write = lambda text: self.set() if words in text else None
        self.isatty = self.flush = lambda: False
        monkeypatch.setattr(sys, "stderr", self)


def random_log(users: int, items: int, events: int) -> Any:
    draw = np.random.default_rng(0).integers
    return pd.DataFrame({"user": draw(users, size=events), "item": draw(items, size=events)})


def test_ctrl_c_while_reading_a_frame() -> None:
    ones = np.broadcast_to(np.int8(1), (500_000_000, 2))
    frame = pd.DataFrame(ones, columns=["user", "item"], copy=False)
    expect_ctrl_c_to_stop(lambda: hyperclr.read(frame))


def test_ctrl_c_while_waiting_for_a_pipe() -> None:
    source, sink = os.pipe()
    expect_ctrl_c_to_stop(lambda: hyperclr.read(f"/dev/fd/{source}"))
    os.close(source)
    os.close(sink)


def test_ctrl_c_while_building_graphs(monkeypatch: pytest.MonkeyPatch) -> None:
    frame = random_log(500, 20_000, 1_000_000)
    settings = {"graph.window": 1000}
    expect_ctrl_c_to_stop(
        lambda: hyperclr.train(frame, settings=settings, device="cpu", threads=2),
        Cue("Settings:", monkeypatch),
    )


def test_ctrl_c_while_scoring(monkeypatch: pytest.MonkeyPatch) -> None:
    model = hyperclr.train(random_log(2000, 20_000, 60_000), model="popular", threads=1)
    newer = random_log(300_000, 20_000, 600_000).eval("user = user + 2000")
    users = np.tile(model.user_ids, 100)
    expect_ctrl_c_to_stop(lambda: model.recommend_many(users))
    expect_ctrl_c_to_stop(lambda: model.evaluate(newer, k=1000), Cue("Device:", monkeypatch))
    assert len(model.recommend(users[0])) == 10


def test_an_interrupted_training_resumes(log: Path, run: Path, tmp_path: Path) -> None:
    def interrupt(_: hyperclr.Epoch) -> None:
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hyperclr.train(log, out=tmp_path, refit=False, on_epoch=interrupt, **BRIEF)
    epochs: list[hyperclr.Epoch] = []
    hyperclr.train(
        pd.read_csv(log), out=tmp_path, resume=True, device="cpu", on_epoch=epochs.append
    )
    assert [epoch.epoch for epoch in epochs] == [2]
    assert model_bytes(tmp_path) == model_bytes(run)


def test_threads_share_a_model_and_train_side_by_side(model: hyperclr.Model, log: Path) -> None:
    frame, expected = pd.read_csv(log), model.recommend_many().score

    def scores(task: int) -> Any:
        if task % 3 == 0:
            return hyperclr.train(frame, refit=False, **BRIEF).recommend_many().score
        if task % 3 == 1:
            return model.recommend_many().score
        return np.concatenate([model.recommend(user).score for user in model.user_ids])

    with ThreadPoolExecutor(6) as pool:
        assert all(np.array_equal(found, expected) for found in pool.map(scores, range(6)))


def test_the_child_of_a_fork_can_recommend(run: Path) -> None:
    model = hyperclr.load(run, threads=2)
    model.recommend_many()
    child = multiprocessing.get_context("fork").Process(target=model.recommend_many, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_waiting_threads_do_not_spin(log: Path) -> None:
    """Two threads get one core, as on a busy machine.

    A thread that spins then burns its whole time slice at each of thousands of barriers.
    """
    script = f"""if True:
        import os, time
        import hyperclr
        def seconds(**options):
            start = time.process_time()
            hyperclr.train({str(log)!r}, epochs=2, device="cpu", settings={{"dim": 16}}, **options)
            return time.process_time() - start
        alone = seconds(threads=1)
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        assert seconds(threads=2) < 1 + 5 * alone
    """
    subprocess.run([sys.executable, "-c", script], check=True)
