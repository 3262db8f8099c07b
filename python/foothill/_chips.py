"""Whether a chip would accept a call."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, ParamSpec

from ._operator import Call, Operator
from .capi import AclError, api, check

_P = ParamSpec("_P")
Answer = Literal["legal", "not known", "doubtful", "refused"]
_ANSWERS: tuple[Answer, ...] = ("legal", "not known", "doubtful", "refused")  # foothillChipVerdict


@dataclass(frozen=True)
class Verdict:
    """True only if the call is legal. Any other answer has a reason."""

    answer: Answer
    reason: str

    def __bool__(self) -> bool:
        return self.answer == "legal"


@contextmanager
def _call_on(soc: str, operator: object, /, *args: Any, **kwargs: Any) -> Iterator[Call]:
    if not isinstance(operator, Operator):
        raise TypeError(f"expected a member of foothill.ops, got {operator!r}")
    with operator.prepare(*args, **kwargs) as call:
        check(api().foothillSetThreadSoc(soc.encode()))
        try:
            yield call
        finally:
            api().foothillSetThreadSoc(None)


def refusal(
    soc: str, operator: Callable[_P, None], /, *args: _P.args, **kwargs: _P.kwargs
) -> AclError | None:
    """Why the chip would refuse this call, or None if it is not known to. Nothing is computed."""
    with _call_on(soc, operator, *args, **kwargs) as call:
        try:
            call.plan()
        except AclError as error:
            return error
    return None


def verdict(
    soc: str, operator: Callable[_P, None], /, *args: _P.args, **kwargs: _P.kwargs
) -> Verdict:
    """What is known of this call on the chip. Nothing is computed.

    Raises AclError if Foothill rejects the call whatever the chip.
    """
    with _call_on(soc, operator, *args, **kwargs) as call:
        try:
            call.plan()
        except AclError:
            if _last_verdict().answer != "refused":
                raise
        return _last_verdict()


def _last_verdict() -> Verdict:
    reason = ctypes.c_char_p()
    answer = _ANSWERS[api().foothillGetChipVerdict(ctypes.byref(reason))]
    return Verdict(answer, (reason.value or b"").decode())
