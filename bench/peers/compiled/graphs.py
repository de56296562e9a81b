"""Steps 1, 3 and 4 of docs/model.md. Node 2i + v is item i in view v."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding, pad

from bench.peers.compiled.sparse import Pattern, dots, gather, make_pattern, times

Arrays = dict[str, Tensor]


class Hypergraph:
    def __init__(self, graphs: Arrays, *, gpu: bool) -> None:
        sizes = graphs["items_of_user.offsets"].diff().long()
        self.users, self.items = len(sizes), len(graphs["users_of_item.offsets"]) - 1
        users, items = torch.repeat_interleave(sizes), graphs["items_of_user.columns"].long()
        self.to_edges = make_pattern(users, items, self.users, self.items, gpu=gpu)
        edges = self.to_edges
        self.to_items = Pattern(items, users, edges.by_column, edges.by_row)
        self.edge_scales = 1 / sizes.clamp_min(1)[:, None]

    def convolve(self, x: Tensor, hidden_users: Tensor) -> Tensor:
        """x + P x + P² x, without the hyperedges of the hidden users."""
        edge_scales = self.edge_scales.index_fill(0, hidden_users, 0)
        degrees = times(self.to_items, None, edge_scales.sign(), self.items).clamp_min(1)
        h = x
        for _ in range(2):
            edges = times(self.to_edges, None, h, self.users) * edge_scales
            h = x + times(self.to_items, None, edges, self.items) / degrees
        return h


class Layer(NamedTuple):
    """The edges into each of a layer's rows, from the rows of the layer before."""

    own_rows: Tensor
    edges: Pattern
    log_weights: Tensor


class Sample(NamedTuple):
    embeddings: Tensor
    first: Layer
    second: Layer
    token_rows: Tensor  # in the second layer, two for each token


def _distinct(numbers: Tensor, bound: int) -> tuple[Tensor, Tensor]:
    """The distinct numbers, and a table of their places, without the sort that unique needs."""
    values = numbers.new_zeros(bound, dtype=torch.bool).index_fill_(0, numbers, 1).nonzero()[:, 0]
    return values, numbers.new_empty(bound).index_copy_(0, values, torch.arange(len(values)))


def _nodes_of(items: Tensor) -> Tensor:
    return torch.stack([2 * items, 2 * items + 1], 1).view(-1)


class ItemGraph:
    def __init__(self, graphs: Arrays, fanout: int, fixed_edges: Tensor | None) -> None:
        offsets, columns = graphs["ifdg.offsets"], graphs["ifdg.columns"]
        self.fanout, self.fixed_edges = fanout, fixed_edges
        self.degrees = offsets.diff().float()
        self.items = len(self.degrees)
        # An item without neighbours gets one edge, to itself.
        selves = torch.arange(self.items, dtype=columns.dtype, device=columns.device)
        self.neighbours = torch.cat([columns, selves])
        self.log_weights = pad(graphs["ifdg.values"], (0, self.items))
        self.first_edges = torch.where(self.degrees > 0, offsets[:-1], selves + len(columns))

    def draw(self, nodes: Tensor) -> Tensor:
        """A row of edges for each node."""
        items = nodes >> 1
        first = self.first_edges.index_select(0, items)[:, None]
        if self.fixed_edges is not None:
            return self.fixed_edges[nodes].maximum(first)
        uniform = torch.rand(len(nodes), self.fanout, device=nodes.device)
        return first + (uniform * self.degrees.index_select(0, items)[:, None]).int()

    def follow(self, edges: Tensor) -> tuple[Tensor, Tensor]:
        flat = edges.view(-1)
        items = self.neighbours.index_select(0, flat).long()
        return items.view_as(edges), self.log_weights.index_select(0, flat).view_as(edges)

    def sample_distinct(self, embeddings: Tensor, items: Tensor) -> Sample:
        """Lists each node that the batch reaches once, so the shapes change from step to step."""
        token_nodes = _nodes_of(items)
        seeds, seed_places = _distinct(token_nodes, 2 * self.items)
        near_edges = self.draw(seeds)
        near, near_weights = self.follow(near_edges)
        near_nodes = (2 * near + (seeds & 1)[:, None]).view(-1)
        listed, places = _distinct(torch.cat([seeds, near_nodes]), 2 * self.items)
        seed_rows = places.index_select(0, seeds)
        far, far_weights = self.follow(self.draw(listed).index_copy_(0, seed_rows, near_edges))

        own, far = listed >> 1, far.view(-1)
        if len(far) < 3 * self.items:  # picking out the items reached pays only if many are not
            reached, item_places = _distinct(torch.cat([own, far]), self.items)
            embeddings = embedding(reached, embeddings, sparse=True)
            own, far = item_places.index_select(0, own), item_places.index_select(0, far)
        else:
            embeddings = embeddings.view_as(embeddings)  # a parameter would fix the compiled shape

        def layer(own_rows: Tensor, neighbours: Tensor, weights: Tensor, sources: int) -> Layer:
            rows = torch.arange(len(own_rows)).repeat_interleave(self.fanout)
            edges = make_pattern(rows, neighbours, len(own_rows), sources, gpu=False)
            return Layer(own_rows, edges, weights)

        first = layer(own, far, far_weights, len(embeddings))
        second = layer(seed_rows, places.index_select(0, near_nodes), near_weights, len(listed))
        return Sample(embeddings, first, second, seed_places.index_select(0, token_nodes))

    def static_views(self, weights: Arrays, items: Tensor) -> Tensor:
        """Like views(), in shapes that never change: a node has a row each time it is drawn."""

        def attend(own: Tensor, others: Tensor, log_weights: Tensor) -> Tensor:
            scores = (own.tanh()[:, None] * others.tanh()).sum(2) + log_weights
            return (scores.softmax(1)[:, :, None] * others).sum(1)

        edges = self.draw(torch.arange(2 * self.items, device=items.device))
        seeds = _nodes_of(items)
        near, near_weights = self.follow(edges[seeds])
        listed = torch.cat([seeds[:, None], 2 * near + (seeds & 1)[:, None]], 1).view(-1)
        far, far_weights = self.follow(edges[listed])
        values = weights["items"] @ weights["gat0.weight"]
        first = attend(values[listed >> 1], values[far], far_weights)
        first = first.view(len(seeds), 1 + self.fanout, -1)
        values = first @ weights["gat1.weight"]
        second = attend(values[:, 0], values[:, 1:], near_weights)
        return ((first[:, 0] + second) / 2).view(len(items), -1)


def views(weights: Arrays, sample: Sample) -> Tensor:
    """A row for each token, with its two views side by side."""

    def attend(values: Tensor, layer: Layer) -> Tensor:
        keys = 2 * torch.sigmoid(2 * values) - 1  # tanh, of which the compiler's is slower
        scores = dots(layer.edges, gather(keys, layer.own_rows, gpu=False), keys)
        alpha = (scores.view_as(layer.log_weights) + layer.log_weights).softmax(1)
        return times(layer.edges, alpha.view(-1), values, alpha.shape[0])

    first = attend(sample.embeddings @ weights["gat0.weight"], sample.first)
    second = attend(first @ weights["gat1.weight"], sample.second)
    mean = (gather(first, sample.second.own_rows, gpu=False) + second) / 2
    return gather(mean, sample.token_rows, gpu=False).view(-1, 2 * mean.shape[1])
