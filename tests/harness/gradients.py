"""References for backward operators: autograd, through the forward function."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch

from .functions import members

_NONE = "_"


def gradient(forward, *, of="", grads="", saved=""):
    return Gradient(forward, of, grads, saved)


def stored(tensor, dtype):
    """Rounds an intermediate of a forward function in place, so that autograd saves it rounded."""
    tensor.data.copy_(tensor.data.to(dtype))
    return tensor


@dataclass(frozen=True)
class Gradient:
    """`inputs` are those of the backward operator, in order, then those that only `forward` has."""

    forward: Callable
    of: str
    grads: str
    saved: str

    @cached_property
    def forward_parameters(self):
        return list(inspect.signature(self.forward).parameters)

    def grad_places(self, inputs):
        """For each incoming gradient, which of the forward results it belongs to."""
        return _places(self.grads or next(iter(inputs)))

    def saved_places(self):
        return _places(self.saved)

    def forward_results(self, inputs, dtypes):
        known = inputs | {"dtypes": dtypes}
        results = self.forward(**{n: known[n] for n in self.forward_parameters if n in known})
        return results if isinstance(results, tuple) else (results,)

    def backward_pass(self, inputs, dtypes):
        """Runs the forward pass. Returns a function that gives the gradients, repeatably."""
        wanted = [inputs.get(name) for name in self.of.split() or self.forward_parameters[:1]]
        leaves = [leaf.requires_grad_() for w in wanted if w is not None for leaf in members(w)]
        results = self.forward_results(inputs, dtypes)
        for name, place in self.saved_places().items():
            if inputs[name] is not None:
                # Autograd shares this memory, so it too works from the values that were rounded.
                results[place].data.copy_(inputs[name].reshape(results[place].shape))
        given = {n: p for n, p in self.grad_places(inputs).items() if inputs[n] is not None}
        roots = [result for place in given.values() for result in members(results[place])]
        grads = [grad for name in given for grad in members(inputs[name])]

        def backward():
            found = iter(
                torch.autograd.grad(roots, leaves, grads, retain_graph=True, materialize_grads=True)
                if roots
                else map(torch.zeros_like, leaves)
            )
            gradients = tuple(
                [next(found) for _ in w] if isinstance(w, list) else w if w is None else next(found)
                for w in wanted
            )
            return gradients if len(gradients) > 1 else gradients[0]

        return backward


def _places(names):
    return {name: place for place, name in enumerate(names.split()) if name != _NONE}
