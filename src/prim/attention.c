#include "prim/attention.h"

#include "base/arith.h"
#include "prim/indexing.h"

static int64_t page_at(const fh_view *pages, char *const *bases, int64_t position) {
  const int64_t batch = position / pages->shape[1], place = position % pages->shape[1];
  return fh_read_index(pages, bases, batch * pages->stride[0] + place * pages->stride[1]);
}

bool fh_attention_find_fault(const fh_step *step, char *const *bases, fh_fault *fault) {
  for (int member = 0; member < fh_attention_members(step); member++) {
    const fh_operand *operands = fh_attention_operands(step, member);
    if (!operands[FH_ATTENTION_PAGES].access) continue;
    const fh_view *pages = &operands[FH_ATTENTION_PAGES].view;
    const int64_t limit = operands[FH_ATTENTION_KEY].view.shape[0];
    for (int64_t position = 0; position < fh_view_count(pages); position++) {
      const int64_t page = page_at(pages, bases, position);
      if (page >= 0 && page < limit) continue;
      *fault = (fh_fault){FH_FAULT_INDEX, pages->slot, position, page, limit};
      return true;
    }
  }
  return false;
}

void fh_attention_footprint(const fh_step *step, int operand, char *const *bases,
                            fh_view_visitor *visit, void *context) {
  const int member = operand / FH_ATTENTION_OPERANDS;
  const fh_view *pages = &fh_attention_operands(step, member)[FH_ATTENTION_PAGES].view;
  const fh_view *cache = &step->operands[operand].view;
  const int64_t keys = ((const fh_attention_params *)step->params)[member].keys;
  const int64_t size = cache->shape[FH_ATTENTION_POSITION];
  for (int64_t position = 0; position < fh_view_count(pages); position++) {
    const int64_t page = page_at(pages, bases, position);
    if (page < 0 || page >= cache->shape[0]) continue;
    fh_view used = fh_view_slice(cache, 0, page, 1, 1);
    used.shape[FH_ATTENTION_POSITION] = fh_min(size, keys - position % pages->shape[1] * size);
    if (fh_view_count(&used) > 0) visit(context, &used);
  }
}
