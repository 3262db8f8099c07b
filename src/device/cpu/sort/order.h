// Finding part or all of the stable order of a row of keys.
#pragma once

#include <stdbool.h>

#include "device/cpu/sort/kernels/sort.h"

typedef struct {
  const fh_sort_kernel_table *kernels;
  const int64_t *keys;
  int64_t *positions, *spare;  // each as long as the keys
  int64_t length;
  bool may_share;  // it is not called from a task, and so may use the pool
} fh_ordering;

// Afterwards positions[i] is that of the i-th least key, for each i in [first, end).
void fh_find_order(const fh_ordering *row, int64_t first, int64_t end);
