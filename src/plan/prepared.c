#include "plan/prepared.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arith.h"
#include "base/recycle.h"
#include "base/try_lock.h"
#include "device/failure.h"

enum { SETS = 1024, WAYS = 4, HEAD_WORDS = 3, WORDS_PER_OPERAND = 1 + 2 * FH_MAX_RANK };

typedef struct {
  fh_counted *prepared;
  size_t length;
  uint64_t words[];
} signature;

typedef struct {
  fh_try_lock lock;
  unsigned oldest;
  signature *ways[WAYS];
} set;

static set sets[SETS];

static size_t params_words(const fh_step *step) { return (step->params_size + 7) / 8; }

// The instruction set is part of it, because a setting can change that.
static void write_signature(const fh_backend *backend, const fh_step *step, signature *to) {
  uint64_t *word = to->words;
  *word++ = (uintptr_t)backend;
  *word++ = (uint64_t)fh_current_settings()->isa << 32 | step->prim;
  *word++ = step->params_size;
  if (step->params_size > 0) {
    word[params_words(step) - 1] = 0;
    memcpy(word, step->params, step->params_size);
    word += params_words(step);
  }
  for (const fh_operand *each = step->operands; each < step->operands + step->operand_count;
       each++) {
    const fh_view *view = &each->view;
    *word++ = each->access ? (uint64_t)view->dtype << 32 | view->rank << 8 | each->access : 0;
    for (int axis = 0; each->access && axis < view->rank; axis++) {
      *word++ = view->shape[axis];
      *word++ = view->shape[axis] > 1 ? view->stride[axis] : 0;
    }
  }
  to->length = word - to->words;
}

static set *set_for(const signature *key) {
  uint64_t hash = 0;
  for (size_t i = 0; i < key->length; i++) {
    hash = (hash ^ hash >> 29 ^ key->words[i]) * UINT64_C(0x9E3779B97F4A7C15);
  }
  return &sets[(hash >> 32) % SETS];
}

static fh_counted *look_up(set *in, const signature *key) {
  if (!fh_try_to_lock(&in->lock)) return NULL;
  fh_counted *found = NULL;
  for (int way = 0; way < WAYS && !found; way++) {
    const signature *kept = in->ways[way];
    if (kept && kept->length == key->length && !memcmp(kept->words, key->words, 8 * key->length)) {
      found = kept->prepared;
    }
  }
  fh_retain(found);
  fh_unlock(&in->lock);
  return found;
}

static void keep(set *in, const signature *key) {
  const size_t bytes = sizeof *key + 8 * key->length;
  signature *spare = fh_malloc(bytes);
  if (!spare) return;
  memcpy(spare, key, bytes);
  fh_retain(key->prepared);
  if (fh_try_to_lock(&in->lock)) {
    signature **way = &in->ways[in->oldest++ % WAYS], *evicted = *way;
    *way = spare;
    spare = evicted;
    fh_unlock(&in->lock);
  }
  if (spare) fh_release(spare->prepared);
  free(spare);
}

fh_status fh_find_prepared(const fh_backend *backend, const fh_step *step, fh_counted **prepared) {
  const size_t most =
      HEAD_WORDS + params_words(step) + (size_t)step->operand_count * WORDS_PER_OPERAND;
  signature *key = fh_take_block(sizeof *key + 8 * most);
  if (!key) return fh_out_of_host_memory();
  write_signature(backend, step, key);
  set *in = set_for(key);
  fh_status status = ACL_SUCCESS;
  if (!(key->prepared = look_up(in, key))) {
    status = backend->prepare(step, &key->prepared);
    if (status == ACL_SUCCESS) keep(in, key);
  }
  *prepared = key->prepared;
  fh_give_block(key);
  return status;
}
