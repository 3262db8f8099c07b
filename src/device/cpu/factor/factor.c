// LAPACK works on one thread, so the threads share the batch.
#include "prim/factor.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/module.h"
#include "base/number.h"
#include "device/cpu/driver.h"
#include "device/cpu/factor/lapack.h"
#include "device/cpu/pool.h"
#include "device/failure.h"

typedef struct {
  fh_counted counted;
  const fh_lapack *lapack;
} routines;

// One matrix's share of a step.
typedef struct {
  const fh_lapack *lapack;
  const fh_step *step;
  const fh_factor_params *params;
  int m, n, lwork;
  void *a, *values, *left, *right, *work;
  int *info;
} problem;

static int extent(const problem *p, int operand, int axis) {
  return p->step->operands[operand].access ? (int)p->step->operands[operand].view.shape[axis] : 1;
}

static fh_dtype dtype_of(const problem *p) { return p->step->operands[FH_FACTOR_A].view.dtype; }

static void lu(const problem *p) {
  p->lapack->getrf(&p->m, &p->n, p->a, &p->m, p->values, p->info);
}

static void invert(const problem *p) {
  lu(p);
  if (*p->info == 0) p->lapack->getri(&p->n, p->a, &p->m, p->values, p->work, &p->lwork, p->info);
}

static void cholesky(const problem *p) {
  p->lapack->potrf(p->params->upper ? "U" : "L", &p->n, p->a, &p->m, p->info, 1);
}

static void qr(const problem *p) {
  p->lapack->geqrf(&p->m, &p->n, p->a, &p->m, p->values, p->work, &p->lwork, p->info);
}

static void form_q(const problem *p) {
  const int k = extent(p, FH_FACTOR_VALUES, 1);
  p->lapack->orgqr(&p->m, &p->n, &k, p->a, &p->m, p->values, p->work, &p->lwork, p->info);
}

static void svd(const problem *p) {
  const int ldu = extent(p, FH_FACTOR_LEFT, 1), ldvt = extent(p, FH_FACTOR_RIGHT, 1);
  const bool is_full = extent(p, FH_FACTOR_LEFT, 2) == p->m && ldvt == p->n;
  const char *vectors = !p->left ? "N" : is_full ? "A" : "S";
  const int lwork = p->lwork - (int)fh_factor_integer_work(p->m, p->n);
  void *integers = (char *)p->work + (int64_t)lwork * fh_dtype_size(dtype_of(p));
  p->lapack->gesdd(vectors, &p->m, &p->n, p->a, &p->m, p->values, p->left, &ldu, p->right, &ldvt,
                   p->work, &lwork, integers, p->info, 1);
}

static void substitute(const problem *p) {
  const int columns = extent(p, FH_FACTOR_RIGHT, 2);
  double one[2];
  fh_number_store(fh_number_from_integer(1), dtype_of(p), one);
  p->lapack->trsm("L", p->params->upper ? "U" : "L", "N", p->params->unit_diagonal ? "U" : "N",
                  &p->m, &columns, one, p->a, &p->m, p->right, &p->m, 1, 1, 1, 1);
  *p->info = 0;
}

static void (*const jobs[])(const problem *) = {
    [FH_FACTOR_LU] = lu,
    [FH_FACTOR_INVERT] = invert,
    [FH_FACTOR_CHOLESKY] = cholesky,
    [FH_FACTOR_QR] = qr,
    [FH_FACTOR_FORM_Q] = form_q,
    [FH_FACTOR_SVD] = svd,
    [FH_FACTOR_SUBSTITUTE] = substitute,
};

typedef struct {
  const fh_step *step;
  char *const *bases;
} launch;

static void *entry(const launch *job, int operand, int64_t index) {
  if (!job->step->operands[operand].access) return NULL;
  const fh_view member = fh_view_select(&job->step->operands[operand].view, 0, index);
  return fh_view_data(&member, job->bases);
}

static void run_lanes(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const launch *job = context;
  const fh_step *step = job->step;
  const int64_t *shape = step->operands[FH_FACTOR_A].view.shape;
  const int64_t *workspace = step->operands[FH_FACTOR_WORKSPACE].view.shape;
  problem p = {((const routines *)step->prepared)->lapack, step, step->params};
  p.m = (int)shape[1], p.n = (int)shape[2], p.lwork = (int)workspace[1];
  for (int64_t lane = begin; lane < end; lane++) {
    p.work = entry(job, FH_FACTOR_WORKSPACE, lane);
    for (int64_t i = lane * shape[0] / workspace[0]; i < (lane + 1) * shape[0] / workspace[0];
         i++) {
      p.a = entry(job, FH_FACTOR_A, i);
      p.values = entry(job, FH_FACTOR_VALUES, i);
      p.left = entry(job, FH_FACTOR_LEFT, i);
      p.right = entry(job, FH_FACTOR_RIGHT, i);
      p.info = entry(job, FH_FACTOR_STATUS, i);
      jobs[p.params->job](&p);
    }
  }
}

static void run_factor(const fh_step *step, const fh_cpu_context *context) {
  const fh_view *a = &step->operands[FH_FACTOR_A].view;
  const int64_t lanes = step->operands[FH_FACTOR_WORKSPACE].view.shape[0];
  const double nanoseconds = (double)fh_view_count(a) * (10 + 0.05 * (double)a->shape[2]);
  fh_parallel_for(lanes, fh_grain_for(nanoseconds / (double)lanes), run_lanes,
                  &(launch){step, context->bases});
}

static void destroy(fh_counted *counted) { free(counted); }

static aclError prepare_factor(const fh_step *step, fh_counted **prepared) {
  const fh_lapack *by_dtype = fh_module_symbol("lapack", "foothill_lapack", 0);
  if (!by_dtype) {
    return fh_reject(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                     "LAPACK did not load: %s. Install libopenblas-serial-dev, and build again",
                     dlerror());
  }
  routines *found = fh_malloc(sizeof *found);
  if (!found) return fh_out_of_host_memory();
  *found = (routines){{1, destroy}, &by_dtype[step->operands[FH_FACTOR_A].view.dtype]};
  *prepared = &found->counted;
  return ACL_SUCCESS;
}

const fh_cpu_driver fh_cpu_factor = {run_factor, .prepare = prepare_factor};
