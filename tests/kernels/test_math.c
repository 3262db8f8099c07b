// Error bounds of the FP32 maths kernels on every instruction set, against the C library in double.
// Samples the 2^32 arguments; with --exhaustive, tries them all and prints the worst errors.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "device/cpu/map/kernels/map.h"
#include "each_isa.h"
#include "prim/map_math.h"

FH_KERNEL_TABLES(fh_map_kernels, fh_map_functions);

static uint64_t sampling_step = 16411;  // a prime, so that every low bit varies

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static double erfinv(double x) { return fh_erfinv(x); }
static double normal_cdf(double x) { return erfc(-x / sqrt(2)) / 2; }

typedef struct {
  const char *name;
  fh_map_op op;
  double (*reference)(double);
  double ulps, ulps_per_square;  // the bound is ulps + ulps_per_square * x^2
} function;

static const function functions[] = {
    {"exp", FH_MAP_EXP, exp, 4, 0},
    {"sigmoid", FH_MAP_SIGMOID, sigmoid, 4, 0},
    {"tanh", FH_MAP_TANH, tanh, 4, 0},
    {"log", FH_MAP_LOG, log, 4, 0},
    {"exp2", FH_MAP_EXP2, exp2, 4, 0},
    {"expm1", FH_MAP_EXPM1, expm1, 4, 0},
    {"log1p", FH_MAP_LOG1P, log1p, 4, 0},
    {"erf", FH_MAP_ERF, erf, 4, 0},
    {"erfc", FH_MAP_ERFC, erfc, 8, 0},
    {"erfinv", FH_MAP_ERFINV, erfinv, 4, 0},
    {"round", FH_MAP_ROUND, rint, 0, 0},
    {"floor", FH_MAP_FLOOR, floor, 0, 0},
    {"ceil", FH_MAP_CEIL, ceil, 0, 0},
    {"trunc", FH_MAP_TRUNC, trunc, 0, 0},
    {"normal_cdf", FH_MAP_NORMAL_CDF, normal_cdf, 8, 1},
};
enum { FUNCTIONS = sizeof functions / sizeof *functions, BATCH = 1024 };

static double error_in_ulps(float got, double want) {
  if (isnan(want)) return isnan(got) ? 0 : INFINITY;
  if (isnan(got) || !signbit(got) != !signbit(want)) return INFINITY;
  if (isinf((float)want)) return got == (float)want ? 0 : INFINITY;
  const int exponent = fabs(want) < 0x1p-126 ? -126 : ilogb(want);
  return ldexp(fabs(got - want), 23 - exponent);
}

// Returns the largest share of the bound that any result uses.
static double check(const function *f, const float *x, size_t n) {
  float y[BATCH];
  const fh_strip strip = {.data = (const char *)x};
  fh_map_functions[fh_cpu_isa()]->of[f->op][ACL_FLOAT]((char *)y, n * sizeof *y,
                                                       (fh_strip[]){strip, strip, strip});
  double worst = 0;
  for (size_t i = 0; i < n; i++) {
    const double want = f->reference(x[i]), error = error_in_ulps(y[i], want);
    const double bound = f->ulps + f->ulps_per_square * fmin((double)x[i] * x[i], 256);
    if (error > bound) fail_msg("%s(%a) gave %a, not %a: %g ULP", f->name, x[i], y[i], want, error);
    worst = fmax(worst, error / bound);
  }
  return worst;
}

static void special_arguments(void) {
  const float x[] = {0,
                     -0.0f,
                     1,
                     -1,
                     INFINITY,
                     -INFINITY,
                     NAN,
                     0x1p-149f,
                     -0x1p-149f,
                     0x1p-126f,
                     0x1.fffffep127f,
                     -0x1.fffffep127f,
                     0x1.62e42ep6f,
                     0x1.62e430p6f,
                     -87.4f,
                     -103.9f,
                     -104.1f,
                     9.1f};
  for (int i = 0; i < FUNCTIONS; i++) check(&functions[i], x, sizeof x / sizeof *x);
}

static void sampled_arguments(void) {
  for (const function *f = functions; f < functions + FUNCTIONS; f++) {
    double worst = 0;
    for (uint64_t bits = 0; bits <= UINT32_MAX;) {
      float x[BATCH];
      for (int i = 0; i < BATCH; i++, bits += sampling_step) memcpy(&x[i], &(uint32_t){bits}, 4);
      worst = fmax(worst, check(f, x, BATCH));
    }
    if (sampling_step == 1) printf("%s: at worst %.0f%% of its bound\n", f->name, 100 * worst);
  }
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "--exhaustive") == 0) sampling_step = 1;
  const struct CMUnitTest tests[] = {ON_EACH_ISA(special_arguments),
                                     ON_EACH_ISA(sampled_arguments)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
