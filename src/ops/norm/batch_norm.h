// The stages of a batch norm, which its synchronised form runs one at a time.
#pragma once

#include "plan/moments.h"

// A row for each channel.
static inline fh_view fh_channel_rows(const fh_view *x) { return fh_view_transpose(x, 0, 1); }

// A DOUBLE temporary.
fh_view fh_emit_rstd(fh_call *call, const fh_view *variance, double eps);

// Blends in the mean, and the variance made unbiased for `count` elements. Either may be null.
void fh_emit_running_update(fh_call *call, const fh_view *x, fh_statistics found,
                            const fh_view *count, double momentum, const fh_view *running_mean,
                            const fh_view *running_var);

// The gradient and the input have one shape. The others are [C], and the weight may be null.
typedef struct {
  const fh_view *grad, *x, *mean, *rstd, *weight;
} fh_batch_backward;

// The sums of grad and of grad * (x - mean), and from them the two gradients, unless they are null.
fh_moment_sums fh_emit_batch_sums(fh_call *call, const fh_batch_backward *pass,
                                  const fh_view *grad_weight, const fh_view *grad_bias);

// The input's gradient in training, from those sums over `count` elements.
void fh_emit_batch_gradient(fh_call *call, const fh_view *out, const fh_batch_backward *pass,
                            fh_moment_sums sums, const fh_view *count);
