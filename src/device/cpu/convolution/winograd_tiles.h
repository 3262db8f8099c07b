// What Winograd's method has in common for a convolution and for its weight's gradient.
#pragma once

#include "device/cpu/convolution/kernels/unfold.h"
#include "device/cpu/convolution/kernels/winograd.h"
#include "device/cpu/gemm/kernels/gemm.h"

enum { FH_WINOGRAD_PADDING = FH_GEMM_MAX_LANES };  // keeps terms out of each other's cache sets

bool fh_winograd_suits(const fh_step *step);

// In all the images of `out`.
int64_t fh_winograd_tiles(const fh_view *out);

// A square of `planes` for each tile of `out`. The first starts `top` and `left` before the corner.
fh_unfolding fh_winograd_windows(const fh_view *planes, const fh_view *out, int64_t side,
                                 int64_t top, int64_t left);

fh_winograd_filters fh_winograd_filters_at(const fh_view *weight, char *const *bases, int64_t group,
                                           int64_t filter, int64_t filters, int64_t channel,
                                           int64_t channels);

// A product for each term. `strip` gives the rows, columns, steps and lookaheads.
void fh_winograd_multiply(fh_gemm_strip *strip, fh_winograd_rows a, fh_winograd_rows b,
                          fh_winograd_rows sums);
