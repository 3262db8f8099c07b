"""What the tests of whole models share."""

import os

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only


class ClientsGelu(TorchFunctionMode):
    """Gives the CPU the GELU that torch_npu asks for: by default, always the tanh form."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords = dict(keywords or {})
        if function is torch.nn.functional.gelu and not self.passes_the_form():
            keywords["approximate"] = "tanh"
        return function(*arguments, **keywords)

    @staticmethod
    def passes_the_form():
        compatible = os.environ.get("TORCH_NPU_USE_COMPATIBLE_IMPL") == "1"
        return compatible or torch.npu.get_device_name().startswith("Ascend950")


def moved(inputs, device):
    return tree_map_only(torch.Tensor, lambda tensor: tensor.to(device), inputs)


def on_host(tensor):
    return tensor.detach().cpu().double()


def gradients(model):
    return {name: on_host(p.grad) for name, p in model.named_parameters() if p.grad is not None}


def errors(results, exact):
    """Each tensor's distance from the exact one, relative to its norm.

    Some gradients are 0 but for rounding, like that of a key's bias, so a norm counts as at least a
    hundredth of the largest gradient's.
    """
    assert results.keys() == exact.keys()
    least = max((t.norm() for name, t in exact.items() if name != "output"), default=0) / 100
    return {
        name: float((results[name] - tensor).norm() / max(tensor.norm(), least, 1e-30))
        for name, tensor in exact.items()
    }
