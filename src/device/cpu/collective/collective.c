// A group moves host memory itself.
#include "prim/collective.h"

#include "device/cpu/driver.h"

static void run(const fh_step *step, const fh_cpu_context *context) {
  const fh_collective_params *params = step->params;
  *context->status = params->group->run(step, context->bases);
}

const fh_cpu_driver fh_cpu_collective = {run};
