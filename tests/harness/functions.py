"""Calls a record's functions, and walks arguments that may be lists."""

import inspect
from functools import lru_cache, partial


def members(argument):
    return argument if isinstance(argument, list | tuple) else [argument]


def each(function, argument):
    """Applies a function to an argument, or to each member of a list."""
    if isinstance(argument, list | tuple):
        return [function(member) for member in argument]
    return function(argument)


def bound(function, inputs, extras):
    """Binds the inputs by name where the function uses the prototype's names, else by position.

    `extras` are functions that make further arguments, for a function that names them.
    """
    parameters = _parameters(function)
    if parameters is None:
        return partial(function, *inputs.values())
    names = [p.name for p in parameters if p.default is p.empty or p.name in inputs]
    extra = {name: extras[name]() for name in names if name in extras}
    names = [name for name in names if name not in extras]
    if set(names) <= set(inputs):
        return partial(function, **{name: inputs[name] for name in names}, **extra)
    return partial(function, *list(inputs.values())[: len(names)], **extra)


@lru_cache(maxsize=16)
def _parameters(function):
    """None if it takes whatever it is given."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # One of PyTorch's built-in functions.
        return None
    return None if any(p.kind == p.VAR_POSITIONAL for p in parameters) else list(parameters)
