#include "device/cpu/attention/member.h"

#include "device/cpu/isa.h"
#include "prim/indexing.h"

FH_KERNEL_TABLES(fh_attention_row_kernels, fh_attention_rows);
FH_KERNEL_TABLES(fh_panel_kernels, fh_attention_panels);
FH_KERNEL_TABLES(fh_decode_kernels, fh_attention_decoding);

#if defined(__x86_64__)
fh_tile_multiplier fh_multiply_pairs_avx512bf16;
static fh_tile_multiplier *const pair_multipliers[FH_ISA_COUNT] = {
    [FH_ISA_AVX512BF16] = fh_multiply_pairs_avx512bf16};
fh_few_scorer fh_score_pairs_avx512bf16;
static fh_few_scorer *const pair_scorers[FH_ISA_COUNT] = {[FH_ISA_AVX512BF16] =
                                                              fh_score_pairs_avx512bf16};
#else
static fh_few_scorer *const pair_scorers[FH_ISA_COUNT];
static fh_tile_multiplier *const pair_multipliers[FH_ISA_COUNT];
#endif

static void bind(fh_bound *bound, const fh_operand *operand, char *const *bases) {
  const fh_view *view = &operand->view;
  const int last = view->rank - 1;
  bound->dtype = view->dtype;
  bound->data = fh_view_data(view, bases);
  bound->size = view->shape[last];
  bound->inner_stride = bound->size > 1 ? view->stride[last] : 1;
  for (int axis = 0; axis < 3; axis++) {
    const bool is_stepped = axis < last && view->shape[axis] > 1;
    bound->step[axis] = is_stepped ? view->stride[axis] * fh_dtype_size(view->dtype) : 0;
  }
  bound->conversion = operand->access & FH_WRITE ? fh_cpu_conversion(view->dtype, ACL_FLOAT)
                                                 : fh_cpu_conversion(ACL_FLOAT, view->dtype);
}

void fh_bind_member(fh_member *member, const fh_step *step, int index, char *const *bases) {
  const fh_operand *operands = fh_attention_operands(step, index);
  for (int i = 0; i < FH_ATTENTION_OPERANDS; i++) {
    member->operands[i].is_present = operands[i].access;
    member->operands[i].is_paged = operands[i].access & FH_PARTLY;
    if (operands[i].access) bind(&member->operands[i], &operands[i], bases);
  }
  const int64_t *query = operands[FH_ATTENTION_QUERY].view.shape;
  const int64_t *value = operands[FH_ATTENTION_VALUE].view.shape;
  member->params = ((const fh_attention_params *)step->params)[index];
  member->batches = query[FH_ATTENTION_BATCH];
  member->key_heads = value[FH_ATTENTION_HEAD];
  member->group = query[FH_ATTENTION_HEAD] / member->key_heads;
  member->positions = query[FH_ATTENTION_POSITION];
  member->key_size = query[FH_ATTENTION_INNER];
  member->value_size = value[FH_ATTENTION_INNER];
  member->page_size = value[FH_ATTENTION_POSITION];
  const fh_isa isa = fh_cpu_isa();
  member->rows = fh_attention_rows[isa];
  member->panels = fh_attention_panels[isa];
  member->decoding = fh_attention_decoding[isa];
  member->multiply_pairs = pair_multipliers[isa];
  member->score_pairs = pair_scorers[isa];
}

void fh_find_panel(const fh_member *member, int64_t unit, int64_t first, fh_panel *panel) {
  panel->batch = unit / member->key_heads;
  panel->key_head = unit % member->key_heads;
  panel->count = fh_min(FH_PANEL, member->positions * member->group - first);
  int64_t position = first / member->group, head = first % member->group;
  for (int64_t i = 0; i < panel->count; i++) {
    panel->head[i] = panel->key_head * member->group + head;
    panel->position[i] = position;
    if (++head == member->group) head = 0, position++;
  }
}

void fh_list_buffer(fh_float_rows buffer, int64_t count, int64_t size, fh_row_list *list) {
  list->count = count;
  list->size = size;
  list->dtype = ACL_FLOAT;
  for (int64_t i = 0; i < count; i++) list->rows[i] = (const char *)fh_float_row(buffer, i);
}

static void widen_row(const fh_bound *operand, float *to, const char *from) {
  fh_cpu_widen(&operand->conversion, to, from, operand->inner_stride, operand->size);
}

static void widen_rows(const fh_bound *operand, fh_float_rows to, const fh_row_list *from) {
  for (int64_t i = 0; i < from->count; i++) widen_row(operand, fh_float_row(to, i), from->rows[i]);
}

void fh_list_queries(const fh_bound *operand, const fh_panel *panel, float *spare,
                     fh_row_list *list) {
  list->count = panel->count;
  list->size = operand->size;
  list->dtype = operand->dtype;
  for (int64_t i = 0; i < panel->count; i++) list->rows[i] = fh_query_row(operand, panel, i);
  if (operand->inner_stride == 1) return;
  const fh_float_rows buffer = {spare, fh_pitch_of(operand->size)};
  widen_rows(operand, buffer, list);
  fh_list_buffer(buffer, list->count, list->size, list);
}

