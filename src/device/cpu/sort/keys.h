// How the numbers of a dtype become keys.
#pragma once

#include "base/dtype.h"
#include "device/cpu/sort/kernels/sort.h"

typedef struct {
  const fh_sort_kernel_table *kernels;
  fh_dtype type;  // to which they are converted first
  fh_key_maker *make_keys;
} fh_keying;

fh_keying fh_keying_of(fh_dtype dtype);
