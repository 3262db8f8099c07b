// fft: the forward discrete Fourier transform of each row, unscaled.
#pragma once

#include "prim/step.h"

// All are dense, and not empty.
enum {
  FH_FFT_SIGNALS,    // [rows, n], DOUBLE or COMPLEX128
  FH_FFT_SPECTRA,    // COMPLEX128 [rows, n], or [rows, n / 2 + 1] for real signals
  FH_FFT_WORKSPACE,  // COMPLEX128 [lanes, fh_fft_work]; a lane serves one row at a time
  FH_FFT_OPERANDS,
};

// Two buffers, each for a convolution whose length is a power of two, and at least 2n - 1.
static inline int64_t fh_fft_work(int64_t n) { return 8 * n; }
