"""The C loop in which a call is timed: both phases of each, then one synchronisation."""

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import foothill
from foothill.capi import api

from .compiler import load_c

# It is linked with no library, so that it can call any build.
_SOURCE = """
#include "acl/acl.h"
#include "aclnn/aclnn_base.h"

int repeat(int (*plan)({parameters}, uint64_t *, aclOpExecutor **),
           int (*launch)(void *, uint64_t, aclOpExecutor *, aclrtStream), int (*wait)(aclrtStream),
           {parameters}, aclrtStream stream, int64_t count) {{
  int status = 0;
  while (status == 0 && count-- > 0) {{
    uint64_t size;
    aclOpExecutor *executor;
    status = plan({arguments}, &size, &executor);
    if (status == 0) status = launch(NULL, size, executor, stream);
  }}
  return status == 0 ? wait(stream) : status;
}}
"""


def loop(
    library: object, operator: foothill.Operator, arguments: Sequence[Any], stream: ctypes.c_void_p
) -> Callable[[int], int]:
    """Makes so many calls of the library's operator, and returns the first bad status."""
    types = [parameter.c_type for parameter in operator.parameters]
    source = _SOURCE.format(
        parameters=", ".join(f"{c_type} a{i}" for i, c_type in enumerate(types)),
        arguments=", ".join(f"a{i}" for i in range(len(types))),
    )
    repeat = load_c(source, f"-I{foothill.toolkit_path()}/include").repeat
    pointer = ctypes.c_void_p
    repeat.argtypes = [*[pointer] * 3, *map(api().ctype, types), pointer, ctypes.c_int64]
    name = operator.symbol
    functions = (f"{name}GetWorkspaceSize", name, "aclrtSynchronizeStream")
    return partial(repeat, *(getattr(library, f) for f in functions), *arguments, stream)
