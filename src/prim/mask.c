#include "prim/mask.h"

#include "tensor/nest.h"

// The part of `out` that a step with a count writes.
static void visit_leading(const fh_view *out, int axis, const fh_view *mask, char *const *bases,
                          bool packs, fh_view_visitor *visit, void *context) {
  if (fh_view_count(mask) == 0) return;
  fh_nest nest;
  fh_nest_init(&nest, mask->rank, mask->shape);
  fh_nest_add(&nest, mask->stride, 1);
  fh_cursor cursor;
  fh_cursor_seek(&cursor, &nest, nest.rank, 0);
  fh_view part = fh_view_slice(out, axis, 0, 0, 1);
  for (int64_t left = fh_nest_count(&nest); left > 0; left--, fh_cursor_next(&cursor, &nest)) {
    part.shape[axis] += fh_view_data(mask, bases)[cursor.offset[0]] != 0;
  }
  if (packs) part.stride[0] = part.shape[axis];
  if (part.shape[axis] <= out->shape[axis] && fh_view_count(&part) > 0) visit(context, &part);
}

void fh_locate_footprint(const fh_step *step, int operand, char *const *bases,
                         fh_view_visitor *visit, void *context) {
  visit_leading(&step->operands[operand].view, 1, &step->operands[FH_LOCATE_FIRST_MASK].view, bases,
                ((const fh_locate *)step->params)->packs, visit, context);
}

void fh_compress_footprint(const fh_step *step, int operand, char *const *bases,
                           fh_view_visitor *visit, void *context) {
  const int first = ((const fh_compress *)step->params)->axis;
  const fh_view *from = &step->operands[operand].view;
  const fh_view *mask = &step->operands[FH_COMPRESS_MASK].view;
  if (operand == FH_COMPRESS_TO)
    return visit_leading(from, first, mask, bases, false, visit, context);
  if (fh_view_count(from) == 0) return;

  fh_view block = *from;
  for (int axis = 0; axis < mask->rank; axis++) block = fh_view_select(&block, first, 0);
  fh_nest nest;
  fh_nest_init(&nest, mask->rank, mask->shape);
  const int in_mask = fh_nest_add(&nest, mask->stride, 1);
  const int in_from = fh_nest_add(&nest, from->stride + first, 1);
  const char *flags = fh_view_data(mask, bases);
  fh_cursor cursor;
  fh_cursor_seek(&cursor, &nest, nest.rank, 0);
  for (int64_t left = fh_nest_count(&nest); left > 0; left--, fh_cursor_next(&cursor, &nest)) {
    block.offset = from->offset + cursor.offset[in_from];
    if (flags[cursor.offset[in_mask]]) visit(context, &block);
  }
}
