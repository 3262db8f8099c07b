"""The tests that every record gets. Each is a function of the record."""

import ctypes
import itertools
import math
import os
import random
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np

import foothill
from foothill._runtime import borrowed_stream
from foothill.capi import api

from . import guest, machine, mutations
from .memory import DeviceBuffer, FarBuffer, FencedBuffer
from .samples import INVALID, NULLPTR, Failure
from .suite import cases_of

_MAX_RANK = 8
_MUTANTS, _FAR_CASES = 100, 6
_OUT_OF_MEMORY_CODES = (200000, 207001, 207005)


def checks_of(record, guest_python=None, *, sweeps_each_dtype=False):
    """The record's tests, by name."""
    if guest_python:
        yield "guest", partial(results_in_guest, record, guest_python)
        return
    for isa in machine.instruction_sets():
        yield isa, partial(results_on_cpu, record, isa)
    yield "lowered", partial(results_when_lowered, record)
    yield "cuda", partial(results_on_cuda, record)
    yield "refusals", partial(refusals, record)
    yield "far", partial(results_past_32_bits, record)
    yield "mutants", partial(spoilt_calls, record)
    yield "allocations", partial(allocation_failures, record, sweeps_each_dtype)


def results_on_cpu(record, isa):
    cases = [case for case in cases_of(record) if not _is_rejected(case)]
    runs = [
        run_all(cases, FencedBuffer, isa=isa, num_threads=1),
        run_all(cases, DeviceBuffer, isa=isa, num_threads=2),
        run_all(cases, DeviceBuffer, isa=isa, num_threads=5, **{"async": 1}),
    ]
    for case in cases:
        same_bits = len({fingerprints[case] for fingerprints in runs}) == 1
        assert same_bits or case.failure, f"{case}\ndiffers between 1, 2 and 5 threads"


def results_when_lowered(record):
    run_all([case for case in cases_of(record) if not _is_rejected(case)], DeviceBuffer, lower=1)


def results_on_cuda(record):
    """Records hold FP32 products to FP32's tolerance, even where cubeMathType permits TF32."""
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
    run_all(cases_of(record), DeviceBuffer, device="cuda")


def results_in_guest(record, python):
    for case in _small_valid_cases(record):
        operands = list(case.operands)
        arguments = case.at({operand: number << 32 for number, operand in enumerate(operands)})
        if any(
            hasattr(argument, "dtype") and not isinstance(argument, foothill.Tensor)
            for argument in arguments
        ):
            continue  # A typed scalar is an object of PyTorch's.
        after = guest.run_in(
            python, case.operator, arguments, [o.before.tobytes() for o in operands]
        )
        contents = zip(operands, after, strict=True)
        case.verify(
            {o: SimpleNamespace(read=partial(np.frombuffer, c, np.uint8)) for o, c in contents}
        )


def refusals(record):
    run_all([case for case in cases_of(record) if _is_rejected(case)], DeviceBuffer)
    valid = [case for case in cases_of(record) if not case.failure]
    for position, parameter in enumerate(valid[0].operator.parameters):
        users = [case for case in valid if case.arguments[position] is not None]
        if parameter.c_type.endswith("*") and users:
            always_given = len(users) == len(valid)
            required = not parameter.rule.optional if parameter.rule else always_given
            _refuses_bad_argument(_typical(users), parameter, required)
    _refuses_null_results(_typical(valid))


def results_past_32_bits(record):
    cases = [
        case for case in _small_valid_cases(record) if all(0 not in o.shape for o in case.operands)
    ]
    for case in random.Random(record.tested).choices(cases, k=_FAR_CASES):
        _run(case, partial(_far_home, case))


def _far_home(case, operand):
    """An output that may shrink on an inner axis must be dense."""
    expectation = case.expected.get(operand)
    may_shrink = expectation and expectation.leading and len(operand.shape) > 1
    return (DeviceBuffer if may_shrink else FarBuffer)(operand)


def spoilt_calls(record):
    rng = random.Random(record.tested)
    for case in rng.choices(_small_valid_cases(record), k=_MUTANTS):
        arguments = mutations.mutant_of(case, rng)
        print(
            mutations.describe(case.operator, arguments)
        )  # With -s, this names a call that crashes.
        mutations.survives(case.operator, arguments)


def allocation_failures(record, for_each_dtype=False):
    """Fails the first allocation, then the second, and so on, until a call meets no failure."""
    kinds = {}
    for case in cases_of(record):
        if not case.failure:
            kind = for_each_dtype and tuple(operand.dtype for operand in case.operands)[:2]
            kinds.setdefault(kind, []).append(case)
    for case, persistent in itertools.product(map(_typical, kinds.values()), (False, True)):
        for successes in itertools.count():
            with foothill.settings(**case.settings):
                met_failure = _run_short_of_memory(case, successes, persistent)
                _run(case, DeviceBuffer)
            if not met_failure:
                break


