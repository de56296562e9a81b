"""Steps 5 to 8 of docs/model.md, and the contrast."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from bench.peers.compiled.graphs import Arrays
from bench.peers.compiled.sparse import Pattern, gather, sums, times

TIME_BUCKETS = 36
BIAS_GAIN = 5


def normalize(x: Tensor, length: float = 1) -> Tensor:
    return x * (length * (x.square().sum(1, keepdim=True) + 1e-12).rsqrt())


class Encoder:
    def __init__(
        self, settings: dict[str, float], weights: Arrays, product_type: torch.dtype, *, gpu: bool
    ) -> None:
        self.settings, self.weights, self.gpu = settings, weights, gpu
        self.product_type = product_type
        self.blocks = [f"block{layer}" for layer in range(int(settings["layers"]))]
        if not gpu:  # These follow max_len, which differs among logs.
            torch._dynamo.maybe_mark_dynamic(weights["positions"], 0)
            for block in self.blocks:
                torch._dynamo.maybe_mark_dynamic(weights[f"{block}.attention_biases"], 1)

    def dropout_masks(self, batch: Arrays) -> Arrays:
        """The compiler's random numbers are slow on a CPU, so there each word gives four draws."""

        def mask(setting: str, *shape: int) -> Tensor:
            share, count = self.settings[setting], math.prod(shape)
            words = torch.empty(count // 4 + 1, dtype=torch.long).random_(-(2**63), None)
            draws = words.view(torch.short)[:count].view(shape).float()
            return draws.ge_(65536 * (share - 0.5)).mul_(1 / (1 - share))

        states = len(batch["items"]), self.weights["waits"].shape[1]
        lines, width = batch["token_of_slot"].shape
        masks = {"input": mask("dropout", *states)}
        for block in self.blocks:
            heads = len(self.weights[f"{block}.attention_biases"])
            if self.settings["attention_dropout"] > 0:
                masks[f"{block}.attention"] = mask("attention_dropout", lines * heads * width**2)
            masks[f"{block}.merge"] = mask("dropout", *states)
            masks[f"{block}.narrow"] = mask("dropout", *states)
        return masks

    def project(self, x: Tensor, name: str) -> Tensor:
        weight = self.weights[f"{name}.weight"]
        return (x.to(self.product_type) @ weight.to(self.product_type)).float()

    def linear(self, x: Tensor, name: str) -> Tensor:
        return self.project(x, name) + self.weights[f"{name}.bias"]

    def norm(self, x: Tensor, name: str) -> Tensor:
        gain, bias = self.weights[f"{name}.gain"][0], self.weights[f"{name}.bias"][0]
        return functional.layer_norm(x, gain.shape, gain, bias, 1e-8)

    def gate(self, batch: Arrays, pairs: Pattern, inputs: Tensor, views: Tensor) -> Tensor:
        weights, tokens = self.weights, inputs.shape[0]
        timed = self.linear(inputs, "gate.time").tanh()
        session = self.linear(times(pairs, batch["mean_weights"], timed, tokens), "gate.session")
        gates = sums(pairs, session, self.project(timed, "gate.event")).sigmoid()
        alpha = (gates * weights["gate.readout"]).sum(1) * batch["mean_weights"].sign()
        # Each event's part in the gate is one number, so those are what is summed.
        by_user = times(pairs, alpha, (timed * weights["gate.user"]).sum(1, keepdim=True), tokens)
        each_view = views.view(tokens, 2, -1)
        opening = ((each_view * weights["gate.view"]).sum(2) + by_user).sigmoid()
        return (each_view * opening[:, :, None]).view_as(views)

    def attention(self, batch: Arrays, qkv: Tensor, block: str, masks: Arrays) -> Tensor:
        biases = BIAS_GAIN * self.weights[f"{block}.attention_biases"]
        table = (biases[:, :TIME_BUCKETS, None] + biases[:, None, TIME_BUCKETS:]).flatten(1)
        table = functional.pad(table, (0, 1), value=-math.inf)
        lines, width = batch["token_of_slot"].shape
        by_head = [gather(row, batch["bias_codes"], gpu=self.gpu) for row in table]
        bias = torch.stack([row.view(lines, width, width) for row in by_head], 1)
        slots = gather(qkv, batch["token_of_slot"].view(-1), gpu=self.gpu)
        q, k, v = slots.view(lines, width, 3, len(table), -1).permute(2, 0, 3, 1, 4)
        if self.gpu:
            share = self.settings["attention_dropout"]
            y = functional.scaled_dot_product_attention(q, k, v, bias, share)
        else:
            scores = q @ k.mT / math.sqrt(q.shape[3]) + bias
            alpha, mask = scores.softmax(3), masks.get(f"{block}.attention")
            y = (alpha if mask is None else alpha * mask.view_as(alpha)) @ v
        heads = y.transpose(1, 2).reshape(lines * width, -1)
        return gather(heads, batch["slot_of_token"], gpu=self.gpu)

    def queries(
        self, batch: Arrays, pairs: Pattern, items: Tensor, views: Tensor, masks: Arrays
    ) -> Tensor:
        def drop(x: Tensor, site: str) -> Tensor:
            return functional.dropout(x, self.settings["dropout"]) if self.gpu else x * masks[site]

        def branch(x: Tensor, name: str) -> Tensor:
            return drop(self.linear(x, name), name)

        waits = gather(self.weights["waits"], batch["waits"], gpu=self.gpu)
        positions = gather(self.weights["positions"], batch["positions"], gpu=self.gpu)
        context = self.gate(batch, pairs, torch.cat([items, waits], 1), views)
        fused = items + waits + positions + self.project(context, "fusion")
        h = drop(self.norm(fused, "input_norm"), "input")
        for block in self.blocks:
            heads = self.attention(batch, self.linear(h, f"{block}.qkv"), block, masks)
            h = self.norm(h + branch(heads, f"{block}.merge"), f"{block}.attention_norm")
            wide = self.linear(h, f"{block}.widen")
            # GELU in its tanh form, by way of the quicker sigmoid.
            hidden = wide * (math.sqrt(8 / math.pi) * (wide + 0.044715 * wide**3)).sigmoid()
            h = self.norm(h + branch(hidden, f"{block}.narrow"), f"{block}.feed_forward_norm")
        return normalize(h, self.settings["loss.scale"])

    def contrast(self, batch: Arrays, windows: Pattern, views: Tensor) -> Tensor:
        """Padding has a share of zero, among tokens and among windows."""
        shares = batch["window_shares"]
        real_views = views * batch["token_shares"].sign()[:, None]
        first, second = times(windows, None, real_views, shares.shape[0]).chunk(2, 1)
        anchors, others = (
            normalize(first, 1 / self.settings["contrast.temperature"]),
            normalize(second),
        )
        totals = (anchors @ others.T).exp() @ shares.sign()
        losses = totals.log() - (anchors * others).sum(1)
        return self.settings["contrast.weight"] * (losses * shares).sum()
