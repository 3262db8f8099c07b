// The plan of an operator that is just a formula: PyTorch's broadcasting and dtype promotion.
#pragma once

#include "plan/map.h"

void fh_emit_elementwise(fh_call *call, const fh_formula *formula, const fh_term *terms);

typedef enum {
  FH_SHARED,    // one number, or a tensor of one element, serves every member
  FH_MEMBERS,   // the term is the first of `count`, one for each member
  FH_ELEMENTS,  // a tensor of rank 1 has an element for each member
} fh_sharing;

typedef struct {
  const char *name;
  fh_term term;
  fh_sharing sharing;
  int64_t count;
} fh_list_term;

// The same for each member of some lists. The last term is a list of outputs.
void fh_emit_foreach(fh_call *call, const fh_formula *formula, const fh_list_term *terms);
