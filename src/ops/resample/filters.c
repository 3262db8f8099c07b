#include "ops/resample/filters.h"

#include <math.h>

#include "base/arith.h"

// How far the input moves for each step of the output. It is finite for any scale.
static double step_of(fh_resizing axis) {
  if (axis.aligns_corners) return axis.to > 1 ? (double)(axis.from - 1) / (double)(axis.to - 1) : 0;
  return axis.scale > 0 ? fmin(1 / axis.scale, 0x1p60) : (double)axis.from / (double)axis.to;
}

// Rounds towards zero, into [low, high].
static int64_t within(double place, int64_t low, int64_t high) {
  return place <= (double)low ? low : place >= (double)high ? high : (int64_t)place;
}

// The client rounds a scale to FP32 going forward, but not going back. The two could then pick
// different neighbours, so a scale that a short decimal rounds to is taken as that decimal.
static double as_written(double scale) {
  const double decimal = round(scale * 1e5) / 1e5;
  return (double)(float)decimal == scale ? decimal : scale;
}

// The step and the product are rounded to FP32, because PyTorch's are.
static fh_taps pick_neighbours(fh_call *call, fh_resizing axis, double offset) {
  fh_taps taps = fh_allocate_taps(call, axis.from, axis.to, 1);
  if (!taps.spans) return taps;
  axis.scale = as_written(axis.scale);
  const float step = (float)step_of(axis);
  for (int64_t i = 0; i < axis.to; i++) {
    const float place = (float)(((double)i + offset) * step);
    taps.spans[i] = (fh_resample_span){within(place, 0, axis.from - 1), 1, 0};
  }
  taps.weights[0] = 1;
  return taps;
}

static fh_taps keep_places(fh_call *call, int64_t size) {
  fh_taps taps = fh_allocate_taps(call, size, size, 1);
  for (int64_t i = 0; i < taps.to; i++) taps.spans[i] = (fh_resample_span){i, 1, 0};
  if (taps.weights) taps.weights[0] = 1;
  return taps;
}

fh_taps fh_nearest_filter(fh_call *call, fh_resizing axis) {
  return axis.from == axis.to ? keep_places(call, axis.to) : pick_neighbours(call, axis, 0);
}

fh_taps fh_nearest_exact_filter(fh_call *call, fh_resizing axis) {
  return pick_neighbours(call, axis, 0.5);
}

// A tap's weight, by its distance from the place that is sampled.
typedef double profile(double distance);

static double triangle(double distance) { return distance < 1 ? 1 - distance : 0; }

// Keys's cubic, with slope `a` at a distance of 1.
static double keys(double x, double a) {
  if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

static double sharp_cubic(double distance) { return keys(distance, -0.75); }
static double catmull_rom(double distance) { return keys(distance, -0.5); }

// The 2 * radius taps around each place. Those beyond the edge add their weight to it.
FH_INLINE fh_taps interpolate(fh_call *call, fh_resizing axis, int radius, profile *weigh) {
  fh_taps taps = fh_allocate_taps(call, axis.from, axis.to, axis.to * 2 * radius);
  const double step = step_of(axis), centre = axis.aligns_corners ? 0 : 0.5;
  const int64_t last = axis.from - 1;
  for (int64_t i = 0; i < taps.to; i++) {
    const double exact = fma(step, (double)i + centre, -centre);
    const double place = exact < (double)axis.from ? exact : (double)axis.from;
    const int64_t below = place < 0 ? -1 : (int64_t)place;
    const int64_t low = fh_min(below, last) - radius + 1, high = low + 2 * radius;
    const int64_t first = fh_max(low, 0);
    double *weights = taps.weights + i * 2 * radius;
    taps.spans[i] = (fh_resample_span){first, fh_min(high, axis.from) - first, i * 2 * radius};
    for (int tap = 0; tap < 2 * radius; tap++) weights[tap] = 0;
    for (int64_t tap = low; tap < high; tap++) {
      weights[fh_min(fh_max(tap, 0), last) - first] += weigh(fabs((double)tap - place));
    }
  }
  return taps;
}

fh_taps fh_linear_filter(fh_call *call, fh_resizing axis) {
  return axis.from == axis.to ? keep_places(call, axis.to) : interpolate(call, axis, 1, triangle);
}

fh_taps fh_cubic_filter(fh_call *call, fh_resizing axis) {
  return interpolate(call, axis, 2, sharp_cubic);
}

static fh_resample_span covered(fh_resizing axis, double place, double reach) {
  const int64_t first = within(place - reach + 0.5, 0, axis.from);
  return (fh_resample_span){first, within(place + reach + 0.5, first, axis.from) - first};
}

// When shrinking, the profile is stretched by the step. Its weights within the image add up to 1.
static fh_taps antialias(fh_call *call, fh_resizing axis, int radius, profile *weigh) {
  if (axis.from == axis.to) return keep_places(call, axis.to);
  const double step = step_of(axis), stretch = fmax(step, 1), reach = radius * stretch;
  const double room = (double)axis.to * fmin(2 * reach + 2, (double)axis.from);
  fh_taps taps = fh_allocate_taps(call, axis.from, axis.to, within(room, 0, INT64_MAX));
  int64_t used = 0;
  for (int64_t i = 0; i < taps.to; i++) {
    const double place = step * ((double)i + 0.5);
    fh_resample_span *span = &taps.spans[i];
    *span = covered(axis, place, reach);
    span->weight = used;
    double total = 0;
    for (int64_t tap = span->first; tap < span->first + span->count; tap++) {
      total += taps.weights[used++] = weigh(fabs((double)tap + 0.5 - place) / stretch);
    }
    for (int64_t at = span->weight; at < used && total != 0; at++) taps.weights[at] /= total;
  }
  taps.weight_count = used;
  return taps;
}

fh_taps fh_antialiased_linear_filter(fh_call *call, fh_resizing axis) {
  return antialias(call, axis, 1, triangle);
}

fh_taps fh_antialiased_cubic_filter(fh_call *call, fh_resizing axis) {
  return antialias(call, axis, 2, catmull_rom);
}
