import torch

from harness import BF16, BOOL, F32, I8, I32, Out, T, call, data, record
from ops.moe._samples import ints

DTYPES = (F32, BF16)
EXPERTS, EACH = 6, 2


def make_map(tokens):
    return (torch.arange(tokens)[:, None] * 5 + torch.arange(EXPERTS) * 7) % EXPERTS < EACH


def cells(routing_map, capacity=None):
    """The token and the expert of each row."""
    if capacity is None:
        return routing_map.T.nonzero().T.flip(0)
    tokens = routing_map.T.long().argsort(dim=1, descending=True, stable=True)[:, :capacity]
    return tokens.flatten(), torch.arange(EXPERTS).repeat_interleave(capacity)


def cells_for(routing_map, rows, pads):
    return cells(routing_map, rows // EXPERTS if pads else None)


def layout(tokens, pads):
    """The map, the number of rows, and sortedIndices."""
    routing_map = make_map(tokens)
    owners, _ = cells(routing_map, tokens // 2 if pads else None)
    return data(routing_map, BOOL), len(owners), owners if pads else owners.argsort(stable=True)


def permute(tokens, routingMap, probs, numOutTokens, dropAndPad):
    owners, experts = cells_for(routingMap, numOutTokens, dropAndPad)
    weights = None if probs is None else probs[owners, experts]
    return tokens[owners], weights, owners if dropAndPad else owners.argsort(stable=True)


def permute_grad(permutedTokenOutputGrad, permutedProbsOutputGrad, routingMap, dropAndPad):
    grad = permutedTokenOutputGrad
    owners, experts = cells_for(routingMap, len(grad), dropAndPad)
    tokens = grad.new_zeros(len(routingMap), grad.shape[1]).index_add(0, owners, grad)
    return tokens, grad.new_zeros(routingMap.shape).index_put(
        (owners, experts), permutedProbsOutputGrad
    )


def combine(rows, routing_map, probs, pads):
    owners, experts = cells_for(routing_map, len(rows), pads)
    weighted = rows if probs is None else rows * probs[owners, experts][:, None]
    return rows.new_zeros(len(routing_map), rows.shape[1]).index_add(0, owners, weighted)


def unpermute(permutedTokens, routingMap, probs, dropAndPad):
    owners, experts = cells_for(routingMap, len(permutedTokens), dropAndPad)
    by_token, order = owners.sort(stable=True)
    weights = (
        None if probs is None else probs[owners, experts][slice(None) if dropAndPad else order]
    )
    return combine(permutedTokens, routingMap, probs, dropAndPad), order, by_token, weights


def unpermute_grad(unpermutedTokensGrad, routingMap, permutedTokens, probs, dropAndPad):
    out = combine(permutedTokens.requires_grad_(), routingMap, probs.requires_grad_(), dropAndPad)
    return torch.autograd.grad(out, (permutedTokens, probs), unpermutedTokensGrad)


def permute_call(t, h, pads=(False, True)):
    routing_map, rows, _ = layout(t, pads)
    return call(T(t, h), routing_map, T(t, EXPERTS), rows, pads)


def permute_grad_call(t, h, pads=(False, True)):
    routing_map, rows, indices = layout(t, pads)
    return call(T(rows, h), T(rows), ints(indices), routing_map, EXPERTS, t, pads)


def unpermute_call(t, h, pads=(False, True), weighs=(True, False)):
    routing_map, rows, indices = layout(t, pads)
    weights = {"probs": T(t, EXPERTS)} if weighs else {"permuteProbs": None}
    return call(
        T(rows, h), ints(indices), routing_map, dropAndPad=pads, restoreShape=[t, h], **weights
    )


def unpermute_grad_call(t, h, pads=(False, True)):
    routing_map, rows, indices = layout(t, pads)
    by_token, order = indices.sort(stable=True) if pads else (indices, indices)
    return call(
        T(t, h), ints(order), ints(by_token), routing_map, T(rows, h), T(t, EXPERTS), pads, [t, h]
    )


record(
    "MoeTokenPermuteWithRoutingMap",
    dtypes=DTYPES,
    reference=permute,
    out_dtype={"sortedIndicesOut": I32},
    ulps=0,
    samples=[
        permute_call,
        call(T(4, 3), data(make_map(4), I8), None, 8, permuteProbsOut=None),
        call(
            T(4, 3),
            data(make_map(4), BOOL),
            None,
            4,
            permuteTokensOut=Out(4, 3),
            permuteProbsOut=None,
            sortedIndicesOut=Out(4),
        ).faults("routingMap has 8 true"),
    ],
)

SUMS = {"dtypes": DTYPES, "scale": 50}

record(
    "MoeTokenPermuteWithRoutingMapGrad", reference=permute_grad, samples=[permute_grad_call], **SUMS
)

record(
    "MoeTokenUnpermuteWithRoutingMap",
    reference=unpermute,
    out_dtype={"outIndex": I32, "permuteTokenId": I32},
    samples=[unpermute_call],
    **SUMS,
)

record(
    "MoeTokenUnpermuteWithRoutingMapGrad",
    dtypes=DTYPES,
    reference=unpermute_grad,
    scale=lambda unpermutedTokensGrad: 10 + 4 * unpermutedTokensGrad.shape[1],
    samples=[unpermute_grad_call],
)
