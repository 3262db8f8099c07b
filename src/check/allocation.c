#include "check/allocation.h"

#include <search.h>
#include <string.h>

#include "check/options.h"

enum { RECENT = 8 };

static void *tree;
static fh_allocation *recent[RECENT];

static int compare(const void *left, const void *right) {
  const fh_allocation *a = left, *b = right;
  return a->end <= b->first ? -1 : b->end <= a->first;
}

void fh_allocation_enter(fh_allocation *allocation) {
  fh_check_need(tsearch(allocation, &tree, compare));
}

void fh_allocation_remove(fh_allocation *allocation) {
  tdelete(allocation, &tree, compare);
  memset(recent, 0, sizeof recent);
}

bool fh_overlaps_an_allocation(const fh_allocation *candidate) {
  return tfind(candidate, &tree, compare) != NULL;
}

fh_allocation *fh_allocation_at(const void *address) {
  static unsigned turn;
  const uintptr_t at = (uintptr_t)address;
  for (int i = 0; i < RECENT; i++) {
    if (recent[i] && recent[i]->first <= at && at < recent[i]->end) return recent[i];
  }
  fh_allocation **node = tfind(&(fh_allocation){.first = at, .end = at + 1}, &tree, compare);
  return node ? recent[turn++ % RECENT] = *node : NULL;
}

// glibc has twalk_r, which would pass it, only from 2.30.
static void (*visitor)(fh_allocation *);

static void visit_node(const void *node, VISIT order, int depth) {
  (void)depth;
  if (order == postorder || order == leaf) visitor(*(fh_allocation *const *)node);
}

void fh_visit_allocations(void (*visit)(fh_allocation *)) {
  visitor = visit;
  twalk(tree, visit_node);
}

bool fh_is_mapped(const fh_allocation *reservation, int64_t first, int64_t end,
                  const fh_stretch **stretch) {
  for (*stretch = reservation->stretches; *stretch; *stretch = (*stretch)->next) {
    if ((*stretch)->end <= first) continue;
    if ((*stretch)->first > first) break;
    if ((*stretch)->unmapped) return false;
    first = (*stretch)->end;
    if (first >= end) return true;
  }
  *stretch = NULL;
  return false;
}
