"""The functions of torch_npu that have no aclnn route, against PyTorch's own."""

import pytest
import torch
import torch.nn.functional as F
import torch_npu

# What torch_npu offers, what it means, and whether it has a gradient. x is [2, 3, 4].
CASES = {
    "slice": (
        lambda x: torch_npu.npu_slice(x, [0, 1, 1], [2, 2, 3]),
        lambda x: x[:, 1:, 1:],
        False,
    ),
    "indexing": (
        lambda x: torch_npu.npu_indexing(x, [0, 1, 0], [2, 3, 4], [1, 1, 3]),
        lambda x: x[:, 1:, ::3],
        False,
    ),
    "transpose": (
        lambda x: torch_npu.npu_transpose(x, [2, 0, 1]),
        lambda x: x.permute(2, 0, 1),
        False,
    ),
    "transpose, reshape": (
        lambda x: torch_npu.npu_confusion_transpose(x, [2, 0, 1], [8, 3], True),
        lambda x: x.permute(2, 0, 1).reshape(8, 3),
        True,
    ),
    "reshape, transpose": (
        lambda x: torch_npu.npu_confusion_transpose(x, [1, 2, 0], [4, 2, 3], False),
        lambda x: x.reshape(4, 2, 3).permute(1, 2, 0),
        True,
    ),
    "broadcast": (
        lambda x: torch_npu.npu_broadcast(x, [5, 2, 3, 4]),
        lambda x: x.expand(5, 2, 3, 4),
        False,
    ),
    "pad": (
        lambda x: torch_npu.npu_pad(x, [0, 1, 2, 3, 4, 5]),
        lambda x: F.pad(x, [4, 5, 2, 3, 0, 1]),
        False,
    ),
    "one_hot": (
        lambda x: torch_npu.npu_one_hot((x > 0).int(), -1, 3, 5, 2),
        lambda x: F.one_hot((x > 0).long(), 3) * 3.0 + 2,
        False,
    ),
    "mish": (torch_npu.npu_mish, F.mish, True),
    "silu": (torch_npu.npu_silu, F.silu, True),
    "max": (lambda x: torch_npu.npu_max(x, 1)[0], lambda x: x.amax(1), True),
    "min": (lambda x: torch_npu.npu_min(x, -1, True)[0], lambda x: x.amin(-1, True), True),
    "argmin": (
        lambda x: torch_npu.npu_min(x, -1, True)[1],
        lambda x: x.argmin(-1, True).int(),
        False,
    ),
    "sort": (lambda x: torch_npu.npu_sort_v2(x, 1, True), lambda x: x.sort(1, True)[0], False),
    "bmmV2": (
        lambda x: torch_npu.npu_bmmV2(x, x.sin().mT, []),
        lambda x: x @ x.sin().mT,
        True,
    ),
    "bmmV2, first transposed": (
        lambda x: torch_npu.npu_bmmV2(x.mT, x[0].sin(), []),
        lambda x: x.mT @ x[0].sin(),
        True,
    ),
    "cross entropy": (
        lambda x: torch_npu.npu_softmax_cross_entropy_with_logits(x[0], x[1].detach().softmax(1)),
        lambda x: F.cross_entropy(x[0], x[1].detach().softmax(1), reduction="none"),
        True,
    ),
    "cdist": (*[lambda x: torch.cdist(x[:1], x.detach().flip(0) * 2, 1.5)] * 2, True),
}


@pytest.mark.parametrize("name", CASES)
def test_results_and_gradients(name):
    function, reference, has_gradient = CASES[name]
    x = torch.randn(2, 3, 4, requires_grad=has_gradient)
    result, expected = function(x.npu()), reference(x)
    torch.testing.assert_close(result.cpu(), expected)
    if has_gradient:
        grad = torch.randn(expected.shape)
        torch.testing.assert_close(
            torch.autograd.grad(result, x, grad.npu()), torch.autograd.grad(expected, x, grad)
        )


@pytest.mark.parametrize("decays", [False, True])
def test_adam_steps(decays):
    lr, betas, eps, decay = 0.1, (0.8, 0.9), 1e-12, 0.3 * decays
    expected = torch.randn(3, 5, dtype=torch.double, requires_grad=True)
    optimizer = torch.optim.AdamW([expected], lr, betas, eps, decay, maximize=decays)
    state = expected.detach().float().npu(), torch.zeros(3, 5).npu(), torch.zeros(3, 5).npu()
    for step in range(3):
        expected.grad = torch.randn_like(expected)
        optimizer.step()
        grad = expected.grad.float().npu()
        if decays:
            powers = [beta**step for beta in betas]
            torch_npu.npu_apply_adam_w(
                *powers, lr, decay, *betas, eps, grad, None, False, True, out=state
            )
        else:
            powers = [beta ** (step + 1) for beta in betas]
            torch_npu.npu_apply_adam(*powers, lr, *betas, eps, grad, False, False, out=state)
    torch.testing.assert_close(state[0].cpu(), expected.detach().float())


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: torch_npu.npu_slice(x, [1, 0], [2, 3]), "a size is 2"),
        (lambda x: torch_npu.npu_transpose(x, [1, 1]), "axis 1 twice"),
        (lambda x: torch_npu.npu_confusion_transpose(x, [1, 0], [2, 2], True), "as many elements"),
        (lambda x: torch_npu.npu_broadcast(x, [2, 4]), "broadcast"),
        # The shape of its result depends on data, so it comes through aclopCompileAndExecuteV2.
        (
            lambda x: torch_npu.npu_nms_rotated(x.new_ones(2, 5), x[:, 0], 0.5),
            "operator RotatedNMS",
        ),
    ],
)
def test_refusals(function, message):
    with pytest.raises(RuntimeError, match=message):
        function(torch.ones(2, 3).npu())
