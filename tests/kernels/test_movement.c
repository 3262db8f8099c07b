// What the operator records cannot reach: huge offsets, streamed stores, overlapping targets, and
// the footprints that the checker relies on.
#include <string.h>
#include <sys/mman.h>

#include "base/arith.h"
#include "device/cpu/run.h"
#include "each_isa.h"
#include "prim/copy.h"
#include "prim/indexing.h"
#include "prim/mask.h"
#include "prim/splice.h"

#define FAR ((INT64_C(1) << 32) + 5)

static fh_view view_of(int slot, fh_dtype dtype, int rank, const int64_t *shape) {
  fh_view view = fh_view_dense(dtype, rank, shape);
  view.slot = slot;
  return view;
}

static fh_view list_of(int slot, fh_dtype dtype, int64_t count) {
  return view_of(slot, dtype, 1, &count);
}

static fh_view matrix_of(int slot, fh_dtype dtype, int64_t rows, int64_t columns) {
  return view_of(slot, dtype, 2, (int64_t[]){rows, columns});
}

static fh_fault run(const fh_step *step, void *const *bases) {
  fh_fault fault = {FH_FAULT_NONE};
  const fh_plan plan = {.name = "test"};
  assert_int_equal(fh_cpu_run_step(&plan, step, (char *const *)bases, &fault), ACL_SUCCESS);
  return fault;
}

// Address space that costs memory only where it is touched.
static char *reserve(size_t bytes) {
  char *space =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert_true(space != MAP_FAILED);
  return space;
}

static void indices_reach_past_32_bits(void) {
  char *huge = reserve(2 * FAR), plain[17], again[17];
  int64_t wide[17];
  int32_t narrow[17];
  for (int i = 0; i < 17; i++) {
    plain[i] = (char)(i + 1);
    narrow[i] = INT32_MAX - i;
    wide[i] = INT64_C(3) * narrow[i];
  }
  fh_operand operands[] = {{list_of(0, ACL_UINT8, 17), FH_READ},
                           {list_of(1, ACL_UINT8, 2 * FAR), FH_WRITE},
                           {list_of(2, ACL_INT64, 17), FH_READ}};
  fh_indexing indexing = {.walks = {FH_WALKS_NONE}};
  run(&(fh_step){FH_PRIM_SCATTER, 3, operands, &indexing}, (void *[]){plain, huge, wide});
  for (int i = 0; i < 17; i++) assert_int_equal(huge[wide[i]], i + 1);

  // The same places, as 32-bit indices whose product with the stride overflows.
  operands[1].view.shape[0] = INT64_C(1) << 31;
  operands[1].view.stride[0] = 3;
  operands[2].view.dtype = ACL_INT32;
  run(&(fh_step){FH_PRIM_GATHER, 3, operands, &indexing}, (void *[]){again, huge, narrow});
  assert_memory_equal(again, plain, 17);
  munmap(huge, 2 * FAR);
}

static void strides_reach_past_32_bits(void) {
  char *huge = reserve(2 * FAR), out[4] = {0};
  fh_view rows = matrix_of(1, ACL_UINT8, 2, 2);
  rows.stride[0] = FAR;

  fh_operand splice[] = {{matrix_of(0, ACL_UINT8, 1, 2), FH_READ},
                         {list_of(2, ACL_INT32, 1), FH_READ},
                         {.access = FH_ABSENT},
                         {rows, FH_WRITE}};
  run(&(fh_step){FH_PRIM_SPLICE, 4, splice, &(fh_splice){0}},
      (void *[]){(char[]){7, 8}, huge, (int32_t[]){1}});
  assert_memory_equal(huge + FAR, "\7\10", 2);

  fh_operand compress[FH_COMPRESS_OPERANDS] = {{list_of(0, ACL_UINT8, 2), FH_WRITE},
                                               {rows, FH_READ},
                                               {matrix_of(2, ACL_BOOL, 2, 2), FH_READ}};
  run(&(fh_step){FH_PRIM_COMPRESS, FH_COMPRESS_OPERANDS, compress, &(fh_compress){0}},
      (void *[]){out, huge, (uint8_t[]){0, 128, 0, 2}});
  assert_memory_equal(out, "\0\10", 2);

  fh_operand copy[] = {{matrix_of(0, ACL_UINT8, 2, 2), FH_WRITE},
                       {fh_view_transpose(&rows, 0, 1), FH_READ}};
  run(&(fh_step){FH_PRIM_COPY, 2, copy}, (void *[]){out, huge});
  assert_memory_equal(out, "\0\7\0\10", 4);
  munmap(huge, 2 * FAR);
}

