#include "prim/fft.h"

#include <math.h>

#include "base/arith.h"
#include "ops/fft/fft.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/map.h"

enum { MOST_LANES = 64 };

// The real and the imaginary parts of some complex numbers.
typedef struct {
  fh_view re, im;
} parts;

static parts parts_of(const fh_view *view) {
  if (fh_dtype_is_complex(view->dtype)) {
    return (parts){fh_complex_part(view, 0), fh_complex_part(view, 1)};
  }
  return (parts){fh_view_select(view, view->rank - 1, 0), fh_view_select(view, view->rank - 1, 1)};
}

static parts sliced(parts whole, int64_t start, int64_t length, int64_t step) {
  const int last = whole.re.rank - 1;
  return (parts){fh_view_slice(&whole.re, last, start, length, step),
                 fh_view_slice(&whole.im, last, start, length, step)};
}

// A dense temporary with the shape of `like`, but for the length of its rows.
static fh_view add_rows(fh_call *call, fh_dtype dtype, const fh_view *like, int64_t length) {
  fh_view shape = *like;
  shape.shape[like->rank - 1] = length;
  return fh_add_temporary(call, dtype, like->rank, shape.shape);
}

static fh_operand as_rows(const fh_view *view, unsigned access) {
  const int64_t length = view->shape[view->rank - 1];
  fh_operand operand = fh_operand_of(view, access);
  fh_view_reshape(view, 2, (int64_t[]){fh_view_count(view) / length, length}, &operand.view);
  return operand;
}

// Transforms the rows of a dense temporary into those of `out`, which for real signals may have
// half of the spectrum or all of it.
static void emit_spectra(fh_call *call, const fh_view *signals, double scale, parts out) {
  const int last = signals->rank - 1;
  const int64_t n = signals->shape[last], bins = signals->dtype == ACL_DOUBLE ? n / 2 + 1 : n;
  if (!fh_call_ok(call) || fh_view_count(signals) == 0) return;
  const int64_t lanes = fh_min(fh_ceil_div(fh_view_count(signals) / n, 4), MOST_LANES);
  const fh_view spectra = add_rows(call, ACL_COMPLEX128, signals, bins);
  const fh_view work =
      fh_add_temporary(call, ACL_COMPLEX128, 2, (int64_t[]){lanes, fh_fft_work(n)});
  if (!fh_call_ok(call)) return;
  const fh_operand operands[] = {as_rows(signals, FH_READ), as_rows(&spectra, FH_WRITE),
                                 fh_writes(&work)};
  fh_add_step(call, FH_PRIM_FFT, FH_FFT_OPERANDS, operands, NULL, 0);

  parts from = parts_of(&spectra), to = sliced(out, 0, bins, 1);
  fh_emit_scale_spectrum(call, &from.re, &from.im, scale, scale, &to.re, &to.im);
  // The rest of a real signal's spectrum mirrors the first half.
  const int64_t rest = out.re.shape[last] - bins;
  if (rest == 0) return;
  from = sliced(from, rest, rest, -1), to = sliced(out, bins, rest, 1);
  fh_emit_scale_spectrum(call, &from.re, &from.im, scale, -scale, &to.re, &to.im);
}

enum { BACKWARD = 1, FORWARD, ORTHO };

void fh_plan_rfft1_d(fh_call *call, const fh_rfft1_d_args *args) {
  const int last = args->self->rank - 1;
  const int64_t n = args->n;
  int axis;
  if (!fh_expect_axis(call, "dim", args->dim, last + 1, &axis)) return;
  fh_view shape = fh_view_insert_axis(args->self, last + 1, 2);
  shape.shape[axis] = n / 2 + 1;
  if (!fh_expect_shape(call, args->out, shape.rank, shape.shape)) return;
  const fh_view self = fh_view_move_axis(args->self, axis, last);
  const fh_view out = fh_view_move_axis(args->out, axis, last);
  const fh_view signals = add_rows(call, ACL_DOUBLE, &self, n);
  if (!fh_call_ok(call)) return;
  const int64_t given = fh_min(n, self.shape[last]);
  const fh_view source = fh_view_slice(&self, last, 0, given, 1);
  const fh_view target = fh_view_slice(&signals, last, 0, given, 1);
  if (given < n) fh_emit_zeros(call, &signals);
  fh_emit_convert(call, &target, &source);
  const double divisor = args->norm == BACKWARD  ? 1
                         : args->norm == FORWARD ? (double)n
                                                 : sqrt((double)n);
  emit_spectra(call, &signals, 1 / divisor, parts_of(&out));
}

// A shorter window lies in the middle of the frame, between zeros.
static fh_view emit_window(fh_call *call, const fh_stft_args *args, fh_dtype type) {
  const fh_view window = fh_add_temporary(call, type, 1, &args->n_fft);
  const fh_view middle =
      fh_view_slice(&window, 0, (args->n_fft - args->win_length) / 2, args->win_length, 1);
  fh_emit_zeros(call, &window);
  if (args->window_optional) {
    fh_emit_convert(call, &middle, args->window_optional);
  } else {
    fh_emit_fill(call, &middle, fh_number_from_integer(1));
  }
  return window;
}

// [..., frames, nFft], overlapping.
static fh_view frames_of(const fh_stft_args *args) {
  const int last = args->self->rank - 1;
  const int64_t count = (args->self->shape[last] - args->n_fft) / args->hop_length + 1;
  const fh_view starts =
      fh_view_slice(args->self, last, 0, count, count > 1 ? args->hop_length : 1);
  fh_view frames = fh_view_insert_axis(&starts, last + 1, args->n_fft);
  frames.stride[last + 1] = args->self->stride[last];
  return frames;
}

void fh_plan_stft(fh_call *call, const fh_stft_args *args) {
  const fh_view *self = args->self, *given_window = args->window_optional;
  const int last = self->rank - 1;
  const bool is_complex = fh_dtype_is_complex(self->dtype) ||
                          (given_window && fh_dtype_is_complex(given_window->dtype));
  if (is_complex && args->onesided) fh_refuse(call, "onesided is true, but the signal is complex");
  if (args->return_complex != fh_dtype_is_complex(args->out->dtype)) {
    fh_refuse(call, "out has dtype %s, which disagrees with returnComplex",
              fh_dtype_name(args->out->dtype));
  }
  if (given_window) fh_expect_shape(call, given_window, 1, &args->win_length);
  fh_expect_range(call, "winLength", args->win_length, 1, args->n_fft);
  if (!fh_expect_range(call, "nFft", args->n_fft, 1, self->shape[last])) return;

  const fh_view frames = frames_of(args);
  int64_t shape[FH_MAX_RANK] = {self->shape[0]};
  shape[last] = args->onesided ? args->n_fft / 2 + 1 : args->n_fft;
  shape[last + 1] = frames.shape[last];
  shape[last + 2] = 2;
  if (!fh_expect_shape(call, args->out, frames.rank + !args->return_complex, shape)) return;
  const fh_dtype type = is_complex ? ACL_COMPLEX128 : ACL_DOUBLE;
  const fh_view window = emit_window(call, args, type);
  const fh_view signals = add_rows(call, type, &frames, args->n_fft);
  const fh_view out = fh_view_transpose(args->out, last, last + 1);
  fh_emit_apply_window(call, type, &frames, &window, &signals);
  emit_spectra(call, &signals, args->normalized ? 1 / sqrt((double)args->n_fft) : 1,
               parts_of(&out));
}
