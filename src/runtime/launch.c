#include "runtime/launch.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "device/failure.h"
#include "runtime/init.h"
#include "runtime/submit.h"

enum { SLOTS_ON_STACK = 32 };  // only tensor lists have more

fh_status fh_launch_on_stream(const fh_launch *launch, aclrtStream stream) {
  const fh_plan *plan = launch->plan;
  fh_stream *on = NULL;
  aclError status = fh_begin(plan->name);
  if (status) return status;
  if ((status = fh_stream_find(stream, &on))) return status;

  size_t count = (size_t)plan->slot_count;
  char *few[SLOTS_ON_STACK];
  char **memory = count <= SLOTS_ON_STACK ? few : fh_malloc(count * sizeof *memory);
  if (!memory) return fh_out_of_host_memory();
  fh_work work = {
      .kind = FH_WORK_LAUNCH,
      .call = plan->name,
      .operand_count = count,
      .addresses = launch->addresses,
      .memory = memory,
      .launch = {plan, launch->workspace, launch->workspace_size, launch->workspace_wanted}};
  status = fh_submit(on, &work);
  if (memory != few) free(memory);
  return status;
}
