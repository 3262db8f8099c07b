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

// Panel p's share of a run's rows in all the key heads of a bundle, in the order of their
// addresses. Memory serves that about twice as fast as the scattered rows of one head.
static const fh_row_list *list_share(const sweep *s, int operand, const fh_row_list *first_head,
                                     int64_t p, fh_row_list *share) {
  const int64_t heads = s->block->panel_count, step = s->member->operands[operand].step[1];
  if (heads == 1) return first_head;
  int64_t key = p * first_head->count / heads, head = p * first_head->count % heads;
  for (int64_t j = 0; j < first_head->count; j++) {
    share->rows[j] = first_head->rows[key] + head * step;
    if (++head == heads) head = 0, key++;
  }
  return share;
}

// The rows that panel p reads. Those of the first are already `located`, unless they need widening.
static fh_row_list *list_panel(const sweep *s, int operand, int64_t p, fh_key_run run,
                               fh_row_list *located, fh_row_list *list) {
  if (p == 0 && fh_is_readable(s->member, operand)) return located;
  run.key_head = s->block->panels[p].key_head;
  fh_list_keys(s->member, operand, run, operand == FH_ATTENTION_KEY ? s->keys : s->values, list);
  return list;
}

// Each half fetches what the next one reads. `keys` locates this run's, and is left with the
// next's.
static void decode_run(const sweep *s, fh_key_run run, fh_key_run next, fh_row_list *keys,
                       bool paired) {
  const fh_member *member = s->member;
  const fh_panel *panels = s->block->panels;
  fh_partial *result = &s->memory->result;
  fh_score_tile tiles[FH_MOST_BUNDLED];
  float decay[FH_BLOCK];
  fh_row_list values, list, *ahead = &s->memory->ahead;
  fh_locate_keys(member, FH_ATTENTION_VALUE, run, &values);
  for (int64_t p = 0, row = 0; p < s->block->panel_count; row += panels[p++].count) {
    fh_score_tile *tile = &tiles[p];
    tile->scores = s->memory->scores + row * FH_KEY_TILE;
    if (!fh_cover_tile(member, &panels[p], run, false, &s->memory->cover, tile)) {
      tile->keys = 0;
      continue;
    }
    const fh_key_run seen = {run.batch, 0, run.first, tile->keys};
    fh_row_list *rows = list_panel(s, FH_ATTENTION_KEY, p, seen, keys, &list);
    if (paired) fh_pair_up(rows);
    (paired ? member->score_pairs : member->decoding->score)(
        tile, (fh_float_rows){s->queries + row * s->key_pitch, s->key_pitch}, rows,
        member->params.scale, list_share(s, FH_ATTENTION_VALUE, &values, p, ahead));
    member->decoding->weigh(tile, (fh_running_softmax){result->peak + row, result->total + row},
                            decay + row);
  }
  fh_locate_keys(member, FH_ATTENTION_KEY, next, keys);
  for (int64_t p = 0, row = 0; p < s->block->panel_count; row += panels[p++].count) {
    if (tiles[p].keys == 0) continue;
    const fh_key_run seen = {run.batch, 0, run.first, tiles[p].keys};
    member->decoding->add_values(
        &tiles[p], (fh_float_rows){s->sums + row * s->value_pitch, s->value_pitch}, decay + row,
        list_panel(s, FH_ATTENTION_VALUE, p, seen, &values, &list),
        list_share(s, FH_ATTENTION_KEY, keys, p, ahead));
  }
}

static void sweep_few(const sweep *s) {
  const fh_member *member = s->member;
  const bool paired = fh_are_paired(member, FH_ATTENTION_QUERY, FH_ATTENTION_KEY);
  for (int64_t p = 0, row = 0; p < s->block->panel_count; row += s->block->panels[p++].count) {
    fh_row_list list;
    fh_list_queries(&member->operands[FH_ATTENTION_QUERY], &s->block->panels[p], s->keys, &list);
    if (paired) fh_pair_up(&list);
    member->rows->widen((fh_float_rows){s->queries + row * s->key_pitch, s->key_pitch}, &list);
  }
  s->memory->result.sums = (fh_float_rows){s->sums, s->value_pitch};
  memset(s->sums, 0, s->block->count * s->value_pitch * sizeof(float));
  fh_row_list keys;
  fh_locate_keys(member, FH_ATTENTION_KEY, run_at(s, s->range.begin), &keys);
  for (int64_t next = s->range.begin; next < s->range.end;) {
    const fh_key_run run = run_at(s, next);
    next += run.count;
    decode_run(s, run, run_at(s, next), &keys, paired);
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
  (block->panels->count <= FH_FEW_QUERIES ? sweep_few : sweep_panels)(&s);
}
