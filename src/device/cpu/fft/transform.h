// What the module libfoothill_fft.so gives.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/counted.h"

// For rows of one length, as prim/fft.h lays them out. Many threads may run it at once.
typedef struct fh_transform {
  fh_counted counted;
  void (*run)(const struct fh_transform *self, const void *signal, void *spectrum, void *work);
} fh_transform;

// The module's one symbol, foothill_transform. Null when there is no memory.
typedef fh_transform *fh_transform_maker(int64_t length, bool is_real);
