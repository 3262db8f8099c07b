// One member of an attention step, bound to its memory, and the ways to reach its rows.
#pragma once

#include "base/arith.h"
#include "device/cpu/attention/kernels/attention.h"
#include "device/cpu/convert/convert.h"
#include "prim/attention.h"

typedef struct {
  bool is_present, is_paged;
  fh_dtype dtype;
  char *data;
  int64_t size, inner_stride;  // of the last axis
  int64_t step[3];             // of the others, in bytes
  fh_conversion conversion;    // to FLOAT or, for an output, from it
} fh_bound;

typedef struct {
  fh_bound operands[FH_ATTENTION_OPERANDS];
  fh_attention_params params;
  int64_t batches, key_heads, group, positions, key_size, value_size, page_size;
  const fh_attention_row_kernels *rows;
  const fh_panel_kernels *panels;
  const fh_decode_kernels *decoding;
  fh_tile_multiplier *multiply_pairs;  // of BF16 values, or null
  fh_few_scorer *score_pairs;          // likewise
} fh_member;

void fh_bind_member(fh_member *member, const fh_step *step, int index, char *const *bases);

static inline char *fh_row_of(const fh_bound *operand, int64_t batch, int64_t head,
                              int64_t position) {
  return operand->data + batch * operand->step[0] + head * operand->step[1] +
         position * operand->step[2];
}

static inline int64_t fh_pitch_of(int64_t size) { return fh_round_up(size, FH_ROW_PADDING); }

// The queries of one key head, which so share each pass over its keys. They are counted by position
// and then by head; a panel is a run of them.
typedef struct {
  int64_t batch, key_head, count;
  int64_t head[FH_PANEL], position[FH_PANEL];
} fh_panel;

// `unit` counts batches and key heads.
void fh_find_panel(const fh_member *member, int64_t unit, int64_t first, fh_panel *panel);

static inline char *fh_query_row(const fh_bound *operand, const fh_panel *panel, int64_t i) {
  return fh_row_of(operand, panel->batch, panel->head[i], panel->position[i]);
}

// The lists below are of rows where they lie or, if kernels cannot read those, widened in `spare`.
void fh_list_queries(const fh_bound *operand, const fh_panel *panel, float *spare,
                     fh_row_list *list);

// A run of the keys of one key head, or of its values.
typedef struct {
  int64_t batch, key_head, first, count;
} fh_key_run;

// `operand` is FH_ATTENTION_KEY or FH_ATTENTION_VALUE.
void fh_list_keys(const fh_member *member, int operand, fh_key_run run, float *spare,
                  fh_row_list *list);

// Only where they are stored, for fetching ahead.
void fh_locate_keys(const fh_member *member, int operand, fh_key_run run, fh_row_list *list);

// Whether kernels can read the keys, or the values, where they are stored.
bool fh_is_readable(const fh_member *member, int operand);

void fh_list_buffer(fh_float_rows buffer, int64_t count, int64_t size, fh_row_list *list);

// Whether the product of two operands can take their elements two at a time.
bool fh_are_paired(const fh_member *member, int queries, int keys);

// The same memory, with each pair of BF16 elements as one FLOAT.
static inline void fh_pair_up(fh_row_list *list) {
  list->dtype = ACL_FLOAT;
  list->size /= 2;
}

// Writes factor * row, which it may spoil, into a row of an output.
void fh_store_row(const fh_member *member, const fh_bound *operand, char *to, float *row,
                  float factor);

// From `size` rows with the queries in their lanes, to a row for each query.
void fh_untranspose(const fh_member *member, fh_float_rows to, float *from, int64_t queries,
                    int64_t size);
