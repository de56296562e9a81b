"""A model answers as the programs do, and fails with ordinary exceptions."""

import gc
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import hyperclr
from support import BRIEF, expect_printed, model_bytes, program


def test_version() -> None:
    assert program("train", "--version") == f"HyperCLR {hyperclr.__version__}\n"


def test_training_without_a_folder(
    log: Path, run: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capfd: Any
) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    epochs: list[hyperclr.Epoch] = []
    model = hyperclr.train(log, refit=False, verbose=False, on_epoch=epochs.append, **BRIEF)
    assert (list(tmp_path.iterdir()), *capfd.readouterr()) == ([], "", "")
    assert [epoch.epoch for epoch in epochs] == [1, 2]
    assert model.metrics["test"] == json.loads((run / "metrics.json").read_text())["test"]
    assert model.settings["dim"] == 16

    model.save("saved")
    assert model_bytes(tmp_path / "saved") == model_bytes(run)
    expect_printed(model.recommend_many(), "saved", "--all")
    with pytest.raises(RuntimeError, match="add overwrite=True"):
        model.save("saved")


def test_progress_goes_to_pythons_standard_error(log: Path, capsys: Any) -> None:
    hyperclr.train(log, **BRIEF)
    assert "\nEpoch 2    loss " in capsys.readouterr().err


def test_lists(model: hyperclr.Model, run: Path, log: Path, tmp_path: Path) -> None:
    expect_printed(model.recommend(3, k=4), run, "--user", 3, "-k", 4)
    expect_printed(model.recommend("3", history=[5.0]), run, "--user", 3, "--history", 5)
    expect_printed(model.recommend(history=np.array([1, 2])), run, "--history", 1, 2)
    expect_printed(model.similar(np.int64(2)), run, "--similar", 2)
    expect_printed(model.recommend_many(seen="drop", k=45), run, "--all", "--seen=drop", "-k45")
    expect_printed(model.recommend_many(histories=pd.read_csv(log)), run, "--histories", log)
    (tmp_path / "some").write_text("1\n2\n3\n")
    (tmp_path / "not").write_text("2\n")
    stock = "--candidates", tmp_path / "some", "--exclude", tmp_path / "not"
    expect_printed(model.recommend_many(candidates={1, 2, 3}, exclude=[2]), run, "--all", *stock)


def test_chosen_users(model: hyperclr.Model) -> None:
    everyone = model.recommend_many().to_pandas().set_index("user")
    chosen = model.recommend_many(pd.Series([9, 2, 9])).to_pandas().set_index("user")
    assert chosen.equals(everyone.loc[[9, 2, 9]])
    assert len(model.recommend_many([]).to_polars()) == 0


def test_times_of_a_history(model: hyperclr.Model, log: Path) -> None:
    events = pd.read_csv(log).query("user_id == 4")
    stored = model.recommend(4).score.tolist()
    for times in events.timestamp, pd.to_datetime(events.timestamp, unit="s"):
        assert model.recommend(history=events.item_id, times=times).score.tolist() == stored
    assert model.recommend(history=events.item_id).score.tolist() != stored


def test_unknown_items_are_logged(model: hyperclr.Model, caplog: Any) -> None:
    assert model.recommend(history=["nothing"]).popular.all()
    assert "Skipped 1 unknown item: 'nothing'" in caplog.messages
    assert not model.recommend(1).popular.any()


def test_an_older_event_takes_its_place_by_time(model: hyperclr.Model, log: Path) -> None:
    events = pd.read_csv(log).query("user_id == 1").sort_values("timestamp")
    item, time = model.item_ids[0], events.timestamp.min() - 60
    whole = model.recommend(history=[item, *events.item_id], times=[time, *events.timestamp])
    assert model.recommend(1, history=[item], times=[time]).score.tolist() == whole.score.tolist()


def test_unknown_users_and_candidates(model: hyperclr.Model, caplog: Any) -> None:
    lists = model.recommend("nobody", history=[1, 2], candidates=[3, "nothing"])
    assert lists.score.tolist() == model.recommend(history=[1, 2], candidates=[3]).score.tolist()
    assert lists.unknown_candidates == ["nothing"]
    assert "Skipped 1 unknown candidate: 'nothing'" in caplog.messages
    assert model.similar(1, candidates=["nothing"]).unknown_candidates == ["nothing"]
    assert model.recommend_many([1, 2], candidates=["nothing"]).unknown_candidates == ["nothing"]


def test_messages_name_keywords_and_keep_the_users_text(tmp_path: Path) -> None:
    log = tmp_path / "a --out `out`.csv"
    log.write_text("user_id,item_id\n1,\n1,2,3,4\n")
    with pytest.raises(RuntimeError, match=r"a --out `out`\.csv.*skip_bad_rows=True"):
        hyperclr.read(log)


def test_titles(log: Path, tmp_path: Path) -> None:
    titles = tmp_path / "titles.csv"
    titles.write_text("".join(f"{item},Item {item}\n" for item in range(1, 51)))
    lists = hyperclr.train(log, model="popular", items=titles).recommend(1).to_pandas()
    assert list(lists.title) == [f"Item {item}" for item in lists["item"]]


