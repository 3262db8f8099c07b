// The keys of a tile are the bits of a 64-bit word.
#include "device/cpu/attention/cover.h"

#include <string.h>

_Static_assert(FH_KEY_TILE == 64, "a word must have a bit for each key");

fh_key_range fh_keys_in_band(const fh_member *member, int64_t first, int64_t last) {
  const fh_attention_band band = member->params.band;
  return (fh_key_range){band.prefix > 0 ? 0 : fh_max(first + band.lowest, 0),
                        fh_min(fh_max(last + band.highest + 1, band.prefix), member->params.keys)};
}

static uint64_t bits_below(int64_t n) {
  return n <= 0 ? 0 : n >= 64 ? UINT64_MAX : (UINT64_C(1) << n) - 1;
}

static uint64_t in_band(const fh_attention_band *band, int64_t position, fh_key_run keys) {
  const int64_t diagonal = position - keys.first;
  const uint64_t near =
      bits_below(diagonal + band->highest + 1) & ~bits_below(diagonal + band->lowest);
  return (near | bits_below(band->prefix - keys.first)) & bits_below(keys.count);
}

// Eight bytes at a time: the sum carries any low bit to the top of its byte, and the product
// gathers those.
static uint64_t nonzero_bytes(const char *bytes, int64_t stride, int64_t count) {
  const uint64_t low = 0x7f7f7f7f7f7f7f7f;
  uint64_t bits = 0;
  int64_t j = 0;
  for (; stride == 1 && j + 8 <= count; j += 8) {
    uint64_t eight;
    memcpy(&eight, bytes + j, sizeof eight);
    bits |= ((((eight & low) + low) | eight) & ~low) * 0x0002040810204081 >> 56 << j;
  }
  for (; j < count; j++) bits |= (uint64_t)(bytes[j * stride] != 0) << j;
  return bits;
}

static void set_bits(fh_tile_bits *bits, int64_t query, uint64_t word) {
  bits->words[0][query] = (uint32_t)word;
  bits->words[1][query] = (uint32_t)(word >> 32);
}

static bool show_keys(const fh_member *member, const fh_panel *panel, fh_key_run keys,
                      fh_cover *cover, fh_score_tile *tile) {
  const fh_bound *mask = &member->operands[FH_ATTENTION_MASK];
  const char *previous = NULL;
  uint64_t to_any = 0, to_all = UINT64_MAX, hidden = 0;
  for (int64_t i = 0; i < panel->count; i++) {
    const char *row = mask->is_present ? fh_query_row(mask, panel, i) : NULL;
    if (row != previous) {
      hidden = nonzero_bytes(row + keys.first * mask->inner_stride, mask->inner_stride, keys.count);
      previous = row;
    }
    const uint64_t shown = in_band(&member->params.band, panel->position[i], keys) & ~hidden;
    set_bits(&cover->shown, i, shown);
    to_any |= shown;
    to_all &= shown;
  }
  if (!to_any) return false;
  tile->keys = 64 - __builtin_clzll(to_any);
  if (to_all != bits_below(tile->keys)) tile->shown = &cover->shown;
  return true;
}

static bool load_bias(const fh_member *member, const fh_panel *panel, int64_t first,
                      bool queries_in_lanes, fh_cover *cover, fh_score_tile *tile) {
  const fh_bound *bias = &member->operands[FH_ATTENTION_BIAS];
  const bool in_place = bias->dtype == ACL_FLOAT && bias->inner_stride == 1;
  const int64_t offset = first * bias->inner_stride * fh_dtype_size(bias->dtype);
  fh_row_list *list = &cover->bias;
  fh_list_buffer((fh_float_rows){cover->widened, FH_KEY_TILE}, panel->count, tile->keys, list);
  const char *previous = NULL;
  for (int64_t i = 0; i < panel->count; i++) {
    const char *row = fh_query_row(bias, panel, i) + offset;
    if (in_place) {
      list->rows[i] = row;
    } else if (row == previous) {
      list->rows[i] = list->rows[i - 1];
    } else {
      fh_cpu_widen(&bias->conversion, cover->widened + i * FH_KEY_TILE, row, bias->inner_stride,
                   tile->keys);
    }
    previous = row;
  }
  if (member->rows->is_minus_infinity(list)) return false;
  if (queries_in_lanes) {
    member->rows->transpose((fh_float_rows){cover->laid_out, FH_PANEL}, list);
  } else {
    member->rows->widen((fh_float_rows){cover->laid_out, FH_KEY_TILE}, list);
  }
  tile->bias = cover->laid_out;
  return true;
}

// The 64 bits from bit `first`, with zeros beyond `size` bytes.
static uint64_t read_bits(const char *bytes, int64_t size, int64_t first) {
  unsigned __int128 window = 0;
  if (first / 8 + (int64_t)sizeof window <= size) {
    memcpy(&window, bytes + first / 8, sizeof window);
  } else {
    memcpy(&window, bytes + first / 8, size - first / 8);
  }
  return (uint64_t)(window >> first % 8);
}

static void load_dropout(const fh_member *member, const fh_panel *panel, int64_t first,
                         fh_tile_bits *bits) {
  const fh_bound *kept = &member->operands[FH_ATTENTION_KEPT];
  const int64_t first_head = panel->batch * member->key_heads * member->group;
  for (int64_t i = 0; i < panel->count; i++) {
    const int64_t row = (first_head + panel->head[i]) * member->positions + panel->position[i];
    const int64_t bit = member->params.first_bit + row * member->params.keys + first;
    set_bits(bits, i, read_bits(kept->data, kept->size, bit));
  }
}

bool fh_cover_tile(const fh_member *member, const fh_panel *panel, fh_key_run keys,
                   bool queries_in_lanes, fh_cover *cover, fh_score_tile *tile) {
  const fh_attention_params *params = &member->params;
  *tile = (fh_score_tile){panel->count, keys.count, tile->scores, .bias_scale = params->bias_scale,
                          .keep_scale = params->keep_scale};
  const int64_t first = panel->position[0], last = panel->position[panel->count - 1];
  const fh_key_range range = fh_keys_in_band(member, first, last);
  if (keys.first >= range.end || keys.first + keys.count <= range.begin) return false;
  const bool is_within_band = keys.first >= last + params->band.lowest &&
                              keys.first + keys.count <= first + params->band.highest + 1;
  if ((!is_within_band || member->operands[FH_ATTENTION_MASK].is_present) &&
      !show_keys(member, panel, keys, cover, tile)) {
    return false;
  }
  if (member->operands[FH_ATTENTION_BIAS].is_present &&
      !load_bias(member, panel, keys.first, queries_in_lanes, cover, tile)) {
    return false;
  }
  if (member->operands[FH_ATTENTION_KEPT].is_present) {
    load_dropout(member, panel, keys.first, &cover->kept);
    tile->kept = &cover->kept;
  }
  return true;
}
