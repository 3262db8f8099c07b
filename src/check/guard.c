#include "check/guard.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

#include "base/arith.h"
#include "check/pages.h"
#include "check/report.h"
#include "device/work.h"

enum { LARGE_RUN_PAGES = 4 };

typedef enum { OPEN, READ_ONLY, CLOSED } level;

typedef struct fh_guard {
  fh_allocation *allocation;
  LIST_ENTRY(fh_guard) link;  // while any page is protected
  int64_t first, end;         // the pages outside these are open
  uint8_t *wanted;
  uint8_t levels[];
} fh_guard;

static LIST_HEAD(, fh_guard) active;

static int64_t page_of(const fh_allocation *pinned, int64_t address) {
  return (address - (intptr_t)pinned->address) / (int64_t)fh_page_bytes();
}

static int64_t page_count(const fh_allocation *pinned) {
  return fh_ceil_div((int64_t)pinned->bytes, (int64_t)fh_page_bytes());
}

// Gives pages [first, end) their wanted levels, with one system call for each run that changes.
static void apply(fh_guard *guard, int64_t first, int64_t end) {
  static const int protections[] = {PROT_READ | PROT_WRITE, PROT_READ, PROT_NONE};
  for (int64_t page = first; page < end; page++) {
    if (guard->levels[page] == guard->wanted[page]) continue;
    const int64_t start = page;
    while (page + 1 < end && guard->wanted[page + 1] == guard->wanted[start]) page++;
    const size_t pages = page + 1 - start;
    if (mprotect(guard->allocation->address + start * fh_page_bytes(), pages * fh_page_bytes(),
                 protections[guard->wanted[start]]) != 0) {
      fh_check_give_up("cannot guard pinned memory; raise vm.max_map_count");
    }
    memset(guard->levels + start, guard->wanted[start], pages);
  }
}

// A system call fails on a protected page, and raises no signal. So a large run leaves open the
// pages that it shares with the rest of its buffer, which may be being read from a file.
static fh_span pages_for(const fh_allocation *pinned, const fh_region *region) {
  const int64_t start = (intptr_t)pinned->address, page = (int64_t)fh_page_bytes();
  const int64_t first = fh_max(fh_first_byte(region) - start, 0), end = fh_end_byte(region) - start;
  const bool is_large = region->rank == 0 && end - first >= LARGE_RUN_PAGES * page;
  fh_span pages = {is_large ? fh_ceil_div(first, page) : first / page,
                   is_large ? end / page : fh_ceil_div(end, page)};
  if (end >= (int64_t)pinned->bytes) pages.end = page_count(pinned);
  return pages;
}

// Returns the pages that the access concerns.
static fh_span want_for(fh_guard *guard, const fh_access *access) {
  const fh_span pages = pages_for(guard->allocation, &access->region);
  if (pages.begin >= pages.end) return (fh_span){0, 0};
  for (int64_t page = pages.begin; page < pages.end; page++) {
    guard->wanted[page] = fh_max(guard->wanted[page], access->writes ? CLOSED : READ_ONLY);
  }
  if (guard->first == guard->end) {
    LIST_INSERT_HEAD(&active, guard, link);
    guard->first = guard->end = pages.begin;
  }
  guard->first = fh_min(guard->first, pages.begin);
  guard->end = fh_max(guard->end, pages.end);
  return pages;
}

void fh_guard_access(fh_allocation *pinned, const fh_access *access) {
  if (!pinned->guard) {
    pinned->guard = fh_check_need(calloc(1, sizeof(fh_guard) + 2 * page_count(pinned)));
    pinned->guard->allocation = pinned;
    pinned->guard->wanted = pinned->guard->levels + page_count(pinned);
  }
  const fh_span pages = want_for(pinned->guard, access);
  apply(pinned->guard, pages.begin, pages.end);
}

static void deactivate(fh_guard *guard) {
  if (guard->first != guard->end) LIST_REMOVE(guard, link);
  guard->first = guard->end = 0;
}

void fh_guard_drop(fh_allocation *allocation) {
  if (allocation->guard) deactivate(allocation->guard);
  free(allocation->guard);
  allocation->guard = NULL;
}

static bool is_watched(const fh_access *access) { return !access->graph && !access->is_excused; }

static bool want_again(void *guard, fh_access *access) {
  if (is_watched(access)) want_for(guard, access);
  return false;
}

static void refresh(fh_guard *guard) {
  const int64_t first = guard->first, end = guard->end;
  memset(guard->wanted + first, OPEN, end - first);
  deactivate(guard);
  fh_history_find(guard->allocation->history, NULL, NULL, want_again, guard);
  apply(guard, first, end);
}

// A guard that stays active moves to the head of the list, behind this walk.
void fh_guards_refresh(void) {
  for (fh_guard *guard = LIST_FIRST(&active), *next; guard; guard = next) {
    next = LIST_NEXT(guard, link);
    refresh(guard);
  }
}

typedef struct {
  fh_region byte;
  bool is_store;
} touch;

static bool is_offended(void *context, fh_access *access) {
  const touch *touched = context;
  return is_watched(access) && fh_access_conflicts(access, &touched->byte, touched->is_store);
}

static void report_touch(const fh_allocation *pinned, const char *address, const fh_access *user,
                         const fh_stack *stack) {
  fh_report_finding(
      &(fh_finding){FH_MISSING_SYNC, user->is_guessed ? FH_WARNING : FH_ERROR, "host",
                    .stack = stack, .other = user->stack, .other_label = "the work was queued",
                    .fix = "first synchronise the stream, or an event recorded after that work"},
      "a %s touches byte %td of a pinned buffer that %s, queued on stream %d, may still be %s as "
      "%s",
      user->writes ? "load or store" : "store", address - pinned->address, user->call,
      user->stream_id, user->writes ? "writing" : "reading", user->argument);
}

// A closed page is first made read-only: only if the access faults again is it known to be a store.
fh_touch_verdict fh_guard_fault(fh_allocation *pinned, char *address, bool may_be_store) {
  fh_guard *guard = pinned->guard;
  const int64_t page = page_of(pinned, (intptr_t)address);
  const level found = guard ? guard->levels[page] : OPEN;
  if (found == OPEN || (found == READ_ONLY && !may_be_store)) return FH_TOUCH_UNGUARDED;

  touch touched = {fh_region_of_rows(address, 1, 1, 1), .is_store = found == READ_ONLY};
  // A host function comes before whatever its stream has queued since.
  const bool is_in_order = fh_in_host_function();
  fh_access *user =
      is_in_order ? NULL
                  : fh_history_find(pinned->history, NULL, &touched.byte, is_offended, &touched);
  if (user) {
    report_touch(pinned, address, user, fh_stack_of_fault());
    user->is_excused = true;
    refresh(guard);
    return FH_TOUCH_SETTLED;
  }
  guard->wanted[page] = found - 1;
  apply(guard, page, page + 1);
  return is_in_order ? FH_TOUCH_SETTLED : FH_TOUCH_INNOCENT;
}
