#include "ops/random/source.h"

#include "ops/random/source.ops.h"
#include "plan/expect.h"
#include "plan/map.h"

fh_random_source fh_source_by_value(fh_call *call, uint64_t seed, uint64_t offset) {
  const fh_view both =
      fh_add_constant(call, "seed and offset", ACL_INT64, 2, (uint64_t[]){seed, offset});
  return (fh_random_source){fh_view_select(&both, 0, 0), fh_view_select(&both, 0, 1)};
}

fh_random_source fh_source_in_tensors(fh_call *call, const fh_view *seed, const fh_view *offset,
                                      uint64_t more_offset) {
  const fh_view sum = fh_add_temporary(call, ACL_INT64, 0, seed->shape);
  fh_random_source source = {sum, sum};
  fh_view first;
  if (fh_expect_shape_loosely(call, seed, 0, seed->shape, &source.seed) &&
      fh_expect_shape_loosely(call, offset, 0, offset->shape, &first)) {
    fh_emit_advance_offset(call, &first, more_offset, &sum);
  }
  return source;
}

fh_view fh_as_reals(fh_call *call, const fh_view *view) {
  if (!fh_dtype_is_complex(view->dtype)) return *view;
  const fh_view squeezed = fh_view_squeeze(view), real = fh_complex_part(&squeezed, 0);
  if (!fh_expect_range(call, "the rank of a complex tensor", real.rank, 0, FH_MAX_RANK - 1)) {
    return real;
  }
  fh_view parts = fh_view_insert_axis(&real, real.rank, 2);
  parts.stride[real.rank] = 1;
  return parts;
}
