from pathlib import Path

import pytest

import hyperclr
from support import BRIEF_FLAGS, program


@pytest.fixture(scope="session")
def log(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path: Path = tmp_path_factory.mktemp("log") / "log.csv"
    program("data", "synth", "--users", 80, "--items", 50, "--events", 900, "--out", path)
    return path


@pytest.fixture(scope="session")
def run(log: Path) -> Path:
    """What the program makes of the log."""
    program("train", log, "--out", log.parent / "run", "--no-refit", *BRIEF_FLAGS)
    return log.parent / "run"


@pytest.fixture(scope="session")
def model(run: Path) -> hyperclr.Model:
    return hyperclr.load(run)
