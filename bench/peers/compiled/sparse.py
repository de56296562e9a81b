"""Gathers and sparse products.

On a CPU, the compiler turns a gather's gradient into scalar atomic additions. So the CPU forms
state their own gradients, with embedding_bag. The GPU forms leave it all to the compiler.
"""

from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag
from torch.utils._pytree import tree_leaves

Tree = TypeVar("Tree")


def any_rows(tensors: Tree) -> Tree:
    """Asks the compiler for code that takes these with any number of rows."""
    for leaf in tree_leaves(tensors):
        if leaf is not None:
            torch._dynamo.maybe_mark_dynamic(leaf, 0)
    return tensors


class Bags(NamedTuple):
    """For each row of a result, the rows to add up."""

    members: Tensor
    starts: Tensor

    def sum(self, x: Tensor, weights: Tensor | None = None) -> Tensor:
        return embedding_bag(self.members, x, self.starts, mode="sum", per_sample_weights=weights)


class Pattern(NamedTuple):
    """The places of a sparse matrix's entries, sorted by row. The GPU form has only two fields."""

    rows: Tensor
    columns: Tensor
    by_row: Any = None
    by_column: Any = None
    column_order: Any = None


def make_pattern(rows: Tensor, columns: Tensor, height: int, width: int, *, gpu: bool) -> Pattern:
    if gpu:
        return Pattern(rows, columns)

    def starts(keys: Tensor, count: int) -> Tensor:
        return torch._convert_indices_from_coo_to_csr(keys, count)[:-1]

    keys, order = columns.sort(stable=True)
    by_column = Bags(rows[order], starts(keys, width))
    return Pattern(rows, columns, Bags(columns, starts(rows, height)), by_column, order)


@torch.library.custom_op("peer::add_rows", mutates_args=())
def add_rows(x: Tensor, index: Tensor, height: int) -> Tensor:
    return x.new_zeros(height, *x.shape[1:]).index_add_(0, index, x)


add_rows.register_fake(lambda x, _index, height: x.new_empty(height, *x.shape[1:]))


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, index: Tensor) -> Tensor:
        ctx.index, ctx.height = index, x.shape[0]
        return x[index]

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, None]:
        return add_rows(dy, ctx.index, ctx.height), None


class _SumRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, bags: Bags, transpose: Bags) -> Tensor:
        ctx.transpose = transpose
        return bags.sum(x)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transpose.sum(dy.contiguous()), None, None


class _Times(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, x: Tensor, pattern: Pattern) -> Tensor:
        ctx.save_for_backward(values, x)
        ctx.pattern = pattern
        return pattern.by_row.sum(x, values)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, None]:
        values, x = ctx.saved_tensors
        pattern = ctx.pattern
        dvalues = (dy[pattern.rows] * x[pattern.columns]).sum(1)
        return dvalues, pattern.by_column.sum(dy.contiguous(), values[pattern.column_order]), None


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, pattern: Pattern) -> Tensor:
        ctx.save_for_backward(a, b)
        ctx.pattern = pattern
        return (a[pattern.rows] * b[pattern.columns]).sum(1)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, None]:
        a, b = ctx.saved_tensors
        pattern = ctx.pattern
        return pattern.by_row.sum(b, dy), pattern.by_column.sum(a, dy[pattern.column_order]), None


class _Sums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, pattern: Pattern) -> Tensor:
        ctx.pattern = pattern
        return a[pattern.rows] + b[pattern.columns]

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, None]:
        pattern = ctx.pattern
        by_row = Bags(torch.arange(dy.shape[0]), pattern.by_row.starts)
        return by_row.sum(dy), Bags(pattern.column_order, pattern.by_column.starts).sum(dy), None


def gather(x: Tensor, index: Tensor, *, gpu: bool) -> Tensor:
    return x[index] if gpu else _Gather.apply(x, index)


def times(pattern: Pattern, values: Tensor | None, x: Tensor, height: int) -> Tensor:
    """y_r = Σ_e values_e x[column_e]. Without values, each is 1."""
    if pattern.by_row is None:
        terms = x[pattern.columns] if values is None else x[pattern.columns] * values[:, None]
        return x.new_zeros(height, x.shape[1]).index_add(0, pattern.rows, terms)
    if values is None:
        return _SumRows.apply(x, pattern.by_row, pattern.by_column)
    return _Times.apply(values, x, pattern)


def dots(pattern: Pattern, a: Tensor, b: Tensor) -> Tensor:
    """y_e = a[row_e] · b[column_e]"""
    if pattern.by_row is None:
        return (a[pattern.rows] * b[pattern.columns]).sum(1)
    return _Dots.apply(a, b, pattern)


def sums(pattern: Pattern, a: Tensor, b: Tensor) -> Tensor:
    """y_e = a[row_e] + b[column_e]"""
    if pattern.by_row is None:
        return a[pattern.rows] + b[pattern.columns]
    return _Sums.apply(a, b, pattern)
