#include "runtime/launch.h"

#include "base/recycle.h"
#include "device/failure.h"
#include "runtime/init.h"
#include "runtime/runtime.h"
#include "runtime/submit.h"

enum { SLOTS_ON_STACK = 32 };  // only tensor lists have more

fh_status fh_begin_launch(const char *call, const fh_backend **backend) {
  const fh_status status = fh_begin(call);
  *backend = fh_runtime.backend;
  return status;
}

fh_status fh_launch_on_stream(const fh_launch *launch, aclrtStream stream) {
  const fh_plan *plan = launch->plan;
  fh_stream *on = NULL;
  aclError status = fh_stream_find(stream, &on);
  if (status) return status;

  size_t count = (size_t)plan->slot_count;
  char *few[SLOTS_ON_STACK];
  char **memory = count <= SLOTS_ON_STACK ? few : fh_take_block(count * sizeof *memory);
  if (!memory) return fh_out_of_host_memory();
  fh_work work = {
      .kind = FH_WORK_LAUNCH,
      .call = plan->name,
      .operand_count = count,
      .addresses = launch->addresses,
      .memory = memory,
      .launch = {plan, launch->workspace, launch->workspace_size, launch->workspace_wanted}};
  status = fh_submit(on, &work);
  if (memory != few) fh_give_block(memory);
  return status;
}
