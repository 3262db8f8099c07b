#include "ops/reduction/arguments.h"
#include "ops/reduction/reduction.ops.h"
#include "prim/scan.h"

void fh_plan_cumsum(fh_call *call, const fh_cumsum_args *args) {
  fh_view rows, sums;
  if (fh_expect_dtype(call, args->out, args->dtype) &&
      fh_rows_along(call, args->dim, args->self, args->out, &rows, &sums)) {
    const fh_view terms = fh_emit_terms(call, &rows, args->dtype);
    const fh_operand operands[] = {fh_reads(&terms), fh_writes(&sums)};
    fh_add_step(call, FH_PRIM_SCAN, FH_SCAN_OPERANDS, operands, NULL, 0);
  }
}
