#include "plan/convert.h"

#include "plan/convert.ops.h"
#include "plan/copy.h"

// Rounds nothing that `dtype` will not.
static fh_dtype complex_type_for(fh_dtype dtype) {
  return dtype == ACL_COMPLEX64 ? dtype : ACL_COMPLEX128;
}

void fh_emit_convert(fh_call *call, const fh_view *target, const fh_view *source) {
  if (target->dtype == source->dtype) {
    fh_emit_copy(call, target, source);
  } else if (fh_dtype_is_complex(target->dtype)) {
    fh_emit_move(call, complex_type_for(target->dtype), source, target);
  } else if (fh_dtype_is_complex(source->dtype) && target->dtype == ACL_BOOL) {
    fh_emit_test(call, complex_type_for(source->dtype), source, target);
  } else {
    fh_emit_move(call, fh_part_type(source->dtype), source, target);
  }
}

fh_view fh_emit_as(fh_call *call, const fh_view *view, fh_dtype dtype) {
  if (view->dtype == dtype) return *view;
  const fh_view converted = fh_add_temporary(call, dtype, view->rank, view->shape);
  fh_emit_convert(call, &converted, view);
  return converted;
}

void fh_emit_fill(fh_call *call, const fh_view *target, fh_number number) {
  const fh_dtype dtype = target->dtype;
  fh_emit_set(call, fh_dtype_is_complex(dtype) ? complex_type_for(dtype) : dtype, &number, target);
}
