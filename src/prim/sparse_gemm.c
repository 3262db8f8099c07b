#include "prim/sparse_gemm.h"

#include "prim/indexing.h"

void fh_sparse_gemm_footprint(const fh_step *step, int operand, char *const *bases,
                              fh_view_visitor *visit, void *context) {
  const fh_view *source = fh_view_of(step, operand);
  const fh_view *to = fh_view_of(step, FH_SPARSE_TO);
  const fh_view *from = fh_view_of(step, FH_SPARSE_FROM);
  const bool drops = ((const fh_sparse_gemm *)step->params)->negative == FH_NEGATIVE_DROPS_TERM;
  const int axis = source->rank - 2;
  for (int64_t i = 0; i < to->shape[0]; i++) {
    if (drops && fh_read_index(to, bases, i * to->stride[0]) < 0) continue;
    const int64_t row = fh_read_index(from, bases, i * from->stride[0]);
    if (row < 0 || row >= source->shape[axis]) continue;
    const fh_view part = fh_view_select(source, axis, row);
    visit(context, &part);
  }
}
