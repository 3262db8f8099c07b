// The map driver's paths, in C so that the sanitizers and the Arm emulator reach them. The
// operators' meanings are tested from tests/ops.

#include <math.h>
#include <string.h>

#include "aclnnop/aclnn_add.h"
#include "base/arith.h"
#include "base/number.h"
#include "device/cpu/map/kernels/map.h"
#include "device/cpu/run.h"
#include "each_isa.h"

#include "../runtime/support.h"

FH_KERNEL_TABLES(fh_fused_kernels, fh_map_fused);

// Its memory ends with its last element, so that AddressSanitizer sees any overrun.
typedef struct {
  fh_dtype dtype;
  int64_t shape[2], stride[2], offset;
  char *data;
  aclTensor *tensor;
} matrix;

typedef enum { DENSE, PADDED, TRANSPOSED, REVERSED, SPACED, ONE_ROW, ONE_COLUMN, LAYOUTS } layout;

static matrix new_matrix(fh_dtype dtype, int rank, int64_t rows, int64_t columns, layout how) {
  const int64_t strides[LAYOUTS][2] = {{columns, 1},     {columns + 3, 1}, {1, rows}, {columns, -1},
                                       {2 * columns, 2}, {0, 1},           {1, 0}};
  matrix m = {dtype,
              {rows, columns},
              {strides[how][0], strides[how][1]},
              how == REVERSED ? columns - 1 : 0};
  const int64_t span = (rows - 1) * m.stride[0] + (columns - 1) * fh_abs(m.stride[1]) + 1;
  m.data = calloc(span, fh_dtype_size(dtype));
  m.tensor = aclCreateTensor(m.shape + 2 - rank, rank, dtype, m.stride + 2 - rank, m.offset,
                             ACL_FORMAT_ND, &span, 1, m.data);
  assert_non_null(m.tensor);
  return m;
}

static void free_matrix(const matrix *m) {
  aclDestroyTensor(m->tensor);
  free(m->data);
}

static int64_t count_of(const matrix *m) { return m->shape[0] * m->shape[1]; }

static char *element(const matrix *m, int64_t i) {
  const int64_t at = m->offset + i / m->shape[1] * m->stride[0] + i % m->shape[1] * m->stride[1];
  return m->data + at * fh_dtype_size(m->dtype);
}

static double value_at(const matrix *m, int64_t i) {
  return fh_number_load(m->dtype, element(m, i)).real;
}

// Multiples of `unit`, from -30 to 30 of them.
static void fill(const matrix *m, uint32_t seed, double unit) {
  for (int64_t i = 0; i < count_of(m); i++) {
    seed = seed * 1664525 + 1013904223;
    fh_number_store(fh_number_from_real(((int)(seed >> 16) % 61 - 30) * unit), m->dtype,
                    element(m, i));
  }
}

static void check_sum(const matrix *a, const matrix *b, int64_t alpha, const matrix *out) {
  fill(a, 1, 1);
  fill(b, 2, 1);
  aclScalar *scalar = aclCreateScalar(&alpha, ACL_INT64);
  uint64_t size;
  aclOpExecutor *executor;
  assert_ok(aclnnAddGetWorkspaceSize(a->tensor, b->tensor, scalar, out->tensor, &size, &executor));
  assert_ok(aclnnAdd(NULL, size, executor, NULL));
  assert_ok(aclrtSynchronizeDevice());
  aclDestroyScalar(scalar);
  for (int64_t i = 0; i < count_of(out); i++) {
    if (value_at(out, i) != value_at(a, i) + (double)alpha * value_at(b, i)) {
      fail_msg("dtype %d: element %d of %d is wrong", out->dtype, (int)i, (int)count_of(out));
    }
  }
}

static void every_pair_of_layouts_adds_up(void) {
  static const fh_dtype dtypes[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_INT8, ACL_INT64};
  static const int64_t shapes[][2] = {{1, 1}, {700, 3}, {67, 131}, {150, 61}, {1, 8200}};
  int turn = 0;
  for (layout in = DENSE; in < LAYOUTS; in++) {
    for (layout out = DENSE; out < ONE_ROW; out++) {
      for (size_t shape = 0; shape < FH_COUNT_OF(shapes); shape++, turn++) {
        const fh_dtype dtype = dtypes[(turn + in) % FH_COUNT_OF(dtypes)];
        const int64_t rows = shapes[shape][0], columns = shapes[shape][1];
        const matrix m[] = {new_matrix(dtype, 2, rows, columns, DENSE),
                            new_matrix(dtype, 2, rows, columns, in),
                            new_matrix(dtype, 2, rows, columns, out)};
        check_sum(&m[0], &m[1], turn % 3 ? 1 : -2, &m[2]);
        for (int i = 0; i < 3; i++) free_matrix(&m[i]);
      }
    }
  }
}

