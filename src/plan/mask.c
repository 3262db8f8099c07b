#include "plan/mask.h"

#include "plan/reduce.h"
#include "prim/mask.h"

void fh_emit_compress(fh_call *call, const fh_view *to, const fh_view *from, int axis,
                      const fh_view *mask) {
  const fh_operand operands[FH_COMPRESS_OPERANDS] = {
      [FH_COMPRESS_TO] = fh_writes(to),
      [FH_COMPRESS_FROM] = fh_operand_of(from, FH_READ | FH_PARTLY),
      [FH_COMPRESS_MASK] = fh_reads(mask),
  };
  const fh_compress params = {axis};
  fh_add_step(call, FH_PRIM_COMPRESS, FH_COMPRESS_OPERANDS, operands, &params, sizeof params);
}

fh_view fh_emit_locate(fh_call *call, int mask_count, const fh_view *const *masks, int64_t columns,
                       bool all_may_broadcast) {
  fh_operand operands[FH_LOCATE_FIRST_MASK + FH_MAX_RANK];
  int64_t rows = 0;
  for (int i = 0; i < mask_count; i++) {
    operands[FH_LOCATE_FIRST_MASK + i] = fh_reads(masks[i]);
    rows += masks[i]->rank;
  }
  const fh_view places = fh_add_temporary(call, ACL_INT64, 2, (int64_t[]){rows, columns});
  operands[FH_LOCATE_PLACES] = fh_writes(&places);
  operands[FH_LOCATE_COUNT] = fh_writes(NULL);
  const fh_locate params = {all_may_broadcast};
  fh_add_step(call, FH_PRIM_LOCATE, FH_LOCATE_FIRST_MASK + mask_count, operands, &params,
              sizeof params);
  return places;
}

static void emit_counted(fh_call *call, const fh_view *out, const fh_view *from,
                         const fh_view *mask, fh_view count) {
  const fh_operand operands[] = {
      [FH_COMPRESS_TO] = fh_operand_of(out, FH_WRITE | FH_PARTLY),
      [FH_COMPRESS_FROM] = fh_operand_of(from, FH_READ | FH_PARTLY),
      [FH_COMPRESS_MASK] = fh_reads(mask),
      [FH_COMPRESS_COUNT] = fh_writes(&count),
  };
  const fh_compress params = {0};
  fh_add_step(call, FH_PRIM_COMPRESS, FH_COMPRESS_OPERANDS, operands, &params, sizeof params);
}

void fh_emit_selected(fh_call *call, const fh_view *out, const fh_view *from, const fh_view *mask) {
  emit_counted(call, out, from, mask, fh_add_found_size(call, out, 0));
}

static bool expect_dense(fh_call *call, const fh_view *out) {
  return fh_view_is_dense(out) ||
         fh_refuse(call,
                   "%s has strides %s; expected a dense tensor, since it shrinks on an inner axis",
                   fh_name_of(call, out).text, fh_dims_text(out->rank, out->stride).text);
}

void fh_emit_selected_slices(fh_call *call, const fh_view *out, const fh_view *from, int axis,
                             const fh_view *mask) {
  if (axis == 0) return fh_emit_selected(call, out, from, mask);
  if (!expect_dense(call, out)) return;
  // With the axes before it under the mask too, the slices come out packed.
  fh_view spread, rows = fh_view_dense(out->dtype, out->rank - axis, out->shape + axis);
  fh_view_broadcast(mask, axis + 1, from->shape, &spread);
  rows.shape[0] = fh_view_count(&spread);
  fh_view_reshape(out, rows.rank, rows.shape, &rows);
  emit_counted(call, &rows, from, &spread, fh_add_temporary(call, ACL_INT64, 0, NULL));
  const fh_view count = fh_add_found_size(call, out, axis);
  fh_emit_sum(call, &count, mask, NULL, 1);
}

void fh_emit_coordinates(fh_call *call, const fh_view *out, int axis, const fh_view *mask) {
  if (axis > 0 && !expect_dense(call, out)) return;
  const fh_view count = fh_add_found_size(call, out, axis);
  fh_view places = fh_view_move_axis(out, axis, 1), flags = *mask;
  // A mask of rank 0 has no coordinates, but its one element is counted.
  if (mask->rank == 0) {
    flags = fh_view_insert_axis(mask, 0, 1);
    places = fh_add_temporary(call, ACL_INT64, 2, (int64_t[]){1, places.shape[1] > 0});
  }
  const fh_operand operands[] = {
      [FH_LOCATE_PLACES] = fh_operand_of(&places, FH_WRITE | FH_PARTLY),
      [FH_LOCATE_COUNT] = fh_writes(&count),
      [FH_LOCATE_FIRST_MASK] = fh_reads(&flags),
  };
  const fh_locate params = {.packs = axis > 0};
  fh_add_step(call, FH_PRIM_LOCATE, FH_LOCATE_FIRST_MASK + 1, operands, &params, sizeof params);
}