def test_evaluate(model: hyperclr.Model, run: Path, log: Path, tmp_path: Path) -> None:
    assert model.evaluate(k=7) == json.loads(program("eval", run, "--k", 7, "--json"))
    assert model.evaluate(users=9) == json.loads(program("eval", run, "--users", 9, "--json"))
    newer = pd.read_csv(log).assign(timestamp=lambda events: events.timestamp + 10**8)[::3]
    newer.to_csv(tmp_path / "newer.csv", index=False)
    printed = program("eval", run, tmp_path / "newer.csv", "--json", "--ranks", tmp_path / "a")
    assert model.evaluate(newer, ranks=tmp_path / "b") == json.loads(printed)
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()


def test_safetensors_opens_the_model_file_and_finds_the_embeddings(run: Path) -> None:
    embeddings = hyperclr.load(run).item_embeddings
    gc.collect()  # the view keeps the model
    assert embeddings.shape == (50, 16) and not embeddings.flags.writeable
    tensors = {file.name: load_file(file) for file in run.glob("*.safetensors")}
    assert np.array_equal(tensors["model.safetensors"]["tables.candidates"], embeddings)


def test_embeddings_give_the_similar_items(model: hyperclr.Model) -> None:
    unit = model.item_embeddings / np.linalg.norm(model.item_embeddings, axis=1, keepdims=True)
    nearest = np.argsort(-unit @ unit[0])[1:6]
    assert list(model.similar(model.item_ids[0], k=5).item) == list(model.item_ids[nearest])


def test_metrics_are_never_another_runs(log: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        hyperclr.train(log, out=folder, model="popular")
        first = hyperclr.load(folder)
        hyperclr.train(log, out=folder, model="popular", min_count=9, overwrite=True)
        with pytest.raises(RuntimeError, match="replaced"):
            first.save(Path(folder) / "copy")


def test_forgetting(log: Path, tmp_path: Path) -> None:
    user = hyperclr.train(log, out=tmp_path / "run", model="popular").user_ids[0]
    events = sum(hyperclr.read(log).user == user)
    assert hyperclr.forget(tmp_path / "run", [user]) == events
    assert user not in hyperclr.load(tmp_path / "run").user_ids
    with pytest.raises(TypeError, match="takes a list"):
        hyperclr.forget(tmp_path / "run", "ann")


def test_a_far_smaller_run_replaces_another_only_by_force(log: Path, tmp_path: Path) -> None:
    hyperclr.train(log, out=tmp_path / "run", model="popular")
    few = pd.DataFrame({"user_id": [1, 1, 1, 1], "item_id": [1, 2, 3, 4]})
    with pytest.raises(RuntimeError, match="force=True"):
        hyperclr.train(few, out=tmp_path / "run", model="popular", overwrite=True)
    small = hyperclr.train(few, model="popular")
    with pytest.raises(RuntimeError, match="force=True"):
        small.save(tmp_path / "run", overwrite=True)
    small.save(tmp_path / "run", overwrite=True, force=True)
    assert len(hyperclr.load(tmp_path / "run").user_ids) == 1


FAULTS: list[tuple[Callable[[Any, Any], object], type[Exception], str]] = [
    (lambda m, log: hyperclr.train("absent.csv"), FileNotFoundError, "absent.csv"),
    (lambda m, log: hyperclr.load("absent"), FileNotFoundError, "absent"),
    (lambda m, log: hyperclr.load(log.parent), RuntimeError, "config.json"),
    (lambda m, log: hyperclr.train(m), TypeError, "not Model"),
    (lambda m, log: hyperclr.train(pd.DataFrame()), RuntimeError, "empty"),
    (lambda m, log: hyperclr.train(log, **{"dim": m}), TypeError, "go in `settings`"),
    (lambda m, log: hyperclr.train(log, settings={"dim": -1}), ValueError, "dim must be"),
    (
        lambda m, log: hyperclr.train(log, settings={"lr": 1e30, "dim": 16}),
        FloatingPointError,
        "lower lr",
    ),
    (lambda m, log: hyperclr.train(log, format="xls"), ValueError, "`format` cannot take 'xls'"),
    (lambda m, log: hyperclr.train(log, threads=-1), ValueError, "`threads` must be"),
    (lambda m, log: hyperclr.train(log, valid=log), ValueError, "`valid` and `test`"),
    (lambda m, log: hyperclr.train(log, resume=True), ValueError, "give `out`"),
    (lambda m, log: m.recommend("nobody"), KeyError, "no user 'nobody'"),
    (lambda m, log: m.recommend_many([1, "nobody"]), KeyError, "no user 'nobody'"),
    (lambda m, log: m.similar("nothing"), KeyError, "no item 'nothing'"),
    (lambda m, log: m.recommend(history="12"), TypeError, "takes a list"),
    (lambda m, log: m.recommend([1, 2]), TypeError, "give one user"),
    (lambda m, log: m.recommend(1, k=0), ValueError, "at least 1"),
    (lambda m, log: m.recommend(1, k="5"), TypeError, "`k` cannot be '5'"),
    (lambda m, log: m.recommend(1, seen="no"), ValueError, "auto, keep or drop"),
    (lambda m, log: m.recommend_many(dedupe=True), ValueError, "only to `histories`"),
    (lambda m, log: m.evaluate(k=[]), ValueError, "one or more lengths"),
    (lambda m, log: m.evaluate(log, ranks=log), ValueError, "choose another file"),
]


@pytest.mark.parametrize(("call", "kind", "words"), FAULTS)
def test_faults(
    call: Callable[[Any, Any], object],
    kind: type[Exception],
    words: str,
    model: hyperclr.Model,
    log: Path,
) -> None:
    with pytest.raises(kind, match=words):
        call(model, log)
