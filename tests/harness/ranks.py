"""The ranks of one communicator as threads of this process, each with a stream of its own."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from foothill.capi import api, check


def handle_from(create, *arguments):
    handle = ctypes.c_void_p()
    check(create(*arguments, ctypes.byref(handle)))
    return handle


def root_info():
    info = api().HcclRootInfo()
    check(api().HcclGetRootInfo(info))
    return info


class Rank:
    def __init__(self, comm, rank, size):
        self.comm, self.rank, self.size = comm, rank, size
        self.stream = handle_from(api().aclrtCreateStream)

    @classmethod
    def join(cls, info, rank, size):
        return cls(handle_from(api().HcclCommInitRootInfo, size, info, rank), rank, size)

    @property
    def name(self):
        name = ctypes.create_string_buffer(128)
        check(api().HcclGetCommName(self.comm, name))
        return name.value.decode()

    def queue(self, call, *arguments, stream=None):
        """Tensors stand for their addresses."""
        plain = [a.data_ptr() if hasattr(a, "data_ptr") else a for a in arguments]
        check(getattr(api(), call)(*plain, self.comm, stream or self.stream))

    def run(self, call, *arguments):
        self.queue(call, *arguments)
        self.synchronize()

    def synchronize(self):
        check(api().aclrtSynchronizeStream(self.stream))

    def leave(self):
        check(api().HcclCommDestroy(self.comm))
        api().aclrtDestroyStream(self.stream)


def together(function, items):
    """Each call's result, or its exception."""
    with ThreadPoolExecutor(len(items)) as pool:
        futures = [pool.submit(function, item) for item in items]
        return [future.exception() or future.result() for future in futures]


def on_each(function, items):
    results = together(function, items)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results


def communicator(size):
    info = root_info()
    return on_each(lambda rank: Rank.join(info, rank, size), range(size))


@cache
def lone_group():
    """The name of a communicator of one rank, for the records of operators that take a group."""
    return Rank.join(root_info(), 0, 1).name
