// Every operator, in the order of their names. The list is generated.
#pragma once

#include "foothill/foothill.h"
#include "plan/operator.h"

typedef struct {
  const fh_operator *op;
  const char *source;  // of its prototype
  foothillOperatorDetails details;
} fh_catalogue_entry;

extern const fh_catalogue_entry fh_catalogue[];
extern const size_t fh_catalogue_length;
