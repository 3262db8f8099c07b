"""Outputs, every gradient, and ten steps of training, on the device and on the CPU."""

import copy
import sys

import pytest
import torch
from comparing import ClientsGelu, errors, gradients, moved, on_host
from small_models import MODELS

pytestmark = pytest.mark.usefixtures("stays_on_the_device")
each_model = pytest.mark.parametrize("make", MODELS)
each_half = pytest.mark.parametrize("half", [torch.bfloat16, torch.float16], ids=["bf16", "fp16"])


def train(model, batch, device, half=None, steps=10):
    """The first step's output and gradients, and each step's loss."""
    model, batch = copy.deepcopy(model).to(device), moved(batch, device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    scaler = torch.amp.GradScaler(device, init_scale=256, enabled=half == torch.float16)
    first, losses = None, []
    for _ in range(steps):
        optimizer.zero_grad()
        with ClientsGelu(), torch.autocast(device, half, enabled=half is not None):
            output = model(**batch)
        scaler.scale(output.loss).backward()
        scaler.unscale_(optimizer)
        first = first or {"output": on_host(output.logits)} | gradients(model)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        scaler.step(optimizer)
        scaler.update()
        losses.append(output.loss.item())
    return first, torch.tensor(losses)


@each_model
def test_fp32(make):
    model, batch = make()
    exact, exact_losses = train(model, batch, "cpu")
    results, losses = train(model, batch, "npu")
    assert {name: e for name, e in errors(results, exact).items() if not e < 1e-4} == {}
    torch.testing.assert_close(losses, exact_losses, rtol=1e-4, atol=0)
    assert losses[-1] < losses[0]


@each_model
@each_half
def test_autocast(make, half):
    """Rounding differs, so the measure is how far the CPU's own autocast strays from FP32."""
    model, batch = make()
    for name, module in list(model.named_modules()):
        if isinstance(module, torch.nn.ReLU):  # Its gradient jumps where rounding flips a sign.
            model.set_submodule(name, torch.nn.SiLU())
    exact, exact_losses = train(model, batch, "cpu")
    with torch.backends.mkldnn.flags(enabled=False):  # It lacks some FP16 and BF16 gradients.
        rounded, _ = train(model, batch, "cpu", half, steps=1)
    results, losses = train(model, batch, "npu", half)
    epsilon = torch.finfo(half).eps
    allowed = {name: 3 * error + 2 * epsilon for name, error in errors(rounded, exact).items()}
    assert {name: e for name, e in errors(results, exact).items() if not e < allowed[name]} == {}
    torch.testing.assert_close(losses, exact_losses, rtol=4 * epsilon, atol=0)


@pytest.mark.parametrize(
    "setting",
    [
        {"FOOTHILL_SOC": "Ascend950PR"},
        {"TORCH_NPU_USE_COMPATIBLE_IMPL": "1", "TASK_QUEUE_ENABLE": "1"},
    ],
    ids=["ascend950", "compatible-and-queued"],
)
def test_the_clients_other_routes(run_program, setting):
    arguments = ["-q", __file__, "-k", "test_fp32", "-p", "no:cacheprovider"]
    result = run_program(f"import pytest, sys; sys.exit(pytest.main({arguments}))", **setting)
    print(result.stdout, file=sys.stderr)
    assert result.returncode == 0
