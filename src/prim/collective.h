// collective: what the ranks of a group do together. It waits for other processes, so a plan that
// has one names its group, and never runs on the thread that submits it.
//
// All operands are dense. Reductions are of integers, which wrap, or of FLOAT or DOUBLE, where a
// NaN wins. Every rank gets the same bits.
#pragma once

#include <pthread.h>

#include "prim/step.h"

typedef enum {
  FH_ALL_REDUCE,      // FROM, TO: perhaps the same view
  FH_REDUCE_TO_ROOT,  // the same; only the root's TO holds the result
  FH_BROADCAST,       // FROM at the root, TO elsewhere
  FH_ALL_GATHER,      // TO has a part for each rank, and FROM is this rank's part of it
  FH_BARRIER,
  FH_EXCHANGE,  // any number of operands: each is sent if it is read, and otherwise received
} fh_pattern;

enum { FH_COLLECTIVE_FROM, FH_COLLECTIVE_TO, FH_COLLECTIVE_OPERANDS };

typedef enum { FH_RANKS_SUM, FH_RANKS_PRODUCT, FH_RANKS_MAX, FH_RANKS_MIN } fh_rank_reduction;

// What the ranks must agree on, in the terms of the program's call. Zero where it does not apply.
typedef struct {
  int64_t count;
  fh_dtype dtype;
  fh_rank_reduction reduction;
  int32_t root;
} fh_terms;

typedef struct fh_group fh_group;

typedef struct {
  fh_group *group;
  const char *call;
  fh_pattern pattern;
  bool is_pairwise;  // an exchange that only its peers take part in
  fh_terms terms;
  const int32_t *peers;  // of an exchange's operands; none is this rank
} fh_collective_params;

struct fh_group {
  fh_counted counted;
  int32_t rank, size;
  // Blocks until this rank's part is over. A failure sets the error text, and ends the group.
  aclError (*run)(const fh_step *step, char *const *bases);

  // The runtime's, to run a group's work in the order of submission, whatever its streams.
  pthread_mutex_t order;
  fh_counted *latest;
  bool is_closed;
};
