// One operand of one work item, and the rules that hold for any operand.
#pragma once

#include "check/allocation.h"
#include "check/report.h"
#include "runtime/observer.h"

// A work item that is being submitted.
typedef struct {
  const fh_work *work;
  fh_stream *stream;  // null for a synchronous call
  fh_lane *lane;      // likewise
  fh_route route;
  const fh_stack *stack;  // of the capture, for a replay
  bool will_run;          // neither refused nor vetoed
  bool is_data_ready;     // the stream's earlier work is over, so its indices can be read
  bool only_moves;        // its current step may read bytes that nothing wrote
} fh_job;

typedef struct {
  const char *argument;
  const fh_slot *slot;  // null for plain bytes
  const char *address;
  fh_allocation *allocation;  // null for the program's own memory
  fh_region region;
} fh_use;

// "self (FLOAT [2, 3])" or "src (24 bytes)".
fh_text fh_use_text(const fh_use *use);

static inline fh_finding fh_finding_for(const fh_job *job, const fh_use *use, fh_finding_kind kind,
                                        const char *fix) {
  return (fh_finding){kind, FH_ERROR, job->work->call, use->argument, job->stack, .fix = fix};
}

// That its allocation is alive, and within the reach of the stream. False if it is not alive.
bool fh_check_allocation(const fh_job *job, const fh_use *use);

bool fh_is_in_bounds(const fh_use *use);

// Both of those, for an operand that the device would touch. Vetoes the job if the memory is not
// the library's to touch.
void fh_check_operand(fh_job *job, const fh_use *use, size_t operand);

// Compares an access to part of the operand with those that it is not ordered after, and logs it.
void fh_check_order(const fh_job *job, const fh_use *use, const fh_region *part, unsigned access);
