"""Adam with a running average of the weights, as in kernels/adam.

The step number and all rates are tensors, so that neither a compilation nor a capture fixes them.
"""

import math

import torch
from torch import Tensor

from bench.peers.compiled.sparse import any_rows

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
KEPT = ["weights", "means", "variances", "averages"]


class Clock:
    """Holds, for step t: 1 / (1 - xᵗ) for β₁, β₂ and the decay, and the last again for t - 1."""

    def __init__(self, decay: float, device: str) -> None:
        self.step = torch.zeros((), dtype=torch.long, device=device)
        self.bases = torch.tensor([BETA1, BETA2, decay, decay], dtype=torch.double, device=device)
        self.lags = torch.tensor([0, 0, 0, 1], device=device)
        self.corrections = torch.ones(4, device=device)

    def advance(self) -> None:
        powers = self.bases ** (self.step.add_(1) - self.lags)
        self.corrections.copy_((1 - powers).clamp_min_(1e-12).reciprocal_())


class DenseAdam:
    def __init__(self, settings: dict[str, float], weights: list[Tensor], clock: Clock) -> None:
        self.lr, self.decay, self.clock = settings["lr"], settings["ema"], clock
        self.weights = [weight.detach() for weight in weights]
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.variances = [torch.zeros_like(weight) for weight in self.weights]
        self.averages = [weight.clone() for weight in self.weights]

    def update(self, gradients: list[Tensor]) -> None:
        torch._fused_adam_(
            self.weights,
            [gradient.contiguous() for gradient in gradients],
            self.means,
            self.variances,
            [],
            [self.clock.step.float()] * len(gradients),
            lr=self.lr,
            beta1=BETA1,
            beta2=BETA2,
            weight_decay=0,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )
        share = (1 - self.decay) * self.clock.corrections[2]
        if share.is_cpu:
            torch._foreach_lerp_(self.averages, self.weights, share.item())
            return
        changes = torch._foreach_sub(self.weights, self.averages)
        torch._foreach_mul_(changes, share)
        torch._foreach_add_(self.averages, changes)


class SleepingRows:
    """A table of which a step touches few rows. A row makes up for its idle steps when it wakes."""

    def __init__(self, settings: dict[str, float], table: Tensor, clock: Clock) -> None:
        self.clock, decay, device = clock, settings["ema"], table.device
        self.state = [table, torch.zeros_like(table), torch.zeros_like(table), table.clone()]
        self.last_steps = torch.zeros(len(table), dtype=torch.long, device=device)
        self.places = torch.empty_like(self.last_steps)  # of each item, in the latest list
        lr = settings["lr"] * settings["items.pace"]
        self.rates = torch.tensor([lr, 1 - decay], device=device)
        n = torch.arange(settings["period"] + 1, dtype=torch.double, device=device)
        rho = BETA1 / math.sqrt(BETA2)
        factors = [BETA1**n, BETA2**n, rho * (1 - rho**n) / (1 - rho), 1 - decay**n]
        self.by_idle = torch.stack(factors, 1).float()
        any_rows([self.state, self.last_steps, self.by_idle])

    def merge(
        self, items: Tensor, gradients: Tensor, *, gpu: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The items, their rows of gradients, and those. An item's leading entry takes the others'.

        The GPU form keeps the repeats, which then all write the same, so its shapes never change.
        """
        entries = torch.arange(len(items), device=items.device)
        leaders = self.places.index_copy_(0, items, entries).index_select(0, items)
        if gpu:
            return items, leaders, torch.zeros_like(gradients).index_add_(0, leaders, gradients)
        leading, others = (leaders == entries).nonzero()[:, 0], (leaders != entries).nonzero()[:, 0]
        gradients.index_add_(0, leaders.index_select(0, others), gradients.index_select(0, others))
        return items.index_select(0, leading), leading, gradients

    def _move(self, m: Tensor, v: Tensor) -> Tensor:
        corrections = self.clock.corrections
        return self.rates[0] * corrections[0] * m / ((corrections[1] * v).sqrt() + EPSILON)

    def _woken(self, rows: list[Tensor], last_steps: Tensor, lag: int) -> list[Tensor]:
        """As they are `lag` steps before the current one."""
        w, m, v, average = rows
        idle = self.clock.step - lag - last_steps
        mean_left, variance_left, moves, share = self.by_idle[idle].split(1, 1)
        w = w - moves * self._move(m, v)
        share = share * self.clock.corrections[2 + lag]
        return [w, mean_left * m, variance_left * v, average + share * (w - average)]

    def update(self, items: Tensor, gradient_rows: Tensor, gradients: Tensor) -> None:
        w, m, v, average = self._woken([x[items] for x in self.state], self.last_steps[items], 1)
        g = gradients[gradient_rows]
        m, v = m + (1 - BETA1) * (g - m), v + (1 - BETA2) * (g * g - v)
        w = w - self._move(m, v)
        average = average + self.rates[1] * self.clock.corrections[2] * (w - average)
        for table, rows in zip(self.state, (w, m, v, average), strict=True):
            table[items] = rows
        self.last_steps[items] = self.clock.step

    def catch_up(self, late_gradients: Tensor) -> None:
        """Brings every row up to date, and applies the gradients that the steps have left out."""
        w, m, v, average = self._woken(self.state, self.last_steps, 0)
        v = v + (1 - BETA2) * late_gradients * late_gradients
        w = w - self._move(late_gradients, v)
        for table, rows in zip(self.state, (w, m, v, average), strict=True):
            table.copy_(rows)
        self.last_steps.fill_(self.clock.step)
