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

static void solve_panels(void *context, int64_t begin, int64_t end, void *scratch) {
  const systems *job = context;
  const fh_solve_kernels *kernels = fh_solve_kernel_sets[fh_cpu_isa()];
  char *panel = (char *)scratch + A_ROW_BYTES;
  for (int64_t item = begin; item < end; item++) {
    const fh_tile tile = fh_tile_at(&job->panels, item % job->panels.count);
    const int64_t first_row = item / job->panels.count * job->order;
    for (int64_t i = 0; i < job->order; i++) {
      char *unknowns = panel + i * tile.width * job->x.compute_size;
      const void *a = fh_row_read(&job->a, fh_row(&job->a, first_row + i), 0, i + 1, scratch);
      fh_row_gather(&job->b, fh_row(&job->b, first_row + i), tile.start, tile.width, unknowns);
      kernels->substitute(job->type, panel, tile.width, a, i, job->unit_diagonal);
      fh_row_scatter(&job->x, fh_row(&job->x, first_row + i), tile.start, tile.width, unknowns);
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
