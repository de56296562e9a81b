"""Periods of sampled steps."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from bench.peers.compiled.batches import Batch, read_batches, read_tensors
from bench.peers.compiled.encoder import Encoder, normalize
from bench.peers.compiled.graphs import Arrays, Hypergraph, ItemGraph, views
from bench.peers.compiled.loss import Strata, sampled_loss
from bench.peers.compiled.optimizer import KEPT, Clock, DenseAdam, SleepingRows
from bench.peers.compiled.sparse import any_rows, gather


class Listed(NamedTuple):
    """What a step reads of the tables. The first three are all that autograd sees of them."""

    table: Tensor  # convolved: the negatives, and the batch's items
    own: Tensor  # the tokens' embeddings
    neighbours: Tensor
    stale: Tensor
    log_weights: Tensor


class Trainer:
    """One compilation of the CPU form serves every log. The GPU form's shapes are all fixed."""

    def __init__(self, folder: Path, device: str, product_type: torch.dtype, *, gpu: bool) -> None:
        settings = {name: x.item() for name, x in read_tensors(folder / "settings", "cpu").items()}
        self.settings, self.device, self.product_type, self.gpu = (
            settings,
            device,
            product_type,
            gpu,
        )
        graphs = read_tensors(folder / "graphs", device)
        self.hypergraph, self.item_graph = Hypergraph(graphs), ItemGraph(graphs)
        self.strata = Strata(graphs, gpu=gpu)
        self.fixed_draws = {name: x for name, x in graphs.items() if name == "neighbour_draws"}
        batches = read_batches(folder, device, len(self.strata.sizes), gpu=gpu)
        self.first_batch, self.batches = batches[0], itertools.cycle(batches)

        self.weights = read_tensors(folder / "weights", device)
        self.embeddings = self.weights.pop("items")
        self.parameters = [weight.requires_grad_() for weight in self.weights.values()]
        self.encoder = Encoder(settings, self.weights, product_type, gpu=gpu)
        self.clock = Clock(settings["ema"], device)
        self.dense = DenseAdam(settings, self.parameters, self.clock)
        self.items = SleepingRows(settings, self.embeddings, self.clock)
        self.stale = torch.empty_like(self.embeddings, dtype=product_type)
        self.convolutions = torch.empty_like(self.embeddings)
        self.collected = torch.zeros_like(self.embeddings)  # their gradient
        self.total_loss = torch.zeros((), device=device)
        any_rows([self.stale, self.convolutions])

        self.compiled_list = torch.compile(self.list_rows, fullgraph=True)
        self.compiled_loss = torch.compile(self.loss, fullgraph=True)
        self.compiled_update = torch.compile(self.items.update, fullgraph=True)
        self.compiled_attend = torch.compile(self.item_graph.attend, fullgraph=True)
        self.compiled_catch_up = torch.compile(self.items.catch_up, fullgraph=True)

    def uniform(self, fixed: Arrays, name: str, *shape: int) -> Tensor:
        return fixed[name] if name in fixed else torch.rand(shape, device=self.device)

    def changing(self, *arguments: Any) -> tuple[Any, ...]:
        """Arguments whose rows change from step to step."""
        return arguments if self.gpu else any_rows(arguments)

    def list_rows(
        self, batch: Arrays, negative_draws: Tensor, neighbour_draws: Tensor
    ) -> tuple[Tensor, Tensor, Listed]:
        """The negatives, and the items of the leaves' rows, with all that is read."""
        negatives = self.strata.draw(negative_draws)
        candidates = torch.cat([negatives, batch["listed"]])
        hop, log_weights = self.item_graph.follow(batch["items"], neighbour_draws)
        hop = hop.view(-1)
        listed = Listed(
            table=self.embeddings[candidates] + self.convolutions[candidates],
            own=self.embeddings[batch["items"]].to(self.product_type),
            neighbours=self.embeddings[hop].to(self.product_type),
            stale=self.stale[hop],
            log_weights=log_weights,
        )
        return negatives, torch.cat([candidates, batch["items"], hop]), listed

    def loss(self, batch: Batch, negatives: Tensor, listed: Listed, masks: Arrays) -> Tensor:
        arrays = batch.arrays
        layers = [self.weights[f"gat{layer}.weight"].to(self.product_type) for layer in (0, 1)]
        both = views(layers, listed.own, [listed.neighbours, listed.stale], listed.log_weights)
        items = gather(listed.table, arrays["input_rows"], gpu=self.gpu)
        queries = self.encoder.queries(arrays, batch.pairs, items, both, masks)
        candidates = normalize(listed.table)
        return self.encoder.contrast(arrays, batch.windows, both) + sampled_loss(
            queries, candidates, negatives, self.strata, arrays, batch.targets, self.product_type
        )

    def step(self, batch: Batch) -> None:
        arrays = batch.arrays
        hop_shape = len(arrays["items"]), 2 * int(self.settings["sampled.fanout"])
        negative_draws = self.uniform(batch.draws, "negative_draws", len(self.strata.sizes))
        neighbour_draws = self.uniform(batch.draws, "neighbour_draws", *hop_shape)
        draws = self.changing(negative_draws, neighbour_draws)
        negatives, items, listed = self.compiled_list(arrays, *draws)
        leaves = [rows.requires_grad_() for rows in listed[:3]]
        masks = {} if self.gpu else self.encoder.dropout_masks(arrays)
        loss = self.compiled_loss(batch, *self.changing(negatives, listed, masks))
        gradients = torch.autograd.grad(loss, leaves + self.parameters)

        self.total_loss += loss.detach()
        self.collected.index_add_(0, items[: len(listed.table)], gradients[0])
        self.clock.advance()
        merged = self.items.merge(items, torch.cat(gradients[:3]), gpu=self.gpu)
        self.compiled_update(*self.changing(*merged))
        self.dense.update(list(gradients[3:]))

    def open_period(self) -> None:
        values = self.embeddings @ self.weights["gat0.weight"].detach()
        shape = len(values), int(self.settings["gat.fanout"])
        numbers = self.uniform(self.fixed_draws, "neighbour_draws", *shape)
        self.stale.copy_(self.compiled_attend(*any_rows([values, values.tanh(), numbers])))
        self.hypergraph.hide_users()
        self.hypergraph.rounds(self.embeddings, out=self.convolutions)

    def run_period(self, step: Callable[[Batch], None]) -> None:
        self.open_period()
        for batch in itertools.islice(self.batches, int(self.settings["period"])):
            step(batch)
        self.compiled_catch_up(any_rows(self.hypergraph.transposed_rounds(self.collected)))
        self.collected.zero_()

    def first_period(self) -> Arrays:
        """The sum of its losses, and Adam's state."""
        self.run_period(self.step)
        answers = {"loss": self.total_loss}
        for kind, table in zip(KEPT, self.items.state, strict=True):
            answers[f"{kind}/items"] = table
            for name, values in zip(self.weights, getattr(self.dense, kind), strict=True):
                answers[f"{kind}/{name}"] = values
        return answers


class GraphedStep:
    """A whole step, Adam included, as one CUDA graph."""

    def __init__(self, trainer: Trainer) -> None:
        batch = tree_map_only(Tensor, torch.clone, trainer.first_batch)
        self.inputs = self._by_type(batch)
        # Compiling must come before a capture, on a side stream.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            trainer.run_period(lambda _: trainer.step(batch))
        torch.cuda.current_stream().wait_stream(stream)
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            trainer.step(batch)

    @staticmethod
    def _by_type(batch: Batch) -> list[list[Tensor]]:
        """Tensors of one type are copied in one launch."""
        tensors = [leaf for leaf in tree_leaves(batch) if leaf is not None]
        return [[x for x in tensors if x.dtype == kind] for kind in (torch.long, torch.float)]

    def __call__(self, batch: Batch) -> None:
        for inputs, values in zip(self.inputs, self._by_type(batch), strict=True):
            torch._foreach_copy_(inputs, values)
        self.graph.replay()
