"""Recurrent layers, which torch_npu sends to aclnn or to aclop by their options and dtype."""

import copy

import pytest
import torch
from comparing import errors, gradients, on_host
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils._pytree import tree_leaves

pytestmark = pytest.mark.usefixtures("stays_on_the_device")

OPTIONS = [
    {},
    {"num_layers": 3, "batch_first": True},
    {"bidirectional": True},
    {"num_layers": 2, "bidirectional": True},
    {"num_layers": 2, "bias": False},
    {"bias": False},
]
# A few units in the last place, for gradients that have passed through several layers.
TOLERANCES = {torch.float32: 1e-5, torch.float16: 5e-3, torch.bfloat16: 4e-2}


def worst_error(layer, x, dtype, run=lambda model, x: model(x)):
    layer, x = layer.to(dtype), x.to(dtype)

    def results(device, dtype):
        model = copy.deepcopy(layer).to(device).to(dtype)
        leaf = x.to(device).to(dtype).requires_grad_()
        output = torch.cat([part.flatten() for part in tree_leaves(run(model, leaf))])
        (output * output).sum().backward()
        return {"output": on_host(output), "x": on_host(leaf.grad)} | gradients(model)

    return max(errors(results("npu", dtype), results("cpu", torch.float64)).values())


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_layers(kind, options, dtype):
    assert worst_error(kind(6, 20, **options), torch.randn(5, 3, 6), dtype) < TOLERANCES[dtype]


@pytest.mark.parametrize("options", OPTIONS[:1] + OPTIONS[2:], ids=str)
def test_packed_sequences(options):
    def run(model, x):
        # torch_npu keeps the padding, which the packing's own backward pass does not expect.
        y, states = model(pack_padded_sequence(x.detach() + 0 * x, [5, 3, 2]))
        y = pad_packed_sequence(y)[0]
        # torch_npu loses the gradient of a reverse direction's final states.
        return y, [state.detach() if model.bidirectional else state for state in states]

    assert worst_error(nn.LSTM(6, 20, **options), torch.randn(5, 3, 6), torch.float32, run) < 1e-5


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("kind", [nn.LSTMCell, nn.GRUCell, nn.RNNCell])
def test_cells(kind, bias):
    def run(cell, x):
        return cell(x[1], cell(x[0]))

    assert worst_error(kind(6, 20, bias), torch.randn(2, 3, 6), torch.float32, run) < 1e-5


def test_the_fused_cell_has_pytorchs_gate_order():
    gates, c = torch.randn(3, 40), torch.randn(3, 10)
    fused = torch.ops.aten._thnn_fused_lstm_cell(gates.npu(), 0 * gates.npu(), c.npu())
    expected = torch.lstm_cell(gates, (c, c), torch.eye(40), torch.zeros(40, 10))
    torch.testing.assert_close([part.cpu() for part in fused[:2]], list(expected))


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_inference(kind):
    layer, x = kind(6, 20).eval(), torch.randn(5, 3, 6)
    expected = layer(x)[0]
    with torch.no_grad():
        torch.testing.assert_close(layer.npu()(x.npu())[0].cpu(), expected)


def test_another_aclop_operator_is_refused_by_name(run_program):
    result = run_program("""
        import torch, torch_npu
        torch_npu.npu_sign_bits_pack(torch.ones(16).npu(), 2).cpu()
    """)
    assert result.returncode == 1
    assert "does not implement the operator SignBitsPack" in result.stderr
