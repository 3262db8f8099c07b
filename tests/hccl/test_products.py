"""The fused products on several ranks. Their records cover layouts and dtypes, on one."""

import pytest
import torch

from foothill import ops
from foothill.capi import AclError
from harness.ranks import Rank, communicator, on_each


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("size", [2, 3])
def test_fused_products(size, dtype):
    """Whole numbers make the sums exact, so the only rounding is the last."""
    shapes = (2 * size, 33), (33, 5), (5,), (2 * size, 5)
    x1, x2, bias, x3 = (torch.randint(-20, 20, (size, *shape)).to(dtype) for shape in shapes)
    total = (x1.double() @ x2.double() + bias.double()[:, None]).sum(0)

    def work(own):
        r, summing = own.rank, (own.name, "sum", 0, 1)
        whole, part = torch.empty_like(x3[r]), torch.empty(2, 5, dtype=dtype)
        ops.MatmulAllReduce(x1[r], x2[r], bias[r], *summing, whole)
        assert torch.equal(whole, total.to(dtype))
        ops.MatmulAllReduceV2(x1[r], x2[r], bias[r], x3[r], *summing, whole)
        assert torch.equal(whole, (total + x3.double().sum(0)).to(dtype))
        ops.MatmulReduceScatter(x1[r], x2[r], bias[r], *summing, part)
        assert torch.equal(part, total[2 * r : 2 * r + 2].to(dtype))
        with pytest.raises(AclError, match="cannot share equally"):
            ops.MatmulReduceScatter(x1[r, 1:], x2[r], None, *summing, part)

        rows = x1.flatten(0, 1)
        gathered, product = torch.empty_like(rows), torch.empty(len(rows), 5, dtype=dtype)
        ops.AllGatherMatmul(x1[r], x2[r], None, own.name, 0, 0, 1, product, gathered)
        assert torch.equal(gathered, rows)
        assert torch.equal(product, (rows.double() @ x2[r].double()).to(dtype))

    ranks = communicator(size)
    on_each(work, ranks)
    on_each(Rank.leave, ranks)
