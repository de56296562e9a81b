"""The cross-entropy against every item, with its gradients worked out on the way."""

import torch
from torch import Tensor

from bench.peers.compiled.graphs import Arrays

CPU_CHUNK = 128  # tokens


def catalogue_loss(
    queries: Tensor,
    candidates: Tensor,
    batch: Arrays,
    hidden_places: list[Tensor],
    chunk: int,
    product_type: torch.dtype,
) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the loss and its two gradients. `hidden_places` are in each chunk's logits."""
    shares = batch["token_shares"][:, None]
    rows = candidates.to(product_type)
    columns = rows.T.contiguous()
    dcolumns = torch.zeros_like(columns)
    totals, sums = [], []
    for q, share, hidden in zip(
        queries.split(chunk), shares.split(chunk), hidden_places, strict=True
    ):
        weights = q.to(product_type) @ columns
        weights.view(-1).index_fill_(0, hidden, -50)  # e⁻⁵⁰ is lost in every sum
        # Scaled cosines need no maximum taken off.
        totals.append(weights.exp_().sum(1, keepdim=True).float())
        sums.append(weights @ rows)
        dcolumns.addmm_((q * (share / totals[-1])).T.to(product_type), weights)

    total = torch.cat(totals)
    targets, target_weights = batch["targets"].view(-1), batch["target_weights"][:, :, None]
    goals = candidates.index_select(0, targets).view(len(queries), -1, queries.shape[1])
    goal = (goals * target_weights).sum(1)
    loss = (shares * (total.log() - (queries * goal).sum(1, keepdim=True))).sum()
    dcandidates = torch.empty_like(candidates).copy_(dcolumns.T)
    dgoals = (queries * -shares)[:, None] * target_weights
    dcandidates.index_add_(0, targets, dgoals.flatten(0, 1))
    return loss, shares * (torch.cat(sums) / total - goal), dcandidates
