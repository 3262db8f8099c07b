// Columns of B are independent. Each task solves a panel of them, which it keeps in its scratch.
#include "prim/solve.h"

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"
#include "device/cpu/solve/kernels/solve.h"

FH_KERNEL_TABLES(fh_solve_kernels, fh_solve_kernel_sets);

enum {
  PANEL_ROW_BYTES = 256,
  A_ROW_BYTES = FH_SOLVE_MAX_ORDER * sizeof(double),
  PANEL_BYTES = FH_SCRATCH_BYTES - A_ROW_BYTES,
};

typedef struct {
  fh_dtype type;
  bool unit_diagonal;
  fh_rows a, b, x;
  int64_t order;
  fh_tiling panels;
} systems;

// Equations [i, i + count) of the system that starts at `first_row`.
static void solve_rows(const systems *job, fh_tile tile, int64_t first_row, int64_t i, int count,
                       char *scratch) {
  char *panel = scratch + A_ROW_BYTES;
  const int64_t pitch = tile.width * job->x.compute_size;
  const void *a[FH_SOLVE_STACK];
  for (int64_t row = i; row < i + count; row++) {
    char *buffer = scratch + (row - i) * job->order * job->a.compute_size;
    a[row - i] = fh_row_read(&job->a, fh_row(&job->a, first_row + row), 0, row + 1, buffer);
    fh_row_gather(&job->b, fh_row(&job->b, first_row + row), tile.start, tile.width,
                  panel + row * pitch);
  }
  fh_solve_kernel_sets[fh_cpu_isa()]->substitute(job->type, panel, tile.width, a, i, count,
                                                 job->unit_diagonal);
  for (int64_t row = i; row < i + count; row++) {
    fh_row_scatter(&job->x, fh_row(&job->x, first_row + row), tile.start, tile.width,
                   panel + row * pitch);
  }
}

static void solve_panels(void *context, int64_t begin, int64_t end, void *scratch) {
  const systems *job = context;
  const bool has_room = FH_SOLVE_STACK * job->order * job->a.compute_size <= A_ROW_BYTES;
  for (int64_t item = begin; item < end; item++) {
    const fh_tile tile = fh_tile_at(&job->panels, item % job->panels.count);
    for (int64_t i = 0; i < job->order;) {
      const int count = has_room && i + FH_SOLVE_STACK <= job->order ? FH_SOLVE_STACK : 1;
      solve_rows(job, tile, item / job->panels.count * job->order, i, count, scratch);
      i += count;
    }
  }
}

static void run_solve(const fh_step *step, const fh_cpu_context *context) {
  systems job;
  job.type = step->operands[FH_SOLVE_X].view.dtype;
  job.unit_diagonal = ((const fh_solve_params *)step->params)->unit_diagonal;
  fh_rows_open(&job.a, &step->operands[FH_SOLVE_A], context->bases, 1, job.type);
  fh_rows_open(&job.b, &step->operands[FH_SOLVE_B], context->bases, 1, job.type);
  fh_rows_open(&job.x, &step->operands[FH_SOLVE_X], context->bases, 1, job.type);
  job.order = job.a.inner.count;
  const int64_t row_bytes = fh_min(PANEL_ROW_BYTES, PANEL_BYTES / job.order);
  job.panels = fh_tiling_of(&job.x.inner, row_bytes / job.x.compute_size);
  const int64_t batch = job.x.outer.count / job.order;
  const double nanoseconds = (double)job.order * (30 + 0.5 * (double)job.order);
  fh_parallel_for(batch * job.panels.count, fh_grain_for(nanoseconds), solve_panels, &job);
}

const fh_cpu_driver fh_cpu_solve = {run_solve};
