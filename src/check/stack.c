// The unwinder takes microseconds, and a launch with its descriptors needs ten stacks. So each
// unwinding also notes how far every return address lies from the next one on the stack. Later
// walks hop by those distances, and are believed if they arrive at a stack that is already known.
#include "check/stack.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#include "check/modules.h"
#include "check/options.h"
#include "check/table.h"

enum { MAX_LIBRARY_FRAMES = 24, LAST_HOP = 1, MAX_STACK_ALIGNMENT = 64 };

extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _etext[] __attribute__((visibility("hidden")));

static fh_table hops;    // bytes to the next return address, or LAST_HOP
static fh_table stacks;  // by the hash of their addresses

static int most_frames = 16;

void fh_deepen_stacks(int frames) {
  if (frames > most_frames) most_frames = frames;
}

typedef struct {
  uintptr_t *pcs;
  uint64_t hash;
  int depth, skipped;
} walk;

// False once the stack is full.
static bool add_frame(walk *walked, uintptr_t pc) {
  if (walked->depth == 0 && pc >= (uintptr_t)__ehdr_start && pc < (uintptr_t)_etext) {
    return ++walked->skipped < MAX_LIBRARY_FRAMES;
  }
  walked->hash = fh_hash(walked->hash, pc);
  walked->pcs[walked->depth++] = pc;
  return walked->depth < most_frames;
}

// A function that aligns its frame has one size for each alignment at which it is entered.
static uint64_t hop_key(uintptr_t pc, const uintptr_t *slot) {
  return fh_hash(pc, (uintptr_t)slot % MAX_STACK_ALIGNMENT << 56);
}

// Null if this is not the thread's own stack.
static const uintptr_t *top_of_stack(const uintptr_t *slot) {
  static _Thread_local struct {
    void *bottom;
    size_t bytes;
  } own;
  pthread_attr_t attributes;
  if (!own.bytes && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &own.bottom, &own.bytes);
    pthread_attr_destroy(&attributes);
  }
  const bool is_own = (uintptr_t)slot - (uintptr_t)own.bottom < own.bytes;
  return is_own ? (const uintptr_t *)((char *)own.bottom + own.bytes) : NULL;
}

__attribute__((no_sanitize("address", "thread"))) static const fh_stack *hop_from(
    const uintptr_t *slot) {
  const uintptr_t *top = top_of_stack(slot);
  if (!top) return NULL;
  uintptr_t pcs[FH_MAX_FRAMES];
  walk walked = {pcs, .hash = 1};
  while (add_frame(&walked, *slot - 1)) {
    const fh_table_entry *hop = fh_table_find(&hops, hop_key(*slot, slot));
    if (!hop) return NULL;
    if (hop->number == LAST_HOP) break;
    slot += hop->number / sizeof *slot;
    if (slot >= top) return NULL;
  }
  const fh_table_entry *known = fh_table_find(&stacks, walked.hash);
  return known ? known->pointer : NULL;
}

typedef struct {
  walk walked;
  uintptr_t first_pc;  // frames before it are the checker's own; 0 for the one that faulted
  bool has_begun;
  const uintptr_t *slot;     // where the latest return address is stored, if that is known
  const uintptr_t *pointer;  // the stack pointer of the latest frame
} unwinding;

// A callee keeps its return address at the top of its frame, or else wherever its compiler likes.
__attribute__((no_sanitize("address", "thread"))) static const uintptr_t *find_slot(
    const uintptr_t *bottom, const uintptr_t *top, uintptr_t pc) {
  if (!top || top <= bottom || top > top_of_stack(bottom)) return NULL;
  if (top[-1] == pc) return top - 1;
  const uintptr_t *found = NULL;
  for (const uintptr_t *slot = bottom; slot < top; slot++) {
    if (*slot != pc) continue;
    if (found) return NULL;
    found = slot;
  }
  return found;
}

static void note_hop(const uintptr_t *slot, uint64_t bytes) {
  fh_table_enter(&hops, hop_key(*slot, slot))->number = bytes;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument) {
  unwinding *state = argument;
  int faulted = 0;
  const uintptr_t pc = _Unwind_GetIPInfo(context, &faulted);
  const uintptr_t *pointer = (const uintptr_t *)_Unwind_GetCFA(context);
  if (!pc) return _URC_END_OF_STACK;
  if (!state->has_begun) {
    state->has_begun = state->first_pc ? pc == state->first_pc : faulted;
    if (!state->has_begun) return _URC_NO_REASON;
  } else if (state->first_pc) {
    const uintptr_t *slot = find_slot(state->pointer, pointer, pc);
    if (slot && state->slot) note_hop(state->slot, (slot - state->slot) * sizeof *slot);
    state->slot = slot;
  }
  state->pointer = pointer;
  if (add_frame(&state->walked, pc - !faulted)) return _URC_NO_REASON;
  state->slot = NULL;
  return _URC_END_OF_STACK;
}

static fh_stack *keep(const walk *walked) {
  const size_t bytes = walked->depth * sizeof *walked->pcs;
  fh_stack *kept = fh_check_need(malloc(sizeof *kept + bytes));
  *kept = (fh_stack){walked->depth, memcpy(kept + 1, walked->pcs, bytes),
                     .is_cut = walked->depth == most_frames,
                     .is_clients = walked->depth > 0 && fh_is_client(fh_module_at(walked->pcs[0]))};
  return kept;
}

static const fh_stack *unwind_from(const uintptr_t *slot) {
  uintptr_t pcs[FH_MAX_FRAMES];
  unwinding state = {{pcs, .hash = 1}, .first_pc = slot ? *slot : 0, .slot = slot};
  _Unwind_Backtrace(visit_frame, &state);
  if (state.has_begun && state.slot) note_hop(state.slot, LAST_HOP);
  fh_table_entry *entry = fh_table_enter(&stacks, state.walked.hash);
  if (!entry->pointer) entry->pointer = keep(&state.walked);
  return entry->pointer;
}

// The client runs a backward pass on a thread of its own, while the program's waits for it.
static const fh_stack *with_python(const fh_stack *native) {
  static const fh_python_stack *latest;
  const fh_python_stack *own = fh_python_stack_here(most_frames);
  if (own) latest = own;
  if (!own && !(latest && native->is_clients)) return native;
  const uint64_t key = fh_hash(fh_hash(!own, (uintptr_t)native), (uintptr_t)latest);
  fh_table_entry *entry = fh_table_enter(&stacks, key);
  if (entry->pointer) return entry->pointer;
  fh_stack *both = entry->pointer = fh_check_need(malloc(sizeof *both));
  *both = *native;
  both->python = latest;
  both->is_borrowed = !own;
  return both;
}

__attribute__((noinline)) const fh_stack *fh_stack_here(void) {
  const uintptr_t *slot = (const uintptr_t *)__builtin_frame_address(0) + 1;
  const fh_stack *volatile stack = hop_from(slot);  // a tail call would give up the slot
  if (!stack) stack = unwind_from(slot);
  return with_python(stack);
}

const fh_stack *fh_stack_of_fault(void) { return with_python(unwind_from(NULL)); }
