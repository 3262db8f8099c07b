// From a call's whole tensors to the members of attention steps: one for each sequence, or one for
// a batch whose sequences are alike.
#pragma once

#include "plan/call.h"
#include "prim/attention.h"

// The values of sparseMode.
enum {
  FH_SPARSE_MASKED_BAND,   // the mask, and a band from the upper left
  FH_SPARSE_MASK,          // the mask alone
  FH_SPARSE_UPPER_CAUSAL,  // from here on the mask is a fixed pattern, but for FH_SPARSE_PREFIX
  FH_SPARSE_LOWER_CAUSAL,
  FH_SPARSE_BAND,  // from the lower right
  FH_SPARSE_PREFIX,
  FH_SPARSE_COMPRESSED_PREFIX,
  FH_SPARSE_LAST_BAND,   // lower causal, but a band for the last sequence
  FH_SPARSE_FIRST_BAND,  // upper causal, but a band for the first
};

typedef struct {
  const char *name;
  fh_ints values;  // none for every sequence to be as long as its tensor
  bool is_packed;  // sequences lie end to end in one batch, and the values are their ends
} fh_lengths;

typedef struct {
  int64_t first, count;
} fh_run;

// The rows that no sequence owns are sequences too, without keys or without queries, so that every
// row of an output is written.
typedef struct {
  fh_run batches, queries, keys;
  int64_t first_bit;
} fh_sequence;

typedef struct {
  // In the primitive's order of axes. The bias, its gradient and the mask have axes of size 1 where
  // they repeat, and may be longer than a sequence: their leading corner counts.
  fh_operand operands[FH_ATTENTION_OPERANDS];
  fh_attention_params params;
  fh_lengths query_lengths, key_lengths;
  int64_t sparse_mode, before, after;
  fh_ints prefixes;
  bool has_statistics_by_head;  // dense peaks and totals are [H, M, copies] for each sequence
  fh_view_list keys, values;    // a tensor for each batch, in the place of the operands

  fh_sequence *sequences;
  int64_t sequence_count, owned_count, bit_count;
} fh_attention;

// Without operands or sequences.
void fh_attention_begin(fh_attention *attention, float scale);

static inline fh_view *fh_attention_view(fh_attention *attention, int operand) {
  return &attention->operands[operand].view;
}

// Makes an operand present, and returns its view to be filled in.
static inline fh_view *fh_attention_add(fh_attention *attention, int operand, unsigned access) {
  attention->operands[operand].access = access;
  return fh_attention_view(attention, operand);
}

// Takes sparseMode, the token windows and `mask`, which has four axes. Without a mask, nothing is
// hidden whatever the others say.
void fh_attention_hide(fh_attention *attention, const fh_view *mask, int64_t sparse_mode,
                       int64_t before, int64_t after);

// Checks that the queries, keys, values and lengths agree, and sets the sequences.
bool fh_find_sequences(fh_call *call, fh_attention *attention);

bool fh_cut_sequence(fh_call *call, const fh_attention *attention, int64_t index,
                     fh_operand operands[FH_ATTENTION_OPERANDS], fh_attention_params *params);

// `prim` is FH_PRIM_ATTENTION or FH_PRIM_ATTENTION_GRAD.
void fh_emit_attention(fh_call *call, fh_prim prim, const fh_attention *attention);
