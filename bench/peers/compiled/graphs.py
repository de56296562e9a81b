"""Steps 1, 3 and 4 of docs/model.md, as a sampled step takes them."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from bench.peers.compiled.sparse import Bags, any_rows

Arrays = dict[str, Tensor]


class Hypergraph:
    """P is one round of the convolution, without the hyperedges of the period's users.

    It is not compiled, since embedding_bag is faster than the compiler's scatter.
    """

    def __init__(self, graphs: Arrays) -> None:
        def bags(name: str) -> Bags:
            return Bags(graphs[f"{name}.columns"], graphs[f"{name}.offsets"][:-1])

        self.items_of_user, self.users_of_item = bags("items_of_user"), bags("users_of_item")
        self.sizes = graphs["items_of_user.offsets"].diff().clamp_min(1)[:, None]
        self.hidden_users = graphs["hidden_users"].long()

    def hide_users(self) -> None:
        self.edge_scales = (1 / self.sizes).index_fill_(0, self.hidden_users, 0)
        self.item_scales = 1 / self.users_of_item.sum(self.edge_scales.sign()).clamp_min_(1)

    def spread(self, x: Tensor) -> Tensor:
        """H B⁻¹ Hᵀ x"""
        return self.users_of_item.sum(self.items_of_user.sum(x).mul_(self.edge_scales))

    def rounds(self, x: Tensor, out: Tensor) -> None:
        """P x + P² x"""
        torch.addcmul(x, self.spread(x), self.item_scales, out=out)
        torch.mul(self.spread(out), self.item_scales, out=out)

    def transposed_rounds(self, x: Tensor) -> Tensor:
        """The same with the transpose of P. It overwrites x."""
        x.addcmul_(self.spread(x.mul_(self.item_scales)), self.item_scales)
        return self.spread(x)


def _tanh(x: Tensor) -> Tensor:
    """The compiler's own is slower."""
    return 2 * torch.sigmoid(2 * x.float()) - 1


class ItemGraph:
    def __init__(self, graphs: Arrays) -> None:
        offsets, columns = graphs["ifdg.offsets"], graphs["ifdg.columns"]
        self.degrees = offsets.diff().float()
        # An item without neighbours gets one edge, to itself.
        selves = torch.arange(len(self.degrees), dtype=columns.dtype, device=columns.device)
        self.neighbours = torch.cat([columns, selves])
        self.log_weights = pad(graphs["ifdg.values"], (0, len(selves)))
        self.first_edges = torch.where(self.degrees > 0, offsets[:-1], selves + len(columns))
        any_rows(vars(self))

    def follow(self, items: Tensor | slice, numbers: Tensor) -> tuple[Tensor, Tensor]:
        """The neighbours that a row of random numbers picks for each item, with log weights."""
        edges = self.first_edges[items, None] + (numbers * self.degrees[items, None]).int()
        return self.neighbours[edges].long(), self.log_weights[edges]

    def attend(self, values: Tensor, keys: Tensor, numbers: Tensor) -> Tensor:
        """A layer for every item."""
        items, log_weights = self.follow(slice(None), numbers)
        scores = (keys[:, None] * keys[items]).sum(2) + log_weights
        return (scores.softmax(1)[:, :, None] * values[items]).sum(1)


def views(weights: list[Tensor], own: Tensor, sources: list[Tensor], log_weights: Tensor) -> Tensor:
    """A row for each token, with its two views side by side. Each layer has weights and sources."""
    tokens, dim = own.shape
    layers = [own[:, None]]
    for weight, rows in zip(weights, sources, strict=True):
        values = (rows @ weight).view(tokens, 2, -1, dim)
        keys = _tanh(layers[-1].to(weight.dtype) @ weight)
        scores = (keys[:, :, None] * _tanh(values)).sum(3) + log_weights.view(tokens, 2, -1)
        layers.append((scores.softmax(2)[..., None] * values).sum(2))
    return ((layers[1] + layers[2]) / 2).view(tokens, -1)
