"""Attention in float64, a sequence at a time, and the layouts that its tensors come in."""

import inspect
import math

import torch

import foothill

NO_WINDOW = 2**31 - 1


def shape_in(layout, batches, heads, positions, size):
    sizes = {"B": batches, "N": heads, "S": positions, "T": positions, "D": size, "H": heads * size}
    return [sizes[letter] for letter in layout]


def spelt_out(layout):
    letters = layout.replace("H", "ND").replace("T", "S")
    return letters if "B" in letters else "B" + letters


def by_head(tensor, layout, heads):
    """As [B, N, S, D]."""
    if "H" in layout:
        tensor = tensor.unflatten(-1, (heads, tensor.shape[-1] // heads))
    if "B" not in layout:
        tensor = tensor[None]
    return tensor.permute([spelt_out(layout).index(letter) for letter in "BNSD"])


def laid_out(tensor, layout):
    tensor = tensor.permute(["BNSD".index(letter) for letter in spelt_out(layout)])
    tensor = tensor if "B" in layout else tensor[0]
    return tensor.flatten(-2) if "H" in layout else tensor


def runs_between(ends):
    ends = [max(ends[: i + 1]) for i in range(len(ends))]
    return [slice(*pair) for pair in zip([0, *ends], ends, strict=False)]


def hidden_by(mode, mask, m, length, before, after, prefix=0):
    """For sparse modes 0 to 6, where there is a mask."""
    key = torch.arange(length)
    from_top = key - torch.arange(m)[:, None]
    from_bottom = from_top - (length - m)
    pattern = [
        (from_top < -before) | (from_top > after),
        from_top != from_top,
        from_top > 0,
        from_bottom > 0,
        (from_bottom < -before) | (from_bottom > after),
        *[(from_bottom > 0) & (key >= prefix)] * 2,
    ][mode]
    return pattern | (mask[..., :m, :length] != 0) if mode in (0, 1, 5) else pattern


def attend(q, k, v, scale, *, bias=None, hidden=None, sink=None, dropout=1):
    """Of one sequence, as [N, S, D]. Gives the result, and each query's peak and total."""
    k, v = (tensor.repeat_interleave(len(q) // len(k), 0) for tensor in (k, v))
    scores = scale * q @ k.mT
    if bias is not None:
        scores = torch.where(bias == -math.inf, -math.inf, scores + bias)
    if hidden is not None:
        scores = scores.masked_fill(hidden, -math.inf)
    last = torch.full((len(q),), -math.inf, dtype=q.dtype) if sink is None else sink
    scores = torch.cat((scores, last[:, None, None].expand(-1, q.shape[1], 1)), -1)
    peak = scores.detach().amax(-1, keepdim=True)
    weights = (scores - peak.masked_fill(peak == -math.inf, 0)).exp()
    total = weights.sum(-1, keepdim=True)
    softmax = weights[..., :-1] / total.masked_fill(total == 0, 1)
    return softmax * dropout @ v, peak, total.detach()


def names_of(operator):
    return {parameter.name for parameter in getattr(foothill.ops, operator).parameters}


def restricted(function, operator):
    """The function, asking only for those of its parameters that the operator has."""

    def forward(**arguments):
        return function(**arguments)

    known = names_of(operator) | {"dtypes"}
    wanted = inspect.signature(function).parameters.values()
    forward.__signature__ = inspect.Signature([p for p in wanted if p.name in known])
    return forward


def turned(x, mode):
    if mode == 2:
        return torch.cat([turned(half, 0) for half in x.tensor_split(2, -1)], -1)
    if mode == 1:
        return torch.stack((-x[..., 1::2], x[..., 0::2]), -1).flatten(-2)
    first, second = x.tensor_split(2, -1)
    return torch.cat((-second, first), -1)


def rope(x, cos, sin, mode):
    if mode == 3:
        x = torch.cat((x[..., 0::2], x[..., 1::2]), -1)
    return x * cos + turned(x, mode) * sin