enum { ROWS = 3, COLUMNS = 301 };

// Each operand has a slot of its own, but for the members of a pair. Returns their bytes, end to
// end. The caller frees them.
static char *run_program(const fh_map_program *program, fh_dtype dtype, bool in_pairs, layout last,
                         size_t *bytes) {
  const int count = program->operand_count, members = in_pairs ? 2 : 1;
  matrix m[FH_MAP_MAX_OPERANDS];
  fh_operand operands[FH_MAP_MAX_OPERANDS];
  char *bases[FH_MAP_MAX_OPERANDS];
  for (int i = 0; i < count; i++) {
    const int slot = i / members;
    const bool repeats = slot == program->input_count / members - 1 && !in_pairs;
    if (i % members == 0) {
      m[slot] = new_matrix(dtype, 2, ROWS, COLUMNS * members, repeats ? last : PADDED);
      fill(&m[slot], slot, 0.071);
      bases[slot] = m[slot].data;
    }
    const fh_view view = {
        slot,        dtype,           2,
        i % members, {ROWS, COLUMNS}, {m[slot].stride[0], m[slot].stride[1] * members}};
    operands[i] = i < program->input_count ? fh_reads(&view) : fh_writes(&view);
  }
  fh_map *map = calloc(1, sizeof *map + program->argument_count * sizeof *map->arguments);
  map->program = program;
  for (int i = 0; i < program->argument_count; i++) {
    fh_number_store(fh_number_from_real(0.3 + i), program->ports[count + i].type,
                    &map->arguments[i]);
  }
  fh_fault fault;
  const fh_step step = {FH_PRIM_MAP, count, operands, map};
  assert_ok(fh_cpu_run_step(&(fh_plan){.name = "map"}, &step, bases, &fault));
  free(map);

  const size_t size = fh_dtype_size(dtype);
  char *all = malloc(size * FH_MAP_MAX_OPERANDS * ROWS * COLUMNS);
  *bytes = 0;
  for (int slot = 0; slot < count / members; slot++) {
    for (int64_t i = 0; i < count_of(&m[slot]); i++, *bytes += size) {
      const fh_number value = fh_number_load(dtype, element(&m[slot], i));
      fh_number_store(isnan(value.real) ? fh_number_from_real(NAN) : value, dtype, all + *bytes);
    }
    free_matrix(&m[slot]);
  }
  return all;
}

static void expect_the_interpreters_bits(const fh_map_program *program, fh_dtype dtype,
                                         bool in_pairs, layout last) {
  fh_map_program interpreted = *program;
  interpreted.fused = interpreted.looped = 0;
  size_t bytes;
  char *got = run_program(program, dtype, in_pairs, last, &bytes);
  char *wanted = run_program(&interpreted, dtype, in_pairs, last, &bytes);
  if (memcmp(got, wanted, bytes) != 0) {
    fail_msg("fused program %d, loop %d, on %s", program->fused, program->looped,
             fh_dtype_name(dtype));
  }
  free(got);
  free(wanted);
}

static void every_fused_kernel_matches_the_interpreter(void) {
  static const fh_dtype dtypes[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16};
  assert_non_null(fh_fused_programs[0]);
  const fh_fused_kernel *const *kernels = fh_map_fused[fh_cpu_isa()]->numbered;
  for (const fh_map_program *const *each = fh_fused_programs; kernels && *each; each++) {
    for (int variant = 0; variant < 6; variant++) {
      expect_the_interpreters_bits(*each, dtypes[variant / 2],
                                   kernels[(*each)->fused - 1]->has_pairs,
                                   variant % 2 ? ONE_COLUMN : DENSE);
    }
  }
}

static void every_loop_matches_the_interpreter(void) {
  assert_non_null(fh_looped_programs[0]);
  for (const fh_map_program *const *each = fh_looped_programs; *each; each++) {
    expect_the_interpreters_bits(*each, ACL_FLOAT, false, DENSE);
    expect_the_interpreters_bits(*each, ACL_BF16, false, ONE_COLUMN);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_EACH_ISA(every_pair_of_layouts_adds_up),
      ON_EACH_ISA(every_loop_matches_the_interpreter),
      ON_EACH_ISA(every_fused_kernel_matches_the_interpreter),
  };
  return cmocka_run_group_tests(tests, start_runtime, stop_runtime);
}
