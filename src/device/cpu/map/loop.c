// A compiled loop takes only whole vectors, which halves its code. The rest go through a copy.
#include <string.h>

#include "device/cpu/map/job.h"

void fh_run_loop(const fh_map_job *job, char *const *out, int64_t count, const fh_strip *in) {
  const size_t bytes = count * sizeof(float), left = bytes % FH_MAX_VECTOR_BYTES;
  const size_t whole = bytes - left;
  job->loop(out, whole, in, job->arguments);
  if (left == 0) return;

  const int inputs = job->program->input_count, outputs = job->program->operand_count - inputs;
  char vectors[FH_MAP_MAX_OPERANDS][FH_MAX_VECTOR_BYTES];
  fh_strip last_in[FH_MAP_MAX_OPERANDS];
  char *last_out[FH_MAP_MAX_OPERANDS];
  for (int i = 0; i < inputs; i++) {
    last_in[i] = in[i].uniform ? in[i] : (fh_strip){vectors[i]};
    memset(vectors[i], 0, FH_MAX_VECTOR_BYTES);
    if (!in[i].uniform) memcpy(vectors[i], in[i].data + whole, left);
  }
  for (int i = 0; i < outputs; i++) last_out[i] = vectors[inputs + i];
  job->loop(last_out, FH_MAX_VECTOR_BYTES, last_in, job->arguments);
  for (int i = 0; i < outputs; i++) memcpy(out[i] + whole, last_out[i], left);
}
