#include "device/cpu/attention/sweep.h"

#include <math.h>
#include <string.h>

typedef struct {
  const fh_member *member;
  const fh_query_block *block;
  fh_key_range range;
  fh_sweep_memory *memory;
  int64_t key_pitch, value_pitch;
  float *keys, *values, *sums, *queries;
} sweep;

// Tiles end at multiples of their size, where pages and the panels' diagonals do.
static fh_key_run run_at(const sweep *s, int64_t first) {
  const int64_t end = fh_min(fh_round_up(first + 1, FH_KEY_TILE), s->range.end);
  return (fh_key_run){s->block->panels->batch, s->block->panels->key_head, first, end - first};
}

static void sweep_few(const sweep *s) {
  const fh_member *member = s->member;
  const fh_panel *panel = s->block->panels;
  fh_partial *result = &s->memory->result;
  const fh_float_rows queries = {s->queries, s->key_pitch};
  fh_row_list keys, values, ahead;
  fh_list_queries(&member->operands[FH_ATTENTION_QUERY], panel, s->keys, &keys);
  member->rows->widen(queries, &keys);
  result->sums = (fh_float_rows){s->sums, s->value_pitch};
  memset(s->sums, 0, panel->count * s->value_pitch * sizeof(float));

  fh_score_tile tile = {.scores = s->memory->scores};
  for (int64_t next = s->range.begin; next < s->range.end;) {
    fh_key_run run = run_at(s, next);
    next += run.count;
    if (!fh_cover_tile(member, panel, run, false, &s->memory->cover, &tile)) continue;
    run.count = tile.keys;
    fh_list_keys(member, FH_ATTENTION_KEY, run, s->keys, &keys);
    fh_locate_keys(member, FH_ATTENTION_VALUE, run, &ahead);
    member->decoding->score(&tile, queries, &keys, member->params.scale, &ahead);
    float decay[FH_FEW_QUERIES];
    member->decoding->weigh(&tile, (fh_running_softmax){result->peak, result->total}, decay);
    fh_list_keys(member, FH_ATTENTION_VALUE, run, s->values, &values);
    fh_locate_keys(member, FH_ATTENTION_KEY, run_at(s, next), &ahead);
    member->decoding->add_values(&tile, result->sums, decay, &values, &ahead);
  }
}

// Rows at even steps, for a product to take words from.
static fh_float_rows stage(const sweep *s, int operand, fh_key_run run, bool paired,
                           float *buffer) {
  fh_row_list list;
  fh_list_keys(s->member, operand, run, buffer, &list);
  if (paired) fh_pair_up(&list);
  const fh_float_rows staged = {buffer, fh_pitch_of(list.size)};
  if (list.rows[0] == (const char *)buffer) return staged;
  // Rows that are far apart would compete for a few sets of the cache.
  const fh_bound *stored = &s->member->operands[operand];
  if (list.dtype == ACL_FLOAT && !stored->is_paged &&
      stored->step[2] == list.size * (int64_t)sizeof(float)) {
    return (fh_float_rows){(float *)list.rows[0], list.size};
  }
  s->member->rows->widen(staged, &list);
  return staged;
}

static fh_float_rows panel_of(float *buffer, int64_t pitch, int64_t panel) {
  return (fh_float_rows){buffer + panel * pitch * FH_PANEL, FH_PANEL};
}

static void attend_to_run(const sweep *s, fh_key_run run, bool paired) {
  const fh_member *member = s->member;
  fh_partial *result = &s->memory->result;
  const fh_float_rows scores = {s->memory->scores, FH_PANEL};
  fh_score_tile tile = {.scores = scores.data};
  fh_float_rows keys = {0}, values = {0};
  for (int64_t p = 0; p < s->block->panel_count; p++) {
    if (!fh_cover_tile(member, &s->block->panels[p], run, true, &s->memory->cover, &tile)) continue;
    if (!keys.data) keys = stage(s, FH_ATTENTION_KEY, run, paired, s->keys);
    (paired ? member->multiply_pairs : member->panels->multiply)(&(fh_tile_product){
        tile.keys, tile.queries, member->key_size >> paired, keys.data, keys.stride, 1,
        panel_of(s->queries, s->key_pitch, p), scores, .factor = member->params.scale});
    float decay[FH_PANEL];
    member->panels->weigh(
        &tile, (fh_running_softmax){result->peak + p * FH_PANEL, result->total + p * FH_PANEL},
        decay);
    if (!values.data) values = stage(s, FH_ATTENTION_VALUE, run, false, s->values);
    member->panels->multiply(&(fh_tile_product){
        member->value_size, tile.queries, tile.keys, values.data, 1, values.stride, scores,
        panel_of(s->sums, s->value_pitch, p), .adds = true, .decay = decay});
  }
}

static void sweep_panels(const sweep *s) {
  const fh_member *member = s->member;
  const bool paired = fh_are_paired(member, FH_ATTENTION_QUERY, FH_ATTENTION_KEY);
  fh_row_list list;
  for (int64_t p = 0; p < s->block->panel_count; p++) {
    fh_list_queries(&member->operands[FH_ATTENTION_QUERY], &s->block->panels[p], s->keys, &list);
    if (paired) fh_pair_up(&list);
    member->rows->transpose(panel_of(s->queries, s->key_pitch, p), &list);
  }
  memset(s->sums, 0, s->block->panel_count * FH_PANEL * s->value_pitch * sizeof(float));
  for (int64_t next = s->range.begin; next < s->range.end;) {
    const fh_key_run run = run_at(s, next);
    attend_to_run(s, run, paired);
    next += run.count;
  }
  // The queries are done with, and come last, so the sums can be turned back into their place.
  const fh_float_rows sums = s->memory->result.sums = (fh_float_rows){s->queries, s->value_pitch};
  for (int64_t p = 0; p < s->block->panel_count; p++) {
    fh_untranspose(member, (fh_float_rows){fh_float_row(sums, p * FH_PANEL), sums.stride},
                   panel_of(s->sums, s->value_pitch, p).data, s->block->panels[p].count,
                   member->value_size);
  }
}

void fh_sweep(const fh_member *member, const fh_query_block *block, fh_key_range keys,
              fh_sweep_memory *memory) {
  sweep s = {member,
             block,
             keys,
             memory,
             fh_pitch_of(member->key_size),
             fh_pitch_of(member->value_size),
             .keys = memory->rows};
  s.values = s.keys + FH_KEY_TILE * s.key_pitch;
  s.sums = s.values + FH_KEY_TILE * s.value_pitch;
  s.queries = s.sums + FH_BLOCK * s.value_pitch;
  for (int64_t i = 0; i < fh_pitch_of(block->count); i++) {
    memory->result.peak[i] = -INFINITY;
    memory->result.total[i] = 0;
  }
  (block->count <= FH_FEW_QUERIES ? sweep_few : sweep_panels)(&s);
}
