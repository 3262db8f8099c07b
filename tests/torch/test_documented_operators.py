"""The five operators that have public API pages, as PyTorch reaches them."""

import copy

import pytest
import torch
import torch_npu
from comparing import errors, gradients, moved, on_host

pytestmark = pytest.mark.usefixtures("stays_on_the_device")


def test_addbmm():
    operands = torch.randn(5, 7), torch.randn(3, 5, 9), torch.randn(3, 9, 7)
    result = torch.addbmm(*moved(operands, "npu"), beta=0.5, alpha=2)
    torch.testing.assert_close(result.cpu(), torch.addbmm(*operands, beta=0.5, alpha=2))


def test_indexing():
    x, rows = torch.randn(6, 5, 4), torch.tensor([[4, -1], [0, 0]])
    for index in [(rows,), (slice(None), rows), (rows, slice(None), rows % 4), (x[..., 0] > 0,)]:
        assert torch.equal(x.npu()[moved(index, "npu")].cpu(), x[index])


def test_scatter_list():
    caches = [torch.randn(4, 16, 8) for _ in range(3)]
    starts, updates = torch.tensor([0, 7, 14]), torch.randn(3, 4, 2, 8)
    results = torch_npu.npu_scatter_list(*moved((caches, starts, updates), "npu"), None, axis=-2)
    for cache, start, update, result in zip(caches, starts, updates, results, strict=True):
        cache[:, start : start + 2] = update
        assert torch.equal(result.cpu(), cache)


def test_fp8_product():
    a = torch.randn(6, 2, 512).to(torch.float8_e4m3fn)
    b = torch.randn(2, 512, 128).to(torch.float8_e5m2)
    row_scale, column_scale = torch.rand(6), torch.rand(128)
    result = torch_npu.npu_transpose_quant_batchmatmul(
        a.npu(),
        b.npu(),
        torch.float16,
        x1_scale=row_scale.npu(),
        x2_scale=column_scale.npu(),
        perm_x1=[1, 0, 2],
        perm_x2=[0, 1, 2],
        perm_y=[1, 0, 2],
    )
    exact = torch.einsum("mbk,bkn,m,n->mbn", a.float(), b.float(), row_scale, column_scale)
    torch.testing.assert_close(result.cpu(), exact.half())


def test_lstm_cell():
    cell, x, state = torch.nn.LSTMCell(6, 10), torch.randn(3, 6), tuple(torch.randn(2, 3, 10))

    def run(device):
        model = copy.deepcopy(cell).to(device)
        output = torch.cat(model(x.to(device), moved(state, device)))
        output.square().sum().backward()
        return {"output": on_host(output)} | gradients(model)

    assert max(errors(run("npu"), run("cpu")).values()) < 1e-5
