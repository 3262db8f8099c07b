from functools import partial

import torch

from harness import (
    BF16,
    F16,
    F32,
    NULLPTR,
    SPECIAL,
    Out,
    Same,
    T,
    call,
    data,
    gradient,
    record,
    stored,
)


def forward(inputGates, hiddenGates, cx, inputBiasOptional, hiddenBiasOptional, order="igfo"):
    gates = inputGates + hiddenGates
    if inputBiasOptional is not None:
        gates = gates + inputBiasOptional + hiddenBiasOptional
    parts = zip(order, gates.tensor_split(4, 1), strict=True)
    gate = {name: part.tanh() if name == "g" else part.sigmoid() for name, part in parts}
    cy = gate["f"] * cx + gate["i"] * gate["g"]
    return gate["o"] * cy.tanh(), cy, torch.cat([gate[name] for name in order], 1)


def pytorch_cell(inputGates, hiddenGates, cx):
    """PyTorch's own cell, with weights that pass the gates through."""
    width, hidden = inputGates.shape[1], cx.shape[1]
    weights = torch.eye(width).double(), torch.zeros(width, hidden).double()
    return (*torch.lstm_cell(inputGates + hiddenGates, (cx, cx), *weights), None)


def cell(batch, hidden, bias=True, values=None, **outputs):
    biases = [T(4 * hidden), T(4 * hidden)] if bias else [None, None]
    gates = [T(batch, 4 * hidden, values=values) for _ in range(2)]
    return call(*gates, T(batch, hidden), *biases, **outputs)


def filled(value, *shape):
    return data(torch.full(shape, value))


record(
    "ThnnFusedLstmCell",
    reference=forward,
    scale=2,  # Sums of four normal deviates, and cx, are rounded at about this size.
    samples=[
        lambda b, h, bias=(True, False): cell(b, h, bias),
        lambda b, h: cell(b, h, False, SPECIAL),
        lambda b, h: cell(b, h, cyOut=Same("cx"), storageOut=Same("inputGates")),
        lambda b, h: call(
            T(b, 4 * h, strides=(4 * h + 3, 1)), T(b, 4 * h, strides=(0, 1)), T(b, h), None, None
        ),
        lambda b, h: (
            cell(b, h)
            .under(lstm_gates="IFGO")
            .judged(reference=lambda *inputs: forward(*inputs, order="ifgo"))
        ),
        cell(3, 20, False).under(lstm_gates="ifgo").judged(reference=pytorch_cell),
        # Large enough for the outputs to bypass the caches.
        cell(400, 2048),
        call(filled(0.0, 1, 516), filled(0.0, 1, 516), filled(1.0, 1, 129)).gives(
            [[0.23105857863] * 129],
            [[0.5] * 129],
            [[0.5] * 129 + [0.0] * 129 + [0.5] * 258],
        ),
        call(T(2, 8), T(2, 8), T(2, 2), T(8), None).rejected("hiddenBiasOptional"),
        call(T(2, 8), T(2, 8), T(2, 2), None, T(8)).rejected("inputBiasOptional"),
        call(T(2, 8), T(2, 8), T(2, 2), T(8, dtype=F32), T(8))
        .on(F16)
        .rejected("inputBiasOptional"),
        call(T(2, 8), T(2, 8), T(2, 2), T(8), T(4)).rejected("hiddenBiasOptional"),
        call(T(2, 8), T(1, 8), T(2, 2)).rejected("hiddenGates"),
        call(T(2, 8), T(2, 8), T(3, 2)).rejected("cx"),
        call(T(2, 9), T(2, 9), T(2, 2)).rejected("inputGates"),
        cell(2, 2, hyOut=Out(2, 3)).rejected("hyOut"),
        cell(2, 2, cyOut=Out(dtype=F16)).on(F32).rejected("cyOut"),
        cell(2, 2, storageOut=Out(2, 2)).rejected("storageOut"),
        cell(2, 2).on(BF16).rejected("BF16"),
        cell(2, 2).on(F32).under(soc="Ascend910B3"),
        cell(2, 2).under(soc="Ascend310P3").rejected("Ascend310P3"),
    ],
)


def saving_forward(gates, cx, dtypes, bias=None, order="igfo"):
    """The backward operator sees the active gates and the new state only as they were stored."""
    parts = zip(order, (gates if bias is None else gates + bias).tensor_split(4, 1), strict=True)
    gate = {n: stored(part.tanh() if n == "g" else part.sigmoid(), dtypes.cx) for n, part in parts}
    cy = stored(gate["f"] * cx + gate["i"] * gate["g"], dtypes.cx)
    return gate["o"] * cy.tanh(), cy, torch.cat([gate[name] for name in order], 1)


def backward(order):
    return gradient(
        partial(saving_forward, order=order),
        of="gates cx bias",
        grads="gradHyOptional gradCyOptional",
        saved="_ cy storage",
    )


def gradients(b, h, has_bias=True, **others):
    bias = T(4 * h) if has_bias else None
    return call(gates=T(b, 4 * h), cx=T(b, h), bias=bias, hasBias=has_bias, **others)


def backward_scales(cx, results, dtypes):
    """As in PyTorch, the bias sums the gates' gradients after each is rounded to its dtype."""
    rounding = torch.finfo(dtypes.cx).eps / torch.finfo(F32).eps / 8
    return 2, 2, 2 * len(cx) + rounding * results[0].abs().sum(0)


record(
    "ThnnFusedLstmCellBackward",
    reference=backward("igfo"),
    scale=backward_scales,
    samples=[
        lambda b, h, has_bias=(True, False): gradients(b, h, has_bias),
        lambda b, h: gradients(b, h, gradHyOptional=None),
        lambda b, h: gradients(b, h, gradCyOptional=None),
        lambda b, h: gradients(b, h).under(lstm_gates="ifgo").judged(reference=backward("ifgo")),
        gradients(2, 3, gradHyOptional=None, gradCyOptional=None),
        gradients(2, 3, gradBiasOut=None).rejected("gradBiasOut", NULLPTR),
        gradients(2, 3, gradBiasOut=Out(3)).rejected("gradBiasOut"),
        gradients(2, 3, gradGatesOut=Out(2, 3)).rejected("gradGatesOut"),
        gradients(2, 3, False, cy=T(2, 4), gradGatesOut=Out(2, 12)).rejected("cy"),
    ],
)
