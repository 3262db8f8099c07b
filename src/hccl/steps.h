// The collectives, as steps of a plan: for HCCL's own calls, and for operators that communicate.
// Views are dense unless it says otherwise. A plan has one group.
#pragma once

#include "plan/call.h"
#include "prim/collective.h"

// The communicator with this handle or name, or null after refusing the call.
fh_group *fh_bind_group(fh_call *call, const char *argument, const void *handle);
fh_group *fh_bind_group_named(fh_call *call, const char *argument, const char *name);

// "foothill-" and the handle in hexadecimal.
fh_text fh_group_name(const void *handle);

// Reduces `from` over the ranks, and puts in `to`, of any dtype and layout, the part of the result
// that starts at element `first`. FLOAT16 and BF16 are reduced in FLOAT. A temporary `from` is
// spent.
void fh_emit_all_reduce(fh_call *call, fh_group *group, fh_terms terms, const fh_view *from,
                        int64_t first, const fh_view *to);

// `to` is null but at the root.
void fh_emit_reduce_to_root(fh_call *call, fh_group *group, fh_terms terms, const fh_view *from,
                            const fh_view *to);

void fh_emit_broadcast(fh_call *call, fh_group *group, int32_t root, const fh_view *buffer);

// `to` is the ranks' `from`, joined along the first axis. `from` need not be dense.
void fh_emit_all_gather(fh_call *call, fh_group *group, const fh_view *from, const fh_view *to);

void fh_emit_barrier(fh_call *call, fh_group *group);

// Sends and receives that proceed together. With `terms`, every rank must take part.
typedef struct {
  fh_call *call;
  fh_step *step;
  int32_t *peers;
} fh_exchange;

fh_exchange fh_begin_exchange(fh_call *call, fh_group *group, const fh_terms *terms,
                              int32_t most_parts);
void fh_exchange_send(fh_exchange *exchange, int32_t peer, const fh_view *part);
void fh_exchange_receive(fh_exchange *exchange, int32_t peer, const fh_view *part);

// A copy within this rank, unless the two are the same view.
void fh_emit_own_part(fh_call *call, const fh_view *from, const fh_view *to);
