// What the forms of attention for inference share. They all become the fullest one.
#pragma once

#include "ops/attention/infer_attention.ops.h"
#include "ops/attention/sequences.h"

typedef fh_fused_infer_attention_score_v5_args fh_infer_attention;

// Adds the keys and values, with their lengths, pages, scales and prefix, to an attention that has
// its queries. `layout` is the queries'.
bool fh_add_key_cache(fh_call *call, const fh_infer_attention *args, const char *layout,
                      fh_attention *attention);
