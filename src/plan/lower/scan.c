#include "plan/scan.h"

#include "plan/convert.h"
#include "plan/lower/lower.h"
#include "plan/map.h"
#include "plan/scan.ops.h"

void fh_lower_scan(fh_call *call, const fh_step *step) {
  const fh_view *x = fh_view_of(step, FH_SCAN_INPUT), *out = fh_view_of(step, FH_SCAN_OUT);
  const fh_view *positions = fh_optional_view(step, FH_SCAN_POSITIONS);
  const fh_dtype type = fh_dtype_is_float(out->dtype) ? ACL_DOUBLE : ACL_INT64;
  const fh_view folded =
      fh_emit_doubling_scan(call, ((const fh_scan_params *)step->params)->op, type, x);
  if (positions) {
    const fh_view places = fh_ramp(x->shape[x->rank - 1], 0, 1);
    const fh_view records = fh_add_temporary(call, ACL_INT64, x->rank, x->shape);
    fh_emit_mark_records(call, type, x, &folded, &places, &records);
    const fh_view latest = fh_emit_doubling_scan(call, FH_REDUCE_MAX, ACL_INT64, &records);
    fh_emit_convert(call, positions, &latest);
  }
  fh_emit_convert(call, out, &folded);
}
