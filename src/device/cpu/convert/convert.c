#include "device/cpu/convert/convert.h"

#include <stdbool.h>
#include <string.h>

#include "base/arith.h"
#include "device/cpu/isa.h"

FH_KERNEL_TABLES(fh_convert_kernels, fh_convert);

// Elements that pass between two kernels at a time: few enough to stay in L1.
enum { STAGE = 256 };

// The type that a dtype's own kernels widen it to and narrow it from.
static fh_dtype wide_type(fh_dtype dtype) {
  if (dtype == ACL_UINT32) return ACL_INT64;
  if (fh_dtype_size(dtype) >= 4) return dtype;
  return fh_dtype_is_float(dtype) ? ACL_FLOAT : ACL_INT32;
}

static void add_hop(fh_conversion *conversion, fh_convert_kernel *kernel) {
  if (kernel) conversion->hops[conversion->count++] = kernel;
}

fh_conversion fh_cpu_conversion(fh_dtype to, fh_dtype from) {
  fh_conversion conversion = {.to_size = fh_dtype_size(to), .from_size = fh_dtype_size(from)};
  if (to == from) return conversion;
  const fh_convert_kernels *kernels = fh_convert[fh_cpu_isa()];
  const fh_dtype source = wide_type(from), target = wide_type(to);
  const bool rounds_twice =
      target == ACL_FLOAT && to != ACL_FLOAT && from != ACL_FLOAT && conversion.from_size >= 4;

  add_hop(&conversion, kernels->widen[from]);
  if (to == ACL_BOOL) {
    add_hop(&conversion, kernels->test[source]);
  } else if (rounds_twice) {
    const bool exact_as_double = conversion.from_size == 4 || from == ACL_DOUBLE;
    add_hop(&conversion,
            exact_as_double ? kernels->wide[ACL_DOUBLE][source] : kernels->round_to_odd[source]);
    add_hop(&conversion, kernels->round_to_odd[ACL_DOUBLE]);
  } else {
    add_hop(&conversion, kernels->wide[target][source]);
  }
  add_hop(&conversion, kernels->narrow[to]);
  return conversion;
}

FH_INLINE void move_sized(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                          int64_t n, int64_t size) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < n; i++) {
    uint64_t element;
    memcpy(&element, from + i * from_stride * size, size);
    memcpy(to + i * to_stride * size, &element, size);
  }
}

static void move(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t n,
                 int size) {
  if (to_stride == 1 && from_stride == 1) {
    memmove(to, from, n * size);
  } else if (size == 1) {
    move_sized(to, to_stride, from, from_stride, n, 1);
  } else if (size == 2) {
    move_sized(to, to_stride, from, from_stride, n, 2);
  } else if (size == 4) {
    move_sized(to, to_stride, from, from_stride, n, 4);
  } else {
    move_sized(to, to_stride, from, from_stride, n, 8);
  }
}

// Gathers if need be, runs each hop from one stage into the other, and scatters if need be.
static void convert_staged(const fh_conversion *conversion, char *to, int64_t to_stride,
                           const char *from, int64_t from_stride, int64_t n) {
  _Alignas(64) char stages[2][STAGE * sizeof(uint64_t)];
  if (from_stride != 1) {
    move(stages[1], 1, from, from_stride, n, conversion->from_size);
    from = stages[1];
  }
  for (int hop = 0; hop < conversion->count; hop++) {
    char *next = hop + 1 == conversion->count && to_stride == 1 ? to : stages[hop % 2];
    conversion->hops[hop](next, from, n);
    from = next;
  }
  if (to_stride != 1) move(to, to_stride, from, 1, n, conversion->to_size);
}

void fh_cpu_convert(const fh_conversion *conversion, void *to, int64_t to_stride, const void *from,
                    int64_t from_stride, int64_t n) {
  if (conversion->count == 0) {
    move(to, to_stride, from, from_stride, n, conversion->to_size);
  } else if (conversion->count == 1 && to_stride == 1 && from_stride == 1) {
    conversion->hops[0](to, from, n);
  } else {
    for (int64_t done = 0; done < n; done += STAGE) {
      convert_staged(conversion, (char *)to + done * to_stride * conversion->to_size, to_stride,
                     (const char *)from + done * from_stride * conversion->from_size, from_stride,
                     fh_min(n - done, STAGE));
    }
  }
}
