#include "device/cpu/isa.h"

#include "base/arith.h"

#if defined(__x86_64__)

#include <cpuid.h>

// The registers that the system saves: XMM and YMM; and with them the masks and ZMM.
enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };

typedef struct {
  unsigned a, b, c, d;
} registers;

// Zeros for a leaf that the processor lacks.
static registers cpuid(unsigned leaf, unsigned subleaf) {
  registers found = {0};
  __get_cpuid_count(leaf, subleaf, &found.a, &found.b, &found.c, &found.d);
  return found;
}

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// GCC's __builtin_cpu_supports finds no features on Hygon's and Zhaoxin's processors.
static fh_isa detect(void) {
  if (!has_all(cpuid(1, 0).c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return FH_ISA_PORTABLE;
  unsigned saved = 0, upper = 0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(upper) : "c"(0));
  const registers features = cpuid(7, 0);
  if (!has_all(saved, SAVES_YMM) || !has_all(features.b, bit_AVX2 | bit_BMI2))
    return FH_ISA_PORTABLE;
  if (!has_all(saved, SAVES_ZMM) ||
      !has_all(features.b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL)) {
    return FH_ISA_AVX2;
  }
  const bool has_bf16 = features.a >= 1 && has_all(cpuid(7, 1).a, bit_AVX512BF16);
  return has_bf16 && has_all(features.c, bit_AVX512VNNI) ? FH_ISA_AVX512BF16 : FH_ISA_AVX512;
}

// CPUID traps in a virtual machine, so it is asked only once.
fh_isa fh_cpu_best_isa(void) {
  static _Atomic int best = FH_UNSET;
  if (best == FH_UNSET) best = detect();
  return (fh_isa)best;
}

#elif defined(__aarch64__)

fh_isa fh_cpu_best_isa(void) { return FH_ISA_NEON; }

#else

fh_isa fh_cpu_best_isa(void) { return FH_ISA_PORTABLE; }

#endif

// The limit only ever lowers the choice, so one that names another architecture does nothing.
fh_isa fh_cpu_isa(void) {
  const int limit = fh_current_settings()->isa;
  const fh_isa best = fh_cpu_best_isa();
  if (limit == FH_UNSET || (best == FH_ISA_NEON && limit != FH_ISA_PORTABLE)) return best;
  return (fh_isa)fh_min(limit, best);
}