// Rows of an odd length start at every alignment.
static void streamed_runs_keep_their_ends(void) {
  enum { ROWS = 13000, LENGTH = 1001, PITCH = LENGTH + 2, CHOICES = 7 };
  static char choices[CHOICES][LENGTH];
  static int32_t picks[ROWS];
  for (int i = 0; i < CHOICES * LENGTH; i++) choices[i / LENGTH][i % LENGTH] = (char)(i % 251 + 1);
  for (int i = 0; i < ROWS; i++) picks[i] = i * i % CHOICES;
  char *gathered = reserve(ROWS * PITCH), *copied = reserve(ROWS * PITCH);
  fh_view rows = matrix_of(0, ACL_UINT8, ROWS, LENGTH);
  rows.stride[0] = PITCH;

  fh_operand gather[] = {{rows, FH_WRITE},
                         {matrix_of(1, ACL_UINT8, CHOICES, LENGTH), FH_READ},
                         {matrix_of(2, ACL_INT32, ROWS, 1), FH_READ}};
  run(&(fh_step){FH_PRIM_GATHER, 3, gather, &(fh_indexing){.walks = {FH_WALKS_NONE, 1}}},
      (void *[]){gathered, choices, picks});
  fh_operand copy[] = {{rows, FH_WRITE}, {rows, FH_READ}};
  copy[FH_COPY_FROM].view.slot = 1;
  run(&(fh_step){FH_PRIM_COPY, 2, copy}, (void *[]){copied, gathered});

  assert_int_equal(memcmp(copied, gathered, ROWS * PITCH), 0);
  for (int i = 0; i < ROWS; i++) {
    assert_int_equal(memcmp(copied + i * PITCH, choices[picks[i]], LENGTH), 0);
    assert_memory_equal(copied + i * PITCH + LENGTH, "\0\0", 2);
  }
  munmap(gathered, ROWS * PITCH);
  munmap(copied, ROWS * PITCH);
}

static void overlapping_targets_are_written_in_order(void) {
  enum { ENTRIES = 256, LENGTH = 4096 };
  static char target[ENTRIES + LENGTH];
  static uint8_t values[ENTRIES];
  static const int32_t starts[ENTRIES];
  static fh_operand operands[FH_SPLICE_FIRST_TARGET + ENTRIES];
  operands[FH_SPLICE_UPDATES] = (fh_operand){matrix_of(0, ACL_UINT8, ENTRIES, LENGTH), FH_READ};
  operands[FH_SPLICE_UPDATES].view.stride[0] = 1;
  operands[FH_SPLICE_UPDATES].view.stride[1] = 0;
  operands[FH_SPLICE_WINDOWS] = (fh_operand){list_of(1, ACL_INT32, ENTRIES), FH_READ};
  for (int i = 0; i < ENTRIES; i++) {
    values[i] = i;
    operands[FH_SPLICE_FIRST_TARGET + i] = (fh_operand){list_of(2, ACL_UINT8, LENGTH), FH_WRITE};
    operands[FH_SPLICE_FIRST_TARGET + i].view.offset = i;
  }
  run(&(fh_step){FH_PRIM_SPLICE, FH_COUNT_OF(operands), operands, &(fh_splice){0}},
      (void *[]){values, (void *)starts, target});
  for (int i = 0; i < ENTRIES + LENGTH - 1; i++) {
    assert_int_equal((uint8_t)target[i], fh_min(i, ENTRIES - 1));
  }
}

