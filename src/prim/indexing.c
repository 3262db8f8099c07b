#include "prim/indexing.h"

#include "base/arith.h"
#include "tensor/nest.h"

static const fh_view *index_view(const fh_step *step, int i) {
  return &step->operands[FH_INDEXING_FIRST_INDEX + i].view;
}

static int64_t picked_size(const fh_step *step, int i) {
  const fh_indexing *indexing = step->params;
  return step->operands[FH_INDEXING_INDEXED].view.shape[indexing->picks[i]];
}

// The place that a value of index i names; negative if it is bad.
static int64_t place_of(const fh_step *step, int i, int64_t value) {
  const fh_indexing *indexing = step->params;
  const int64_t size = picked_size(step, i);
  if (value < 0) return indexing->wraps ? value + size : -1;
  return value < size ? value : -1;
}

void fh_indexing_find_fault(const fh_step *step, char *const *bases, fh_fault *fault) {
  const bool skips = ((const fh_indexing *)step->params)->skips;
  int64_t lowest = INT64_MAX;
  for (int i = 0; i < fh_index_count(step); i++) {
    const fh_view *index = index_view(step, i);
    fh_nest nest;
    fh_nest_init(&nest, index->rank, index->shape);
    fh_nest_add(&nest, index->stride, 1);
    fh_cursor cursor;
    fh_cursor_seek(&cursor, &nest, nest.rank, 0);
    const int64_t count = fh_view_count(index);
    for (int64_t position = 0; position < fh_min(count, lowest); position++) {
      const int64_t value = fh_read_index(index, bases, cursor.offset[0]);
      if (place_of(step, i, value) < 0 && !(skips && value < 0)) {
        lowest = position;
        *fault = (fh_fault){FH_FAULT_INDEX, index->slot, position, value, picked_size(step, i)};
      }
      fh_cursor_next(&cursor, &nest);
    }
  }
}

static bool indices_vary_along(const fh_step *step, int axis) {
  for (int i = 0; i < fh_index_count(step); i++) {
    if (index_view(step, i)->shape[axis] > 1) return true;
  }
  return false;
}

// Splits the walk into the axes on which the indices vary, in `nest`, and the block that each of
// their values picks. The nest's operands are the indices and then the indexed view.
static fh_view split_walk(const fh_step *step, fh_nest *nest) {
  const fh_indexing *indexing = step->params;
  const fh_view *plain = &step->operands[FH_INDEXING_PLAIN].view;
  const fh_view *indexed = &step->operands[FH_INDEXING_INDEXED].view;
  fh_view block = {.slot = indexed->slot, .dtype = indexed->dtype, .offset = indexed->offset};
  int64_t shape[FH_MAX_RANK], stride[FH_MAX_RANK];
  for (int axis = 0; axis < plain->rank; axis++) {
    const bool walks = indexing->walks[axis] != FH_WALKS_NONE;
    const bool varies = indices_vary_along(step, axis);
    shape[axis] = varies ? plain->shape[axis] : 1;
    stride[axis] = walks ? indexed->stride[indexing->walks[axis]] : 0;
    if (varies || !walks) continue;
    block.shape[block.rank] = plain->shape[axis];
    block.stride[block.rank++] = stride[axis];
  }
  fh_nest_init(nest, plain->rank, shape);
  for (int i = 0; i < fh_index_count(step); i++) {
    fh_view index;
    fh_view_broadcast(index_view(step, i), plain->rank, shape, &index);
    fh_nest_add(nest, index.stride, 1);
  }
  fh_nest_add(nest, stride, 1);
  return block;
}

void fh_indexing_footprint(const fh_step *step, int operand, char *const *bases,
                           fh_view_visitor *visit, void *context) {
  const fh_indexing *indexing = step->params;
  const fh_view *indexed = &step->operands[operand].view;
  const int count = fh_index_count(step);
  fh_nest nest;
  fh_view block = split_walk(step, &nest);
  fh_cursor cursor;
  fh_cursor_seek(&cursor, &nest, nest.rank, 0);
  for (int64_t left = fh_nest_count(&nest); left > 0; left--, fh_cursor_next(&cursor, &nest)) {
    block.offset = indexed->offset + cursor.offset[count];
    int i = 0;
    for (; i < count; i++) {
      const int64_t value = fh_read_index(index_view(step, i), bases, cursor.offset[i]);
      const int64_t place = place_of(step, i, value);
      if (place < 0) break;
      block.offset += place * indexed->stride[indexing->picks[i]];
    }
    if (i == count) visit(context, &block);
  }
}
