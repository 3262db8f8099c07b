#include "plan/moments.h"

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/moments.ops.h"
#include "prim/moments.h"

enum { SHORT_RUN = 48 };

// A folded axis that is short, and innermost in memory with only kept axes next to it, as the
// channels of a group are when channels come last. Otherwise -1.
static int interleaved_axis(const fh_view *rows, int rank) {
  int order[FH_MAX_RANK], count = 0;
  for (int axis = 0; axis < rows->rank; axis++) {
    if (rows->shape[axis] > 1) order[count++] = axis;
  }
  fh_sort_into_memory_order(order, count, rows);
  if (count < 3 || order[count - 1] < rank || order[count - 2] >= rank) return -1;
  const int64_t size = rows->shape[order[count - 1]];
  return size < SHORT_RUN && fh_row_length(rows, rank) >= SHORT_RUN * size ? order[count - 1] : -1;
}

static fh_moment_sums add_sums(fh_call *call, const fh_view *rows, int rank) {
  const fh_view sum = fh_add_temporary(call, ACL_DOUBLE, rank, rows->shape);
  return (fh_moment_sums){sum, fh_add_temporary(call, ACL_DOUBLE, rank, rows->shape)};
}

static fh_moment_sums emit_step(fh_call *call, const fh_view *rows, int rank, const fh_view *factor,
                                const fh_view *centre) {
  const fh_moment_sums sums = add_sums(call, rows, rank);
  int order[FH_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
  fh_sort_into_memory_order(order, rank, rows);
  fh_sort_into_memory_order(order + rank, rows->rank - rank, rows);
  fh_operand operands[FH_MOMENTS_OPERANDS] = {fh_reads(rows), fh_reads(factor), fh_reads(centre),
                                              fh_writes(&sums.sum), fh_writes(&sums.products)};
  fh_view_broadcast(centre, rank, rows->shape, &operands[FH_MOMENTS_CENTRE].view);
  for (int i = 0; i < FH_MOMENTS_OPERANDS; i++) {
    operands[i].view = fh_view_permute(&operands[i].view, order);
  }
  fh_add_step(call, FH_PRIM_MOMENTS, FH_MOMENTS_OPERANDS, operands, NULL, 0);
  return sums;
}

// Keeps `axis` at first, so that vectors can span it and the kept axes around it.
static fh_moment_sums emit_in_two_stages(fh_call *call, const fh_view *rows, int rank,
                                         const fh_view *factor, const fh_view *centre, int axis) {
  const fh_view moved_rows = fh_view_move_axis(rows, axis, rank);
  const fh_view moved_factor = fh_view_move_axis(factor ? factor : rows, axis, rank);
  const fh_view column = fh_view_insert_axis(centre, centre->rank, 1);
  const fh_moment_sums parts =
      emit_step(call, &moved_rows, rank + 1, factor ? &moved_factor : NULL, &column);
  const fh_moment_sums sums = add_sums(call, rows, rank);
  fh_emit_sum(call, &sums.sum, &parts.sum, NULL, 1);
  fh_emit_sum(call, &sums.products, &parts.products, NULL, 1);
  return sums;
}

fh_moment_sums fh_emit_moments(fh_call *call, const fh_view *rows, int rank, const fh_view *factor,
                               const fh_view *centre) {
  if (fh_view_count(rows) == 0) {
    const fh_moment_sums sums = add_sums(call, rows, rank);
    fh_emit_zeros(call, &sums.sum);
    fh_emit_zeros(call, &sums.products);
    return sums;
  }
  const int axis = interleaved_axis(rows, rank);
  return axis < 0 ? emit_step(call, rows, rank, factor, centre)
                  : emit_in_two_stages(call, rows, rank, factor, centre, axis);
}

// A row's first element is near enough to its mean that sums about it cancel little, and FP64 has
// room for that if the elements are narrower. DOUBLE rows are measured again, from their mean.
fh_statistics fh_emit_statistics(fh_call *call, const fh_view *rows, int rank, double divisor) {
  const double length = (double)fh_row_length(rows, rank);
  const fh_view mean = fh_add_temporary(call, ACL_DOUBLE, rank, rows->shape);
  const fh_view variance = fh_add_temporary(call, ACL_DOUBLE, rank, rows->shape);
  fh_view firsts = *rows;
  firsts.rank = rank;
  if (length == 0) fh_emit_zeros(call, &mean);
  for (int pass = 0; pass < (rows->dtype == ACL_DOUBLE ? 2 : 1); pass++) {
    if (length > 0) fh_emit_choose_centre(call, pass == 0 ? &firsts : &mean, &mean);
    const fh_moment_sums sums = fh_emit_moments(call, rows, rank, NULL, &mean);
    fh_emit_finish_statistics(call, &mean, &sums.sum, &sums.products, length, divisor, &mean,
                              &variance);
  }
  return (fh_statistics){mean, variance};
}
