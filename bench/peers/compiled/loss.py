"""The cross-entropy against a token's targets, and negatives that the batch shares."""

from typing import Any

import torch
from torch import Tensor

from bench.peers.compiled.graphs import Arrays
from bench.peers.compiled.sparse import Pattern, any_rows, dots

HIDDEN = -50  # whose exponential is lost in every sum


class Strata:
    """One negative comes from each stratum of the items."""

    def __init__(self, graphs: Arrays, *, gpu: bool) -> None:
        self.items = graphs["strata.items"].long()
        self.starts = graphs["strata.starts"][:-1].clone()
        self.sizes = graphs["strata.starts"].diff().float()
        self.log_sizes = self.sizes.log()  # -log Q
        if not gpu:
            any_rows(vars(self))

    def draw(self, numbers: Tensor) -> Tensor:
        return self.items[self.starts + (numbers * self.sizes).int()]


class _Totals(torch.autograd.Function):
    """Scaled cosines need no maximum taken off. The division goes to each product's small side."""

    @staticmethod
    def forward(
        ctx: Any, q: Tensor, c: Tensor, offsets: Tensor, places: Tensor, penalties: Tensor
    ) -> Tensor:
        logits = q @ c.T
        logits.view(-1).index_add_(0, places, penalties.to(q.dtype))
        terms = (logits + offsets).exp()
        ctx.save_for_backward(q, c, terms.to(q.dtype))
        return terms.sum(1)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        q, c, terms = ctx.saved_tensors
        dq = terms @ c * dy[:, None]
        return dq.to(q.dtype), terms.T @ (q * dy[:, None]).to(q.dtype), None, None, None


def sampled_loss(
    queries: Tensor,
    candidates: Tensor,
    negatives: Tensor,
    strata: Strata,
    batch: Arrays,
    targets: Pattern,
    product_type: torch.dtype,
) -> Tensor:
    """The candidates are those of the negatives, and then those of the batch's listed items."""
    drawn = negatives[batch["hidden_strata"]] == batch["hidden_items"]
    totals = _Totals.apply(
        queries.to(product_type),
        candidates[: negatives.shape[0]].to(product_type),
        strata.log_sizes,
        batch["hidden_places"],
        HIDDEN * drawn,
    )
    logits = dots(targets, queries, candidates).view_as(batch["target_weights"])
    totals = totals + (logits.exp() * batch["target_counts"]).sum(1)
    losses = totals.log() - (logits * batch["target_weights"]).sum(1)
    return (losses * batch["token_shares"]).sum()
