"""Trains RecBole's SASRec on a log of lines, and prints its validation curve as JSON Lines."""

import argparse
import json
import tempfile
import time
from pathlib import Path

import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.model.sequential_recommender import SASRec
from recbole.trainer import Trainer
from recbole.utils import init_seed


def write_interactions(log: Path, folder: Path) -> None:
    folder.mkdir()
    with (folder / "log.inter").open("w") as out:
        out.write("user_id:token\titem_id:token\ttimestamp:float\n")
        for line in log.read_text().splitlines():
            user, *items = line.split()
            out.writelines(f"{user}\t{item}\t{place}\n" for place, item in enumerate(items))


def train(folder: Path, batch: int) -> None:
    config = Config(
        model="SASRec",
        dataset="log",
        config_dict={
            "data_path": str(folder),
            "checkpoint_dir": str(folder),
            "load_col": {"inter": ["user_id", "item_id", "timestamp"]},
            "train_neg_sample_args": None,  # its softmax loss needs none
            "train_batch_size": batch,
            "eval_batch_size": batch,
            "use_gpu": False,
        },
    )
    init_seed(config["seed"], config["reproducibility"])
    wall, cpu = time.perf_counter(), time.process_time()
    training, validation, _ = data_preparation(config, create_dataset(config))
    trainer = Trainer(config, SASRec(config, training.dataset))
    best, best_epoch = 0.0, 0
    for epoch in range(1, config["epochs"] + 1):
        trainer._train_epoch(training, epoch)
        scores = trainer.evaluate(validation, load_best_model=False)
        point = {
            "epoch": epoch,
            "hr@10": scores["hit@10"],
            "ndcg@10": scores["ndcg@10"],
            "seconds": round(time.perf_counter() - wall, 1),
            "cpu_seconds": round(time.process_time() - cpu, 1),
        }
        print(json.dumps(point), flush=True)
        if scores["ndcg@10"] > best:
            best, best_epoch = scores["ndcg@10"], epoch
        if epoch - best_epoch >= config["stopping_step"]:
            break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="one user a line: user item item ...")
    parser.add_argument("--threads", type=int, default=1)
    # RecBole's own 2,048 makes an epoch on a CPU slower, and gives it an eighth of the steps.
    parser.add_argument("--batch", type=int, default=256)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    # Importing RecBole's models turns this debugging aid on, which nearly doubles an epoch.
    torch.autograd.set_detect_anomaly(False)
    with tempfile.TemporaryDirectory() as folder:
        write_interactions(arguments.log, Path(folder) / "log")
        train(Path(folder), arguments.batch)


if __name__ == "__main__":
    main()
