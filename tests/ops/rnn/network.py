"""LSTM and GRU. `unrolled` gives the saved lists; PyTorch's own layers judge all the rest."""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from harness import F32, I64, Out, T, call, data, record


def lstm_step(x, product, h, c):
    i, f, g, o = (x + product).chunk(4, 1)
    i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    c = f * c + i * g
    return (o * c.tanh(), c), (i, g, f, o)


def gru_step(x, product, h):
    (xr, xz, xn), (hr, hz, hn) = x.chunk(3, 1), product.chunk(3, 1)
    r, z = (xr + hr).sigmoid(), (xz + hz).sigmoid()
    n = (xn + r * hn).tanh()
    return (n + z * (h - n),), (r, z, n, hn)


@dataclass
class Network:
    is_lstm: bool
    input: torch.Tensor
    params: list
    hx: object
    batchSizes: object
    hasBiases: bool
    numLayers: int
    bidirectional: bool
    batchFirst: bool

    def time_major(self):
        if self.batchSizes is not None:
            return self.input.unflatten(0, (len(self.batchSizes), -1))
        return self.input.transpose(0, 1) if self.batchFirst else self.input

    def states(self):
        if self.hx is not None:
            return list(self.hx) if self.is_lstm else [self.hx]
        sweeps, batch = self.numLayers * (1 + self.bidirectional), self.time_major().shape[1]
        zeros = self.input.new_zeros(sweeps, batch, self.params[1].shape[1])
        return [zeros] * (1 + self.is_lstm)

    def live(self):
        steps, batch = self.time_major().shape[:2]
        sizes = torch.full([steps], batch) if self.batchSizes is None else self.batchSizes
        return torch.arange(batch) < sizes[:, None]

    def results(self):
        layer, hx = (torch.lstm, self.states()) if self.is_lstm else (torch.gru, self.states()[0])
        options = self.params, self.hasBiases, self.numLayers, 0.0, False, self.bidirectional
        if self.batchSizes is None:
            return layer(self.input, hx, *options, self.batchFirst)
        packed = pack_padded_sequence(self.time_major(), self.live().sum(0))
        y, *final = layer(packed.data, packed.batch_sizes, hx, *options)
        return pad_packed_sequence(packed._replace(data=y))[0], *final

    def unrolled(self):
        x, live, sweeps = self.time_major(), self.live()[..., None], []
        each, step = 2 << self.hasBiases, lstm_step if self.is_lstm else gru_step
        for _ in range(self.numLayers):
            for backwards in range(1 + self.bidirectional):
                weights = [*self.params[len(sweeps) * each :][:each], 0, 0]
                states, rows = [state[len(sweeps)] for state in self.states()], {}
                for t in sorted(range(len(x)), reverse=backwards):
                    products = (
                        f @ weights[k].T + weights[2 + k] for k, f in enumerate((x[t], states[0]))
                    )
                    after, gates = step(*products, *states)
                    states = [a.where(live[t], b) for a, b in zip(after, states, strict=True)]
                    rows[t] = torch.stack([*gates, *states, *(c.tanh() for c in states[1:])])
                sweeps.append(torch.stack([rows[t] for t in range(len(x))], 1))
            x = torch.cat([sweep[4] * live for sweep in sweeps[-1 - self.bidirectional :]], 2)
        return [list(saved) for saved in zip(*sweeps, strict=True)]


