"""Turns a draw into operands, and asks the reference what to expect of them."""

from dataclasses import replace
from types import SimpleNamespace

import torch

from .accuracy import Expectation
from .cases import Case
from .dtypes import BOOL, C128, F32, F64
from .functions import bound, each, members
from .gradients import Gradient
from .operands import Operand, choose_layout
from .records import ABS
from .samples import Out, Same, T, data
from .values import random_values


def is_output(parameter):
    return parameter.rule is not None and not parameter.rule.read


class Binding:
    """`arguments` are the base operator's, by name, with an Operand wherever it takes a tensor."""

    def __init__(self, record, draw, rng):
        sample = draw.sample
        self._record = replace(record, **sample.judgement) if sample.judgement else record
        self._parameters = {parameter.name: parameter for parameter in record.parameters}
        self._written = [p for p in record.parameters if p.rule and p.rule.written]
        self._draw, self._rng = draw, rng if draw.scrambled else None
        references = (self._record.reference, record.reference)
        gradient = next((r for r in references if isinstance(r, Gradient)), None)

        self._given = named_arguments(record, sample, gradient)
        names = [p.name for p in record.parameters if not is_output(p)]
        names += [name for name in self._given if name not in self._parameters]
        self._inputs = {name: self._input(name, self._given_or_absent(name)) for name in names}
        if gradient:
            self._add_from_forward(gradient)
        self._results = self._unless_failing(lambda: self._evaluate(self._record.reference))
        named = dict(self._inputs)
        for parameter, result in zip(self._written, self._for_each(self._results), strict=True):
            if is_output(parameter):
                named[parameter.name] = self._output(parameter, result)
        self.arguments = {name: named[name] for name in self._parameters}

    def case(self):
        sample, arguments = self._draw.sample, list(self.arguments.values())
        expected = {} if sample.failure else self.expectations()
        return Case(self._record.operator, arguments, expected, sample.settings, sample.failure)

    def overwrite(self, name):
        """Makes the first output the same view as an input, if their shapes and dtypes agree."""
        output_name, target = self._written[0].name, self._inputs[name]
        output = self.arguments[output_name]
        if output_name in self._given or not isinstance(target, Operand):
            return False
        agree = (output.shape, output.dtype) == (target.shape, target.dtype)
        if not agree and not self._draw.sample.failure:
            return False
        target.written = True
        self.arguments[output_name] = target
        return True

    def in_place_case(self):
        """The same call of the in-place form, if it can be one."""
        if not self.overwrite(next(iter(self._inputs))):
            return None
        case = self.case()
        del case.arguments[list(self.arguments).index(self._written[0].name)]
        return case

    def expectations(self):
        dtypes = {operand.dtype for operand in self._input_operands()}
        double_work = bool(dtypes & {F64, C128}) or not dtypes
        options = self._option(self._record.ulps), self._option(self._record.scale)
        expected = {}
        for name, operand, want, ulps, scale in self.by_output(self._results, *options):
            leading = self._largest(name) is not None
            assert leading or _squeezed(want.shape) == _squeezed(operand.shape), (
                f"{name} is {operand}, but the reference gives {list(want.shape)}"
            )
            arithmetic = F64 if double_work and operand.dtype in (F64, C128) else F32
            expected[operand] = Expectation(
                want, ulps, scale, arithmetic, leading, self.is_quantised
            )
        assert expected, f"the reference of {self._record.name} gives nothing to compare"
        return expected

    def by_output(self, results, *options):
        """Each written operand that has a result: its name, itself, the result and its options."""
        columns = map(self._for_each, (results, *options))
        for parameter, result, *chosen in zip(self._written, *columns, strict=True):
            argument = self.arguments[parameter.name]
            if argument is None or result is None:
                continue
            operands = members(argument)
            chosen = [c if isinstance(c, list) else [c] * len(operands) for c in chosen]
            for row in zip(operands, members(result), *chosen, strict=True):
                yield parameter.name, *row

    @property
    def is_quantised(self):
        return self._record.quantised

    def peer(self):
        """A function that does the job in PyTorch, in the operands' own dtypes; and its tensors."""
        tensors = {operand: operand.native() for operand in self._input_operands()}
        function = self._record.peer or self._record.reference
        return self._bound(function, self._values(tensors.get)), tensors

    def _given_or_absent(self, name):
        is_number = name in self._parameters and not self._parameters[name].c_type.endswith("*")
        return self._given.get(name, 0 if is_number else None)

    def _input(self, name, argument):
        parameter = self._parameters.get(name)
        written = bool(parameter and parameter.rule and parameter.rule.written)

        def operand(spec):
            if not isinstance(spec, T) or spec.shape is None:
                return spec
            dtype = spec.dtype or self._draw.dtype
            values = random_values(spec.shape, dtype, spec.values or self._record.values)
            may_broadcast = not (written or spec.values or self._may_be_overwritten(name))
            layout = choose_layout(spec, spec.shape, self._rng, may_broadcast=may_broadcast)
            return Operand(dtype, spec.shape, layout, spec.format, values, written=written)

        return argument if parameter and not parameter.rule else each(operand, argument)

    def _may_be_overwritten(self, name):
        aliased = [given.name for given in self._given.values() if isinstance(given, Same)]
        is_form = self._record.tested != self._record.name
        return is_form or name in aliased + self._record.alias.split()

    def _add_from_forward(self, gradient):
        """Makes the incoming gradients and saved results that the sample leaves open."""
        grads, saved = gradient.grad_places(self._inputs), gradient.saved_places()
        specs = {name: self._given.get(name, Out()) for name in grads | saved}
        specs = {name: spec for name, spec in specs.items() if isinstance(spec, Out)}
        if not specs:
            return
        results = self._unless_failing(
            lambda: gradient.forward_results(self._values(_wide), self._dtypes())
        )
        named_dtypes = self._record.out_dtype if isinstance(self._record.out_dtype, dict) else {}
        for name, spec in specs.items():
            result = results and results[(grads | saved)[name]]

            def tensor(result, name=name, spec=spec):
                shape = self._shape_of(result) if spec.shape is None else spec.shape
                dtype = self._output_dtype(name) if name in named_dtypes else spec.dtype
                if name in grads or result is None:
                    return T(shape, dtype=dtype, values=spec.values)
                exact = not (result.is_floating_point() or result.is_complex())
                return data(result.reshape(shape), dtype or (result.dtype if exact else None))

            self._inputs[name] = self._input(name, each(tensor, result))

    def _output_dtype(self, name):
        spec, rule = self._given.get(name), self._record.out_dtype
        if isinstance(spec, Same):
            return each(_dtype, self._inputs[spec.name])
        rule = rule.get(name) if isinstance(rule, dict) else rule
        default = rule(self._draw.dtype) if callable(rule) else rule
        return _dtype(spec) or default or self._draw.dtype

    def _largest(self, name):
        rule = self._record.largest
        return rule.get(name) if isinstance(rule, dict) else rule

    def _output(self, parameter, result):
        def operand(spec, result):
            if spec is None:
                return None
            shape = spec.shape
            if shape is None and (largest := self._largest(parameter.name)):
                shape = self._unless_failing(lambda: self._evaluate(largest))
            shape = self._shape_of(result) if shape is None else shape
            dtype = spec.dtype or self._output_dtype(parameter.name)
            layout = choose_layout(spec, shape, self._rng, may_broadcast=False)
            return Operand(dtype, shape, layout, spec.format, None, written=True)

        omitted = result is None and parameter.rule.optional
        spec = self._given.get(parameter.name, None if omitted else Out())
        if isinstance(spec, Same):
            for member in members(self._inputs[spec.name]):
                member.written = True
            return self._inputs[spec.name]
        if parameter.c_type != "aclTensorList*" or spec is None:
            return operand(spec, result)
        specs = spec if isinstance(spec, list) else [spec] * len(result)
        return [operand(s, r) for s, r in zip(specs, result or [None] * len(specs), strict=True)]

    def _shape_of(self, result):
        if result is not None:
            return result.shape
        # A call that must fail may have no result; any plausible output will do.
        return next((operand.shape for operand in self._input_operands()), (1,))

    def _input_operands(self):
        return (m for a in self._inputs.values() for m in members(a) if isinstance(m, Operand))

    def _values(self, of_operand):
        def value(argument):
            if isinstance(argument, Operand):
                return of_operand(argument)
            return argument.item() if isinstance(argument, torch.Tensor) else argument

        return {name: each(value, argument) for name, argument in self._inputs.items()}

    def _bound(self, function, inputs):
        if isinstance(function, Gradient):
            return function.backward_pass(inputs, self._dtypes())
        return bound(function, inputs, {"dtypes": self._dtypes, "results": lambda: self._results})

    def _evaluate(self, function):
        """Calls a function of the record, such as its reference, on the inputs."""
        return self._bound(function, self._values(_wide))()

    def _option(self, option):
        """`ulps` or `scale`."""
        if option is not ABS:
            return self._evaluate(option) if callable(option) else option
        inputs = self._values(lambda operand: _magnitude(_wide(operand)))
        for name, parameter in self._parameters.items():
            if parameter.c_type in ("aclScalar*", "aclScalarList*") and inputs[name] is not None:
                inputs[name] = each(abs, inputs[name])
        return self._bound(self._record.reference, inputs)()

    def _for_each(self, results):
        """One value for each written parameter."""
        return results if isinstance(results, tuple) else [results] * len(self._written)

    def _dtypes(self):
        outputs = {p.name: self._output_dtype(p.name) for p in self._written if is_output(p)}
        return SimpleNamespace(**{n: each(_dtype, a) for n, a in self._inputs.items()}, **outputs)

    def _unless_failing(self, compute):
        """None where PyTorch too refuses a call that must fail."""
        try:
            return compute()
        except Exception as error:
            if self._draw.sample.failure:
                return None
            shown = {name: each(str, argument) for name, argument in self._inputs.items()}
            error.add_note(f"in the reference of {self._record.name}, given {shown}")
            raise


def named_arguments(record, sample, gradient=None):
    saved = gradient.saved_places() if gradient else ()
    positional = [p.name for p in record.parameters if not is_output(p) and p.name not in saved]
    known = [p.name for p in record.parameters] + (gradient.forward_parameters if gradient else [])
    if set(sample.kwargs) - set(known) or len(sample.args) > len(positional):
        raise TypeError(
            f"{record.name} takes {positional} by position and {known} by name; "
            f"got {len(sample.args)} by position, and {sorted(sample.kwargs)}"
        )
    return dict(zip(positional, sample.args, strict=False)) | sample.kwargs


def _wide(operand):
    return operand.values(operand.before)


def _dtype(argument):
    return getattr(argument, "dtype", None)


def _magnitude(tensor):
    return tensor if tensor.dtype == BOOL else tensor.abs()


def _squeezed(shape):
    return [extent for extent in shape if extent != 1]
