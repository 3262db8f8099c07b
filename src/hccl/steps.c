#include "hccl/steps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/handle.h"
#include "hccl/communicator.h"
#include "plan/convert.h"
#include "plan/copy.h"

static const char name_prefix[] = "foothill-";

fh_text fh_group_name(const void *handle) {
  fh_text name;
  snprintf(name.text, sizeof name.text, "%s%" PRIxPTR, name_prefix, (uintptr_t)handle);
  return name;
}

fh_group *fh_bind_group(fh_call *call, const char *argument, const void *handle) {
  if (!fh_call_ok(call)) return NULL;
  fh_group *group = fh_handle_object(FH_HANDLE_COMMUNICATOR, handle, call->op->name, argument);
  if (!group) {
    fh_refuse(call, "%s is not an HcclComm, or has been destroyed", argument);
  } else if (fh_is_inherited(group)) {
    fh_refuse(call, "%s belongs to the parent of this process", argument);
  } else if (fh_verdict_on(group)) {
    const fh_verdict *verdict = fh_verdict_on(group);
    call->status = fh_fail(verdict->code, call->op->name, "%s", verdict->text);
  } else {
    fh_call_hold(call, &group->counted);
    call->plan->group = group;
  }
  return fh_call_ok(call) ? group : NULL;
}

fh_group *fh_bind_group_named(fh_call *call, const char *argument, const char *name) {
  const size_t prefix_length = sizeof name_prefix - 1;
  if (strncmp(name, name_prefix, prefix_length) != 0) {
    fh_refuse(call, "%s is \"%.100s\"; expected a name from HcclGetCommName", argument, name);
    return NULL;
  }
  return fh_bind_group(call, argument, (void *)(uintptr_t)strtoull(name + prefix_length, NULL, 16));
}

// With nothing to move, the ranks still meet, so that one which disagrees is found out.
static void add_step(fh_call *call, fh_group *group, fh_pattern pattern, fh_terms terms,
                     const fh_view *from, const fh_view *to) {
  const fh_view *moved = from ? from : to;
  if (!moved || fh_view_count(moved) == 0) pattern = FH_BARRIER;
  const fh_operand operands[] = {fh_reads(from), fh_writes(to)};
  const fh_collective_params params = {group, call->op->name, pattern, .terms = terms};
  fh_add_step(call, FH_PRIM_COLLECTIVE, FH_COLLECTIVE_OPERANDS, operands, &params, sizeof params);
}

static bool is_temporary(const fh_call *call, const fh_view *view) {
  return fh_call_ok(call) && call->plan->slots[view->slot].kind == FH_SLOT_TEMPORARY;
}

// Goes straight into `to` where that has the whole result, and otherwise through a temporary.
static void emit_reduction(fh_call *call, fh_group *group, fh_pattern pattern, fh_terms terms,
                           const fh_view *from, int64_t first, const fh_view *to) {
  const fh_view source =
      fh_dtype_in(from->dtype, FH_HALVES) ? fh_emit_as(call, from, ACL_FLOAT) : *from;
  const int64_t count = fh_view_count(from);
  if (to && to->dtype == source.dtype && fh_view_count(to) == count && fh_view_is_dense(to)) {
    return add_step(call, group, pattern, terms, &source, to);
  }
  const fh_view whole =
      is_temporary(call, &source) ? source : fh_add_temporary(call, source.dtype, 1, &count);
  add_step(call, group, pattern, terms, &source, &whole);
  if (!to) return;
  fh_view part = fh_view_dense(whole.dtype, to->rank, to->shape);
  part.slot = whole.slot;
  part.offset = whole.offset + first;
  fh_emit_convert(call, to, &part);
}

void fh_emit_all_reduce(fh_call *call, fh_group *group, fh_terms terms, const fh_view *from,
                        int64_t first, const fh_view *to) {
  emit_reduction(call, group, FH_ALL_REDUCE, terms, from, first, to);
}

void fh_emit_reduce_to_root(fh_call *call, fh_group *group, fh_terms terms, const fh_view *from,
                            const fh_view *to) {
  emit_reduction(call, group, FH_REDUCE_TO_ROOT, terms, from, 0, to);
}

void fh_emit_broadcast(fh_call *call, fh_group *group, int32_t root, const fh_view *buffer) {
  const bool is_root = group->rank == root;
  add_step(call, group, FH_BROADCAST,
           (fh_terms){fh_view_count(buffer), buffer->dtype, .root = root}, is_root ? buffer : NULL,
           is_root ? NULL : buffer);
}

void fh_emit_own_part(fh_call *call, const fh_view *from, const fh_view *to) {
  if (from->slot != to->slot || from->offset != to->offset) fh_emit_copy(call, to, from);
}

void fh_emit_all_gather(fh_call *call, fh_group *group, const fh_view *from, const fh_view *to) {
  const fh_view own = fh_view_slice(to, 0, group->rank * from->shape[0], from->shape[0], 1);
  fh_emit_own_part(call, from, &own);
  add_step(call, group, FH_ALL_GATHER, (fh_terms){fh_view_count(from), from->dtype}, &own, to);
}

void fh_emit_barrier(fh_call *call, fh_group *group) {
  add_step(call, group, FH_BARRIER, (fh_terms){0}, NULL, NULL);
}

fh_exchange fh_begin_exchange(fh_call *call, fh_group *group, const fh_terms *terms,
                              int32_t most_parts) {
  int32_t *peers = fh_call_allocate(call, most_parts * sizeof *peers);
  const fh_collective_params params = {
      group, call->op->name, FH_EXCHANGE, !terms, terms ? *terms : (fh_terms){0}, peers};
  fh_step *step = fh_add_step(call, FH_PRIM_COLLECTIVE, most_parts, NULL, &params, sizeof params);
  if (step) step->operand_count = 0;
  return (fh_exchange){call, step, peers};
}

static void add_part(fh_exchange *exchange, int32_t peer, fh_operand part) {
  if (!fh_call_ok(exchange->call)) return;
  exchange->peers[exchange->step->operand_count] = peer;
  exchange->step->operands[exchange->step->operand_count++] = part;
}

void fh_exchange_send(fh_exchange *exchange, int32_t peer, const fh_view *part) {
  add_part(exchange, peer, fh_reads(part));
}

void fh_exchange_receive(fh_exchange *exchange, int32_t peer, const fh_view *part) {
  add_part(exchange, peer, fh_writes(part));
}