static int64_t page_of(const fh_member *member, int64_t batch, int64_t place) {
  const fh_bound *pages = &member->operands[FH_ATTENTION_PAGES];
  int32_t page;
  memcpy(&page, fh_row_of(pages, batch, 0, 0) + place * pages->inner_stride * 4, sizeof page);
  return page;
}

// Decoding lists every row that it reads, so this must cost far less than reading them.
static void list_evenly(const char **rows, int64_t count, const char *first, int64_t step) {
  typedef uintptr_t two_rows __attribute__((vector_size(2 * sizeof(uintptr_t))));
  two_rows next = {(uintptr_t)first, (uintptr_t)first + step};
  int64_t j = 0;
#pragma GCC unroll 4
  for (; j + 2 <= count; j += 2, next += 2 * step) memcpy(rows + j, &next, sizeof next);
  if (j < count) rows[j] = first + j * step;
}

void fh_locate_keys(const fh_member *member, int operand, fh_key_run run, fh_row_list *list) {
  const fh_bound *stored = &member->operands[operand];
  list->count = run.count;
  list->size = stored->size;
  list->dtype = stored->dtype;
  for (int64_t j = 0; j < run.count;) {
    int64_t outer = run.batch, position = run.first + j, end = run.count;
    if (stored->is_paged) {
      outer = page_of(member, run.batch, position / member->page_size);
      position %= member->page_size;
      end = fh_min(end, j + member->page_size - position);
    }
    list_evenly(list->rows + j, end - j, fh_row_of(stored, outer, run.key_head, position),
                stored->step[2]);
    j = end;
  }
}

// Neighbouring keys often share a row of scales, which is then widened once.
static void dequantise(const fh_member *member, int scale, fh_key_run run, fh_float_rows rows) {
  const int terms = member->operands[scale + 1].is_present ? 2 : 1;  // the offset follows
  float widened[2][FH_ATTENTION_MAX_HEAD_SIZE];
  fh_row_list lists[2];
  for (int t = 0; t < terms; t++) fh_locate_keys(member, scale + t, run, &lists[t]);
  for (int64_t j = 0; j < run.count; j++) {
    for (int t = 0; t < terms; t++) {
      if (j > 0 && lists[t].rows[j] == lists[t].rows[j - 1]) continue;
      widen_row(&member->operands[scale + t], widened[t], lists[t].rows[j]);
    }
    member->rows->dequantise(fh_float_row(rows, j), widened[0], terms > 1 ? widened[1] : NULL,
                             lists[0].size);
  }
}

static int scale_of(int operand) {
  return operand == FH_ATTENTION_KEY ? FH_ATTENTION_KEY_SCALE : FH_ATTENTION_VALUE_SCALE;
}

static int64_t whole_size(const fh_member *member, int operand) {
  return operand == FH_ATTENTION_KEY ? member->key_size : member->value_size;
}

bool fh_is_readable(const fh_member *member, int operand) {
  const fh_bound *stored = &member->operands[operand];
  return stored->inner_stride == 1 && stored->size == whole_size(member, operand) &&
         !member->operands[scale_of(operand)].is_present;
}

void fh_list_keys(const fh_member *member, int operand, fh_key_run run, float *spare,
                  fh_row_list *list) {
  fh_locate_keys(member, operand, run, list);
  if (fh_is_readable(member, operand)) return;
  const fh_bound *stored = &member->operands[operand];
  const int64_t size = whole_size(member, operand);
  const fh_float_rows buffer = {spare, fh_pitch_of(size)};
  widen_rows(stored, buffer, list);
  if (member->operands[scale_of(operand)].is_present) {
    dequantise(member, scale_of(operand), run, buffer);
  }
  if (stored->size < size) {
    fh_locate_keys(member, FH_ATTENTION_KEY_TAIL, run, list);
    widen_rows(&member->operands[FH_ATTENTION_KEY_TAIL],
               (fh_float_rows){spare + stored->size, buffer.stride}, list);
  }
  fh_list_buffer(buffer, run.count, size, list);
}

bool fh_are_paired(const fh_member *member, int queries, int keys) {
  const fh_bound *ours = &member->operands[queries];
  return member->multiply_pairs && ours->dtype == ACL_BF16 && ours->inner_stride == 1 &&
         ours->size % 2 == 0 && member->operands[keys].dtype == ACL_BF16 &&
         fh_is_readable(member, keys);
}

void fh_store_row(const fh_member *member, const fh_bound *operand, char *to, float *row,
                  float factor) {
  if (operand->inner_stride == 1) {
    return member->rows->store(to, operand->dtype, row, factor, operand->size);
  }
  member->rows->store(row, ACL_FLOAT, row, factor, operand->size);
  fh_cpu_narrow(&operand->conversion, to, operand->inner_stride, row, operand->size);
}

void fh_untranspose(const fh_member *member, fh_float_rows to, float *from, int64_t queries,
                    int64_t size) {
  for (int64_t first = 0; first < size; first += FH_PANEL) {
    fh_row_list list;
    fh_list_buffer((fh_float_rows){from + first * FH_PANEL, FH_PANEL},
                   fh_min(size - first, FH_PANEL), queries, &list);
    member->rows->transpose((fh_float_rows){to.data + first, to.stride}, &list);
  }
}