def network(is_lstm, t, b, h, layers=1, both=False, biases=True, packed=False, first=False, i=5):
    """Values that every dtype holds, and weights that leave the gates unsaturated."""
    rows, generator = (3 + is_lstm) * h, torch.Generator().manual_seed(t + b + h)

    def values(*shape, scale=1.0):
        return (torch.randn(shape, generator=generator) * scale * 64).round().clamp(
            -255, 255
        ).double() / 64

    params = []
    for sweep in range(layers * (1 + both)):
        features = i if sweep <= both else h * (1 + both)
        params += [values(rows, n, scale=max(n, 1) ** -0.5) for n in (features, h)]
        params += [values(rows), values(rows)] * biases
    x = values(t * b, i) if packed else values(b, t, i) if first else values(t, b, i)
    hx = [values(layers * (1 + both), b, h) for _ in range(1 + is_lstm)]
    sizes = (b - torch.arange(t) * b // t) if packed else None
    return Network(is_lstm, x, params, hx if is_lstm else hx[0], sizes, biases, layers, both, first)


def given(value):
    if isinstance(value, list):
        return [given(member) for member in value]
    if isinstance(value, torch.Tensor):
        return data(value, None if value.is_floating_point() else I64)
    return value


def arguments(net):
    return {name: given(value) for name, value in vars(net).items() if name != "is_lstm"}


SHAPES = {"t": 3, "b": 4, "h": 19}
VARIANTS = [
    {"layers": 2, "both": True, "first": True},
    {"layers": 2, "both": True, "packed": True, "t": 5},
    {"layers": 3, "biases": False, "t": 1},
    {"b": 0},
]
TIMED = {"t": 64, "b": 32, "h": 256, "i": 256}


def declare(is_lstm, name, backward_name, saved_names):
    def described(input, params, hx, batchSizes, hasBiases, numLayers, bidirectional, batchFirst):
        fields = input, params, hx, batchSizes, hasBiases, numLayers, bidirectional, batchFirst
        return Network(is_lstm, *fields)

    def forward(
        input, params, hx, batchSizes, hasBiases, numLayers, bidirectional, batchFirst, train=False
    ):
        net = described(
            input, params, hx, batchSizes, hasBiases, numLayers, bidirectional, batchFirst
        )
        return *net.results(), *(net.unrolled() if train else [None] * len(saved_names))

    def forward_call(train=True, options=None, **others):
        return call(**arguments(network(is_lstm, **SHAPES | (options or {}))) | others, train=train)

    record(
        name,
        reference=forward,
        scale=16,  # Sums of up to 40 products feed each step, and their errors the next.
        samples=[
            forward_call(),
            forward_call(False, hx=None),
            [forward_call(options=variant) for variant in VARIANTS],
            forward_call(options={"layers": 2}, dropout=0.5).rejected("dropout"),
            forward_call(False, {"layers": 2}, dropout=0.5),
            forward_call(False, numLayers=2).rejected("params"),
            forward_call(False, input=T(3, 4, 6)).rejected("params[0]"),
            forward_call(False, input=T(12, 5), output=Out(3, 4, 19), hy=Out(1, 4, 19)).rejected(
                "input"
            ),
            forward_call(False, hy=Out(1, 4, 20)).rejected("hy"),
            forward_call(hOut=[Out(3, 4, 20)]).rejected("hOut"),
        ],
        big=forward_call(options={"t": 4, "b": 64, "h": 64}),
        timed=forward_call(False, TIMED),
        peer=lambda input, params, hx: (
            *(torch.lstm if is_lstm else torch.gru)(
                input, hx, params, True, 1, 0.0, False, False, False
            ),
            *[None] * len(saved_names),
        ),
    )

    def backward(
        input, params, hx, batchSizes, hasBiases, numLayers, bidirectional, batchFirst, dy, dh,
        dc=None,
    ):  # fmt: skip
        options = batchSizes, hasBiases, numLayers, bidirectional, batchFirst
        net = described(input, params, hx, *options)
        leaves = [leaf.clone().requires_grad_() for leaf in (input, *net.states(), *params)]
        x, states, weights = leaves[0], leaves[1 : 2 + is_lstm], leaves[2 + is_lstm :]
        results = described(x, weights, states if is_lstm else states[0], *options).results()
        pairs = zip(results, (dy, dh, dc), strict=False)
        loss = sum((result * (0 if grad is None else grad)).sum() for result, grad in pairs)
        found = torch.autograd.grad(loss, leaves)
        return *found[: 2 + is_lstm], list(found[2 + is_lstm :])

    @lru_cache(1)
    def graph_of(*leaves):
        x, *others = leaves = [leaf.clone().requires_grad_() for leaf in leaves]
        hx, params = others[:2] if is_lstm else others[0], others[1 + is_lstm :]
        layer = torch.lstm if is_lstm else torch.gru
        return layer(x, hx, params, True, 1, 0.0, True, False, False), leaves

    def backward_alone(input, params, hx, dy, dh, dc=None):
        results, leaves = graph_of(input, *(hx if is_lstm else [hx]), *params)
        found = torch.autograd.grad(results, leaves, (dy, dh, dc)[: len(results)], True)
        return *found[: 2 + is_lstm], list(found[2 + is_lstm :])

    def backward_call(options=None, **others):
        net = network(is_lstm, **SHAPES | (options or {}))
        saved = dict(zip(saved_names, given(net.unrolled()), strict=True))
        grads = {n: T(r.shape) for n, r in zip(("dy", "dh", "dc"), net.results(), strict=False)}
        return call(**arguments(net) | saved | grads | others)

    record(
        backward_name,
        reference=backward,
        # The saved values arrive rounded to the dtype, and a weight's gradient sums over them all.
        scale=lambda input: 4 * input[..., 0].numel() ** 0.5,
        ulps=lambda dtypes: 4 if dtypes.input == F32 else torch.finfo(dtypes.input).eps * 2**23,
        samples=[
            backward_call(),
            backward_call(dy=None),
            backward_call(dh=None),
            [backward_call(variant) for variant in VARIANTS],
            backward_call(h=[T(3, 4, 20)]).rejected("h[0]"),
            backward_call(dy=T(3, 4, 20), dparamsOut=[Out(2)]).rejected("dy"),
            backward_call(dparamsOut=[Out(2)] * 4).rejected("dparamsOut"),
        ],
        big=backward_call({"t": 4, "b": 64, "h": 64}),
        timed=lambda: backward_call(TIMED),
        peer=backward_alone,
    )


declare(True, "LSTM", "LstmBackward", ["i", "j", "f", "o", "h", "c", "tanhc"])
declare(False, "GRU", "GRUBackward", ["r", "z", "n", "hn", "h"])