// Marks the elements of a 3 x 4 tensor.
static void mark(void *context, const fh_view *part) {
  for (int64_t i = 0; i < fh_view_count(part); i++) {
    int64_t offset = part->offset, rest = i;
    for (int axis = 0; axis < part->rank; rest /= part->shape[axis++]) {
      offset += rest % part->shape[axis] * part->stride[axis];
    }
    assert_in_range(offset, 0, 11);
    ((char *)context)[offset] = '#';
  }
}

static void assert_footprint(const fh_step *step, int operand, void *const *bases,
                             const char *wanted) {
  char marks[] = "............";
  fh_primitives[step->prim].footprint(step, operand, (char *const *)bases, mark, marks);
  assert_string_equal(marks, wanted);
}

static void a_bad_index_spares_its_own_block_alone(void) {
  char target[] = "............";
  fh_operand operands[] = {{matrix_of(0, ACL_UINT8, 3, 3), FH_READ},
                           {matrix_of(1, ACL_UINT8, 3, 4), FH_WRITE},
                           {matrix_of(2, ACL_INT64, 1, 3), FH_READ}};
  const fh_step step = {FH_PRIM_SCATTER, 3, operands,
                        &(fh_indexing){.walks = {0, FH_WALKS_NONE}, .picks = {1}, .wraps = true}};
  void *const bases[] = {"abcdefghi", target, (int64_t[]){-1, 4, 1}};
  const fh_fault fault = run(&step, bases);
  assert_memory_equal(
      ((int64_t[]){fault.kind, fault.slot, fault.position, fault.value, fault.limit}),
      ((int64_t[]){FH_FAULT_INDEX, 2, 1, 4, 4}), 5 * sizeof(int64_t));
  assert_string_equal(target, ".c.a.f.d.i.g");
  assert_footprint(&step, FH_INDEXING_INDEXED, bases, ".#.#.#.#.#.#");
}

static void footprints_follow_masks_and_windows(void **state) {
  (void)state;
  fh_operand compress[FH_COMPRESS_OPERANDS] = {{matrix_of(0, ACL_UINT8, 2, 4), FH_WRITE},
                                               {matrix_of(0, ACL_UINT8, 3, 4), FH_READ},
                                               {list_of(1, ACL_BOOL, 3), FH_READ}};
  assert_footprint(&(fh_step){FH_PRIM_COMPRESS, FH_COMPRESS_OPERANDS, compress, &(fh_compress){0}},
                   FH_COMPRESS_FROM, (void *[]){NULL, (char[]){1, 0, 1}}, "####....####");

  // The second entry is disabled, and the third does not fit.
  fh_operand splice[] = {{matrix_of(0, ACL_UINT8, 3, 4), FH_READ},
                         {matrix_of(1, ACL_INT32, 3, 2), FH_READ},
                         {list_of(2, ACL_UINT8, 3), FH_READ},
                         {matrix_of(0, ACL_UINT8, 3, 4), FH_WRITE}};
  const fh_step step = {FH_PRIM_SPLICE, 4, splice, &(fh_splice){-1}};
  void *const bases[] = {NULL, (int32_t[]){1, 2, 0, 4, 3, 2}, (char[]){1, 0, 1}};
  assert_footprint(&step, FH_SPLICE_FIRST_TARGET, bases, ".##..##..##.");
  assert_footprint(&step, FH_SPLICE_UPDATES, bases, "##..........");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_EACH_ISA(indices_reach_past_32_bits),
      ON_EACH_ISA(strides_reach_past_32_bits),
      ON_EACH_ISA(streamed_runs_keep_their_ends),
      ON_EACH_ISA(overlapping_targets_are_written_in_order),
      ON_EACH_ISA(a_bad_index_spares_its_own_block_alone),
      cmocka_unit_test(footprints_follow_masks_and_windows),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
