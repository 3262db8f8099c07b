// vLLM's bookkeeping between two steps of decoding.
#include "ops/attention/advance_step.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"

enum { TOKENS, POSITIONS, LENGTHS, SLOTS, STATE };

static bool check_state(fh_call *call, const fh_view *const state[STATE], int64_t count) {
  for (int i = 0; i < STATE; i++) fh_expect_shape(call, state[i], 1, &count);
  return fh_call_ok(call);
}

// Every sequence looks in the first row of blockTables, and adds its own row's offset to the page
// that it finds: torch_npu's documentation and test agree on that.
void fh_plan_advance_step(fh_call *call, const fh_advance_step_args *args) {
  const fh_view *const state[] = {args->input_tokens, args->input_positions, args->seq_lens,
                                  args->slot_mapping};
  const int64_t count = args->num_queries;
  if (!check_state(call, state, args->num_seqs) ||
      !fh_expect_range(call, "numQueries", count, 1, args->num_seqs) ||
      !fh_expect_shape(call, args->sampled_token_ids, 2, (int64_t[]){count, 1}) ||
      !fh_expect_shape(call, args->block_tables, 2,
                       (int64_t[]){args->num_seqs, args->block_tables->shape[1]})) {
    return;
  }
  fh_remark(call, FH_REMARK_DISPUTED, "slotMapping follows torch_npu's formula, not vLLM's");
  fh_view active[STATE];
  for (int i = 0; i < STATE; i++) {
    const fh_view idle = fh_view_slice(state[i], 0, count, args->num_seqs - count, 1);
    active[i] = fh_view_slice(state[i], 0, 0, count, 1);
    if (i != LENGTHS) fh_emit_fill(call, &idle, fh_number_from_integer(i == SLOTS ? -1 : 0));
  }
  const fh_view sampled = fh_view_select(args->sampled_token_ids, 1, 0);
  const fh_view entry = fh_add_temporary(call, ACL_INT64, 1, &count);
  fh_emit_copy(call, &active[TOKENS], &sampled);
  fh_emit_step_once(call, &active[LENGTHS], args->block_size, &active[POSITIONS], &entry);
  const fh_view table = fh_view_select(args->block_tables, 0, 0);
  const fh_view page = fh_emit_taken(call, &table, 0, &entry),
                first = fh_ramp(count, 0, table.shape[0]);
  fh_emit_find_slot(call, &page, &first, &active[POSITIONS], args->block_size, &active[SLOTS]);
}

// A row of sampled tokens ends before its first negative one.
static void emit_last_tokens(fh_call *call, const fh_view *last, const fh_view *sampled) {
  const fh_view is_open = fh_add_temporary(call, ACL_INT64, 1, last->shape);
  const fh_view first = fh_view_select(sampled, 1, 0);
  fh_emit_fill(call, &is_open, fh_number_from_integer(1));
  fh_emit_copy(call, last, &first);
  for (int64_t i = 1; i < sampled->shape[1] && fh_call_ok(call); i++) {
    const fh_view token = fh_view_select(sampled, 1, i);
    fh_emit_keep_last_valid(call, last, &is_open, &token);
  }
}

void fh_plan_advance_step_v2(fh_call *call, const fh_advance_step_v2_args *args) {
  enum { MOST_SPECULATED = 1024 };
  const fh_view *const state[] = {args->input_tokens, args->input_positions, args->seq_lens,
                                  args->slot_mapping};
  const int64_t count = args->num_seqs, speculated = args->spec_token->shape[1];
  const int64_t shape[] = {count, speculated + 1};
  if (!fh_expect_range(call, "numQueries", args->num_queries, count, count) ||
      !fh_expect_range(call, "the last size of specToken", speculated, 0, MOST_SPECULATED) ||
      !fh_expect_shape(call, args->sampled_token_ids, 2, shape) ||
      !check_state(call, state, fh_view_count(args->sampled_token_ids)) ||
      !fh_expect_shape(call, args->spec_token, 2, (int64_t[]){count, speculated}) ||
      !fh_expect_shape(call, args->accepted_num, 1, &count) ||
      !fh_expect_shape(call, args->block_tables, 2,
                       (int64_t[]){count, args->block_tables->shape[1]})) {
    return;
  }
  fh_view rows[STATE];
  for (int i = 0; i < STATE; i++) rows[i] = fh_view_split_axis(state[i], 0, count);
  const fh_view last = fh_view_select(&rows[TOKENS], 1, 0),
                guesses = fh_view_slice(&rows[TOKENS], 1, 1, speculated, 1);
  emit_last_tokens(call, &last, args->sampled_token_ids);
  fh_emit_copy(call, &guesses, args->spec_token);

  const fh_view accepted = fh_view_insert_axis(args->accepted_num, 1, 1), none = fh_ramp(1, 0, 0);
  const fh_view entry = fh_add_temporary(call, ACL_INT64, 2, shape),
                page = fh_add_temporary(call, ACL_INT64, 2, shape);
  fh_emit_step_past(call, &rows[POSITIONS], &accepted, args->block_size, &rows[LENGTHS], &entry);
  fh_emit_take_along(call, &page, args->block_tables, 1, &entry);
  fh_emit_find_slot(call, &page, &none, &rows[POSITIONS], args->block_size, &rows[SLOTS]);
}
