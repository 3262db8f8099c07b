// The groups take turns, and each one's product shares out its own work.
#include "prim/grouped.h"

#include "device/cpu/driver.h"

static void run(const fh_step *step, const fh_cpu_context *context) {
  const fh_grouped_params *params = step->params;
  const fh_cpu_driver *driver = params->product == FH_PRIM_QUANT_GEMM ? &fh_cpu_quant_gemm
                                : params->product == FH_PRIM_INT_GEMM ? &fh_cpu_int_gemm
                                                                      : &fh_cpu_gemm;
  for (int64_t group = 0; group < fh_group_count(step); group++) {
    fh_group_step found;
    if (fh_find_group(step, group, context->bases, &found)) driver->run(&found.step, context);
  }
}

const fh_cpu_driver fh_cpu_grouped = {run};
