"""Tests every operator from a short record in tests/ops/<family>/*.py.

    import torch
    from harness import ABS, BF16, F16, F32, Out, T, call, data, record

    record(
        "Add",
        inplace=True,  # aclnnInplaceAdd too, with the samples that fit it
        alias="self",  # `out` may be the very same view as `self`
        reference=lambda self, other, alpha: self + alpha * other,
        scale=ABS,
        samples=[
            lambda m, n, alpha=(1, -3): call(T(m, n), T(n), alpha),
            lambda n: call(T(n, dtype=F16), T(n), 0.5, out=Out(dtype=F32)).on(F32, BF16),
            call(data([1, 2]), data([3, 4]), 2).gives([7, 10]),
            call(T(2, 3), T(4), 1).rejected("broadcast"),
            call(T(2), T(2), 1).on(BF16).under(soc="Ascend310P3").rejected("Ascend310P3"),
        ],
    )

Run it with `pytest tests/ops/<family>/<file>.py`, or `pytest -k Add-avx2`. The file may hold
ordinary `test_*` functions too. Files named `_*.py` are helpers: `from ops.<family>._x import y`.

A sample is a `call`, or a function that returns one. Its parameters are filled by name:
    m, n, ...      sizes. Drawn from vector tails; each is also tried as 0 (but for those in the
                   record's `nonzero="k n"`); in the first such sample, grown until work is threaded
    dim=(0, -1)    a choice. Every value is tried
    dtype          the dtype under test

`call` takes the prototype's arguments in order, pure outputs left out, or by name. What is not
given is null or 0. Arguments:
    T(*shape, dtype=, values=, order=, strides=, offset=, format=)   a random tensor
    data(nested list or torch tensor, dtype=)                        a tensor with these values
    [T(..), T(..)]   tensor list          [1, 2]   int array          "update"   string
    2, 0.5, True     number or aclScalar  scalar(0.5, F16)   typed aclScalar     F16   aclDataType
    out=Out(*shape, dtype=, ...)   an output, needed only to overrule the reference's shape or the
                                   dtype;  out=Same("self") aliases an input;  mean=None omits one
Without `dtype`, a tensor has the dtype under test. `values` is a range (low, high), high excluded;
SPECIAL (NaN, infinities, zeros, extremes); or a function from shape to tensor. Layouts are random
unless `order` (axes, outermost first) or `strides` fixes one. INT4 tensors are packed by nibble.

Methods of a call:
    .on(F32, I8)               for these dtypes instead of the record's
    .under(soc="Ascend910A")   with these settings (FOOTHILL_SOC, FOOTHILL_LSTM_GATES, ...)
    .judged(reference=, ulps=, scale=)   overrules the record's
    .gives(values, ...)        has these outputs, worked out by hand
    .rejected("text", code=INVALID)      phase 1 fails, and its message contains the text
    .faults("text")            the synchronisation fails with 507035, once

A list among the samples is spliced in.

Options of a record:
    dtypes      by default, all that the operator's table allows for its first tensor
    reference   takes inputs by prototype name (any subset; `dtypes.out` gives an argument's dtype)
                or, under other names, by position. Tensors arrive as float64, complex128, int64 or
                bool copies. Returns one value for each written parameter; None is not compared
    out_dtype   a dtype, a function of the dtype under test, or a dict of those by parameter name
    values      the default for its tensors
    ulps, scale A floating result must lie within half a unit in the last place of its own dtype,
                plus `ulps` (default 4) * epsilon of FP32 (of FP64 for FP64 work) * `scale`. The
                scale is the result's magnitude or, if larger, this option: a number, a function
                like the reference, or ABS, which is the reference on absolute values (for sums of
                products). `ulps` may be such a function too; 0 demands the nearest value.
                Integer results wrap to their dtype and must be equal
                These functions may also take `results`, which is what the reference returned.
                For an output that is a list, they may give a list
    quantised   an integer output is the nearest to a floating reference, which the tolerance may
                move across a tie
    largest     for an output whose shape depends on data, a function like the reference that gives
                the shape at which it is passed: `lambda self: (self.numel(), self.dim())`; or a
                dict of those by parameter name. Only its leading elements, in row-major order, may
                be written, and afterwards its descriptor must have the reference's shape
    big         a sample that is large enough to be threaded, if none can be grown
    timed       the sample for `make bench-records`, if the first with sizes is not typical; or
                a string that says why the operator cannot be timed
    peer        what that times in PyTorch, if the reference is not its fastest route. Tensors
                arrive in their own dtypes; `through_fp32(function)` widens FP16 ones in its time

Every record gets: random strides and offsets; empty shapes; poisoned outputs; guard bytes and guard
pages; unchanged inputs; every instruction set and device; identical bits on 1, 2 and 5 threads; a
null for each required pointer; a dtype and a rank outside each table; each allocation failing;
negative strides; offsets past 2^32; and calls with an argument spoilt at random.

Samples from PyTorch's OpInfo

    samples=opinfo("tril")
    samples=[opinfo("roll", lambda x, shifts, dims=None: call(x, listed(shifts), listed(dims))), ..]

The name is that of an entry of `op_db`, with its variant: "max.reduction_with_dim". The function,
`call` by default, takes what PyTorch's operator takes, with a `data` for each tensor; its `dtype`
is the dtype under test unless PyTorch gives one. It returns None for a call that belongs to
another operator, but never to hide a failure. `listed` makes an int array of None, a number or a
sequence. All the samples run in the first dtype, and a share of them in each other that PyTorch
has. If no written sample has sizes, one of these is stretched, with values in the same range.

Backward operators

    record("SiluBackward", reference=gradient(lambda self: F.silu(self)),
           samples=[lambda m, n: call(T(m, n), T(m, n))])
    record("TanhBackward", reference=gradient(lambda x: x.tanh(), saved="output"),
           samples=[lambda m, n: call(x=T(m, n))])
    gradient(lambda input, normalizedShape, weight, bias, eps=1e-5: torch.native_layer_norm(...),
             of="input weight bias", saved="_ mean rstd")

`gradient` runs autograd in float64 through the forward function. That takes its inputs by
prototype name, and `dtypes`; a sample gives by name those that the prototype lacks, like `x`.
    of      the inputs whose gradients the outputs are, in order; by default its first
    grads   the parameters that hold the gradients of its results, in order; by default the first.
            One that a sample does not give, or gives as `Out()`, is random; None is null
    saved   the parameters that hold its results, in order, with `_` for a result that is not
            passed. `call` leaves them out like outputs, and a dict in `out_dtype` may name them
Saved results are rounded to their dtype, and autograd works from the rounded values too, so the
tolerance need not allow for that. Where the forward function itself goes on from a saved value, it
rounds it with `stored(tensor, dtype)`, as in rnn/lstm_cell.py.

Foreach forms

    foreach=True                                    aclnnForeachAbs, in the record of "Abs"
    foreach="ForeachMulScalarV2 ForeachMulScalarList"
    foreach=forms("ForeachAddScalarV2 ForeachAddScalarList", alpha=1) | forms(...)

A form has the base's parameters in order, with each tensor a list, less those whose values `forms`
gives. A scalar may have become an aclScalarList, or a tensor: of one element for each member if the
name ends in "ScalarList", else of one for all. The base's samples whose tensors have one shape and
dtype give the values, in each dtype that the form allows. The harness gives the shapes: unequal,
empty, large, and 131 in a list. It varies a member's own scalar by up to 3, passes the first input
as `out`, and expects lists that disagree to be refused with the later one's name. An operator
that does not fit this gets a record of its own, on lists.
"""

from .dtypes import (
    BF16,
    BOOL,
    C32,
    C64,
    C128,
    E4M3,
    E5M2,
    E8M0,
    F16,
    F32,
    F64,
    FLOATS,
    I8,
    I16,
    I32,
    I64,
    INT4,
    INTS,
    U8,
    U16,
    U32,
    U64,
)
from .gradients import gradient, stored
from .opinfos import listed, opinfo
from .records import ABS, forms, record
from .samples import INVALID, NULLPTR, SPECIAL, Out, Same, T, call, data, scalar
from .workloads import through_fp32
