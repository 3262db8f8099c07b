// Binary searches of one row, many at a time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  const void *sorted, *values;
  int64_t length, value_count;
  bool inclusive;
} fh_searches;

typedef void fh_search_kernel(int64_t *counts, const fh_searches *searches);

typedef struct {
  fh_search_kernel *f32, *f64, *i64;
} fh_search_kernel_table;
