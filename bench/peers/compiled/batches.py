"""The batches that bench/compare/batches.cpp wrote."""

from pathlib import Path
from typing import NamedTuple

import torch

from bench.compare.arrays import read_arrays
from bench.peers.compiled.graphs import Arrays
from bench.peers.compiled.sparse import Pattern, any_rows, make_pattern

_TYPES = {"i": torch.int32, "q": torch.int64, "f": torch.float32, "d": torch.float64}


class Batch(NamedTuple):
    arrays: Arrays
    pairs: Pattern  # each token, with itself and the earlier ones of its window
    windows: Pattern  # each window, with its tokens
    targets: Pattern  # each token, with its targets among the candidates
    draws: Arrays  # those that are fixed


def read_tensors(path: Path, device: str) -> Arrays:
    tensors = {}
    for name, (values, width) in read_arrays(path).items():
        flat = torch.empty(len(values), dtype=_TYPES[values.typecode], device=device)
        if values:
            flat.copy_(torch.frombuffer(values, dtype=flat.dtype))
        tensors[name] = flat.view(-1, width) if width else flat
    return tensors


def _read_batch(path: Path, device: str) -> Arrays:
    arrays = read_tensors(path, device)
    arrays = {name: x if x.is_floating_point() else x.long() for name, x in arrays.items()}
    arrays["mean_weights"] = 1 / (arrays["positions"][arrays["pair_later"]] + 1)
    for name, rows in ("token_shares", arrays["items"]), ("window_shares", arrays["last_tokens"]):
        arrays[name] = torch.full(rows.shape, 1 / len(rows), device=device)
    return arrays


def _pad(batches: list[Arrays]) -> None:
    """To one shape. Indices are repeated, and weights filled with zeros."""
    for name in batches[0].keys() - {"negative_draws"}:
        most = max(len(batch[name]) for batch in batches)
        if name not in ("token_of_slot", "bias_codes"):
            most += -most % 16  # for the tensor cores
        for batch in batches:
            x = batch[name]
            extra = x[torch.arange(most - len(x), device=x.device) % max(len(x), 1)]
            is_weight = x.is_floating_point() and name != "neighbour_draws"
            batch[name] = torch.cat([x, extra * 0 if is_weight else extra])


def read_batches(folder: Path, device: str, negatives: int, *, gpu: bool) -> list[Batch]:
    paths = [folder / f"training{number}" for number in range(len(list(folder.glob("training*"))))]
    all_arrays = [_read_batch(path, device) for path in paths]
    if gpu:
        _pad(all_arrays)
    batches = []
    for arrays in all_arrays:
        tokens, windows = len(arrays["items"]), len(arrays["last_tokens"])
        later, earlier = arrays.pop("pair_later"), arrays.pop("pair_earlier")
        pairs = make_pattern(later, earlier, tokens, tokens, gpu=gpu)
        every_token = torch.arange(tokens, device=device)
        members = make_pattern(arrays.pop("window_of"), every_token, windows, tokens, gpu=gpu)
        rows, candidates = arrays.pop("target_rows"), negatives + len(arrays["listed"])
        owners = every_token.repeat_interleave(rows.shape[1])
        targets = make_pattern(owners, rows.view(-1), tokens, candidates, gpu=gpu)
        draws = {name: arrays.pop(name) for name in list(arrays) if name.endswith("_draws")}
        batches.append(Batch(arrays, pairs, members, targets, draws))
        if not gpu:
            any_rows([arrays, pairs, members, targets])
            torch._dynamo.maybe_mark_dynamic(arrays["token_of_slot"], 1)
    return batches
