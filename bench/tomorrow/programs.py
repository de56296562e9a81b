"""HyperCLR as a shop would run it."""

import http.client
import io
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bench.tomorrow.cases import Cases, Lists


@dataclass
class Programs:
    folder: Path
    work: Path
    options: list[str]

    def _command(self, program: str, *arguments: str | Path) -> list[str | Path]:
        return [self.folder / f"hyperclr_{program}", *arguments]

    def _written(self, events: Any) -> Path:
        events.to_csv(self.work / "events.csv", index=False)
        return self.work / "events.csv"

    def train(self, events: Any, name: str, earlier: Path | None = None) -> Path:
        run = self.work / name
        start = ["--init-from", str(earlier)] if earlier else []
        command = self._command("train", self._written(events), "--out", run)
        with (self.work / f"{name}.log").open("a") as notes:
            command += ["--overwrite", *start, *self.options]
            subprocess.run(command, check=True, stdout=notes, stderr=notes)
        return run

    def next_items(self, run: Path, cases: Cases) -> Lists:
        asked = self._written(cases.histories)
        command = self._command("recommend", run, "--histories", asked)
        answer = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        rows = pd.read_csv(io.StringIO(answer), dtype=str, keep_default_na=False)
        return dict(rows.groupby("user").item.agg(list))

    def together(self, run: Path, cases: Cases) -> Lists:
        command = self._command("serve", run, "--port", "0")
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                ports = (re.match(r"Listening on .*?:(\d+) ", line) for line in server.stderr or ())
                port = int(next(filter(None, ports))[1])
                connection = http.client.HTTPConnection("127.0.0.1", port)
                lists = {}
                for basket, items in cases.histories.groupby("user_id").item_id:
                    connection.request("POST", "/recommend", json.dumps({"together": list(items)}))
                    answer = json.load(connection.getresponse())
                    lists[basket] = [entry["item"] for entry in answer["items"]]
                return lists
            finally:
                server.terminate()


def printed_score(run: Path) -> float:
    return float(json.loads((run / "metrics.json").read_text())["test"]["full"]["ndcg@10"])
