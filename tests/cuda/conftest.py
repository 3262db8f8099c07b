import ctypes
from dataclasses import replace

import pytest
import torch

from foothill._runtime import start
from foothill._tensor import as_tensor
from foothill.capi import api, check


class Device:
    """Copies of tensors, with their strides."""

    def __init__(self):
        self.addresses = []

    def put(self, tensor):
        start()
        address, size = ctypes.c_void_p(), tensor.untyped_storage().nbytes()
        check(api().aclrtMalloc(ctypes.byref(address), size, 0))
        self.addresses.append(address)
        check(api().aclrtMemcpy(address, size, tensor.data_ptr(), size, 1))
        return replace(as_tensor(tensor), address=address.value)

    def get(self, placed, like):
        result = torch.empty_like(like)
        check(api().aclrtMemcpy(result.data_ptr(), like.nbytes, placed.address, like.nbytes, 2))
        return result

    def run(self, operator, *arguments, out=-1):
        """Returns what the operator leaves in argument number `out`."""

        def place(value):
            if isinstance(value, list):
                return [place(member) for member in value]
            return self.put(value) if isinstance(value, torch.Tensor) else value

        placed = place(list(arguments))
        operator(*placed)
        return self.get(placed[out], arguments[out])


@pytest.fixture
def device():
    torch.manual_seed(0)
    yield (made := Device())
    for address in made.addresses:
        check(api().aclrtFree(address))
