"""A training step, in the form for each device."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from bench.peers.compiled.batches import Batch, read_batches, read_tensors
from bench.peers.compiled.encoder import Encoder, normalize
from bench.peers.compiled.graphs import Arrays, Hypergraph, ItemGraph, Sample, views
from bench.peers.compiled.loss import CPU_CHUNK, catalogue_loss
from bench.peers.compiled.sparse import Pattern, gather


class Trainer(ABC):
    gpu: bool

    def __init__(self, folder: Path, device: str, product_type: torch.dtype) -> None:
        settings = {name: x.item() for name, x in read_tensors(folder / "settings", "cpu").items()}
        graphs = read_tensors(folder / "graphs", device)
        draws = folder / "draws"
        fixed_edges = read_tensors(draws, device)["edges"] if draws.exists() else None
        self.product_type = product_type
        self.hypergraph = Hypergraph(graphs, gpu=self.gpu)
        self.item_graph = ItemGraph(graphs, int(settings["gat.fanout"]), fixed_edges)
        batches = read_batches(folder, device, self.item_graph.items, gpu=self.gpu)
        self.first_batch, self.batches = batches[0], itertools.cycle(batches)
        weights = read_tensors(folder / "weights", device)
        self.weights = {name: torch.nn.Parameter(weight) for name, weight in weights.items()}
        self.encoder = Encoder(settings, self.weights, gpu=self.gpu)
        self.parameters = list(self.weights.values())
        self.averages = [weight.detach().clone() for weight in self.parameters]
        self.average_rate = 1 - settings["ema"]
        self.adam = torch.optim.Adam(
            self.parameters, settings["lr"], fused=True, capturable=device == "cuda"
        )

    @abstractmethod
    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The queries, the candidates and the contrast's loss."""

    @abstractmethod
    def loss(self, batch: Batch, queries: Tensor, candidates: Tensor) -> tuple[Tensor, ...]: ...

    def tables(self, users: Tensor, items: Tensor) -> tuple[Tensor, Tensor]:
        table = self.hypergraph.convolve(self.weights["items"], users)
        return gather(table, items, gpu=self.gpu), normalize(table)

    def backward(self, batch: Batch, around_loss: Callable[[], None] = lambda: None) -> Tensor:
        self.adam.zero_grad()
        queries, candidates, contrast = self.forward(batch)
        around_loss()
        loss, dqueries, dcandidates = self.loss(batch, queries.detach(), candidates.detach())
        around_loss()
        torch.autograd.backward([queries, candidates, contrast], [dqueries, dcandidates, None])
        return loss + contrast.detach()

    def update(self) -> None:
        self.adam.step()
        with torch.no_grad():
            torch._foreach_lerp_(self.averages, self.parameters, self.average_rate)

    def step(self, around_loss: Callable[[], None] = lambda: None) -> None:
        """Calls `around_loss` just before the catalogue loss, and just after."""
        self.backward(next(self.batches), around_loss)
        self.update()

    def gradients(self) -> Arrays:
        loss = self.backward(self.first_batch)
        return {"loss": loss} | {name: weight.grad for name, weight in self.weights.items()}


