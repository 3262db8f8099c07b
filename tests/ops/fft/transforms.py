import torch

from harness import C64, F32, F64, Out, T, call, record

# Each way to transform: by halves, directly, and as a convolution.
LENGTHS = (1, 2, 4, 6, 15, 14, 97, 400)


def rfft(self, n, dim, norm):
    if self.numel() == 0:
        return torch.zeros(self.shape[0], n // 2 + 1, 2)
    return torch.view_as_real(
        torch.fft.rfft(self, n, dim, ("backward", "forward", "ortho")[norm - 1])
    )


record(
    "Rfft1D",
    reference=rfft,
    scale=lambda n: 4 * n**0.5,
    samples=[
        lambda n=LENGTHS: call(T(3, n), n, -1, 1),
        lambda n=(5, 16), norm=(2, 3): call(T(2, 9, 3), n, 1, norm),
        lambda shape=((0, 4), (3, 0)): call(T(shape), 4, 1, 1),
        call(T(4), 4, 1, 1, out=Out(3, 2)).rejected("dim"),
        call(T(4), 4, 0, 1, out=Out(4, 2)).rejected("out"),
    ],
    big=call(T(100, 256), 256, 1, 1),
    timed=call(T(1024, 1024), 1024, 1, 1),
)


def stft(self, windowOptional, nFft, hopLength, winLength, normalized, onesided, returnComplex):
    window = torch.ones(winLength, dtype=self.dtype) if windowOptional is None else windowOptional
    options = {"normalized": normalized, "onesided": onesided, "return_complex": True}
    result = torch.stft(self, nFft, hopLength, winLength, window, center=False, **options)
    return result if returnComplex else torch.view_as_real(result)


def frames(x, window, n, dtype=F32, hop=3, length=None, normalized=False, half=True, pairs=False):
    out = Out(dtype=dtype.to_real() if pairs else dtype.to_complex())
    half &= not dtype.is_complex
    return call(x, window, n, hop, length or n, normalized, half, not pairs, out=out)


record(
    "Stft",
    reference=stft,
    scale=lambda nFft: 8 * nFft**0.5,
    samples=[
        lambda dtype, n=LENGTHS, half=(True, False): frames(T(2, n + 7), T(n), n, dtype, half=half),
        lambda dtype: frames(T(40), T(5), 16, dtype, length=5, normalized=True, pairs=True),
        lambda dtype: frames(T(2, 40), None, 16, dtype, hop=2**62, length=9),
        frames(T(2, 40), T(8, dtype=C64), 8, C64).on(F32),
        frames(T(40), T(8, dtype=C64), 8).on(F32).rejected("onesided"),
        frames(T(4), None, 8).on(F32).rejected("nFft"),
        frames(T(40), T(7), 8, F64).on(F64).rejected("windowOptional"),
    ],
    big=frames(T(2, 8000), T(400), 400, hop=160),
    timed=frames(T(4, 480_000), T(400), 400, hop=160),
)
