// One item of a stream's work, as devices, observers and graphs all see it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "acl/acl_base.h"
#include "base/counted.h"
#include "prim/plan.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fh_signal fh_signal;
typedef struct fh_work fh_work;

typedef enum fh_work_kind {
  FH_WORK_LAUNCH,  // operands: the plan's slots
  FH_WORK_COPY,    // operands: destination, source
  FH_WORK_FILL,    // operand: destination
  FH_WORK_RECORD,
  FH_WORK_WAIT,
  FH_WORK_HOST,
} fh_work_kind;

enum { FH_DESTINATION, FH_SOURCE };

// `rows` runs of `width` bytes, neither of them 0.
typedef struct fh_transfer {
  size_t width, rows;
  size_t pitch[2];
  bool pageable[2];  // host memory that is not pinned. A pageable source is consumed by `submit`
  uint8_t value;     // of a fill
} fh_transfer;

// From an operand's address to the end of its last row.
static inline int64_t fh_transfer_reach(const fh_transfer *transfer, size_t operand) {
  return (int64_t)((transfer->rows - 1) * transfer->pitch[operand] + transfer->width);
}

// Why a launch failed while it ran.
typedef struct fh_fault_report {
  aclError code;  // ACL_ERROR_RT_VECTOR_CORE_EXCEPTION for bad data, which `fault` then describes
  fh_fault fault;
  const char *operator_name;
  fh_text text;
} fh_fault_report;

// Told on the thread that runs a work item, by a device that runs it on the host.
typedef struct fh_witness {
  void (*starting)(const fh_work *work);
  void (*finished)(const fh_work *work, const fh_fault_report *fault);  // null if there was none
} fh_witness;

struct fh_work {
  fh_work_kind kind;
  bool skipped_after_fault;  // not run while its queue holds a fault
  const char *call;          // the public function that made it
  uint64_t sequence;         // its place in its stream, from 1
  size_t operand_count;
  void *const *addresses;  // as the program gave them
  char **memory;  // as the device uses them; it may overwrite those of slots that are not arguments
  union {
    struct {
      const fh_plan *plan;
      void *workspace;  // never touched: these three are for observers
      uint64_t workspace_size, workspace_wanted;
    } launch;
    fh_transfer transfer;
    fh_signal *signal;
    struct {
      void (*function)(void *);
      void *argument;
    } host;
  };
  fh_counted *owner;  // keeps `signal` or `host.argument` alive; may be null
  const fh_witness *witness;
  void *observer_data;
  fh_work *next;  // for whoever holds a kept item
};

// Null unless the work waits for other ranks.
static inline struct fh_group *fh_group_of(const fh_work *work) {
  return work->kind == FH_WORK_LAUNCH ? work->launch.plan->group : NULL;
}

// A copy that outlives the call that submitted `work`, with the bytes of a pageable source. Null if
// memory ran out.
fh_work *fh_work_keep(const fh_work *work);
void fh_work_drop(fh_work *kept);
size_t fh_work_staged_bytes(const fh_work *work);

// Whether any kept copy has a pageable destination, so that pageable bytes may be yet to arrive.
bool fh_pageable_writes_pending(void);

// Calls a host function, which must not wait for work: it could be waiting for itself.
void fh_call_host_function(void (*function)(void *), void *argument);
bool fh_in_host_function(void);

#ifdef __cplusplus
}
#endif