def _is_rejected(case):
    return case.failure is not None and case.failure.in_phase_1


def _small_valid_cases(record):
    valid = [case for case in cases_of(record) if not case.failure and not case.settings]
    valid.sort(key=lambda case: sum(operand.before.size for operand in case.operands))
    return valid[: len(valid) * 7 // 8 + 1]


def _typical(cases):
    """Prefers default settings and operands that are neither empty nor trivial."""

    def oddness(case):
        sizes = [math.prod(operand.shape) for operand in case.operands]
        return bool(case.settings), min(sizes) == 0, abs(math.log1p(max(sizes)) - math.log(500))

    return min(cases, key=oddness)


def run_all(cases, home, **settings):
    fingerprints = {}
    for own in {tuple(case.settings.items()): None for case in cases}:
        with foothill.settings(**settings | dict(own)):
            chosen = (case for case in cases if case.settings == dict(own))
            fingerprints |= {case: _run(case, home) for case in chosen}
    return fingerprints


def _run(case, home):
    with case.placed(home) as (arguments, buffers):
        try:
            if case.failure:
                _expect_failure(case.operator, arguments, case.failure)
            else:
                case.run(arguments)
        except (foothill.AclError, AssertionError) as error:
            raise AssertionError(f"{case}\n{error}") from None
        return case.verify(buffers)


def _expect_failure(operator, arguments, failure):
    with operator.prepare(**arguments) as call:
        if not failure.in_phase_1:
            call.plan()
        try:
            call.plan() if failure.in_phase_1 else call.run()
        except foothill.AclError as error:
            assert error.code == failure.code and failure.text in error.message, (
                f'expected error {failure.code} with "{failure.text}", got: {error}'
            )
        else:
            raise AssertionError(f'expected error {failure.code} with "{failure.text}", got none')
    assert api().aclrtSynchronizeDevice() == 0, "the fault was reported twice"


def _refuses_bad_argument(case, parameter, required):
    with foothill.settings(**case.settings), case.placed() as (arguments, _):
        attempts = [(None, NULLPTR)] if required else []
        if parameter.rule:
            attempts += [
                (bad, INVALID) for bad in _outside(parameter.rule, arguments[parameter.name])
            ]
        for bad, code in attempts:
            try:
                failure = Failure(code, parameter.name, in_phase_1=True)
                _expect_failure(case.operator, arguments | {parameter.name: bad}, failure)
            except AssertionError as error:
                raise AssertionError(f"{case}\nbut {parameter.name}={bad}: {error}") from None


def _outside(rule, value):
    """The rule's argument, with a dtype or a rank that the rule does not allow."""
    if value == []:
        return []
    tensor = value[-1] if isinstance(value, list) else value
    bad = [replace(tensor, dtype=dtype) for dtype in foothill.DType if dtype not in rule.dtypes]
    bad = bad[:1] + bad[-1:]
    for rank in (rule.ranks.start - 1, rule.ranks.stop):
        if 0 <= rank <= _MAX_RANK:
            bad.append(replace(tensor, shape=(1,) * rank, strides=(1,) * rank))
    return [[*value[:-1], tensor] for tensor in bad] if isinstance(value, list) else bad


def _refuses_null_results(case):
    phase_1 = getattr(api(), f"{case.operator.symbol}GetWorkspaceSize")
    result = ctypes.byref(ctypes.c_uint64())
    with foothill.settings(**case.settings), case.placed() as (arguments, _):  # noqa: SIM117
        with case.operator.prepare(**arguments) as call:
            assert phase_1(*call.arguments, None, result) == NULLPTR
            assert phase_1(*call.arguments, result, None) == NULLPTR


def _run_short_of_memory(case, successes, persistent):
    """Returns whether any allocation failed."""
    with case.placed() as (arguments, buffers), case.operator.prepare(**arguments) as call:
        with borrowed_stream():
            pass  # Making the stream is no part of the call.
        error = None
        api().foothillFailAllocationAfter(successes, persistent)
        try:
            call.plan()
            call.run()
        except foothill.AclError as raised:
            error = raised
        finally:
            failures = api().foothillFailAllocationAfter(-1, False)
        if error is None:
            case.verify_shapes(call)
            case.verify(buffers)
        else:
            assert failures and error.code in _OUT_OF_MEMORY_CODES, f"{case}\n{error}"
        return failures > 0
