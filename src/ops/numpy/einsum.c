// Both tensors are seen with an axis for every letter: the output's, and then those that are
// summed.
#include <ctype.h>
#include <string.h>

#include "ops/numpy/numpy.ops.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/reduce.h"

enum { FIRST, SECOND, RESULT, TERMS };

typedef struct {
  char of[TERMS][FH_MAX_RANK + 1];
  char all[FH_MAX_RANK + 1];
} letters;

static bool append(char *text, char letter) {
  const size_t length = strlen(text);
  if (length < FH_MAX_RANK) text[length] = letter;
  return length < FH_MAX_RANK;
}

static bool read_terms(const char *equation, letters *found) {
  static const char *const separators[] = {",", "->"};
  int term = FIRST;
  while (*equation) {
    if (term < RESULT && strncmp(equation, separators[term], strlen(separators[term])) == 0) {
      equation += strlen(separators[term++]);
      continue;
    }
    const char letter = *equation++;
    if (letter == ' ') continue;
    if (!isalpha((unsigned char)letter) || !append(found->of[term], letter)) return false;
  }
  return term == RESULT;
}

static bool list_letters(letters *found) {
  for (const char *letter = found->of[RESULT]; *letter; letter++) {
    const bool is_given = strchr(found->of[FIRST], *letter) || strchr(found->of[SECOND], *letter);
    if (!is_given || strchr(found->all, *letter)) return false;
    append(found->all, *letter);
  }
  for (int term = FIRST; term < RESULT; term++) {
    for (const char *letter = found->of[term]; *letter; letter++) {
      if (!strchr(found->all, *letter) && !append(found->all, *letter)) return false;
    }
  }
  return true;
}

// With size 1 for a letter that it lacks. A repeated letter takes the diagonal.
static bool spread(const fh_view *tensor, const char *own, const char *all, fh_view *out) {
  *out = (fh_view){tensor->slot, tensor->dtype, (int32_t)strlen(all), tensor->offset};
  for (int axis = 0; axis < out->rank; axis++) out->shape[axis] = 1;
  if (strlen(own) != (size_t)tensor->rank) return false;
  for (int axis = 0; axis < tensor->rank; axis++) {
    if (tensor->shape[axis] != tensor->shape[strchr(own, own[axis]) - own]) return false;
    const int64_t place = strchr(all, own[axis]) - all;
    out->shape[place] = tensor->shape[axis];
    out->stride[place] += tensor->stride[axis];
  }
  return true;
}

void fh_plan_einsum(fh_call *call, const fh_einsum_args *args) {
  letters found = {0};
  if (!fh_expect_range(call, "the number of tensors", args->tensors.count, 2, 2)) return;
  if (!read_terms(args->equation, &found) || !list_letters(&found)) {
    fh_refuse(call,
              "equation is \"%.60s\"; expected one like \"ab,bc->ac\", with at most %d letters",
              args->equation, FH_MAX_RANK);
    return;
  }
  fh_view factors[2], whole = {0}, out;
  for (int i = FIRST; i < RESULT; i++) {
    const fh_view *tensor = &args->tensors.views[i];
    if (!spread(tensor, found.of[i], found.all, &factors[i]) ||
        !fh_broadcast_shape(&whole.rank, whole.shape, &factors[i])) {
      fh_refuse(call, "tensors[%d] has shape %s, which does not fit \"%.60s\"", i,
                fh_shape_text(tensor).text, args->equation);
      return;
    }
  }
  for (int i = FIRST; i < RESULT; i++) {
    fh_expect_same_dtype(call, &factors[i], args->output);
    fh_expect_broadcast(call, &factors[i], whole.rank, whole.shape, &factors[i]);
  }
  const int kept = (int)strlen(found.of[RESULT]);
  if (!fh_expect_countable(call, &factors[FIRST]) ||
      !fh_expect_shape_loosely(call, args->output, kept, whole.shape, &out)) {
    return;
  }
  if (kept == whole.rank) {
    fh_emit_multiply_factors(call, fh_compute_type(out.dtype), &factors[FIRST], &factors[SECOND],
                             &out);
  } else if (fh_dtype_is_float(out.dtype)) {
    fh_emit_sum(call, &out, &factors[FIRST], &factors[SECOND], 1);
  } else {
    fh_refuse(call, "output has dtype %s; a sum over integers is not implemented",
              fh_dtype_name(out.dtype));
  }
}