def _with_any_rows(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles it once, for arguments with any number of rows."""
    compiled = torch.compile(function, fullgraph=True)

    def call(*arguments: Any) -> Any:
        for leaf in tree_leaves(arguments):
            if leaf is not None:
                torch._dynamo.maybe_mark_dynamic(leaf, 0)
        return compiled(*arguments)

    return call


class DynamicTrainer(Trainer):
    """For a CPU, which pays for padding and for repeated rows."""

    gpu = False

    def __init__(self, folder: Path, device: str, product_type: torch.dtype) -> None:
        super().__init__(folder, device, product_type)
        # Without the item table among its inputs, one compilation serves many logs.
        self.compiled_encode = _with_any_rows(self.encode)
        self.compiled_tables = _with_any_rows(self.tables)

    def encode(
        self,
        arrays: Arrays,
        pairs: Pattern,
        windows: Pattern,
        items: Tensor,
        sample: Sample,
        masks: Arrays,
    ) -> tuple[Tensor, Tensor]:
        token_views = views(self.weights, sample)
        queries = self.encoder.queries(arrays, pairs, items, token_views, masks)
        return queries, self.encoder.contrast(arrays, windows, token_views)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        arrays = batch.arrays
        sample = self.item_graph.sample_distinct(self.weights["items"], arrays["items"])
        items, candidates = self.compiled_tables(arrays["users"], arrays["items"])
        masks = self.encoder.dropout_masks(arrays)
        queries, contrast = self.compiled_encode(*batch[:3], items, sample, masks)
        return queries, candidates, contrast

    def loss(self, batch: Batch, queries: Tensor, candidates: Tensor) -> tuple[Tensor, ...]:
        # Not compiled: MKL's exponential beats the fused one.
        return catalogue_loss(
            queries, candidates, batch.arrays, batch.hidden_places, CPU_CHUNK, self.product_type
        )


class StaticTrainer(Trainer):
    """Every shape is fixed and nothing waits for the device, so that a step can be captured."""

    gpu = True

    @torch.compile(dynamic=False, fullgraph=True)
    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        arrays = batch.arrays
        items, candidates = self.tables(arrays["users"], arrays["items"])
        token_views = self.item_graph.static_views(self.weights, arrays["items"])
        queries = self.encoder.queries(arrays, batch.pairs, items, token_views, {})
        return queries, candidates, self.encoder.contrast(arrays, batch.windows, token_views)

    @torch.compile(dynamic=False, fullgraph=True)
    def loss(self, batch: Batch, queries: Tensor, candidates: Tensor) -> tuple[Tensor, ...]:
        return catalogue_loss(
            queries, candidates, batch.arrays, batch.hidden_places, len(queries), self.product_type
        )


class GraphedSteps:
    """A whole step, Adam included, as one CUDA graph; and again as three, to time its parts."""

    def __init__(self, trainer: Trainer) -> None:
        self.batches = trainer.batches
        batch = tree_map_only(Tensor, torch.clone, trainer.first_batch)
        self.inputs = self._by_type(batch)

        # Compiling, and Adam's first step, must come before a capture, on a side stream.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                trainer.backward(batch)
                trainer.update()
            torch.cuda.synchronize()
            self.whole = self._capture(trainer, batch, cut=False)
            self.parts = self._capture(trainer, batch, cut=True)
        torch.cuda.current_stream().wait_stream(stream)

    @staticmethod
    def _by_type(batch: Batch) -> list[list[Tensor]]:
        """Tensors of one type are copied in one launch."""
        tensors = [leaf for leaf in tree_leaves(batch) if leaf is not None]
        return [[x for x in tensors if x.dtype == kind] for kind in (torch.long, torch.float)]

    @staticmethod
    def _capture(trainer: Trainer, batch: Batch, *, cut: bool) -> list[Any]:
        pool = torch.cuda.graph_pool_handle()
        graphs = []

        def begin() -> None:
            graphs.append(torch.cuda.CUDAGraph())
            graphs[-1].capture_begin(pool=pool)

        def around_loss() -> None:
            if cut:
                graphs[-1].capture_end()
                begin()

        trainer.adam.zero_grad()
        begin()
        trainer.backward(batch, around_loss)
        trainer.update()
        graphs[-1].capture_end()
        return graphs

    def step(self, around_loss: Callable[[], None] | None = None) -> None:
        for inputs, values in zip(self.inputs, self._by_type(next(self.batches)), strict=True):
            torch._foreach_copy_(inputs, values)
        if around_loss is None:
            self.whole[0].replay()
            return
        before, loss, after = self.parts
        before.replay()
        around_loss()
        loss.replay()
        around_loss()
        after.replay()
