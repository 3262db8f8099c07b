"""Runs calls in another Python, such as an emulated one that has neither NumPy nor PyTorch.

The other side runs this file. Calls and their buffers go to it, and come back, as pickles.
"""

import ctypes
import pickle
import shlex
import subprocess
import sys
from dataclasses import replace
from functools import cache

import foothill


@cache
def _process(python):
    command = [*shlex.split(python), "-P", __file__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def run_in(python, operator, arguments, buffers):
    """A tensor's address is its buffer's number times 2^32, plus its place there."""
    guest = _process(python)
    pickle.dump((operator.name, arguments, buffers), guest.stdin)
    guest.stdin.flush()
    return pickle.load(guest.stdout)


def _placed(value, buffers):
    if isinstance(value, list):
        return [_placed(member, buffers) for member in value]
    if not isinstance(value, foothill.Tensor):
        return value
    number, place = divmod(value.address, 2**32)
    return replace(value, address=ctypes.addressof(buffers[number]) + place)


if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):
        name, arguments, contents = pickle.load(sys.stdin.buffer)
        buffers = [ctypes.create_string_buffer(content, len(content)) for content in contents]
        getattr(foothill.ops, name)(*_placed(arguments, buffers))
        pickle.dump([buffer.raw for buffer in buffers], sys.stdout.buffer)
        sys.stdout.flush()
