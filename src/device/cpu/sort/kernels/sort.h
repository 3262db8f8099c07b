// Kernels on keys: 64-bit integers that are in the order of the numbers they stand for.
#pragma once

#include <stdint.h>

// Each key is XORed with `flip`, which is -1 to reverse the order.
typedef void fh_key_maker(int64_t *keys, const void *numbers, int64_t n, int64_t flip);

// Group counts are multiples of this.
enum { FH_SORT_GROUP_STEP = 8 };

typedef struct {
  fh_key_maker *keys_of_f32, *keys_of_f64, *keys_of_i64;
  // least[g] = the least of keys[g], keys[g + groups]..., as far as whole rounds go.
  void (*group_minima)(int64_t *least, int64_t groups, const int64_t *keys, int64_t n);
  // Lists the positions of the keys that are at most `bound`, and returns their number.
  int64_t (*list_up_to)(int64_t *positions, const int64_t *keys, int64_t n, int64_t bound);
  // Sorts distinct numbers by counting, for each, those that are less. It has no branch to
  // mispredict.
  void (*sort_by_rank)(int64_t *to, const int64_t *from, int64_t n);
} fh_sort_kernel_table;
